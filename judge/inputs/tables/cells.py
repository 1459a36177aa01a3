"""Read ids, numbers and lists as spreadsheets and people write them."""

import ast
import json
import math
import re
from collections.abc import Iterable
from typing import Any

from judge.inputs.json_text import parse_json

_WHOLE_ID = re.compile(r"(0|-?[1-9]\d*)[.,]0")
_ROUNDED_ID = re.compile(r"\d[.,]\d+[Ee]\+\d\d")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.(\d{0,16}[1-9]|0))?", re.ASCII)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"
}
_FILLER = re.compile(r"^(US)?\$|\$$|USD$|(?<=\d)[\s'’](?=\d{3})")
_QUANTITY = re.compile(r"reward|.*(_usd|_s|tokens|cost|probability)|tokens_.*")
_NO_VALUE = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"})
_BOOLEANS = {"true": True, "false": False}
_LONGEST_PYTHON_LIST = 1_000_000


class Cells(dict[str, Any]):
    """A table's row. Its values are text, as typed, so each field is read for what it means."""

    # The marks that may stand before decimals, where a number such as 1,234 does not show it.
    decimal_marks = "."
    group_marks = ","


def is_quantity(name: str) -> bool:
    return _QUANTITY.fullmatch(name) is not None


def decimal_mark(numbers: Iterable[str]) -> str | None:
    """Give the decimal mark that all the unambiguous numbers use, if they agree."""
    marks = {mark for text in numbers if (mark := _own_mark(_bare(text)))}
    return marks.pop() if len(marks) == 1 else None


def as_name(value: Any) -> str | None:
    if type(value) is not str:
        if isinstance(value, dict | list):
            raise ValueError("it must be text or a number")
        if value is None or value != value:
            return None
        value = str(value)
    text: str = value.strip()
    if "." in text or "," in text:
        if _ROUNDED_ID.fullmatch(text):
            raise ValueError(f"a spreadsheet has rounded it to {text}. Format the column as text")
        if _WHOLE_ID.fullmatch(text):
            return text[:-2]
    return text or None


def as_trial(value: Any) -> int | str | None:
    if type(value) is int and 0 <= value < 10**18:
        return value
    name = as_name(value)
    return int(name) if name and name.isdecimal() and len(name) < 19 else name


def as_amount(value: Any, row: dict[str, Any]) -> float | None:
    if isinstance(value, str):
        value = None if value.strip().lower() in _NO_VALUE else as_number(value, row)
    if value is None or value != value:
        return None
    if type(value) not in (int, float) or not 0 <= value < 1e18:
        raise ValueError(f"{value!r:.40} is not a number from 0 up. Correct it, or leave it empty")
    return float(value)


def as_count(value: Any, row: dict[str, Any]) -> int | None:
    if isinstance(value, str) and _GROUPED[","].fullmatch(value := value.strip()):
        value = as_number(value, row) if value.endswith(",000") else value.replace(",", "")
    amount = as_amount(value, row)
    if amount is not None and not amount.is_integer():
        raise ValueError(f"{value} is not a whole number. If . groups thousands, pass --decimal ,")
    return None if amount is None else int(amount)


def as_number(written: str, row: dict[str, Any]) -> float:
    text = _bare(written)
    mark = _own_mark(text)
    if mark is None and (used := "," if "," in text else "." if "." in text else None):
        table = row if isinstance(row, Cells) else Cells
        if used in table.decimal_marks and used in table.group_marks:
            raise ValueError(f"{written} can be read in two ways. Pass --decimal . or --decimal ,")
        mark = used if used in table.decimal_marks else _other(used)
    if mark is not None:
        whole, point, fraction = text.partition(mark)
        if _GROUPED[_other(mark)].fullmatch(whole):
            whole = whole.replace(_other(mark), "")
        text = whole + (point and ".") + fraction
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        raise ValueError(f"{written!r:.40} is not a number. Write it without a unit")
    return number


def as_list(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        value = as_structure(value) if value.strip() else []
    return tuple(value) if isinstance(value, list) else (value,)


def as_structure(text: str) -> Any:
    """Give the list or object that a cell holds, as JSON or as pandas saves it; or the text."""
    bare = text.strip()
    if bare[:1] + bare[-1:] not in ("[]", "{}"):
        return text
    try:
        return parse_json(bare)
    except ValueError:
        return _python_literal(bare) or text


def as_typed(name: str, text: str, row: Cells) -> Any:
    """Convert a cell of a custom column to its JSON type, unless that would lose information."""
    bare = text.strip()
    if bare.lower() in _BOOLEANS:
        return _BOOLEANS[bare.lower()]
    if _PLAIN_NUMBER.fullmatch(bare) and "." not in bare:
        return int(bare)
    if is_quantity(name) and _NUMBER.fullmatch(re.sub("[.,]", "", _bare(bare))):
        return as_number(bare, row)
    dotted = bare.replace(",", ".") if row.decimal_marks == "," else bare
    if _PLAIN_NUMBER.fullmatch(dotted):
        return float(dotted)
    return as_structure(bare)


def _python_literal(text: str) -> Any:
    # numpy prints ['a' 'b'], which Python would join into one text.
    if len(text) > _LONGEST_PYTHON_LIST or re.search(r"""[^\\,:\[]['"]\s+['"][^,\]]""", text):
        return None
    try:
        return parse_json(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _bare(text: str) -> str:
    return _FILLER.sub("", text.strip()).strip()


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _own_mark(text: str) -> str | None:
    """Give the decimal mark of a number that can be read in only one way."""
    marks = re.findall("[.,]", text)
    if not marks or not _NUMBER.fullmatch(re.sub("[.,]", "", text)):
        return None
    if not _GROUPED[marks[-1]].fullmatch(text):
        return str(marks[-1])
    return _other(marks[-1]) if len(marks) > 1 else None
