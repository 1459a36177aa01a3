"""Make an Item from one row."""

from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import Any
from unicodedata import normalize

from judge.core.base import digest
from judge.core.errors import InputError
from judge.core.item import Failure, Item, ReadOptions
from judge.inputs.files import InputRow
from judge.inputs.messages import is_message
from judge.inputs.messages.conversation import question_and_answer, users_words
from judge.inputs.tables import cells
from judge.inputs.tables.aliases import squashed
from judge.inputs.tables.cells import Cells
from judge.inputs.tables.columns import Layout, dig
from judge.inputs.tools import harness_run
from judge.inputs.usage import USAGE_FIELDS, read_usage


def _as_reference(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _structured(value: Any) -> Any:
    return (cells.as_structure(value) or None) if isinstance(value, str) else value


_PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "task_id", "subject"), cells.as_name),
    **dict.fromkeys(("output", "output_a", "output_b"), lambda value: value),
    "input": lambda value: None if value == "" else value,
    "trial": cells.as_trial,
    "reference": _as_reference,
    "references": lambda value: cells.as_list(value) or None,
    "contexts": cells.as_list,
    **dict.fromkeys(("trajectory", "failure"), _structured),
}
# These also take the row, whose table decides what a comma means.
_NUMBER_PARSERS: dict[str, Callable[[Any, dict[str, Any]], Any]] = {
    **dict.fromkeys(("cost_usd", "wall_time_s"), cells.as_amount),
    **dict.fromkeys(("tokens_in", "tokens_out"), cells.as_count),
}
_ASKED = "asked"  # stands for a conversation's input in naming its task
_CRASHED = frozenset({"error", "errored", "timeout", "timed_out", "crashed"})
_NO_ERROR = frozenset({"", "0", "-", "no", "false", "none", "null", "nan", "na", "n/a"})
_SCORING_STAGES = frozenset({"scoring", "grading", "evaluation", "verification", "judge"})


def made_up_id(place: str) -> str:
    return place.replace("\\", "/").rpartition("/")[2]


def item_fields(row: InputRow, layout: Layout, options: ReadOptions) -> dict[str, Any]:
    """Give the keyword arguments of an Item, for the fields that the row records."""
    values = row.values
    fields: dict[str, Any] = {}
    column = ""
    try:
        for field, column in layout.fields.items():
            value = values[column] if column in values else dig(values, column)
            if value is None:
                continue
            if field in _PARSERS:
                value = _PARSERS[field](value)
            else:
                value = _NUMBER_PARSERS[field](value, values) if field in _NUMBER_PARSERS else None
            if value is not None:
                fields[field] = value
        extra = fields["extra"] = {}
        table = values if isinstance(values, Cells) else None
        for name, column in layout.extra.items():
            value = values[column] if column in values else dig(values, column)
            if table and isinstance(value, str):
                value = cells.as_typed(name, value, table) if value.strip() else None
            if value is not None:
                _put(extra, name, value, nest=table is not None)
        if "trajectory" in fields and (run := harness_run(row.place, fields["trajectory"])):
            column = layout.fields["trajectory"]  # for the message of an invalid value
            _add_harness_run(fields, run)
        for column, usage in list(extra.items()) if extra else ():
            if isinstance(usage, dict) and squashed(column) in USAGE_FIELDS:
                for name, amount in read_usage(usage, values).items():
                    (fields if name in _NUMBER_PARSERS else extra).setdefault(name, amount)
    except ValueError as invalid:
        raise InputError(f"{row.place}: `{column}`: {invalid}.") from None
    if "reference" in fields:
        one, others = fields.pop("reference"), fields.get("references", ())
        fields["references"] = others if one in others else (one, *others)
    if extra or "failure" in fields:
        fields["failure"] = _failure(fields, extra)
    if isinstance(fields.get("trajectory"), list):
        _add_conversation(fields, options)
    return fields


def as_item(place: str, fields: dict[str, Any]) -> Item:
    if "id" not in fields:
        fields["id"] = made_up_id(place)
    if "task_id" not in fields:
        asked = fields.pop(_ASKED, fields.get("input"))
        fields["task_id"] = fields["id"] if asked is None else task_of(asked)
    fields.pop(_ASKED, None)
    fields["source"] = place
    # As `Item(**fields)`, in two thirds of the time.
    item: Item = Item.__pydantic_validator__.validate_python(fields)
    return item


def _put(extra: dict[str, Any], name: str, value: Any, *, nest: bool) -> None:
    """A table writes an object as columns such as `metrics.cost_usd`."""
    outer, _, inner = name.partition(".")
    if nest and outer and inner and isinstance(extra.setdefault(outer, {}), dict):
        _put(extra[outer], inner, value, nest=inner.count(".") < 10)
    else:
        extra[name] = value


def _add_harness_run(fields: dict[str, Any], run: dict[str, Any]) -> None:
    """Replace the trajectory with its standard form, and fill in the row's missing fields."""
    fields["trajectory"] = run["trajectory"]
    for name, value in run.items():
        if name in _PARSERS:
            value = _PARSERS[name](value)
        elif name in _NUMBER_PARSERS:
            value = _NUMBER_PARSERS[name](value, run)
        else:
            fields["extra"].setdefault(name, value)
            continue
        if value is not None:
            fields.setdefault(name, value)


def _failure(fields: dict[str, Any], extra: dict[str, Any]) -> Failure | None:
    said = fields.get("failure") or extra.get("failure") or extra.get("error")
    status = extra.get("status")
    crashed = isinstance(status, str) and status.lower() in _CRASHED
    if not (said or crashed or "failure_stage" in extra):
        return None
    details = said if isinstance(said, dict) else {"message": said}
    stage = str(details.get("stage") or extra.get("failure_stage") or "").strip().lower()
    if stage in _NO_ERROR:
        # With no stage named, only a run that left nothing to grade is taken to have crashed.
        left = (fields.get("output"), fields.get("output_a"), fields.get("output_b"))
        answered = any(answer not in (None, "") for answer in left)
        solved = extra.get("completed") or extra.get("reward")
        if answered or solved or (not crashed and str(said).strip().lower() in _NO_ERROR):
            return None
    return Failure(
        stage="scoring" if stage in _SCORING_STAGES else "execution",
        kind=str(details.get("type") or details.get("kind") or (status if crashed else "")),
        message=str(details.get("message") or details.get("message_sanitized") or ""),
    )


def task_of(question: Any) -> str:
    return _hash_of(digest(question) if isinstance(question, (dict, list)) else str(question))


@lru_cache(maxsize=1)  # a task's trials usually follow one another
def _hash_of(text: str) -> str:
    # Spacing and Unicode form differ with the tool that saved the text, not with the task.
    text = normalize("NFC", text).strip()
    if "  " in text or not text.isprintable():  # of all white space, only a space is printable
        text = " ".join(text.split())
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _add_conversation(fields: dict[str, Any], options: ReadOptions) -> None:
    """A bare chat holds its own input and output, and Anthropic's keeps `system` beside it."""
    messages = fields["trajectory"]
    if not messages or not is_message(messages[0]):
        return
    if messages[0]["role"] != "system" and (system := fields["extra"].get("system")):
        fields["trajectory"] = [{"role": "system", "content": system}, *messages]
    if "input" in fields and "output" in fields:
        return
    found = question_and_answer(messages, whole_run=options.whole_runs)
    if (
        "input" in found
        and fields.keys().isdisjoint(("input", "task_id"))
        and not options.whole_runs
    ):
        fields[_ASKED] = users_words(messages)
    for name, content in found.items():
        fields.setdefault(name, content)
