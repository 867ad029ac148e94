"""The one way to run a check: a request is planned, its jobs are executed, and the gate judges the report."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.base.log import swallowed
from rvjdk.check import assertions, blame, executor, journal, listings, outfolder, planner, summary
from rvjdk.check.plan import Plan
from rvjdk.intrinsics.kit import mistakes
from rvjdk.jvm.recent import find_too_recent
from rvjdk.jvm.warm import StaleProbes
from rvjdk.report import files, gate
from rvjdk.report.model import Report
from rvjdk.request import Request
from rvjdk.suites.context import Context


def run_check(
    request: Request,
    out: Path,
    *,
    watch: executor.Watcher | None = None,
    show: Callable[[Report], None] = lambda report: None,
) -> Report:
    """The report is also written to `out`. `show` gets it even if that fails, or if the user interrupts the tests."""
    started = time.monotonic()
    with outfolder.claimed(out, resume=request.resume) as rotate:
        context = planner.start_context(request, out)
        request = planner.fitted_to_board(request, context).without_too_recent(find_too_recent(context.target.jdk))
        earlier = journal.earlier_results(request, context)
        plan = _make_plan(request, context)
        journal.start(plan, earlier)
        execution = executor.execute(plan, rotate, watch)
        if execution.is_interrupted:
            ui.notice("Interrupted: keeping the results so far.")
        report = gate.with_expectations(summary.build_report(plan, execution, time.monotonic() - started))
        try:
            if not execution.is_interrupted:
                results = assertions.add_assertions(plan.context.target.jdk, blame.add_lines(plan, report.results))
                report = listings.add_source(plan, replace(report, results=results))
        finally:
            _deliver(report, show)
    if execution.is_interrupted:
        raise KeyboardInterrupt
    if mistake := next((result for result in report.results if result.symptom == mistakes.SYMPTOM), None):
        raise BadInput(mistake.detail)
    return report


def _deliver(report: Report, show: Callable[[Report], None]) -> None:
    try:
        files.write(report)
    finally:
        show(report)


def _make_plan(request: Request, context: Context) -> Plan:
    try:
        return planner.make_plan(request, context)
    except StaleProbes as error:
        swallowed(error)
        return planner.make_plan(request, context)


def list_tests(request: Request, out: Path) -> str:
    """For a request whose arguments ask pytest for its help or for the tests' names. `out` ends as it was."""
    with outfolder.claimed(out):
        context = planner.start_context(request, out)
        return executor.list_tests(planner.make_plan(planner.fitted_to_board(request, context), context))
