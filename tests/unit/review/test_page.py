"""What a review concludes and says, given made-up reports."""

from dataclasses import replace

import pytest

from reports import report_of, result, review_of
from rvjdk.report import disclosure
from rvjdk.report.model import Code
from rvjdk.review import outcome, page, stub_table
from rvjdk.review.huge_calls import HugeCall

POLY, ADLER = "poly1305_processBlocks", "updateBytesAdler32"
PASS = result(POLY, "pass")
LOST_CARRY = {"symptom": "wrong result", "detail": "block of 0xFF"}


def test_a_lost_stub_broke_and_is_not_fixed():
    base = report_of(PASS, result(ADLER, "known", "abi", defect="checksum-sign-extension"))
    review = review_of(base, report_of(PASS, result(ADLER, "absent")), [ADLER])
    assert page.headline(review) == f"BROKE: Broke {ADLER}. The code of 1 stub changed ({ADLER})."


def test_a_review_in_which_no_test_applies_is_incomplete_and_names_no_cpu():
    review = review_of(None, None, named=("base64_encodeBlock",))
    assert (outcome.decide(review), outcome.decide(review).exit_status) == ("incomplete", 3)
    assert "Named but not judged: base64_encodeBlock" in page.headline(review)
    assert "Stubs whose code is the same were not tested." in page.text(review)


def test_what_no_compiler_or_no_upstream_test_saw_is_incomplete():
    review = review_of(report_of(PASS), report_of(PASS), [POLY])
    assert outcome.decide(review) == "nothing-broke"
    left_out = replace(review, subject=replace(review.subject, not_compiled=("zBarrier.cpp",)))
    assert page.headline(left_out).startswith("INCOMPLETE: Changed but not compiled: zBarrier.cpp.")
    same = replace(left_out, subject=replace(left_out.subject, why_identical="The same libjvm.so."))
    assert (outcome.decide(same), "so no test ran the edit" in page.text(same)) == ("incomplete", True)
    assert outcome.decide(replace(review, why_no_upstream_tests="no source")) == "incomplete"


@pytest.mark.parametrize(("verdict", "likeness"), [("known", "defect"), ("fail", "resembles")])
def test_a_branch_that_turns_a_released_defect_on_does_not_publish_it(verdict, likeness):
    fault = result(POLY, verdict, "wrong-result", **LOST_CARRY, **{likeness: "lost-carry"})
    leak = result(POLY, verdict, "timing-leak", suite="timing", **{likeness: "poly-branch"})
    head = replace(report_of(fault, leak), defects={"lost-carry": "It drops a carry."})
    review = review_of(report_of(result(POLY, "absent")), head, [POLY])
    public = page.text(review)
    assert outcome.decide(review) == "broke"
    assert [words in public for words in ("0xFF", "carry", "| leaks", "→ leaks", disclosure.WHY)] == [
        *[False] * 4,
        True,
    ]
    assert "0xFF" in page.text(review, discloses=True)


def test_a_fault_that_blames_no_stub_is_named_only_if_it_is_new():
    flags = result(None, "known", "flags", suite="flags", test="rva", defect="rva-flags")
    test = result(None, "fail", "test-failed", suite="jtreg", test="TestFoo#2")
    report = report_of(PASS, flags, test)
    assert "Already broken" not in page.headline(review_of(report, report))
    assert page.headline(review_of(report_of(PASS), report_of(PASS, test))) == "BROKE: Broke TestFoo."


def test_coverage_says_when_it_adds_up_variants():
    results = [replace(PASS, coverage={"code": key, "unreached": []}) for key in ("a", "b")]
    report = replace(report_of(*results), code={key: Code(POLY, key, ["nop", "ret"]) for key in ("a", "b")})
    assert stub_table.covered([report, report], POLY) == "4 of 4 in 2 variants"


def test_an_escape_sequence_does_not_reach_the_page():
    review = review_of(report_of(PASS), report_of(PASS))
    assert "\x1b" not in page.text(replace(review, subject=replace(review.subject, base_title="a \x1b[2J b")))


def test_a_huge_call_is_listed_with_its_length_and_a_wrong_one_broke():
    review = review_of(report_of(PASS), report_of(PASS, result(POLY, "fail", "wrong-result")), [POLY])
    review.huge.made.append(HugeCall(POLY, "rva23", 1 << 29, "its callers"))
    assert outcome.decide(review) == "broke"
    assert "on rva23: 536,870,912 bytes, limited by its callers." in page.text(review)


def test_the_page_counts_the_reused_results_of_both_sides():
    review = review_of(report_of(replace(PASS, reused=True)), report_of(PASS, result(ADLER, "absent")), [POLY])
    assert "Reused from earlier runs: 1 of 2 results." in page.text(review)


def test_an_edit_that_only_sets_a_flag_is_a_change():
    review = review_of(report_of(PASS), report_of(PASS))
    flagged = replace(review, subject=replace(review.subject, flags=frozenset(["UseSHA"])))
    assert (outcome.decide(review), outcome.decide(flagged)) == ("no-change", "nothing-broke")
    assert "The edit can change UseSHA" in page.text(flagged)
