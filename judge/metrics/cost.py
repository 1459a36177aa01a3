"""What runs cost in money and time. Every attempt counts, the failed ones too."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from judge import stats
from judge.core.base import Estimate, Frozen, format_dollars
from judge.core.score import ScoreRow
from judge.metrics.loading import ColumnBuilder, OnRow, RunField
from judge.metrics.measure import guarded, measure, no_solves, per_solved
from judge.metrics.runs import RunColumns, Undefined, amount, combine
from judge.stats.arrays import Floats

_OTHER_TIMES = ("active_time_s", "waiting_time_s", "human_time_s")
_CHARGE_COLUMNS = {
    "tool_cost_usd": "tools",
    "infrastructure_cost_usd": "infrastructure",
    "human_cost_usd": "human",
}


class KnownCost(Frozen):
    """The part of the runs' cost that is known. It never includes the cost of grading."""

    model_usd: float | None
    charges_usd: dict[str, float]
    recorded_runs: int
    metered_runs: int
    unpriced_runs: int


class Percentiles(Frozen):
    runs: int  # that recorded it
    p50: float
    p90: float
    p95: float
    p99: float


def charges(fields: Mapping[str, Any]) -> dict[str, float]:
    """Dollars that a run cost beyond its model calls, by kind. An unreadable charge is NaN."""
    listed = fields.get("charges")
    if listed is None and fields.keys().isdisjoint(_CHARGE_COLUMNS):
        return {}
    given = dict(listed) if isinstance(listed, dict) else {"other": listed}
    given |= {kind: fields[name] for name, kind in _CHARGE_COLUMNS.items() if name in fields}
    return {kind: amount(usd) for kind, usd in given.items() if usd not in (None, "")}


def full_cost(row: ScoreRow) -> float:
    """A run's model cost and charges together; NaN if either is unknown."""
    model = amount(row.get("cost_usd"))
    return model + sum(charges(row["fields"]).values()) if "fields" in row else model


def extract_costs(columns: ColumnBuilder) -> OnRow:
    model, full = columns.numbers["cost_usd"], columns.numbers["full_cost_usd"]

    def on_row(index: int, row: ScoreRow) -> None:
        charged = charges(row.get("fields", {}))
        full[index] = model[index] + sum(charged.values())
        for kind, usd in charged.items():
            columns.set_in_family("charge:", kind, index, usd)
            if math.isnan(usd):
                columns.unreadable["charges"] += 1

    return on_row


def spent(runs: RunColumns) -> str:
    return format_dollars(total_cost_usd(runs), digits=7)


@measure("Cost", extract_costs, explain=True)
def total_cost_usd(runs: RunColumns) -> float:
    return _sum_usd(_costs(runs))


@measure("Dollars per solved run", extract_costs)
def cost_per_solved(runs: RunColumns) -> Estimate:
    """Total cost per solved run: a task that is solved in three trials counts three times."""
    return per_solved(_costs(runs), runs, spent(runs))


@measure("Dollars per distinct task solved", extract_costs)
def cost_per_distinct_task(runs: RunColumns) -> Estimate:
    """Total cost per task that at least one trial solved."""
    solved, tasks = runs.solved, combine(runs.tasks)
    won, unknown = (np.bincount(tasks, mask) > 0 for mask in (solved == 1, np.isnan(solved)))
    interval = stats.per_solved(
        np.bincount(tasks, _costs(runs)), np.where(unknown & ~won, np.nan, won)
    )
    if interval is None or not won.any():
        raise no_solves(spent(runs))
    return guarded(interval, runs)


@measure("Known cost", extract_costs)
def spend(runs: RunColumns) -> KnownCost:
    model = runs.number("cost_usd")
    priced = int((~np.isnan(model)).sum())
    metered = runs.counts("cost_source").get("metered", 0)
    charged = {kind: runs.number(f"charge:{kind}") for kind in sorted(runs.family("charge:"))}
    return KnownCost(
        model_usd=_sum_usd(model) if priced else None,
        charges_usd={k: _sum_usd(usd) for k, usd in charged.items() if not np.isnan(usd).all()},
        recorded_runs=priced - metered,
        metered_runs=metered,
        unpriced_runs=len(runs) - priced,
    )


@measure("Latency", *map(RunField, _OTHER_TIMES), explain="wall_time_s")
def times(runs: RunColumns) -> dict[str, Percentiles | Undefined]:
    return {name: _percentiles(runs, name) for name in ("wall_time_s", *_OTHER_TIMES)}


def _percentiles(runs: RunColumns, name: str) -> Percentiles | Undefined:
    values = runs.number(name)
    values = values[~np.isnan(values)]
    if not len(values):
        return Undefined(f"`{name}` is not recorded")
    p50, p90, p95, p99 = np.percentile(values, (50, 90, 95, 99)).tolist()
    return Percentiles(runs=len(values), p50=p50, p90=p90, p95=p95, p99=p99)


def _costs(runs: RunColumns) -> Floats:
    costs = runs.number("full_cost_usd")
    if unknown := int(np.isnan(costs).sum()):
        raise Undefined(
            f"the cost of {unknown} of {len(runs)} runs is unknown: each needs `cost_usd`, "
            "or `tokens_in`, `tokens_out` and a `model` with a price"
        )
    return costs


def _sum_usd(amounts: Floats) -> float:
    """Sum the known amounts, rounding away floating-point error."""
    return round(math.fsum(amounts[~np.isnan(amounts)]), 12)
