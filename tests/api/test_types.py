"""The public API as an editor and a type checker see it."""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import Any, get_type_hints

import pytest

import judge
from judge.api import keywords
from judge.calibrating.run import CalibrateOptions
from judge.calibrating.tuning.search import TuneOptions
from judge.core.item import ReadOptions
from judge.core.spec import JudgeSpec, ModelSpec, RunOptions
from judge.estimating.run import EstimateOptions
from judge.releasing.batch import GradeOptions

PROGRAM = """\
import judge

grader = judge.Judge("equivalence", "local", concurrency=4, params={"temperature": 0})
record: judge.Calibration = grader.calibrate("labels.csv", waive="position", raters=["ann"])
scores: judge.ReleasedScores = grader.grade("runs.jsonl", subject="new")
drawn: judge.labels.DrawnSample = judge.labels.sample("runs.jsonl", n=60)
judge.Judge(concurency=4)
judge.Judge(concurrency="4")
grader.calibrate("labels.csv", waive="agreement")
grader.grade("runs.jsonl", include_run=True)
next(scores.rows())["verdicts"]
"""


def test_a_type_checker_finds_misspelt_and_mistyped_keywords(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # Other packages' types take minutes to read, and no keyword above depends on them.
    flags = ["--config-file=", "--no-site-packages", "--ignore-missing-imports"]
    flags += ["--follow-imports=silent", f"--cache-dir={tmp_path}"]

    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, tmp_path / "program.py"],
        cwd=Path(judge.__file__).parent.parent,
        capture_output=True,
        text=True,
    )

    errors = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert [int(line.split(":")[1]) for line in errors] == [7, 8, 9, 10, 11], checked.stdout
    assert '"concurency"' in errors[0]


def names(*classes):
    return {name for each in classes for name in each.model_fields}


@pytest.mark.parametrize(
    ("typed", "taken"),
    [
        (keywords.JudgeOverrides, names(JudgeSpec, RunOptions) - {"name"}),
        (keywords.JudgeKeywords, names(JudgeSpec, RunOptions) - {"rubric", "model", "verdicts"}),
        (keywords.PanelMemberKeywords, names(ModelSpec)),
        (keywords.CalibrateKeywords, names(CalibrateOptions, ReadOptions) - {"whole_runs"}),
        (keywords.EstimateKeywords, names(EstimateOptions, ReadOptions) - {"whole_runs"}),
        (keywords.TuneKeywords, names(TuneOptions, ReadOptions) - {"whole_runs"}),
        (keywords.GradeKeywords, names(GradeOptions, ReadOptions) - {"whole_runs"}),
        (
            keywords.SummaryKeywords,
            set(inspect.signature(judge.metrics.summarize).parameters) - {"scores"},
        ),
        (judge.ScoreRow, names(judge.Score)),
    ],
)
def test_the_typed_names_are_the_ones_in_use(typed, taken):
    assert set(get_type_hints(typed)) == taken


def test_no_public_argument_is_untyped():
    public = [getattr(m, name) for m in (judge, judge.labels, judge.metrics) for name in m.__all__]
    written = [each for name, each in vars(judge.Judge).items() if "__annotate" not in name]
    methods = [getattr(each, "__func__", each) for each in written]

    for function in filter(inspect.isfunction, [*public, *methods]):
        for each in inspect.signature(function).parameters.values():
            assert each.name in ("self", "cls") or each.annotation not in (each.empty, Any), each
