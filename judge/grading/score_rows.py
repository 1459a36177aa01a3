"""Turn a run and its judgment into a row of a graded bundle.

Metrics cannot reach a model or its price list, so canonical answers and metered cost are
settled here.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from pydantic_core import to_json

from judge.core.base import SCHEMA_VERSION, digest
from judge.core.item import MODEL_SCORES, Item
from judge.core.judgment import Judgment
from judge.core.redaction import find_credentials, own_keys, redact_data, redact_distinctly
from judge.core.rubric import Rubric
from judge.core.score import ScoreRow
from judge.core.spec import Price
from judge.grading.judgments import graded_length
from judge.grading.metering import Meter
from judge.grading.rules import as_json, canonical
from judge.grading.teams import team_fields
from judge.inputs.item_fields import task_of
from judge.inputs.messages import Step, read_steps
from judge.inputs.tables.cells import as_structure

_JUDGMENTS_KEPT = 256
_LONGEST_ANSWER = 200
_LARGEST_KEPT_FIELD = 500  # characters
_ALWAYS_KEPT = frozenset({"revisions", "charges", "budget", "usage_by_model"})
_NEVER_KEPT = (MODEL_SCORES, "usage_by_agent")
_RUN_FACTS = ("subject", "trial", "cost_usd", "tokens_in", "tokens_out", "wall_time_s")
_SCALARS = (int, float, bool)


class ScoreRows:
    def __init__(
        self, rubric: Rubric, prices: Mapping[str | None, Price], files: Sequence[Path] = ()
    ) -> None:
        self._files = {str(file): position for position, file in enumerate(files)}
        self._rubric = rubric
        self._keys = own_keys()
        self._meter = Meter(prices)
        self._ignored = {name for name, how in rubric.fields.items() if how == "ignore"}
        self._dumped: dict[int, tuple[Judgment, dict[str, Any]]] = {}

    def row(self, item: Item, judgment: Judgment) -> ScoreRow:
        run = vars(item)  # a model's attributes are slow to read, and this runs for every row
        row: dict[str, Any] = {
            "schema_version": SCHEMA_VERSION,
            "id": run["id"],
            "task_id": run["task_id"],
        }
        said = self._said(judgment)
        if said["instrument"] in ("model", "command") and (leaked := _leaked(item)):
            # A reason may quote a secret without the words that mark it as one.
            said = said | redact_data(judgment.model_dump(exclude_defaults=True), leaked)
        row |= said
        if "error" in said:
            row["stage"] = "judge"
        elif said.get("solved") is False:
            row["stage"] = item.failure.stage if item.failure else "scoring"
        for name in _RUN_FACTS:
            if run[name] is not None:
                row[name] = run[name]
        if "cost_usd" in row:
            row["cost_source"] = "recorded"
        elif (metered := self._meter.cost(item)) is not None:
            row["cost_usd"], row["cost_source"] = metered, "metered"
        if said["instrument"] == "model":
            row["length"] = graded_length(self._rubric, item)
        if row.get("stage") == "scoring" and run["output"] is not None:
            form = self._canonical(run["output"])
            row["answer"], row["cluster"] = form[:_LONGEST_ANSWER], digest(form)[:12]
        if run["extra"]:
            row["fields"] = self._kept(item.extra)
        if run["input"] is not None and (asked := task_of(run["input"])) != run["task_id"]:
            row["input_digest"] = asked[:8]
            if len(self._files) > 1:
                row["source"] = self._files.get(item.source.rpartition(":")[0], 0)
        if run["trajectory"] is not None or run["extra"] or run["failure"]:
            self._add_from_steps(row, item, judgment)
        return cast(ScoreRow, row)

    def _add_from_steps(self, row: dict[str, Any], item: Item, judgment: Judgment) -> None:
        steps = read_steps(item.trajectory) if item.trajectory is not None else []
        if derived := self._derived(item, steps):
            row["fields"] = derived | row.get("fields", {})
        number = str(judgment.verdict)
        if self._rubric.names_a_step and number.isdecimal() and int(number) <= len(steps):
            agent = _acting_agent(steps[: int(number)])
            row["blame"] = {"step": int(number), "steps": len(steps), "agent": agent}

    def _derived(self, item: Item, steps: Sequence[Step]) -> dict[str, Any]:
        fields = team_fields(item, steps, self._meter) if steps or item.extra else {}
        if item.failure and item.failure.kind:
            fields["failure_type"] = item.failure.kind[:_LONGEST_ANSWER]
        if self._rubric.checkpoints and (early := self._early_cost(steps)) is not None:
            fields["early_cost_usd"] = early
        return fields

    def _early_cost(self, steps: Sequence[Step]) -> float | None:
        """What the run's steps had cost by the first checkpoint."""
        paid = [(step.time_s, step.cost_usd) for step in steps if step.cost_usd]
        timed = [(time, cost) for time, cost in paid if time is not None]
        if not paid or len(timed) < len(paid):
            return None
        return sum(cost for time, cost in timed if time <= self._rubric.checkpoints[0])

    def _said(self, judgment: Judgment) -> dict[str, Any]:
        """Rules hand out the same few judgments. One that is kept also keeps its id."""
        if known := self._dumped.get(id(judgment)):
            return known[1]
        status = "scored" if judgment.error is None else "error"
        said: dict[str, Any] = {"status": status, "verdict": None, "score": None}
        said |= judgment.model_dump(exclude_defaults=True)
        if judgment.instrument != "model" and len(self._dumped) < _JUDGMENTS_KEPT:
            self._dumped[id(judgment)] = judgment, said
        return said

    def _canonical(self, answer: Any) -> str:
        if self._ignored and isinstance(structured := as_json(answer), dict):
            answer = {key: value for key, value in structured.items() if key not in self._ignored}
        # First, as a change of letter case would hide a credential from the patterns.
        return canonical(redact_distinctly(answer, self._keys))

    def _kept(self, extra: Mapping[str, Any]) -> dict[str, Any]:
        """Keep what `--by` and the metrics can use: small fields, and no other judge's scores."""
        kept = {
            name: value
            for name, value in extra.items()
            if name not in _NEVER_KEPT and (name in _ALWAYS_KEPT or _is_small(value))
        }
        # A table's cell holds these as JSON text.
        for name in _ALWAYS_KEPT & kept.keys():
            if isinstance(kept[name], str):
                kept[name] = as_structure(kept[name])
        if isinstance(revisions := kept.get("revisions"), list):
            kept["revisions"] = [self._revision(revision) for revision in revisions]
        return kept

    def _revision(self, revision: Any) -> Any:
        if not isinstance(revision, dict) or revision.get("answer") is None:
            return revision
        form = self._canonical(revision["answer"])
        return revision | {"answer": form if len(form) <= _LONGEST_ANSWER else digest(form)[:12]}


def _acting_agent(steps: Sequence[Step]) -> str | None:
    """A tool's result is the doing of the agent that called it."""
    return next((s.agent for s in reversed(steps) if s.role in ("assistant", "tool_call")), None)


def _is_small(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LARGEST_KEPT_FIELD
    if value is None or isinstance(value, _SCALARS):
        return value is not None
    return len(to_json(value, fallback=str)) <= _LARGEST_KEPT_FIELD


def _leaked(item: Item) -> set[str]:
    return find_credentials([v for name, v in vars(item).items() if v and name != "failure"])
