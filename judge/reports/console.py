"""Terminal output in which users' text is only ever text, and progress bars."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from judge.core.base import format_estimate as format_estimate
from judge.grading.running.jobs import OnProgress

# Control characters (escape sequences start with one), bidirectional overrides, non-characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_STYLES = {"pass": "green", "open": "green", "fail": "red", "closed": "red"}


def make_console(*, stderr: bool = False) -> Console:
    """A console without markup or emoji codes, which would rewrite graded text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(value: object) -> str:
    return _UNSAFE.sub("\ufffd", str(value))


def plain(value: object, style: str = "", *, limit: int | None = None) -> Text:
    """Make any value safe to print; with `limit`, as one line of at most that many characters."""
    text = str(value)
    if limit is not None:
        text = " ".join(text.split())
        text = text if len(text) <= limit else text[: limit - 1] + "…"
    return Text(printable(text), style=style)


def status_text(status: str) -> Text:
    return Text(status.replace("_", " "), style=f"bold {_STYLES.get(status, 'yellow')}")


_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_bar(title: str, progress: bool | OnProgress) -> Iterator[OnProgress]:
    """Yield a function of (done, total): the caller's own, a bar's, or one that does nothing."""
    if callable(progress):
        yield progress
        return
    console = make_console(stderr=True)
    if not progress or not (console.is_terminal or console.is_jupyter):
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        updated = 0.0

        def update(done: int, total: int) -> None:
            nonlocal updated
            if (now := time.monotonic()) - updated > _SECONDS_BETWEEN_UPDATES:
                updated = now
                bar.update(task, completed=done, total=total or None)

        yield update
