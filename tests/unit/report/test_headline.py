"""What is said about made-up results, in each form of a report."""

import html
import json
import re
from dataclasses import replace

import pytest

from reports import PROFILES, report_of, result
from rvjdk import cli
from rvjdk.base.errors import BadInput
from rvjdk.report import descriptions, files, headline, markdown, model, remarks, terminal

PASS = result("md5", "pass")
ABSENT = [result("ghash", "absent", None, name, detail="it needs Zvkg") for name in PROFILES]
PLAIN = [result(None, "pass", suite="jtreg", test=f"TestFoo#{number}") for number in (1, 2)]
ONE = "1 stub tested on 1 of 3 profiles: 1 right."


@pytest.mark.parametrize(
    ("report", "text"),
    [
        (
            report_of(*(result("md5", "pass", None, name) for name in PROFILES)),
            "PASSED: 1 stub tested on 3 profiles: 1 right.",
        ),
        (report_of(PASS, PASS, result("md5", "absent", None, "rv64gc")), f"PASSED: {ONE}"),
        (report_of(*ABSENT), "NOTHING TESTED: No stub tested. 1 stub absent everywhere."),
        (report_of(*PLAIN), "NOTHING TESTED: No stub tested. 1 upstream test passed without testing a stub."),
        (report_of(PASS, generated=["sha1"]), f"PASSED: {ONE} 1 stub generated but not tested (sha1)."),
        (report_of(PASS, generated=["sha1"], stubs=["md5"]), f"PASSED: {ONE} 1 stub generated but not tested."),
        (
            report_of(PASS, unchecked="abcdefg"),
            f"INCOMPLETE: {ONE} The JDK generates 7 stubs that rvjdk cannot judge (a, b, c, d and 3 more).",
        ),
        (
            report_of(PASS, finished=1, expected=["ghash"]),
            f"INCOMPLETE: {ONE} Only 1 of 3 tests ran. Expected but not judged: ghash.",
        ),
        (
            report_of(PASS, result("md5", "fail", "hang", "rv64gc")),
            "FAILED: 1 fault (md5). 1 stub tested on 2 of 3 profiles: 1 wrong.",
        ),
        (
            report_of(*PLAIN, result(None, "fail", "test-failed", suite="jtreg", test="TestFoo#3")),
            "FAILED: 1 failed upstream test. No stub tested.",
        ),
        (
            report_of(result("crc", "known", "abi", defect="sign"), result("md5", "error"), shard=[1, 2]),
            "ERROR: 1 harness error, 1 known defect. 1 stub tested on 1 of 3 profiles: 1 wrong. This is shard 1 of 2.",
        ),
        (
            report_of(PASS, result("crc", "known", "abi"), result("aes", "pass", gap="why"), named=["ghash"]),
            "INCOMPLETE: 1 known defect. 3 stubs tested on 1 of 3 profiles: 1 right, 1 wrong, 1 not fully judged. "
            "Named but not judged: ghash. The cases cover too little of aes.",
        ),
    ],
)
def test_the_headline_counts_stubs_and_profiles(report, text):
    assert headline.compose(report) == text


def written(report, folder):
    folder.mkdir(exist_ok=True)
    files.write(replace(report, out=str(folder)))
    return folder


def test_every_form_has_the_same_headline(tmp_path, capsys):
    report = report_of(PASS, *ABSENT, *PLAIN, unchecked=["kyberAddPoly_2"])
    text = headline.compose(report)
    stored = json.loads((written(report, tmp_path) / "report.json").read_text())
    assert (stored["format"], stored["outcome"], stored["headline"]) == (2, "incomplete", text)
    heading = re.search("<h1>(.*)</h1>", (tmp_path / "report.html").read_text())[1]
    assert html.unescape(re.sub("<.*?>", "", heading)) == text
    summary = markdown.summary(model.load(tmp_path))
    assert summary.startswith(f"### rvjdk: {text}\n")
    terminal.show(report)
    shown = capsys.readouterr().out
    assert shown.splitlines()[-1] == text
    for line in ("TestFoo passed; it tests no stub", "`rvjdk intrinsics --new NAME > FILE.py` prints a starting file"):
        assert line in shown
        assert line in summary


def title(*results, **changes):
    (finding,) = descriptions.describe_findings(replace(report_of(*results), **changes))
    return finding.title


def test_a_title_says_what_is_wrong_and_where():
    known = [result(stub, "known", "abi", name, defect="sign") for stub in ("crc", "adler") for name in PROFILES[1:]]
    where = "on both profiles that have them"
    assert title(*known, defect_titles={"sign": "not sign-extended"}) == f"adler and crc: not sign-extended, {where}"
    assert title(*known) == f"adler and crc: breaks the calling convention, {where}"
    assert title(*known, result("crc", "pass", None, "rv64gc")).endswith(", on 2 of 3 profiles: all with V")
    assert title(result("md5", "fail", "out-of-bounds", symptom="reads past it")) == "md5: reads past it, on rv64gcv"
    everywhere = [result("md5", "fail", "wrong-result", name) for name in PROFILES]
    assert title(*everywhere) == "md5: wrong result, on all 3 profiles"
    assert title(result(None, "fail", "test-failed", test="TestFoo#1")).startswith("TestFoo failed with no single stub")


def test_an_absence_has_one_reason():
    lacking = [result("aes", "absent", None, name, detail=f"it needs {name}'s lack") for name in PROFILES[:2]]
    assert list(remarks.absences(report_of(*lacking, *ABSENT))) == [
        "absent everywhere (it needs Zvkg): ghash",
        "absent on 2 profiles (on rv64gc, it needs rv64gc's lack): aes",
    ]
    assert list(remarks.absences(report_of(ABSENT[1], result("ghash", "fail", "crash", suite="api")))) == []


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"expected": ["md5"]}, 0, "PASSED: "),
        ({"expected": ["ghash"]}, 1, "judged on no profile: it needs Zvkg"),
        ({"unchecked": ["x"]}, 3, "INCOMPLETE: "),
    ],
)
def test_the_merge_judges_what_the_shards_left_open(tmp_path, capsys, settings, status, words):
    shards = [report_of(*results, shard=[n, 2], **settings) for n, results in ((1, ABSENT), (2, [PASS]))]
    folders = [written(shard, tmp_path / str(shard.run.shard[0])) for shard in shards]
    merged = cli.main(["report", "--merge", *map(str, folders), "--out", str(tmp_path / "all")])
    assert (merged, words in capsys.readouterr().out) == (status, True)


def tables(value):
    """Each table of a report whose keys are fixed."""
    environment = value["environment"]
    yield from (value, environment, environment["jdk"], environment["qemu"], value["run"])
    yield from (value["profiles"]["rv64gc"], value["results"][0])


def test_a_report_with_any_key_missing_or_of_the_wrong_type_is_refused(tmp_path):
    file = written(report_of(PASS), tmp_path) / "report.json"
    data = json.loads(file.read_text())
    optional = {"outcome", "headline", "unexamined", "defect_titles", "stubs", "expected", "merged", "symptom"}
    optional |= {"named", "narrowed", "shortened", "intrinsics", "auto", "rvjdk_key", "left_out", "request"}
    optional |= {"unseen", "stub_buffers"}
    for table in tables(data):
        for key in table.keys() - {"stub"}:
            right, table[key] = table[key], [[1]]
            damaged = [json.dumps(data)]
            del table[key]
            if key not in optional:
                damaged.append(json.dumps(data))
            table[key] = right
            for text in damaged:
                file.write_text(text)
                with pytest.raises(BadInput, match=f"is not a valid report: .*{key}"):
                    model.load(file)
