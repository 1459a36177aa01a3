"""When a model's next call may start.

The number of calls in flight adapts as TCP's window does: it doubles each round trip until the
provider pushes back. From then on it is cut at each sign of overload, and otherwise grows: slowly
at first, to stay near the limit, and faster the longer none is met.
"""

import asyncio
import time
from collections import deque

from judge.core.spec import RunOptions

MOST_IN_FLIGHT = 256
_FIRST_IN_FLIGHT = 8
_CUT, _CUT_WITHOUT_REPLIES = 0.95, 0.5
_GROWTH, _GROWTH_SHARE = 0.5, 0.04  # in a round trip: half a call, or this share if it is less
_ACCELERATION = 0.003  # each period without a cut adds this share of the limit to a period's growth
# Until a cut, starts are spread over this share of a round trip. The rest makes up for pauses.
_SPREAD = 0.8
_SHORTEST_WAIT = 0.001  # the event loop's resolution
# A server that queues instead of refusing shows overload only as slow replies.
_SLOW_SHARE_OF_TIMEOUT = 0.25


class RateLimiter:
    def __init__(self, options: RunOptions) -> None:
        self._ceiling = options.concurrency or MOST_IN_FLIGHT
        self.limit = float(options.concurrency or _FIRST_IN_FLIGHT)
        self._slow = options.timeout * _SLOW_SHARE_OF_TIMEOUT
        self._cut_at: float | None = None
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._call_gap = 60 / options.rpm if options.rpm else 0.0
        self._token_gap = 60 / options.tpm if options.tpm else 0.0
        self._next_call = self._next_tokens = self._next_even = 0.0
        self._latency = 0.0  # a moving mean, in seconds
        self._fastest = self._answered_at = 0.0
        self._turn = asyncio.Lock()

    async def enter(self, *, urgent: bool) -> None:
        """Take a slot. A retry is urgent, as results leave in order and wait for it."""
        slot = asyncio.get_running_loop().create_future()
        (self._waiting.appendleft if urgent else self._waiting.append)(slot)
        self._admit()
        try:
            await slot
        except asyncio.CancelledError:
            if not slot.cancelled():
                self.leave()
            raise

    def leave(self, after: float = 0.0) -> None:
        """Free a slot. After a failure it rests, or it would fail one call after another."""
        if after:
            asyncio.get_running_loop().call_later(after, self.leave)
        else:
            self._in_flight -= 1
            self._admit()

    async def wait_for_rate(self, tokens: int) -> None:
        """Keep to --rpm and --tpm by even spacing, since providers also limit bursts."""
        # Calls that start together also end together: they meet a limit as one burst, and each
        # waits while the others' replies are read. The fastest round trip cannot slow a run.
        round_trip = self._fastest * _SPREAD if self._cut_at is None else self._latency
        now = time.monotonic()
        start = max(now, self._next_even)
        self._next_even = start + round_trip / self.limit
        if start > now + _SHORTEST_WAIT:
            await asyncio.sleep(start - now)
        if not self._call_gap and not self._token_gap:
            return
        async with self._turn:
            while (wait := max(self._next_call, self._next_tokens) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            now = time.monotonic()
            self._next_call = now + self._call_gap
            self._next_tokens = now + tokens * self._token_gap

    def answered(self, started: float, unforeseen_tokens: int) -> None:
        now = time.monotonic()
        self._answered_at = now
        self._latency += (now - started - self._latency) / 8
        self._fastest = min(self._fastest or now - started, now - started)
        if self._token_gap and unforeseen_tokens:
            self._next_tokens = max(self._next_tokens, now) + unforeseen_tokens * self._token_gap
        if self._waiting and not self._turn.locked() and now - started < self._slow:
            self.limit = min(self._ceiling, self.limit + self._growth(now))

    def overloaded(self, started: float) -> None:
        # A call that started before the last cut says nothing about the present limit.
        if self._cut_at is None or started > self._cut_at:
            is_blocked = self._cut_at is not None and started - self._answered_at > self._period
            cut = _CUT_WITHOUT_REPLIES if is_blocked else _CUT
            self.limit = max(1.0, min(self.limit, self._in_flight) * cut)
            self._cut_at = time.monotonic()

    @property
    def _period(self) -> float:
        """How long a limit may take to show: a round trip, or a provider's shortest window."""
        return max(self._latency, 1.0)

    def _growth(self, now: float) -> float:
        """How much one reply raises the limit."""
        if self._cut_at is None:
            return 1.0
        share = _ACCELERATION * (now - self._cut_at) / self._period
        steady = min(_GROWTH / self.limit, _GROWTH_SHARE)
        return min(1.0, steady + share * self._latency / self._period)

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.limit:
            slot = self._waiting.popleft()
            if not slot.cancelled():
                slot.set_result(None)
                self._in_flight += 1
