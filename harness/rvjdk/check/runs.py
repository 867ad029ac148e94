"""Makes each run once, however many jobs and workers ask for it."""

import functools
import json
import re
from dataclasses import replace
from pathlib import Path

import msgspec

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError, RvjdkError
from rvjdk.base.log import remove_tree, swallowed
from rvjdk.check import cross_check, verdicts
from rvjdk.check.plan import Plan
from rvjdk.intrinsics.kit import mistakes
from rvjdk.results import Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import confirmation
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Trait
from rvjdk.suites.registry import SUITES, suite_with

RESULTS_FILE = "results.json"


def once(plan: Plan, run: Run) -> list[Result]:
    """The results of `run`. Its files stay in a folder of its own under the logs."""
    logs = plan.context.logs
    key = cache.key_of(
        plan.context.target.key, plan.source_key, plan.request.key, run.test, run.profile.spec, run.stubs
    )
    words = [run.suite, Path(run.test).stem, run.profile.name[:60], key[:8]]
    folder = logs / re.sub(r"[^A-Za-z0-9_-]+", "-", "-".join(filter(None, words)))
    with cache.locked(logs / ".locks" / folder.name, quiet=True):
        if (results := kept_in(folder)) is None:
            results = [replace(r, logs=None if r.reused else str(folder)) for r in _make(plan, run, folder)]
            cache.write_atomically(folder / RESULTS_FILE, json.dumps([result.to_json() for result in results]))
    return results


def kept_in(folder: Path) -> list[Result] | None:
    """None unless the run's results are there, and whole."""
    try:
        return [Result.from_json(entry) for entry in json.loads((folder / RESULTS_FILE).read_bytes())]
    except (OSError, ValueError, TypeError, msgspec.ValidationError) as error:
        swallowed(error)
        return None


def _make(plan: Plan, run: Run, folder: Path) -> list[Result]:
    remove_tree(folder)
    folder.mkdir()
    context = replace(plan.context, direct_calls=functools.partial(_direct_calls, plan))
    inputs = next((job.test.inputs for job in plan.jobs if (job.suite, job.test.key) == (run.suite, run.test)), "")

    def make(context: Context, run: Run) -> list[Result]:
        results = confirmation.confirmed_run(SUITES[run.suite], context, run, folder)
        results = cross_check.with_disagreements(context, run, results, folder)
        context.target.require_same_jdk()
        return results

    try:
        return verdicts.reuse_or_make(context, run, inputs, make, plan.request)
    except (RvjdkError, OSError) as error:
        symptom = mistakes.SYMPTOM if isinstance(error, mistakes.Mistake) else ""
        return [Result(None, Verdict.ERROR, detail=str(error), symptom=symptom)]


def _direct_calls(plan: Plan, profile: Profile, stub: str) -> list[Result]:
    """From the run that the stubs suite makes anyway, if it is part of the check."""
    suite = suite_with(Trait.CALLS_DIRECTLY)
    jobs = [job for job in plan.jobs if job.suite == suite and job.profile == profile]
    planned = (run for job in jobs for run, stubs in job.runs.items() if stub in stubs)
    run = next(planned, Run(suite, "", profile, (stub,)))
    results = [result for result in once(plan, run) if result.routine in (stub, None)]
    if error := next((result for result in results if result.verdict == Verdict.ERROR), None):
        raise HarnessError(f"direct calls cannot tell whether the fault in {stub} is a known one: {error.detail}")
    return results
