"""Fills in a plan: probes the profiles, lays out the jobs, and explains absent stubs."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.check import prospects, sharing
from rvjdk.check.plan import Job, Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, probe
from rvjdk.jvm.target import STARTUP_TIMEOUT, known_flags
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs
from rvjdk.suites.protocol import Run, Sharing, Suite, SuiteTest
from rvjdk.suites.registry import SUITES

# The workers end at about the same time if they start with the long tests.
_LONGEST_FIRST = ("jtreg", "api", "flags", "stubs")


def complete(plan: Plan, jtreg_profiles: Sequence[Profile]) -> None:
    """Do all that needs the network or shows progress here, so that the workers only run tests."""
    context, chosen = plan.context, plan.options.stubs or tuple(registry.default())
    userstubs.vet(chosen, context.seed)
    known_flags(context.target)
    guestcode.agent()
    everywhere = list({profile.name: profile for profile in (*plan.profiles, *jtreg_profiles)}.values())
    _probe_all(plan, context.probe, everywhere, "Asking the JDK for its stubs")
    userstubs.require_switches(context.target, {s for profile in everywhere for s in context.present(profile, chosen)})
    for name in dict.fromkeys([*_LONGEST_FIRST, *SUITES]):
        for test in SUITES[name].tests(context, chosen) if name in plan.options.suites else ():
            plan.jobs += _jobs(plan, SUITES[name], test, jtreg_profiles if name == "jtreg" else plan.profiles)
    # Jobs that borrow come late, when the runs that they would wait for, or boot another guest for, are done.
    if context.target.machine.backend == "system":
        plan.jobs.sort(key=lambda job: (len(job.profile.extensions), job.suite != "stubs"))
    else:
        plan.jobs.sort(key=lambda job: all(run.profile != job.profile for run in job.runs))
    plan.profiles = everywhere
    _explain_absences(plan)


def _probe_all(plan: Plan, ask: Callable[[Profile], Probe], profiles: Iterable[Profile], title: str) -> None:
    distinct = list(dict.fromkeys(profiles))
    with ThreadPool(plan.options.workers) as pool, ui.progress(title, len(distinct)) as update:
        for done, _ in enumerate(pool.imap_unordered(ask, distinct), 1):
            update(done)


def _leaders(plan: Plan, profiles: Sequence[Profile], stubs: Sequence[str]) -> dict[Profile, Profile]:
    return sharing.leaders(
        profiles, plan.context.probes, stubs, is_strict=plan.context.target.machine.emulator.is_strict
    )


def _jobs(plan: Plan, suite: Suite, test: SuiteTest, profiles: Sequence[Profile]) -> Iterator[Job]:
    if suite.sharing == Sharing.EACH_STUB:
        yield from _jobs_that_share_stubs(plan, suite, test, profiles)
        return
    is_shared = suite.sharing == Sharing.WHOLE_TEST
    leaders = _leaders(plan, profiles, test.depends_on) if is_shared else {}
    for profile in profiles:
        run = Run(suite.name, test.key, leaders.get(profile, profile), test.stubs)
        yield Job(suite.name, test, profile, {run: test.stubs})


def _jobs_that_share_stubs(plan: Plan, suite: Suite, test: SuiteTest, profiles: Sequence[Profile]) -> Iterator[Job]:
    """One run on each profile serves all the stubs that the profile leads."""
    leaders = {stub: _leaders(plan, profiles, [stub]) for stub in test.stubs}
    present = {profile: plan.context.present(profile, test.stubs) for profile in profiles}
    runs = {p: Run(suite.name, test.key, p, tuple(s for s in present[p] if leaders[s][p] == p)) for p in profiles}
    for profile in profiles:
        sources: dict[Run, tuple[str, ...]] = {}
        for stub in present[profile]:
            run = runs[leaders[stub][profile]]
            sources[run] = (*sources.get(run, ()), stub)
        yield Job(suite.name, test, profile, sources)


def _explain_absences(plan: Plan) -> None:
    context = plan.context
    ask = functools.cache(lambda cpu: probe(context.target.plain, cpu, context.logs / "start-up", STARTUP_TIMEOUT))
    absences = Absences(ask, for_library=bool(context.target.library))
    wanted = {*plan.options.required, *(stub for test in {job.test for job in plan.jobs} for stub in test.due)}
    stubs = [stub for stub in registry.stubs() if stub in wanted]
    working = [profile for profile in plan.profiles if not context.probes[profile].failure]
    missing = {profile: [stub for stub in stubs if stub not in context.probes[profile].variants] for profile in working}
    puzzling = [p for p in working if any(stub in ask(absences.richest).variants for stub in missing[p])]
    if others := [other for profile in puzzling for other in absences.shortfalls(profile).values()]:
        _probe_all(plan, ask, others, "Asking what the absent stubs need")
    has_jvm_args = bool(context.target.jvm_args)
    plan.absences = {
        profile: {stub: absences.reason(stub, profile, has_jvm_args=has_jvm_args) for stub in missing[profile]}
        for profile in working
    }
    for line in prospects.warnings(plan, absences):
        ui.notice(line)
