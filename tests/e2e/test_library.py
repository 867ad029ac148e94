"""The set `library` on stock JDK 26: stubs with conventions of their own, and code that C2 inlines."""

import re

import pytest

from checks import assert_refused, rvjdk

STUBS = ["--suite", "stubs"]
STANDARD = ["--", "-k", "not compact"]
HASH = "vectorizedHashCode_int"


def check_hash_code(check, headers):
    checked = check(*STUBS, "--cpu", "half-vl", "--stub", f"{HASH},countPositives", "--strict", "--", "-k", headers)
    found = {(r["test"], r["verdict"], r["defect"]) for r in checked.results(HASH)}
    assert found == {(f"{headers}-headers", "fail", "hashcode-longest-vl")}
    assert (checked.status, checked.verdicts("countPositives")) == (1, {"pass"})
    return checked


@pytest.mark.slow
def test_hash_code_fails_strictly_with_half_vl_under_standard_headers(check):
    check_hash_code(check, "standard")


def test_hash_code_fails_under_compact_headers_and_its_case_is_shrunk_replays_and_opens_in_gdb(check):
    (result,) = check_hash_code(check, "compact").results(HASH)
    # One more int than a group of two registers holds at VLEN 256.
    assert "smallest case: 68 bytes" in result["detail"]
    assert check("--case", result["case"], "--strict").verdicts() == {"fail wrong-result"}
    stopped = rvjdk("debug", "--batch", "--case", result["case"], "-ex", "rvjdk finish", timeout=600)
    got = re.search(r"got (\w+)", result["detail"])[1]
    assert re.search(rf"(?s)Entered {HASH}.*length = 17 .*returned \S+ \(0x{got}\)", stopped.stdout), stopped.stdout


@pytest.mark.slow
def test_an_intrinsic_that_is_turned_off_is_absent(check):
    off = ["--jvm-arg=-XX:DisableIntrinsic=_countPositives", "--jvm-arg=-XX:-UseVectorizedHashCodeIntrinsic"]
    checked = check(*STUBS, "--cpu", "rv64gcv", "--stub", f"{HASH},countPositives,equalsB", *off, *STANDARD)
    assert [checked.verdicts(name) for name in (HASH, "countPositives", "equalsB")] == [{"absent"}] * 2 + [{"pass"}]


def test_planted_faults_and_a_known_read_past_the_array_are_caught(check, plant):
    faults = plant(arrayof_jint_disjoint_arraycopy="copies_76_of_77", arrayof_jbyte_fill="clobbers_s11")
    others = "zero_blocks,compare_long_string_LL,indexOfU_char"
    checked = check(*STUBS, "--cpu", "rv64gc", *faults, "--stub", others, *STANDARD)
    assert [result["defect"] for result in checked.results("indexOfU_char")] == ["indexof-char-past-the-array"]
    assert checked.verdicts("arrayof_jint_disjoint_arraycopy") == {"fail wrong-result"}
    assert checked.verdicts("arrayof_jbyte_fill") == {"fail abi"}
    assert checked.verdicts("zero_blocks") == checked.verdicts("compare_long_string_LL") == {"pass"}


@pytest.mark.parametrize("command", ["bench", "mutate"])
def test_commands_for_crypto_stubs_say_so(command, tmp_path):
    assert_refused(rvjdk(command, "--stub", "countPositives", cwd=tmp_path), "library")
