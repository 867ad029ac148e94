"""What a proof's results come to: in the gate, the diff, the headline and each form of a report."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports import PROFILES, report_of, result, review_of
from rvjdk.bisect import marks
from rvjdk.check import ledger, verdicts
from rvjdk.intrinsics import registry
from rvjdk.report import comparison, files, findings, gate, grid, headline, junit, markdown, model, terminal
from rvjdk.report.diff import diff
from rvjdk.report.model import Code
from rvjdk.request import Request
from rvjdk.results import AT_LIMIT
from rvjdk.review import outcome

MD5, WHY = "md5_implCompress", "the semantics lacks vfoo.vv"


def proof(verdict, kind=None, stub=MD5, **fields):
    return result(stub, verdict, kind, suite="proof", **fields)


def on_scalar(one):
    return replace(one, profile="rv64gc")


PROVED, UNDECIDED = proof("pass", proved="for all data, at lengths 0 to 17"), proof("undecided", detail=WHY)
REFUTED, KNOWN = proof("fail", "wrong-result"), proof("known", "wrong-result", defect="lost-carry")
PASS, WRONG, TIMED = result(MD5, "pass"), result(MD5, "fail", "wrong-result"), result(MD5, "pass", suite="timing")
OTHER = result("sha1_implCompress", "pass")


@pytest.mark.parametrize(
    ("results", "asked", "word", "status"),
    [
        ([PROVED], {"named": [MD5], "expected": [MD5]}, "passed", 0),
        ([UNDECIDED], {}, "incomplete", 3),
        ([UNDECIDED], {"expected": [MD5]}, "incomplete", 3),
        ([UNDECIDED], {"shard": [1, 2]}, "incomplete", 3),
        ([UNDECIDED, PASS], {"named": [MD5], "expected": [MD5]}, "passed", 0),
        *(([UNDECIDED, one], {}, "incomplete", 3) for one in (OTHER, TIMED, PROVED, on_scalar(PASS))),
        ([PROVED, replace(PASS, gap="no case reached +0x4 ret")], {}, "incomplete", 3),
        ([PROVED, result(MD5, "error")], {}, "error", 3),
        ([PROVED], {"finished": 2}, "incomplete", 3),
        ([REFUTED, PASS], {}, "failed", 1),
        ([KNOWN], {}, "no-new-fault", 0),
    ],
)
def test_an_undecided_proof_counts_only_where_nothing_else_judged_the_stub(results, asked, word, status):
    assert gate.decide(gate.with_expectations(report_of(*results, **asked))) == gate.Decision(word, status)


SIDES = st.lists(
    st.sampled_from([PASS, WRONG, result(MD5, "known", "abi", defect="sign"), replace(PASS, gap="why")]),
    min_size=1,
    max_size=2,
)


@settings(derandomize=True, max_examples=40)
@given(SIDES, SIDES)
def test_beside_a_test_of_the_stub_an_undecided_proof_changes_nothing(old, new):
    assert gate.decide(report_of(*new, UNDECIDED)) == gate.decide(report_of(*new))
    plain = diff([report_of(*old)], [report_of(*new)])
    for before in (UNDECIDED, PROVED):
        assert diff([report_of(*old, before)], [report_of(*new, UNDECIDED)]) == plain


@pytest.mark.parametrize(
    ("old", "new", "lists", "status"),
    [
        ([PROVED], [UNDECIDED], "untested", 3),
        ([UNDECIDED], [PROVED], "", 0),
        ([PASS, PROVED], [PASS, REFUTED], "broke", 1),
        ([PASS, UNDECIDED], [PASS, REFUTED], "broke unmatched", 1),
        ([PASS, UNDECIDED], [PASS, KNOWN], "unmatched", 0),
        ([WRONG, UNDECIDED], [WRONG, REFUTED], "already_broken unmatched", 0),
        ([REFUTED], [REFUTED], "already_broken", 0),
        ([REFUTED], [PROVED], "fixed", 0),
        ([PASS, REFUTED], [PASS, UNDECIDED], "", 0),
        ([WRONG, REFUTED], [PASS, UNDECIDED], "fixed", 0),
        ([REFUTED, on_scalar(REFUTED)], [PASS, UNDECIDED, on_scalar(PROVED)], "", 0),
        ([UNDECIDED], [proof("absent")], "broke", 1),
    ],
)
def test_an_undecided_proof_neither_breaks_nor_fixes(old, new, lists, status):
    review = review_of(report_of(*old, OTHER), report_of(*new, OTHER), [MD5])
    names = ("broke", "already_broken", "fixed", "unjudged", "unmatched", "untested")
    assert " ".join(name for name in names if getattr(review.diff, name)) == lists
    assert review.diff.outcome.exit_status == outcome.decide(review).exit_status == status


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [(PROVED, UNDECIDED, "pass, now undecided"), (UNDECIDED, PROVED, "undecided, now pass")],
)
def test_a_comparison_tells_of_a_proof_that_is_lost_or_won(old, new, line):
    before, after = report_of(PASS, old), report_of(PASS, new)
    assert f"- {MD5} in proof: {line}, on" in comparison.render_comparison(before, after, diff([before], [after]))


@pytest.mark.parametrize(("bad", "is_skipped"), [([PASS, REFUTED], True), ([WRONG, REFUTED], False)])
def test_bisect_cannot_call_an_undecided_commit_good_if_only_the_proof_shows_the_fault(bad, is_skipped):
    ends = diff([report_of(PASS, PROVED)], [report_of(*bad)])
    assert bool(marks.left_undecided(ends, report_of(PASS, UNDECIDED))) == is_skipped
    assert not marks.left_undecided(ends, report_of(PASS, PROVED))


def with_shapes(report, **shapes):
    """By profile: the shape of MD5's code."""
    profiles = {name: replace(cpu, code={MD5: name}) for name, cpu in report.profiles.items()}
    return replace(report, profiles=profiles, code={name: Code(MD5, shape, []) for name, shape in shapes.items()})


