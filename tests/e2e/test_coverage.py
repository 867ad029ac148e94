"""Code that no case reached: what excuses it, and whether aimed cases reach it."""

import copy
import random
from dataclasses import replace

import pytest

from assembler import assemble
from rvjdk.intrinsics import Maker, Unreachable, registry
from rvjdk.intrinsics.kit import oracle, selection, steering
from rvjdk.intrinsics.kit.draws import Draws
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.suites import aim
from rvjdk.suites.coverage import Coverage, Surroundings

ADDRESS, RARE = 1 << 36, 0x100
CRC32, ADLER32, CTR = "updateBytesCRC32", "updateBytesAdler32", "counterMode_AESCrypt"
STOP = "csrw time, zero"


def covered(folder, name, guard, rare="addi t3, t3, 1\nret", *, vlen=128, **members):
    """All of `guard` ran, and nothing from its label `rare` on."""
    stub = copy.copy(registry.stubs()[name])
    vars(stub).update(members)
    source = f".option norvc\n{guard.replace(';', chr(10))}\nret\n.org {RARE}\nrare:\n{rare}"
    code = StubCode(name, ADDRESS, assemble(source, folder))
    executed = frozenset(offset for offset in code.flow.instructions if offset < RARE)
    return Coverage(stub, code, Surroundings(), executed, vlen)


def unexamined(coverage):
    return [name for _, name in coverage.reach("stubs").unexamined]


def word(case, buffer, start, size):
    return int.from_bytes(case.memory()[buffer][start : start + size], "little")


def place(case, name):
    return next(buffer.place for buffer in case.buffers if buffer.name == name)


COUNTDOWN = "mv t2, a2; 1: addi t2, t2, -16; bgtz t2, 1b"


@pytest.mark.parametrize(
    ("name", "guard", "holds"),
    [
        (CRC32, "li t0, 70000; bgt a2, t0, rare", lambda case: case.length == 70_001),
        (CRC32, "li t0, -12345; addw t0, a2, t0; beqz t0, rare", lambda case: case.length == 12_345),
        (CRC32, f"{COUNTDOWN}; addi t0, a2, 1; slli t0, t0, 52; beqz t0, rare", lambda case: case.length == 4095),
        (CRC32, "li t0, 0x12345678; beq a0, t0, rare", lambda case: case.calls[0][0] == 0x12345678),
        (CRC32, "andi t0, a1, 63; li t1, 37; beq t0, t1, rare", lambda case: place(case, "input") % 64 == 37),
        (
            CRC32,
            "li t0, 9000; blt a2, t0, 1f; lwu t0, 6(a1); li t1, 0xdeadbeef; beq t0, t1, rare; 1:",
            lambda case: case.length == 9000 and word(case, "input", 6, 4) == 0xDEADBEEF,
        ),
        (ADLER32, "li t0, 0x1234abcd; beq a0, t0, rare", lambda case: case.calls[0][0] == 0x1234ABCD),
        ("ghash_processBlocks", "srli t0, a3, 13; bnez t0, rare", lambda case: case.length == 16 << 13),
        (
            "poly1305_processBlocks",
            "ld t0, 8(a2); li t1, 0x123456; beq t0, t1, rare",
            lambda case: word(case, "accumulator", 8, 8) == 0x123456,
        ),
        ("kyberNtt", "lh t0, 70(a0); li t1, 1234; beq t0, t1, rare", lambda case: b"\xd2\4" in case.memory()["poly"]),
        (
            CTR,
            "lw t0, 12(a3); li t1, 0x7654321; beq t0, t1, rare",
            lambda case: word(case, "counter", 12, 4) == 0x7654321,
        ),
        (
            CTR,
            "lw t0, -4(a2); li t1, 52; bne t0, t1, 1f; lw t0, 4(a2); li t1, 77; beq t0, t1, rare; 1:",
            lambda case: case.memory()["key"][4:8] == b"\0\0\0M" and len(case.memory()["key"]) == 24,
        ),
    ],
)
def test_a_case_is_aimed_at_what_a_branch_compares_with(tmp_path, name, guard, holds):
    coverage = covered(tmp_path, name, guard)
    assert unexamined(coverage) == ["+0x100 addi t3,t3,1", "+0x104 ret"]
    (recipe,) = aim.find_recipes(coverage, coverage.possible, 1, 16)
    assert holds(oracle.case_of(coverage.stub, recipe, 1))


@pytest.mark.parametrize(
    ("name", "guard"),
    [
        (ADLER32, "li t0, 0x1234fff1; beq a0, t0, rare"),
        (CTR, "lw t0, 0(a6); li t1, 17; beq t0, t1, rare"),
        ("updateBytesCRC32C", "lw t0, 4(a3); beqz t0, rare"),
    ],
)
def test_no_case_is_aimed_at_what_callers_never_pass_though_the_signature_allows_it(tmp_path, name, guard):
    coverage = covered(tmp_path, name, guard)
    assert unexamined(coverage)
    assert aim.find_recipes(coverage, coverage.possible, 1, 16) == []


