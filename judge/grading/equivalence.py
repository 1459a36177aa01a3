"""Whether an answer says the same as a reference: by rule where certain, else by a model."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from judge.core.call import Order
from judge.core.errors import InputError
from judge.core.item import Item
from judge.core.judgment import Judgment
from judge.core.rubric import Rubric
from judge.grading.asking.panel import Panel
from judge.grading.judgments import failed_to_run
from judge.grading.live import require
from judge.grading.rules import RULES_VERSION, RuleDecision, Tolerance, as_json, compare
from judge.grading.single_question import SingleQuestionGrader

_ABSENT = object()


class Undecided(NamedTuple):
    """The output and references, or their fields, that the rules could not decide."""

    output: Any
    references: list[Any]


class _Field(NamedTuple):
    place: str  # the field's path including list indexes, such as items.0.price
    instrument: str
    output: Any
    reference: Any


class Matcher:
    def __init__(self, rubric: Rubric, instrument: str) -> None:
        self._instrument = instrument
        self._fields = rubric.fields
        self._sent_to_model = {verdict == "equal" for verdict in rubric.send_to_model}
        self._parents = {
            path[:end] for path in rubric.fields for end, char in enumerate(path) if char == "."
        }
        given = rubric.tolerance
        self._tolerance = Tolerance(given.relative, given.absolute) if given else None

    def match(self, item: Item) -> RuleDecision | Undecided:
        references = item.references or ()
        if self._fields and (output := as_json(item.output)) is not None:
            structured = [as_json(reference) for reference in references]
            if None not in structured:
                return self._match_fields(output, structured, item.input)
        decision = self._decide(item.output, references, self._instrument, item.input)
        return self.whole(item) if decision is None else decision

    def whole(self, item: Item) -> Undecided:
        """Give the output and references for a model to compare, without the ignored fields."""
        output, *references = map(self._without_ignored, (item.output, *(item.references or ())))
        return Undecided(output, references)

    def _decide(
        self, output: Any, references: Sequence[Any], instrument: str, question: Any
    ) -> RuleDecision | None:
        if instrument == "model":
            return None
        decision = compare(output, references, question=question, tolerance=self._tolerance)
        if decision is None and instrument == "rule":
            return RuleDecision(False, "no rule matches it with a reference")
        if decision and instrument == "auto" and decision.equal in self._sent_to_model:
            return None
        return decision

    def _match_fields(
        self, output: Any, references: list[Any], question: Any
    ) -> RuleDecision | Undecided:
        differences, undecided = [], []
        for reference in references:
            fields = list(self._pair(output, reference, "", "", self._instrument))
            equal = [self._equal(field, question) for field in fields]
            if all(equal):
                return RuleDecision(True, "every field that counts matches")
            if False in equal:
                differences.append(fields[equal.index(False)].place)
            else:
                undecided.append([f for f, same in zip(fields, equal, strict=True) if not same])
        if not undecided:
            place = differences[0] if differences else ""
            return RuleDecision(False, f"`{place}` differs" if place else "the structure differs")
        return Undecided(
            {field.place: field.output for fields in undecided for field in fields},
            [{field.place: field.reference for field in fields} for fields in undecided],
        )

    def _equal(self, field: _Field, question: Any) -> bool | None:
        if field.output is _ABSENT or field.reference is _ABSENT:
            return False
        # Under its key, so that the rules treat it as they would within the whole object.
        output, reference = {field.place: field.output}, {field.place: field.reference}
        decision = self._decide(output, [reference], field.instrument, question)
        return None if decision is None else decision.equal

    def _pair(
        self, output: Any, reference: Any, path: str, place: str, inherited: str
    ) -> Iterator[_Field]:
        instrument = self._fields.get(path, inherited)
        if instrument == "ignore":
            return
        opens = not path or path in self._parents
        if opens and isinstance(output, dict) and isinstance(reference, dict):
            for key in reference | output:
                inner = output.get(key, _ABSENT), reference.get(key, _ABSENT)
                yield from self._pair(*inner, _under(path, key), _under(place, key), instrument)
        elif opens and isinstance(output, list) and isinstance(reference, list):
            for index in range(max(len(output), len(reference))):
                inner = _element(output, index), _element(reference, index)
                yield from self._pair(*inner, path, _under(place, index), instrument)
        else:
            yield _Field(place, instrument, output, reference)

    def _without_ignored(self, answer: Any) -> Any:
        structured = as_json(answer) if self._fields else None
        return answer if structured is None else self._strip(structured, "")

    def _strip(self, value: Any, path: str) -> Any:
        if path and path not in self._parents:
            return value
        if isinstance(value, list):
            return [self._strip(element, path) for element in value]
        if not isinstance(value, dict):
            return value
        kept = (key for key in value if self._fields.get(_under(path, key)) != "ignore")
        return {key: self._strip(value[key], _under(path, key)) for key in kept}


def _under(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)


def _element(values: list[Any], index: int) -> Any:
    return values[index] if index < len(values) else _ABSENT


class EquivalenceGrader(SingleQuestionGrader):
    def __init__(self, rubric: Rubric, panel: Panel) -> None:
        super().__init__(rubric, panel, {"rules": RULES_VERSION})
        self._matcher = Matcher(rubric, rubric.instrument)
        self._needed = list(dict.fromkeys(("output", "references", *self._needed)))

    def check(self, item: Item) -> None:
        if item.failure is None or failed_to_run(self.rubric, item) is None:
            require(item, self._needed)
            if not item.references:
                raise InputError(f"{item.source or item.id}: `references` is empty. Give one.")

    def decide(self, item: Item) -> Judgment | None:
        if item.failure is not None and (failed := failed_to_run(self.rubric, item)):
            return failed
        match = self._matcher.match(item)
        return None if isinstance(match, Undecided) else _by_rule(match)

    def _shown(self, item: Item, order: Order) -> dict[str, Any]:
        fields = super()._shown(item, order)
        if self.rubric.fields:
            match = self._matcher.match(item)
            # A probe goes to the model even where the rules would decide.
            fields |= (
                match if isinstance(match, Undecided) else self._matcher.whole(item)
            )._asdict()
        return fields


@lru_cache(maxsize=256)
def _by_rule(decision: RuleDecision) -> Judgment:
    return Judgment(
        instrument="rule",
        verdict="pass" if decision.equal else "fail",
        score=float(decision.equal),
        solved=decision.equal,
        reasoning=decision.reason,
    )
