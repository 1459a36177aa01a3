"""Write a graded bundle: all that a stranger needs to recompute its figures."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress, count
from pathlib import Path
from typing import Any, cast

import yaml
from pydantic_core import from_json, to_json

from judge.bundles.checksums import (
    SUMS_FILE,
    file_sha256,
    has_checksum,
    listed_checksums,
    write_checksums,
)
from judge.bundles.load import ANALYSIS_FILE, RECORD_FILES, analyse, corrected_rates, is_graded
from judge.bundles.outputs import check_outputs, refuse_input, same_file
from judge.bundles.readme import readme
from judge.bundles.staging import staged
from judge.core.errors import GateClosed, Incomplete, InputError
from judge.core.redaction import may_hold_credentials, own_keys, redact_row
from judge.core.rubric import Rubric
from judge.core.score import (
    MANIFEST_FILE,
    SCORES_FILE,
    Manifest,
    ScoreRow,
    Totals,
    partial_scores_caveat,
)
from judge.inputs.project import Project
from judge.metrics.headline import Headline
from judge.records import load_record
from judge.scores import release

RUNS_FILE = "runs.jsonl"
_RUBRIC_FILE = "rubric.yaml"
_ALWAYS_WRITTEN = (MANIFEST_FILE, SCORES_FILE, ANALYSIS_FILE, SUMS_FILE, _RUBRIC_FILE, "README.md")
_RECORD_NAME = re.compile(r"calibration(-\d+)?\.json")


class BundleWriter:
    """Takes score rows in order. Nothing can load the bundle before `finish`."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest
        self._keys = own_keys()
        self._keys_as_json = [to_json(key.encode(errors="replace"))[1:-1] for key in self._keys]
        self._runs = self._errors = self._partial = 0
        self._sums = Headline()
        self._write_manifest()
        self._scores = (folder / SCORES_FILE).open("wb")

    def add(self, *rows: ScoreRow) -> None:
        lines = [_as_line(row) for row in rows]
        text, written = b"".join(lines), list(rows)
        if self._may_hold_secret(text):
            for place in compress(count(), map(self._may_hold_secret, lines)):
                written[place] = cast(ScoreRow, redact_row(rows[place], self._keys))
            text = b"".join(map(_as_line, written))
        self._scores.write(text)
        self._sums.add(written)
        self._runs += len(rows)
        for row in rows:
            self._errors += row["status"] == "error"
            self._partial += "weight_share" in row
            if row["instrument"] == "model" and not self._manifest.uses_model:
                raise GateClosed([f"A model scored {row['id']} with no calibration."])

    def describe(self, manifest: Manifest) -> None:
        """Replace the manifest, for runs that were counted and checked while they were graded."""
        self._manifest = manifest

    def rewrite(self, change: Callable[[dict[str, Any]], Mapping[str, Any]]) -> None:
        """Amend the rows added so far."""
        self._scores.close()
        earlier = (self._folder / SCORES_FILE).rename(self._folder / "earlier")
        self._scores = (self._folder / SCORES_FILE).open("wb")
        with earlier.open("rb") as lines:
            self._scores.writelines(to_json(change(from_json(line))) + b"\n" for line in lines)
        earlier.unlink()

    def include_runs(self, rows: Iterable[Mapping[str, Any]]) -> None:
        with (self._folder / RUNS_FILE).open("wb") as runs:
            runs.writelines(map(self._redacted_line, rows))

    def finish(
        self,
        *,
        model_calls: int = 0,
        reused_calls: int = 0,
        cost_usd: float | None = 0.0,
        warn: Callable[[Iterator[ScoreRow]], Sequence[str]] = lambda rows: (),
    ) -> None:
        """Total and seal the bundle. `warn` reads the rows, and adds to the manifest's warnings."""
        self.close()
        totals = Totals(
            runs=self._runs,
            scored=self._runs - self._errors,
            errors=self._errors,
            model_calls=model_calls,
            reused_calls=reused_calls,
            cost_usd=cost_usd,
            scores_sha256=file_sha256(self._folder / SCORES_FILE),
        )
        limits = (*self._manifest.limits, *partial_scores_caveat(self._partial, self._runs))
        self._manifest = self._manifest.model_copy(update={"totals": totals, "limits": limits})
        records = [load_record(path) for path in self._folder.glob(RECORD_FILES)]
        scores = release(self._folder, self._manifest, records)
        warnings = (*self._manifest.warnings, *warn(scores.rows()))
        self._manifest = self._manifest.model_copy(update={"warnings": warnings})
        self._write_manifest()
        analysis = analyse(scores, self._sums) | {"corrected": corrected_rates(scores)}
        self._write(ANALYSIS_FILE, json.dumps(analysis, indent=1) + "\n")
        self._write("README.md", readme(scores, warnings))
        write_checksums(self._folder, {self._folder / SCORES_FILE: totals.scores_sha256})

    def close(self) -> None:
        self._scores.close()

    def _redacted_line(self, row: Mapping[str, Any]) -> bytes:
        line = _as_line(row)
        return _as_line(redact_row(row, self._keys)) if self._may_hold_secret(line) else line

    def _may_hold_secret(self, lines: bytes) -> bool:
        return may_hold_credentials(lines) or any(key in lines for key in self._keys_as_json)

    def _write_manifest(self) -> None:
        self._write(MANIFEST_FILE, self._manifest.model_dump_json(indent=1) + "\n")

    def _write(self, name: str, text: str) -> None:
        (self._folder / name).write_bytes(text.encode())


