"""Upstream's tests: from `--test-root`, or from the Debian source package that matches the JDK."""

import re
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError, unknown
from rvjdk.suites.jtreg import description, groups, spellings, tree
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest
from rvjdk.tools.debian import parts
from rvjdk.tools.jdk import Jdk

_SUITES = ("hotspot/jtreg", "jdk")


def given_root(folder: Path) -> Path:
    """The `test` folder of a JDK tree, given it, the tree or one of its suites; or any other jtreg suite."""
    if not folder.is_dir():
        raise BadInput(f"--test-root {folder}: no such folder")
    folder = folder.resolve()
    for candidate in (folder / "test", folder, *folder.parents[:2]):
        suites = [candidate / suite for suite in _SUITES if (candidate / suite / "TEST.ROOT").is_file()]
        if suites and (folder in suites or candidate not in folder.parents):
            return candidate
    if not (folder / "TEST.ROOT").is_file():
        raise BadInput(f"--test-root {folder} holds no jtreg tests: there is no TEST.ROOT")
    return folder


def _cache_entry(jdk: Jdk) -> Path:
    return cache.root() / "tests" / jdk.source_version


def is_cached(jdk: Jdk) -> bool:
    return _cache_entry(jdk).is_dir()


def matching_root(jdk: Jdk) -> Path:
    """The tests of exactly this JDK's version. Another version's may not even link."""
    if jdk.own_tests is not None and jdk.own_tests.is_dir():
        return given_root(jdk.own_tests)

    def extract(folder: Path) -> None:
        source = parts.fetch("jdk-source", jdk.release, jdk.source_version)
        wanted = [f"*/test/{name}" for name in (*_SUITES, "lib", "jtreg-ext")]
        tar = [
            "tar",
            "--extract",
            "--no-same-owner",
            "--strip-components=1",
            "--wildcards",
            "--no-wildcards-match-slash",
        ]
        with ui.progress("Unpacking upstream's tests"):
            process.check([*tar, "--file", next(source.root.glob("*.orig.tar.*")), *wanted], cwd=folder)

    try:
        return cache.build_once(_cache_entry(jdk), extract) / "test"
    except HarnessError as error:
        advice = "give --test-root with the JDK's source tree"
        if jdk.argument.isdigit() and (part := parts.cached("jre", jdk.release)) and "only in" in str(error):
            advice += f", or remove {part.root.parent} to take Debian's current JDK"
        raise HarnessError(f"no tests match JDK {jdk.version}, so {advice}: {error}") from error


def chosen(jdk: Jdk, root: Path | None, from_groups: list[JtregTest], named: list[str]) -> ChosenTests:
    """The tests of --group and --test, in the tree of --test-root or else in the JDK's own."""
    try:
        root = root or matching_root(jdk)
    except HarnessError as error:
        # The other suites still run, and each jtreg test says why it could not.
        return ChosenTests((*from_groups, *map(JtregTest, named)), why_no_root=str(error))
    tests = [located(root, test) for test in from_groups] + [test for name in named for test in find(root, name)]
    by_path = {test.path: test for test in tests}
    unique = tuple(test for test in by_path.values() if not (test.part and test.file in by_path))
    package = package_at(root)
    return ChosenTests(unique, root, package=package, version=package or _release_of_tree(root.parent))


def _release_of_tree(top: Path) -> str:
    # Importing it loads the whole builder, which a check of Debian's JDK does not need.
    from rvjdk.tools.build.tree import VERSION_FILE

    file = top / VERSION_FILE
    found = re.search(r'(?m)^DEFAULT_VERSION_FEATURE="?(\d+)', tree.read(file)) if file.is_file() else None
    return found[1] if found else ""


def package_at(root: Path) -> str:
    """The version of the source package whose unchanged tests these are, or else nothing."""
    entry = root.parent
    return entry.name if entry.parent == cache.root() / "tests" and cache.is_usable(entry) else ""


def find(root: Path, wanted: str) -> list[JtregTest]:
    """The tests that one `--test` means."""
    found = []
    for name, part in spellings.words(root, wanted):
        tests = _whole_files(root, name)
        found += _with_id(root, tests, part) if part else tests
    return list(dict.fromkeys(found))


def _whole_files(root: Path, name: str) -> list[JtregTest]:
    described = {(root / test.path).resolve(): test for test in groups.described()}
    for file, test in described.items():
        is_ours = file.exists() or not spellings.path_of(root, name)
        if test.name.lower() == name.lower().removesuffix(".java") and is_ours:
            return [test]
    files = spellings.files(root, name, [test.name for test in described.values()])
    relative = [file.relative_to(root) if file.is_relative_to(root) else file for file in files]
    return [described.get(file, JtregTest(str(path))) for file, path in zip(files, relative, strict=True)]


def _with_id(root: Path, tests: list[JtregTest], part: str) -> list[JtregTest]:
    found: list[JtregTest] = []
    offered: list[str] = []
    for test in tests:
        if not (file := root / test.path).is_file():
            raise BadInput(f"--test {test.name}: no such file under {root}")
        source = tree.read(file)
        ids = tree.ids(source, file.suffix)
        offered += ids
        if len(ids) == 1 and part in (*ids, "id0"):
            found.append(test)
        elif part in ids:
            found.append(_one_part(test, source, part))
    if not found:
        raise unknown("id", part, offered)
    return found


def _one_part(test: JtregTest, source: str, part: str) -> JtregTest:
    """It keeps the rules that concern this description."""
    own = replace(test, path=groups.with_part(test.path, part))
    reached = [action.stubs for action in description.actions(own, source)]
    rules = tuple(rule for rule in test.rules if rule.stubs in reached)
    return replace(own, rules=rules) if rules else JtregTest(own.path)


def located(root: Path, test: JtregTest) -> JtregTest:
    """A test of a user's group, whose path may take any form that `--test` takes."""
    if not test.group:
        return test
    found = find(root, test.path)
    if len(found) != 1:
        raise BadInput(f"{test.group}: {test.path} must be one test")
    return replace(test, path=found[0].path)
