"""A bundle's `analysis.json`: sums that anyone can recompute, and the corrected rates."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from judge.core.score import ScoreRow
from judge.metrics.correction import correct
from judge.metrics.cost import full_cost
from judge.metrics.loading import load
from judge.metrics.runs import MetricOptions, RunColumns, Undefined
from judge.scores import ReleasedScores

# Past this many, `subject` names runs rather than systems, and sums for each would not stay small.
MOST_SUBJECTS = 1_000
_MOST_CORRECTED = 50  # each takes a bootstrap
_DECIMALS = 10

# Of a run: whether it is an error and is solved, its score, cost, failed stage and preferred side.
_Counted = tuple[bool, bool, float, float, str | None, object]


class _Sums:
    def __init__(self) -> None:
        self.runs = self.errors = self.solved = self.priced = 0
        self.cost = self.score = 0.0
        self.stages: Counter[str] = Counter()
        self.sides: Counter[str] = Counter()

    def add(self, run: _Counted) -> None:
        error, solved, score, cost, stage, side = run
        self.runs += 1
        self.errors += error
        self.solved += solved
        self.score += score
        if not math.isnan(cost):
            self.priced += 1
            self.cost += cost
        if stage:
            self.stages[stage] += 1
        if side:
            self.sides[str(side)] += 1

    def to_dict(self) -> dict[str, Any]:
        sums: dict[str, Any] = {
            "runs": self.runs,
            "errors": self.errors,
            "solved": None if self.sides else self.solved,
            "total_score": round(self.score, _DECIMALS),
            "runs_with_cost": self.priced,
            "total_cost_usd": round(self.cost, _DECIMALS) if self.priced == self.runs else None,
            "failures_by_stage": dict(sorted(self.stages.items())),
        }
        return sums | ({"preferred": dict(sorted(self.sides.items()))} if self.sides else {})


class Headline:
    """Sums all rows, and each subject's. A total cost is None unless every run's is known."""

    def __init__(self, rows: Iterable[ScoreRow] = ()) -> None:
        self._whole = _Sums()
        self._subjects: defaultdict[str, _Sums] = defaultdict(_Sums)
        self.add(rows)

    def add(self, rows: Iterable[ScoreRow]) -> None:
        whole, subjects = self._whole, self._subjects
        for row in rows:
            score, solved = row.get("score"), row.get("solved")
            side = row.get("verdict") if solved is None and score is not None else None
            error, stage = row["status"] == "error", row.get("stage")
            run = error, solved is True, score or 0, full_cost(row), stage, side
            whole.add(run)
            if (subject := row.get("subject")) is not None and len(subjects) <= MOST_SUBJECTS:
                subjects[subject].add(run)

    def to_dict(self) -> dict[str, Any]:
        listed = sorted(self._subjects) if len(self._subjects) <= MOST_SUBJECTS else []
        subjects = {name: self._subjects[name].to_dict() for name in listed}
        return self._whole.to_dict() | {"subjects": subjects}


def corrected(scores: ReleasedScores) -> dict[str, Any]:
    """Give corrected rates with their method, or else the reason why there is none."""

    def figures(runs: RunColumns) -> dict[str, Any]:
        try:
            return correct(runs).model_dump(mode="json")
        except Undefined as why:
            return {"rate": None, "missing": str(why)}

    runs = load(scores, correct.needs, MetricOptions())
    few = 0 < len(runs.counts("subject")) <= _MOST_CORRECTED
    subjects = {key["subject"]: each for key, each in (runs.split(["subject"]) if few else ())}
    return figures(runs) | {"subjects": {name: figures(s) for name, s in subjects.items() if name}}
