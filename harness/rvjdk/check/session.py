"""Runs a plan's jobs through pytest, with live progress."""

import os
import shutil
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import swallowed
from rvjdk.check import jobs, journal, planfile
from rvjdk.check.plan import Plan
from rvjdk.results import Result, Verdict

_PYTEST_BAD_USAGE, _PYTEST_NO_TESTS = 4, 5
_LISTING_ONLY = {"--collect-only", "--co", "-h", "--help"}
_LINES_PER_LOG = 100
_NO_ROOM = 1 << 20
Watcher = Callable[[Mapping[str, Sequence[Result]]], None]
"""Gets the results so far, by job, while the workers run. They go on for as long as it takes."""


@dataclass(frozen=True)
class Session:
    results: list[Result]
    finished: int
    interrupted: bool
    seconds: float


def wants_listing(pytest_args: Sequence[str]) -> bool:
    return bool(_LISTING_ONLY.intersection(pytest_args))


def listing(plan: Plan, pytest_args: Sequence[str]) -> str:
    finished = process.run(_command(plan, pytest_args), env=_environment())
    _require_good_arguments(finished)
    if finished.status != 0:
        raise HarnessError(f"pytest {finished.describe()}: {finished.last_lines()}")
    return finished.output


def run(plan: Plan, pytest_args: Sequence[str], on_start: Callable[[], None], watch: Watcher | None = None) -> Session:
    """`on_start` is called, perhaps often, once pytest has accepted its arguments."""
    reader = journal.Reader(plan)
    if reader.read_new():
        ui.notice(f"Resuming: {len(reader.by_job):,} of {ui.counted(len(plan.jobs), 'test')} are done.")
    finished: process.Finished | None = process.Finished(0, "", 0)
    if len(plan.pending) == 1 and not pytest_args and not plan.options.remote:
        finished = _run_here(plan, reader, on_start)
    elif plan.pending:
        finished = _run_pytest(plan, pytest_args, reader, on_start, watch)
    results = [result for own in reader.by_job.values() for result in own]
    if finished is not None:
        # Without arguments of the user's, these statuses mean that pytest or its workers were disturbed.
        if pytest_args:
            _require_good_arguments(finished)
        results += _lost_results(plan, reader, finished) + _unmet_requirements(plan, reader)
    elif not results and not reader.has_selected:
        # Nothing has started, so the last check's report stays in place.
        raise KeyboardInterrupt
    on_start()
    return Session(results, len(reader.by_job), finished is None, time.monotonic() - plan.started)


def _require_good_arguments(finished: process.Finished) -> None:
    if finished.status == _PYTEST_BAD_USAGE:
        complaint = next((line for line in finished.output.splitlines() if "error" in line.lower()[5:]), "")
        raise BadInput(f"pytest refuses its arguments: {complaint or finished.last_lines(1)}")
    if finished.status == _PYTEST_NO_TESTS:
        raise BadInput("pytest's arguments select no test (`-- --collect-only -q` lists them)")


def _lost_results(plan: Plan, reader: journal.Reader, finished: process.Finished) -> list[Result]:
    """An error for the tests that pytest should have run and did not, unless -x or --maxfail stopped it."""
    done = len(reader.by_job)
    has_failure = any(result.is_bad for own in reader.by_job.values() for result in own)
    was_asked_to_stop = has_failure and "stopping after" in finished.output
    if finished.status in (0, 1, 2) and (done >= reader.total or was_asked_to_stop):
        return []
    detail = f"pytest ended after {done} of {reader.total} tests: {_cause(plan, finished)}"
    lost = [job for job in plan.jobs if job.key not in reader.by_job]
    # Which of them -k had selected is not known here.
    if not lost or reader.total != len(plan.jobs):
        return [Result(None, Verdict.ERROR, detail=detail, test="pytest", logs=str(plan.context.logs))]
    return [result for job in lost for result in jobs.abandoned(plan, job, detail)]


def _cause(plan: Plan, finished: process.Finished) -> str:
    if shutil.disk_usage(plan.context.logs).free < _NO_ROOM:
        return "the disk is full"
    if "no active workers" in finished.output:
        return "a worker was lost when no other was left to take its tests"
    return f"it {finished.describe()}: {finished.last_lines()}"


