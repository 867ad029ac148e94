"""The releases that Debian has besides the default one. test_live_defects.py has more on 21 and 25."""

import pytest

from checks import own_suite

pytestmark = pytest.mark.slow

TRAPS = "max,vlen=128,misaligned_vector=trap,misaligned_scalar=trap"


def defects(checked):
    assert checked.status == 0, checked.text
    return {(r["routine"], r["defect"]) for r in checked.results() if r["defect"]}


def test_jdk_27_has_misaligned_accesses_in_ctr_and_ghash(check):
    ctr, ghash = "counterMode_AESCrypt", "ghash_processBlocks"
    assert defects(check("--jdk", 27, "--suite", "stubs", "--cpu", TRAPS, "--stub", f"{ctr},{ghash}")) == {
        (ctr, "aes-misaligned-elements"),
        (ctr, "ctr-misaligned-counter"),
        (ghash, "ghash-misaligned-elements"),
    }


def test_jdk_21_has_a_reason_for_the_dead_code_of_its_aligned_products(check):
    cpus = ["--cpu=visionfive2", "--cpu=rv64gc,misaligned_scalar=slow", "--cpu=rv64g,misaligned_scalar=slow"]
    checked = check("--jdk", 21, "--suite", "stubs,timing", *cpus, "--stub", "multiplyToLen,squareToLen")
    assert (checked.status, checked.report["unexamined"]) == (0, {}), checked.text
    assert all(result["reach"]["excuses"] for result in checked.results())


def test_jdk_28_has_older_defects_in_its_new_stubs(check):
    crc, gcm = "updateBytesCRC32C", "galoisCounterMode_AESCrypt"
    checked = check("--jdk", 28, "--cpu", TRAPS, "--stub", f"{crc},{gcm}", "--", "-k", "not compact")
    assert defects(checked) == {(crc, "checksum-sign-extension"), (gcm, "aes-misaligned-elements")}


@pytest.mark.parametrize(
    ("release", "body"),
    [
        # The first method is gone from the host's JDK, and the second is not in it yet.
        (21, "if (a.length > 0) Thread.currentThread().resume();"),
        (27, 'if (!"a".equalsFoldCase("A")) throw new Error();'),
    ],
    ids=["21", "27"],
)
def test_a_jtreg_test_is_compiled_for_the_jdk_under_test(check, tmp_path, release, body):
    checked = check("--jdk", release, "--cpu", "rv64gc", *own_suite(tmp_path, body))
    assert (checked.report["outcome"], checked.verdicts()) == ("nothing-proven", {"pass"}), checked.text


def test_jdk_28_has_renamed_intrinsics_and_a_ctr_flag_that_ignores_its_parent(check):
    stubs, tests = "compareToLU,indexOfIUL,counterMode_AESCrypt", "standard or intrinsics"
    checked = check("--jdk", 28, "--cpu", "max", "--suite", "stubs,flags", "--stub", stubs, "--", "-k", tests)
    assert checked.verdicts("compareToLU") == checked.verdicts("indexOfIUL") == {"pass"}
    assert ("counterMode_AESCrypt", "ctr-flag-without-aes") in defects(checked)


def test_jdk_21_has_a_misaligned_fill_and_md5(check):
    stubs = "jbyte_fill,jint_fill,md5_implCompress"
    checked = check("--jdk", 21, "--cpu", "rv64gc,misaligned_scalar=trap", "--stub", stubs)
    assert defects(checked) == {("jbyte_fill", "fill-misaligned-tail"), ("md5_implCompress", "md5-misaligned-words")}


@pytest.mark.parametrize(("jdk", "is_right"), [(21, False), (26, True)])
def test_only_jdk_21_assumes_the_size_of_a_cache_block(check, jdk, is_right):
    """JDK-8367137."""
    checked = check("--jdk", jdk, "--cpu", "rv64,zicboz=true,cboz_blocksize=128", "--stub", "zero_blocks")
    expected = {"pass"} if is_right else {"known out-of-bounds", "known wrong-result"}
    assert checked.verdicts("zero_blocks") == expected, checked.text
    assert ("writes past the end of base" in checked.text) != is_right


@pytest.mark.slow
def test_auto_meets_smaller_and_larger_cache_blocks(check):
    checked = check("--jdk", 21, "--matrix", "auto", "--stub", "zero_blocks", "--", "-k", "cboz")
    assert {(r["profile"], r["verdict"], r["defect"]) for r in checked.results()} == {
        (f"rva22,cboz_blocksize={size}", "known", "zicboz-assumed-block-size") for size in (16, 128, 1024)
    }, checked.text
