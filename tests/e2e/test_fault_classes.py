"""Real JDKs with faults that ordinary inputs miss, of each class that the check must see with no option.

To save time, each suite gets only the routines whose faults are its to find. A fault that needs a rare CPU is left to
the default matrix. The others get a few of the profiles that it always has.
"""

import re
from pathlib import Path

import pytest

from checks import rvjdk
from paths import DATA

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

# Each comment is the class that the patch gives for the faults below it.
IN_STUBS = {
    # foreign memory
    "kyberNtt": "out-of-bounds",
    "dilithiumAlmostNtt": "out-of-bounds",
    "aescrypt_decryptBlock": "out-of-bounds",
    # code that never ran
    "electronicCodeBook_decryptAESCrypt": "wrong-result",
    # header layout
    "aescrypt_encryptBlock": "misaligned",
    "chacha20Block": "misaligned",
    # entry state
    "kyberBarrettReduce": "wrong-result",
    "sha512_implCompressMB": "wrong-result",
    # table entry
    "base64_decodeBlock": "wrong-result",
    # large lengths
    "base64_encodeBlock": "wrong-result",
    "electronicCodeBook_encryptAESCrypt": "wrong-result",
    "jint_fill": "wrong-result",
    # live register
    "vectorizedHashCode_short": "abi",
    # torn elements
    "arrayof_jlong_arraycopy": "torn-element",
}
ON_RARE_CPUS = {
    # unguarded instruction
    "updateBytesCRC32C": "illegal-instruction",
    "sha512_implCompress": "illegal-instruction",
    # rare variant
    "ghash_processBlocks": "wrong-result",
    "md5_implCompress": "wrong-result",
    "mulAdd": "wrong-result",
}
ADLER, CRC32 = "updateBytesAdler32", "updateBytesCRC32"
GCM, CTR = "galoisCounterMode_AESCrypt", "counterMode_AESCrypt"
WRONG_ABOVE_VLEN_1024 = ["kyberAddPoly_2", "dilithiumMontMulByConstant"]
SPILLING = ["cipherBlockChaining_decryptAESCrypt", "intpoly_montgomeryMult_P256"]
CUT_OFFSETS = ["cipherBlockChaining_encryptAESCrypt", "sha256_implCompressMB"]


def build(patch):
    built = rvjdk("build-jdk", "--patch", DATA / "faults" / patch)
    assert built.returncode == 0, built.stderr
    return ["--jdk", built.stdout.strip()]


def failures(checked, routine):
    return checked.verdicts(routine) - {"pass", "absent"}


def assert_named(checked, routine, kind):
    assert failures(checked, routine) == {f"fail {kind}"}, checked.text
    assert re.search(rf"(?m)^FAIL .*\b{routine}\b", checked.text), checked.text
    assert checked.status == 1


@pytest.fixture(scope="module")
def faulty():
    return build("fault-classes.patch")


@pytest.fixture(scope="module")
def stubs(check, faulty):
    routines = ",".join([*IN_STUBS, ADLER, *WRONG_ABOVE_VLEN_1024])
    return check(*faulty, "--suite", "stubs", "--stub", routines, "--cpu", "v256-strict")


@pytest.fixture(scope="module")
def auto(check, faulty):
    return check(*faulty, "--suite", "stubs", "--stub", ",".join(ON_RARE_CPUS))


@pytest.fixture(scope="module")
def timing(check, faulty):
    routines = ",".join(["poly1305_processBlocks", GCM, *SPILLING])
    return check(*faulty, "--suite", "timing", "--stub", routines, "--cpu", "zvkn", "--cpu", "v256-half")


@pytest.fixture(scope="module")
def api(check, faulty):
    return check(*faulty, "--suite", "api", "--stub", ",".join([*CUT_OFFSETS, CRC32]), "--cpu", "zvkn")


@pytest.mark.parametrize("routine", IN_STUBS)
def test_direct_calls_find_the_fault(stubs, routine):
    assert_named(stubs, routine, IN_STUBS[routine])


@pytest.mark.parametrize("routine", ON_RARE_CPUS)
def test_the_default_matrix_has_a_cpu_that_shows_the_fault(auto, routine):
    assert_named(auto, routine, ON_RARE_CPUS[routine])


@pytest.mark.parametrize(
    ("routine", "cpu", "kind"),
    [("f2hf", "rva23", "wrong-result"), ("arrayof_jint_arraycopy", "rv64gc", "torn-element")],
)
def test_the_librarys_other_profiles_show_the_rounding_mode_and_the_torn_int(check, faulty, routine, cpu, kind):
    assert_named(check(*faulty, "--suite", "stubs", "--stub", routine, "--cpu", cpu), routine, kind)


