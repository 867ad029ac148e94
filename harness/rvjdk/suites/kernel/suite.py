"""The kernel suite's tests, by name."""

import time
from dataclasses import replace
from pathlib import Path

from rvjdk.check.plan import Plan, Run
from rvjdk.results import Result, Verdict
from rvjdk.suites.kernel import detection, interruption

TESTS = {"detection": detection.perform, "interruption": interruption.perform}


def perform(plan: Plan, run: Run, folder: Path) -> list[Result]:
    started = time.monotonic()
    existing = [stub for stub in run.stubs if stub in plan.probe(run.profile).variants]
    results = TESTS[run.test](plan, run.profile, existing, folder)
    if run.test == "interruption":
        results += [Result(stub, Verdict.ABSENT) for stub in run.stubs if stub not in existing]
    return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]
