"""Open a graded bundle, after checking its files and putting its record to the gate again."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from judge.bundles.checksums import SUMS_FILE, check_checksums, has_checksum, listed_checksums
from judge.core.base import SCHEMA_VERSION
from judge.core.errors import InputError, NotVerified
from judge.core.score import GRADED_FORMAT, MANIFEST_FILE, SCORES_FILE, Manifest
from judge.records import load_record
from judge.scores import ReleasedScores, release

if TYPE_CHECKING:
    from judge.metrics.headline import Headline

ANALYSIS_FILE = "analysis.json"
RECORD_FILES = "calibration*.json"


def is_graded(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST_FILE).read_bytes())["format"] == GRADED_FORMAT)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        # With a damaged manifest it is still ours, and is refused as such.
        return (folder / SCORES_FILE).is_file() and (folder / "rubric.yaml").is_file()


def load_scores(path: str | os.PathLike[str]) -> ReleasedScores:
    """Open what `grade` wrote. Raises NotVerified if edited, GateClosed if without proof."""
    folder = Path(path)
    if not folder.exists():
        raise InputError(f"{folder}: no such folder. Give the --out folder of `judge grade`.")
    if not is_graded(folder):
        raise InputError(
            f"{folder} is not a graded bundle. Give the whole --out folder of `judge grade`: "
            "scores reach the metrics by no other route."
        )
    if not (folder / SUMS_FILE).is_file():
        raise NotVerified(str(folder), [f"{SUMS_FILE} is missing."])
    problems, unlisted = check_checksums(folder)
    needed = {folder / MANIFEST_FILE, folder / SCORES_FILE}
    problems += [f"{p.name} is not listed in {SUMS_FILE}." for p in unlisted if p in needed]
    if problems:
        raise NotVerified(str(folder), problems)
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        # An unlisted file of such a name is the user's own.
        records = [load_record(p) for p in folder.glob(RECORD_FILES) if p not in unlisted]
        totals = manifest.totals
        edited = totals and not _has_released_scores(folder, totals.scores_sha256)
    except ValidationError as invalid:
        raise NotVerified(
            str(folder), [f"{MANIFEST_FILE}: {invalid.errors()[0]['msg']}."]
        ) from None
    except (InputError, OSError) as error:
        raise NotVerified(str(folder), [str(error)]) from None
    if edited:
        raise NotVerified(str(folder), [f"{SCORES_FILE} is not the file that the gate released."])
    return release(folder.resolve(), manifest, records)


def _has_released_scores(folder: Path, sha256: str) -> bool:
    """The file has just matched its listed checksum, so an equal one needs no second hash."""
    path = folder / SCORES_FILE
    return listed_checksums(folder).get(path) == sha256 or has_checksum(path, sha256)


def analyse(scores: ReleasedScores, sums: "Headline | None" = None) -> dict[str, Any]:
    """Sum the rows, as a bundle's analysis file holds them, unless their writer has."""
    from judge.metrics.headline import Headline

    provenance = scores.provenance.model_dump(mode="json")
    sums = sums or Headline(scores.rows())
    return {"schema_version": SCHEMA_VERSION, **sums.to_dict(), "provenance": provenance}


def corrected_rates(scores: ReleasedScores) -> dict[str, Any] | None:
    """Give the rate that the raters would, for all runs and by subject; None without a model."""
    if not scores.records or not scores.totals.runs:
        return None
    from judge.metrics.headline import corrected

    return corrected(scores)
