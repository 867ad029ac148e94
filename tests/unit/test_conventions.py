"""Rules for the package's source that no linter knows."""

import ast
from collections import Counter

import pytest

from paths import ROOT
from rvjdk.suites.registry import SUITES

PACKAGE = ROOT / "harness/rvjdk"
# Strings that are spelt like a suite and name something else: how many there are, by file.
COINCIDENCES = {
    # Parts in tools/debian/parts.toml.
    ("commands/doctor.py", "jtreg"): 1,
    ("commands/doctor.py", "kernel"): 1,
    ("machines/system/image.py", "kernel"): 1,
    ("tools/toolchain.py", "jtreg"): 1,
    # The cache's folder of answers for the jtreg program.
    ("jvm/launcher.py", "jtreg"): 1,
    # A part of a board's answer.
    ("machines/board/description.py", "kernel"): 1,
    # Keys in JSON and TOML files.
    ("review/files.py", "kernel"): 1,
    ("debug/driver.py", "stubs"): 1,
    ("debug/session.py", "stubs"): 1,
    ("mutate/report.py", "proof"): 1,
    ("report/html.py", "stubs"): 1,
    ("request.py", "stubs"): 1,
    ("review/files.py", "timing"): 1,
    # A kind of fault.
    ("results.py", "flags"): 1,
    # Columns' titles.
    ("review/page.py", "proof"): 1,
    ("review/stub_table.py", "proof"): 1,
    ("review/stub_table.py", "timing"): 1,
}
# Parsing the package takes a second.
pytestmark = pytest.mark.xdist_group("conventions")


@pytest.fixture(scope="module")
def modules():
    return {str(file.relative_to(PACKAGE)): ast.parse(file.read_text()) for file in sorted(PACKAGE.rglob("*.py"))}


def find_suite_names(module):
    """Each name and its line, where a string is a name, a list such as "stubs,api", or "--suite=stubs"."""
    nodes = list(ast.walk(module))
    calls = [node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    of_defects = {node for call in calls if call.func.id == "Defect" for node in ast.walk(call)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in of_defects:
            names = node.value.removeprefix("--suite=").split(",")
            if set(names) <= SUITES.keys():
                yield from ((name, node.lineno) for name in names)


def test_no_suite_is_named_outside_its_folder(modules):
    """Ask the registry for a `Trait` instead."""
    found = [
        (file, name, line)
        for file, module in modules.items()
        for name, line in find_suite_names(module)
        if file != "suites/registry.py" and not file.startswith(f"suites/{name}/")
    ]
    counts = Counter((file, name) for file, name, _ in found)
    too_many = counts - Counter(COINCIDENCES)
    assert [f"{file}:{line}: {name}" for file, name, line in found if (file, name) in too_many] == []
    assert not Counter(COINCIDENCES) - counts, "these are gone: take them out of COINCIDENCES"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("if result.suite == 'jtreg': pass", ["jtreg"]),
        ("run('--suite=stubs,api')", ["stubs", "api"]),
        ("Defect(symptoms={'stubs': 'abi: wrong'})", []),
        ("print('the stubs suite', f'{count} stubs')", []),
    ],
)
def test_a_suites_name_is_found(code, names):
    assert [name for name, _ in find_suite_names(ast.parse(code))] == names


def always_raises(statements):
    last = statements[-1] if statements else None
    if isinstance(last, ast.If):
        return always_raises(last.body) and always_raises(last.orelse)
    return isinstance(last, ast.Raise)


def find_swallowed_errors(module):
    """The lines of `contextlib.suppress`, and of each `except` that can go on without a look at its error."""
    for node in ast.walk(module):
        if isinstance(node, ast.ExceptHandler):
            names = {inner.id for line in node.body for inner in ast.walk(line) if isinstance(inner, ast.Name)}
            if node.name not in names and not always_raises(node.body):
                yield node.lineno
        elif {"suppress", "ignore_errors"} & {getattr(node, field, None) for field in ("attr", "name", "arg")}:
            yield node.lineno


def test_no_exception_is_swallowed(modules):
    """Use `swallowed` or `ignoring` from base/log.py."""
    assert [f"{file}:{line}" for file, module in modules.items() for line in find_swallowed_errors(module)] == []


@pytest.mark.parametrize(
    ("handler", "is_swallowed"),
    [
        ("except OSError: pass", True),
        ("except OSError as error: result = None", True),
        ("except OSError:\n if is_final: raise", True),
        ("except OSError: clean_up(); raise", False),
        ("except OSError as error: swallowed(error)", False),
        ("except OSError as error: result = str(error)", False),
        ("finally:\n with contextlib.suppress(OSError): clean_up()", True),
        ("finally:\n from contextlib import suppress as quietly", True),
        ("finally: shutil.rmtree(folder, ignore_errors=True)", True),
    ],
)
def test_a_swallowed_exception_is_found(handler, is_swallowed):
    assert bool(list(find_swallowed_errors(ast.parse(f"try: work()\n{handler}")))) == is_swallowed
