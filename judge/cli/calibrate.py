from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from judge.cli.options import (
    DryRun,
    Home,
    Json,
    JudgeFlags,
    ReadFlags,
    ReportFiles,
    RunFlags,
    WhichJudge,
    build_judge,
)
from judge.cli.output import emit, say


@dataclass(frozen=True)
class LabelFlags:
    """Which labels, and how they are put to a judge."""

    labels: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Labelled items. [default: the judge file's]")
    ] = None
    labels_from: Annotated[
        str | None, Option(metavar="FIELD", help="Take a harness's mechanical outcome as label.")
    ] = None
    rater: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column of one rater; repeatable.")
    ] = None
    waive: Annotated[
        list[str] | None,
        Option(metavar="position|verbosity", help="Accept an inconclusive probe; repeatable."),
    ] = None
    split: Annotated[
        str | None, Option(metavar="development|test", help="Tune on 30% of the tasks.")
    ] = None
    attempts: Annotated[
        int, Option(metavar="K", help="Declare how many tries on these tasks you plan.")
    ] = 1

    def settings(self) -> dict[str, Any]:
        return {
            "labels_from": self.labels_from,
            "raters": self.rater or (),
            "waive": self.waive or (),
            "split": self.split,
            "attempts": self.attempts,
        }


def calibrate(
    *,
    which: WhichJudge,
    flags: JudgeFlags,
    against: LabelFlags,
    by: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Slice agreement by a field; repeatable.")
    ] = None,
    probe: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="An extra probe, such as injected; repeatable."),
    ] = None,
    recheck: Annotated[
        bool, Option("--recheck", help="Ask a sample afresh, and revoke if the model changed.")
    ] = False,
    dry_run: DryRun = False,
    files: ReportFiles,
    disagreements: Annotated[
        Path | None, Option(metavar="FILE", help="Write them all to a new .csv, .xlsx or .jsonl.")
    ] = None,
    run: RunFlags,
    read: ReadFlags,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Prove a judge against labels: pass, fail or inconclusive. Only a pass exits 0.

    \b
    Example:
      judge calibrate --rubric equivalence --model openai/gpt-6-luna --labels labels.csv
    """
    from judge.api.blocking import run_blocking
    from judge.bundles.outputs import check_outputs, named_files
    from judge.calibrating.run import calibrate_within, plan_calibration, read_request, summarise
    from judge.core.errors import GateClosed
    from judge.grading.running.jobs import CallTotals
    from judge.grading.setup import judge_files
    from judge.inputs.project import JUDGES, LABELS
    from judge.reports.calibration_text import plan_lines
    from judge.reports.console import progress_bar
    from judge.reports.terminal import print_calibration

    setup = build_judge(which, home, **flags.settings(), **run.settings(), **read.for_judge()).setup
    inputs = [
        *judge_files(setup),
        *named_files(setup.project, JUDGES, which.judge),
        *named_files(setup.project, LABELS, against.labels, read.tasks),
    ]
    outputs = files.outputs()._replace(disagreements=disagreements)
    check_outputs(outputs.paths, inputs, setup.project)
    asked = {"by": by or (), "probes": probe or (), "recheck": recheck}
    keywords = read.settings() | against.settings() | asked
    labels, options = read_request(setup, against.labels, keywords)
    if dry_run:
        plan = plan_calibration(setup, labels, options)
        if as_json:
            emit(plan.to_dict())
        else:
            say("\n".join(plan_lines(plan)))
        return
    spend = CallTotals()
    with progress_bar("Calibrating", True) as on_progress:
        work = calibrate_within(setup, labels, options, on_progress, spend)
        done = run_blocking(work, setup.grader.models)
    report, this_run = summarise(setup, labels, options, done, spend)
    outputs.write_calibration(report, this_run, done.record, labels)
    if as_json:
        emit(report.model_dump(mode="json") | this_run.model_dump(mode="json"))
    else:
        print_calibration(report, this_run)
    if report.status != "pass":
        raise Exit(GateClosed.exit_code)
