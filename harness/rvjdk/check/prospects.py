"""Says before a check which stubs it will find absent and why, and which profile or JDK would have them."""

import functools
from collections.abc import Iterator, Mapping
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.base.ui import listed
from rvjdk.check.layout import Matrix
from rvjdk.check.plan import Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm.absence import NO_SUCH_STUB, UNEXPLAINED, Absences, Predict
from rvjdk.jvm.probe import probe
from rvjdk.jvm.target import STARTUP_TIMEOUT
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg import groups
from rvjdk.suites.protocol import Trait

Reasons = dict[Profile, dict[str, str]]


def list_absences(plan: Plan, matrix: Matrix) -> Reasons:
    """The stubs that are asked for and not generated, on each profile where the JVM starts. It takes no probe."""
    request, probes = plan.request, plan.context.probes
    wanted = {*request.required, *(stub for test in {job.test for job in plan.jobs} for stub in test.due)}
    stubs = [stub for stub in registry.stubs() if stub in wanted]

    def is_asked(profile: Profile, stub: str) -> bool:
        if profile not in matrix.selections or stub in request.required:
            return True
        return any((suite, stub) in matrix.selections[profile] for suite in request.suites)

    return {
        profile: {s: UNEXPLAINED for s in stubs if s not in probes[profile].variants and is_asked(profile, s)}
        for profile in plan.profiles
        if not probes[profile].failure
    }


def explain_absences(plan: Plan, matrix: Matrix, predict: Predict | None = None) -> Reasons:
    """It also warns of what the check cannot test."""
    target, logs = plan.context.target, plan.context.logs / "start-up"
    ask = functools.cache(lambda cpu: probe(target.plain, cpu, logs, STARTUP_TIMEOUT, is_early=True))
    # The survey was made with the user's flags.
    predict = None if target.jvm_args else predict
    absences, missing = Absences(ask, for_library=bool(target.library), predict=predict), list_absences(plan, matrix)
    unknown = {
        cpu: [s for s in stubs if not predict or predict(s, absences.richest) is None] for cpu, stubs in missing.items()
    }
    puzzling = [cpu for cpu, stubs in unknown.items() if any(stub in ask(absences.richest).variants for stub in stubs)]
    others = list(dict.fromkeys(other for profile in puzzling for other in absences.shortfalls(profile).values()))
    title = "Asking what the absent stubs need"
    with ThreadPool(plan.request.workers) as pool, ui.progress(title, len(others), quiet=not others) as update:
        for done, _ in enumerate(pool.imap_unordered(ask, others), 1):
            update(done)
    reasons = {
        profile: {stub: absences.reason(stub, profile, has_jvm_args=bool(target.jvm_args)) for stub in stubs}
        for profile, stubs in missing.items()
    }
    for line in _warnings(plan, reasons, absences):
        ui.notice(line)
    return reasons


def _warnings(plan: Plan, reasons: Mapping[Profile, Mapping[str, str]], absences: Absences) -> Iterator[str]:
    probes = plan.context.probes
    if plan.request.shard or not plan.jobs or any(probes[job.profile].failure for job in plan.jobs):
        return
    due = dict.fromkeys(stub for job in plan.jobs for stub in job.test.due)
    present = {stub for job in plan.jobs for stub in job.test.due if stub in probes[job.profile].variants}
    lacking = [stub for stub in due if stub not in present]
    is_hopeless = bool(lacking) and not present and all(job.test.due for job in plan.jobs)
    if is_hopeless:
        yield "Nothing can be tested: on these profiles, the JDK has none of the stubs that the tests need."
        if plan.request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
            generated = {stub for job in plan.jobs for stub in probes[job.profile].variants}
            if names := groups.reaching(generated.intersection(plan.request.chosen_stubs)):
                yield f"`--group {','.join(names)}` has tests for the stubs that it does have."
    by_profile: dict[str | None, list[str]] = {}
    for stub in (stub for stub in lacking if reasons[plan.jobs[0].profile].get(stub) != NO_SUCH_STUB):
        by_profile.setdefault(absences.named_profile_with([stub]), []).append(stub)
    for name, stubs in by_profile.items():
        if name and name not in plan.context.cpu_arguments:
            yield f"No profile of this run has {listed(stubs)}. `--cpu {name}` does."
    in_the_series = [stub for stub in lacking if stub in registry.built_in() and not registry.built_in()[stub].since]
    if is_hopeless and in_the_series and plan.context.target.jdk.argument != "patched":
        yield f"`--jdk patched` has {listed(in_the_series)}, and needs fewer extensions for some."
