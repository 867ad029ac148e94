"""From the guest's bits about a repeated call of inlined code to its faults."""

import pytest

from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.stubs import callsite


@pytest.mark.parametrize(
    ("bits", "faults"),
    [
        (2 | 16, [(Kind.ABI, "destroys an integer register that its caller still needs")]),
        (16, [(Kind.ABI, "depends on its caller's registers")]),
        (1 << 30 + 8, [(Kind.WRONG_RESULT, "wrong at a large index")]),
    ],
)
def test_each_finding_has_its_kind(bits, faults):
    assert [fault[:2] for fault in callsite.read_faults(bits)] == faults


@pytest.mark.parametrize(("method", "kind"), [("call", Kind.CRASH), ("callAmongSaved", Kind.ABI)])
def test_a_crash_in_a_repetition_is_a_lost_register(method, kind):
    detail = f"the JVM crashed: SIGSEGV (0xb) at pc=0x15; J 132 c2 rvjdk.inlined.equalsL.{method}([B[B)J (14 bytes)"
    assert callsite.kind_of_death(Result(None, Verdict.FAIL, Kind.CRASH, detail)) == kind
