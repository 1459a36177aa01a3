"""Grade single items through the gate, for a harness or a server that has them one at a time."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from judge.calibrating.project_gate import require_open
from judge.core.errors import GateClosed, InputError
from judge.core.redaction import own_keys, redact_row
from judge.core.score import Score
from judge.gate import GateDecision
from judge.grading.images import warn_of_images
from judge.grading.running.jobs import CallTotals
from judge.grading.score_rows import ScoreRows
from judge.grading.setup import Setup
from judge.inputs.items import read_items
from judge.inputs.unread import item_images
from judge.releasing.admission import admit
from judge.releasing.batch import with_opening_command
from judge.releasing.judged_outputs import JudgedOutputs
from judge.releasing.verdicts import as_calibrated, final_results, reuse

ScoreOne = Callable[[Mapping[str, Any]], Awaitable[Score]]

# Asking the gate reads the labels again, which is too slow to do for every item.
_SECONDS_A_DECISION_HOLDS = 5


class _WatchedGate:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._lock = asyncio.Lock()
        self._decision: GateDecision | None = None
        self._until = 0.0

    async def require_open(self) -> GateDecision:
        async with self._lock:
            if self._decision is None or time.monotonic() > self._until:
                self._decision = None
                if self._setup.current() is not self._setup:
                    raise GateClosed(["The judge's function was edited while it was scoring."])
                self._decision = await asyncio.to_thread(require_open, self._setup)
                self._until = time.monotonic() + _SECONDS_A_DECISION_HOLDS
            return self._decision


@asynccontextmanager
async def scoring(setup: Setup) -> AsyncIterator[ScoreOne]:
    gate = _WatchedGate(setup)
    opened = await gate.require_open()
    if setup.run.batch_api:
        raise InputError("Single items cannot wait for a provider's batch. Remove --batch-api.")
    judged = await asyncio.to_thread(JudgedOutputs, setup, opened.records)
    rows = ScoreRows(setup.grader.rubric, {})
    reading, keys, spend = setup.read_options({}), own_keys(), CallTotals()

    async with AsyncExitStack() as stack:
        store, caller = stack.enter_context(setup.store()), None
        if store is not None:
            from judge.grading.running.caller import Caller

            caller = await stack.enter_async_context(
                Caller(
                    setup.grader,
                    store=store,
                    options=setup.run,
                    reuse=reuse(opened),
                    spend=spend,
                    overall=setup.overall_budget,
                )
            )

        async def score(run: Mapping[str, Any]) -> Score:
            decision = await gate.require_open()
            (item,) = judged.checked(read_items([run], reading))
            admit(setup, as_calibrated(setup, decision.records)(item), decision.records)
            if item_images(item, setup.grader.rubric.sees):
                warn_of_images(setup.grader, [item], decision.records)
            judged.remember()
            with with_opening_command(setup, decision):
                async with final_results(setup, decision, [item], store, spend, caller) as results:
                    result = await anext(results)
            return Score.model_validate(redact_row(rows.row(item, result.judgment), keys))

        yield score
