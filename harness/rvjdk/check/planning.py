"""Fills in a plan: probes the profiles, explains absent stubs, and lays out the jobs."""

import functools
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.check import sharing
from rvjdk.check.plan import Job, Plan, Run
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, probe
from rvjdk.jvm.target import STARTUP_TIMEOUT, known_flags
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import suite as api_suite
from rvjdk.suites.kernel import suite as kernel_suite
from rvjdk.tools import toolchain


def complete(plan: Plan, jtreg_profiles: Sequence[Profile]) -> None:
    """Do all that needs the network or shows progress here, so that the workers only run tests."""
    suites = plan.options.suites
    known_flags(plan.target)
    guestcode.agent()
    if "api" in suites or "kernel" in suites:
        guestcode.classes()
    if "jtreg" in suites and plan.test_root:
        toolchain.host_jdk(), toolchain.jtreg_home()
    everywhere = list({profile.name: profile for profile in (*plan.profiles, *jtreg_profiles)}.values())
    _probe_all(plan, plan.probe, everywhere, "Asking the JDK for its stubs")
    chosen = plan.options.stubs or tuple(INTRINSICS)
    if "jtreg" in suites:
        plan.jobs += _jtreg_jobs(plan, jtreg_profiles, chosen)
    if "api" in suites:
        plan.jobs += _unshared_jobs(plan, "api", api_suite.header_modes(plan.target), chosen)
    if "stubs" in suites:
        plan.jobs += _stubs_jobs(plan, chosen)
    if "kernel" in suites:
        plan.jobs += _unshared_jobs(plan, "kernel", kernel_suite.TESTS, chosen)
    # Jobs that borrow come late, when the runs that they would wait for, or boot another guest for, are done.
    if plan.target.machine.backend == "system":
        plan.jobs.sort(key=lambda job: (len(job.profile.extensions), job.suite != "stubs"))
    else:
        plan.jobs.sort(key=lambda job: all(run.profile != job.profile for run in job.runs))
    plan.profiles = everywhere
    _explain_absences(plan, [stub for stub in chosen if stub in plan.options.required or _is_tested(plan, stub)])


def _is_tested(plan: Plan, stub: str) -> bool:
    return any(stub in job.stubs for job in plan.jobs)


def _probe_all(plan: Plan, ask: Callable[[Profile], Probe], profiles: Iterable[Profile], title: str) -> None:
    distinct = list(dict.fromkeys(profiles))
    with ThreadPool(plan.options.workers) as pool, ui.progress(title, len(distinct)) as update:
        for done, _ in enumerate(pool.imap_unordered(ask, distinct), 1):
            update(done)


def _unshared_jobs(plan: Plan, suite: str, tests: Iterable[str], chosen: tuple[str, ...]) -> list[Job]:
    return [
        Job(suite, test, test, profile, chosen, {Run(suite, test, profile, chosen): chosen})
        for test in tests
        for profile in plan.profiles
    ]


def _jtreg_jobs(plan: Plan, profiles: Sequence[Profile], chosen: tuple[str, ...]) -> list[Job]:
    jobs = []
    for test in plan.tests:
        stubs = tuple(stub for stub in test.stubs if stub in chosen)
        if test.rules and not stubs:
            continue
        leaders = sharing.leaders(profiles, plan.probes, test.stubs)
        is_unique = sum(other.name == test.name for other in plan.tests) == 1
        for profile in profiles:
            runs = {Run("jtreg", test.path, leaders[profile], stubs): chosen} if profile in leaders else {}
            jobs.append(Job("jtreg", test.path, test.name if is_unique else test.path, profile, stubs, runs))
    return jobs


def _stubs_jobs(plan: Plan, chosen: tuple[str, ...]) -> list[Job]:
    """One JVM on each profile calls all the stubs that the profile leads."""
    leaders = {stub: sharing.leaders(plan.profiles, plan.probes, [stub]) for stub in chosen}
    present = {p: [stub for stub in chosen if stub in plan.probes[p].variants] for p in plan.profiles}
    runs = {p: Run("stubs", "", p, tuple(s for s in present[p] if leaders[s][p] == p)) for p in plan.profiles}
    jobs = []
    for profile in plan.profiles:
        sources: dict[Run, tuple[str, ...]] = {}
        for stub in present[profile]:
            run = runs[leaders[stub][profile]]
            sources[run] = (*sources.get(run, ()), stub)
        jobs.append(Job("stubs", "", "", profile, chosen, sources))
    return jobs


def _explain_absences(plan: Plan, stubs: list[str]) -> None:
    plain = plan.target.plain
    ask = functools.cache(lambda profile: probe(plain, profile, plan.logs / "start-up", STARTUP_TIMEOUT))
    absences = Absences(ask)
    working = [profile for profile in plan.profiles if not plan.probes[profile].failure]
    missing = {profile: [stub for stub in stubs if stub not in plan.probes[profile].variants] for profile in working}
    puzzling = [p for p in working if any(stub in ask(absences.richest).variants for stub in missing[p])]
    if others := [other for profile in puzzling for other in absences.shortfalls(profile).values()]:
        _probe_all(plan, ask, others, "Asking what the absent stubs need")
    has_jvm_args = bool(plan.target.jvm_args)
    plan.absences = {
        profile: {stub: absences.reason(stub, profile, has_jvm_args=has_jvm_args) for stub in missing[profile]}
        for profile in working
    }
