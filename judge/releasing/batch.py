"""Grade runs through the gate, into a bundle."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from judge import __version__
from judge.bundles.graded import check_destination, writing_bundle
from judge.bundles.load import load_scores
from judge.bundles.runs import Runs
from judge.calibrating.commands import closed_gate
from judge.calibrating.project_gate import decide, require_open
from judge.core.base import Frozen
from judge.core.errors import GateClosed, InputError, JudgeError, ModelChanged
from judge.core.item import Item
from judge.core.record import Calibration
from judge.core.redaction import own_keys, redact_data
from judge.core.score import Manifest, ScoreRow
from judge.core.spec import RunPrices
from judge.gate import GateDecision
from judge.grading.clusters import WrongAnswers
from judge.grading.running.forecast import Forecast, forecast
from judge.grading.running.jobs import CallTotals
from judge.grading.score_rows import ScoreRows
from judge.grading.setup import Setup, deciding_files, judge_files
from judge.labels.store import set_name_for
from judge.metrics.drift import unlike_calibration
from judge.metrics.runs import number
from judge.records import record_path
from judge.releasing.admission import CheckedRuns
from judge.releasing.by_rule import decided, decides_at_once
from judge.releasing.escalated import EscalatedRuns
from judge.releasing.judged_outputs import JudgedOutputs
from judge.releasing.rows import RowWriter
from judge.releasing.sampling import share_caveat
from judge.releasing.verdicts import as_calibrated, final_results, grading_jobs, reuse
from judge.scores import ReleasedScores

log = logging.getLogger("judge")


class GradeOptions(Frozen):
    include_runs: bool = False
    cluster_by_model: bool = False
    traces: tuple[Path, ...] = ()
    trace_key: str = "run.id"
    sample: float | Literal["budget"] | None = None
    run_prices: RunPrices = Field(default_factory=dict)

    @field_validator("sample", mode="before")
    @classmethod
    def _read_share(cls, given: Any) -> Any:
        if given in (None, "budget"):
            return given
        text = str(given).strip()
        share = number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if not 0 < share <= 1:
            raise ValueError("give a share of the tasks, such as 0.1 or 10%, or `budget`")
        return share

    @model_validator(mode="after")
    def _refuse_all_runs_beside_a_sample(self) -> Self:
        if self.sample is not None and self.include_runs:
            raise ValueError("--include-runs copies every run, so leave it out with --sample")
        return self


class GradingPlan(Frozen):
    """What `grade` would do."""

    runs: int
    gate_open: bool
    reasons: tuple[str, ...]
    forecast: Forecast
    expected_escalated: int | None = None  # runs that people will get, going by the calibration

    def to_dict(self) -> dict[str, Any]:
        plan = self.model_dump(mode="json", exclude={"forecast"})
        nothing_done = {"released": False, "dry_run": True, "scored": 0, "errors": 0}
        return nothing_done | plan | {"model_calls": 0} | self.forecast.model_dump(mode="json")


def plan(setup: Setup, runs: Runs) -> GradingPlan:
    decision = decide(setup)
    judged = JudgedOutputs(setup, decision.records)
    checked = CheckedRuns(setup, runs, decision.records, judged)
    items = checked.read_through()
    for warning in checked.unseen:
        log.warning("%s", warning)
    with setup.store() as store:
        expected = forecast(
            setup.grader,
            grading_jobs(setup, map(as_calibrated(setup, decision.records), items)),
            store=store,
            options=setup.run,
            reuse=reuse(decision),
        )
    return GradingPlan(
        runs=checked.count,
        gate_open=decision.open,
        reasons=decision.reasons,
        forecast=expected,
        expected_escalated=_expected_to_escalate(decision, checked.count),
    )


def _expected_to_escalate(decision: GateDecision, runs: int) -> int | None:
    share = decision.records[0].escalated if decision.records else None
    return None if share is None else round(share * runs)


async def grade(
    setup: Setup,
    runs: Runs,
    out: Path,
    options: GradeOptions,
    on_progress: Callable[[int, int], None],
    *,
    needs_total: bool = True,
) -> ReleasedScores:
    """Without `needs_total`, `on_progress` may be given a total of 0, which stands for unknown."""
    runs.watch(deciding_files(setup))
    inputs = [*runs.paths, *judge_files(setup)]
    check_destination(out, inputs, setup.project, with_runs=options.include_runs)
    decision = await asyncio.to_thread(require_open, setup, runs.path)
    judged = await asyncio.to_thread(JudgedOutputs, setup, decision.records)
    checked = CheckedRuns(setup, runs, decision.records, judged)
    grader, spend = setup.grader, CallTotals()
    manifest = _manifest(setup, runs, decision)
    in_one_pass = decides_at_once(grader) and not needs_total
    items: Iterable[Item] = checked
    if not in_one_pass:
        items = await asyncio.to_thread(checked.read_through)
        manifest = _with_findings(manifest, runs, checked)
    total = checked.count

    if expected := _expected_to_escalate(decision, total):
        log.warning(
            "Expect the judge to hand about %d of these %d runs to people.", expected, total
        )
    escalated = await asyncio.to_thread(
        EscalatedRuns, setup, set_name_for(runs.path or Path("runs"))
    )
    proofs = [record_path(setup.project.records_dir, record) for record in decision.records]
    wrong = WrongAnswers(grader, by_model=options.cluster_by_model)
    score_rows = ScoreRows(grader.rubric, runs.prices, runs.files)
    with (
        _reporting_spend(total or None, spend),
        with_opening_command(setup, decision),
        setup.store() as store,
        writing_bundle(out, manifest, grader.rubric, proofs, inputs) as bundle,
        runs.unchanged(),
    ):
        rows = RowWriter(score_rows, wrong, bundle, on_progress, total)
        if decides_at_once(grader):
            for group, judgments in decided(grader, items):
                rows.add(group, judgments)
                await asyncio.sleep(0)  # for Ctrl-C
        else:
            async with final_results(setup, decision, items, store, spend) as results:
                async for item, _, judgment, _ in results:
                    rows.add([item], [escalated.settled(item, judgment)])
        rows.flush()
        if in_one_pass:
            bundle.describe(_with_findings(manifest, runs, checked))
        elif rows.count != total:
            raise InputError(
                f"The runs changed during grading, from {total} to {rows.count}. Run again."
            )
        escalated.require_labelled()
        async with final_results(setup, decision, wrong.comparisons(), store, spend) as results:
            async for result in results:
                wrong.note(result.item, result.judgment)
        if relabel := wrong.relabeller():
            bundle.rewrite(relabel)
        if options.include_runs:
            bundle.include_runs(runs.raw_rows())
        await asyncio.to_thread(judged.remember)
        bundle.finish(
            model_calls=spend.model_calls,
            reused_calls=spend.reused_calls,
            cost_usd=spend.cost_usd,
            warn=lambda graded: _unlike(decision.records, graded),
        )
        await asyncio.sleep(0)  # lets a Ctrl-C that is waiting stop the release
    return load_scores(out)


@contextmanager
def with_opening_command(setup: Setup, decision: GateDecision) -> Iterator[None]:
    try:
        yield
    except ModelChanged as changed:
        raise GateClosed(changed.reasons, closed_gate(setup, decision).command) from None


@contextmanager
def _reporting_spend(runs: int | None, spend: CallTotals) -> Iterator[None]:
    try:
        yield
    except JudgeError as error:
        spent = {"runs": runs, "model_calls": spend.model_calls, "cost_usd": spend.cost_usd}
        error.so_far = {**spent, **error.so_far}
        raise


def _manifest(setup: Setup, runs: Runs, decision: GateDecision) -> Manifest:
    grader = setup.grader
    records_outcome = any(
        c.instrument == "recorded" and not c.field for c in grader.rubric.criteria
    )
    return Manifest(
        created_at=datetime.now(UTC),
        evaluator=f"calibrated-judge {__version__}",
        judge=setup.name,
        fingerprint=setup.fingerprint.digest,
        fingerprint_parts=setup.fingerprint.parts,
        rubric=grader.rubric.name,
        kind=grader.rubric.kind,
        uses_model=grader.uses_model,
        scope=setup.spec.scope,
        policy=setup.policy,
        records=tuple(record.id for record in decision.records),
        retired=decision.retired,
        mechanical=(*grader.rubric.mechanical, *(runs.mapped_outcomes if records_outcome else ())),
        seed=setup.run.seed,
        sources=runs.sources(),
        declared_runs=0,
        **redact_data({"context": runs.context, "reading": runs.reading}, own_keys()),
    )


def _with_findings(manifest: Manifest, runs: Runs, checked: CheckedRuns) -> Manifest:
    """Add what is known only once every run has been read, and give its warnings."""
    limits = (*runs.declared.limits, *share_caveat(runs, checked.count), *checked.unseen)
    said = redact_data({"limits": limits, "warnings": runs.warnings}, own_keys())
    for warning in (*said["warnings"], *checked.unseen):
        log.warning("%s", warning)
    found = {name: tuple(each) for name, each in said.items()}
    return manifest.model_copy(update=found | {"declared_runs": checked.count})


def _unlike(records: Sequence[Calibration], rows: Iterable[ScoreRow]) -> list[str]:
    warnings = unlike_calibration(records, rows) if records else []
    for warning in warnings:
        log.warning("%s", warning)
    return warnings
