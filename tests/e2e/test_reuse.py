"""Verdicts from earlier checks. Each test changes one thing that decides a verdict, and sees the old one refused."""

import json
import random
import shutil
from pathlib import Path

import pytest

from checks import DEBIANS_QEMU, run_check, rvjdk
from edits import SHA256_CONSTANT, edited_jdk
from ownstubs import CRC32, write_crc32

pytestmark = pytest.mark.xdist_group("reuse")
SHA256, MD5 = "sha256_implCompress", "md5_implCompress"
DIGESTS = ["--cpu=zvkn", f"--stub={SHA256},{MD5}", *DEBIANS_QEMU]


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    # The time limit is part of every key, so these checks see no verdict but their own.
    limit = f"--timeout={600 + random.SystemRandom().random()}"
    return lambda *arguments: run_check(tmp_path_factory.mktemp("out"), limit, "-j1", *arguments, reuses=True)


@pytest.fixture(scope="module")
def first(check):
    return check(*DIGESTS)


def reused(checked, *routine, **fields):
    return {result.get("reused", False) for result in checked.results(*routine, **fields)}


def test_a_second_check_reuses_every_verdict_and_a_fresh_one_none(check, first):
    again, fresh = check(*DIGESTS), check(*DIGESTS, "--suite=stubs", "--fresh")
    assert (first.status, again.status, fresh.status) == (0, 0, 0)
    assert (reused(first), reused(again), reused(fresh)) == ({False}, {True}, {False})
    assert again.all_verdicts() == first.all_verdicts()
    assert [r["coverage"] for r in again.results()] == [r["coverage"] for r in first.results()]
    assert "results reused" in again.text
    assert not list(again.out.rglob("command.txt"))


def test_one_bit_of_a_table_refuses_the_verdict_of_its_stub_alone(check, first, tmp_path):
    home = edited_jdk(tmp_path / "jdk", SHA256_CONSTANT)
    edited = check(*DIGESTS, "--jdk", home, "--suite=stubs,timing")
    assert edited.verdicts(SHA256, suite="stubs") == {"fail wrong-result"}
    assert (reused(edited, SHA256), reused(edited, MD5)) == ({False}, {True})
    assert edited.results(MD5, suite="stubs")[0]["coverage"]["code"] in edited.report["code"]

    # A failure comes back with its case, which names the JDK of this check.
    moved = home.rename(tmp_path / "moved")
    (again,) = check(*DIGESTS, "--jdk", moved, "--suite=stubs").results(SHA256)
    assert (again["verdict"], again["reused"]) == ("fail", True)
    assert json.loads(Path(again["case"]).read_text())["jdk"] == str(moved)
    assert rvjdk("check", "--case", again["case"], "--out", tmp_path / "replay").returncode == 1
    shutil.rmtree(moved)


def test_a_java_caller_refuses_the_verdicts_through_java_alone(check, first, tmp_path):
    # The name of a field of sun.security.provider.DigestBase, the caller of both stubs.
    home = edited_jdk(tmp_path / "jdk", {b"bytesProcessed": b"bytesProcesseD"}, "lib/modules")
    edited = check(*DIGESTS, "--jdk", home, "--suite=stubs,api", "--", "-k", "not compact")
    shutil.rmtree(home)
    assert (reused(edited, suite="api"), reused(edited, suite="stubs")) == ({False}, {True})


def test_a_cpu_setting_refuses_the_verdict_on_the_same_code(check):
    plain, ones = (check(f"--cpu=rv64gcv{fill}", f"--stub={CRC32}", "--suite=stubs") for fill in ("", ",fill=ones"))
    assert plain.report["code"].keys() == ones.report["code"].keys()
    assert {r["defect"] for r in ones.results()} - {r["defect"] for r in plain.results()} == {"crc32-vector-tail"}
    assert reused(ones) == {False}


def test_a_model_refuses_the_verdict_that_the_old_one_gave(check, tmp_path):
    arguments = ["--cpu=zba", f"--stub={CRC32}", "--suite=stubs", "--intrinsics", write_crc32(tmp_path)]
    before, again = check(*arguments), check(*arguments)
    write_crc32(tmp_path, "crc & 0xFFFFFFFF)", "crc & 0xFFFFFFFF) ^ (length == 77)")
    after = check(*arguments)
    assert (reused(again), reused(after)) == ({True}, {False})
    assert "fail wrong-result" in after.verdicts() - before.verdicts()


def test_a_planted_fault_is_found_although_its_stub_has_a_kept_pass(check, first, plant):
    planted = check("--cpu=zvkn", "--suite=stubs", *DEBIANS_QEMU, *plant(md5_implCompress="wrong"))
    assert (planted.verdicts(MD5), reused(planted)) == ({"fail wrong-result"}, {False})
