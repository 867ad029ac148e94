"""Starts pytest for a plan, and follows it through the journal. What needs no second process is run here."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring, swallowed
from rvjdk.check import jobs, journal, planfile, remote
from rvjdk.check.executor.news import News
from rvjdk.check.plan import Job, Plan
from rvjdk.results import Result

WORKERS_LOG, TEST_PREFIX = "workers.log", "test_"
_BAD_USAGE, _NO_TESTS = 4, 5
_LISTING_ONLY = {"--collect-only", "--co", "-h", "--help"}
_NO_ROOM = 1 << 20
_PYTEST_CACHE = ".pytest_cache"
Watcher = Callable[[Sequence[Job], Mapping[str, Sequence[Result]]], None]
"""Gets the jobs and the results so far, by job, while the workers run. They go on for as long as it takes."""


@dataclass(frozen=True)
class Execution:
    results: list[Result]
    finished: int
    left_out: int
    """How many jobs the user's arguments for pytest did not select."""
    is_interrupted: bool


def wants_listing(pytest_arguments: Sequence[str]) -> bool:
    return bool(_LISTING_ONLY.intersection(pytest_arguments))


def list_tests(plan: Plan) -> str:
    finished = process.run(_command(plan, plan.jobs, []), env=_environment())
    _require_good_arguments(finished)
    if finished.status != 0:
        raise HarnessError(f"pytest {finished.describe()}: {finished.last_lines()}")
    return finished.output


def execute(plan: Plan, on_start: Callable[[], None], watch: Watcher | None) -> Execution:
    """Runs the jobs that the journal lacks. `on_start` is called, perhaps often, once tests are sure to run."""
    reader = journal.Reader(plan)
    if reader.read_new():
        ui.notice(f"Resuming: {len(reader.by_job):,} of {ui.counted(len(plan.jobs), 'test')} are done.")
    lost: list[Result] = []
    is_interrupted = False
    try:
        if reader.pending and _needs_pytest(plan, reader.pending, watch):
            lost = _run_in_pytest(plan, reader, on_start, watch)
        elif reader.pending:
            _run_here(plan, reader, on_start)
    except KeyboardInterrupt as error:
        if not reader.by_job and not reader.has_selected:
            # Nothing has started, so the last check's report stays in place.
            raise
        swallowed(error)
        is_interrupted = True
    on_start()
    results = [result for of_job in reader.by_job.values() for result in of_job]
    results += lost + jobs.unmet_requirements(plan, reader.by_job)
    return Execution(results, len(reader.by_job), len(plan.jobs) - reader.total, is_interrupted)


def _needs_pytest(plan: Plan, pending: Sequence[Job], watch: Watcher | None) -> bool:
    """Its start costs more than a small test."""
    request = plan.request
    if request.pytest_arguments or request.remote:
        return True
    return len(pending) > 1 and (request.workers > 1 or watch is not None)


def _run_here(plan: Plan, reader: journal.Reader, on_start: Callable[[], None]) -> None:
    pending, news = reader.pending, News(is_quiet=plan.request.is_quiet)
    journal.append(plan, journal.Entry(selected_jobs=tuple(job.key for job in pending)))
    reader.read_new()
    on_start()
    try:
        with ui.progress(f"Running {ui.counted(len(pending), 'test')}", 1) as update:
            for job in pending:
                journal.add_job(plan, job.key, jobs.perform(plan, job))
                if len(pending) > 1:
                    _announce_new(reader, news)
                    update(len(reader.by_job) / reader.total)
    finally:
        reader.read_new()
        _note_last_failed(plan, reader.by_job)


