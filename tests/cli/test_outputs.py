"""Every command that writes, with each of its inputs as the target: nothing may be lost."""

import inspect
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main

import judge
from judge.cli import app
from tests.support.cli import run

JUDGE = "--judge example --rubric own.yaml --policy policy.yaml"
JUDGE_FILES = "calibration/judges/example.yaml own.yaml policy.yaml labels.csv"
BUNDLE = "graded/scores.jsonl graded/README.md graded/SHA256SUMS graded/manifest.json"
PROJECT = "human_labels/mine.jsonl human_labels/mine.set.yaml rubrics/example.yaml RECORD"
REPORTS = "--html --markdown --junit"
# A command, its arguments, the flags that name an output, and its own inputs.
WRITERS = [
    ("calibrate", f"{JUDGE} --labels more.csv --tasks tasks.csv", REPORTS, "more.csv tasks.csv"),
    (
        "calibrate",
        "--rubric own.yaml --verdicts v.csv --labels more.csv",
        f"{REPORTS} --disagreements",
        "v.csv",
    ),
    (
        "compare",
        "--rubric own.yaml --verdicts v.csv --judge example --labels more.csv",
        REPORTS,
        "v.csv more.csv",
    ),
    ("metrics", "graded", f"{REPORTS} --plots", "more.csv runs.jsonl"),
    ("grade", f"runs.jsonl {JUDGE} --tasks tasks.csv", "--out", "runs.jsonl tasks.csv"),
    ("grade", "raw --rubric exact", "--out", "raw raw/runs.jsonl rubrics calibration/records"),
    (
        "labels sample",
        f"runs.jsonl {JUDGE} --tasks tasks.csv --force",
        "--out",
        "runs.jsonl tasks.csv",
    ),
    ("labels sample", "raw --force", "--out", "raw/runs.jsonl raw/manifest.json"),
    ("estimate", f"runs.jsonl {JUDGE} --labels more.csv", f"--out {REPORTS} --plots", "more.csv"),
    ("estimate", "runs.jsonl --rubric own.yaml --labels more.csv", "--out", "runs.jsonl more.csv"),
    ("pairs", "runs.jsonl raw", "--out", "runs.jsonl raw/runs.jsonl"),
    ("labels second-look", "mine --force", "--out", ""),
    ("labels export", "more.csv --rubric own.yaml --force", "--out", "more.csv"),
    ("labels export", "mine --format label-studio --force", "--out", ""),
]
# Arguments that take a path, and never name a file to write. A new one goes here or above.
ONLY_READ = {"home", "path", "runs", "bundle", "bundles", "tasks", "traces", "verdicts", "folder"}
ONLY_READ |= {"paths", "rubric", "policy", "labels"}
# These write, if at all, under names of their own in the project, and add to what is there.
NO_TARGET = {
    "check",
    "inspect",
    "status",
    "verify",
    "prompt",
    "schema",
    "label",
    "serve",
    "init",
    "demo",
}
NO_TARGET |= {f"labels {name}" for name in ("rate", "import", "list", "adjudicate", "retire")}
NO_TARGET |= {"labels fetch", "tune"}


