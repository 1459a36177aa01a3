"""Grade with a judge that calls nothing. With no money at stake, the runs are read only once."""

from collections.abc import Iterable, Iterator

from judge.core.groups import in_groups
from judge.core.item import Item
from judge.core.judgment import Judgment
from judge.grading.protocol import Grader


def decides_at_once(grader: Grader) -> bool:
    return not grader.uses_model and not any(each.command for each in grader.rubric.criteria)


def decided(grader: Grader, items: Iterable[Item]) -> Iterator[tuple[list[Item], list[Judgment]]]:
    for group in in_groups(items):
        judgments = [judgment for judgment in map(grader.decide, group) if judgment is not None]
        assert len(judgments) == len(group), "such a judge leaves nothing undecided"
        yield group, judgments
