"""One model's reading of one run: in one call if it fits, else in parts with findings carried."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from judge.core.call import Fault, Order
from judge.core.criteria import Criterion
from judge.core.errors import InputError
from judge.core.rubric import Rubric
from judge.grading.asking.blocks import Block
from judge.grading.asking.panel import PanelMember
from judge.grading.asking.prompts import WORDS, quoted_names, system_message
from judge.grading.asking.reply_format import Answer, Answers, ParsedReply, ReplyFormat, Vote
from judge.grading.criteria.material import Material, divide, tokens_of
from judge.grading.protocol import Ask, ModelQuestion
from judge.models.tokens import estimate_tokens, fitting_length

_REPLY_SHARE, _MOST_FOR_REPLY = 0.125, 8000
_FINDINGS_SHARE, _MOST_PER_FINDING = 0.15, 1000
_STANDING_SHARE = 0.45  # for the task and its rules, which every part repeats
_MESSAGE_TOKENS = 40  # the code line and the closing line
_PART_TOKENS = 220  # what a part adds to those
_LEAST_ROOM = 300
_CHARACTERS_PER_TOKEN = 2  # low, as the findings also hold names and verdicts


class PromptPart(NamedTuple):
    """One call."""

    blocks: list[Block]
    note: str = ""
    checkpoint: bool = False  # its answers are those at the next checkpoint


class RunReview:
    def __init__(
        self,
        rubric: Rubric,
        material: Material,
        cuts: Sequence[int],
        member: PanelMember,
        order: Order,
    ) -> None:
        """`cuts` are the numbers of steps, rising, after which the run is also graded."""
        criteria = model_criteria(rubric)[:: -1 if order == "criteria" else 1]
        votes = votes_of(criteria, has_steps=bool(material.steps))
        self._reply_format = ReplyFormat(votes, True, order == "ba", member.can_escalate)
        self._system = system_message(rubric, self._reply_format, criteria)
        self._material, self._member, self._wording = material, member, rubric.wording
        self._final_fails = [name for name, vote in votes.items() if vote.asks_step]
        self._kind, self._finding_tokens = rubric.kind, 0
        room = self._room()
        self._in_parts = room is not None and material.tokens > room
        if room is not None and self._in_parts:
            self._prompt_parts = list(self._parts(cuts, room - _PART_TOKENS))
        else:
            so_far = ([*material.before, *material.steps[:cut]] for cut in cuts)
            self._prompt_parts = [
                PromptPart(blocks, self._wording["so_far"], True) for blocks in so_far
            ]
            self._prompt_parts.append(PromptPart(material.whole))

    @property
    def parts(self) -> int:
        return len(self._prompt_parts) if self._in_parts else 1

    def plan(self) -> list[ModelQuestion]:
        """Give every call, with the findings of earlier parts at their largest."""
        tokens = self._finding_tokens * len(self._reply_format.votes)
        findings = "(the findings so far, of at most this length)" + " x" * (tokens * 5 // 2)
        return [
            self._question(part, findings if number and self._in_parts else "")
            for number, part in enumerate(self._prompt_parts)
        ]

    async def answer(self, ask: Ask) -> ParsedReply | Fault:
        carried: Answers = {}
        earlier = []
        verified: set[str] = set()
        for part in self._prompt_parts:
            question = self._question(part, self._findings(carried))
            parsed = await self._member.answer(question, ask)
            if isinstance(parsed, Fault):
                return parsed
            sources = Sources(part.blocks)
            answers = {name: sources.checked(a, verified) for name, a in parsed.answers.items()}
            if self._in_parts:
                # A breach stands, whatever the model makes of it a hundred parts later.
                broken = (n for n in self._final_fails if carried and carried[n].value == "fail")
                carried = answers = answers | {name: carried[name] for name in broken}
                verified.update(q for answer in answers.values() for q in self._carried(answer))
            if part.checkpoint:
                earlier.append(answers)
            parsed = ParsedReply(answers, parsed.probability, tuple(earlier))
        return parsed

    def _room(self) -> int | None:
        window = self._member.window
        if window is None:
            return None
        reply = min(int(window * _REPLY_SHARE), _MOST_FOR_REPLY)
        return window - reply - estimate_tokens(self._system) - _MESSAGE_TOKENS

    def _parts(self, cuts: Sequence[int], room: int) -> Iterator[PromptPart]:
        """End a part at each checkpoint, so that one pass over the run grades them all."""
        material, criteria = self._material, len(self._reply_format.votes)
        self._finding_tokens = min(int(room * _FINDINGS_SHARE) // criteria, _MOST_PER_FINDING)
        self._finding_tokens = max(
            self._finding_tokens, *map(_least_finding, self._reply_format.votes)
        )
        room -= self._finding_tokens * criteria
        if room < _LEAST_ROOM:
            raise InputError(
                f"a window of {self._member.window:,} tokens leaves {self._member.model.name} "
                "no room to read it beside the rubric. Use a larger window, or a shorter rubric."
            )
        standing, opening = self._standing(int(room * _STANDING_SHARE))
        room -= tokens_of(standing)
        note = self._wording["part"].format(characters=self._finding_tokens * _CHARACTERS_PER_TOKEN)
        if self._final_fails:
            note += " " + self._wording["final_fail"].format(names=quoted_names(self._final_fails))
        previous: list[Block] = []
        start = material.briefing
        for cut in (*cuts, None):
            stretch = [*opening, *material.steps[start:cut], *([] if cut else material.after)]
            *parts, previous = list(divide(stretch, room, previous)) or [previous]
            yield from (PromptPart(standing + part, note) for part in parts)
            ending = self._wording["so_far" if cut else "last_part"]
            yield PromptPart(standing + previous, f"{note} {ending}", checkpoint=bool(cut))
            opening, start = [], cut or 0

    def _standing(self, room: int) -> tuple[list[Block], list[Block]]:
        """Part the opening blocks into those that every part repeats, and those read once."""
        material = self._material
        groups = [list(blocks) for _, blocks in groupby(material.before, lambda b: b.field)]
        groups += [[block] for block in material.steps[: material.briefing]]
        sizes = [tokens_of(group) for group in groups]
        kept = set()
        for index in sorted(range(len(groups)), key=sizes.__getitem__):
            if (room := room - sizes[index]) >= 0:
                kept.add(index)
        standing = [block for index in sorted(kept) for block in groups[index]]
        return standing, [b for i, group in enumerate(groups) if i not in kept for b in group]

    def _findings(self, answers: Answers) -> str:
        lines = []
        for name, answer in answers.items():
            quotations = json.dumps(self._carried(answer), ensure_ascii=False)
            line = f"{name}: {answer.value}. Evidence: {quotations} Reasoning: {answer.reasoning}"
            lines.append(line[: fitting_length(line, self._finding_tokens - 1)])
        return "\n".join(lines)

    def _carried(self, answer: Answer) -> list[str]:
        """Give the real quotations that fit in half of a finding; reasoning gets the rest."""
        room, kept = self._finding_tokens // 2, []
        for quotation in answer.evidence:
            if quotation not in answer.unfound and room > 0:
                kept.append(quotation[: fitting_length(quotation, room)])
                room -= estimate_tokens(quotation)
        return kept

    def _question(self, part: PromptPart, findings: str) -> ModelQuestion:
        remembered = [Block("findings", "findings", findings)] if findings else []
        blocks = [*remembered, *part.blocks]
        closing = f"{part.note} {WORDS['closing']}".lstrip()
        material = self._material
        fields = material.fields_of(blocks) if part.note else material.fields
        return self._member.question(
            self._reply_format, self._system, blocks, closing, self._kind, fields
        )


def _least_finding(name: str) -> int:
    return estimate_tokens(name) + 40


def model_criteria(rubric: Rubric) -> list[Criterion]:
    return [criterion for criterion in rubric.criteria if criterion.instrument == "model"]


def criteria_orders(rubric: Rubric) -> tuple[Order, ...]:
    return ("ab", "ba", "criteria") if len(model_criteria(rubric)) > 1 else ("ab", "ba")


def votes_of(criteria: Sequence[Criterion], *, has_steps: bool) -> dict[str, Vote]:
    """A split vote never favours the run: a merit is then absent, and a fault present."""
    return {
        c.name: Vote(
            c.labels,
            None if c.scaled else ("pass" if c.weight < 0 else "fail"),
            asks_step=has_steps and c.stops,
        )
        for c in criteria
    }


_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
# What a model changes when it copies faithfully: spacing, quotation marks and JSON's escapes.
_TYPOGRAPHY = re.compile(r"""\\[nrt]|[\s\\"'`*‘’“”]""")