def _note_last_failed(plan: Plan, by_job: Mapping[str, Sequence[Result]]) -> None:
    """Where and as pytest would, for a later `-- --lf`."""
    failed = {node_id(key): True for key, results in by_job.items() if any(result.is_bad for result in results)}
    file = plan.context.out / _PYTEST_CACHE / "v/cache/lastfailed"
    with ignoring(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        cache.write_atomically(file, json.dumps(failed))


def node_id(job_key: str) -> str:
    return f"::{TEST_PREFIX}{job_key}"


def _run_in_pytest(
    plan: Plan, reader: journal.Reader, on_start: Callable[[], None], watch: Watcher | None
) -> list[Result]:
    """Gives an error for the jobs that pytest should have run and did not."""
    hosts = remote.workers_in(plan.request.remote)
    local = min(plan.request.workers, len(reader.pending))
    workers = hosts or (["popen"] * local if local > 1 else [])
    while True:
        finished = _launch(plan, workers, reader, on_start, watch)
        # Without arguments of the user's, these statuses mean that pytest or its workers were disturbed.
        if plan.request.pytest_arguments:
            _require_good_arguments(finished)
        if not reader.pending or reader.was_asked_to_stop:
            return []
        # xdist ends the session when a remote worker is lost. The others go on in a new one.
        survivors = [worker for number, worker in enumerate(workers) if number not in reader.lost_workers]
        if not hosts or not survivors or survivors == workers:
            break
        workers = survivors
        reader.lost_workers.clear()
    cause = f"it {finished.describe()}: {finished.last_lines()}"
    if shutil.disk_usage(plan.context.logs).free < _NO_ROOM:
        cause = "the disk is full"
    elif hosts and not survivors:
        cause = "a worker was lost when no other was left to take its tests"
    detail = f"pytest ended after {len(reader.by_job)} of {reader.total} tests: {cause}"
    return [result for job in reader.pending for result in jobs.abandoned(plan, job, detail)]


def _launch(
    plan: Plan, workers: Sequence[str], reader: journal.Reader, on_start: Callable[[], None], watch: Watcher | None
) -> process.Finished:
    logs, news = plan.context.logs, News(is_quiet=plan.request.is_quiet)
    with (
        ui.progress(f"Running {ui.counted(len(reader.pending), 'test')}", 1) as update,
        (logs / WORKERS_LOG).open("w+", errors="replace") as workers_log,
    ):

        def show_progress() -> None:
            sys.stderr.write(workers_log.read())
            _announce_new(reader, news)
            if reader.has_selected:
                on_start()
            update(len(reader.by_job) / max(reader.total, 1))

        def tick() -> None:
            show_progress()
            if watch:
                watch(plan.jobs, reader.by_job)

        try:
            command = _command(plan, reader.pending, workers)
            return process.run(command, env=_environment(), log=logs / "pytest.log", tick=tick)
        finally:
            show_progress()


def _require_good_arguments(finished: process.Finished) -> None:
    if finished.status == _BAD_USAGE:
        raise BadInput(f"pytest refuses its arguments: {finished.last_lines(4)}")
    if finished.status == _NO_TESTS:
        raise BadInput("pytest's arguments select no test (`-- --collect-only -q` lists them)")


def _announce_new(reader: journal.Reader, news: News) -> None:
    first = len(reader.by_job) + 1
    for number, results in enumerate(reader.read_new(), first):
        news.tell(results, number, reader.total)


def _environment() -> dict[str, str]:
    # A user's own pytest settings have no place in a check.
    return {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


def _command(plan: Plan, pending: Sequence[Job], workers: Sequence[str]) -> list[str]:
    """It holds on other hosts too: no worker needs a file that it names, and no word is a path for xdist to move."""
    file = plan.context.logs / "plan.pickle"
    cache.write_atomically(file, planfile.dumps(plan, [job.key for job in pending]))
    command = [sys.executable, "-P", "-m", "pytest", "--disable-plugin-autoload", "-pxdist", "--noconftest"]
    command += [f"-p{__package__}.plugin", f"--rvjdk-plan={file}", f"--config-file={os.devnull}", "--rootdir=/dev"]
    command += ["-o", f"cache_dir={plan.context.out / _PYTEST_CACHE}", f"--basetemp={plan.context.logs / '.pytest'}"]
    command += ["--assert=plain", "--tb=short"]
    if workers:
        mode = "loadgroup" if plan.context.target.machine.backend == "system" else "load"
        command += [*(f"--tx={worker}" for worker in workers), f"--dist={mode}"]
        command += ["--maxschedchunk=1", "--no-loadscope-reorder"]
    if workers and plan.request.remote:
        # To replace a worker whose host is gone, xdist would give up the tests that the others are running.
        command.append("--max-worker-restart=0")
    return [*command, *plan.request.pytest_arguments]
