"""What `rvjdk check` owes its user besides verdicts: no dropped requirement, no lost report, and a timely warning."""

from types import SimpleNamespace

import pytest

from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.stubs import suite
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup
from rvjdk.suites.stubs.judge import Fault


@pytest.mark.parametrize(("trouble", "verdicts"), [("", ["known"]), ("it did not finish", ["known", "error"])])
def test_a_known_defect_does_not_hide_an_audit_that_broke(monkeypatch, trouble, verdicts):
    batch = SimpleNamespace(name="updateBytesCRC32", stub=None, count=1, mode=None, change=None)
    faults = {"old": FaultGroup(Fault(Kind.ABI, "old", ""), None, SimpleNamespace(length=1))}
    plain = BatchRun(batch, SimpleNamespace(entry=0), done=1, faults=faults, executed={0}, audit_trouble=trouble)
    causes, replaying = {(Kind.ABI, "listed"): [faults["old"]]}, SimpleNamespace(replay="a case")
    monkeypatch.setattr(suite, "_fault", lambda *arguments: Result(batch.name, Verdict.KNOWN))
    assert [result.verdict for result in suite._verdicts(replaying, None, plain, causes)] == verdicts