def without_c(report):
    scalar = replace(report.profiles["rv64gc"], spec="rv64g")
    return replace(report, profiles=report.profiles | {"rv64gc": scalar})


TWICE = (PASS, PROVED, on_scalar(PASS))


@pytest.mark.parametrize(
    ("report", "is_proved"),
    [
        (report_of(PROVED), True),
        (report_of(PASS, PROVED, on_scalar(proof("absent"))), True),
        (with_shapes(report_of(*TWICE), rv64gc="a", rv64gcv="a"), True),
        (with_shapes(report_of(*TWICE), rv64gc="a", rv64gcv="b"), False),
        (with_shapes(report_of(*TWICE, auto=["why"]), rv64gc="a", rv64gcv="b"), False),
        (without_c(with_shapes(report_of(*TWICE, auto=["why"]), rv64gc="a", rv64gcv="b")), True),
        (without_c(with_shapes(report_of(*TWICE), rv64gc="a", rv64gcv="b")), False),
        (with_shapes(report_of(*TWICE, on_scalar(UNDECIDED)), rv64gc="a", rv64gcv="a"), False),
        (report_of(*TWICE), False),
        (report_of(PASS), False),
        (report_of(PASS, UNDECIDED), False),
        (report_of(WRONG, PROVED), False),
        (report_of(replace(PASS, gap="why"), PROVED), False),
    ],
)
def test_the_headline_says_proved_only_if_each_variant_is(report, is_proved):
    text = headline.compose(report)
    assert ("1 right (1 of them proved for all data at chosen lengths)" in text) == ("prove" in text) == is_proved


def test_the_headline_names_a_stub_that_is_only_undecided_and_the_reason():
    assert headline.compose(report_of(UNDECIDED, named=[MD5])) == (
        f"INCOMPLETE: No stub tested. The proof of {MD5} is undecided, and nothing else judged it there: {WHY}."
    )
    assert "1 not fully judged" in headline.compose(report_of(UNDECIDED, on_scalar(PROVED)))
    assert headline.compose(report_of(UNDECIDED, PASS)) == headline.compose(report_of(PASS))


def test_a_fault_that_a_test_and_a_proof_both_show_is_one_finding_and_an_undecided_proof_is_none():
    (finding,) = findings.group_findings([REFUTED, WRONG, on_scalar(UNDECIDED)])
    assert finding.example == WRONG


@pytest.mark.parametrize(("beside", "word"), [([], "undecided"), ([TIMED], "undecided"), ([PASS], "pass")])
def test_a_cell_is_undecided_unless_a_test_judged_the_stub(beside, word):
    report = report_of(UNDECIDED, *beside)
    assert grid.find_cells(report.results) == {(MD5, "rv64gcv"): word}
    assert ("?: undecided" in markdown.summary(report)) == (word == "undecided")


@pytest.mark.parametrize(("beside", "errors"), [([PASS], 0), ([], 1)])
def test_junit_skips_an_undecided_proof_with_its_reason(beside, errors):
    root = ElementTree.fromstring(junit.document(report_of(UNDECIDED, *beside)))
    assert [skipped.get("message") for skipped in root.iter("skipped")] == [f"undecided: {WHY}"]
    assert (len(list(root.iter("error"))), list(root.iter("failure"))) == (errors, [])


@pytest.mark.parametrize("count", [30, 40, 48])
def test_undecided_proofs_take_one_line_of_the_screen(capsys, count):
    places = [(stub, name) for stub in registry.default()[:count] for name in PROFILES]
    tests = [result(stub, "pass", None, name) for stub, name in places]
    terminal.show(report_of(*tests, *(proof("undecided", stub=stub, profile=name) for stub, name in places)))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= terminal.SCREEN
    assert sum(line.startswith(f"proof undecided for {count} stubs (") for line in lines) == 1


def test_one_undecided_proof_gives_its_reason_on_the_screen(capsys):
    terminal.show(report_of(PASS, UNDECIDED))
    assert f"proof undecided for {UNDECIDED.routine} on {UNDECIDED.profile}: {WHY}" in capsys.readouterr().out


def test_a_report_with_proofs_is_read_back(tmp_path):
    report = replace(report_of(PROVED, on_scalar(UNDECIDED)), out=str(tmp_path))
    files.write(report)
    assert json.loads((tmp_path / "report.json").read_text())["format"] == 2
    assert [(one.verdict, one.proved) for one in model.load(tmp_path).results] == [
        ("pass", PROVED.proved),
        ("undecided", ""),
    ]


def test_a_proof_that_met_a_limit_is_tried_again_only_where_the_status_rests_on_it():
    at_limit, alone = replace(UNDECIDED, symptom=AT_LIMIT), Request(suites=("timing", "proof"))
    assert all(map(verdicts.is_lasting, (PROVED, KNOWN, UNDECIDED, at_limit)))
    assert verdicts.may_reuse([at_limit], Request(suites=("stubs", "proof")))
    assert verdicts.may_reuse([UNDECIDED], alone)
    assert not verdicts.may_reuse([at_limit], alone)


def test_a_job_takes_no_undecided_proof_of_a_stub_that_nobody_chose():
    assert ledger.share_of([UNDECIDED, REFUTED], own=["other"], ran=["other"]) == [REFUTED]
