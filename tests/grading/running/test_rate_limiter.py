"""The pace on a simulated clock, so that the figures do not depend on the machine."""

import asyncio
import random
import selectors
from itertools import pairwise
from types import SimpleNamespace

import pytest

from judge.core.call import Fault, Reply, Request
from judge.core.spec import RunOptions
from judge.grading.protocol import ModelQuestion
from judge.grading.running import rate_limiter, sender
from judge.grading.running.budget import Budget
from judge.grading.running.executors import InProcess
from judge.grading.running.jobs import CallTotals, StopSignal
from judge.models.protocol import OVERLOADED, RATE_LIMITED, CallFailed
from tests.support.limits import FixedWindow, SlidingWindow, TokenBucket


class Clock(selectors.DefaultSelector):
    """Skips each wait of the event loop."""

    now = 1000.0

    def select(self, timeout=None):
        self.now += max(0, timeout) + 1e-9
        return []

    def monotonic(self):
        return self.now


@pytest.fixture
def simulate(monkeypatch):
    monkeypatch.undo()  # the real waits
    clock, chance = Clock(), random.Random(0)
    for module in (rate_limiter, sender):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(sender, "random", chance)

    def run(
        calls,
        *,
        refusal=RATE_LIMITED,
        latency=0.5,
        admits=None,
        retry_after=None,
        tokens=100,
        **options,
    ):
        seen = SimpleNamespace(starts=[], refused=0, in_flight=0, most_in_flight=0)

        async def complete(request):
            seen.starts.append(clock.now)
            if admits and not admits(clock.now, seen.in_flight):
                seen.refused += 1
                await asyncio.sleep(0.005)
                raise CallFailed(Fault(kind=refusal, message="", transport=True), True, retry_after)
            seen.in_flight += 1
            seen.most_in_flight = max(seen.most_in_flight, seen.in_flight)
            await asyncio.sleep(latency)
            clock.now += chance.uniform(0.003, 0.01)  # the client's own work, which blocks the loop
            seen.in_flight -= 1
            return Reply(content="", tokens_in=tokens)

        async def keep(call, last):
            assert call.fault is None or not last

        async def send_all():
            model = SimpleNamespace(name="m", complete=complete, most_cost=lambda request: None)
            budget, stop = Budget(None, CallTotals()), StopSignal()
            sends = sender.Sender(model, InProcess([model]), budget, RunOptions(**options))
            question = ModelQuestion(model, Request(messages=()), lambda reply: None)
            await asyncio.gather(
                *(sends.send(question, sender.Attempts(False), keep, stop) for _ in range(calls))
            )

        loop = asyncio.SelectorEventLoop(clock)
        loop.time, start = clock.monotonic, clock.now
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(send_all())
        seen.rate = calls / (clock.now - start)
        seen.refused /= len(seen.starts)
        return seen

    return run


@pytest.mark.parametrize("retry_after", [None, 1])
@pytest.mark.parametrize("kind", [TokenBucket, SlidingWindow, FixedWindow])
def test_an_unannounced_rate_is_found_and_used(simulate, kind, retry_after):
    limit = kind(40)
    seen = simulate(1600, admits=lambda now, in_flight: limit.admits(now), retry_after=retry_after)

    assert seen.rate >= 0.9 * 40
    assert seen.refused < 0.10


@pytest.mark.parametrize("refusal", [RATE_LIMITED, OVERLOADED])
def test_an_unannounced_limit_on_calls_at_once_is_found_and_used(simulate, refusal):
    seen = simulate(1600, refusal=refusal, admits=lambda now, in_flight: in_flight < 12)

    assert seen.rate >= 0.9 * 12 / 0.5
    assert seen.refused < 0.10


def test_a_high_limit_is_reached_after_an_early_refusal(simulate):
    limit = SlidingWindow(100)
    seen = simulate(6000, latency=2, admits=lambda now, in_flight: limit.admits(now))

    assert seen.rate >= 0.7 * 100


def test_refusals_at_random_do_not_bring_the_pace_down_to_one_call(simulate):
    chance = random.Random(1)
    seen = simulate(3000, admits=lambda now, in_flight: chance.random() > 0.05, retry_after=1)

    assert seen.rate * 0.5 >= 8  # calls in flight


def test_a_used_up_limit_for_each_minute_is_not_flooded(simulate):
    limit = FixedWindow(1200)
    seen = simulate(5600, admits=lambda now, in_flight: limit.admits(now / 60))

    assert seen.rate >= 20 and seen.refused < 0.10


def test_without_a_limit_the_rate_limit_rises_to_its_ceiling(simulate):
    assert simulate(1000, latency=5).most_in_flight == rate_limiter.MOST_IN_FLIGHT


def test_a_stated_concurrency_is_the_ceiling(simulate):
    assert simulate(100, concurrency=5).most_in_flight == 5


def test_slow_replies_do_not_raise_the_pace(simulate):
    assert simulate(100, latency=100).most_in_flight == 8


def test_rpm_spaces_calls_evenly(simulate):
    seen = simulate(200, rpm=120)

    assert min(later - earlier for earlier, later in pairwise(seen.starts)) >= 0.5
    assert seen.rate == pytest.approx(2, rel=0.02)


def test_tpm_counts_the_tokens_that_calls_really_use(simulate):
    seen = simulate(600, tpm=60_000, tokens=1000)  # far above the estimate for an empty prompt

    assert 0.95 <= seen.rate <= 1.02
