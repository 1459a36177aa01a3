"""The measures that call the loopback provider."""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.processes import Used, measure
from benchmarks.speed.slow_provider import SlowProvider
from benchmarks.speed.table import Line
from tests.support.engine import number_in, row, truthful, verdict_for
from tests.support.limits import FixedWindow, SlidingWindow, TokenBucket
from tests.support.ordeals import Project, write_rows
from tests.support.provider import Response, prompt_of

PEERS = ("inspect-ai", "pydantic-evals", "arize-phoenix-evals")
_CLIENTS = Path(__file__).with_name("clients.py")
_SIZES = (1000, 5000)
_BACKGROUND = "The valley floods each spring, and the old maps disagree about its course. " * 20


def cpu(project: Project, peers: Path | None, rounds: int) -> Iterator[Line]:
    project.provider.answer = lambda body: _in_its_form(project, body)
    tools = ("judge", "litellm", *(PEERS if peers else ()))
    slopes: dict[str, list[float]] = {tool: [] for tool in tools}
    # In turns, so that other load on the machine weighs on both alike. The peers run once.
    for tool in tools + tools[:2] * (rounds - 1):
        small, large = (_judge_with(tool, project, size, peers) for size in _SIZES)
        slopes[tool].append(1000 * (large.cpu - small.cpu) / (_SIZES[1] - _SIZES[0]))
        print(f"{tool}: {slopes[tool][-1]:.2f} ms, peak {large.peak_mb:.0f} MB", file=sys.stderr)
    ms = {tool: median(each) for tool, each in slopes.items()}
    ratio = ms["judge"] / ms["litellm"]
    said = f"{ratio:.2f} times ({ms['judge']:.2f} ms against {ms['litellm']:.2f})"
    yield Line("CPU per judgment, against bare litellm", said, "at most 0.4", ratio <= 0.4)
    for peer in tools[2:]:
        said = f"{ms['judge'] / ms[peer]:.2f} times ({ms[peer]:.2f} ms)"
        yield Line(f"The same, against {peer}", said, "below 1", ms["judge"] < ms[peer])


def throughput(rounds: int) -> Iterator[Line]:
    for width, count, target in ((32, 3200, 0.9), (256, 12_800, 0.7)):
        rates = [_calls_a_second(width, count) for _ in range(rounds)]
        shares = sorted(rate / (width / 0.2) for rate in rates)
        share = median(shares)
        said = f"{share:.1%} ({median(rates):.0f} a second; {shares[0]:.0%} to {shares[-1]:.0%})"
        yield Line(
            f"Throughput at 200 ms, concurrency {width}", said, f"{target:.0%}", share >= target
        )


def _calls_a_second(width: int, count: int) -> float:
    with SlowProvider(0.2) as provider, tempfile.TemporaryDirectory() as home:
        project = Project(home, provider)
        _write_runs(project, count)
        measure(project.command("graded", "--concurrency", width), project.home)
        return count / provider.busy_seconds()


def cold_start(project: Project) -> Iterator[Line]:
    def seconds() -> tuple[float, float]:
        _write_runs(project, 10)
        ours = measure(project.command("graded"), project.home).wall
        return ours, measure([sys.executable, "-c", "import litellm"], project.home).wall

    project.provider.answer = truthful
    ours, theirs = map(median, zip(*(seconds() for _ in range(5)), strict=True))
    said = f"{ours / theirs:.2f} times ({ours:.2f} s against {theirs:.2f})"
    yield Line(
        "Ten items from a cold start, against `import litellm`", said, "0.5", ours <= theirs / 2
    )


def hidden_limit(project: Project) -> Iterator[Line]:
    kinds = {
        "token bucket": TokenBucket,
        "sliding window": SlidingWindow,
        "fixed window": FixedWindow,
    }
    for name, kind in kinds.items():
        rate, refused = _paced(project, 1600, 0.5, kind(40))
        said, met = f"{rate / 40:.0%} used, {refused:.1%} refused", rate >= 36 and refused < 0.1
        yield Line(f"Unannounced 40 a second, {name}", said, "90%, under 10%", met)


def _paced(project, count, latency, limit, *flags) -> tuple[float, float]:
    """Give judgments a second from the first request to the last reply, and the share refused."""
    arrivals, turn = [], threading.Lock()

    def answer(body):
        with turn:
            arrivals.append(time.monotonic())
            if limit and not limit.admits(arrivals[-1]):
                return Response(429, {"Retry-After": "1"})
        return Response(body=truthful(body), delay=latency)

    project.provider.answer = answer
    _write_runs(project, count)
    measure(project.command("graded", *flags), project.home)
    return count / (arrivals[-1] + latency - arrivals[0]), 1 - count / len(arrivals)


def _judge_with(tool: str, project: Project, count: int, peers: Path | None) -> Used:
    _write_runs(project, count)
    if tool == "judge":
        used = measure(project.command("graded", "--concurrency", 64), project.home)
        passed = project.scores("graded").count(b'"verdict":"pass"')
    else:
        python = peers if tool in PEERS else sys.executable
        used = measure(
            [python, _CLIENTS, tool, "runs.jsonl", project.provider.url, 64], project.home
        )
        passed = int(used.printed.splitlines()[-1])
    if passed != count // 2 or len(project.provider.requests) < count:
        sys.exit(f"{tool} passed {passed} of {count} runs, of which half are right.")
    return used


def _write_runs(project: Project, count: int) -> None:
    runs = (each | {"input": _BACKGROUND + each["input"]} for each in map(row, range(count)))
    write_rows(project.home / "runs.jsonl", runs)
    project.forget_calls()


def _in_its_form(project: Project, body: dict) -> str | Response:
    """Give the true verdict as the tool that asks wants it."""
    verdict, reason = verdict_for(number_in(body)), "The case is clear."
    if tools := body.get("tools"):
        arguments = json.dumps({"reason": reason, "pass": verdict == "pass", "score": 1.0})
        function = {"name": tools[0]["function"]["name"], "arguments": arguments}
        reply = project.provider.completion(body, "", "tool_calls")
        reply["choices"][0]["message"]["tool_calls"] = [
            {"id": "call", "type": "function", "function": function}
        ]
        return Response(body=reply)
    if "GRADE" in prompt_of(body):
        return f"{reason}\nGRADE: {'C' if verdict == 'pass' else 'I'}"
    if "explanation" in json.dumps(body.get("response_format")):
        return json.dumps({"explanation": reason, "label": verdict})
    return truthful(body)
