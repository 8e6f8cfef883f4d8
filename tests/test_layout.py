"""Imports go one way: a part uses only those before it."""

import ast

import pytest

from halluspan.files import PACKAGE

ORDER = [
    "errors", "files", "settings", "data", "text", "progress", "metrics", "io", "datasets",
    "backbone", "features", "probe", "highlight", "page", "result", "detector", "evidence", "batch",
    "report", "experiment", "api", "server", "bench", "cli",
]  # fmt: skip
SOURCES = [path for path in sorted(PACKAGE.rglob("*.py")) if not path.name.startswith("__m")]


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module == "halluspan":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("halluspan."):
            yield node.module.removeprefix("halluspan.")


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_from_those_before_it(part):
    allowed = ORDER[: ORDER.index(part) + 1]
    paths = [p for p in SOURCES if p.relative_to(PACKAGE).parts[0].removesuffix(".py") == part]
    assert paths
    for path in paths:
        assert not {name for name in imported(path) if name.split(".")[0] not in allowed}, path


def test_every_part_has_its_place_and_rays_private_names_have_one():
    parts = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in SOURCES}
    assert parts == {*ORDER, "__init__"}
    assert [p.name for p in SOURCES if b"ray._private" in p.read_bytes()] == ["ray_session.py"]
