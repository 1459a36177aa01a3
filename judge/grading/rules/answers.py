"""Parse a text as a number, date, formula or other kind of answer, and compare two answers."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from judge.grading.rules.dates import (
    MONTHS,
    Date,
    Time,
    match_dates,
    match_times,
    read_date,
    read_time,
)
from judge.grading.rules.decision import Context, RuleDecision, cue
from judge.grading.rules.extraction import unwrap
from judge.grading.rules.formulas import (
    FUNCTIONS,
    Formula,
    as_formula,
    match_formulas,
    read_formula,
    read_latex,
)
from judge.grading.rules.numbers import (
    NUMBER_WORDS,
    Number,
    match_numbers,
    read_number,
    read_whole_number,
)
from judge.grading.rules.structures import (
    Structure,
    all_of,
    has_unmatched_member,
    match_structures,
    read_structure,
)
from judge.grading.rules.text import (
    Choice,
    Text,
    lists_options,
    match_choices,
    match_labelled,
    match_text,
    read_choice,
)
from judge.grading.rules.units import (
    Quantity,
    match_counted,
    match_quantities,
    match_without_unit,
    read_quantity,
)

MAX_LENGTH = 2000  # a longer answer is JSON or plain text

CACHED_ANSWERS = 512  # more outgrow the processor's cache, and slow a large file down
_OPENING = re.compile(r"(?:[Tt]he |[Ii](?: (?=[a-z]{3})|'(?=ve|ll)|'[md] ))?+([A-Za-z]{2,})")
# An answer that opens with any other word is plain text, and no reader need look at it.
_KNOWN_OPENINGS = frozenset({*NUMBER_WORDS, *MONTHS, *FUNCTIONS, "pi", "option", "choice"})
_ASSIGNMENT = re.compile(r"([a-z]) ?= ?([^=,]+)")
_BRACKETS = ("{}", "()", "[]", "(]", "[)")
_SIZED_BRACKET = re.compile(r"\\left|\\right|\\(?=[{}])")
_GROUP_COMMA = re.compile(r"[0-9],[0-9]{3}(?![0-9])")
_ANY_ORDER = cue(r"any order|roots|factors|solutions|set\b|unordered|which|numbers")
_IN_ORDER = cue(r"order|sort|sequence")


class Assignment(NamedTuple):
    name: str
    value: Number | Formula

    @property
    def canonical(self) -> str:
        return f"{self.name} = {self.value.canonical}"


class Collection(NamedTuple):
    brackets: str  # none for a bare list
    members: tuple["Answer", ...]

    @property
    def canonical(self) -> str:
        forms = [member.canonical for member in self.members]
        listed = ", ".join(sorted(forms) if self.brackets == "{}" else forms)
        return self.brackets[:1] + listed + self.brackets[1:]


Answer = (
    Text | Choice | Number | Quantity | Date | Time | Formula | Structure | Assignment | Collection
)


def read(text: str) -> Answer:
    # References recur, so short texts are cached.
    return _cached_read(text) if len(text) <= 200 else _read(text)


def _read(text: str) -> Answer:
    if number := read_whole_number(text):
        return number
    # Before unwrapping, which would alter the strings inside.
    if structure := read_structure(text.strip()):
        return structure
    text = unwrap(text)
    if structure := read_structure(text):
        return structure
    if len(text) > MAX_LENGTH or ("\n" in text and not text.startswith("\\begin")):
        return Text(text)
    spaced = " ".join(text.split())
    if _is_prose(spaced):
        return Text(text)
    for reader in _READERS:
        if answer := reader(spaced):
            return answer
    return Text(text)


_cached_read = lru_cache(CACHED_ANSWERS)(_read)


def _is_prose(text: str) -> bool:
    opening = _OPENING.match(text)
    word = opening[1].lower() if opening else ""
    return word not in _KNOWN_OPENINGS and bool(word.strip("abcxyz"))


def _read_assignment(text: str) -> Assignment | None:
    match = _ASSIGNMENT.fullmatch(text)
    value = match and (read_number(match[2]) or read_formula(match[2]) or read_latex(match[2]))
    return Assignment(match[1], value) if match and value else None


def _read_collection(text: str) -> Collection | None:
    text = _SIZED_BRACKET.sub("", text) if text.startswith(("\\left", "\\{")) else text
    brackets = text[:1] + text[-1:]
    if brackets not in _BRACKETS:
        brackets = ""
    parts = _split(text[1:-1] if brackets else text)
    # In "{1,250}" or "(1,000, 2)" a comma may be a group separator.
    grouped = _GROUP_COMMA.search(text) and (brackets in ("", "{}") or ", " in text)
    if parts is None or grouped or (len(parts) < 2 and brackets != "{}"):
        return None
    members = tuple(map(read, parts))
    # Without brackets, commas among words are only punctuation.
    prose = not brackets and any(isinstance(member, Text) for member in members)
    return None if prose or not all(parts) else Collection(brackets, members)


def _split(text: str) -> list[str] | None:
    """Split at the commas outside brackets; None if brackets do not balance."""
    if "," not in text and not any(bracket in text for bracket in "()[]{}"):
        return [text.strip()]
    parts, depth, start = [], 0, 0
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            return None
        if character == "," and not depth:
            parts.append(text[start:place].strip())
            start = place + 1
    return None if depth else [*parts, text[start:].strip()]


_READERS: tuple[Callable[[str], Answer | None], ...] = (
    read_number,
    read_choice,
    read_date,
    read_time,
    read_quantity,
    _read_assignment,
    read_formula,
    _read_collection,
    read_latex,
)


def match(first: Answer, second: Answer, context: Context) -> RuleDecision | None:
    if type(first) is type(second):
        if _is_same(first, second):
            return RuleDecision(True, "same answer")
        return _MATCHERS[type(first)](first, second, context)
    return _match_kinds(first, second, context) or _match_kinds(second, first, context)


def _is_same(first: Answer, second: Answer) -> bool:
    if type(first) is Number is type(second) and first.written != second.written:
        return False  # without comparing fractions, which is slow
    return first == second and repr(first) == repr(second)  # by == alone, JSON's true is 1


def holds_in_any_language(
    decision: RuleDecision, first: Answer, second: Answer, context: Context
) -> bool:
    """Whether a decision stands although the rules cannot read what the question asks for."""
    match first, second:
        case Choice(), Choice() | Text():
            return lists_options(context)
        case Text(), Choice():
            return lists_options(context)
        case Structure(), Structure():
            return decision.equal
        case Number(other=None, style="decimal"), Number(other=None, style="decimal"):
            return context.tolerance is not None
        case Text(), Text():
            # An input of a few rare words, such as a title, is no instruction about letter case.
            copied = context.repeats(first.written, second.written)
            return context.language == "unknown" and not copied
    return False


def _match_kinds(first: Answer, second: Answer, context: Context) -> RuleDecision | None:
    match first, second:
        case Choice(), Text():
            return match_labelled(first, second, context)
        case Structure(), Collection(brackets="[]") if listed := _read_collection(first.canonical):
            return match(listed, second, context)
        case Number(), Text():
            return match_counted(first, second.written, context)
        case Number(), Quantity():
            return match_without_unit(first, second, context)
        case Number(), Formula() if formula := as_formula(first):
            return match_formulas(formula, second, context)
        case Number() | Formula(), Assignment():
            # Unless the question names no other letter, it may ask for another variable.
            letters = set(re.findall(r"(?<![A-Za-z'\\])[b-z](?![A-Za-z])", context.text))
            return match(first, second.value, context) if letters <= {second.name} else None
    return None


def _match_assignments(
    first: Assignment, second: Assignment, context: Context
) -> RuleDecision | None:
    return match(first.value, second.value, context) if first.name == second.name else None


def _match_collections(
    first: Collection, second: Collection, context: Context
) -> RuleDecision | None:
    if first.brackets != second.brackets:
        return None
    one, other = first.members, second.members
    if first.brackets == "{}" and not context.mentions(_IN_ORDER):
        one, other = (tuple(sorted(c, key=lambda member: member.canonical)) for c in (one, other))
    if len(one) == len(other):
        in_order = all_of(map(match, one, other, [context] * len(one)), "same members")
        ordered = first.brackets not in ("", "{}") and not context.mentions(_ANY_ORDER)
        if in_order and (in_order.equal or ordered):
            return in_order
    # Words, such as "...", may stand for any number of members. Formulas are slow to pair off.
    if any(isinstance(member, Text | Formula) for member in one + other):
        return None
    return (
        RuleDecision(False, "different members")
        if has_unmatched_member(one, other, match, context)
        else None
    )


_MATCHERS: dict[type, Callable[[Any, Any, Context], RuleDecision | None]] = {
    Text: match_text,
    Choice: match_choices,
    Number: match_numbers,
    Quantity: match_quantities,
    Date: match_dates,
    Time: match_times,
    Formula: match_formulas,
    Structure: match_structures,
    Assignment: _match_assignments,
    Collection: _match_collections,
}
