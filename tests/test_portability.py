"""What Windows lacks is taken away here, since the tests do not run there."""

import json
import os
import subprocess
import sys

from judge.core.criteria import Command
from judge.core.item import Item
from judge.grading.command import run_command
from tests.support.processes import has_ended

WITHOUT_UNIX = """
import os, select, signal, sys
del os.killpg, select.poll, signal.alarm, signal.setitimer, signal.SIGALRM, signal.SIGKILL
sys.modules["uvloop"] = None
import judge.cli
judge.cli.main(["grade", "runs.jsonl", "--rubric", "exact", "--out", "成績"])
"""


def test_formulas_are_graded_without_unix_calls_and_in_a_code_page(tmp_path):
    run = {
        "id": "σ",
        "input": "What is y?",
        "reference": "$(x+1)^2$",
        "output": "$x^2+2x+1$",
    }
    (tmp_path / "runs.jsonl").write_text(json.dumps(run))
    ran = subprocess.run(
        [sys.executable, "-c", WITHOUT_UNIX],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert "成績" in (ran.stdout + ran.stderr).decode()
    assert json.loads((tmp_path / "成績" / "scores.jsonl").read_bytes())["score"] == 1


def test_a_checkers_child_is_ended_without_process_groups(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "killpg")
    noted = tmp_path / "pid"
    checker = (
        "import pathlib, subprocess, sys\n"
        "child = subprocess.Popen(['sleep', '60'])\n"
        "pathlib.Path(sys.argv[1]).write_text(str(child.pid))\n"
        "while True: print('x' * 999)"
    )
    command = Command(run=["python", "-c", checker, str(noted)], max_output=5000)
    run_command(command, Item(id="1", task_id="1", output=""), tmp_path)
    assert has_ended(int(noted.read_text()))
