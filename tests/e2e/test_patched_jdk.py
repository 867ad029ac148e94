"""The patch series, and the faults that need its stubs."""

import re

import pytest

from checks import rvjdk
from paths import DATA
from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk.tools import toolchain

pytestmark = pytest.mark.slow

PATCHED = ["--jdk", "patched", "--strict"]
CTR, GCM, CBC = "counterMode_AESCrypt", "galoisCounterMode_AESCrypt", "cipherBlockChaining_encryptAESCrypt"


def test_all_13_are_proven_in_all_suites_and_no_aes_run_is_skipped(check):
    checked = check(*PATCHED, "--cpu", "vcrypto", "--require", "core", "--suite", "stubs,api,jtreg")
    assert checked.status == 0, checked.text
    for suite in ("stubs", "api"):
        assert {r["routine"] for r in checked.results(suite=suite, verdict="pass")} >= set(registry.select(["core"]))
    tiers = {r["test"].partition("#")[2] for r in checked.results("updateBytesCRC32C", suite="api", verdict="pass")}
    assert tiers == {"interpreter", "C1", "C2"}
    assert checked.verdicts(suite="jtreg") == {"pass"}
    assert len({r["test"] for r in checked.results() if r["test"].startswith("TestAESMain#")}) == 35


def test_quick_passes_and_reaches_every_instruction(check):
    checked = check(*PATCHED, "--matrix", "quick", "--suite", "stubs")
    assert (checked.status, checked.verdicts()) == (0, {"pass", "absent"}), checked.text
    # Only squareToLen, which shares this code, gets a first operand of one int.
    missed = re.findall(r"never reached in (.*)", checked.text)
    assert all(re.fullmatch(r"multiplyToLen: \S+ lwu a5,0\(a0\); \S+ j \S+", line) for line in missed), checked.text


def test_aes_needs_only_v_and_zvkned(check):
    checked = check(*PATCHED, "--cpu", "rv64gcv,vlen=128,zvkned=on", "--suite", "stubs", "--stub", f"{CTR},{CBC}")
    assert checked.verdicts() == {"pass"}


def test_an_absent_stub_names_the_extensions_that_would_each_do(check):
    checked = check(*PATCHED, "--cpu", "rv64gcv_zvbc", "--suite", "stubs", "--stub", "ghash_processBlocks")
    assert [result["detail"] for result in checked.results()] == ["it needs Zvbb or Zvkg. `--cpu vcrypto` has enough"]


def test_forcing_an_extension_that_the_cpu_lacks_only_warns():
    finished = rvjdk("java", "--jdk", "patched", "--cpu", "rv64gcv", "--", "-XX:+UseZvkned", "-version")
    assert (finished.returncode, "Zvkned is not supported" in finished.stdout + finished.stderr) == (0, True)


@pytest.mark.parametrize(
    "faults",
    [
        {CTR: "counts_32_bits", GCM: "carries_past_32_bits"},
        {CTR: "counts_64_bits", CBC: "forgets_chain"},
        {CTR: "forgets_short_updates"},
    ],
    ids=lambda faults: "+".join(faults.values()),
)
def test_counter_and_streaming_faults_are_caught(check, plant, faults):
    checked = check(*PATCHED, "--cpu", "vcrypto", "--suite", "stubs", *plant(**faults))
    for stub in faults:
        assert checked.verdicts(stub) == {"fail wrong-result"}


def test_those_stubs_pass_without_the_faults(check, plant):
    checked = check(*PATCHED, "--cpu", "vcrypto", "--suite", "stubs", *plant(**dict.fromkeys([CTR, GCM, CBC], "none")))
    assert checked.verdicts() == {"pass"}


def test_lost_streaming_state_shows_through_the_api(check, plant):
    checked = check(*PATCHED, "--cpu", "vcrypto", "--suite", "api", *plant(**{CTR: "forgets_short_updates"}))
    assert checked.verdicts() == {"fail wrong-result"}


def test_a_checksum_is_right_as_an_int(tmp_path):
    process.check([toolchain.host_jdk() / "bin/javac", "-Werror", "-d", tmp_path, DATA / "programs/IntUse.java"])
    assert rvjdk("java", "--jdk", "patched", "--", "-Xbatch", "-cp", tmp_path, "IntUse").stdout == "0\n"


@pytest.mark.parametrize(
    ("stubs", "count"), [("aescrypt_encryptBlock", 14), ("ghash_processBlocks,counterMode_AESCrypt", 21)]
)
def test_each_run_of_testaesmain_has_its_reference_before_anything_is_compiled(check, stubs, count):
    checked = check(
        *PATCHED, "--cpu", "vcrypto", "--test", "TestAESMain", "--stub", stubs, "--jvm-arg=-XX:+PrintCompilation"
    )
    assert checked.verdicts() == {"pass"}, checked.text
    runs = next(checked.out.rglob("TestAESMain.jtr")).read_text().split("\n40 iterations\n")[1:]
    assert len(runs) == count
    for run in runs:
        before, _, after = run.partition("\nencode: ")
        assert "com.sun.crypto.provider." not in before
        assert "com.sun.crypto.provider." in after
