"""Files that released versions wrote must open for good. These are the ones that take real tools.

test_own_stub.py checks the released file of --intrinsics.
"""

import json
from pathlib import Path

import pytest

from checks import run_check, rvjdk
from released import C595353, E52EB2F
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.suites import casefile

pytestmark = pytest.mark.xdist_group("released")

CRC32 = ("updateBytesCRC32", "wrong-result", "crc32-vector-tail")


@pytest.mark.parametrize(
    ("file", "suite", "fault"),
    [
        (E52EB2F / "known/cases/updateBytesCRC32-640-4e5b2716.json", "stubs", CRC32),
        (E52EB2F / "known/cases/updateBytesCRC32-640-43ec2d77.json", "api", CRC32),
        (C595353 / "cases/stubs.json", "stubs", CRC32),
        (C595353 / "cases/api.json", "api", CRC32),
        (C595353 / "cases/timing.json", "timing", ("poly1305_processBlocks", "timing-leak", "zba-on-secrets")),
    ],
    ids=["e52eb2f-stubs", "e52eb2f-api", "c595353-stubs", "c595353-api", "c595353-timing"],
)
def test_a_case_file_shows_its_fault_again(check, file, suite, fault):
    stub, kind, defect = fault
    checked = check("--case", file, "--strict", *(["--", "-k", "standard"] if suite == "api" else []))
    assert checked.status == 1, checked.text
    assert f"fail {kind}" in checked.verdicts(stub, suite=suite, defect=defect)


@pytest.mark.parametrize("release", [E52EB2F, C595353], ids=["e52eb2f", "c595353"])
def test_a_journal_opens_and_its_tests_run_again(release, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/journal.jsonl").write_bytes((release / "journal.jsonl").read_bytes())
    (tmp_path / ".rvjdk").touch()
    checked = run_check(tmp_path, "--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress", "--resume")
    assert checked.status == 0, checked.text
    (result,) = checked.results()
    assert result["verdict"] == "pass"
    assert Path(result["logs"]).is_relative_to(tmp_path), "the journal's verdict was reused"


def test_a_group_file(check):
    listed = check("--cpu", "v128-ones", "--group", E52EB2F / "group.toml", "--", "--collect-only", "-q")
    assert listed.status == 0, listed.text
    assert all(f"[v128-ones-{test}]" in listed.text for test in ("TestCRC32", "TestAdler32"))


def test_a_case_file_of_a_users_stub():
    registry.use([UserFile.read(C595353 / "montgomery.py")])
    try:
        saved = casefile.load(C595353 / "cases/own-stub.json")
    finally:
        registry.use([])
    assert (saved.suite, saved.stub, saved.case.length) == ("stubs", "montgomeryMultiply", 8)


def test_a_profile_file():
    profiles = json.loads(rvjdk("profiles", "--matrix", E52EB2F / "profiles.toml", "--json").stdout)["profiles"]
    assert len(profiles) == 4
    assert "rv64gcv_zba_zbb_zvbb_zvkned,vlen=256,misaligned_vector=trap" in [profile["spec"] for profile in profiles]
