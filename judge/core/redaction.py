"""Find credentials in text, and keep them out of what is written."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, cast

from judge.core.search import quick_search

REDACTED = "[REDACTED]"

_SECRET_NAME = r"(?:api[_-]?key|secret(?:[_-]?access)?(?:[_-]?key)?|passw(?:or)?d|(?:access|auth|api|refresh|session|bot)[_-]?token)"  # noqa: E501
# In each pattern, the group is the credential. `sk-SK` is the locale of Slovakia.
_PATTERNS = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]{0,20000}?(?:-----END [A-Z ]{0,40}-----|\Z))",
    r"(?<![\w-])(sk-(?!SK[-_])(?=[\w-]{0,200}[\dA-Z])[\w-]{16,}|[sr]k_(?:live|test)_\w{16,})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,})",
    r"\b(xox[abeprs]-[\w-]{10,}|AIza[\w-]{30,}|(?:hf|gsk|npm)_[A-Za-z0-9]{30,})",
    r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
    r"(?i:\bbearer) +((?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{12,})",
    r"(?i:authorization)[\"']?: *[\"']?Basic +([A-Za-z0-9+/=]{8,})",
    r"://[^\s:/@]{0,200}:([^\s/@]{1,200})@",
    # A digit tells a value from prose, such as "password: required".
    rf"(?i:{_SECRET_NAME}|_token)\\?[\"']? *[:=] *\\?[\"']?"
    r"((?=[^\s\"'\\]{0,200}\d)[^\s\"'\\,;&]{8,})",
)
_CREDENTIAL = re.compile("|".join(_PATTERNS))
# Far quicker than the pattern, and true of all that it or a secret's field name matches.
_has_hint = quick_search(
    "(?i)-----begin|(?:^|[^a-z])sk-|k_live|k_test|akia|asia|gh[pousr]_|github_pat|glpat|xox|aiza"
    "|hf_|gsk_|npm_|eyj|bearer|authorization|://|secret|passw|api.?key|token[^s]"
)
_SECRET_FIELD = re.compile(rf"(?:{_SECRET_NAME}|^authorization)$", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_SECRET = 8
_PLACEHOLDER = re.compile(r"\[REDACTED(:[0-9a-f]{12})?\]")
_WORD = re.compile(r"[a-z]{1,12}")
_LONGEST_GUESSABLE = 20
_NAMES = frozenset({"id", "task_id", "subject", "trial", "rater"})
_PROSE = frozenset({"reasoning", "criteria", "error"})


def may_hold_credentials(text: str | bytes) -> bool:
    """Bytes must be valid UTF-8."""
    is_plain = isinstance(text, bytes) or text.isascii()
    return _has_hint(text if is_plain else cast(str, text).encode(errors="replace"))


def find_credentials(value: Any) -> set[str]:
    """Give the credentials in text or JSON data, to redact them wherever else they are quoted."""
    if isinstance(value, str):
        if not may_hold_credentials(value):
            return set()
        return {match[match.lastindex or 0] for match in _CREDENTIAL.finditer(value)}
    if isinstance(value, Mapping):
        named = {inner for name, inner in value.items() if _is_secret(name, inner)}
        return named | find_credentials(list(value.values()))
    if isinstance(value, list | tuple):
        return set().union(*map(find_credentials, value))
    return set()


def own_keys() -> set[str]:
    """Give the keys in this process's environment."""
    return {
        value
        for name, value in os.environ.items()
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET
    }


def redact(text: str, known: Collection[str] = ()) -> str:
    """Blank what looks like a credential, and each of `known` wherever it stands."""
    return _replace(text, known, _blank)


def redact_data(value: Any, known: Collection[str] = ()) -> Any:
    return _replace_within(value, known, _blank)


def redact_distinctly(value: Any, known: Collection[str] = ()) -> Any:
    """Give each credential its own placeholder, so that values that differed still do."""
    return _replace_within(value, known, _tagged)


def redact_name(name: Any, known: Collection[str] = ()) -> Any:
    """Leave a plain word, such as the subject `postgres`, even if it is also some password."""
    return redact_distinctly(name, [secret for secret in known if not _WORD.fullmatch(secret)])


def redact_row(row: Mapping[str, Any], known: Collection[str] = ()) -> dict[str, Any]:
    """Redact a run, a label or a score, whose values are compared, grouped by and joined on."""
    clean: dict[str, Any] = {}
    for name, value in row.items():
        how = (
            redact_name if name in _NAMES else redact_data if name in _PROSE else redact_distinctly
        )
        clean |= how({name: value}, known)
    return clean


def without_tags(text: str) -> str:
    """Make all placeholders alike, to compare with text that was stored with plain ones."""
    return _PLACEHOLDER.sub(REDACTED, text)


def _replace(text: str, known: Collection[str], placeholder: Callable[[str], str]) -> str:
    def replaced(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        before, after = match.string[match.start() : start], match.string[end : match.end()]
        return before + placeholder(match.string[start:end]) + after

    if may_hold_credentials(text):
        text = _CREDENTIAL.sub(replaced, text)
    if len(text) < _SHORTEST_SECRET:
        return text
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET and secret in text:
            text = text.replace(secret, placeholder(secret))
    return text


def _replace_within(value: Any, known: Collection[str], placeholder: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return _replace(value, known, placeholder)
    if isinstance(value, Mapping):
        return {
            redact_name(str(name), known): placeholder(inner)
            if _is_secret(name, inner)
            else _replace_within(inner, known, placeholder)
            for name, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_replace_within(inner, known, placeholder) for inner in value]
    return value


def _is_secret(name: object, value: object) -> bool:
    return isinstance(value, str) and value != "" and _SECRET_FIELD.search(str(name)) is not None


def _blank(secret: str) -> str:
    return REDACTED


@lru_cache(maxsize=4096)
def _tagged(secret: str) -> str:
    """The tag is the same in every bundle, so that they still pair up by task."""
    if _PLACEHOLDER.fullmatch(secret):
        return secret
    rounds = 20_000 if len(secret) <= _LONGEST_GUESSABLE else 1  # slows a search for passwords
    tag = hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), b"judge", rounds)
    return f"[REDACTED:{tag.hex()[:12]}]"
