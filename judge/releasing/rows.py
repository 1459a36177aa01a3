"""Turn judgments into a bundle's rows, a group at a time."""

from collections.abc import Sequence

from judge.bundles.graded import BundleWriter
from judge.core.groups import MOST_IN_GROUP
from judge.core.item import Item
from judge.core.judgment import Judgment
from judge.grading.clusters import WrongAnswers
from judge.grading.running.jobs import OnProgress
from judge.grading.score_rows import ScoreRows


class RowWriter:
    def __init__(
        self,
        rows: ScoreRows,
        wrong: WrongAnswers,
        bundle: BundleWriter,
        on_progress: OnProgress,
        total: int,
    ) -> None:
        self._rows, self._wrong, self._bundle = rows, wrong, bundle
        self._on_progress, self._total = on_progress, total
        self._items: list[Item] = []
        self._judgments: list[Judgment] = []
        self.count = 0

    def add(self, items: Sequence[Item], judgments: Sequence[Judgment]) -> None:
        self._items += items
        self._judgments += judgments
        for done in range(self.count + 1, self.count + len(items) + 1):
            self._on_progress(done, self._total)
        self.count += len(items)
        # A trajectory may be very large, so it is not held.
        if len(self._items) >= MOST_IN_GROUP or len(items) > 1 or items[0].trajectory is not None:
            self.flush()

    def flush(self) -> None:
        rows = list(map(self._rows.row, self._items, self._judgments))
        self._bundle.add(*rows)
        for item, row in zip(self._items, rows, strict=True):
            self._wrong.add(item, row)
        self._items, self._judgments = [], []
