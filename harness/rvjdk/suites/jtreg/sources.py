"""Upstream's tests: from `--test-root`, or from the Debian source package that matches the JDK."""

from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError, unknown
from rvjdk.suites.jtreg import groups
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
        if jdk.argument.isdigit() and (part := parts.cached("jdk", jdk.release)) and "only in" in str(error):
            advice += f", or remove {part.root.parent} to take Debian's current JDK"
        raise HarnessError(f"no tests match JDK {jdk.version}: {error}; {advice}") from error


def chosen(jdk: Jdk, root: Path | None, from_groups: list[JtregTest], named: list[str]) -> ChosenTests:
    """The tests of --group and --test, in the tree of --test-root or else in the JDK's own."""
    try:
        root = root or matching_root(jdk)
    except HarnessError as error:
        # The other suites still run, and each jtreg test says why it could not.
        return ChosenTests((*from_groups, *map(JtregTest, named)), why_no_root=str(error))
    tests = [located(root, test) for test in from_groups] + [test for name in named for test in find(root, name)]
    return ChosenTests(tuple({test.path: test for test in tests}.values()), root)


def find(root: Path, wanted: str) -> list[JtregTest]:
    """The tests that `--test` means: a described test's name, a file, or every test below a folder."""
    described = {(root / test.path).resolve(): test for test in groups.described()}
    text = wanted.strip()
    if named := [test for test in described.values() if test.name.lower() == text.lower().removesuffix(".java")]:
        return named
    bases = (root, root.parent, *(root / suite for suite in _SUITES), Path.cwd())
    path = next((found.resolve() for base in bases if (found := base / text).exists()), None)
    if path is None and "/" not in text:
        raise unknown("test", text, [test.name for test in described.values()])
    if path is None:
        raise BadInput(f"--test {text}: no such file under {root}")
    files = [
        file for file in (sorted(path.rglob("*.java")) if path.is_dir() else [path]) if b"@test" in file.read_bytes()
    ]
    if not files or suite_root(files[0]) is None:
        raise BadInput(f"--test {text}: no file with an @test tag and a TEST.ROOT above it")
    relative = [file.relative_to(root) if file.is_relative_to(root) else file for file in files]
    return [described.get(file, JtregTest(str(name))) for file, name in zip(files, relative, strict=True)]


def located(root: Path, test: JtregTest) -> JtregTest:
    """A test of a user's group, whose path may take any form that `--test` takes."""
    if not test.group:
        return test
    found = find(root, test.path)
    if len(found) != 1:
        raise BadInput(f"{test.group}: {test.path} must be one test")
    return replace(test, path=found[0].path)


def suite_root(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / "TEST.ROOT").is_file()), None)
