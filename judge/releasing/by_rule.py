"""Grade with a judge that calls nothing. With no money at stake, the runs are read only once."""

import time
from collections.abc import Iterable, Iterator

from judge.core.item import Item
from judge.core.judgment import Judgment
from judge.grading.protocol import Grader

_MOST_IN_GROUP = 128
_SECONDS_TO_READ_GROUP = 0.01  # so that a group of long runs stays small


def decides_at_once(grader: Grader) -> bool:
    return not grader.uses_model and not any(each.command for each in grader.rubric.criteria)


def decided(grader: Grader, items: Iterable[Item]) -> Iterator[tuple[list[Item], list[Judgment]]]:
    """Give the items in groups: a step that takes many in a row runs a third faster."""
    for group in _groups(items):
        judgments = [judgment for judgment in map(grader.decide, group) if judgment is not None]
        assert len(judgments) == len(group), "such a judge leaves nothing undecided"
        yield group, judgments


def _groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    group: list[Item] = []
    deadline = time.monotonic() + _SECONDS_TO_READ_GROUP
    for item in items:
        group.append(item)
        if len(group) == _MOST_IN_GROUP or time.monotonic() > deadline:
            yield group
            group, deadline = [], time.monotonic() + _SECONDS_TO_READ_GROUP
    if group:
        yield group
