"""Runs a plan's jobs through pytest, with live progress."""

import os
import pickle
import shutil
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput
from rvjdk.check import jobs, journal
from rvjdk.check.plan import Plan
from rvjdk.results import Result, Verdict

_PYTEST_BAD_USAGE, _PYTEST_NO_TESTS = 4, 5
_LISTING_ONLY = {"--collect-only", "--co", "-h", "--help"}
_LINES_PER_LOG = 100
_NO_ROOM = 1 << 20


@dataclass(frozen=True)
class Session:
    results: list[Result]
    finished: int
    interrupted: bool
    seconds: float


def wants_listing(pytest_args: Sequence[str]) -> bool:
    return bool(_LISTING_ONLY.intersection(pytest_args))


def listing(plan: Plan, pytest_args: Sequence[str]) -> str:
    return process.run(_command(plan, pytest_args), env=_environment()).output


def run(plan: Plan, pytest_args: Sequence[str]) -> Session:
    reader = journal.Reader(plan)
    if reader.read_new():
        ui.notice(f"Resuming: {reader.finished:,} of {ui.counted(len(plan.jobs), 'test')} are done.")
    finished = _run_pytest(plan, pytest_args, reader) if plan.pending else process.Finished(0, "", 0)
    results = reader.results
    if finished and finished.status == _PYTEST_BAD_USAGE:
        complaint = next((line for line in finished.output.splitlines() if "error" in line.lower()[5:]), "")
        raise BadInput(f"pytest refuses its arguments: {complaint or finished.last_lines(1)}")
    if finished and finished.status == _PYTEST_NO_TESTS:
        raise BadInput("pytest's arguments select no test (`-- --collect-only -q` lists them)")
    stopped_on_failure = any(r.verdict in (Verdict.FAIL, Verdict.ERROR) for r in results)
    if finished and (finished.status not in (0, 1, 2) or (reader.finished < reader.total and not stopped_on_failure)):
        detail = f"pytest ended after {reader.finished} of {reader.total} tests: {_cause(plan, finished)}"
        results.append(Result(None, Verdict.ERROR, detail=detail, test="pytest", logs=str(plan.logs)))
    if reader.finished == len(plan.jobs):
        results += _unmet_requirements(plan, results)
    return Session(results, reader.finished, finished is None, time.monotonic() - plan.started)


def _cause(plan: Plan, finished: process.Finished) -> str:
    if shutil.disk_usage(plan.logs).free < _NO_ROOM:
        return "the disk is full"
    if "no active workers" in finished.output:
        return "a worker was lost when no other was left to take its tests"
    return f"it {finished.describe()}: {finished.last_lines()}"


def _run_pytest(plan: Plan, pytest_args: Sequence[str], reader: journal.Reader) -> process.Finished | None:
    """None if the user interrupts it."""
    with ui.progress(f"Running {ui.counted(len(plan.pending), 'test')}", 1) as update:

        def show_progress() -> None:
            first = reader.finished + 1
            for number, batch in enumerate(reader.read_new(), first):
                _announce(batch, number, reader.total)
            update(reader.finished / max(reader.total, 1))

        try:
            log = plan.logs / "pytest.log"
            return process.run(_command(plan, pytest_args), env=_environment(), log=log, tick=show_progress)
        except KeyboardInterrupt:
            ui.notice("Interrupted: keeping the results so far.")
            return None
        finally:
            show_progress()


def _unmet_requirements(plan: Plan, results: list[Result]) -> list[Result]:
    """A required stub that is absent fails, even where no chosen test would have used it."""
    judged = {(result.profile, result.routine) for result in results}
    return [
        jobs.finalised(plan, job, Result(stub, Verdict.ABSENT))
        for job in {job.profile.name: job for job in plan.jobs}.values()
        for stub in plan.options.required
        if (job.profile.name, stub) not in judged and stub in plan.absences.get(job.profile, ())
    ]


def _announce(batch: list[Result], number: int, total: int) -> None:
    """A line for each job; in a large matrix, for only some of those that went well."""
    counts = Counter(result.verdict for result in batch)
    is_sampled = number % (total // _LINES_PER_LOG + 1) == 0
    if batch and (is_sampled or counts[Verdict.FAIL] or counts[Verdict.ERROR]):
        first = batch[0]
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        test = first.test.partition("#")[0]
        ui.notice(f"[{number}/{total}] {first.profile}: {first.suite} ({test}): {tally}")


def _environment() -> dict[str, str]:
    # A user's own pytest settings have no place in a check.
    return {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


def _command(plan: Plan, pytest_args: Sequence[str]) -> list[str]:
    """It holds on other hosts too: no worker needs a file that it names, and no word is a path for xdist to move."""
    file = plan.logs / "plan.pickle"
    cache.write_atomically(file, pickle.dumps(plan))
    command = [sys.executable, "-P", "-m", "pytest", "--disable-plugin-autoload", "-pxdist", "--noconftest"]
    command += ["-prvjdk.check.pytest_plugin", f"--rvjdk-plan={file}", f"--config-file={os.devnull}", "--rootdir=/dev"]
    command += ["-o", f"cache_dir={plan.options.out / '.pytest_cache'}", f"--basetemp={plan.logs / '.pytest'}"]
    command += ["-o", "disable_test_id_escaping_and_forfeit_all_rights_to_community_support=true"]
    command += ["--import-mode=importlib", "--assert=plain", "--tb=short"]
    workers = min(plan.options.workers, len(plan.pending))
    places = plan.options.remote or (["popen"] * workers if workers > 1 else [])
    if places:
        mode = "loadgroup" if plan.target.machine.backend == "system" else "load"
        command += [*(f"--tx={place}" for place in places), f"--dist={mode}"]
        command += ["--maxschedchunk=1", "--no-loadscope-reorder"]
    return [*command, "--pyargs", "rvjdk.check.pytest_suites", *pytest_args]
