"""Bad input gets its file, line, cause and remedy; what is past a limit is refused."""

import gzip
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judge.core.errors import InputError
from judge.core.item import ReadOptions
from judge.inputs import files, json_text
from judge.inputs.messages import read_steps
from judge.labels.verdicts import read_verdicts
from tests.support.files import BINARY, items, jsonl, labels, write

pytestmark = pytest.mark.usefixtures("home")

GOOD = '{"id": 1, "output": "a"}\n'
BAD = [
    ("r.jsonl", GOOD + '{"id": 2 3}\n' + GOOD, "r.jsonl:2: not valid JSON .* column 10"),
    ("r.jsonl", GOOD + '{"id": 2, "out', "r.jsonl:2: .*cut short"),
    ("r.jsonl", GOOD + "3\n", "r.jsonl:2: a row must be an object"),
    ("r.jsonl", '[\n{"id": 1}\n]\n', "r.jsonl:1: .*name it .json"),
    ("r.jsonl", GOOD + '{"id": "1.0"}', "r.jsonl:2: id '1' is repeated.*--map task_id=id"),
    ("r.jsonl", '{"id": [1]}', "r.jsonl:1: `id`: it must be text or a number"),
    ("r.jsonl", '{"cost_usd": -1}', "r.jsonl:1: `cost_usd`: -1 is not a number from 0 up"),
    ("r.jsonl", '{"cost_usd": Infinity}', "r.jsonl:1: `cost_usd`: inf is not a number"),
    ("r.jsonl", '{"usage": {"prompt_tokens": 1.5}}', "r.jsonl:1: `usage`: 1.5 is not a whole"),
    ("r.jsonl", '{"a": ' + "[" * 300 + "]" * 300 + "}", "r.jsonl:1: nested over 200"),
    ("r.json", "[" * 100_000, "r.json: nested over 200"),
    ("r.json", '[\n{"id": 1},\n{"id" 2}]', "r.json:3: not valid JSON"),
    ("r.json", '{"seed": 1}', "r.json: it holds no list of rows"),
    ("r.csv", "id,output\n1,a\n2,b,c\n", "r.csv:3: 3 cells under a header of 2"),
    ("r.csv", 'id,output\n1,"a\n2,b\n', "r.csv:2: a quote opens a cell"),
    ("r.csv", "id,input,output\n1,q,a\nand more\n", "r.csv:3: one cell under a header of 3"),
    ("r.csv", "id,output,Output\n1,a,b\n", "r.csv:1: 2 columns are named `output`"),
    ("r.csv", "question,prompt,output\nq,p,a\n", "`question` and `prompt` .*--map"),
    ("r.csv", "id,output\n1.23457E+11,a\n", "r.csv:2: `id`: a spreadsheet has rounded it"),
    ("r.csv", "id,output,cost\n1,a,3 cents\n", "r.csv:2: `cost`: '3 cents' is not a number"),
    ("r.csv", "id,output\n1,a\n".encode("utf-16-le"), "--encoding utf-16-le"),
    ("r.csv.gz", gzip.compress(b"id,output\n1,a\n")[:-9], "r.csv.gz: not a whole gzip file"),
    ("r.xlsx", "id,output\n", "r.xlsx: not an xlsx workbook"),
    ("r.eval", "", "r.eval: not an Inspect log"),
    ("r.xls", "", "r.xls: files of this kind are not read. Save it as"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_file_gets_its_place_and_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        items(write(name, content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": {"output": "repl"}}, "r.csv:2: there is no column `repl`.*: id, reply"),
        ({"map": {"ouput": "reply"}}, "Did you mean `output`"),
        ({"encoding": "latin-99"}, "no such encoding"),
        ({"delimiter": ";;"}, "give one character"),
        ({"tasks": "absent.csv"}, "absent.csv: no such file"),
    ],
)
def test_a_wrong_flag_is_named(options, message):
    with pytest.raises(InputError, match=message):
        items(write("r.csv", "id,reply\n1,a\n"), **options)


def test_half_an_emoji_becomes_a_replacement_character():
    path = write("r.jsonl", '{"output": "cut \\ud83d"}')

    assert items(path)[0].output == items([{"output": "cut \ud83d"}])[0].output == "cut \ufffd"


def test_rows_that_hold_themselves_are_refused():
    row = {}
    row["output"] = row

    with pytest.raises(InputError, match="row:1: nested over"):
        items([row])


def test_a_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_ROW", 100)

    with pytest.raises(InputError, match=r"r.jsonl:2: a row may hold at most 100 characters"):
        items(write("r.jsonl", GOOD + json.dumps({"output": "a" * 100})))


def test_a_line_of_endless_cells_is_refused_before_it_is_split():
    with pytest.raises(InputError, match=r"r.csv:2: .* 10,000,000 separators"):
        items(write("r.csv", "id,output\n" + "," * 10_000_001))


def test_a_json_file_past_the_limit_is_refused_unread():
    with Path("r.json").open("wb") as sparse:
        sparse.truncate(json_text.MAX_DOCUMENT + 1)

    with pytest.raises(InputError, match=r"at most 500,000,000 bytes. Save it as .jsonl"):
        items("r.json")


def test_endless_empty_lines_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_EMPTY_ROWS", 10)

    with pytest.raises(InputError, match="over 10 empty lines"):
        items(write("r.jsonl", "\n" * 11))


@pytest.mark.parametrize("name", ["r.jsonl.gz", "r.xlsx", "r.eval"])
def test_an_archive_that_expands_too_far_is_refused(name, monkeypatch):
    monkeypatch.setattr(files, "EXPANDS_FREELY", 1000)
    content = b" " * 50_000_000
    if name.endswith(".gz"):
        write(name, gzip.compress(content))
    else:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", content)

    with pytest.raises(InputError, match="expands to over 250 times"):
        items(name)


def test_a_stray_cell_in_a_sheets_far_corner_is_refused():
    with xlsxwriter.Workbook("r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "output")
        sheet.write("XFD1048576", "stray")

    with pytest.raises(InputError, match="down to row 1,048,576"):
        items("r.xlsx")


NAMES = st.sampled_from(
    [
        *("id", "input", "output", "references", "messages", "failure", "cost", "usage", "label"),
        *("labels", "rater", "at", "verdict", "repeat", "role", "content", "type", "tool_calls"),
        *("data", "annotations", "result", "model_scores", "eval", "plan", "results", "text"),
    ]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | NAMES
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=8
)
QUICK = settings(max_examples=100, suppress_health_check=list(HealthCheck))


def read_every_way(path):
    for read in (items, labels, lambda p: read_verdicts(p, BINARY, ReadOptions())):
        with suppress(InputError):
            assert read(path) is not None


@QUICK
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=5), max_size=2))
def test_any_json_is_read_or_refused_and_never_crashes(rows):
    read_every_way(write("any.jsonl", jsonl(rows)))
    read_every_way(write("any.json", json.dumps(rows[0] if rows else rows)))
    assert len(read_steps(rows)) >= len(rows)


@QUICK
@given(st.lists(NAMES | st.sampled_from([*',,,;\t"\n\n\r 1.[]{}\0', "pass", "Total"]), max_size=30))
def test_any_table_is_read_or_refused_and_never_crashes(pieces):
    read_every_way(write("any.csv", "".join(pieces)))
