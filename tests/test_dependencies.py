"""What the package imports, it declares: the tests' own tools must not hide a missing library."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Modules that a distribution of another name provides, or requires.
PROVIDED_BY = {
    "backports": "backports_zstd",
    "dateutil": "python_dateutil",
    "markupsafe": "jinja2",
    "pydantic_core": "pydantic",
    "starlette": "fastapi",
    "yaml": "pyyaml",
}
# `compression` is standard from Python 3.14, and only Inspect loads the module that imports it.
NOT_INSTALLED_BY_US = {"judge", "compression", "inspect_ai"}


def imported_modules():
    for path in (ROOT / "judge").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {
        re.sub(r"[-.]", "_", re.match(r"[\w.-]+", requirement)[0].lower())
        for group in groups
        for requirement in group
    }
    packages = {module.partition(".")[0] for module in imported_modules()}
    libraries = packages - sys.stdlib_module_names - NOT_INSTALLED_BY_US
    assert {PROVIDED_BY.get(name, name) for name in libraries} - declared == set()
