"""Say whether a bundle, raw or graded, is what it claims to be."""

import json
import os
from pathlib import Path
from typing import Any

from judge.bundles.audit import RawAudit
from judge.bundles.checksums import SUMS_FILE, bundle_files, listed_checksums
from judge.bundles.load import ANALYSIS_FILE, analyse, is_graded, load_scores
from judge.core.base import Stored
from judge.core.errors import GateClosed, InputError, NotVerified
from judge.core.item import ReadOptions
from judge.core.score import MANIFEST_FILE, SCORES_FILE
from judge.inputs.items import read_items, unique_ids


class Verification(Stored):
    runs: int
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()  # what the bundle says that it may not be used to claim

    @property
    def verified(self) -> bool:
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        return {"verified": self.verified, **self.model_dump(mode="json")}


def verify(bundle: str | os.PathLike[str]) -> Verification:
    """Check checksums, run count, repeats, schema drift, and the summary against the rows."""
    path = Path(bundle)
    if not path.exists():
        raise InputError(f"{path}: no such bundle. Check the path.")
    if path.is_file():
        runs = sum(1 for _ in unique_ids(read_items(path, ReadOptions())))
        lone = "A lone file has no checksums or manifest: only its rows were checked."
        return Verification(runs=runs, warnings=(lone,))
    return _verify_graded(path) if is_graded(path) else _verify_raw(path)


def _verify_raw(folder: Path) -> Verification:
    audit = RawAudit(folder, ReadOptions())
    runs = 0

    def counted() -> Any:
        nonlocal runs
        for item in audit.items():
            runs += 1
            yield item

    try:
        items = counted()
        try:
            for _ in unique_ids(items):
                pass
        except InputError as error:
            audit.blocking.append(str(error))
            for _ in items:  # after a repeated id the rest can still be counted
                pass
    except InputError as error:
        audit.blocking.append(str(error))
    return Verification(
        runs=runs,
        problems=(*audit.blocking, *audit.doubts),
        warnings=tuple(audit.warnings),
        limits=tuple(audit.declared.limits),
    )


def _verify_graded(folder: Path) -> Verification:
    try:
        scores = load_scores(folder)
        recomputed = json.loads(json.dumps(analyse(scores)))
    except NotVerified as error:
        return Verification(runs=0, problems=(*error.problems, *_miscount(folder)))
    except GateClosed as error:
        return Verification(runs=0, problems=error.reasons)
    problems = _miscount(folder, recomputed["runs"])
    try:
        stated = json.loads((folder / ANALYSIS_FILE).read_bytes())
        problems += [
            f"{ANALYSIS_FILE} gives other {key} than the rows do."
            for key in stated.keys() & recomputed.keys() - {"provenance", "schema_version"}
            if stated[key] != recomputed[key]
        ]
    except (OSError, ValueError, AttributeError):
        problems.append(f"{ANALYSIS_FILE} is missing or unreadable.")
    listed = listed_checksums(folder)
    unlisted = [path for path in bundle_files(folder) if path not in listed]
    return Verification(
        runs=recomputed["runs"],
        problems=tuple(problems),
        warnings=(
            *(f"{path.relative_to(folder)} is not listed in {SUMS_FILE}." for path in unlisted),
            *scores.manifest.warnings,
        ),
        limits=scores.provenance.caveats,
    )


def _miscount(folder: Path, found: int | None = None) -> list[str]:
    try:
        declared = json.loads((folder / MANIFEST_FILE).read_bytes())["declared_runs"]
        if found is None:
            with (folder / SCORES_FILE).open("rb") as lines:
                found = sum(1 for _ in lines)
    except (OSError, ValueError, KeyError, TypeError):
        return []  # the checksums name the damaged file
    if declared == found:
        return []
    return [f"{MANIFEST_FILE} declares {declared} runs, but {SCORES_FILE} holds {found}."]
