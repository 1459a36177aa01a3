"""The calls that have been paid for, and those that are being made."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Connection, bindparam, delete, func, insert, select

from judge.core.call import Call, Fault, Presentation, Reply
from judge.core.clock import TICK, is_in_future
from judge.core.errors import Incomplete
from judge.store.database import Database
from judge.store.tables import Row

CALLS, CLAIMS, SERVED = (Row.metadata.tables[f"judge_{n}"] for n in ("calls", "claims", "served"))
BATCH_OWNER = "batch:"  # then the batch's file. Such a claim outlives the process that made it.
MOST_KEYS = 2000  # in one statement, well below either database's limit on parameters

_KEYS: BindParameter[list[str]] = bindparam("keys", expanding=True)
_FIND = (
    select(*CALLS.c["key", "model", "created_at", "reply", "fault", "second_try"])
    .where(CALLS.c.key.in_(_KEYS))
    .order_by(CALLS.c.id.desc())
)
_ADD = insert(CALLS)
_OWNERS = select(CLAIMS.c.key, CLAIMS.c.owner).where(CLAIMS.c.key.in_(_KEYS))
_RELEASE = delete(CLAIMS).where(CLAIMS.c.key.in_(_KEYS), CLAIMS.c.owner == bindparam("holder"))


class Address(NamedTuple):
    """Where a call belongs. `key` alone finds it; the rest is there for people who query."""

    key: str
    fingerprint: str
    presentation: Presentation
    second_try: bool = False  # made because an earlier reply could not be read


class Earlier(NamedTuple):
    call: Call
    second_try: bool


class Claim(NamedTuple):
    holder: str | None  # None: the call is now ours to make
    earlier: Sequence[Earlier]  # newest first


class CallStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.owner = database.backend.owner
        self._held: set[str] = set()
        self._take = (
            database.backend.insert(CLAIMS).on_conflict_do_nothing().returning(CLAIMS.c.key)
        )

    @classmethod
    @contextmanager
    def open(cls, store_dir: Path, url: str | None = None) -> Iterator["CallStore"]:
        """Open the SQLite file in `store_dir`, or the database at `url`."""
        store = cls(Database(store_dir, url))
        try:
            yield store
        finally:
            # If this fails, the claims lapse with their owner.
            with suppress(Incomplete):
                store.write([], list(store._held))
            store.database.backend.close()

    def find(self, keys: Collection[str]) -> dict[str, list[Earlier]]:
        with self.database.transaction() as connection:
            return _find(connection, keys)

    def claim(self, keys: Collection[str]) -> dict[str, Claim]:
        """Take each key that no living process and no batch holds, and give its calls so far."""
        with self.database.transaction() as connection:
            holders = self._try_to_take(connection, keys)
            if dead := [o for o in set(holders.values()) if not self._is_alive(connection, o)]:
                connection.execute(delete(CLAIMS).where(CLAIMS.c.owner.in_(dead)))
                holders = self._try_to_take(connection, holders)
            # Read after taking: a holder saves its call and lets go in one transaction.
            earlier = _find(connection, keys)
            self._held.update(key for key in keys if key not in holders)
        return {key: Claim(holders.get(key), earlier.get(key, ())) for key in keys}

    def write(self, calls: Sequence[tuple[Address, Call]], released: Sequence[str] = ()) -> None:
        """Add calls and give up claims, in one transaction."""
        self._held.difference_update(released)
        if calls or released:
            with self.database.transaction() as connection:
                add_calls(connection, calls)
                for start in range(0, len(released), MOST_KEYS):
                    keys = released[start : start + MOST_KEYS]
                    connection.execute(_RELEASE, {"keys": keys, "holder": self.owner})

    def served_now(self, fingerprint: str) -> dict[str, tuple[str, datetime]]:
        """Give the version that last answered for each of a judge's models, and since when."""
        with self.database.transaction() as connection:
            rows = connection.execute(select(SERVED).where(SERVED.c.fingerprint == fingerprint))
            return {row.model: (row.version, row.since) for row in rows}

    def note_served(self, fingerprint: str, model: str, version: str) -> None:
        newest = select(func.max(CALLS.c.created_at)).where(CALLS.c.fingerprint == fingerprint)
        with self.database.transaction() as connection:
            # The change follows every stored call, even one that was made with the clock ahead.
            since = datetime.now(UTC)
            if last_call := connection.scalar(newest):
                since = max(since, last_call + TICK)
            now = {"version": version, "since": since}
            new = self.database.backend.insert(SERVED).values(
                fingerprint=fingerprint, model=model, **now
            )
            connection.execute(
                new.on_conflict_do_update(
                    index_elements=["fingerprint", "model"],
                    set_=now,
                    where=SERVED.c.version != version,
                )
            )

    def _try_to_take(self, connection: Connection, keys: Collection[str]) -> dict[str, str]:
        """Give the holder of each key that was not free."""
        # In order, so that two transactions cannot each wait for the other's row.
        rows = [{"key": key, "owner": self.owner} for key in sorted(keys)]
        refused = set(keys).difference(connection.scalars(self._take, rows))
        if not refused:
            return {}
        owners = dict(connection.execute(_OWNERS, {"keys": list(refused)}).all())
        # A holder that let go meanwhile counts as a living one, and the caller asks again.
        # A row of ours that nobody holds is one whose release failed.
        return {
            key: owners.get(key, self.owner)
            for key in refused
            if owners.get(key) != self.owner or key in self._held
        }

    def _is_alive(self, connection: Connection, owner: str) -> bool:
        lasting = owner == self.owner or owner.startswith(BATCH_OWNER)
        return lasting or self.database.backend.is_alive(connection, owner)


def add_calls(connection: Connection, calls: Sequence[tuple[Address, Call]]) -> None:
    if calls:
        connection.execute(_ADD, [_row(address, call) for address, call in calls])


def _row(address: Address, call: Call) -> dict[str, Any]:
    return {
        "key": address.key,
        "fingerprint": address.fingerprint,
        "model": call.model,
        "shown_order": address.presentation.order,
        "probe": address.presentation.probe,
        "repeat": address.presentation.repeat,
        "second_try": address.second_try,
        "created_at": call.created_at,
        "reply": call.reply and call.reply.model_dump_json(exclude_defaults=True),
        "fault": call.fault and call.fault.model_dump_json(),
    }


def _find(connection: Connection, keys: Collection[str]) -> dict[str, list[Earlier]]:
    found: dict[str, list[Earlier]] = defaultdict(list)
    now = datetime.now(UTC)
    for row in connection.execute(_FIND, {"keys": list(keys)}):
        # A call is no younger than one stored after it. One dated in the future has no known age.
        created_at = row.created_at
        if later := found.get(row.key):
            created_at = min(created_at, later[-1].call.created_at)
        if is_in_future(created_at, now):
            continue
        call = Call(
            model=row.model,
            created_at=created_at,
            reply=row.reply and Reply.model_validate_json(row.reply),
            fault=row.fault and Fault.model_validate_json(row.fault),
            reused=True,
        )
        found[row.key].append(Earlier(call, row.second_try))
    return found
