"""How often the runs are read, and that the bundle is the same either way."""

import json
import os

import pytest

import judge
from judge.bundles import checksums
from judge.core.groups import MOST_IN_GROUP
from judge.inputs import rows
from judge.releasing import admission
from judge.releasing.rows import RowWriter
from tests.support.cli import run

COUNT = 2 * MOST_IN_GROUP + 3
KEY = "sk-" + "Ab1" * 10


def write_runs(path, last=None):
    runs = [
        {"id": f"r{n}", "subject": "ab"[n % 2], "reference": "4", "output": str(4 + n % 3)}
        for n in range(COUNT)
    ]
    runs[-1] |= last or {}
    path.write_text("".join(json.dumps(each) + "\n" for each in runs))


@pytest.fixture
def reads(monkeypatch):
    opened, json_lines = [], rows.json_lines
    monkeypatch.setattr(
        rows, "json_lines", lambda path, *rest: opened.append(path.name) or json_lines(path, *rest)
    )
    return lambda: opened.count("runs.jsonl")


def test_rules_read_the_runs_once_however_many_there_are(home, reads, monkeypatch):
    monkeypatch.setattr(admission, "_MOST_KEPT_BYTES", 0)
    write_runs(home / "runs.jsonl")
    once = judge.Judge("exact").grade("runs.jsonl", "once")
    assert (reads(), once.manifest.declared_runs) == (1, COUNT)

    seen = []
    counted = judge.Judge("exact").grade(
        "runs.jsonl", "counted", progress=lambda *s: seen.append(s)
    )
    assert seen == [(done, COUNT) for done in range(1, COUNT + 1)]
    assert once.manifest.model_dump(exclude={"created_at"}) == counted.manifest.model_dump(
        exclude={"created_at"}
    )


def test_a_model_reads_them_again_only_if_they_do_not_fit(calibrated, reads, monkeypatch):
    grader = judge.Judge.load("example")
    kept = grader.grade("runs.jsonl", "kept")
    assert reads() == 1

    monkeypatch.setattr(admission, "_MOST_KEPT_BYTES", 10_000)
    streamed = grader.grade("runs.jsonl", "streamed")
    assert (reads(), list(streamed)) == (3, list(kept))


@pytest.mark.parametrize("last", [{"id": "r0"}, {"reference": None}])
def test_a_bad_last_run_leaves_no_bundle(home, last):
    write_runs(home / "runs.jsonl", last)
    ran = run("grade", "runs.jsonl", "--rubric", "exact", "--out", "graded")

    assert (ran.exit_code, f"runs.jsonl:{COUNT}" in ran.text) == (2, True)
    assert not list(home.glob("*graded*"))


def test_an_edit_that_keeps_size_and_time_is_noticed_in_one_pass(home, monkeypatch):
    path, flush = home / "runs.jsonl", RowWriter.flush
    write_runs(path)

    def edit_then_flush(writer):
        before = path.stat()
        path.write_text(path.read_text().replace('"output": "5"', '"output": "4"'))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        flush(writer)

    monkeypatch.setattr(RowWriter, "flush", edit_then_flush)
    with pytest.raises(judge.InputError, match="changed while it was being read"):
        judge.Judge("exact").grade(path, "graded")


def test_the_sums_are_those_of_the_rows_as_redacted(home):
    write_runs(home / "runs.jsonl", {"subject": KEY, "cost_usd": 0.5})
    judge.Judge("exact").grade("runs.jsonl", "graded")

    assert not any(KEY in path.read_text() for path in (home / "graded").iterdir())
    assert judge.verify("graded").problems == ()


def test_verify_checks_each_file_against_its_checksum_once(home, monkeypatch):
    write_runs(home / "runs.jsonl")
    judge.Judge("exact").grade("runs.jsonl", "graded")
    hashed, sha256 = [], checksums.file_sha256
    monkeypatch.setattr(checksums, "file_sha256", lambda p: hashed.append(p.name) or sha256(p))

    assert judge.verify("graded").verified
    assert "scores.jsonl" in hashed and len(hashed) == len(set(hashed))