def contents(home):
    files = (path for path in home.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def project(calibrated, home):
    built_in = Path(judge.__file__).parents[1]
    shutil.copy(built_in / "rubrics/equivalence.yaml", "own.yaml")
    shutil.copy("calibration/policies/example.yaml", "policy.yaml")
    shutil.copy("labels.csv", "more.csv")
    Path("v.csv").write_text("id,verdict\nlabel-0,pass\n")
    Path("tasks.csv").write_text("task_id,input\n" + "".join(f"boxes-{n},q\n" for n in range(150)))
    with judge.RunWriter("raw", declared_runs=1) as raw:
        raw.add(id="a", reference="4", output="4")
    judge.Judge("exact").grade("raw", "graded")
    imported = run("labels", "import", "labels.csv", "--into", "mine", "--rubric", "equivalence")
    assert imported.exit_code == 0
    return home


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_every_path_that_it_takes_is_accounted_for():
    for name, command in commands(typer.main.get_command(app)):
        covered = {flag for each, _, flags, _ in WRITERS if each == name for flag in flags.split()}
        assert covered or name in NO_TARGET, f"add `{name}` to WRITERS or NO_TARGET"
        for param in command.params:
            annotation = str(inspect.signature(command.callback).parameters[param.name].annotation)
            takes_path = any(
                word in annotation + str(param.metavar) for word in ("Path", "FILE", "DIR")
            )
            if takes_path and param.name not in ONLY_READ:
                assert covered & {*param.opts}, f"add `{name} {param.opts[0]}` to WRITERS"


def spellings(target, flag, links):
    """Name a file directly, by a detour, and through both kinds of link."""
    names = {"--plots": "rates.svg", "--out": f"link{target.suffix}", "--disagreements": "d.csv"}
    name = names.get(flag, "report.html")
    if flag != "--plots":
        yield target
        yield Path("..", "project", target)
    for link in (Path.symlink_to, Path.hardlink_to) if target.is_file() else ():
        links.mkdir()
        link(links / name, target.resolve())
        yield links if flag == "--plots" else links / name
        shutil.rmtree(links)


@pytest.mark.parametrize(("command", "arguments", "flags", "inputs"), WRITERS)
def test_no_output_replaces_an_input(project, calibrated, command, arguments, flags, inputs):
    (record,) = Path("calibration/records").glob("*.json")
    targets = f"{inputs} {JUDGE_FILES} {BUNDLE} {PROJECT}".replace("RECORD", str(record))
    before, flags = contents(project), flags.split()
    for number, target in enumerate(targets.split()):
        # The flags share one check, so each spelling of a target takes the next of them.
        flag = flags[number % len(flags)]
        for each in flags if number == 0 else [flag]:
            for spelled in spellings(Path(target), each, project.with_name("links")):
                ran = run(*shlex.split(f"{command} {arguments}"), each, spelled)
                assert (ran.exit_code, str(spelled) in ran.text) == (2, True), ran.text
    assert contents(project) == before
    assert calibrated.requests == []


def test_the_label_studio_configuration_replaces_no_input(project):
    Path("tasks.xml").symlink_to("human_labels/mine.jsonl")
    before = contents(project)
    export = ("labels", "export", "mine", "--format", "label-studio", "--force")
    assert run(*export, "--out", "tasks.json").exit_code == 2
    assert contents(project) == before


def test_init_changes_no_file_that_is_there(project):
    Path(".gitignore").unlink()
    Path(".gitignore").symlink_to("more.csv")
    Path("runs.jsonl").write_text("mine")
    before = contents(project)
    assert run("init").exit_code == 0
    assert contents(project) == before


def test_the_demo_replaces_no_folder_of_the_users(home, monkeypatch):
    monkeypatch.setattr("judge.cli.demo_steps.MODEL", lambda output: True)
    Path("demo-rules").mkdir()
    Path("demo-rules/scores.jsonl").write_text("mine")
    ran = run("demo", "--home", home)
    assert (ran.exit_code, "demo-rules" in ran.text) == (2, True)
    assert Path("demo-rules/scores.jsonl").read_text() == "mine"


def test_earlier_reports_and_exports_are_written_again(project):
    reports = "--html graded/r.html --markdown r.txt --junit graded/r.xml --plots graded/plots"
    for _ in range(2):
        assert run("metrics", "graded", *reports.split()).exit_code == 0
        assert run("labels", "export", "mine", "--out", "mine.csv", "--force").exit_code == 0
    assert judge.verify("graded").verified


def test_two_reports_cannot_share_a_file(project):
    assert "two outputs" in run("metrics", "graded", "--html", "r", "--junit", "./r").text
