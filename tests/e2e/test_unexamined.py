"""A stub with rare paths, in a live JVM: each is reached and judged, or keeps the check from passing."""

import pytest

from assembler import assemble
from checks import ONE_LAYOUT, arguments_of
from ownstubs import CRC32, write_crc32
from paths import DATA
from rvjdk.jvm import guestcode

pytestmark = pytest.mark.xdist_group("unexamined")

# CRC-32 bit by bit, in constant time. The guard may go to `rare`, which comes back.
SOURCE = """
    .option arch, rv64g
    {guard}
start:
    not a0, a0
    add a2, a2, a1
    li t2, 0xffffffff
    and a0, a0, t2
    li t2, 0xedb88320
    beq a1, a2, 3f
1:  lbu t0, 0(a1)
    xor a0, a0, t0
    .rept 8
    andi t0, a0, 1
    neg t0, t0
    and t0, t0, t2
    srli a0, a0, 1
    xor a0, a0, t0
    .endr
    addi a1, a1, 1
    bne a1, a2, 1b
3:  not a0, a0
    sext.w a0, a0
    ret
rare:
    {rare}
    j start
"""
ONE_LENGTH = "li t0, 2345; beq a2, t0, rare"


@pytest.fixture(scope="module")
def check_with(check, tmp_path_factory):
    shared = tmp_path_factory.mktemp("agent")
    guestcode.compile_library([DATA / "faults/rewrite.c"], shared / "librewrite.so")
    secret = "anywhere=True", "anywhere=True, secret=True"
    file = write_crc32(shared, "range(600)", "range(1 << 14)", "Budget(600)", "Budget(20)", *secret)
    options = ["--intrinsics", file, "--cpu=rv64gc_zba", "--stub", CRC32, ONE_LAYOUT, "-j1"]

    def run(suites, guard, rare):
        folder = tmp_path_factory.mktemp("stub")
        assemble(SOURCE.format(guard=guard, rare=rare), folder)
        agent = f"--jvm-arg=-agentpath:{shared / 'librewrite.so'}={CRC32}_stub:{folder / 'code'}"
        return check(*options, agent, "--suite", suites)

    return run


def test_a_wrong_result_and_a_leak_on_a_path_for_one_length_fail_and_replay(check, check_with):
    checked = check_with("stubs,timing", ONE_LENGTH, "lbu t0, 0(a1); beqz t0, start; xori a0, a0, 1")
    assert checked.verdicts() == {"fail wrong-result", "fail timing-leak"}, checked.text
    (wrong,) = checked.results(suite="stubs")
    assert "smallest case: 2345 bytes" in wrong["detail"]
    assert check(*arguments_of(wrong["reproduce"])).verdicts() == {"fail wrong-result"}


def test_a_right_path_for_one_length_passes_and_one_beyond_the_longest_case_does_not(check_with):
    checked = check_with("stubs,timing", f"{ONE_LENGTH}; srli t0, a2, 30; beqz t0, start; li t1, 5", "li t1, 6")
    assert (checked.status, checked.verdicts()) == (3, {"pass"}), checked.text
    reasons = [f"no case of the {suite} suite reached +0x14 li t1,5" for suite in ("stubs", "timing")]
    assert checked.report["unexamined"] == {CRC32: reasons}
    for text in (checked.text, *((checked.out / name).read_text() for name in ("report.html", "junit.xml"))):
        assert "+0x14 li t1,5" in " ".join(text.split())
