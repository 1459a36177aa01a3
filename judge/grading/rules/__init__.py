"""Compare answers by rule: decide where the result is certain, and abstain otherwise."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from judge.grading.rules.answers import CACHED_ANSWERS, holds_in_any_language, match, read
from judge.grading.rules.decision import Context, RuleDecision, Tolerance, question_text
from judge.grading.rules.extraction import final_reply, unwrap
from judge.grading.rules.structures import parse_json
from judge.grading.rules.text import Text, form_matters

__all__ = ["RULES_VERSION", "RuleDecision", "Tolerance", "as_json", "canonical", "compare"]

# Part of every fingerprint that uses rules. A fix to a rule is a corrected result, not a new
# judge, so this stays as it is: another value would invalidate every user's calibration.
RULES_VERSION = 1

_IDENTICAL = RuleDecision(True, "same text")
_NOTHING = re.compile(
    r"\W*$|(?:no|none|nothing|null|n/a|empty|blank|unanswerable)\b", re.IGNORECASE
)
_MAX_PASSES = 8
_MAX_CACHED_ANSWER = 200
_MAX_CACHED_LENGTH = 4000  # trials of a task repeat their answers, but long ones would fill memory


def compare(
    candidate: Any,
    references: Sequence[Any],
    *,
    question: Any = None,
    tolerance: Tolerance | None = None,
) -> RuleDecision | None:
    """Equal if it matches any reference, different if it differs from all, and otherwise None."""
    try:
        answer = _as_text(candidate)
        texts = tuple(map(_as_text, references))
        if answer in texts:
            return _IDENTICAL
        asked = question if type(question) is str else question_text(question)
        if len(answer) + len(asked) + sum(map(len, texts)) <= _MAX_CACHED_LENGTH:
            return _cached_comparison(answer, texts, asked, tolerance)
        return _compare_with_each(answer, texts, asked, tolerance)
    except RecursionError:
        return None


def _compare_with_each(
    answer: str, references: tuple[str, ...], question: str, tolerance: Tolerance | None
) -> RuleDecision | None:
    make = _cached_context if len(question) <= _MAX_CACHED_LENGTH else Context
    context = make(question, tolerance if tolerance and any(tolerance) else None)
    decisions = []
    for reference in references:
        decision = _compare_texts(answer, reference, context)
        if decision and decision.equal:
            return decision
        decisions.append(decision)
    return decisions[0] if decisions and all(decisions) else None


def _compare_texts(answer: str, reference: str, context: Context) -> RuleDecision | None:
    if not answer or not reference:
        return None if _NOTHING.match(answer or reference) else RuleDecision(False, "empty answer")
    one, other = final_reply(answer, context.text), final_reply(reference, context.text)
    # Thinking or further turns in a reference may be part of what was asked for.
    if one is None or other is None or (one != answer and other != reference):
        return None
    first, second = read(one), read(other)
    if not reference.endswith(other) and isinstance(second, Text):
        return None
    decision = match(first, second, context)
    if decision is None or (decision.equal and form_matters(one, other, context)):
        return None
    if context.language == "english" or unwrap(one) == unwrap(other):
        return decision
    return decision if holds_in_any_language(decision, first, second, context) else None


_cached_comparison = lru_cache(CACHED_ANSWERS)(_compare_with_each)
_cached_context = lru_cache(CACHED_ANSWERS // 2)(Context)


def canonical(answer: Any) -> str:
    """Give a normal form, shared by answers that are equal under any question, for clustering."""
    text = _as_text(answer)
    if text.isascii() and text.isdigit():
        return text
    return (_cached_canonical if len(text) <= _MAX_CACHED_ANSWER else _canonical)(text)


def _canonical(text: str) -> str:
    try:
        # Repeat until stable: "5 KILOMETRES." is read as a quantity only once it is lower-cased.
        for _ in range(_MAX_PASSES):
            text, before = read(reply).canonical if (reply := final_reply(text)) else text, text
            if text == before or (text.isascii() and text.isdigit()):
                break
    except RecursionError:
        pass
    return text


_cached_canonical = lru_cache(CACHED_ANSWERS)(_canonical)


def as_json(answer: Any) -> Any | None:
    """Give an answer as a JSON object or array, parsing it if it is text; otherwise None."""
    if isinstance(answer, str):
        parsed = parse_json(answer.strip())
        if parsed is None and (reply := final_reply(answer.strip())):
            return parse_json(unwrap(reply))
        return parsed
    return answer if isinstance(answer, dict | list) else None


def _as_text(answer: Any) -> str:
    if isinstance(answer, str):
        return answer.strip()
    return "" if answer is None else json.dumps(answer, ensure_ascii=False, default=str)
