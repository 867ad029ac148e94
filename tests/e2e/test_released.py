"""The files in released/ are in the forms of the first release, and must open for good. Never write them anew.

It wrote the reports, the journal and known/cases itself. Its `casejson` wrote one legal case of each stub in
contracts/, and it accepts the two TOML files. Only the paths in them were changed.
"""

import json

import pytest

from checks import Checked, run_check, rvjdk
from paths import DATA

pytestmark = pytest.mark.xdist_group("released")

RELEASED = DATA / "released/e52eb2f"


def test_a_report():
    finished = rvjdk("report", RELEASED / "known")
    assert finished.stdout.startswith("### rvjdk: NO NEW FAULT: 2 known defects. 1 stub proven on 1 profile.")
    assert "**KNOWN** updateBytesCRC32: wrong result, on v128-ones" in finished.stdout


def test_two_shards(tmp_path):
    finished = rvjdk("report", "--merge", *RELEASED.glob("shard-*"), "--out", tmp_path)
    merged = Checked(finished.returncode, finished.stdout, tmp_path)
    assert (merged.status, merged.report["outcome"]) == (0, "passed")
    assert [r["profile"] for r in merged.results("md5_implCompress", verdict="pass")] == ["rv64gc", "rv64gcv"]


@pytest.fixture(scope="module")
def replayed(check):
    files = {"stubs": "updateBytesCRC32-640-4e5b2716.json", "api": "updateBytesCRC32-640-43ec2d77.json"}
    return {suite: check("--case", RELEASED / "known/cases" / name, "--strict") for suite, name in files.items()}


@pytest.mark.parametrize("suite", ["stubs", "api"])
def test_a_case_file_shows_its_fault_again(replayed, suite):
    checked = replayed[suite]
    assert checked.status == 1, checked.text
    assert "fail wrong-result" in checked.verdicts("updateBytesCRC32", suite=suite, defect="crc32-vector-tail")


def test_a_journal(replayed, tmp_path):
    """Its first line names the JDK and the QEMU, which are newer here whenever Debian's are."""
    head, rest = (RELEASED / "journal.jsonl").read_text().split("\n", 1)
    here = replayed["stubs"].report["environment"]
    head = json.loads(head) | {"jdk": here["jdk"]["identity"], "qemu": here["qemu"]["version"]}
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/journal.jsonl").write_text(f"{json.dumps(head)}\n{rest}")
    (tmp_path / ".rvjdk").touch()
    checked = run_check(tmp_path, "--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress", "--resume")
    assert checked.status == 0, checked.text
    assert [(r["verdict"], r["seconds"]) for r in checked.results()] == [("pass", 1.27)]


def test_a_profile_file():
    profiles = json.loads(rvjdk("profiles", "--matrix", RELEASED / "profiles.toml", "--json").stdout)["profiles"]
    assert len(profiles) == 4
    assert "rv64gcv_zba_zbb_zvbb_zvkned,vlen=256,misaligned_vector=trap" in [profile["spec"] for profile in profiles]


def test_a_group_file(check):
    listed = check("--cpu", "v128-ones", "--group", RELEASED / "group.toml", "--", "--collect-only", "-q")
    assert listed.status == 0, listed.text
    assert all(f"[v128-ones-{test}]" in listed.text for test in ("TestCRC32", "TestAdler32"))
