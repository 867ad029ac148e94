"""What `rvjdk check` owes its user besides verdicts: no dropped requirement, no lost report, and a timely warning."""

from types import SimpleNamespace

import pytest

from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.stubs import audit, suite
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup
from rvjdk.suites.stubs.judge import Fault


@pytest.mark.parametrize(("accesses", "verdicts"), [((7,), ["known"]), ((), ["known", "error"])])
def test_a_known_defect_does_not_hide_an_audit_that_broke(monkeypatch, accesses, verdicts):
    batch = SimpleNamespace(name="updateBytesCRC32", stub=None, count=1, sites={0: None}, change=None)
    faults = {"old": FaultGroup(Fault(Kind.ABI, "old", ""), None, SimpleNamespace(length=1))}
    plain = BatchRun(batch, SimpleNamespace(entry=0), done=1, faults=faults, executed={0})
    causes, replaying = {(Kind.ABI, "listed"): [faults["old"]]}, SimpleNamespace(replay="a case")
    monkeypatch.setattr(suite, "_fault", lambda *arguments: Result(batch.name, Verdict.KNOWN))
    gap = audit.gap(plain, BatchRun(batch, faults=faults, accesses=accesses))
    assert [result.verdict for result in suite._verdicts(replaying, None, plain, causes, gap)] == verdicts
    assert "only under the alignment audit" in audit.gap(plain, BatchRun(batch, faults={"new": None}, accesses=(7,)))