class Sources:
    """The blocks of one prompt."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def checked(self, answer: Answer, found_earlier: Collection[str] = ()) -> Answer:
        """Flag quotations that are not there, and keep only a step that was shown."""
        places = {quotation: self._find(quotation) for quotation in answer.evidence}
        unfound = (q for q, block in places.items() if block is None and q not in found_earlier)
        step = answer.step
        if step is None or all(block.step != step for block in self._blocks):
            step = min((b.step for b in places.values() if b and b.step), default=None)
        return answer._replace(unfound=tuple(unfound), step=step)

    def _find(self, quotation: str) -> Block | None:
        for block in self._blocks:
            if quotation in block.text:
                return block
        pieces = [plain for piece in _ELLIPSIS.split(quotation) if (plain := _plain(piece))]
        for block, text in zip(self._blocks, self._plain_texts, strict=True):
            if pieces and _holds_in_order(text, pieces):
                return block
        return None

    @cached_property
    def _plain_texts(self) -> list[str]:
        return [_plain(block.text) for block in self._blocks]


def _plain(text: str) -> str:
    return _TYPOGRAPHY.sub("", unicodedata.normalize("NFKC", text)).casefold().rstrip(".,;")


def _holds_in_order(text: str, pieces: Sequence[str]) -> bool:
    position = 0
    for piece in pieces:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
