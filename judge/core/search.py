"""Test text for a pattern with Rust's regex engine, which pydantic ships.

`re` tries every alternative at every position, so a list of words costs it ten times as much.
"""

from collections.abc import Callable

from pydantic_core import SchemaValidator, core_schema


def quick_search(pattern: str) -> Callable[[str | bytes], bool]:
    """Give a test of whether the pattern, which may have no lookaround, occurs in a text.

    It takes ASCII text or valid UTF-8 bytes. On a lone surrogate it would give False.
    """
    schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    return SchemaValidator(schema, core_schema.CoreConfig(cache_strings=False)).isinstance_python
