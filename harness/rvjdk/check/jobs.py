"""Carries out a job: gathers its runs' results and makes them this profile's own."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from rvjdk.check import ledger, runs, shared_runs
from rvjdk.check.plan import Job, Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm.absence import UNEXPLAINED
from rvjdk.jvm.probe import probe
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.protocol import Run, Sharing
from rvjdk.suites.registry import SUITES


def perform(plan: Plan, job: Job) -> list[Result]:
    if failure := plan.context.probe(job.profile).failure:
        return completed(plan, job, [failure])
    try:
        results = [result for run, stubs in job.runs.items() for result in _from_run(plan, job, run, stubs)]
    except OSError as error:
        return abandoned(plan, job, str(error))
    if job.profile in plan.unstarted and any(result.is_bad for result in results):
        context = plan.context
        if failure := probe(context.target, job.profile, context.logs / "start-up", context.timeout).failure:
            return completed(plan, job, [failure])
    return completed(plan, job, results)


def abandoned(plan: Plan, job: Job, reason: str) -> list[Result]:
    return completed(plan, job, [Result(None, Verdict.ERROR, detail=reason)])


def completed(plan: Plan, job: Job, results: Sequence[Result]) -> list[Result]:
    found = plan.context.probe(job.profile)
    absent = [] if found.failure else [stub for stub in job.test.due if stub not in found.variants]
    return [labelled(plan, job, result) for result in ledger.settled(results, job.test.due, absent)]


def _from_run(plan: Plan, job: Job, run: Run, stubs: tuple[str, ...]) -> list[Result]:
    results = ledger.share_of(runs.once(plan, run), stubs, run.stubs)
    if run.profile == job.profile:
        return results
    if all(map(shared_runs.carries_over, results)):
        return [replace(result, shared_with=run.profile.name, seconds=0.0, coverage=None) for result in results]
    own = stubs if SUITES[job.suite].sharing == Sharing.EACH_STUB else run.stubs
    return _from_run(plan, job, replace(run, profile=job.profile, stubs=own), stubs)


def labelled(plan: Plan, job: Job, result: Result) -> Result:
    """Say where a result belongs and how to repeat it, and apply --require and --strict."""
    test, stub = (
        result.test or job.test.title or "direct calls",
        result.routine and registry.reported_name(result.routine),
    )
    result = replace(result, profile=job.profile.name, suite=job.suite, test=test, stub=stub)
    if result.verdict == Verdict.ABSENT and result.routine:
        reason = plan.absences.get(job.profile, {}).get(result.routine, UNEXPLAINED)
        result = replace(result, detail=result.detail or reason)
        if result.routine in plan.options.required:
            result = replace(result, verdict=Verdict.FAIL, kind=Kind.MISSING)
    if result.verdict == Verdict.KNOWN and plan.options.strict:
        result = replace(result, verdict=Verdict.FAIL)
    return replace(result, reproduce=_command(plan, job, result))


def _command(plan: Plan, job: Job, result: Result) -> str:
    context = plan.context
    words = ["rvjdk", "check", "--jdk", context.target.jdk.argument, "--cpu", context.cpu_arguments[job.profile.name]]
    words += ["--suite", job.suite, *job.test.arguments]
    if result.routine in job.test.due:
        words += ["--stub", str(result.routine)]
    if result.kind == Kind.MISSING:
        words += ["--require", str(result.routine)]
    words += ["--seed", str(context.seed), *(["--strict"] if result.defect else [])]
    return shlex.join([*words, *plan.options.repeated, *context.spec.arguments])