@pytest.mark.parametrize(
    ("name", "guard", "vlen", "is_excused"),
    [
        (CRC32, "bltz a2, rare", 128, True),
        (CRC32, "bltz a0, rare", 128, False),
        (CRC32, "li t0, 1 << 30; bgt a2, t0, rare", 128, False),
        (CRC32, "csrr t0, vlenb; li t1, 32; bge t0, t1, rare", 128, True),
        (CRC32, "csrr t0, vlenb; li t1, 32; bge t0, t1, rare", 256, False),
        (CRC32, "andi t1, a2, -8; 1: addi t0, t1, -8; bltz t0, 2f; mv t1, t0; j 1b; 2: bnez t1, rare", 128, True),
        (CRC32, "andi t1, a2, -4; 1: addi t0, t1, -8; bltz t0, 2f; mv t1, t0; j 1b; 2: bnez t1, rare", 128, False),
        (CTR, "lw t0, -4(a2); li t1, 60; bgt t0, t1, rare", 128, True),
        (CTR, "andi t0, a3, 3; bnez t0, rare", 128, True),
        (CTR, "andi t0, a3, 4; bnez t0, rare", 128, False),
    ],
)
def test_the_analysis_excuses_only_what_no_legal_call_reaches(tmp_path, name, guard, vlen, is_excused):
    assert bool(unexamined(covered(tmp_path, name, guard, vlen=vlen))) != is_excused


def test_a_signature_that_rules_out_code_which_ran_excuses_nothing(tmp_path):
    assert unexamined(covered(tmp_path, CRC32, "bgez a2, 1f; nop; 1: bltz a2, rare"))


def test_a_block_is_an_assertion_only_if_every_way_ends_in_a_stop(tmp_path):
    assert not unexamined(covered(tmp_path, CRC32, "beqz a0, rare", f"li t0, 1\nbeqz a1, 1f\n{STOP}\n1: {STOP}"))
    coverage = covered(tmp_path, CRC32, "beqz a0, rare", f"beqz a2, 1f\nret\n1: li t0, 1\n{STOP}")
    assert unexamined(coverage) == ["+0x100 beqz a2,0x108", "+0x104 ret"]


def test_a_reason_excuses_exactly_its_instructions_once(tmp_path):
    reasons = [Unreachable("+0x8 addi t3, t3, 1; j 0x4", "because")]
    block = "addi t3, t3, 1\nj 1b\n"
    coverage = covered(tmp_path, CRC32, "beqz a0, rare; 1:", block, unreachable=reasons)
    assert (unexamined(coverage), coverage.reach("stubs").excuses) == ([], ("because",))
    assert (
        len(unexamined(covered(tmp_path, CRC32, "beqz a0, rare; 1:", f"li t4, 1\n{block}", unreachable=reasons))) == 3
    )
    twice = covered(tmp_path, CRC32, "beqz a0, rare; beqz a2, 2f; 1:", f"{block}nop\n2: {block}", unreachable=reasons)
    assert len(unexamined(twice)) == 2


def test_a_callee_counts_as_far_as_the_stub_reaches_it(tmp_path):
    source = (
        "1: beqz a2, 2f\nbltz a2, 3f\njr t1\n2: li a0, 7\njr t1\n3: li a0, 8\njr t1\nauipc t1, 0\njalr t1, -28(t1)\nret"
    )
    blob = assemble(f".option norvc\n{source}", tmp_path)
    code, executed = StubCode(CRC32, ADDRESS + 28, blob[28:]), frozenset([0, 4, 8, -28, -24, -20])
    coverage = Coverage(registry.stubs()[CRC32], code, Surroundings({ADDRESS: blob}), executed, 128)
    assert unexamined(coverage) == ["-0x10 li a0,7", "-0xc jr t1"]
    assert [recipe.length for recipe in aim.find_recipes(coverage, coverage.possible, 1, 16)] == [0]
    checked = Surroundings({ADDRESS: blob}, [StubCode(ADLER32, ADDRESS, blob[:28])])
    assert not unexamined(replace(coverage, surroundings=checked))


def test_the_table_of_a_computed_jump_counts(tmp_path):
    source = "andi t0, a2, 1024\nsrli t0, t0, 8\nauipc t1, 0\nsub t1, t1, t0\njr 16(t1)\nli a0, 1\nret"
    code = StubCode(CRC32, ADDRESS, assemble(f".option norvc\n{source}", tmp_path))
    coverage = Coverage(registry.stubs()[CRC32], code, Surroundings(), frozenset([0, 4, 8, 12, 16, 24]), 128)
    assert unexamined(coverage) == ["+0x14 li a0,1"]
    assert [recipe.length for recipe in aim.find_recipes(coverage, coverage.possible, 1, 16)] == [1024]


def test_a_computed_jump_goes_only_where_its_register_can_point(tmp_path):
    source = "andi t0, a1, 4\nauipc t1, 0\nsub t1, t1, t0\njr 16(t1)\nnop\nbltz a2, 1f\nret\n1: li a0, 1\nret"
    code = StubCode(CRC32, ADDRESS, assemble(f".option norvc\n{source}", tmp_path))
    coverage = Coverage(registry.stubs()[CRC32], code, Surroundings(), frozenset(range(0, 28, 4)), 128)
    assert (coverage.unreached, unexamined(coverage)) == ({28, 32}, [])


def test_draws_that_nothing_fixes_are_the_usual_ones():
    def drawn(chooser):
        return chooser.randint(-5, 900), chooser.randbytes(9), chooser.choice("abc"), chooser.getrandbits(130)

    assert drawn(Draws(5, ())) == drawn(random.Random(5))


def test_every_stub_has_a_legal_case_to_aim_from():
    for stub in registry.stubs().values():
        recipe = Recipe(stub.nearest_length(143), ALIGNED, "random", selection.plain_tags(stub), fixed=())
        assert steering.legal_case(stub, Maker(recipe, 1)) == oracle.case_of(stub, recipe._replace(fixed=None), 1)
