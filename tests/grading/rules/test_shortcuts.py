"""The quick ways through the rules give what the general ones do."""

import re
from importlib import import_module
from pkgutil import iter_modules
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.grading import rules
from judge.grading.rules import canonical, compare
from judge.grading.rules.decision import Context, Cue
from judge.grading.rules.numbers import read_number, read_whole_number

MODULES = [each.name for each in iter_modules(rules.__path__) if each.name != "algebra_worker"]
CUES = [
    value
    for name in MODULES
    for value in vars(import_module(f"{rules.__name__}.{name}")).values()
    if isinstance(value, Cue)
]
WORDS = sorted({word for cue in CUES for word in re.findall(r"(?<!\\)[a-z]{2,}", cue.pattern)})
texts = st.lists(st.sampled_from(WORDS) | st.sampled_from(" \n\x1c_-(./%1é\u0301\ud83d")).map(
    "".join
)


@given(texts)
def test_a_cue_is_found_where_re_finds_it(text):
    assert len(CUES) > 25
    found = [Context(text).mentions(cue) for cue in CUES]
    assert found == [re.search(cue.pattern, normalize("NFC", text)) is not None for cue in CUES]


@given(st.integers(1, 10**30), st.sampled_from(["", ","]))
def test_a_whole_number_is_read_as_any_other(value, grouping):
    text = format(value, grouping)
    assert repr(read_whole_number(text)) == repr(read_number(text))


@pytest.mark.parametrize("text", ["0", "007", "1,23", "1,2345", "-1", "1.0", "١٢"])
def test_other_numbers_are_left_to_the_general_reader(text):
    assert read_whole_number(text) is None


def test_a_sentence_in_the_first_person_is_prose_but_the_imaginary_unit_is_not():
    assert canonical("I would say Lima, or Oslo.") == "i would say lima, or oslo"
    assert compare("I think so", ["i THINK so."]).equal
    assert compare("i sqrt(2)", [r"\sqrt{2} i"]).equal


def test_a_lone_surrogate_does_not_hide_a_question_that_runs_on():
    assert compare("4\nQuestion: What is 7 + 9? \ud83d\nAnswer: 16", ["4"], question="2 + 2?").equal
