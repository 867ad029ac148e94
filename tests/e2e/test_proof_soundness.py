"""Wrong stubs that leave right outputs, or whose fault a careless choice of calls or assumptions would hide."""

import pytest

from assembler import assemble
from rvjdk.intrinsics import Array, Int, Signature, Stub
from rvjdk.intrinsics.biginteger.shifts import LeftShiftWorker
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Program
from rvjdk.suites.proof import attempt

ADDRESS = 0x4000_0000
RIGHT = "add a1, a1, a2; lbu t0, (a1); lw t1, 4(a0); addw t1, t1, t0; sw t1, 4(a0); ret"
FRAME = "addi sp, sp, -16; sd a0, (sp); ld a0, (sp); addi sp, sp, 16"


class AddByte(Stub):
    name, switch = "addByte", ""
    signature = Signature(
        Array("sums", "int", 4, output=True, writes=(1, 2)),
        Array("data", "byte", 1, anywhere=True, first="at"),
        Int("at"),
    )
    lengths = range(1, 2)

    def inputs(self, make):
        return make.content(16), make.content(1), 40

    def model(self, sums, data, at):
        sums[1] = (sums[1] + data[0] + (1 << 31)) % (1 << 32) - (1 << 31)

    def spec(self, proof, sums, data, at):
        sums[1] += data[0].zext(32)


@pytest.fixture
def prove(tmp_path):
    def program(source):
        return Program((Memory(ADDRESS, assemble(source, tmp_path)),), ADDRESS)

    def obstacles(source, stub=AddByte, other=None):
        steps = attempt.attempt(attempt.Question(stub(), program(source), other=other and program(other)))
        return "; ".join(step.obstacle for step in steps if step.obstacle)

    return obstacles


@pytest.mark.parametrize(
    "extra",
    [
        "nop",
        FRAME,
        "add t2, a1, a2; andi t2, t2, -8; ld t2, (t2)",
        "lw t2, 12(a0)",
        "li t2, 8192; sub t2, sp, t2; sd zero, (t2)",
        "csrr t2, vlenb",
    ],
    ids=["nothing", "frame", "aligned word", "whole array", "stack bang", "vlenb"],
)
def test_what_the_audit_allows_is_proved(prove, extra):
    assert prove(f"{extra}; {RIGHT}") == ""


@pytest.mark.parametrize(
    ("extra", "obstacle"),
    [
        ("lw t2, (a0); sw t2, (a0)", "writes outside"),
        ("lw t2, 8(a0); sw t2, 8(a0)", "writes outside"),
        ("ld t2, (a0); sd t2, (a0)", "writes outside"),
        ("add t3, a1, a2; lb t2, (t3); sb t2, (t3)", "writes outside"),
        ("auipc t3, 0; lh t2, (t3); sh t2, (t3)", "writes outside"),
        ("sd zero, (sp)", "writes outside"),
        ("sd a0, -8(sp); ld a0, -8(sp)", "writes outside"),
        (f"{FRAME}; ld a0, -16(sp)", "reads outside"),
        ("lb t2, 8(a1)", "reads outside"),
        ("lb t2, 24(a0)", "reads outside"),
        ("csrw vlenb, a0", "traps"),
        ("csrsi vlenb, 1", "traps"),
        ("addi sp, sp, -16; ld t2, (sp); addi sp, sp, 16; beqz t2, 1f; ret; 1:", "sums[1]"),
        (f"{FRAME}; addi sp, sp, -16; ld t2, (sp); addi sp, sp, 16; beq t2, a0, 1f; ret; 1:", "sums[1]"),
        ("csrr t2, vxrm; addi t2, t2, -3; bnez t2, 1f; ret; 1:", "sums[1]"),
    ],
    ids=[
        "same value before the range",
        "same value after the range",
        "wide store",
        "same value to an input",
        "own code",
        "caller's frame",
        "store below sp",
        "load below sp",
        "before the first element",
        "beyond the array",
        "write to a read-only CSR",
        "set in a read-only CSR",
        "stale stack",
        "frame that was given up",
        "rounding mode",
    ],
)
def test_what_no_right_stub_does_is_not_proved(prove, extra, obstacle):
    assert obstacle in prove(f"{extra}; {RIGHT}")


class Impossible(AddByte):
    def precondition(self, sums, data, at):
        return [data[0] < 7, data[0] > 7]


def test_a_precondition_that_nothing_meets_proves_nothing(prove):
    assert "precondition" in prove("ret", Impossible, other=RIGHT)


def test_two_versions_do_not_share_their_agnostic_elements(prove):
    tail = "vsetivli x0, 1, e32, m1, ta, ma; vmv.v.i v1, 0; vslidedown.vi v2, v1, 1; vmv.x.s t0, v2; sw t0, 4(a0); ret"
    assert "sums[1]" in prove(tail, other=tail)
    assert prove(RIGHT, other=RIGHT) == ""


class Shifts(Stub):
    """Like the size of an AES key, a mode may change how often a loop runs, and reach no other instruction."""

    name, switch = "shifts", ""
    signature = Signature(Int("value"), Int("count"), returns=Int)
    lengths, concrete, axes = range(1, 2), ("count",), (("2 bits", "3 bits", "5 bits"),)

    def inputs(self, make):
        return make.random.getrandbits(31), next(count for count in (2, 3, 5) if make.has(f"{count} bits"))

    def model(self, value, count):
        return value << count

    def spec(self, proof, value, count):
        return value << count


def test_each_mode_is_proved_although_it_reaches_no_further_instruction(prove):
    loop = "1: slliw a0, a0, 1; addi a1, a1, -1; bgtz a1, 1b; ret"
    assert prove(loop, Shifts) == ""
    assert "the result" in prove(f"andi a1, a1, 3; {loop}", Shifts)


@pytest.mark.parametrize(("advance", "is_proved"), [("add a1, a1, t1", True), ("nop", False)])
def test_a_thorough_proof_runs_a_vector_loop_twice(tmp_path, advance, is_proved):
    source = f"""beqz a4, 2f; slli a2, a2, 2; add a0, a0, a2; neg a5, a3
        1: vsetvli t0, a4, e32, m4, ta, ma; addi t1, a1, 4; vle32.v v4, (a1); vle32.v v8, (t1)
        vsll.vx v4, v4, a3; vsrl.vx v8, v8, a5; vor.vv v4, v4, v8; vse32.v v4, (a0)
        slli t1, t0, 2; add a0, a0, t1; {advance}; sub a4, a4, t0; bnez a4, 1b; 2: ret"""
    program = Program((Memory(ADDRESS, assemble(source, tmp_path)),), ADDRESS)
    question = attempt.Question(LeftShiftWorker(), program, is_thorough=True)
    assert all(not step.obstacle for step in attempt.attempt(question)) == is_proved
