"""Find the object that a model gave as its answer, or name the reason why there is none."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

from judge.core.call import Fault, Reply
from judge.core.criteria import spelled
from judge.grading.asking.reply_json import (
    MOST_LENIENT_CHARACTERS,
    GradedText,
    lenient_object,
    strict_object,
)

# Part of every fingerprint, so raising it closes every gate. A fix to the parser leaves it alone.
PARSER_VERSION = 1

_MOST_BROKEN_OBJECTS = 100
_MOST_ANSWERS = 20
_CONTEXT = 300  # characters before an object that can show whose it is
# How model families mark their thinking, where a server has left it in the reply.
_THOUGHT = r"(?:(?:seed:)?think|thinking|thought|reasoning|scratchpad)"
_THINKS = rf"[<\[◁]{_THOUGHT}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|>analysis"
_THOUGHT_ENDS = rf"[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
_SPECIAL_TOKEN = r"<[|｜][^<>\n]{1,40}[|｜]>|</?s>|<eos>|<end_of_turn>"
_OPENS = r"(?:(?:```\w*+|`|<answer>|\[)\s*+)*"
# What may precede an answer on its line: whole sentences, then a lead-in, then a fence.
_LEAD_IN = re.compile(
    rf"""(?:[\s\ufeff]|{_SPECIAL_TOKEN})*+(?:(?!>)(?:(?!\{{\s*["']).)*[.!]\s++)?"""
    r"(?:(?:sure|ok(?:ay)?|certainly|of course|so|therefore),\s*+)?[#* ]*+"
    r"(?:(?:here(?: is|['’]s) )?(?:(?:my (?:final )?|final )(?:answer|response|reply|output)|"
    r"(?:my |the )?(?:final )?(?:verdict|grade|judge?ment|assessment|evaluation|result|decision|"
    r"json(?: object)?))(?: (?:in|as) json(?: format)?)?(?: is)?\**:\**\s*+)?" + _OPENS,
    re.IGNORECASE,
)
# What may follow it on its line: closing marks, end-of-turn tokens, then a courtesy.
_SIGN_OFF = re.compile(
    rf"(?:[ \t\r`}}\].;]|</answer>|{_SPECIAL_TOKEN})*+"
    r"(?:(?:(?:i )?hope|let me know|please let me know|feel free|thanks|thank you)\b[^{}\n]*+)?"
    r"(?:\n|\Z)",
    re.IGNORECASE,
)
_ATTRIBUTED = re.compile(
    r"\b(?:(?:says|said|wrote|reads|contains|consists of)(?: only| just| this)?"
    rf"|(?:example|template)(?: format| reply| output)?):\s*+{_OPENS}\Z",
    re.IGNORECASE,
)
_RESTATED = re.compile(
    r"\bverdict(?: is| should be| to|\**:)[ *\"'`]*(pass|fail|tie|[AB]|\d+)[*\"'`]*\.?[ \r]*$",
    re.IGNORECASE | re.MULTILINE,
)
# The real end of an object that seemed to close early, at text which its reasoning quotes.
_LEFTOVER_VERDICT = re.compile(r"""["'],\s*+["']verdict["']\s*+:\s*+["']?(\w+)""", re.IGNORECASE)
_SECOND_VERDICTS = ("final_verdict", "final verdict", "revised_verdict", "corrected_verdict")
# A backslash that starts no JSON escape, as in LaTeX's \sqrt, is a literal backslash.
_BACKSLASH = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_UNFINISHED = {
    "length": ("truncated", "The reply hit its token limit. Raise it with --param max_tokens=N."),
    "content_filter": ("filtered", "The provider's content filter stopped the reply."),
    **dict.fromkeys(("error", "abort"), ("truncated", "The provider broke off the reply.")),
}


class Unreadable(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.fault = Fault(kind=kind, message=message)


class _Found(NamedTuple):
    keys: dict[str, Any]
    source: str
    end: int
    stands_alone: bool  # not mentioned within a sentence, and not attributed to someone else


def answer_objects(reply: Reply, keys: Collection[str], graded: str) -> list[dict[str, Any]]:
    """Give the reply's own objects that hold any of `keys`, with all keys in lower case.

    Drafts within thinking, and objects that repeat the `graded` text, are not its own.
    """
    if reply.finish_reason in _UNFINISHED:
        raise Unreadable(*_UNFINISHED[reply.finish_reason])
    if not reply.content.strip():
        raise Unreadable("empty", "The reply is empty.")
    text = _BACKSLASH.sub(lambda escape: escape[1] or "\\\\", reply.content)
    objects = _scan(text, keys)
    if not objects:
        raise Unreadable("no_json", f"The reply holds no JSON object: {reply.content[:80]!r}")
    answers = [found for found in objects if not found.keys.keys().isdisjoint(keys)]
    if not answers:
        raise Unreadable("no_verdict", "The reply's object holds no verdict.")
    if len(answers) > _MOST_ANSWERS:
        raise Unreadable("conflicting_verdicts", f"The reply gives {len(answers)} verdicts.")
    graded_text = GradedText(graded)
    own = [found for found in answers if not graded_text.contains(found.source)]
    if not any(found.stands_alone for found in own):
        raise Unreadable("quoted_verdict", "The reply quotes a verdict and gives none of its own.")
    if _is_retracted(own[-1], answers, text):
        raise Unreadable("conflicting_verdicts", "The reply goes on to give another verdict.")
    return [found.keys for found in own]


def plain_label(given: object) -> str:
    """Return a label without letter case, emphasis, brackets or a final full stop."""
    return spelled(given).lstrip("*_`'\"[ ").rstrip("*_`'\"] .!")


def _scan(text: str, keys: Collection[str]) -> list[_Found]:
    """List the top-level objects that follow any thinking."""
    marks = _marks(tuple(keys))
    found: list[_Found] = []
    thinking = answer_is_broken = False
    position = broken = answer_start = 0
    allowance = MOST_LENIENT_CHARACTERS
    while mark := marks.search(text, position):
        start, position = mark.span()
        before = text[max(answer_start, start - _CONTEXT) : start]
        line = before.rpartition("\n")[2]
        if mark["ends"]:
            found, thinking, answer_is_broken, answer_start = [], False, False, position
            continue
        if mark["opens"]:
            thinking = thinking or (not line.strip().endswith((".", "!", "`")) and _leads_in(line))
            continue
        try:
            values, position = strict_object(text, start)
        except ValueError:
            if (broken := broken + 1) > _MOST_BROKEN_OBJECTS:
                raise _invalid_json() from None
            if not _leads_in(line):
                continue
            try:
                values, position = lenient_object(text, start, allowance)
                allowance -= position - start
            except ValueError:
                # Any object inside a broken answer may be a quotation, so none is trusted.
                answer_is_broken, allowance = True, allowance // 2
                continue
        alone = not values.keys().isdisjoint(keys) and _SIGN_OFF.match(text, position) is not None
        alone = alone and _leads_in(line) and not _ATTRIBUTED.search(before)
        found.append(_Found(values, text[start:position], position, alone))
    if thinking:
        raise Unreadable("unclosed_thinking", "The reply ends inside its thinking block.")
    if answer_is_broken:
        raise _invalid_json()
    return found


@lru_cache(maxsize=256)
def _marks(keys: tuple[str, ...]) -> re.Pattern[str]:
    """Match where an object starts, and where thinking starts or ends."""
    # Without double quotes, only an expected key starts an object: prose and code have braces too.
    names = "|".join(map(re.escape, (*keys, "reasoning", "evidence", "step")))
    return re.compile(
        rf"""\{{(?=\s*+(?:"|'?(?:{names})'?\s*+:))|(?P<opens>{_THINKS})|(?P<ends>{_THOUGHT_ENDS})""",
        re.IGNORECASE,
    )


def _leads_in(line: str) -> bool:
    return _LEAD_IN.fullmatch(line) is not None


def _is_retracted(found: _Found, answers: list[_Found], text: str) -> bool:
    """Whether another key, or the text after the object, names a different verdict."""
    given, rest = found.keys.get("verdict"), text[found.end :]
    restated = _RESTATED.findall(rest)
    for other in answers:
        rest = rest.replace(other.source, "")
    restated += _LEFTOVER_VERDICT.findall(rest)
    restated += [found.keys.get(key, given) for key in _SECOND_VERDICTS]
    return isinstance(given, str | int) and any(
        label is not given and plain_label(label) != plain_label(given) for label in restated
    )


def _invalid_json() -> Unreadable:
    return Unreadable("invalid_json", "The reply's object is not valid JSON.")
