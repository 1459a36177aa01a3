"""Read one JSON object from a reply, and recognize it if it also occurs in the graded text."""

import html
import json
import re
from functools import cached_property
from itertools import accumulate
from operator import sub
from typing import Any, NamedTuple

import json5

# The lenient parser is slow, so it reads at most this many characters of one reply.
MOST_LENIENT_CHARACTERS = 20_000
_DEEPEST = 8

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|\w+|\s+|.""", re.DOTALL)
_PYTHON_WORDS = {"None": "null", "True": "true", "False": "false"}
_KEY = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|\w{1,200})\s*:"""
# A quotation mark closes a string only if JSON can continue after it. Otherwise it is text.
_AFTER_VALUE = re.compile(rf"\s*+(?:,\s*+)?(?:\}}|//|/\*)|\s*+,\s*+{_KEY}")
_AFTER_KEY_OR_ELEMENT = re.compile(r"""\s*+(?:[:\]]|,\s*+["'\]])""")
_ESCAPE_OR_QUOTE = re.compile(r"""\\.|["']""", re.DOTALL)

_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])?")
_ENTITY = re.compile(r"&#?\w{1,8};")
_TERM = re.compile(r"[{}]|\w+")


class ConflictingValues(NamedTuple):
    """The values of a key that one object gives twice, differently."""

    first: Any
    second: Any


def strict_object(text: str, start: int) -> tuple[dict[str, Any], int]:
    """Return the object at `start`, with keys in lower case, and its end. Raise ValueError."""
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def lenient_object(text: str, start: int, limit: int) -> tuple[dict[str, Any], int]:
    """Like `strict_object`, for JSON5, Python literals and unescaped quotes within a string.

    The object must close within `limit` characters. Nothing is added to complete it.
    """
    text = text[start : start + limit]
    tokens: list[str] = []
    position = depth = 0
    previous = ""
    while (match := _TOKEN.match(text, position)) and depth <= _DEEPEST:
        token, position = match[0], match.end()
        if token in ("'", '"'):
            closes = _AFTER_VALUE if previous == ":" else _AFTER_KEY_OR_ELEMENT
            token, position = _string(text, match.start(), closes)
        tokens.append(_PYTHON_WORDS.get(token, token))
        previous = previous if token.isspace() else token
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if not depth:
            keys = json5.loads("".join(tokens), strict=False, object_pairs_hook=_lower_keys)
            return keys, start + position
    raise ValueError("the object does not close")


def _string(text: str, start: int, closes: re.Pattern[str]) -> tuple[str, int]:
    """Return the string at `start` with its inner quotes escaped, and its end."""
    quote, pieces, position = text[start], [], start + 1
    for mark in _ESCAPE_OR_QUOTE.finditer(text, position):
        if mark[0] != quote:
            continue
        pieces.append(text[position : mark.start()])
        position = mark.end()
        if closes.match(text, position):
            # An unpaired quote or a key inside suggests quoted JSON, whose end is ambiguous.
            unpaired = quote == '"' and len(pieces) % 2 == 0
            if unpaired or any(piece.lstrip().startswith(":") for piece in pieces[1:]):
                break
            content = f"\\{quote}".join(pieces)
            if quote == "'":  # the caller doubled the backslash of \', which JSON does not have
                content = content.replace(r"\\\'", r"\'")
            return quote + content + quote, position
    raise ValueError("the string has no clear end")


def _lower_keys(pairs: Any) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for name, value in pairs:
        key = name.strip().casefold()
        differs = key in keys and keys[key] != value
        keys[key] = ConflictingValues(keys[key], value) if differs else value
    return keys


# Not strict, so that a string may contain a raw line break.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_lower_keys)


class GradedText:
    """Finds an object in the graded text, whatever its key order, spacing, quotes and escapes.

    It compares terms and parses nothing, so the text need not be valid JSON.
    """

    def __init__(self, text: str) -> None:
        # Most texts have no brace, whether plain or escaped, and so no object.
        self._text = _normalized(text) if any(map(text.__contains__, "{\\&")) else ""

    def contains(self, source: str) -> bool:
        if not self._text:
            return False
        normalized = _normalized(source)
        if not all(key in self._text for key in _TERM.findall(normalized)[:2]):
            return False
        # Equal sums of hashes mean the same terms in any order.
        hashes, sums = _term_hashes(normalized), self._running_sums
        return sum(hashes) in map(sub, sums[len(hashes) :], sums)

    @cached_property
    def _running_sums(self) -> list[int]:
        return list(accumulate(_term_hashes(self._text), initial=0))


def _term_hashes(text: str) -> list[int]:
    return [hash("null" if term == "none" else term) for term in _TERM.findall(text)]


def _normalized(text: str) -> str:
    text = _ESCAPE.sub(lambda m: chr(int(code, 16)) if (code := m[1] or m[2]) else "", text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
    return "".join(_ENTITY.sub(lambda m: html.unescape(m[0]), text).casefold().split())
