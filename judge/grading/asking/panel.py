"""The models of one judge: a single one, a panel that votes, or a cascade."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from judge.core.call import Fault, Order, Request
from judge.core.criteria import NOT_APPLICABLE
from judge.core.judgment import MemberVote
from judge.core.label import Value
from judge.core.spec import JudgeSpec, ModelSpec
from judge.grading.asking.blocks import Block, images_of, render
from judge.grading.asking.reply_format import (
    NO_MAJORITY,
    Answer,
    Answers,
    ParsedReply,
    ReplyFormat,
    ReplyReader,
    Vote,
)
from judge.grading.protocol import Ask, ModelQuestion
from judge.models.protocol import Model

# Raise it whenever the same votes could give another verdict.
VOTING_VERSION = 1
# In a cascade, a probability this near to the cut-off is handed on.
UNSURE_MARGIN = 0.2
_OWN_SETTINGS = {"window", "cutoff", "vision"}


@dataclass(frozen=True)
class PanelMember:
    """One vote of one model."""

    model: Model
    spec: ModelSpec
    place: int  # of its model, among the judge's
    sample: int
    can_escalate: bool  # a later model takes what this one is unsure of

    @property
    def window(self) -> int | None:
        return self.spec.window or self.model.window

    def question(
        self,
        reply_format: ReplyFormat,
        system: str,
        blocks: Sequence[Block],
        closing: str,
        kind: str,
        fields: dict[str, Any],
    ) -> ModelQuestion:
        user = render(blocks, closing)
        request = Request(
            messages=({"role": "system", "content": system}, {"role": "user", "content": user}),
            reply_schema=reply_format.schema(),
            kind=kind,
            fields=fields,
            labels=reply_format.labels,
            images=images_of(blocks),
        )
        reader = ReplyReader(reply_format, user, self.spec.cutoff)
        return ModelQuestion(self.model, request, reader, self.sample)

    async def answer(self, question: ModelQuestion, ask: Ask) -> ParsedReply | Fault:
        call = await ask(question)
        if call.fault is not None:
            return call.fault
        assert call.reply is not None and isinstance(question.check, ReplyReader)
        return question.check.read(call.reply)


AskMember = Callable[[PanelMember, Order], Awaitable[ParsedReply | Fault]]


class Panel:
    def __init__(self, spec: JudgeSpec, models: Sequence[Model]) -> None:
        self.models = tuple(models)
        self._spec = spec
        by_model = [
            [
                PanelMember(
                    model,
                    model_spec,
                    number - 1,
                    sample,
                    bool(spec.cascade) and number < len(models),
                )
                for sample in range(spec.samples)
            ]
            for number, (model, model_spec) in enumerate(zip(models, spec.models, strict=True), 1)
        ]
        self.members = [member for members in by_model for member in members]
        self._stages = by_model if spec.cascade else [self.members]

    def identity(self) -> dict[str, Any]:
        models = [
            model.identity | member.model_dump(include=_OWN_SETTINGS, exclude_none=True)
            for model, member in zip(self.models, self._spec.models, strict=True)
        ]
        voting: dict[str, Any] = {"version": VOTING_VERSION, "samples": self._spec.samples}
        if self._spec.cascade:
            voting["cascade_margin"] = UNSURE_MARGIN
        return {"models": models, "voting": voting}

    async def decide(
        self, ask_member: AskMember, orders: Sequence[Order], votes: Mapping[str, Vote]
    ) -> tuple[ParsedReply | Fault, tuple[MemberVote, ...]]:
        """Give the panel's answer, and the votes that it was combined from."""
        for members in self._stages:
            replies = await _gather(ask_member, members, orders)
            if members is self._stages[-1] or _sure(replies, members[0].spec.cutoff or 0.5):
                break
            # An outage is no doubt: handing it on would grade with a judge that was not tested.
            if lost := [reply for reply in replies if isinstance(reply, Fault) and reply.transport]:
                return lost[0], ()
        places = (member.place for member in members for _ in orders)
        return combine(replies, votes), tuple(map(_as_vote, places, replies))


def _as_vote(place: int, reply: ParsedReply | Fault) -> MemberVote:
    if isinstance(reply, Fault):
        return MemberVote(place, None)
    values = {name: answer.value for name, answer in reply.answers.items()}
    return MemberVote(place, values if len(values) > 1 else values.popitem()[1], reply.probability)


async def _gather(
    ask_member: AskMember, members: Sequence[PanelMember], orders: Sequence[Order]
) -> list[ParsedReply | Fault]:
    if len(members) == len(orders) == 1:
        return [await ask_member(members[0], orders[0])]
    # Calls that are under way are paid for, so they finish and are stored before an error rises.
    heard = (ask_member(member, order) for member in members for order in orders)
    replies = []
    for reply in await asyncio.gather(*heard, return_exceptions=True):
        if isinstance(reply, BaseException):
            raise reply
        replies.append(reply)
    return replies


def _sure(replies: Sequence[ParsedReply | Fault], cutoff: float) -> bool:
    parsed = []
    for reply in replies:
        if isinstance(reply, Fault):
            return False
        if reply.probability is not None and abs(reply.probability - cutoff) < UNSURE_MARGIN:
            return False
        parsed.append({name: answer.value for name, answer in reply.answers.items()})
    return all(values == parsed[0] for values in parsed)


def combine(
    replies: Sequence[ParsedReply | Fault], votes: Mapping[str, Vote]
) -> ParsedReply | Fault:
    """Count the replies. A missing one is an error, unless it could have changed nothing."""
    cast = [reply for reply in replies if isinstance(reply, ParsedReply)]
    faults = [reply for reply in replies if isinstance(reply, Fault)]
    if len(replies) == 1 or not cast:
        return replies[0]
    stages = list(zip(*((*reply.earlier, reply.answers) for reply in cast), strict=True))
    if faults and not all(_settled(stage, votes, len(faults)) for stage in stages):
        return faults[0]
    *earlier, answers = (
        {name: _joint([each[name] for each in stage], vote) for name, vote in votes.items()}
        for stage in stages
    )
    if any(answer.value == NO_MAJORITY for answer in answers.values()):
        return Fault(kind="no_majority", message="No verdict has a majority of the votes.")
    chances = [reply.probability for reply in cast if reply.probability is not None]
    return ParsedReply(
        answers, fmean(chances) if len(chances) == len(replies) else None, tuple(earlier)
    )


def _tally(values: Sequence[Value], vote: Vote) -> Value:
    if values.count(NOT_APPLICABLE) * 2 > len(values):
        return NOT_APPLICABLE
    values = [value for value in values if value != NOT_APPLICABLE]
    if vote.on_split is None:
        mean = fmean(map(float, values))
        return int(mean) if mean.is_integer() else mean
    ((leader, count),) = Counter(values).most_common(1)
    return leader if count * 2 > len(values) else vote.on_split


def _settled(stage: Sequence[Answers], votes: Mapping[str, Vote], missing: int) -> bool:
    for name, vote in votes.items():
        values = [answers[name].value for answers in stage]
        if len({_tally(values + [label] * missing, vote) for label in vote.labels}) > 1:
            return False
    return True


def _joint(answers: Sequence[Answer], vote: Vote) -> Answer:
    """Give the tally, with the grounds of one who voted for it."""
    values = [answer.value for answer in answers]
    value = _tally(values, vote)
    speaker = next((answer for answer in answers if answer.value == value), answers[0])
    split = f"Votes: {', '.join(map(str, values))}. " if len(set(values)) > 1 else ""
    return speaker._replace(value=value, reasoning=split + speaker.reasoning)
