"""The checks of a review: the new JDK's, and the base's where they are needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.check.auto.choice import Selections
from rvjdk.check.driver import run_check
from rvjdk.check.executor import Watcher
from rvjdk.check.plan import Job
from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import Probe
from rvjdk.report.diff import diff
from rvjdk.report.model import Report, results_of
from rvjdk.request import ANY_STUB, Request
from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.casefile import AnyCase
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, has_trait, suite_with

_DESCRIBES_A_STUB = Trait.CALLS_DIRECTLY | Trait.FOLLOWS_SECRETS
"""What the page says of a changed stub before the change comes from these suites."""
_LONG = Trait.RUNS_UPSTREAM_TESTS | Trait.JUDGES_FLAGS


@dataclass(frozen=True)
class Side:
    context: Context
    request: Request
    out: Path

    def in_folder(self, suffix: str) -> "Side":
        return replace(self, out=self.out.with_name(f"{self.out.name}-{suffix}"))


@dataclass
class Checks:
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""


def check_both(
    base: Side,
    head: Side,
    selections: Selections,
    changed: Collection[str],
    on_direct_results: Callable[[Sequence[Result]], None] = lambda results: None,
) -> Checks:
    """Upstream's tests and those of the flags take the longest. The base's other tests get the cores left idle.

    `on_direct_results` gets the new JDK's results just before that, once.
    """
    checks, early = Checks(), Selections()

    def find_needs(results: Sequence[Result]) -> Selections:
        return without_absent(needed_of_base(selections, changed, results), results, base.context.early_probe)

    def check_base_directly(results: Sequence[Result]) -> None:
        on_direct_results(results)
        early.update(find_needs([result for result in results if not has_trait(result.suite, _LONG)]))
        checks.bases += _check(base, early)

    def watch(jobs: Sequence[Job], done: Mapping[str, Sequence[Result]]) -> None:
        if not early and only_long_tests_are_left(jobs, done, head.request.workers):
            check_base_directly([result for of_job in done.values() for result in of_job])

    checks.heads += _check(head, selections, watch=watch)
    results = results_of(checks.heads)
    if not early:
        check_base_directly(results)
    checks.unrepeated = explained_by_direct_calls(checks.bases, checks.heads)
    late = find_needs([result for result in results if result not in checks.unrepeated])
    flags = {cpu: {pair for pair in pairs if _is_of_flags(pair[0])} for cpu, pairs in late.items()}
    # These tests look at the switches of all stubs in a check, which must be the same on both sides.
    stubs = _stubs_in(selections, head.request)
    titles = _failed_flag_tests(base.context, stubs, results)
    checks.bases += _check(base.in_folder("options"), flags, stubs=stubs, titles=titles)
    rest = {cpu: pairs - early[cpu] - flags[cpu] for cpu, pairs in late.items()}
    checks.bases += _check(base.in_folder("upstream"), rest)
    return checks


def replay(request: Request, side: Context, profile: Profile, stub: str, case: AnyCase, out: Path) -> Report:
    """A check of one direct call."""
    direct = suite_with(Trait.CALLS_DIRECTLY)
    one = replace(request, suites=(direct,), stubs=(stub,), named=(), profiles=(profile,), selections={})
    return run_check(replace(one, auto=False, replay=case).on_jdk(side.target.jdk.argument, side.spec.source), out)


def needed_of_base(selections: Selections, changed: Collection[str], results: Sequence[Result]) -> Selections:
    """For each profile: the part of its selection that the base must run too, given these results of the new JDK."""
    needed: Selections = {}
    for profile, pairs in selections.items():
        here = [result for result in results if result.profile == profile.name]
        wanted = {(suite, stub) for suite, stub in pairs if has_trait(suite, _DESCRIBES_A_STUB) and stub in changed}
        for fault in (result for result in here if result.is_fault):
            # A crash can lie in a stub that was not being tested.
            is_of_one = (fault.suite, fault.routine) in pairs
            wanted |= {(s, stub) for s, stub in pairs if s == fault.suite and (stub == fault.routine or not is_of_one)}
        # These may have vanished. That a routine of the library is turned off shows in no code made at start-up.
        for absence in (result for result in here if result.is_absence):
            if absence.routine and (absence.routine in changed or registry.is_library(absence.routine)):
                wanted |= {(absence.suite, absence.routine)} & pairs
        needed[profile] = wanted
    return needed


def without_absent(needed: Selections, results: Sequence[Result], probe: Callable[[Profile], Probe]) -> Selections:
    """Where the base lacks a stub, a fault of that stub is new without any test. `probe` asks the base."""

    def is_worth_a_test(profile: Profile, suite: str, stub: str) -> bool:
        if stub == ANY_STUB or registry.is_library(stub):
            return True
        # The base may crash elsewhere too, and a known defect counts as new only beside the base's result.
        faults = [r for r in results if r.is_fault and (r.profile, r.suite) == (profile.name, suite)]
        if any(fault.routine != stub or fault.defect for fault in faults):
            return True
        found = probe(profile)
        is_called = has_trait(suite, Trait.CALLS_FROM_JAVA) and found.is_on_without_stub(stub)
        return bool(found.failure) or stub in found.variants or is_called

    return {cpu: {pair for pair in pairs if is_worth_a_test(cpu, *pair)} for cpu, pairs in needed.items()}


def _failed_flag_tests(context: Context, stubs: tuple[str, ...], results: Sequence[Result]) -> tuple[str, ...]:
    """Their titles. Without any, all are run."""
    failed = {result.test_name for result in results if result.is_fault and _is_of_flags(result.suite)}
    titles = {test.title for test in SUITES[suite_with(Trait.JUDGES_FLAGS)].tests(context, stubs)}
    return tuple(sorted(failed)) if failed <= titles else ()


def explained_by_direct_calls(bases: Sequence[Report], heads: Sequence[Report]) -> list[Result]:
    """The new JDK's failed upstream tests of stubs that newly fail when they are called directly, on that profile."""
    broke = diff(bases, heads).broke
    places = {(r.profile, r.routine) for r in broke if r.routine and has_trait(r.suite, Trait.CALLS_DIRECTLY)}
    return [r for r in results_of(heads) if _is_upstream(r) and r.is_fault and (r.profile, r.routine) in places]


