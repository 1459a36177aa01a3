"""Check that the judge can grade a run, and in a way that its calibration has tested."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from pydantic_core import to_json

from judge.bundles.runs import Runs
from judge.core.errors import GateClosed
from judge.core.item import Item
from judge.core.record import Calibration
from judge.grading.images import LeftOutImages
from judge.grading.setup import Setup
from judge.releasing.judged_outputs import JudgedOutputs
from judge.releasing.verdicts import as_calibrated

_MOST_KEPT_BYTES = 64_000_000
_BYTES_OF_AN_ITEM = 2000  # without its content


def admit(setup: Setup, item: Item, records: Sequence[Calibration]) -> None:
    """Refuse an item that lacks a field, or that is read in a way that no record has tested."""
    grader = setup.grader
    grader.check(item)
    if not records or grader.parts(item) == 1 or grader.decide(item) is not None:
        return
    tested = max(sum(each.parts > 1 for each in record.items) for record in records)
    if tested < setup.policy.min_per_class:
        raise GateClosed(
            [
                f"{item.source or item.id} is too long for one call, and would be read in parts. "
                f"The calibration had {tested} such items and needs {setup.policy.min_per_class}. "
                "Label more long runs, or calibrate and grade with a smaller --window."
            ]
        )


class CheckedRuns:
    """Passes the runs on. After the last, `count` and `unseen` are complete."""

    def __init__(
        self, setup: Setup, runs: Runs, records: Sequence[Calibration], judged: JudgedOutputs
    ) -> None:
        self._setup, self._runs, self._records, self._judged = setup, runs, records, judged
        self._images = LeftOutImages(setup.grader, records)
        self.count = 0

    def __iter__(self) -> Iterator[Item]:
        setup, records = self._setup, self._records
        shown, grader = as_calibrated(setup, records), setup.grader
        for item in self._judged.checked(self._runs.checked()):
            if grader.models:
                admit(setup, shown(item), records)
                self._images.add(item)
            else:
                grader.check(item)
            self.count += 1
            yield item

    def read_through(self) -> Iterable[Item]:
        """Check every run, and give them again: from memory if they fit, else from the source."""
        kept, size, items = deque[Item](), 0.0, iter(self)
        for item in items:
            kept.append(item)
            size += _size(item)
            if size > _MOST_KEPT_BYTES:
                kept.clear()
                deque(items, maxlen=0)
                return self._runs
        return (kept.popleft() for _ in range(len(kept)))

    @property
    def unseen(self) -> list[str]:
        """Say what the judge will not see of the runs."""
        return list(self._images.warnings())


def _size(item: Item) -> float:
    """A trajectory is not kept, nor measured: one can take hundreds of megabytes."""
    if item.trajectory is not None:
        return math.inf
    return _BYTES_OF_AN_ITEM + len(to_json(vars(item), fallback=str))
