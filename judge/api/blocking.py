"""Run a coroutine from plain code, also where a loop is running already, as in a notebook."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, TypeVar

from judge.models.hosted import HostedModel
from judge.models.protocol import Model

Value = TypeVar("Value")


def run_blocking(work: Coroutine[Any, Any, Value], models: Sequence[Model] = ()) -> Value:
    """`models` are all that the work may call, if that is known."""
    work, new_loop = _hanging_up_after(work), _loop_factory(models)
    if not _loop_is_running():
        with asyncio.Runner(loop_factory=new_loop) as runner:
            return runner.run(work)
    loop = (new_loop or asyncio.new_event_loop)()
    task = loop.create_task(work)

    async def outcome() -> Value:
        return await task

    def run() -> Value:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(outcome())

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            # Otherwise the thread would go on paying for calls after the cell was stopped.
            loop.call_soon_threadsafe(task.cancel)
            raise


def _loop_factory(models: Sequence[Model]) -> Callable[[], asyncio.AbstractEventLoop] | None:
    """uvloop saves a tenth of the CPU. Users' code keeps asyncio's loop, which it may patch."""
    is_ours = models and all(isinstance(m, HostedModel) and m.is_direct for m in models)
    if not is_ours or not find_spec("uvloop"):  # there is none for Windows
        return None
    import uvloop

    return uvloop.new_event_loop


async def _hanging_up_after(work: Coroutine[Any, Any, Value]) -> Value:
    """litellm keeps clients for each loop. Left open, many calls would use up the open files."""
    try:
        return await work
    finally:
        # Another thread may be halfway through importing it.
        if cache := getattr(sys.modules.get("litellm"), "in_memory_llm_clients_cache", None):
            this_loop = cache.update_cache_key_with_event_loop("")
            for key in [key for key in list(cache.cache_dict) if key.endswith(this_loop)]:
                with suppress(Exception):  # the work's outcome matters more
                    if inspect.isawaitable(closing := cache.cache_dict.pop(key).close()):
                        await closing


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
