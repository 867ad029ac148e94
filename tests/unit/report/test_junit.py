"""junit.xml."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from reports import PROFILES, report_of, result
from rvjdk.report import junit

PASS = result("md5", "pass")
ABSENT = [result("ghash", "absent", None, name) for name in PROFILES]


def parsed(report):
    return ElementTree.fromstring(junit.document(report))


@pytest.mark.parametrize(
    ("report", "problems"),
    [
        (report_of(PASS), 0),
        (report_of(*ABSENT, shard=(1, 2)), 0),
        (report_of(*ABSENT), 1),
        (report_of(PASS, unchecked=["x"]), 1),
        (report_of(PASS, finished=1), 1),
        (report_of(result("md5", "fail", "hang"), finished=1), 1),
    ],
)
def test_it_is_green_only_for_a_run_that_is(report, problems):
    root = parsed(report)
    assert len(root.findall(".//error") + root.findall(".//failure")) == problems
    assert sum(int(suite.get("errors")) + int(suite.get("failures")) for suite in root) == problems


def test_a_name_is_unique_and_the_same_whatever_the_verdict():
    def names(*results):
        root = parsed(report_of(replace(PASS, routine="other"), *results))
        return [(case.get("classname"), case.get("name")) for case in root.iter("testcase")]

    api = {"suite": "api", "test": "standard-headers"}
    tiers = [result("md5", "pass", suite="api", test=f"standard-headers#{tier}") for tier in ("c1", "c2")]
    flags = {"suite": "flags", "test": "intrinsics"}
    passing = names(PASS, *tiers, result(None, "pass", **flags))
    faults = [result("md5", "known", "abi", defect="a"), result("md5", "fail", "abi"), result("md5", "fail", "hang")]
    assert names(*faults, result("md5", "absent", **api), result("md5", "fail", "flags", **flags)) == passing
    assert len(set(passing)) == len(passing) == 4
    (failure,) = parsed(report_of(*faults)).iter("failure")
    assert [line.partition(":")[0] for line in failure.get("message").splitlines()] == ["abi", "hang"]


@pytest.mark.parametrize("likeness", ["defect", "resembles"])
def test_it_withholds_a_released_risk(likeness):
    fields = {likeness: "lost-carry", "detail": "block of 0xFF", "reproduce": "rvjdk check --seed 7"}
    text = junit.document(report_of(result("poly1305_processBlocks", "fail", "wrong-result", **fields))).decode()
    assert [word in text for word in ("0xFF", "lost-carry", "wrong-result", "--seed", "withheld")] == [
        *[False] * 4,
        True,
    ]


def test_it_names_a_stub_that_rvjdk_cannot_judge():
    root = parsed(report_of(PASS, unchecked=["camelliaBlock"], stubs=["md5"]))
    assert root.find(".//testcase[@name='unchecked camelliaBlock']/skipped") is not None
