"""What a report comes to."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reports import PROFILES, report_of, result
from rvjdk.base.errors import HarnessError
from rvjdk.report import gate
from rvjdk.request import Request

PASS, KNOWN = result("a", "pass"), result("b", "known", "abi")
FAIL, ERROR = result("c", "fail", "crash"), result(None, "error")
ABSENT, PLAIN_PASS = result("d", "absent", detail="it needs Zvkg"), result(None, "pass")


TIMED = result("a", "pass", suite="timing")


@pytest.mark.parametrize(
    ("results", "settings", "word", "status"),
    [
        ([PASS, ABSENT], {}, "passed", 0),
        ([PASS, KNOWN], {}, "no-new-fault", 0),
        ([KNOWN], {"unchecked": ["x"]}, "incomplete", 3),
        ([PASS], {"unchecked": ["x"], "stubs": ["a"]}, "passed", 0),
        ([replace(PASS, gap="its cases do next to no work")], {"stubs": ["a"]}, "incomplete", 3),
        ([PASS, ABSENT], {"named": ["a", "d"]}, "incomplete", 3),
        ([PASS], {"named": ["a", "reached by no test"]}, "incomplete", 3),
        ([replace(PASS, routine="aMB", stub="a")], {"named": ["a"]}, "passed", 0),
        ([TIMED], {"named": ["a"]}, "passed", 0),
        ([TIMED], {"expected": ["a"]}, "failed", 1),
        ([ABSENT], {"unchecked": ["x"]}, "nothing-proven", 3),
        ([PLAIN_PASS], {}, "nothing-proven", 3),
        ([], {}, "nothing-proven", 3),
        ([ABSENT], {"finished": 1}, "incomplete", 3),
        ([PASS], {"finished": 1, "merged": True}, "incomplete", 3),
        ([PASS], {"finished": 1, "expected": ["d"]}, "incomplete", 3),
        ([PASS, ERROR], {"finished": 1}, "error", 3),
        ([FAIL, ERROR], {"finished": 1}, "failed", 1),
        ([PASS, result(None, "fail", "test-failed")], {}, "failed", 1),
        ([ABSENT], {"shard": [1, 2], "expected": ["d"], "named": ["d"]}, "nothing-proven", 0),
        ([PASS], {"shard": [1, 2], "unchecked": ["x"]}, "incomplete", 3),
        ([PASS], {"shard": [1, 2], "finished": 1}, "incomplete", 3),
    ],
)
def test_the_outcome_and_the_exit_status(results, settings, word, status):
    assert gate.decide(gate.with_expectations(report_of(*results, **settings))) == gate.Decision(word, status)


def cannot_tell():
    raise HarnessError("no mirror")


@pytest.mark.parametrize(
    ("is_released", "strict", "expected"),
    [
        (lambda: True, False, ("known", "sign", None)),
        (lambda: True, True, ("fail", "sign", None)),
        (lambda: False, False, ("fail", None, "sign")),
        (lambda: False, True, ("fail", None, "sign")),
        (cannot_tell, False, ("error", None, None)),
        (cannot_tell, True, ("fail", "sign", None)),
    ],
)
def test_a_known_defect_excuses_released_code_only(is_released, strict, expected):
    final = gate.final_verdict(replace(KNOWN, defect="sign"), Request(strict=strict), is_released)
    assert (final.verdict, final.defect, final.resembles) == expected


def added(*results, **settings):
    return gate.with_expectations(report_of(*results, **settings)).results[len(results) :]


def test_an_expected_stub_that_was_judged_nowhere_fails_with_the_reason():
    absent, unreached = added(PASS, KNOWN, FAIL, ABSENT, expected=["a", "b", "c", "d", "e"])
    assert [(r.routine, r.verdict, r.kind) for r in (absent, unreached)] == [(s, "fail", "missing") for s in "de"]
    assert absent.detail.endswith(": it needs Zvkg")
    assert unreached.detail.endswith(": no test of this run reaches it")


def test_one_profile_meets_an_expectation():
    assert not added(ABSENT, result("d", "pass", profile="rv64gc"), expected=["d"])


def test_a_stub_that_require_has_failed_does_not_fail_again():
    assert not added(result("d", "fail", "missing"), expected=["d"])


def test_only_an_error_that_may_have_hidden_the_stub_excuses_it():
    assert not added(ABSENT, result("d", "error", profile="rv64gc"), expected=["d"])
    assert not added(ABSENT, result(None, "error", profile="rv64gc"), expected=["d"])
    assert added(ABSENT, ERROR, result("a", "error", profile="rv64gc"), expected=["d"])


STUBS = st.sampled_from("abc")
VERDICTS = [("pass", None), ("known", "abi"), ("absent", None), ("error", None), ("fail", "hang"), ("fail", "missing")]
RESULTS = st.builds(
    lambda stub, verdict, profile: result(stub, *verdict, profile),
    st.none() | STUBS,
    st.sampled_from(VERDICTS[:3] * 4 + VERDICTS[3:]),
    st.sampled_from(PROFILES),
)
REPORTS = st.builds(
    lambda results, **settings: report_of(*results, **settings),
    st.lists(RESULTS, max_size=5),
    unchecked=st.sampled_from([[], ["x"]]),
    finished=st.sampled_from([3, 3, 1]),
    named=st.lists(STUBS, max_size=1),
    stubs=st.lists(STUBS, max_size=1),
    expected=st.lists(STUBS, max_size=2),
)


@given(REPORTS)
def test_exit_0_is_earned(report):
    if gate.decide(gate.with_expectations(report)).exit_status == 0:
        tested = {r.routine for r in report.results if r.verdict in ("pass", "known")} - {None}
        assert not {r.verdict for r in report.results} & {"fail", "error"}
        assert tested
        assert tested >= {*report.environment.expected, *report.environment.named}
        assert report.run.finished == report.run.planned
        assert report.environment.stubs or not report.profiles["rv64gc"].unchecked


@given(REPORTS)
def test_expectations_are_applied_once_and_never_blame_the_jdk_for_the_harness(report):
    once = gate.with_expectations(report)
    assert gate.with_expectations(once) == once
    assert once.results[: len(report.results)] == report.results
    for failure in once.results[len(report.results) :]:
        assert report.is_complete
        assert {r.verdict for r in report.results if r.routine == failure.routine} <= {"absent"}


@given(REPORTS)
def test_neither_order_nor_a_pass_that_names_no_stub_changes_the_outcome(report):
    other = replace(report, results=[PLAIN_PASS, *reversed(report.results)])
    assert gate.decide(other) == gate.decide(report)
