"""`Judge`: a rubric, a model and its settings, and all that can be done with them."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, Unpack

from judge.api import estimate as estimating
from judge.api.blocking import run_blocking
from judge.api.keywords import (
    CalibrateKeywords,
    EstimateKeywords,
    GradeKeywords,
    JudgeKeywords,
    JudgeOverrides,
    TuneKeywords,
    Verdicts,
)
from judge.bundles.runs import Runs
from judge.calibrating import run as calibrating
from judge.calibrating.project_gate import decide
from judge.calibrating.run import CalibrationPlan
from judge.calibrating.tuning.results import Tuning, TuningPlan
from judge.calibrating.tuning.search import Search
from judge.core.errors import InputError
from judge.core.record import Calibration
from judge.estimating.result import RatersEstimate
from judge.estimating.run import Estimation
from judge.gate import GateDecision
from judge.grading.images import warn_of_images
from judge.grading.model_check import ModelCheck, check_models
from judge.grading.running.forecast import Forecast
from judge.grading.running.jobs import OnProgress
from judge.grading.setup import Setup, assemble, split_settings
from judge.inputs.config import validated
from judge.inputs.project import PathLike, Project
from judge.inputs.rows import Source
from judge.releasing import batch
from judge.releasing.batch import GradeOptions, GradingPlan
from judge.releasing.sampling import choose_share
from judge.releasing.single import ScoreOne, scoring
from judge.releasing.verdicts import as_calibrated
from judge.reports.console import progress_bar
from judge.scores import ReleasedScores


class Judge:
    """One judge. Making it reads its files, but needs no key and calls no model.

    `model` is a litellm model string, `local`, or a function. `settings` are the keys of a judge
    file and the settings of a run: see `JudgeKeywords`.
    """

    _setup: Setup

    def __init__(
        self,
        rubric: PathLike | None = None,
        model: str | Callable[..., Any] | None = None,
        *,
        verdicts: Verdicts | None = None,
        home: PathLike | None = None,
        **settings: Unpack[JudgeKeywords],
    ) -> None:
        named = {"rubric": rubric, "model": model, "verdicts": verdicts}
        self.setup = assemble(Project(home), {**named, **settings})

    @classmethod
    def load(
        cls, name: PathLike, *, home: PathLike | None = None, **settings: Unpack[JudgeOverrides]
    ) -> Self:
        """Make the judge of `calibration/judges/NAME.yaml`. `settings` override its keys."""
        project = Project(home)
        judge = cls.__new__(cls)
        judge.setup = assemble(project, settings, project.judge(name))
        return judge

    @property
    def setup(self) -> Setup:
        self._setup = self._setup.current()
        return self._setup

    @setup.setter
    def setup(self, setup: Setup) -> None:
        self._setup = setup

    @property
    def fingerprint(self) -> str:
        """A hash of all that can change a verdict."""
        return self.setup.fingerprint.digest

    def gate(self) -> GateDecision:
        """Say whether this judge may release scores today (`.open`), or why not (`.reasons`)."""
        return decide(self.setup)

    def calibrate(
        self,
        labels: Source | None = None,
        *,
        progress: bool | OnProgress = True,
        **options: Unpack[CalibrateKeywords],
    ) -> Calibration:
        """Prove the judge against labels, and save the record whatever its `.status`."""
        work = self.acalibrate(labels, progress=progress, **options)
        return run_blocking(work, self.setup.grader.models)

    async def acalibrate(
        self,
        labels: Source | None = None,
        *,
        progress: bool | OnProgress = True,
        **options: Unpack[CalibrateKeywords],
    ) -> Calibration:
        label_set, how = await asyncio.to_thread(
            calibrating.read_request, self.setup, labels, options
        )
        with progress_bar("Calibrating", progress) as on_progress:
            record = await calibrating.calibrate(self.setup, label_set, how, on_progress)
        return record.with_texts({each.item.id: each.item for each in label_set.items})

    def plan_calibration(
        self, labels: Source | None = None, **options: Unpack[CalibrateKeywords]
    ) -> CalibrationPlan:
        """Give the calls and cost that `calibrate` would take, without making any."""
        request = calibrating.read_request(self.setup, labels, options)
        return calibrating.plan_calibration(self.setup, *request)

    def grade(
        self,
        runs: Source,
        out: PathLike | None = None,
        *,
        progress: bool | OnProgress = True,
        **options: Unpack[GradeKeywords],
    ) -> ReleasedScores:
        """Grade runs into a bundle at `out`, or under `.judge/graded/`. Raises GateClosed."""
        work = self.agrade(runs, out, progress=progress, **options)
        return run_blocking(work, self.setup.grader.models)

    async def agrade(
        self,
        runs: Source,
        out: PathLike | None = None,
        *,
        progress: bool | OnProgress = True,
        **options: Unpack[GradeKeywords],
    ) -> ReleasedScores:
        checked, how = await asyncio.to_thread(self._runs, runs, options)
        folder = Path(out) if out is not None else self._new_folder()
        with progress_bar("Grading", progress) as on_progress:
            return await batch.grade(
                self.setup, checked, folder, how, on_progress, needs_total=callable(progress)
            )

    def plan_grading(self, runs: Source, **options: Unpack[GradeKeywords]) -> GradingPlan:
        """Give the calls, tokens and cost that `grade` would take, without making any."""
        return batch.plan(self.setup, self._runs(runs, options)[0])

    def estimate(
        self,
        runs: Source,
        labels: Source | None = None,
        *,
        out: PathLike | None = None,
        progress: bool | OnProgress = True,
        **options: Unpack[EstimateKeywords],
    ) -> RatersEstimate:
        """Estimate what the raters would say of all the runs. The gate may be closed.

        `labels` must be a random sample of them. The record is saved to `out`, or in the project.
        """
        return run_blocking(self.aestimate(runs, labels, out=out, progress=progress, **options))

    async def aestimate(
        self,
        runs: Source,
        labels: Source | None = None,
        *,
        out: PathLike | None = None,
        progress: bool | OnProgress = True,
        **options: Unpack[EstimateKeywords],
    ) -> RatersEstimate:
        request = await asyncio.to_thread(self._estimation, runs, labels, out, options)
        return await estimating.finish(self.setup.project, request, out, progress)

    def plan_estimate(
        self, runs: Source, labels: Source | None = None, **options: Unpack[EstimateKeywords]
    ) -> Forecast:
        """Give the calls and cost that `estimate` would take, without making any."""
        return self._estimation(runs, labels, None, options).plan()

    def tune(
        self,
        labels: Source | None = None,
        *,
        out: str,
        progress: bool | OnProgress = True,
        **options: Unpack[TuneKeywords],
    ) -> Tuning:
        """Search for a better judge on the development tasks, and write it under the name `out`."""
        return run_blocking(self.atune(labels, out=out, progress=progress, **options))

    async def atune(
        self,
        labels: Source | None = None,
        *,
        out: str,
        progress: bool | OnProgress = True,
        **options: Unpack[TuneKeywords],
    ) -> Tuning:
        search = await asyncio.to_thread(Search, self.setup, labels, out, options)
        with progress_bar("Tuning", progress) as on_progress:
            return await search.run(on_progress)

    def plan_tuning(
        self, labels: Source | None = None, *, out: str, **options: Unpack[TuneKeywords]
    ) -> TuningPlan:
        """Give the candidates, calls and cost of `tune`, without making any call."""
        return Search(self.setup, labels, out, options).plan()

    def check(self) -> list[ModelCheck]:
        """Try each model on one easy item: its key, reply format, window, price and version."""
        return run_blocking(check_models(self.setup))

    def scoring(self) -> AbstractAsyncContextManager[ScoreOne]:
        """Grade items one at a time, through the gate, under one rate limit and one budget.

        async with grader.scoring() as score:
            result = await score({"input": "2 + 2?", "reference": "4", "output": "four"})
        """
        return scoring(self.setup)

    def prompts(
        self, runs: Source, item: str | None = None, **options: Unpack[GradeKeywords]
    ) -> list[list[dict[str, Any]]]:
        """Give the messages of each call for one item; by default, the first that needs any."""
        grader, records = self.setup.grader, decide(self.setup).records
        as_graded = as_calibrated(self.setup, records)
        for each in self._runs(runs, options)[0]:
            if item not in (None, each.id):
                continue
            grader.check(each)
            shown = grader.present(each, self.setup.run.seed)
            questions = [] if grader.decide(each) else grader.plan(as_graded(each), shown)
            if questions:
                warn_of_images(grader, [each], records)
                return [question.request.chat() for question in questions]
            if item is not None:
                raise InputError(f"{item} is decided without a model, so it has no prompt.")
        raise InputError(
            f"No item has the id {item!r}." if item else "No item reaches a model, or has a prompt."
        )

    def _runs(self, runs: Source, options: Mapping[str, Any]) -> tuple[Runs, GradeOptions]:
        own, reading = split_settings(options, GradeOptions)
        how = validated(GradeOptions, own)
        read = self.setup.read_options(reading)
        checked = Runs(runs, read, how.traces, how.trace_key, how.run_prices)
        choose_share(self.setup, checked, how.sample)
        return checked, how

    def _estimation(
        self, runs: Source, labels: Source | None, out: PathLike | None, options: Mapping[str, Any]
    ) -> Estimation:
        setup, source = self.setup, calibrating.labels_or_default(self.setup, labels)
        rules = (setup.project, setup.grader.rubric, setup.policy)
        return estimating.prepare(*rules, runs, source, out, options, setup)

    def _new_folder(self) -> Path:
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{self.fingerprint[:8]}"
        return self.setup.project.store_dir / "graded" / name

    def __repr__(self) -> str:
        return f"<Judge: {self.setup.name} ({self.fingerprint[:12]})>"
