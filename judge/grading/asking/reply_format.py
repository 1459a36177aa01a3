"""What a model is asked to fill in, and the reading of its reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from judge.core.call import Fault, Reply
from judge.core.criteria import BINARY, spelled
from judge.core.label import Value
from judge.grading.asking.blocks import as_text
from judge.grading.asking.replies import Unreadable, answer_objects, plain_label
from judge.grading.asking.reply_json import ConflictingValues

VERDICT = "verdict"
UNSURE = "unsure"
NO_MAJORITY = ""  # as `on_split`: a split vote gives no verdict
MOST_QUOTATIONS = 10


class Vote(NamedTuple):
    """One thing to decide."""

    labels: tuple[Value, ...]
    on_split: Value | None  # stands when no label has a majority; None takes a scale's mean
    asks_step: bool = False


class Answer(NamedTuple):
    value: Value
    reasoning: str = ""
    evidence: tuple[str, ...] = ()
    unfound: tuple[str, ...] = ()
    step: int | None = None


Answers = Mapping[str, Answer]


class ParsedReply(NamedTuple):
    answers: Answers
    probability: float | None = None  # of the first label
    earlier: tuple[Answers, ...] = ()  # at each checkpoint that was asked about


@dataclass(frozen=True)
class ReplyFormat:
    """With one vote, the reply is its answer. With several, it maps each name to an answer."""

    votes: Mapping[str, Vote]
    cites: bool = False
    reverse_options: bool = False
    allows_unsure: bool = False

    @property
    def labels(self) -> tuple[str, ...]:
        first, *others = self.votes.values()
        return () if others else tuple(map(str, first.labels))

    def options(self, name: str) -> list[str]:
        """List a vote's verdicts in the order shown."""
        labels = [str(label) for label in self.votes[name].labels]
        return (labels[::-1] if self.reverse_options else labels) + [UNSURE] * self.allows_unsure

    def schema(self) -> dict[str, Any]:
        each = {name: self._answer_schema(name) for name in self.votes}
        return _object(each) if len(each) > 1 else each.popitem()[1]

    def _answer_schema(self, name: str) -> dict[str, Any]:
        # The verdict comes last, so that a model writes its grounds first.
        keys: dict[str, Any] = {}
        if self.cites:
            keys["evidence"] = {"type": "array", "items": {"type": "string"}}
        keys["reasoning"] = {"type": "string"}
        if self.votes[name].asks_step:
            keys["step"] = {"type": ["integer", "null"]}
        return _object(keys | {VERDICT: {"type": "string", "enum": self.options(name)}})

    def read(self, graded: str, reply: Reply, cutoff: float | None = None) -> ParsedReply | Fault:
        try:
            keys = [VERDICT, *map(spelled, self.votes)]
            readings = [self._answers(found) for found in answer_objects(reply, keys, graded)]
        except Unreadable as unreadable:
            return unreadable.fault
        if len({tuple(answer.value for answer in each.values()) for each in readings}) > 1:
            return _conflict().fault
        answers = readings[-1]
        if any(answer.value == UNSURE for answer in answers.values()):
            return Fault(kind=UNSURE, message="The model is unsure.")
        if cutoff is not None and reply.probability is not None and self.labels == BINARY:
            value = "pass" if reply.probability >= cutoff else "fail"
            answers = {name: answer._replace(value=value) for name, answer in answers.items()}
        return ParsedReply(answers, reply.probability)

    def _answers(self, found: dict[str, Any]) -> dict[str, Answer]:
        if isinstance(found.get(VERDICT), dict) and VERDICT not in map(spelled, self.votes):
            found = found[VERDICT]
        elif len(self.votes) == 1 and VERDICT in found:
            return {name: self._answer(name, found) for name in self.votes}
        return {name: self._answer(name, found.get(spelled(name))) for name in self.votes}

    def _answer(self, name: str, given: Any) -> Answer:
        keys = given if isinstance(given, dict) else {VERDICT: given}
        quoted = keys.get("evidence") or []
        quotations = quoted if isinstance(quoted, list) else [quoted]
        step = str(keys.get("step"))
        return Answer(
            self._label(name, keys.get(VERDICT)),
            as_text(keys.get("reasoning") or ""),
            tuple(as_text(each) for each in quotations[:MOST_QUOTATIONS] if each),
            step=int(step) if step.isdecimal() and len(step) < 12 else None,
        )

    def _label(self, name: str, given: Any) -> Value:
        about = f" on `{name}`" if len(self.votes) > 1 else ""
        if isinstance(given, ConflictingValues):
            raise _conflict()
        if given is None:
            raise Unreadable("no_verdict", f"The reply gives no verdict{about}.")
        spellings = (spelled(given), plain_label(given) if isinstance(given, str) else "")
        for label in (*self.votes[name].labels, *[UNSURE] * self.allows_unsure):
            whole = f"{label}.0" if isinstance(label, int) else None
            if spelled(label) in spellings or whole in spellings:
                return label
        allowed = ", ".join(self.options(name))
        message = f"The verdict{about} is {repr(given)[:60]}, which is none of: {allowed}."
        raise Unreadable("unknown_label", message)


class ReplyReader:
    """Reads the replies to one question. The one that passed its check is not parsed again."""

    def __init__(self, reply_format: ReplyFormat, graded: str, cutoff: float | None) -> None:
        self._parse = partial(reply_format.read, graded, cutoff=cutoff)
        self._last: tuple[Reply, ParsedReply | Fault] | None = None

    def __call__(self, reply: Reply) -> Fault | None:
        """Say why the reply is no verdict."""
        parsed = self.read(reply)
        return parsed if isinstance(parsed, Fault) and parsed.kind != UNSURE else None

    def read(self, reply: Reply) -> ParsedReply | Fault:
        if self._last is None or self._last[0] is not reply:
            self._last = reply, self._parse(reply)
        return self._last[1]


def _conflict() -> Unreadable:
    return Unreadable("conflicting_verdicts", "The reply gives several verdicts that differ.")


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    required = list(properties)
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