def _as_line(row: Mapping[str, Any]) -> bytes:
    return to_json(row, inf_nan_mode="null", fallback=str) + b"\n"


@contextmanager
def writing_bundle(
    out: Path,
    manifest: Manifest,
    rubric: Rubric | None,
    record_files: Sequence[Path],
    inputs: Sequence[Path] = (),
) -> Iterator[BundleWriter]:
    """Write the manifest and the proof at once; the bundle appears at `out` if the block ends."""
    _check_folder(out)
    target = out.resolve()
    try:
        with staged(target, lambda: _own_files(target, inputs)) as folder:
            # Keeps git from changing line endings, which `sha256sum -c` would not forgive.
            (folder / ".gitattributes").write_bytes(b"* -text\n")
            for index, path in enumerate(record_files, 1):
                name = RECORD_FILES.replace("*", "" if index == 1 else f"-{index}")
                shutil.copyfile(path, folder / name)
            if rubric is not None:
                content = rubric.model_dump(mode="json", exclude_defaults=True, by_alias=True)
                text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
                (folder / _RUBRIC_FILE).write_bytes(text.encode())
            writer = BundleWriter(folder, manifest)
            try:
                yield writer
            finally:
                writer.close()
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{out}: {error.strerror}. Choose another --out.") from None
    except OSError as error:
        raise Incomplete(
            f"{out} could not be written: {error.strerror}. Nothing was released. "
            "Mend that, and the same command resumes."
        ) from None


def check_destination(
    out: Path, inputs: Sequence[Path], project: Project, *, with_runs: bool
) -> None:
    """Accept a new folder, one with hidden files alone, or an earlier graded bundle."""
    _check_folder(out)
    own = _own_files(out)
    for name in {*_ALWAYS_WRITTEN, *own, RUNS_FILE} - (set() if with_runs else {RUNS_FILE}):
        # Grading by a bundle's unedited rubric writes the same rubric again.
        if not (name == _RUBRIC_FILE and name in own):
            refuse_input(out / name, inputs)
    if not is_graded(out):
        check_outputs([out / MANIFEST_FILE], inputs, project)


def _check_folder(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a new or empty folder.")
    if out.resolve() == Path.cwd():
        raise InputError(f"{out} is the working directory. Give --out a folder of its own.")
    others = sorted(path.name for path in out.iterdir() if not path.name.startswith("."))
    if others and not is_graded(out):
        raise InputError(
            f"{out} holds {others[0]}, and is not a graded bundle. "
            "Give --out a new or empty folder."
        )


def _own_files(out: Path, inputs: Sequence[Path] = ()) -> set[str]:
    """Name what an earlier grading wrote in `out` and nobody has edited since."""
    listed = listed_checksums(out) if is_graded(out) else {}
    own = {
        path.name
        for path, sha256 in listed.items()
        if path.parent == out
        and (path.name in (*_ALWAYS_WRITTEN, RUNS_FILE) or _RECORD_NAME.fullmatch(path.name))
        and path.is_file()
        and has_checksum(path, sha256)
    }
    if any(same_file(out / RUNS_FILE, each) for each in inputs):
        own.discard(RUNS_FILE)
    return own | {SUMS_FILE} if listed else own
