"""Let many coroutines share a store, with one transaction for all that are waiting."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from judge.core.call import Call
from judge.store.calls import MOST_KEYS, Address, CallStore, Claim

Value = TypeVar("Value")


class StoreQueue:
    def __init__(self, store: CallStore) -> None:
        self.store = store
        self._wanted: dict[str, asyncio.Future[Claim]] = {}
        self._calls: list[tuple[Address, Call]] = []
        self._released: list[str] = []
        self._savers: list[asyncio.Future[None]] = []
        self._worker: asyncio.Task[None] | None = None

    async def claim(self, key: str) -> Claim:
        """Claim a key, which one coroutine at a time may do."""
        claim: asyncio.Future[Claim] = asyncio.get_running_loop().create_future()
        self._wanted[key] = claim
        self._wake()
        try:
            return await claim
        except asyncio.CancelledError:
            if not claim.cancelled() and not claim.exception() and claim.result().holder is None:
                self.release(key)
            raise

    async def save(self, address: Address, call: Call, *, release: bool) -> None:
        """Return once the call is committed. It is committed even if the wait is cancelled."""
        saved = asyncio.get_running_loop().create_future()
        self._savers.append(saved)
        self._calls.append((address, call))
        if release:
            self._released.append(address.key)
        self._wake()
        await saved

    def release(self, key: str) -> None:
        self._released.append(key)
        self._wake()

    async def run(self, work: Callable[..., Value], *args: Any) -> Value:
        # A commit to a local file is quicker than a hand-over to a thread.
        if self.store.database.backend.remote:
            return await asyncio.to_thread(work, *args)
        return work(*args)

    async def flush(self) -> None:
        if self._worker is not None:
            await asyncio.shield(self._worker)

    def _wake(self) -> None:
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._calls or self._released or self._wanted:
            if self._calls or self._released:
                await self._write()
            if self._wanted:
                await self._claim()

    async def _write(self) -> None:
        calls, released, savers = self._calls, self._released, self._savers
        self._calls, self._released, self._savers = [], [], []
        try:
            await self.run(self.store.write, calls, released)
        except Exception as error:
            _fail(savers, error)
        for saved in savers:
            if not saved.done():
                saved.set_result(None)

    async def _claim(self) -> None:
        unreleased = set(self._released)  # these would look like another run's
        keys = [key for key in self._wanted if key not in unreleased][:MOST_KEYS]
        if not keys:
            return
        wanted = {key: self._wanted.pop(key) for key in keys}
        try:
            claims = await self.run(self.store.claim, wanted)
        except Exception as error:
            _fail(list(wanted.values()), error)
            return
        for key, waiter in wanted.items():
            if not waiter.done():
                waiter.set_result(claims[key])
            elif claims[key].holder is None:
                self._released.append(key)


def _fail(waiters: list[asyncio.Future[Any]], error: Exception) -> None:
    for waiter in waiters:
        if not waiter.done():
            waiter.set_exception(error)
