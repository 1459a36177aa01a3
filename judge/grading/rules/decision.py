"""The result of a rule, and the question and tolerance that it takes into account."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple
from unicodedata import normalize

from judge.core.search import quick_search
from judge.grading.rules.language import Language, language


class RuleDecision(NamedTuple):
    equal: bool
    reason: str


class Tolerance(NamedTuple):
    relative: float = 0
    absolute: float = 0

    def allows(self, first: Fraction, second: Fraction) -> bool:
        # Through text, so that a tolerance of 0.3 is three tenths and not the float just below.
        relative = Fraction(str(self.relative)) * max(abs(first), abs(second))
        return abs(first - second) <= max(relative, Fraction(str(self.absolute)))


class Cue:
    """A pattern to look for, usually a list of words."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def occurs_in(self, text: str) -> bool:
        # Outside ASCII, the two engines differ on where a word ends.
        return bool(self._in_ascii(text) if text.isascii() else self._in_any_text(text))

    @cached_property
    def _in_any_text(self) -> Callable[[str], object]:
        return re.compile(self.pattern).search

    @cached_property
    def _in_ascii(self) -> Callable[[str], object]:
        return self._in_any_text if "(?!" in self.pattern else quick_search(self.pattern)


class Context:
    """The question's text and the rubric's tolerance. It is searched once for each cue."""

    __slots__ = ("_found", "_language", "_lowered", "text", "tolerance")

    def __init__(self, text: str = "", tolerance: Tolerance | None = None) -> None:
        self.text, self.tolerance = text, tolerance
        self._lowered = normalize("NFC", text).lower()
        self._found: dict[Cue, bool] = {}
        self._language: Language | None = None

    @property
    def language(self) -> Language:
        self._language = self._language or language(normalize("NFC", self.text))
        return self._language

    def mentions(self, cue: Cue) -> bool:
        if (found := self._found.get(cue)) is None:
            found = self._found[cue] = cue.occurs_in(self._lowered)
        return found

    def repeats(self, *answers: str) -> bool:
        """Whether any of the answers appears in the question, ignoring spaces."""
        question = "".join(self.text.split())
        return any("".join(answer.split()) in question for answer in answers)


def question_text(question: Any) -> str:
    """Give the text of a question, which may be a list of chat messages or any other JSON."""
    if isinstance(question, str):
        return question
    if isinstance(question, dict):
        question = [value for key, value in question.items() if key not in ("role", "type")]
    if isinstance(question, list | tuple):
        return "\n".join(map(question_text, question))
    return "" if question is None else str(question)


def cue(words: str) -> Cue:
    """Look for these alternatives at the start of a word."""
    return Cue(rf"\b(?:{words})")


# The question has many right answers, and the reference is only one of them.
ANY_EXAMPLE = cue(
    r"(?:give|name|pick|choose|provide|find|state|write) (?:an?|any|one) (?:[\w-]+ ){0,2}"
    r"(?:example|number|integer|prime|multiple|factor|divisor|root|solution|fraction|year|letter"
    r"|vowel|vitamin|note|point|pair)\b"
)
