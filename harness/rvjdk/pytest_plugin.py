"""Turns a plan into pytest tests, and writes their results to the journal as they arrive."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from rvjdk import jobs, journal
from rvjdk.plan import Job, Plan
from rvjdk.results import Result, Verdict

_PLAN = pytest.StashKey[Plan]()
_RESULTS = "rvjdk-results"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--rvjdk-plan", type=Path, help="the plan that `rvjdk check` wrote")


def pytest_configure(config: pytest.Config) -> None:
    plan = config.stash[_PLAN] = pickle.loads(Path(config.getoption("--rvjdk-plan")).read_bytes())
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(plan))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    own = [job for job in metafunc.config.stash[_PLAN].jobs if metafunc.function.__name__ == f"test_{job.suite}"]
    metafunc.parametrize("job", own, ids=[job.id for job in own])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep the plan's order, and drop the placeholder that pytest makes for a suite without jobs."""
    place = {id(job): index for index, job in enumerate(config.stash[_PLAN].jobs)}
    places: dict[pytest.Item, int | None] = {
        item: place.get(id(item.callspec.params["job"])) for item in items if isinstance(item, pytest.Function)
    }
    items[:] = sorted((item for item in items if places.get(item) is not None), key=lambda item: places[item] or 0)


@pytest.fixture
def check(request: pytest.FixtureRequest) -> Callable[[Job], None]:
    def perform(job: Job) -> None:
        results = jobs.perform(request.config.stash[_PLAN], job)
        request.node.user_properties.append((_RESULTS, [_plain(result) for result in results]))
        if bad := [result for result in results if result.verdict in (Verdict.FAIL, Verdict.ERROR)]:
            pytest.fail("\n".join(f"{r.verdict} {r.routine} {r.kind}: {r.detail}" for r in bad), pytrace=False)

    return perform


def _plain(result: Result) -> dict[str, object]:
    """pytest-xdist carries only built-in types."""
    return {**result.to_json(), "verdict": result.verdict.value, "kind": result.kind and result.kind.value}


class _Recorder:
    """Runs in the controlling process only."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        journal.append(self._plan, {"total": len(session.items)})

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        journal.append(self._plan, {"total": len(ids)})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        results = dict(report.user_properties).get(_RESULTS)
        if report.when == "call" and results is not None:
            journal.append(self._plan, {"results": results})
        elif report.failed:
            # The harness raised an exception, or the worker died.
            job = next(j for j in self._plan.jobs if report.nodeid.endswith(f"test_{j.suite}[{j.id}]"))
            detail = f"rvjdk itself failed (see pytest.log): {report.longreprtext.strip().splitlines()[-1]}"
            error = jobs.finalised(self._plan, job, Result(None, Verdict.ERROR, detail=detail))
            journal.append(self._plan, {"results": [error.to_json()]})
