"""From what a user gives to `--test`, in jtreg's or `make test`'s words, to the files that it means."""

import fnmatch
import functools
import glob
import re
from collections.abc import Collection
from pathlib import Path

from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.log import ignoring
from rvjdk.suites.jtreg import tree
from rvjdk.suites.jtreg.testgroups import SuiteGroups

_MOST_CANDIDATES = 8


def words(root: Path, typed: str) -> list[tuple[str, str]]:
    """Each name in it, with the id after its `#`. `make test` takes several, with spaces between."""
    text = typed.strip()
    if path_of(root, text):
        return [(text, "")]
    text = text.removeprefix("TEST=").strip("\"' ")
    if not text:
        raise BadInput("--test needs a test, a folder, a pattern or one of jtreg's groups")
    names = [text] if path_of(root, _split(text)[0]) else text.split()
    for name in names:
        if kind := re.match(r"(gtest|micro|special):", name):
            raise BadInput(f"--test {name}: rvjdk runs jtreg tests, not {kind[1]} ones")
    return list(map(_split, names))


def _split(word: str) -> tuple[str, str]:
    word = word.removeprefix("jtreg:")
    found = re.fullmatch(r"(.+)#([\w-]+)", word)
    return (found[1], found[2]) if found else (word, "")


def path_of(root: Path, name: str) -> Path | None:
    # A name may be too long for a path, or start with a ~ that is nobody's home.
    with ignoring(OSError, RuntimeError):
        paths = (base / Path(name).expanduser() for base in _bases(root))
        return next((path.resolve() for path in paths if name and path.exists()), None)
    return None


def _bases(root: Path) -> list[Path]:
    return [root, root.parent, *tree.suites(root), Path.cwd()]


def files(root: Path, name: str, other_names: Collection[str]) -> list[Path]:
    """The tests of a path, a group, a pattern or a file's name. `other_names` are for suggesting one."""
    if path := path_of(root, name):
        found = tree.sources_in(path)
    elif ":" in name:
        found = _of_qualified_group(root, name)
    elif re.search(r"[*?[]", name):
        found = _matching(root, name)
    else:
        found = _of_bare_name(root, name, other_names)
    tests = [file for file in found if tree.is_test(file) and tree.suite_root(file)]
    if not tests:
        raise BadInput(f"--test {name}: no file with an @test tag and a TEST.ROOT above it")
    return tests


def _of_qualified_group(root: Path, name: str) -> list[Path]:
    """`:tier1` is that group of every suite. Before the colon goes a suite's path, or `hotspot`."""
    place, _, group = name.rpartition(":")
    suites = tree.suites(root)
    if place:
        by_name = {"hotspot" if suite.match("hotspot/jtreg") else suite.name: suite for suite in suites}
        suite = by_name.get(place.strip("/").removeprefix("test/")) or path_of(root, place)
        if suite is None or not (suite / "TEST.ROOT").is_file():
            raise unknown("test suite", place, by_name)
        suites = [suite]
    defined = list(map(SuiteGroups, suites))
    if not (names := [name for groups in defined for name in groups.entries]):
        raise BadInput(f"--test {name}: no TEST.ROOT in {suites[0] if place else root} defines any group")
    if group not in names:
        raise _not_among("jtreg group", group, names, "see the suite's TEST.groups")
    return _of_group(defined, group)


def _of_group(defined: list[SuiteGroups], group: str) -> list[Path]:
    return [file for groups in defined for file in sorted(groups.files(group))]


def _all_sources(root: Path) -> list[Path]:
    return [file for suite in tree.suites(root) for file in tree.sources_in(suite)]


def _matching(root: Path, pattern: str) -> list[Path]:
    """A pattern without a slash is for the files' names, in any folder."""
    if "/" in pattern:
        # Path.glob takes no absolute pattern, and no ** inside a name.
        expand = functools.partial(glob.glob, pattern, recursive=True)
        paths = [base / path for base in _bases(root) for path in expand(root_dir=base)]
        found = sorted({file for path in paths for file in tree.sources_in(path.resolve())})
    else:
        matches = re.compile(fnmatch.translate(pattern)).match
        found = [file for file in _all_sources(root) if matches(file.name) or matches(file.stem)]
    if not found:
        raise BadInput(f"--test {pattern}: no such file under {root}")
    return found


def _of_bare_name(root: Path, name: str, other_names: Collection[str]) -> list[Path]:
    """A group of any suite, or the one test whose path ends so."""
    defined = list(map(SuiteGroups, tree.suites(root)))
    group_names = [name for groups in defined for name in groups.entries]
    if name in group_names:
        return _of_group(defined, name)
    everything = _all_sources(root)
    endings = tuple(f"/{name}{suffix}" for suffix in ("", *tree.SUFFIXES))
    lowered = tuple(ending.lower() for ending in endings)
    alike = [file for file in everything if str(file).lower().endswith(lowered) and tree.is_test(file)]
    found = [file for file in alike if str(file).endswith(endings)] or alike
    if len(found) > 1:
        shown = [str(file.relative_to(root)) for file in found[:_MOST_CANDIDATES]]
        more = ", ..." if len(found) > len(shown) else ""
        raise BadInput(f"--test {name} could be {len(found)} tests, so name one: {', '.join(shown)}{more}")
    if found:
        return found
    if "/" in name:
        raise BadInput(f"--test {name}: no such file under {root}")
    stem = name.removesuffix(".java")
    stems = {file.stem for file in everything} - {stem}
    raise _not_among("test", stem, [*other_names, *group_names, *sorted(stems)], f"no test or group in {root} has it")


def _not_among(what: str, name: str, choices: list[str], hint: str) -> BadInput:
    """There are too many choices to list."""
    error = unknown(what, name, choices)
    return error if str(error).endswith("?") else BadInput(f"unknown {what} {name!r}: {hint}")
