"""What makes a commit good, bad or skipped."""

import pytest

from rvjdk.bisect import marks
from rvjdk.bisect.marks import NO_STUB, Fault, Trial

SOUGHT, OLD = Fault("aes", "wrong-result"), Fault("md5", "abi")
GOOD, BAD = Trial(frozenset({OLD}), frozenset({"aes"})), Trial(frozenset({SOUGHT, OLD}))


@pytest.mark.parametrize(
    ("trial", "mark"),
    [
        (GOOD, "good"),
        (BAD, "bad"),
        (Trial(frozenset({SOUGHT}), trouble="an error in another test"), "bad"),
        (Trial(proven=frozenset({"aes"}), trouble="an error"), "skip"),
        (Trial(trouble="it does not build"), "skip"),
        (Trial(frozenset({Fault("aes", "crash")})), "skip"),
        (Trial(frozenset({Fault(NO_STUB, "the JVM does not start")})), "skip"),
        (Trial(frozenset({Fault("sha", "crash")}), frozenset({"aes"})), "good"),
        (Trial(), "skip"),
    ],
)
def test_only_the_fault_that_is_sought_makes_a_commit_bad(trial, mark):
    assert marks.mark(trial, GOOD, BAD)[0] == mark


def test_a_stub_that_is_not_written_yet_is_good():
    assert marks.mark(Trial(), Trial(), BAD)[0] == "good"
