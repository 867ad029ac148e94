"""The upstream tests that the user adds to a review with --test."""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base.errors import BadInput
from rvjdk.check.driver import run_check
from rvjdk.report import gate
from rvjdk.report.diff import Diff, diff
from rvjdk.report.model import Report
from rvjdk.request import UpstreamTests
from rvjdk.review import scope
from rvjdk.review.checks import Checks, Side
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg import sources
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with

_MOST_PROFILES = 3


@dataclass(frozen=True)
class AskedTest:
    name: str
    """As it was given to --test."""
    tests: tuple[str, ...]
    """The paths of the tests that it means, as jtreg writes them."""
    profiles: tuple[str, ...] = ()
    """The names of the CPUs on which the new JDK ran any of them. Without any, the review is incomplete."""
    not_run: tuple[str, ...] = ()
    """Those of `tests` that gave no verdict on any CPU, such as a folder's tests for other platforms."""


@dataclass(frozen=True)
class Wanted:
    root: Path
    by_name: Mapping[str, Sequence[JtregTest]]
    edited: Collection[str] = ()
    """The files of the tests that the branch adds or changes. The base cannot excuse their failures."""

    @property
    def tests(self) -> list[JtregTest]:
        return list({test.path: test for test in itertools.chain(*self.by_name.values())}.values())


@dataclass
class Findings:
    asked: list[AskedTest] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    diff: Diff = field(default_factory=Diff)


def find_tests(names: Sequence[str], root: Path, find_edited: Callable[[Sequence[Path]], Collection[Path]]) -> Wanted:
    by_name = {name: sources.find(root, name) for name in names}
    for name, tests in by_name.items():
        # rvjdk's groups know some tests by name, whether the tree has them or not.
        if missing := [test.file for test in tests if not (root / test.file).is_file()]:
            raise BadInput(f"--test {name}: {root} has no {missing[0]}")
    files = {root / test.file: test.file for tests in by_name.values() for test in tests}
    return Wanted(root, by_name, {files[file] for file in find_edited(list(files))})


def choose_profiles(places: Mapping[str, Sequence[Profile]]) -> list[Profile]:
    """Few CPUs that between them have new code of each changed stub, or else the richest."""
    chosen: list[Profile] = []
    left = [some for some in places.values() if some]
    while left and len(chosen) < _MOST_PROFILES:
        chosen.append(max(itertools.chain(*left), key=lambda cpu: (sum(cpu in s for s in left), len(cpu.extensions))))
        left = [some for some in left if chosen[-1] not in some]
    return chosen or scope.named(scope.RICHEST)


def run_tests(wanted: Wanted, base: Side, head: Side, profiles: Sequence[Profile]) -> Findings:
    """The base runs only what the new JDK fails."""
    found = Findings()
    ran_on: dict[str, set[str]] = {}
    for number, tests in enumerate(_with_distinct_names(wanted.tests), 1):
        report = _check(head.in_folder(f"asked-{number}"), wanted.root, tests, profiles)
        bases = []
        for count, profile in enumerate(profiles, 1):
            failed = {one.test_name for one in report.results if one.is_fault and one.profile == profile.name}
            if again := [test for test in tests if test.name in failed and test.file not in wanted.edited]:
                bases.append(_check(base.in_folder(f"asked-{number}-{count}"), wanted.root, again, [profile]))
        for test in tests:
            ran_on[test.path] = {r.profile for r in report.results if r.test_name == test.name and gate.is_judged(r)}
        found.checks.heads.append(report)
        found.checks.bases += bases
        found.diff = merge(found.diff, diff(bases, [report]))
    for name, meant in wanted.by_name.items():
        paths = tuple(test.path for test in meant)
        hosts = tuple(cpu.name for cpu in profiles if any(cpu.name in ran_on[path] for path in paths))
        found.asked.append(AskedTest(name, paths, hosts, tuple(path for path in paths if not ran_on[path])))
    return found


def merge(main: Diff, added: Diff) -> Diff:
    """Only the faults of `added`: a test of the user's choice need not reach any stub."""
    return replace(
        main,
        broke=[*main.broke, *added.broke],
        already_broken=[*main.already_broken, *added.already_broken],
        unjudged=[*main.unjudged, *added.unjudged],
        unmatched=[*main.unmatched, *added.unmatched],
    )


def _with_distinct_names(tests: Sequence[JtregTest]) -> list[list[JtregTest]]:
    """A result names its test without the folder, so in one check a namesake's failure could excuse another's."""
    namesakes: dict[str, list[JtregTest]] = {}
    for test in tests:
        namesakes.setdefault(test.name, []).append(test)
    return [list(filter(None, turn)) for turn in itertools.zip_longest(*namesakes.values())]


def _check(side: Side, root: Path, tests: Sequence[JtregTest], profiles: Sequence[Profile]) -> Report:
    """Neither --suite nor --stub narrows these tests."""
    request = replace(
        side.request.on_jdk(side.context.target.jdk.argument, side.context.spec.source),
        suites=(suite_with(Trait.RUNS_UPSTREAM_TESTS),),
        stubs=(),
        named=(),
        profiles=tuple(profiles),
        upstream=UpstreamTests(tuple(tests), root=root),
    )
    return run_check(request, side.out)
