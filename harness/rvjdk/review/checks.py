"""The checks of a review: the new JDK's, and the base's where they are needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.check.auto.choice import Selections
from rvjdk.check.driver import run_check
from rvjdk.check.executor import Watcher
from rvjdk.check.plan import Job
from rvjdk.intrinsics import registry
from rvjdk.report.diff import diff
from rvjdk.report.model import Report, results_of
from rvjdk.request import Request
from rvjdk.results import Result
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

_DESCRIBES_A_STUB = Trait.CALLS_DIRECTLY | Trait.FOLLOWS_SECRETS
"""What the page says of a changed stub before the change comes from these suites."""


@dataclass(frozen=True)
class Side:
    request: Request
    out: Path


@dataclass
class Checks:
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""


def check_both(
    base: Side, head: Side, selections: Selections, changed: Collection[str], measure: Callable[[], None]
) -> Checks:
    """Upstream's tests take the longest. The base's other tests, and then `measure`, get the cores left idle."""
    checks, early = Checks(), Selections()

    def check_base_directly(results: Sequence[Result]) -> None:
        early.update(needed_of_base(selections, changed, [result for result in results if not _is_upstream(result)]))
        if any(early.values()):
            ui.notice("Checking the base, where its code differs or the new JDK has a fault.")
            checks.bases += _check(base, early)
        measure()

    def watch(jobs: Sequence[Job], done: Mapping[str, Sequence[Result]]) -> None:
        if not early and only_upstream_is_left(jobs, done, head.request.workers):
            check_base_directly([result for of_job in done.values() for result in of_job])
            ui.notice("Going on with the new JDK.")

    ui.notice("Checking the new JDK.")
    checks.heads += _check(head, selections, watch)
    results = results_of(checks.heads)
    if not early:
        check_base_directly(results)
    checks.unrepeated = explained_by_direct_calls(checks.bases, checks.heads)
    late = needed_of_base(selections, changed, [result for result in results if result not in checks.unrepeated])
    late = {profile: pairs - early[profile] for profile, pairs in late.items()}
    if any(late.values()):
        ui.notice("Checking the base with the upstream tests that the new JDK fails.")
        checks.bases += _check(replace(base, out=base.out.with_name(f"{base.out.name}-upstream")), late)
    return checks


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


def explained_by_direct_calls(bases: Sequence[Report], heads: Sequence[Report]) -> list[Result]:
    """The new JDK's failed upstream tests of stubs that newly fail when they are called directly, on that profile."""
    broke = diff(bases, heads).broke
    places = {(r.profile, r.routine) for r in broke if r.routine and has_trait(r.suite, Trait.CALLS_DIRECTLY)}
    return [r for r in results_of(heads) if _is_upstream(r) and r.is_fault and (r.profile, r.routine) in places]


def only_upstream_is_left(jobs: Sequence[Job], done: Collection[str], workers: int) -> bool:
    """And so few of its tests that a worker is idle. The base runs `timing` in any case, so that may be left too."""
    left = [job for job in jobs if job.key not in done and not has_trait(job.suite, Trait.FOLLOWS_SECRETS)]
    return 0 < len(left) < workers and all(map(_is_upstream, left))


def _is_upstream(part: Result | Job) -> bool:
    return has_trait(part.suite, Trait.RUNS_UPSTREAM_TESTS)


def _check(side: Side, selections: Selections, watch: Watcher | None = None) -> list[Report]:
    """Its report, or none if the selections come to no test."""
    allowed = {cpu: {pair for pair in pairs if pair[0] in side.request.suites} for cpu, pairs in selections.items()}
    chosen = {profile: frozenset(pairs) for profile, pairs in allowed.items() if pairs}
    if not chosen:
        return []
    suites, stubs = map(set, zip(*frozenset().union(*chosen.values()), strict=True))
    request = replace(
        side.request,
        suites=tuple(suite for suite in side.request.suites if suite in suites),
        stubs=tuple(stub for stub in registry.stubs() if stub in stubs),
        named=(),
        profiles=tuple(chosen),
        selections=chosen,
    )
    report = run_check(request, side.out, watch=watch)
    return [report] if report.run.planned else []
