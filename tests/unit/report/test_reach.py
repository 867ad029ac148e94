"""Unreached code over several profiles and shards."""

import json

import pytest

from reports import report_of, result, review_of
from rvjdk.report import gate, markdown, merge, model
from rvjdk.report.reach import pooled
from rvjdk.results import Reach
from rvjdk.review import page, scope_notes

PLACES = ((4, "+0x4 nop"), (8, "+0x8 ret"))
BOTH, ONE = "no case of the stubs suite reached +0x4 nop; +0x8 ret", "no case of the stubs suite reached +0x8 ret"


def passed(unreached=(), unexamined=(), *, code="key", suite="stubs", verdict="pass", gap="", **more):
    reach = Reach(suite, code, unreached, unexamined, **more)
    return result("md5", verdict, suite=suite, gap=gap).with_reach(reach)


@pytest.mark.parametrize(
    ("other", "reasons"),
    [
        (passed(), []),
        (passed((8,), PLACES[1:]), [ONE]),
        # Code that is dead on the other profile has not run there either.
        (passed((4, 8)), [BOTH]),
        (passed(code="another variant"), [BOTH]),
        (passed(suite="timing"), [BOTH]),
    ],
)
def test_code_is_examined_if_the_same_suite_ran_it_on_any_profile(other, reasons):
    results = pooled([passed((4, 8), PLACES, gap="something else"), other])
    assert report_of(*results).unexamined == {"md5": ["something else", *reasons]}
    assert pooled(results) == results


@pytest.mark.parametrize("verdict", ["pass", "known"])
def test_unexamined_code_makes_a_check_incomplete_and_is_named(tmp_path, verdict):
    report = report_of(passed((4, 8), PLACES, verdict=verdict))
    assert gate.decide(report) == gate.Decision(gate.Outcome.INCOMPLETE, 3)
    assert BOTH in markdown.summary(report)
    (tmp_path / "report.json").write_text(text := report.to_json(outcome="", headline=""))
    assert json.loads(text)["unexamined"] == {"md5": [BOTH]}
    assert model.load(tmp_path).results[0].reach == report.results[0].reach


def test_a_review_names_unexamined_code():
    review = review_of(report_of(passed()), report_of(passed((4, 8), PLACES)), ["md5"])
    assert page.headline(review).startswith("INCOMPLETE")
    assert any(BOTH in line for line in scope_notes.list_omissions(review))


def test_a_shard_leaves_only_code_that_depends_on_vl_to_the_merge(tmp_path):
    assert gate.decide(report_of(passed((4, 8), PLACES), shard=[1, 2])).exit_status == 3
    first = report_of(passed((4, 8), PLACES, depends_on_vl=True), shard=[1, 2])
    assert gate.decide(first).exit_status == 0
    for other, status in ((passed(), 0), (passed((8,)), 3)):
        assert gate.decide(merge.merged([first, report_of(other, shard=[2, 2])], tmp_path)).exit_status == status
