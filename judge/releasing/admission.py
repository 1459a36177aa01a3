"""Check that the judge can grade a run, and in a way that its calibration has tested."""

from collections import deque
from collections.abc import Iterator, Sequence

from judge.bundles.runs import Runs
from judge.core.errors import GateClosed
from judge.core.item import Item
from judge.core.record import Calibration
from judge.grading.images import LeftOutImages
from judge.grading.setup import Setup
from judge.releasing.judged_outputs import JudgedOutputs
from judge.releasing.verdicts import as_calibrated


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

    def read_through(self) -> None:
        deque(self, maxlen=0)

    @property
    def unseen(self) -> list[str]:
        """Say what the judge will not see of the runs."""
        return list(self._images.warnings())
