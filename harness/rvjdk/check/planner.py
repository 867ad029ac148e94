"""Fills in a plan: probes the profiles, lays out the jobs, and explains absent stubs."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.check import probe_pool, prospects, shared_runs
from rvjdk.check.plan import Job, Plan, share_of
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, can_stop_early, probe
from rvjdk.jvm.target import STARTUP_TIMEOUT, known_flags
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs
from rvjdk.suites.protocol import Run, Sharing, Suite, SuiteTest
from rvjdk.suites.registry import SUITES

# The workers end at about the same time if they start with the long tests.
_LONGEST_FIRST = ("jtreg", "api", "flags", "stubs")
_ASKING = "Asking the JDK for its stubs"
_Shares = Sequence[tuple[Profile, SuiteTest]]
"""Each profile with its part of a test."""


def complete(plan: Plan, jtreg_profiles: Sequence[Profile], *, is_quiet: bool = False) -> None:
    """Do all that needs the network or shows progress here, so that the workers only run tests.

    A quiet plan spends no probes on why a stub is absent.
    """
    context, chosen = plan.context, plan.options.stubs or tuple(registry.default())
    userstubs.vet(chosen, context.seed)
    known_flags(context.target)
    guestcode.agent()
    everywhere = list({profile.name: profile for profile in (*plan.profiles, *jtreg_profiles)}.values())
    with probe_pool.Prober(plan) as prober:
        can_spare = can_stop_early(context.target) and not context.target.jvm_args
        # The stubs suite starts a JVM on most profiles of a small matrix anyway.
        if can_spare and ("stubs" in plan.options.suites or len(everywhere) > probe_pool.FEW):
            context.probes.update(prober.sparingly(everywhere, _ASKING))
            plan.unstarted = set(everywhere)
        else:
            context.probes.update(prober.all(everywhere, _ASKING, is_early=False))
        userstubs.require_switches(context.target, {s for cpu in everywhere for s in context.present(cpu, chosen)})
        _lay_out(plan, chosen, jtreg_profiles)
        if plan.unstarted and not _all_start(plan, prober, everywhere):
            _lay_out(plan, chosen, jtreg_profiles)
    plan.profiles = everywhere
    if context.target.machine.backend == "user" and not plan.options.remote:
        plan.context = replace(context, idle_cores=max(plan.options.workers // max(len(plan.jobs), 1) - 1, 0))
    if not is_quiet:
        _explain_absences(plan)


def _all_start(plan: Plan, prober: probe_pool.Prober, profiles: Sequence[Profile]) -> bool:
    """An early probe misses a later death. One among the sample makes every profile get a whole start."""

    def start(some: Sequence[Profile]) -> bool:
        found = prober.all(some, "Starting the JVM where no test will", is_early=False)
        plan.context.probes.update({profile: answer for profile, answer in found.items() if answer.failure})
        plan.unstarted -= found.keys()
        return not any(answer.failure for answer in found.values())

    tested = {run.profile for job in plan.jobs if job.suite == "stubs" for run in job.runs}
    if start(probe_pool.sample(profiles, tested)):
        return True
    start([profile for profile in profiles if profile in plan.unstarted])
    return False


def _lay_out(plan: Plan, stubs: tuple[str, ...], jtreg_profiles: Sequence[Profile]) -> None:
    plan.jobs = []
    for name in dict.fromkeys([*_LONGEST_FIRST, *SUITES]):
        for test in SUITES[name].tests(plan.context, stubs) if name in plan.options.suites else ():
            profiles = jtreg_profiles if name == "jtreg" else plan.profiles
            shares = [(p, share_of(plan.duties[p], name, test) if p in plan.duties else test) for p in profiles]
            plan.jobs += _jobs(plan, SUITES[name], test, [(profile, own) for profile, own in shares if own])
    # Jobs that borrow come late, when the runs that they would wait for, or boot another guest for, are done.
    if plan.context.target.machine.backend == "system":
        plan.jobs.sort(key=lambda job: (len(job.profile.extensions), job.suite != "stubs"))
    else:
        plan.jobs.sort(key=lambda job: all(run.profile != job.profile for run in job.runs))
        plan.jobs = interleave_long_jobs(plan.jobs, plan.options.workers)


def interleave_long_jobs(jobs: list[Job], workers: int) -> list[Job]:
    """xdist starts each worker with two neighbours. An upstream test, being long, gets a short one."""
    count = len(list(itertools.takewhile(lambda job: job.suite == "jtreg", jobs[:workers])))
    if not count or not 2 < 2 * workers <= len(jobs):
        return jobs
    return [*itertools.chain(*zip(jobs[:count], jobs[-count:], strict=True)), *jobs[count:-count]]


def _probe_all(plan: Plan, ask: Callable[[Profile], Probe], profiles: Iterable[Profile], title: str) -> None:
    distinct = list(dict.fromkeys(profiles))
    with ThreadPool(plan.options.workers) as pool, ui.progress(title, len(distinct)) as update:
        for done, _ in enumerate(pool.imap_unordered(ask, distinct), 1):
            update(done)


def _leaders(plan: Plan, profiles: Sequence[Profile], stubs: Sequence[str]) -> dict[Profile, Profile]:
    return shared_runs.leaders(
        profiles, plan.context.probes, stubs, is_strict=plan.context.target.machine.emulator.is_strict
    )


def _jobs(plan: Plan, suite: Suite, test: SuiteTest, shares: _Shares) -> Iterator[Job]:
    if suite.sharing == Sharing.EACH_STUB:
        yield from _jobs_that_share_stubs(plan, suite, test, shares)
        return
    # Only runs of the whole test can stand for each other.
    whole = [profile for profile, own in shares if own == test]
    leaders = _leaders(plan, whole, test.depends_on) if suite.sharing == Sharing.WHOLE_TEST else {}
    for profile, own in shares:
        run = Run(suite.name, test.key, leaders.get(profile, profile), own.stubs)
        yield Job(suite.name, own, profile, {run: own.stubs})


def _jobs_that_share_stubs(plan: Plan, suite: Suite, test: SuiteTest, shares: _Shares) -> Iterator[Job]:
    """One run on each profile serves all the stubs that the profile leads."""
    leaders = {stub: _leaders(plan, [p for p, own in shares if stub in own.stubs], [stub]) for stub in test.stubs}
    present = {profile: plan.context.present(profile, own.stubs) for profile, own in shares}
    runs = {p: Run(suite.name, test.key, p, tuple(s for s in present[p] if leaders[s][p] == p)) for p in present}
    for profile, own in shares:
        sources: dict[Run, tuple[str, ...]] = {}
        for stub in present[profile]:
            run = runs[leaders[stub][profile]]
            sources[run] = (*sources.get(run, ()), stub)
        yield Job(suite.name, own, profile, sources)


def _explain_absences(plan: Plan) -> None:
    context = plan.context
    logs = context.logs / "start-up"
    ask = functools.cache(lambda cpu: probe(context.target.plain, cpu, logs, STARTUP_TIMEOUT, is_early=True))
    absences = Absences(ask, for_library=bool(context.target.library))
    wanted = {*plan.options.required, *(stub for test in {job.test for job in plan.jobs} for stub in test.due)}
    stubs = [stub for stub in registry.stubs() if stub in wanted]
    working = [profile for profile in plan.profiles if not context.probes[profile].failure]
    missing = {p: [s for s in stubs if s not in context.probes[p].variants and _is_asked(plan, p, s)] for p in working}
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


def _is_asked(plan: Plan, profile: Profile, stub: str) -> bool:
    if profile not in plan.duties or stub in plan.options.required:
        return True
    return any((suite, stub) in plan.duties[profile] for suite in plan.options.suites)