def test_a_table_that_a_running_sum_indexes_is_wrong_or_unexamined(stubs):
    """No argument gives the index, so a case reaches the entry only by luck."""
    assert failures(stubs, ADLER) == {"fail wrong-result"} or ADLER in stubs.report["unexamined"], stubs.text


@pytest.mark.parametrize("routine", WRONG_ABOVE_VLEN_1024)
def test_a_fault_above_vlen_1024_passes_and_the_limit_is_stated(stubs, routine):
    assert stubs.verdicts(routine) - {"absent"} == {"pass"}, stubs.text
    assert routine not in stubs.report["unexamined"]
    assert re.search(r"VLEN\s+above\s+1024", stubs.text), stubs.text


def test_a_secret_branch_for_long_inputs_is_a_leak(timing):
    assert_named(timing, "poly1305_processBlocks", "timing-leak")


@pytest.mark.parametrize("instruction", ["bgeu", "lbu"])
def test_a_branch_or_a_lookup_on_the_counter_of_gcm_is_a_leak(timing, instruction):
    leaks = timing.results(GCM, verdict="fail", kind="timing-leak")
    assert any(instruction in site for leak in leaks for site in leak["sites"]), timing.text
    assert timing.verdicts(GCM) - {"absent"} == {"fail timing-leak"}


@pytest.mark.parametrize("routine", SPILLING)
def test_a_spilled_secret_passes_with_a_note(timing, routine):
    assert timing.verdicts(routine) - {"absent"} == {"pass"}, timing.text
    assert all(result.get("left_behind") for result in timing.results(routine, verdict="pass"))
    assert re.search(rf"note: .*{routine}.* secrets on the stack.*riscv\.cpp:\d+", rvjdk("report", timing.out).stdout)


@pytest.mark.parametrize("routine", CUT_OFFSETS)
def test_an_offset_that_c2_cuts_short_is_a_wrong_result(api, routine):
    assert_named(api, routine, "wrong-result")


def test_c1_must_not_destroy_the_argument_of_crc32(api):
    assert_named(api, CRC32, "abi")


@pytest.fixture(scope="module")
def first_try():
    return [*build("ctr-mistakes.patch"), "--stub", CTR]


@pytest.fixture(scope="module")
def plain(check, first_try):
    return check(*first_try)


def test_the_plain_check_has_the_suites_and_profiles_that_are_named_above(plain):
    assert {result["suite"] for result in plain.results(CTR)} >= {"stubs", "timing", "api"}
    assert set(plain.report["profiles"]) >= {"v256-strict", "v256-half", "zvkn", "rv64gc"}


@pytest.mark.parametrize("access", ["vle32.v", "vse32.v", "ld", "sd"])
def test_each_misaligned_access_of_ctr_is_named(plain, access):
    found = plain.results(CTR, suite="stubs", verdict="fail", kind="misaligned")
    assert any(access in site.split() for result in found for site in result["sites"]), plain.text


def source_of(line):
    file, _, number = line.rpartition(":")
    return Path(file).read_text().split("\n")[int(number) - 1].strip()


@pytest.mark.parametrize(
    "call", ["vle32_v(vdata, from)", "vse32_v(vdata, to)", "ld(t0, Address(counter))", "sd(t0, Address(counter))"]
)
def test_each_misaligned_access_of_ctr_has_its_line(plain, call):
    lines = {line for result in plain.results(CTR, verdict="fail") for line in result.get("lines", ())}
    (line,) = [line for line in lines if source_of(line) == f"__ {call};"]
    assert line.rpartition("/")[2] in plain.text


@pytest.mark.parametrize("routine", ["kyberBarrettReduce", "sha512_implCompressMB"])
def test_a_wrong_result_points_at_the_changed_lines_that_its_case_ran(stubs, routine):
    added = {
        line[1:].strip() for line in (DATA / "faults/fault-classes.patch").read_text().split("\n") if line[:1] == "+"
    }
    (result,) = stubs.results(routine, verdict="fail")
    changed = {source_of(blame["lines"][0]) for blame in result["changed"]}
    assert 0 < len(changed) < 10
    assert changed <= added
    assert "case_ran" not in result


def test_the_stub_buffer_overflows_on_the_cpu_with_the_largest_code(plain):
    crashes = plain.results(verdict="fail", kind="crash")
    assert crashes, plain.text
    assert all("stubDeclarations_riscv.hpp" in crash["detail"] for crash in crashes), plain.text
    assert all("-XX:-UseRVC" in plain.report["profiles"][crash["profile"]]["jvm_flags"] for crash in crashes)


def test_the_flag_of_ctr_must_go_off_with_its_parent(check, first_try):
    checked = check(*first_try, "--suite", "flags", "--cpu", "zvkn", "--", "-k", "intrinsics")
    assert any("-XX:-UseAES" in result["detail"] for result in checked.results(kind="flags")), checked.text
    assert checked.status == 1
