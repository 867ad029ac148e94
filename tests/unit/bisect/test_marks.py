"""What git is told of a commit."""

import json

import pytest

from reports import report_of, result
from rvjdk.bisect import journal, marks
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report.diff import diff

OLD, SOUGHT = result("md5", "fail", "abi"), result("aes", "fail", "wrong-result")
AES, SHA = result("aes", "pass"), result("sha", "pass")


def mark(good, bad, commit):
    first, last, trial = (report_of(*results) for results in (good, bad, commit))
    return marks.mark(diff([first], [trial]), marks.trouble_of(trial), marks.new_faults(diff([first], [last])))[0]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([OLD, AES, SHA], "good"),
        ([OLD, SOUGHT, SHA], "bad"),
        ([SOUGHT, result("sha", "error")], "bad"),
        ([AES, result("sha", "error")], "skip"),
        ([result("aes", "fail", "crash")], "skip"),
        ([result("aes", "fail", "crash", symptom=DOES_NOT_START)], "skip"),
        ([AES, result("sha", "fail", "crash")], "good"),
        ([result("aes", "absent"), SHA], "skip"),
        ([result("aes", "pass", gap="too short"), SHA], "skip"),
    ],
)
def test_only_the_fault_that_is_sought_makes_a_commit_bad(results, expected):
    assert mark([OLD, AES, SHA], [OLD, SOUGHT, SHA], results) == expected


def test_a_stub_that_is_not_written_yet_is_good():
    absent = [result("aes", "absent")]
    assert mark(absent, [SOUGHT], absent) == "good"


def test_a_stub_that_vanished_can_be_sought():
    absent = [result("aes", "absent")]
    assert [mark([AES], absent, commit) for commit in ([AES], absent)] == ["good", "bad"]


def test_a_journal_of_format_1_keeps_the_commits_that_do_not_build(tmp_path):
    trials = {
        "a": {"faults": [{"kind": "abi", "stub": "md5"}], "may_pass_later": False, "proven": [], "trouble": ""},
        "b": {"faults": [], "may_pass_later": False, "proven": [], "trouble": "it does not build"},
        "c": {"faults": [], "may_pass_later": True, "proven": [], "trouble": "out of memory"},
    }
    (tmp_path / journal.FILE).write_text(json.dumps({"arguments": ["--strict"], "format": 1, "trials": trials}))
    assert journal.load(tmp_path) == {"b": journal.Trial("it does not build")}
