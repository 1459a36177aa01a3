"""Stream the items of a file, a folder, a data frame or another tool's log, with their tasks."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from judge.core.errors import InputError
from judge.core.item import MODEL_SCORES, Item, ReadOptions
from judge.inputs.config import validated
from judge.inputs.folders import RunFiles, run_files
from judge.inputs.item_fields import as_item, item_fields, made_up_id
from judge.inputs.rows import Source, open_rows, read_rows
from judge.inputs.tables.aliases import FIELDS, FOR_RUNS, FOR_TASKS, ITEM_FIELDS
from judge.inputs.tables.columns import Columns, listed

_MOST_SYSTEMS, _HEAD = 100, 100
_JOINED = ("input", "references", "contexts")
_OF_A_RUN = ("completed", "reward", "scores", MODEL_SCORES)


class TaskFile:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path = path
        self._tasks: dict[str, dict[str, Any]] = {}
        # The sheet and the separator that were named are those of the runs.
        own = options.model_copy(update={"sheet": None, "delimiter": None})
        columns = Columns(FOR_TASKS, own, needs=())
        for row in read_rows(path, own):
            fields = item_fields(row, columns.of(row), own)
            name = fields.get("task_id") or fields.get("id")
            if name is None:
                raise InputError(
                    f"{row.place}: this task has no `task_id`. "
                    f"Name its column with --map task_id=COLUMN: {listed(row.values)}."
                )
            task = {field: fields[field] for field in _JOINED if field in fields}
            task["extra"] = {k: v for k, v in fields["extra"].items() if k not in _OF_A_RUN}
            if self._tasks.setdefault(name, task) != task:
                raise InputError(f"{row.place}: task {name!r:.60} is given twice. Keep one.")

    def join(self, place: str, fields: dict[str, Any]) -> dict[str, Any]:
        """Add the task's fields to a run. The run's own values take priority."""
        name = fields.get("task_id") or fields.get("id")
        if name is None:
            raise InputError(
                f"{place}: --tasks needs a `task_id` here. Name it with --map task_id=COLUMN."
            )
        if name not in self._tasks:
            raise InputError(f"{place}: task {name!r:.60} is not in {self._path}. Add it there.")
        task = self._tasks[name]
        return task | fields | {"task_id": name, "extra": task["extra"] | fields["extra"]}


__all__ = ["RunFiles", "items_by_part", "read_items", "run_files", "unique_ids"]

Part = TypeVar("Part", bound=Source)


def read_items(source: Source, options: ReadOptions) -> Iterator[Item]:
    return map(itemgetter(1), items_by_part(parts_of(source), options))


def items_by_part(parts: Sequence[Part], options: ReadOptions) -> Iterator[tuple[Part, Item]]:
    """Give each item with the file that it came from."""
    tasks = TaskFile(options.tasks, options) if options.tasks else None
    prefixes = id_prefixes(parts)
    shares_ids, subject = _share_ids(parts, options), options.subject
    for part, prefix in zip(parts, prefixes, strict=True):
        columns = Columns(FOR_RUNS, options, needs=mapped_item_fields(options))
        for row in open_rows(part, options)[1]:
            fields = item_fields(row, columns.of(row), options)
            if tasks:
                fields = tasks.join(row.place, fields)
            if subject:
                fields["subject"] = subject
            if shares_ids and isinstance(part, Path):
                _name_after_file(fields, prefix + part.name.removesuffix(".gz").rpartition(".")[0])
            if prefix:
                fields.setdefault("id", prefix + made_up_id(row.place))
            yield part, as_item(row.place, fields)
        columns.check_map()


def _share_ids(parts: Sequence[Source], options: ReadOptions) -> bool:
    """Whether the files are different systems' runs under the same ids, going by their first rows.

    A copy of a file, or a shard that overlaps another, is not: its repeated ids are refused.
    """
    if not 1 < len(parts) <= _MOST_SYSTEMS or options.subject:
        return False
    for ours, theirs in combinations([_first_runs(part, options) for part in parts], 2):
        if subjects := [(ours[name][0], theirs[name][0]) for name in ours.keys() & theirs.keys()]:
            parallel = 1 < len(subjects) == len(ours) == len(theirs) and ours != theirs
            return all(a != b or (a is None and parallel) for a, b in subjects)
    return False


def _first_runs(part: Source, options: ReadOptions) -> dict[str, tuple[Any, int]]:
    """Give each one's subject and a hash of its output, by id."""
    columns = Columns(FOR_RUNS, options, needs=())
    rows = (columns.of(row).pick(row.values) for row in islice(read_rows(part, options), _HEAD))
    return {
        str(row["id"]): (row.get("subject") or None, hash(str(row.get("output"))))
        for row in rows
        if row.get("id") not in (None, "")
    }


def _name_after_file(fields: dict[str, Any], file: str) -> None:
    fields.setdefault("subject", file)
    if "id" in fields:
        fields.setdefault("task_id", fields["id"])
        fields["id"] = f"{file}/{fields['id']}"


def id_prefixes(parts: Sequence[Source]) -> list[str]:
    """Runs without ids are named after their file; where files share a name, its folder too."""
    files = [part for part in parts if isinstance(part, Path)]
    if len(files) < 2:
        return [""] * len(parts)
    names, root = Counter(file.name for file in files), os.path.commonpath(files)
    return [
        f"{file.parent.relative_to(root).as_posix()}/" if names[file.name] > 1 else ""
        for file in files
    ]


def parts_of(source: Source) -> list[Source]:
    """Give a folder's files of runs, or else the source itself."""
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112
        return [*run_files(Path(source)).runs]
    return [source]


def mapped_item_fields(options: ReadOptions) -> frozenset[str]:
    """Give the fields that a file of runs must have if `--map` names them."""
    joined = {"input", "reference", "references", "contexts"} if options.tasks else set()
    own = set() if options.tasks else options.map.keys() - FIELDS
    return (ITEM_FIELDS - joined) | own


def unique_ids(items: Iterable[Item]) -> Iterator[Item]:
    """Pass items on, and refuse a repeated id. Each id costs 8 bytes: its hash, in a short list."""
    seen: defaultdict[int, bytearray] = defaultdict(bytearray)
    for item in items:
        number = hash(item.id)
        bucket, code = seen[number & 0x3FFF], number.to_bytes(8, signed=True)
        if bucket.find(code) >= 0:  # `in` would first try to read it as one byte
            raise InputError(
                f"{item.source}: id {item.id!r:.80} is repeated. Remove the copy, or give each "
                "run its own id. If that column names the task, pass --map task_id=id."
            )
        bucket += code
        yield item


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Check a caller's keywords on how to read a file. None stands for the default."""
    known = ReadOptions.model_fields
    given = {key: value for key, value in keywords.items() if value is not None or key not in known}
    if "whole_runs" in given:  # it follows from the rubric
        raise InputError("`whole_runs` is not a keyword. Remove it.")
    if "tasks" in given:
        given["tasks"] = str(given["tasks"])
    if isinstance(given.get("raters"), str):
        given["raters"] = [given["raters"]]
    return validated(ReadOptions, given)
