import json
from pathlib import Path

import pytest

from judge.core.criteria import Command
from judge.core.errors import InputError
from judge.core.item import Item
from judge.grading.command import command_digest, run_command
from tests.support.processes import has_ended

ADD = "def add(a, b):\n    return a + b\n"


@pytest.fixture
def check(tmp_path):
    def run(checker, output=ADD, **keys):
        (tmp_path / "check.py").write_text(checker)
        defaults = {"run": ["python", "check.py"], "files": {"solution.py": "output"}}
        command = Command(support=("check.py",), **defaults | keys)
        return run_command(command, Item(id="1", task_id="1", output=output), tmp_path)

    return run


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        (ADD, True),
        (ADD.replace("+", "-"), False),
        ("def add(:", False),
        ("x = 1", False),
        ("", False),
    ],
)
def test_a_wrong_or_broken_solution_fails(check, output, passed):
    assert check("from solution import add\nassert add(2, 3) == 5", output).passed is passed


def test_a_test_runner_that_reports_errors_has_not_crashed(check):
    checker = (
        "import unittest\nclass T(unittest.TestCase):\n def test(self): {}[1]\nunittest.main()"
    )
    assert check(checker).passed is False


@pytest.mark.parametrize(
    ("checker", "keys", "cause"),
    [
        ("import a_missing_library", {}, "ModuleNotFoundError"),
        ("def broken(:", {}, "SyntaxError"),
        ("raise SystemExit(7)", {}, "exit code 7"),
        ("import os; os.kill(os.getpid(), 9)", {}, "signal 9"),
        ("", {"run": ["python", "-m", "a_missing_runner"]}, "No module named"),
        ("", {"run": ["a-missing-program"]}, "could not start"),
        ("", {"stdin": "patch"}, "no `patch`"),
        ("import time; time.sleep(60)", {"timeout": 0.2}, "`timeout`"),
        ("while True: print('x' * 999)", {"max_output": 5000}, "`max_output`"),
        ("import time; held = b'x' * 99_000_000; time.sleep(60)", {"memory_mb": 50}, "`memory_mb`"),
    ],
)
def test_a_checker_that_crashes_or_passes_a_limit_gives_no_verdict(check, checker, keys, cause):
    result = check(checker, **keys)
    assert result.passed is None
    assert cause in result.detail


def test_run_data_arrives_as_text_and_no_variable_is_inherited(check, monkeypatch):
    monkeypatch.setenv("ANY_NAME_AT_ALL", "secret")
    text = "$(echo no); `echo no` é"
    checker = "import json, os, sys; print(json.dumps([sys.stdin.read(), list(os.environ)]))"
    received, variables = json.loads(check(checker, text, stdin="output").detail)
    assert received == text
    assert "ANY_NAME_AT_ALL" not in variables


def test_neither_the_scratch_folder_nor_a_child_outlives_the_check(check):
    checker = "import os, subprocess; print(subprocess.Popen(['sleep', '60']).pid, os.getcwd())"
    pid, folder = check(checker).detail.split()
    assert not Path(folder).exists()
    assert has_ended(int(pid))


def test_an_object_fills_a_folder_and_cannot_leave_it(check):
    checker = "from src.maths.ops import add; assert add(1, 1) == 2"
    assert check(checker, {"maths/ops.py": ADD}, files={"src/": "output"}).passed is True
    escaped = check(checker, {"../check.py": ""}, files={"src/": "output"})
    assert escaped.passed is None
    assert "relative path" in escaped.detail


def test_the_digest_follows_the_support_files_and_not_their_caches(tmp_path):
    command = Command(run=("pytest",), support=("tests",))
    with pytest.raises(InputError, match="beside the rubric"):
        command_digest(command, tmp_path)
    (tmp_path / "tests/__pycache__").mkdir(parents=True)
    (tmp_path / "tests/test_a.py").write_text("assert 1")
    before = command_digest(command, tmp_path)
    (tmp_path / "tests/__pycache__/a.pyc").write_text("cached")
    assert command_digest(command, tmp_path) == before
    (tmp_path / "tests/test_a.py").write_text("assert 2")
    assert command_digest(command, tmp_path) != before


def test_a_checker_that_was_not_copied_in_is_named(tmp_path):
    (tmp_path / "check.py").write_text("")
    item = Item(id="1", task_id="1", output=ADD)

    result = run_command(Command(run=["python", "check.py"]), item, tmp_path)

    assert result.passed is None
    assert "Add `check.py` to `support`" in result.detail
