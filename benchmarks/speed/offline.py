"""The measures that need no provider."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from benchmarks.speed.processes import ROOT, measure
from benchmarks.speed.table import Line
from tests.support.ordeals import write_rows

_JUDGE = (sys.executable, "-m", "judge")
_BARE_LOOP = """
import json
with open("runs.jsonl") as runs, open("copy.jsonl", "w") as copy:
    for line in runs:
        copy.write(json.dumps(json.loads(line)) + "\\n")
"""
_CITIES = ("Oslo", "Lima", "Kuala Lumpur", "Addis Ababa", "Reykjavik")


def _run(number: int) -> dict[str, object]:
    """Half of the answers are numbers, and a third are wrong. Each task has four trials."""
    task, wrong = number // 4, number % 3 == 0
    if task % 2:
        reference, output = str(task), f"{task + wrong:,}"
    else:
        reference, output = _CITIES[task % 5], f"{_CITIES[(task + wrong) % 5].lower()}."
    return {
        "id": f"run-{number}",
        "task_id": f"task-{task}",
        "input": f"What does entry {task} of the register say?",
        "reference": reference,
        "output": output,
        "subject": "agent",
        "trial": number % 4,
        "cost_usd": 0.0012,
    }


def by_rule(folder: Path, rounds: int) -> Iterator[Line]:
    command = [*_JUDGE, "grade", "runs.jsonl", "--rubric", "exact", "--out", "by-rule"]

    def bare_seconds() -> float:
        return measure([sys.executable, "-c", _BARE_LOOP], folder).cpu

    write_rows(folder / "runs.jsonl", map(_run, range(100_000)))
    small = measure(command, folder)
    write_rows(folder / "runs.jsonl", map(_run, range(1_000_000)))
    # The loop runs before and after each round, as the machine's speed can change within one.
    before, ratios, seconds = bare_seconds(), [], []
    for _ in range(rounds):
        large, after = measure(command, folder), bare_seconds()
        ratios.append(large.cpu / mean([before, after]))
        seconds.append(large.cpu)
        before = after
    ratio = median(ratios)
    said = f"{ratio:.1f} times ({median(seconds):.0f} s; {min(ratios):.1f} to {max(ratios):.1f})"
    yield Line("1,000,000 runs by rule, against a JSON loop", said, "at most 6", ratio <= 6)
    growth = large.peak_mb / small.peak_mb
    said = f"{growth:.2f} times ({large.peak_mb:.0f} MB against {small.peak_mb:.0f})"
    yield Line("Peak memory at 1,000,000 runs, against 100,000", said, "at most 1.5", growth <= 1.5)


def start(folder: Path) -> Iterator[Line]:
    commands = {
        "import litellm": [sys.executable, "-c", "import litellm"],
        "judge --help": [*_JUDGE, "--help"],
        "import judge": [sys.executable, "-c", "import judge"],
    }
    seconds = {
        name: median(measure(command, folder).wall for _ in range(7))
        for name, command in commands.items()
    }
    bar = seconds.pop("import litellm")
    for name, took in seconds.items():
        said = f"{took / bar:.3f} times ({took:.2f} s against {bar:.2f})"
        yield Line(f"`{name}`, against `import litellm`", said, "under 0.1", took < bar / 10)


def local_model() -> Iterator[Line]:
    script = ROOT / "benchmarks" / "local_batching.py"
    done = subprocess.run([sys.executable, script, "64"], capture_output=True, text=True)
    found = re.search(r"([\d.]+) times.*Verdicts changed: (\d+ of \d+)", done.stdout, re.DOTALL)
    if found is None:
        sys.exit(f"{script.name} failed:\n{done.stderr[-3000:]}")
    said = f"{found[1]} times, {found[2]} verdicts changed"
    yield Line("Local model, batched against singly", said, "1.5, none", done.returncode == 0)
