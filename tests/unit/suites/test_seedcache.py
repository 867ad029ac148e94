"""The key of the cached cases covers all that makes them."""

import ast
import importlib.metadata
import shutil
import sys

import pytest

from rvjdk.base import resources
from rvjdk.suites import seedcache

# Files, errors and processes; the host's javac; what a maker says of a stub's code or CPU; a run's settings;
# and what only a specification uses.
MAKE_NO_CASE = (
    "rvjdk.base",
    "rvjdk.tools",
    "rvjdk.riscv.analysis",
    "rvjdk.riscv.profiles",
    "rvjdk.suites.context",
    "rvjdk.terms",
)
DISTRIBUTIONS = {"Crypto": "pycryptodome"}


def _imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _is_covered(name):
    top = name.partition(".")[0]
    if top == "rvjdk":
        return seedcache.is_maker(name) or name.startswith(MAKE_NO_CASE)
    return top in sys.stdlib_module_names or DISTRIBUTIONS.get(top, top.replace("_", "-")) in seedcache.LIBRARIES


def test_the_makers_import_nothing_that_the_key_leaves_out():
    modules = {
        ".".join(file.relative_to(resources.PACKAGE.parent).with_suffix("").parts): file
        for file in resources.PACKAGE.rglob("*.py")
    }
    used = {(module, name) for module, file in modules.items() if seedcache.is_maker(module) for name in _imports(file)}
    assert len(used) > 500
    assert [(module, name) for module, name in sorted(used) if not _is_covered(name)] == []


@pytest.mark.parametrize(
    ("file", "counts"),
    [("intrinsics/aes.py", True), ("suites/stubs/wire.py", True), ("suites/stubs/judge.py", False)],
)
def test_only_an_edit_to_a_maker_changes_the_key(file, counts, tmp_path, monkeypatch):
    for folder in ("intrinsics", "suites", "riscv/decoder"):
        shutil.copytree(resources.PACKAGE / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    before = seedcache.makers_key()
    monkeypatch.setattr(resources, "PACKAGE", tmp_path)
    (tmp_path / file).write_text("")
    assert (seedcache.makers_key.__wrapped__() != before) == counts


def test_another_version_of_a_library_changes_the_key(monkeypatch):
    before = seedcache.makers_key()
    monkeypatch.setattr(importlib.metadata, "version", lambda _: "0")
    assert seedcache.makers_key.__wrapped__() != before


def test_what_other_code_builds_does_not_outlive_any_edit(tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path))
    before = seedcache.entry(1, "name", lambda folder: (folder / "file").touch())
    monkeypatch.setattr(resources, "source_key", lambda: "edited")
    assert seedcache.entry(1, "name", lambda folder: (folder / "file").touch()) != before
