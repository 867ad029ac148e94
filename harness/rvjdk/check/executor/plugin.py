"""pytest's side of a check: an item for each job, and a line in the journal for each thing that happens."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from rvjdk.base import cache, collector, log
from rvjdk.base.errors import RvjdkError
from rvjdk.check import jobs, journal, planfile, remote
from rvjdk.check.executor.launcher import TEST_PREFIX, WORKERS_LOG, node_id
from rvjdk.check.plan import Job, Plan
from rvjdk.results import Result

_PLAN_INPUT = "rvjdk-plan"
_PARCEL = "rvjdk-results"


class _Worker:
    """Carries out jobs. On another host, it also gives the files that go with their results."""

    def __init__(self, config: pytest.Config, pickled: bytes) -> None:
        self._config = config
        self.plan, self.pending = planfile.loads(pickled)
        if self.plan.is_verbose and not self.plan.request.remote:
            log.show_everything((self.plan.context.logs / WORKERS_LOG).open("a", errors="replace"))

    @functools.cached_property
    def _on_this_host(self) -> tuple[Plan, remote.FilePacker]:
        folder = tempfile.TemporaryDirectory(prefix="rvjdk-worker-")
        self._config.add_cleanup(folder.cleanup)
        out = Path(folder.name).resolve()
        return remote.on_this_host(self.plan, out), remote.FilePacker(out)

    def perform(self, job: Job) -> tuple[list[Result], dict[str, bytes]]:
        if not self.plan.request.remote:
            return jobs.perform(self.plan, job), {}
        try:
            plan, packer = self._on_this_host
        except RvjdkError as error:
            return jobs.abandoned(self.plan, job, f"on a worker: {error}"), {}
        results = jobs.perform(plan, job)
        here, home = str(plan.context.out), str(self.plan.context.out)
        return [result.moved(here, home) for result in results], packer.pack(results)


_WORKER = pytest.StashKey[_Worker]()


class JobItem(pytest.Item):
    def __init__(self, *, job: Job, **options: Any) -> None:
        super().__init__(**options)
        self.job = job
        # In system mode a profile's tests stay on one worker, which boots once for them.
        self.add_marker(pytest.mark.xdist_group(cache.key_of(job.profile.qemu_cpu)))

    def runtest(self) -> None:
        results, files = self.config.stash[_WORKER].perform(self.job)
        self.user_properties.append((_PARCEL, ([result.to_json() for result in results], files)))
        if bad := [result for result in results if result.is_bad]:
            pytest.fail("\n".join(f"{r.verdict} {r.routine} {r.kind}: {r.detail}" for r in bad), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--rvjdk-plan", type=Path, help="the plan that `rvjdk check` wrote")


def pytest_configure(config: pytest.Config) -> None:
    collector.collect_rarely()
    if hasattr(config, "workerinput"):
        config.stash[_WORKER] = _Worker(config, config.workerinput[_PLAN_INPUT])
        return
    pickled = Path(config.getoption("--rvjdk-plan")).read_bytes()
    config.stash[_WORKER] = _Worker(config, pickled)
    if not config.getoption("--collect-only"):
        config.pluginmanager.register(_Controller(config.stash[_WORKER].plan, pickled))


def pytest_sessionfinish() -> None:
    collector.spare_at_exit()


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport:
    """The session's items come from the plan, in its order, and no file is searched for tests."""
    pending = collector.config.stash[_WORKER].pending
    # With its own id, an item is the same one when --lf reads that back.
    items = [
        JobItem.from_parent(collector, name=f"{TEST_PREFIX}{job.key}", nodeid=node_id(job.key), job=job)
        for job in pending
    ]
    return pytest.CollectReport(collector.nodeid, "passed", None, [*items])


class _Controller:
    """Runs in the controlling process only."""

    def __init__(self, plan: Plan, pickled: bytes) -> None:
        self._plan, self._pickled = plan, pickled
        self._jobs = {job.key: job for job in plan.jobs}
        self._worker_ids: list[str] = []

    def _job(self, name: str) -> Job:
        # xdist puts the group after the name.
        return self._jobs[name[: name.rindex("]") + 1].partition(f"::{TEST_PREFIX}")[2]]

    def _note_selection(self, node_ids: Sequence[str]) -> None:
        journal.append(self._plan, journal.Entry(selected_jobs=tuple(self._job(name).key for name in node_ids)))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._note_selection([item.nodeid for item in session.items])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        parcel: Any = dict(report.user_properties).get(_PARCEL)
        # pytest keeps every report to the end.
        report.user_properties = []
        if report.when == "call" and parcel:
            results, files = parcel
            remote.unpack(files, self._plan.context.out)
            journal.add_job(self._plan, self._job(report.nodeid).key, list(map(Result.from_json, results)))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        most_failures = session.config.getoption("--maxfail")
        if session.shouldstop or (most_failures and session.testsfailed >= most_failures):
            journal.append(self._plan, journal.Entry(was_asked_to_stop=True))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        self._worker_ids.append(gateway.id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_PLAN_INPUT] = self._pickled

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._note_selection(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            journal.append(self._plan, journal.Entry(lost_worker=self._worker_ids.index(node.gateway.id)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        job = self._job(crashitem)
        journal.add_job(self._plan, job.key, jobs.abandoned(self._plan, job, "a worker was lost (see pytest.log)"))
