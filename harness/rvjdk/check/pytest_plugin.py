"""Turns a plan into pytest tests, and writes their results to the journal as they arrive."""

import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from rvjdk.base import cache
from rvjdk.base.errors import RvjdkError
from rvjdk.base.log import ignoring
from rvjdk.check import jobs, journal, planfile, remote
from rvjdk.check.plan import Job, Plan
from rvjdk.results import Result

_PLAN = pytest.StashKey[Plan]()
_PLAN_INPUT = "rvjdk-plan"
_PARCEL = "rvjdk-results"
Performer = Callable[[Job], tuple[list[Result], dict[str, bytes]]]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--rvjdk-plan", type=Path, help="the plan that `rvjdk check` wrote")


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        config.stash[_PLAN] = planfile.loads(config.workerinput[_PLAN_INPUT])
        return
    pickled = Path(config.getoption("--rvjdk-plan")).read_bytes()
    config.stash[_PLAN] = planfile.loads(pickled)
    config.pluginmanager.register(_Controller(config.stash[_PLAN], pickled))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    pending = metafunc.config.stash[_PLAN].pending
    own = [job for job in pending if metafunc.function.__name__ == f"test_{job.suite}"]
    metafunc.parametrize("job", own, ids=[job.id for job in own])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep the plan's order, and drop the placeholder that pytest makes for a suite without jobs."""
    by_job = {id(item.callspec.params["job"]): item for item in items if isinstance(item, pytest.Function)}
    chosen = [job for job in config.stash[_PLAN].jobs if id(job) in by_job]
    items[:] = [by_job[id(job)] for job in chosen]
    for job, item in zip(chosen, items, strict=True):
        # In system mode a profile's tests stay on one worker, which boots once for them.
        item.add_marker(pytest.mark.xdist_group(cache.key_of(job.profile.qemu_cpu)))


@pytest.fixture(scope="session")
def performer(pytestconfig: pytest.Config) -> Iterator[Performer]:
    """Carries out a job. It gives the results and, on another host, the files that go with them."""
    plan = pytestconfig.stash[_PLAN]
    if not plan.options.remote:
        yield lambda job: (jobs.perform(plan, job), {})
        return
    with tempfile.TemporaryDirectory(prefix="rvjdk-worker-") as name:
        out = Path(name).resolve()

        @functools.cache
        def set_up() -> tuple[Plan, remote.FilePacker]:
            return remote.on_this_host(plan, out), remote.FilePacker(out)

        def perform(job: Job) -> tuple[list[Result], dict[str, bytes]]:
            try:
                own, packer = set_up()
            except RvjdkError as error:
                return jobs.abandoned(plan, job, f"on a worker: {error}"), {}
            results = jobs.perform(own, job)
            return [result.moved(str(out), str(plan.context.out)) for result in results], packer.pack(results)

        yield perform


@pytest.fixture
def check(request: pytest.FixtureRequest, performer: Performer) -> Callable[[Job], None]:
    def perform(job: Job) -> None:
        results, files = performer(job)
        request.node.user_properties.append((_PARCEL, (job.key, [result.to_json() for result in results], files)))
        if bad := [result for result in results if result.is_bad]:
            pytest.fail("\n".join(f"{r.verdict} {r.routine} {r.kind}: {r.detail}" for r in bad), pytrace=False)

    return perform


class _Controller:
    """Runs in the controlling process only."""

    def __init__(self, plan: Plan, pickled: bytes) -> None:
        self._plan, self._pickled = plan, pickled

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_PLAN_INPUT] = self._pickled

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """xdist replaces a lost worker, and would give up the whole run if that host is gone. It has no hook here.

        pyproject.toml bounds its version, and a test holds it to this private method.
        """
        if distributor := session.config.pluginmanager.getplugin("dsession"):
            distributor._clone_node = _forgiving(distributor._clone_node)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        journal.add_selection(self._plan, len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        journal.add_selection(self._plan, len(ids))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        parcel: Any = dict(report.user_properties).get(_PARCEL)
        # pytest keeps every report to the end.
        report.user_properties = []
        if report.when == "call" and parcel:
            key, results, files = parcel
            remote.unpack(files, self._plan.context.out)
            journal.add_job(self._plan, key, list(map(Result.from_json, results)))
        elif report.failed and report.when != "teardown":
            job = next(job for job in self._plan.jobs if f"::test_{job.key}" in report.nodeid)
            last_line = report.longreprtext.strip().splitlines()[-1]
            cause = "a worker was lost" if "crashed while running" in last_line else f"rvjdk itself failed: {last_line}"
            journal.add_job(self._plan, job.key, jobs.abandoned(self._plan, job, f"{cause} (see pytest.log)"))


def _forgiving(replace_worker: Callable[[object], object]) -> Callable[[object], None]:
    def attempt(worker: object) -> None:
        with ignoring(Exception):
            replace_worker(worker)

    return attempt
