"""Carries out a job: gathers its runs' results and makes them this profile's own."""

import shlex
from dataclasses import replace

from rvjdk.check import runs, sharing
from rvjdk.check.plan import Job, Plan, Run
from rvjdk.jvm.absence import UNEXPLAINED
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.api import suite as api_suite
from rvjdk.suites.jtreg import suite as jtreg_suite
from rvjdk.suites.kernel import suite as kernel_suite
from rvjdk.suites.stubs import suite as stubs_suite

SUITES: dict[str, runs.Suite] = {
    "stubs": stubs_suite.perform,
    "api": api_suite.perform,
    "kernel": kernel_suite.perform,
    "jtreg": jtreg_suite.perform,
}


def perform(plan: Plan, job: Job) -> list[Result]:
    probe = plan.probe(job.profile)
    if probe.failure:
        return [finalised(plan, job, probe.failure)]
    results = [result for run, stubs in job.runs.items() for result in _from_run(plan, job, run, stubs)]
    if job.suite == "stubs":
        results += [Result(stub, Verdict.ABSENT) for stub in job.stubs if stub not in probe.variants]
    return [finalised(plan, job, result) for result in results]


def _from_run(plan: Plan, job: Job, run: Run, stubs: tuple[str, ...]) -> list[Result]:
    def is_wanted(result: Result) -> bool:
        # In jtreg, another stub's failure ends the test before ours are reached, so it is not hidden.
        ended_test = job.suite == "jtreg" and result.verdict == Verdict.FAIL and result.kind != Kind.NOT_EXECUTED
        return result.routine is None or result.routine in stubs or ended_test

    results = list(filter(is_wanted, runs.once(plan, run, SUITES[job.suite])))
    if run.profile == job.profile:
        return results
    if all(map(sharing.carries_over, results)):
        return [replace(result, shared_with=run.profile.name, seconds=0.0, coverage=None) for result in results]
    own = replace(run, profile=job.profile, stubs=stubs if job.suite == "stubs" else run.stubs)
    return _from_run(plan, job, own, stubs)


def finalised(plan: Plan, job: Job, result: Result) -> Result:
    """Say where a result belongs and how to repeat it, and apply --require and --strict."""
    result = replace(result, profile=job.profile.name, suite=job.suite, test=result.test or job.title or "direct calls")
    if result.verdict == Verdict.ABSENT and result.routine:
        reason = plan.absences[job.profile].get(result.routine, UNEXPLAINED)
        result = replace(result, detail=result.detail or reason)
        if result.routine in plan.options.required:
            result = replace(result, verdict=Verdict.FAIL, kind=Kind.MISSING)
    if result.verdict == Verdict.KNOWN and plan.options.strict:
        result = replace(result, verdict=Verdict.FAIL)
    return replace(result, reproduce=_command(plan, job, result))


def _command(plan: Plan, job: Job, result: Result) -> str:
    options = plan.options
    words = [
        "rvjdk",
        "check",
        "--jdk",
        plan.target.jdk.argument,
        "--cpu",
        plan.cpu_arguments[job.profile.name],
    ]
    words += ["--suite", job.suite]
    if test := next((test for test in plan.tests if job.suite == "jtreg" and test.path == job.test), None):
        words += ["--group", test.group] if test.group else ["--test", job.title if test.rules else test.path]
        words += ["--upstream"] if options.upstream else []
    if result.routine in job.stubs:
        words += ["--stub", str(result.routine)]
    if result.kind == Kind.MISSING:
        words += ["--require", str(result.routine)]
    words += [
        "--seed",
        str(options.seed),
        *(["--strict"] if result.defect else []),
        *options.repeated,
        *plan.spec.arguments,
    ]
    return shlex.join(words)
