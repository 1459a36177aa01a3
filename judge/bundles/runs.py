"""The runs to grade, as a stream that can be read again: all are checked before any is paid for."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from judge.bundles.audit import UNSEALED, RawAudit
from judge.bundles.checksums import SUMS_FILE, file_sha256
from judge.bundles.declared import Declared
from judge.core.base import digest
from judge.core.errors import InputError, NotVerified
from judge.core.item import Item, ReadOptions
from judge.core.score import SourceFile
from judge.core.spec import Price
from judge.inputs.items import read_items, run_files, unique_ids
from judge.inputs.rows import Source, read_rows
from judge.inputs.traces.runs import Traces
from judge.inputs.unread import warn_of_unread


class Runs:
    """Raises NotVerified at once for a wrong checksum, and from `checked` for a wrong count."""

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        traces: tuple[Path, ...],
        trace_key: str,
        prices: Mapping[str | None, Price] | None = None,
    ) -> None:
        self._prices = dict(prices or {})
        self._options = options
        self._joins = [*([Path(options.tasks).expanduser()] if options.tasks else []), *traces]
        self._states: dict[Path, tuple[int, int] | None] = {}
        self._hashes: dict[Path, str] = {}
        self.watch(self._joins)
        self._joiner = Traces(traces, trace_key) if traces else None
        self._audit: RawAudit | None = None
        self._files: list[Path] = []
        self.share, self.seed = 1.0, 0  # of the tasks that are given, and what draws them
        self.count = 0  # of all the runs, once they are checked
        # An iterator can be read only once.
        self._source = list(source) if isinstance(source, Iterator) else source
        if isinstance(source, str | os.PathLike):
            self._source = path = Path(source).expanduser()
            self._audit = RawAudit(path, options) if path.is_dir() else None
            self._files = list(self._audit.files) if self._audit else [path]
            self.watch(self._files)
            if self._audit:
                documents = (*self.declared.manifests, *self.declared.summaries)
                self.watch(path / name for name in (SUMS_FILE, *(d.name for d in documents)))
            self._require_verified()

    def __iter__(self) -> Iterator[Item]:
        return filter(self.is_drawn, self._joined(read_items(self._source, self._options)))

    def is_drawn(self, item: Item) -> bool:
        """A task is drawn by its hash, so a larger share holds a smaller one's runs."""
        return self.share == 1 or self.draw(item) < self.share

    def draw(self, item: Item) -> float:
        return int(digest(["share", self.seed, item.task_id])[:13], 16) / 16**13

    def checked(self, *, warn: bool = True) -> Iterator[Item]:
        items = self._audit.items() if self._audit else read_items(self._source, self._options)
        self.count = 0
        joined = self._joined(unique_ids(items))
        for item in warn_of_unread(joined) if warn else joined:
            self.count += 1
            if self.share == 1 or self.is_drawn(item):
                yield item
        self._require_verified()
        if not self.count:
            where = self._source if isinstance(self._source, Path) else "The input"
            raise InputError(f"{where} holds no runs. Give a file with a row for each run.")

    def _joined(self, items: Iterator[Item]) -> Iterator[Item]:
        whole_runs = self._options.whole_runs
        return self._joiner.join(items, whole_runs=whole_runs) if self._joiner else items

    def _require_verified(self) -> None:
        if self._audit and self._audit.blocking:
            raise NotVerified(str(self._source), self._audit.blocking)

    @property
    def path(self) -> Path | None:
        return self._source if isinstance(self._source, Path) else None

    @property
    def declared(self) -> Declared:
        return self._audit.declared if self._audit else Declared()

    @property
    def files(self) -> list[Path]:
        return self._files

    @property
    def prices(self) -> dict[str | None, Price]:
        """The user's, and then the manifests'. One under None is for any other model."""
        return ({} if None in self._prices else self.declared.prices) | self._prices

    @property
    def context(self) -> dict[str, Any]:
        """How the runs were made, with the prices that meter them."""
        listed = {m or "any model": p.model_dump(exclude_none=True) for m, p in self.prices.items()}
        return self.declared.context | ({"prices": listed} if listed else {})

    @property
    def warnings(self) -> list[str]:
        found = [*self._audit.doubts, *self._audit.warnings] if self._audit else []
        # A plain folder of logs makes no claim to be a bundle.
        return [each for each in found if each != UNSEALED or self.declared.manifests]

    @property
    def reading(self) -> dict[str, Any]:
        """What it takes to read the runs again, with no path of this machine."""
        given = self._options.model_dump(exclude_defaults=True, exclude={"values", "raters"})
        return given | ({"tasks": Path(given["tasks"]).name} if "tasks" in given else {})

    @property
    def mapped_outcomes(self) -> tuple[str, ...]:
        """The columns that `--map` passes off as a harness's own outcome."""
        mapped = self._options.map.items()
        return tuple(column for field, column in mapped if field.lower() in ("completed", "reward"))

    @property
    def paths(self) -> list[Path]:
        """Every file that is watched for changes."""
        return list(self._states)

    def watch(self, paths: Iterable[Path]) -> None:
        self._states = {path: _state(path) for path in paths} | self._states

    def sources(self) -> tuple[SourceFile, ...]:
        """Hash the files, which must still be as they were when first read."""
        self._require_unchanged()
        for path in self._states:
            with suppress(OSError):  # reading it will say what is wrong
                if path.is_file():
                    self._hashes[path] = file_sha256(path)
        files = [path for path in (*self._files, *self._joins) if path in self._hashes]
        return tuple(SourceFile(name=path.name, sha256=self._hashes[path]) for path in files)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuse if a file changed by the end of the block, which also explains any error in it."""
        try:
            yield
        except Exception:
            self._require_unchanged()
            raise
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        # The time shows an edit that was undone; the hash, one that kept the time.
        changed = [path for path, state in self._states.items() if _state(path) != state]
        changed = changed or [p for p, known in self._hashes.items() if file_sha256(p) != known]
        if self._audit and not changed:
            changed = sorted({*run_files(Path(str(self._source))).runs} ^ {*self._files})
        if changed:
            raise InputError(
                f"{changed[0]} changed while it was being read, so nothing was released. "
                "Run the command again once nothing writes to it; stored calls are reused."
            )

    def raw_rows(self) -> Iterator[Mapping[str, Any]]:
        sources: Sequence[Source] = self._files
        for source in sources or [self._source]:
            yield from (row.values for row in read_rows(source, self._options))


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
