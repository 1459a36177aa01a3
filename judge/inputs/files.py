"""Open a user's file as text or as an archive, within the limits of docs/formats.md."""

import gzip
import io
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, AnyStr, NamedTuple, TextIO

from judge.core.errors import InputError

MAX_ROW = 200_000_000  # characters: some 50 million tokens
MAX_DOCUMENT = 500_000_000  # for what cannot be streamed: a JSON file, a workbook
MAX_EMPTY_ROWS = 2_000_000  # in a run; a spreadsheet may save a million
MAX_EXPANSION = 250
EXPANDS_FREELY = 100_000_000  # bytes
_BLOCK = 65_536  # bytes read at a time


class InputRow(NamedTuple):
    """One record of a file, and where it stands."""

    place: str  # "file:line"; "file:#3" where records have no lines of their own
    values: dict[str, Any]


class NotRows(InputError):
    """A valid file that holds something other than rows, such as a manifest."""


def numbered(file: Path | str, entries: Iterable[Any]) -> Iterator[InputRow]:
    """Give each entry of a JSON list its place."""
    return (InputRow(f"{file}:#{number}", entry) for number, entry in enumerate(entries, 1))


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        with path.open("rb") as raw:
            packed = path.suffix.lower() == ".gz"
            stream = io.BufferedReader(_Gunzipped(path, raw)) if packed else raw
            with _decoded(stream, encoding) as text:
                yield text
    except UnicodeError:
        raise InputError(
            f"{path}: the file is not {encoding or 'UTF-8'}. Save it as UTF-8, or name its "
            "encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a whole gzip file. Compress or copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def lines_of(path: Path, text: TextIO) -> Iterator[str]:
    return _checked(path, iter(partial(text.readline, MAX_ROW + 1), ""), "\ufeff")


def utf8_lines(path: Path, text: TextIO, encoding: str | None) -> Iterator[bytes]:
    """Give the lines as bytes: as text, a long one with a single emoji is four times the size."""
    if encoding:
        return (line.encode() for line in lines_of(path, text))
    read, finish_line = text.buffer.read, text.buffer.readline
    blocks = iter(lambda: read(_BLOCK) + finish_line(MAX_ROW + 1), b"")
    lines = chain.from_iterable(block.splitlines(keepends=True) for block in blocks)
    return _checked(path, lines, BOM_UTF8)


def _checked(path: Path, lines: Iterator[AnyStr], byte_order_mark: AnyStr) -> Iterator[AnyStr]:
    empty = 0
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ROW:
            raise row_too_long(f"{path}:{number}")
        empty = empty + 1 if line.isspace() else 0
        if empty > MAX_EMPTY_ROWS:
            raise InputError(f"{path}:{number}: over {MAX_EMPTY_ROWS:,} empty lines. Remove them.")
        # Files that were joined end to end keep each one's byte-order mark.
        yield line.removeprefix(byte_order_mark)


def row_too_long(place: str) -> InputError:
    return InputError(f"{place}: a row may hold at most {MAX_ROW:,} characters. Shorten it.")


@contextmanager
def open_archive(path: Path, noun: str) -> Iterator[Any]:
    """Give a ZipFile. It reads no more of a member than the size that was checked here."""
    if sys.version_info >= (3, 14):  # Inspect compresses with Zstandard
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            expanded = sum(member.file_size for member in archive.infolist())
            _check_expansion(path, expanded, path.stat().st_size)
            yield archive
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError):
        raise InputError(
            f"{path}: not {noun}, or a damaged or password-protected one. Save or copy it again."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def _decoded(stream: Any, encoding: str | None) -> TextIO:
    try:
        return io.TextIOWrapper(stream, encoding or "utf-8-sig")
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding. Try cp1252.") from None


def _check_expansion(path: Path, expanded: int, packed: int) -> None:
    if expanded > max(EXPANDS_FREELY, MAX_EXPANSION * packed):
        raise InputError(
            f"{path}: it expands to over {MAX_EXPANSION} times its size. "
            "If that is meant, pass its rows as plain JSONL or CSV."
        )


class _Gunzipped(io.RawIOBase):
    def __init__(self, path: Path, raw: io.BufferedReader) -> None:
        self._path = path
        self._raw = raw
        self._stream = gzip.GzipFile(fileobj=raw)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        _check_expansion(self._path, self._stream.tell(), self._raw.tell())
        return self._stream.readinto(buffer)
