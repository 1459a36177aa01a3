"""Warn of content that will not reach a judge as it was recorded."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from judge.core.item import Item
from judge.inputs.messages import read_steps
from judge.inputs.messages.images import images_in
from judge.inputs.messages.trajectory import UNREAD

log = logging.getLogger("judge")

_MOST_WARNINGS = 10
_OTHER_MEDIA = frozenset({"[audio]", "[input_audio]", "[video]", "[file]", "[document]"})


def warn_of_unread(items: Iterable[Item]) -> Iterator[Item]:
    """Pass items on. After the last, give one warning for each kind of content."""
    counts: Counter[str] = Counter()
    first: dict[str, str] = {}
    for item in items:
        for kind in unread_content(item) if item.extra or item.trajectory is not None else ():
            counts[kind] += 1
            first.setdefault(kind, item.source or item.id)
        yield item
    for kind, count in counts.most_common(_MOST_WARNINGS):
        runs = "1 run" if count == 1 else f"{count:,} runs"
        log.warning("%s (%s; see %s).", kind, runs, first[kind])


def warn_now(items: Iterable[Item]) -> None:
    deque(warn_of_unread(items), maxlen=0)


def unread_content(item: Item) -> Iterator[str]:
    if isinstance(listed := item.extra.get(UNREAD), list):
        yield from (f"Not read: {kind!s:.100}" for kind in listed)
    steps = read_steps(item.trajectory) if item.trajectory is not None else []
    if any(step.unknown_shape for step in steps):
        yield "Steps of an unknown shape are shown as JSON, and never count as tool calls"
    if any(step.text in _OTHER_MEDIA for step in steps):
        yield "Audio, video and attached files are shown only as [audio], [file] and the like"


def item_images(item: Item, fields: Iterable[str]) -> list[str]:
    found: list[str] = []
    for name in fields:
        if name == "trajectory":
            found += (image for step in read_steps(item.trajectory) for image in step.images)
        else:
            found += images_in(item.field(name))
    return found