def only_long_tests_are_left(jobs: Sequence[Job], done: Collection[str], workers: int) -> bool:
    """And so few of them that a worker is idle. The base runs `timing` in any case, so that may be left too."""
    left = [job for job in jobs if job.key not in done and not has_trait(job.suite, Trait.FOLLOWS_SECRETS)]
    return 0 < len(left) < workers and all(has_trait(job.suite, _LONG) for job in left)


def _is_upstream(result: Result) -> bool:
    return has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS)


def _is_of_flags(suite: str) -> bool:
    return has_trait(suite, Trait.JUDGES_FLAGS)


def _stubs_in(selections: Selections, request: Request) -> tuple[str, ...]:
    chosen = {stub for pairs in selections.values() for suite, stub in pairs if suite in request.suites}
    return tuple(stub for stub in registry.stubs() if stub in chosen)


def _check(
    side: Side,
    selections: Selections,
    *,
    stubs: tuple[str, ...] | None = None,
    titles: tuple[str, ...] = (),
    watch: Watcher | None = None,
) -> list[Report]:
    """Its report, or none if the selections come to no test."""
    allowed = {cpu: {pair for pair in pairs if pair[0] in side.request.suites} for cpu, pairs in selections.items()}
    chosen = {profile: frozenset(pairs) for profile, pairs in allowed.items() if pairs}
    if not chosen:
        return []
    suites = {suite for pairs in chosen.values() for suite, _ in pairs}
    request = replace(
        side.request.on_jdk(side.context.target.jdk.argument, side.context.spec.source),
        suites=tuple(suite for suite in side.request.suites if suite in suites),
        stubs=_stubs_in(selections, side.request) if stubs is None else stubs,
        named=(),
        profiles=tuple(chosen),
        selections=chosen,
        titles=titles,
    )
    report = run_check(request, side.out, watch=watch)
    return [report] if report.run.planned else []
