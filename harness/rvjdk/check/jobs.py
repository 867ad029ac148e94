"""Carries out a job: gathers its runs' results and makes them this profile's own."""

import logging
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rvjdk.check import ledger, runs, shared_runs
from rvjdk.check.plan import Job, Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm import guards, released
from rvjdk.jvm.absence import UNEXPLAINED
from rvjdk.jvm.probe import probe
from rvjdk.jvm.warm import StaleProbes
from rvjdk.report import gate
from rvjdk.results import Result, Verdict
from rvjdk.suites.protocol import Run, Sharing, Trait
from rvjdk.suites.registry import SUITES, has_trait

_OWN_FAULTS = "rvjdk-faults.log"
_LOG = logging.getLogger(__name__)


def perform(plan: Plan, job: Job) -> list[Result]:
    """Whatever goes wrong becomes an `error` of this job alone."""
    _LOG.debug("starting %s", job.key)
    try:
        return _completed(plan, job, _gather(plan, job))
    except (OSError, StaleProbes) as error:
        return abandoned(plan, job, str(error))
    except Exception as error:
        with (plan.context.logs / _OWN_FAULTS).open("a", errors="replace") as stream:
            traceback.print_exception(error, file=stream)
        return abandoned(plan, job, f"rvjdk itself failed: {error!r} (see {_OWN_FAULTS})")


def abandoned(plan: Plan, job: Job, reason: str) -> list[Result]:
    return _completed(plan, job, [Result(None, Verdict.ERROR, detail=reason)])


def unmet_requirements(plan: Plan, by_job: Mapping[str, Sequence[Result]]) -> list[Result]:
    """A required stub that is absent fails on each profile that ran, even where no test would have used it."""
    judged = {(result.profile, result.routine) for results in by_job.values() for result in results}
    return [
        _labelled(plan, job, Result(stub, Verdict.ABSENT))
        for job in {job.profile.name: job for job in plan.jobs if job.key in by_job}.values()
        for stub in plan.request.required
        if (job.profile.name, stub) not in judged and stub in plan.absences.get(job.profile, ())
    ]


def _gather(plan: Plan, job: Job) -> list[Result]:
    context = plan.context
    if failure := context.probe(job.profile).failure:
        return [failure]
    results = [result for run, stubs in job.runs.items() for result in _from_run(plan, job, run, stubs)]
    if job.profile in plan.unstarted and any(result.is_bad for result in results):
        failure = probe(context.target, job.profile, context.logs / "start-up", context.timeout).failure
    if failure:
        return [failure]
    if has_trait(job.suite, Trait.CALLS_DIRECTLY) and context.replay is None:
        # Against this job's own CPU, whichever made the run.
        return guards.with_unguarded(results, context.probe(job.profile), job.test.due, job.profile)
    return results


def _from_run(plan: Plan, job: Job, run: Run, stubs: tuple[str, ...]) -> list[Result]:
    results = ledger.share_of(runs.once(plan, run), stubs, run.stubs)
    if run.profile == job.profile:
        return results
    if all(map(shared_runs.carries_over, results)):
        return [replace(result, shared_with=run.profile.name, seconds=0.0, coverage=None) for result in results]
    own = stubs if SUITES[job.suite].sharing == Sharing.EACH_STUB else run.stubs
    return _from_run(plan, job, replace(run, profile=job.profile, stubs=own), stubs)


def _completed(plan: Plan, job: Job, results: Sequence[Result]) -> list[Result]:
    found = plan.context.probe(job.profile)
    absent = [] if found.failure else [stub for stub in job.test.due if stub not in found.variants]
    return [_labelled(plan, job, result) for result in ledger.settled(results, job.test.due, absent)]


def _labelled(plan: Plan, job: Job, result: Result) -> Result:
    """With its place, the verdict that the gate gives it, and the command that repeats it."""
    context = plan.context
    result = replace(
        result,
        profile=job.profile.name,
        suite=job.suite,
        test=result.test or job.test.title or "direct calls",
        stub=result.routine and registry.reported_name(result.routine),
    )
    if result.verdict == Verdict.ABSENT and result.routine and not result.detail:
        result = replace(result, detail=plan.absences.get(job.profile, {}).get(result.routine, UNEXPLAINED))

    def is_released() -> bool:
        ran_on = next((run.profile for run in job.runs if run.profile.name == result.shared_with), job.profile)
        # A fault of the flags lies in the JVM, whichever stub it concerns.
        routine = None if has_trait(job.suite, Trait.JUDGES_FLAGS) else result.routine
        return released.is_released(context.target, ran_on, routine, context.logs / "start-up")

    judged = gate.final_verdict(result, plan.request, is_released)
    command = plan.request.repeat_command(judged, context.cpu_arguments[job.profile.name], job.test)
    return replace(judged, reproduce=command)
