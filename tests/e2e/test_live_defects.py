"""The defects in Debian's JDKs are found by testing, and the known list hides nothing else."""

from checks import DEBIANS_QEMU, ONE_LAYOUT, rvjdk
from closures import results_after
from paths import DATA
from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk.tools import toolchain

CHECKSUMS = ["--stub", "updateBytesCRC32,updateBytesAdler32"]


def defects(checked, **fields):
    return {(r["routine"], r["defect"]) for r in checked.results(**fields) if r["kind"]}


SIGN = {("updateBytesCRC32", "checksum-sign-extension"), ("updateBytesAdler32", "checksum-sign-extension")}
TAIL = {("updateBytesCRC32", "crc32-vector-tail")}


def test_jdk_26_fails_strictly_on_both(check):
    checked = check("--jdk", 26, "--cpu", "v128-ones", *CHECKSUMS, "--strict", "--", "-k", "not compact")
    assert checked.status == 1
    assert (
        defects(checked, verdict="fail", suite="stubs") == defects(checked, verdict="fail", suite="api") == SIGN | TAIL
    )
    (tail,) = checked.results(suite="stubs", defect="crc32-vector-tail")
    assert (tail["kind"], "smallest case: 640 bytes" in tail["detail"]) == ("wrong-result", True)


def test_without_strict_they_are_known_and_grouped_by_what_their_profiles_share(check):
    cpus = ["rv64gcv", "v128-ones", "rv64gcv,vlen=256,fill=ones", "rv64gcv_zvbc,fill=ones"]
    checked = check("--suite", "stubs", "--stub", "updateBytesCRC32", *(f"--cpu={cpu}" for cpu in cpus))
    assert checked.status == 0
    assert {r["profile"] for r in checked.results(defect="crc32-vector-tail", verdict="known")} == set(cpus[1:3])
    assert checked.text.count("JDK-8389312") == 1
    assert "on 2 of 4 profiles: all with tail or mask fill and without Zvbc" in checked.text


def test_aes_is_misaligned_only_where_vector_access_traps_and_no_extension_gets_the_blame(check):
    cpus = [
        "zvkn,misaligned_scalar=trap",
        "zvkn,zbc=on,misaligned_vector=trap",
        "zvkn,zbc=on,vlen=256,misaligned_vector=trap",
    ]
    aes = ["--suite", "stubs", "--stub", "aescrypt_encryptBlock"]
    checked = check(*DEBIANS_QEMU, *aes, *(f"--cpu={cpu}" for cpu in cpus))
    assert [checked.verdicts(profile=cpu) for cpu in cpus] == [{"pass"}, {"known misaligned"}, {"known misaligned"}]
    assert "on 2 of 3 profiles: all with trapping vector access" in checked.text


def test_jdk_25_has_the_sign_extension_but_not_the_tail(check):
    checked = check("--jdk", 25, "--suite", "stubs", "--cpu", "v128-ones", *CHECKSUMS, "--strict")
    assert (checked.status, defects(checked)) == (1, SIGN)


def test_jdk_21_has_neither(check):
    # test_biginteger.py has the defects that it does have.
    stubs = [name for name in registry.built_in() if not name.startswith(("mulAdd", "montgomery"))]
    checked = check("--jdk", 21, "--cpu", "max", "--stub", ",".join(stubs), "--strict")
    # It lacks most of the stubs that are named.
    assert (checked.report["outcome"], defects(checked)) == ("incomplete", set()), checked.text


def test_poly1305_loses_a_carry_in_direct_calls_and_through_the_api(check):
    checked = check("--cpu", "rv64gc", "--stub", "poly1305_processBlocks", "--", "-k", "not compact")
    assert {(r["suite"], r["defect"]) for r in checked.results()} == {
        ("stubs", "poly1305-lost-carry"),
        ("api", "poly1305-lost-carry"),
        ("proof", "poly1305-lost-carry"),
        ("timing", None),
    }


def test_another_fault_in_a_stub_with_a_known_defect_still_fails(check, plant):
    faults = plant(updateBytesCRC32="wrong_from_2000", poly1305_processBlocks="largest_r")
    checked = check("--suite", "stubs", "--cpu", "v128-ones", ONE_LAYOUT, *faults)
    # The planted code is in no released JDK, so its old defects fail too, with a note.
    assert {(r["routine"], r["verdict"], r["kind"], r.get("resembles")) for r in checked.results()} == {
        ("updateBytesCRC32", "fail", "wrong-result", None),
        ("updateBytesCRC32", "fail", "abi", "checksum-sign-extension"),
        ("poly1305_processBlocks", "fail", "wrong-result", None),
        ("poly1305_processBlocks", "fail", "wrong-result", "poly1305-lost-carry"),
    }
    # In full or in one line, as the screen has room.
    assert "looks like poly1305-lost-carry" in " ".join(checked.text.split())
    assert "This code is in no released JDK, but its fault looks like" in rvjdk("report", checked.out).stdout


def test_a_clobbered_register_is_not_the_sign_extension(tmp_path):
    found = {
        (r.verdict, r.kind, r.defect) for r in results_after("li s11,0", "updateBytesAdler32", "v128-ones", tmp_path)
    }
    assert found == {("fail", "abi", None), ("known", "abi", "checksum-sign-extension")}


def test_a_fault_on_shorter_input_is_not_the_tail_defect(tmp_path):
    results = results_after("li t0,100; bne a2,t0,1f; xori a0,a0,1; 1:", "updateBytesCRC32", "v128-ones", tmp_path)
    assert [(r.verdict, r.defect) for r in results if r.kind == "wrong-result"] == [("fail", None)]


def test_a_plain_java_program_sees_the_sign_extension(tmp_path):
    process.check([toolchain.host_jdk() / "bin/javac", "-Werror", "-d", tmp_path, DATA / "programs/IntUse.java"])
    program = ["--", "-Xbatch", "-cp", tmp_path, "IntUse"]
    assert int(rvjdk("java", "--jdk", 26, *program).stdout) > 0
    assert rvjdk("java", "--jdk", 26, "--", "-XX:-UseCRC32Intrinsics", *program[1:]).stdout == "0\n"
