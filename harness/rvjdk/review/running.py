"""Runs the checks of a review: the new JDK's, and the base's where they are needed."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rvjdk.base import cache, ui
from rvjdk.check import journal, planner, session
from rvjdk.check.plan import Job, Options, Plan
from rvjdk.intrinsics import registry
from rvjdk.report import files, making
from rvjdk.report.model import Report, results_of
from rvjdk.results import Result, Verdict
from rvjdk.review import judging
from rvjdk.review.scope import Duties
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.registry import SUITES

_REASON = "`rvjdk review` chose the profiles"


@dataclass
class Checks:
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""


def both(
    base: Context,
    head: Context,
    settings: Options,
    duties: Duties,
    changed: Collection[str],
    chores: Callable[[], None],
) -> Checks:
    """Upstream's tests take the longest. The base's other tests and the `chores` get the cores left idle."""
    checks, early = Checks(), Duties()

    def check_base_directly(results: Sequence[Result]) -> None:
        early.update(needed_of_base(duties, changed, [result for result in results if result.suite != "jtreg"]))
        if any(early.values()):
            ui.notice("Checking the base, where its code differs or the new JDK has a fault.")
            checks.bases += filter(None, [_check(base, settings, early)])
        chores()

    def watch(jobs: Sequence[Job], done: Mapping[str, Sequence[Result]]) -> None:
        if not early and only_upstream_is_left(jobs, done, settings.workers):
            check_base_directly([result for own in done.values() for result in own])
            ui.notice("Going on with the new JDK.")

    ui.notice("Checking the new JDK.")
    checks.heads += filter(None, [_check(head, settings, duties, watch)])
    results = results_of(checks.heads)
    if not early:
        check_base_directly(results)
    checks.unrepeated = judging.explained_by_direct_calls(results_of(checks.bases), results)
    late = needed_of_base(duties, changed, [result for result in results if result not in checks.unrepeated])
    late = {profile: duty - early[profile] for profile, duty in late.items()}
    if any(late.values()):
        ui.notice("Checking the base with the upstream tests that the new JDK fails.")
        beside = Context.start(base.spec, base.out.with_name("base-jtreg"), seed=base.seed).with_tests(base.jtreg)
        checks.bases += filter(None, [_check(beside, settings, late)])
    return checks


def needed_of_base(duties: Duties, changed: Collection[str], results: Sequence[Result]) -> Duties:
    """For each profile: the part of its duty that the base must do too, given these results of the new JDK."""
    needed: Duties = {}
    for profile, duty in duties.items():
        here = [result for result in results if result.profile == profile.name]
        # What the page says of a changed stub before the change comes from these two suites.
        own = {(suite, stub) for suite, stub in duty if suite in ("stubs", "timing") and stub in changed}
        for result in filter(judging.is_fault, here):
            # A crash can lie in a stub that was not being tested.
            is_of_one = (result.suite, result.routine) in duty
            own |= {(s, stub) for s, stub in duty if s == result.suite and (stub == result.routine or not is_of_one)}
        # What a change outside the stubs turns off shows in no comparison of start-up code.
        absent = {result.routine for result in here if result.verdict == Verdict.ABSENT}
        needed[profile] = own | {("stubs", stub) for stub in registry.library() if stub in absent} & duty
    return needed


def only_upstream_is_left(jobs: Sequence[Job], done: Collection[str], workers: int) -> bool:
    """And so few of its tests that a worker is idle. The base runs `timing` in any case, so that may be left too."""
    left = [job for job in jobs if job.key not in done and job.suite != "timing"]
    return 0 < len(left) < workers and all(job.suite == "jtreg" for job in left)


def _check(
    context: Context,
    settings: Options,
    duties: Duties,
    watch: Callable[[Sequence[Job], Mapping[str, Sequence[Result]]], None] | None = None,
) -> Report | None:
    """Its report is also written to the context's folder. None if the duties come to no test."""
    pairs = {pair for duty in duties.values() for pair in duty if pair[0] in settings.suites}
    suites = tuple(suite for suite in SUITES if any(suite == own for own, _ in pairs))
    stubs = tuple(stub for stub in registry.stubs() if any(stub == own for _, own in pairs))
    profiles, catalog = [profile for profile, duty in duties.items() if duty & pairs], Catalog()
    if not profiles:
        return None
    arguments = {profile.name: catalog.argument_for(profile) for profile in profiles}
    context = replace(context, cpu_arguments=arguments, probes={}).with_library(stubs)
    plan = Plan(context, replace(settings, suites=suites, stubs=stubs), profiles, cache.key_of(sorted(pairs)), duties)
    plan.reasons = [_REASON]
    planner.complete(plan, profiles, is_quiet=True)
    if not plan.jobs:
        return None
    journal.start(plan, {})
    ended = session.run(plan, [], lambda: None, watch and functools.partial(watch, plan.jobs))
    if ended.interrupted:
        raise KeyboardInterrupt
    report = making.report_of(plan, ended)
    files.write(report)
    return report
