"""The grader for any kind of rubric that asks a model one question about an item."""

from functools import cached_property
from typing import Any

from judge.core.call import Fault, Order, Presentation
from judge.core.item import Item
from judge.core.judgment import Judgment
from judge.core.label import Value
from judge.grading.asking.blocks import Block, field_blocks
from judge.grading.asking.panel import PanelMember
from judge.grading.asking.prompts import WORDS, system_message
from judge.grading.asking.reply_format import NO_MAJORITY, VERDICT, ParsedReply, ReplyFormat, Vote
from judge.grading.judgments import failed_to_run, judgment_of
from judge.grading.live import LiveGrader, require
from judge.grading.protocol import Ask, ModelQuestion
from judge.models.tokens import IMAGE_TOKENS, estimate_tokens

_SWAPPED = "(Shown swapped: here A is output_b.) "


class SingleQuestionGrader(LiveGrader):
    def check(self, item: Item) -> None:
        if failed_to_run(self.rubric, item) is None:
            require(item, dict.fromkeys((*self.rubric.must_see, *self._needed)))

    def decide(self, item: Item) -> Judgment | None:
        return failed_to_run(self.rubric, item)

    def _shown(self, item: Item, order: Order) -> dict[str, Any]:
        return self.rubric.shown_fields(item, order)

    def _in_item_terms(self, parsed: ParsedReply, order: Order) -> ParsedReply:
        answer, chance = parsed.answers[VERDICT], parsed.probability
        answer = answer._replace(value=self.rubric.in_item_terms(answer.value, order))
        first = self.rubric.labels[0]
        if self.rubric.in_item_terms(first, order) != first:
            answer = answer._replace(reasoning=answer.reasoning and _SWAPPED + answer.reasoning)
            chance = None if chance is None else 1 - chance
        return ParsedReply({VERDICT: answer}, chance)

    def plan(self, item: Item, presentation: Presentation) -> list[ModelQuestion]:
        orders = self._asked_orders(item, presentation)
        asked = (
            (s, self._question(s, item, order)) for s in self._panel.members for order in orders
        )
        return [question for member, question in asked if _overflow(member, question) is None]

    async def judge(self, item: Item, presentation: Presentation, ask: Ask) -> Judgment:
        if not self.uses_model and (decided := self.decide(item)) is not None:
            return decided

        async def ask_member(member: PanelMember, order: Order) -> ParsedReply | Fault:
            question = self._question(member, item, order)
            parsed = _overflow(member, question) or await member.answer(question, ask)
            return parsed if isinstance(parsed, Fault) else self._in_item_terms(parsed, order)

        orders = self._asked_orders(item, presentation)
        parsed, votes = await self._panel.decide(ask_member, orders, self._votes(item))
        order = orders[0] if len(orders) == 1 else None
        if isinstance(parsed, Fault):
            return Judgment(instrument="model", error=parsed, order=order, votes=votes)
        answer = parsed.answers[VERDICT]
        details = {"reasoning": answer.reasoning, "order": order, "probability": parsed.probability}
        return judgment_of(self.rubric, answer.value, "model", votes=votes, **details)

    def _labels(self, item: Item) -> tuple[Value, ...]:
        return self.rubric.labels

    def _votes(self, item: Item) -> dict[str, Vote]:
        return {VERDICT: Vote(self._labels(item), self.rubric.split_verdict or NO_MAJORITY)}

    @cached_property
    def _instructions(self) -> dict[object, tuple[ReplyFormat, str]]:
        return {}

    def _reply_format_and_system(
        self, member: PanelMember, item: Item, order: Order
    ) -> tuple[ReplyFormat, str]:
        backwards, unsure = self.rubric.reverses_options(order), member.can_escalate
        key = self._labels(item), backwards, unsure
        if key not in self._instructions:
            form = ReplyFormat(self._votes(item), reverse_options=backwards, allows_unsure=unsure)
            self._instructions[key] = form, system_message(self.rubric, form)
        return self._instructions[key]

    def _question(self, member: PanelMember, item: Item, order: Order) -> ModelQuestion:
        reply_format, system = self._reply_format_and_system(member, item, order)
        fields = self._shown(item, order)
        blocks = self._blocks(item, fields)
        closing = WORDS["closing"]
        return member.question(reply_format, system, blocks, closing, self.rubric.kind, fields)

    def _blocks(self, item: Item, fields: dict[str, Any]) -> list[Block]:
        tags, with_images = self.rubric.block_tags, self._shows_images(item)
        return [
            block
            for name, value in fields.items()
            for block in field_blocks(name, value, tags.get(name), with_images=with_images)
        ]


def _overflow(member: PanelMember, question: ModelQuestion) -> Fault | None:
    """Hold a call to a declared window, since some servers cut a long prompt without a word."""
    window = member.spec.window
    if window is None:
        return None
    tokens = sum(estimate_tokens(message["content"]) for message in question.request.messages)
    tokens += IMAGE_TOKENS * len(question.request.images)
    if tokens <= window:
        return None
    return Fault(
        kind="too_long",
        message=f"The prompt has about {tokens:,} tokens, and the window holds {window:,}. "
        "Use a larger window, or a criteria rubric, which reads in parts.",
    )
