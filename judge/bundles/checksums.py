"""Write and check `SHA256SUMS`, in the form that `sha256sum -c` reads."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

SUMS_FILE = "SHA256SUMS"
_GNU_LINE = re.compile(r"(?P<sum>[0-9a-fA-F]{64}) [ *]?(?P<name>.+)")
_BSD_LINE = re.compile(r"SHA256 \((?P<name>.+)\) = (?P<sum>[0-9a-fA-F]{64})")


class Checksums(NamedTuple):
    problems: list[str]
    unlisted: list[Path]


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def bundle_files(folder: Path) -> list[Path]:
    """List what checksums should cover: all but hidden files, which file browsers leave."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path != folder / SUMS_FILE
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def write_checksums(folder: Path, known: Mapping[Path, str] | None = None) -> None:
    sums = {path: (known or {}).get(path) or file_sha256(path) for path in bundle_files(folder)}
    lines = (f"{sha256}  {path.relative_to(folder).as_posix()}\n" for path, sha256 in sums.items())
    (folder / SUMS_FILE).write_bytes("".join(lines).encode())


def has_checksum(path: Path, sha256: str) -> bool:
    """Allow for git's `core.autocrlf`, which changes every line ending of a text file."""
    if file_sha256(path) == sha256:
        return True
    unix, windows = hashlib.sha256(), hashlib.sha256()
    with path.open("rb") as lines:
        for line in lines:
            if b"\0" in line:
                return False
            plain = line.replace(b"\r\n", b"\n")
            unix.update(plain)
            windows.update(plain.replace(b"\n", b"\r\n"))
    return sha256 in (unix.hexdigest(), windows.hexdigest())


def listed_checksums(folder: Path) -> dict[Path, str]:
    """Give each listed file's checksum, unchecked. A folder that is not sealed lists none."""
    try:
        entries = [entry for _, entry in _entries(folder) if entry]
    except OSError:
        return {}
    return {folder / entry["name"]: entry["sum"].lower() for entry in entries}


def check_checksums(folder: Path) -> Checksums:
    problems = []
    listed = set()
    for number, entry in _entries(folder):
        if entry is None:
            problems.append(f"{SUMS_FILE}:{number}: not a checksum and a file name.")
            continue
        name = entry["name"]
        path = folder / name
        listed.add(path)
        if not path.resolve().is_relative_to(folder.resolve()):
            problems.append(f"{SUMS_FILE}:{number}: {name} lies outside the bundle; not read.")
        elif not path.is_file():
            problems.append(f"{name} is listed in {SUMS_FILE} but missing.")
        elif not has_checksum(path, entry["sum"].lower()):
            problems.append(f"{name} does not match its checksum: it changed after sealing.")
    return Checksums(problems, [path for path in bundle_files(folder) if path not in listed])


def _entries(folder: Path) -> Iterator[tuple[int, re.Match[str] | None]]:
    text = (folder / SUMS_FILE).read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            entry = _GNU_LINE.fullmatch(line) or _BSD_LINE.fullmatch(line)
            yield number, None if "\0" in line else entry