def _run_here(plan: Plan, reader: journal.Reader, on_start: Callable[[], None]) -> process.Finished | None:
    """Starting pytest would be a quarter of the time of one test."""
    (job,) = plan.pending
    journal.add_selection(plan, 1)
    reader.read_new()
    on_start()
    try:
        with ui.progress("Running 1 test"):
            results = jobs.perform(plan, job)
    except KeyboardInterrupt as error:
        swallowed(error)
        return None
    except Exception as error:
        (plan.context.logs / "pytest.log").write_text(traceback.format_exc(), errors="replace")
        results = jobs.abandoned(plan, job, f"rvjdk itself failed: {error!r} (see pytest.log)")
    journal.add_job(plan, job.key, results)
    for own in reader.read_new():
        _announce(own, len(reader.by_job), reader.total)
    return process.Finished(0, "", 0)


def _run_pytest(
    plan: Plan, pytest_args: Sequence[str], reader: journal.Reader, on_start: Callable[[], None], watch: Watcher | None
) -> process.Finished | None:
    """None if the user interrupts it."""
    with ui.progress(f"Running {ui.counted(len(plan.pending), 'test')}", 1) as update:

        def show_progress() -> None:
            first = len(reader.by_job) + 1
            for number, results in enumerate(reader.read_new(), first):
                _announce(results, number, reader.total)
            if reader.has_selected:
                on_start()
            update(len(reader.by_job) / max(reader.total, 1))

        def tick() -> None:
            show_progress()
            if watch:
                watch(reader.by_job)

        try:
            log = plan.context.logs / "pytest.log"
            return process.run(_command(plan, pytest_args), env=_environment(), log=log, tick=tick)
        except KeyboardInterrupt as error:
            swallowed(error)
            return None
        finally:
            show_progress()


def _unmet_requirements(plan: Plan, reader: journal.Reader) -> list[Result]:
    """A required stub that is absent fails on each profile that ran, even where no test would have used it."""
    judged = {(result.profile, result.routine) for own in reader.by_job.values() for result in own}
    return [
        jobs.labelled(plan, job, Result(stub, Verdict.ABSENT))
        for job in {job.profile.name: job for job in plan.jobs if job.key in reader.by_job}.values()
        for stub in plan.options.required
        if (job.profile.name, stub) not in judged and stub in plan.absences.get(job.profile, ())
    ]


def _announce(results: Sequence[Result], number: int, total: int) -> None:
    """A line for each job; in a large matrix, for only some of those that went well."""
    counts = Counter(result.verdict for result in results)
    is_sampled = number % (total // _LINES_PER_LOG + 1) == 0
    if results and (is_sampled or counts[Verdict.FAIL] or counts[Verdict.ERROR]):
        first = results[0]
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        test = first.test.partition("#")[0]
        ui.notice(f"[{number}/{total}] {first.profile}: {first.suite} ({test}): {tally}")


def _environment() -> dict[str, str]:
    # A user's own pytest settings have no place in a check.
    return {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


def _command(plan: Plan, pytest_args: Sequence[str]) -> list[str]:
    """It holds on other hosts too: no worker needs a file that it names, and no word is a path for xdist to move."""
    file = plan.context.logs / "plan.pickle"
    cache.write_atomically(file, planfile.dumps(plan))
    command = [sys.executable, "-P", "-m", "pytest", "--disable-plugin-autoload", "-pxdist", "--noconftest"]
    command += ["-prvjdk.check.pytest_plugin", f"--rvjdk-plan={file}", f"--config-file={os.devnull}", "--rootdir=/dev"]
    command += ["-o", f"cache_dir={plan.context.out / '.pytest_cache'}", f"--basetemp={plan.context.logs / '.pytest'}"]
    command += ["-o", "disable_test_id_escaping_and_forfeit_all_rights_to_community_support=true"]
    command += ["--import-mode=importlib", "--assert=plain", "--tb=short"]
    workers = min(plan.options.workers, len(plan.pending))
    places = plan.options.remote or (["popen"] * workers if workers > 1 else [])
    if places:
        mode = "loadgroup" if plan.context.target.machine.backend == "system" else "load"
        command += [*(f"--tx={place}" for place in places), f"--dist={mode}"]
        command += ["--maxschedchunk=1", "--no-loadscope-reorder"]
    return [*command, "--pyargs", "rvjdk.check.pytest_suites", *pytest_args]
