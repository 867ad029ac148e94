"""What `rvjdk check` owes its user besides verdicts: no dropped requirement, no lost report, and a timely warning."""

import inspect
from types import SimpleNamespace

import pytest
from xdist.dsession import DSession

from rvjdk.check import pytest_plugin
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.stubs import audit, suite
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup
from rvjdk.suites.stubs.judge import Fault


@pytest.mark.parametrize(("accesses", "verdicts"), [((7,), ["known"]), ((), ["known", "error"])])
def test_a_known_defect_does_not_hide_an_audit_that_broke(monkeypatch, tmp_path, accesses, verdicts):
    batch = SimpleNamespace(name="updateBytesCRC32", stub=None, count=1, sites={0: None}, change=None)
    faults = {"old": FaultGroup(Fault(Kind.ABI, "old", ""), None, SimpleNamespace(length=1))}
    plain = BatchRun(batch, SimpleNamespace(entry=0), done=1, faults=faults, executed={0})
    monkeypatch.setattr(suite, "_defect", lambda *arguments: "listed")
    monkeypatch.setattr(suite, "_fault", lambda *arguments: Result(batch.name, Verdict.KNOWN))
    gap = audit.gap(plain, BatchRun(batch, faults=faults, accesses=accesses))
    assert [result.verdict for result in suite._verdicts(None, None, plain, gap, tmp_path)] == verdicts
    assert "only under the alignment audit" in audit.gap(plain, BatchRun(batch, faults={"new": None}, accesses=(7,)))


def test_xdist_replaces_a_worker_by_the_private_method_that_is_wrapped():
    assert list(inspect.signature(DSession._clone_node).parameters) == ["self", "node"]
    assert "self._clone_node(node)" in inspect.getsource(DSession.worker_errordown)
    tried = []

    def host_is_gone(node):
        tried.append(node)
        raise ConnectionError

    distributor = SimpleNamespace(_clone_node=host_is_gone)
    config = SimpleNamespace(pluginmanager=SimpleNamespace(getplugin={"dsession": distributor}.get))
    pytest_plugin._Controller(None, b"").pytest_sessionstart(SimpleNamespace(config=config))
    distributor._clone_node("lost")
    assert tried == ["lost"]
