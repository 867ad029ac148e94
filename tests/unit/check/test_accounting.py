"""The logic that decides verdicts, without a JVM: what is due, what is kept, and what counts as known."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.base.process import Finished
from rvjdk.check import ledger
from rvjdk.jvm import deaths
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import confirmation, known
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import blame
from rvjdk.suites.jtreg import verdicts as jtreg
from rvjdk.suites.jtreg.jtr import Section

STUBS = ["md5_implCompress", "sha1_implCompress", "updateBytesCRC32", "base64_encodeBlock"]
MD5, SHA1, CRC32, _ = STUBS
ONES, PLAIN = Catalog().cpu("v128-ones"), Catalog().cpu("rv64gcv")

selections = st.lists(st.sampled_from(STUBS), unique=True)
any_results = st.lists(
    st.builds(
        Result,
        st.sampled_from([None, *STUBS]),
        st.sampled_from(Verdict),
        detail=st.sampled_from(["one", "other"]),
        symptom=st.sampled_from(["", DOES_NOT_START]),
    ),
    max_size=6,
)


def troubles(results):
    return {(result.verdict, result.detail) for result in results if result.is_bad}


@given(any_results, selections, selections)
def test_each_due_stub_gets_a_verdict_and_none_that_was_not_earned(results, due, absent):
    settled = ledger.settled(results, due, absent)
    assert {result.routine for result in settled} >= set(due)
    assert troubles(settled) >= troubles(results)
    assert [result for result in results if result.routine and result not in settled] == []
    for added in (result for result in settled if result not in results):
        assert added.verdict == Verdict.ABSENT if added.routine in absent else added.is_bad or added.symptom


@given(any_results, selections, st.data())
def test_no_fail_or_error_is_lost_however_jobs_divide_a_run(results, ran, data):
    first = data.draw(st.lists(st.sampled_from(ran), unique=True)) if ran else []
    shares = [ledger.share_of(results, own, ran) for own in (first, [stub for stub in ran if stub not in first])]
    assert all(any(result in share for share in shares) for result in results if result.is_bad)
    assert all(r.routine in (None, *first) for r in shares[0] if r.verdict == Verdict.PASS)


@given(any_results, selections)
def test_resume_keeps_only_what_is_whole_and_free_of_errors(results, due):
    settled = ledger.settled(results, due, [])
    assert ledger.is_final(settled, due) == all(result.verdict != Verdict.ERROR for result in settled)
    assert not ledger.is_final([result for result in results if result.routine != MD5], [MD5])


@pytest.mark.parametrize(
    ("status", "output", "expected"),
    [
        (-9, "", "error"),
        (-15, "", "error"),
        (143, "", "error"),
        (-11, "", "error"),
        (-10, "qemu: uncaught target signal 10", "error"),
        (97, "rvjdk agent: cannot write the results", "error"),
        (-4, "qemu: uncaught target signal 4", "fail"),
        (None, "", "fail"),
    ],
)
def test_whose_fault_a_death_is(tmp_path, status, output, expected):
    assert deaths.cause_of_death(Finished(status, output, 1), tmp_path).verdict == expected


@given(selections, selections, selections, selections)
def test_an_upstream_test_passes_only_stubs_that_ran_and_never_loses_a_failure(aimed_at, chosen, existing, entered):
    stubs = jtreg.Stubs(aimed_at, chosen, existing, entered)
    passed = jtreg.judge_pass(Section("main", "Passed.", "", "", 1), stubs)
    assert {result.routine for result in passed} == set(aimed_at) & set(chosen)
    assert all((result.verdict == Verdict.PASS) == (result.routine in entered) for result in passed)
    failure = Result(None, Verdict.FAIL, Kind.TEST_FAILED)
    failed = blame.conclude(failure, blame.Inquiry([frozenset(entered)], is_cured=True), chosen)
    assert troubles(ledger.share_of(failed, chosen, chosen))


UNUSED = Result(MD5, Verdict.FAIL, Kind.NOT_EXECUTED, "never ran")


def test_a_doubtful_fault_must_happen_twice():
    wrong = Result(SHA1, Verdict.FAIL, Kind.WRONG_RESULT)
    assert confirmation.repeated([UNUSED, wrong], [UNUSED]) == [UNUSED, wrong]
    assert [r.verdict for r in confirmation.repeated([UNUSED, wrong], [Result(MD5, Verdict.PASS)])] == ["error", "fail"]


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ([Result(MD5, Verdict.PASS)], "absent"),
        ([UNUSED], "fail"),
        ([Result(None, Verdict.ERROR)], "error"),
        ([], "error"),
    ],
)
def test_a_users_flag_excuses_a_stub_only_if_it_runs_without(control, expected):
    assert confirmation.excused([UNUSED], control)[0].verdict == expected


TAIL = Result(CRC32, Verdict.KNOWN, defect="crc32-vector-tail")
SIGHTINGS = {
    "stubs": ("wrong result", 640),
    "api": ("wrong result", 777),
    "jtreg": ("Failed. java.lang.RuntimeException: TestCRC32 Error: crc", None),
}


def defect(suite, *, direct=(TAIL,), control=True, profile=ONES, **changes):
    symptom, length = SIGHTINGS[suite]
    seen = {"kind": Kind.WRONG_RESULT, "symptom": symptom, "length": length} | changes
    context = Context(None, None, Path(), direct_calls=lambda profile, stub: list(direct))
    return known.defect_behind(context, known.Sighting(suite, profile, CRC32, **seen), lambda profile, flags: control)


@pytest.mark.parametrize("suite", SIGHTINGS)
def test_one_rule_says_what_is_known_in_every_suite(suite):
    assert defect(suite) == "crc32-vector-tail"
    assert defect(suite, symptom="throws IllegalStateException") is None
    assert defect(suite, kind=Kind.CRASH) is None
    assert defect(suite, length=100) is None
    assert defect(suite, control=False) is None
    assert defect(suite, profile=PLAIN) is None


@pytest.mark.parametrize("suite", ["api", "jtreg"])
@pytest.mark.parametrize("direct", [[], [TAIL, Result(CRC32, Verdict.FAIL)], [Result(CRC32, Verdict.PASS)]])
def test_direct_calls_must_find_that_defect_and_nothing_new(suite, direct):
    assert defect(suite, direct=direct) is None
