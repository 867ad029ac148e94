"""What the checks ask of a stub's code, against the assembler."""

import random

import pytest

import assembler
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate import operators
from rvjdk.riscv import disassembly, isa
from rvjdk.riscv.isa import Access, Addressing
from rvjdk.suites.stubs import judge


@pytest.fixture
def assemble(tmp_path):
    return lambda source: assembler.assemble(source, tmp_path)


@pytest.mark.parametrize(
    ("source", "access"),
    [
        ("ld t0, -2047(t1)", Access(False, Addressing.SCALAR, 8, 6, displacement=-2047)),
        ("lwu t0, 3(a0)", Access(False, Addressing.SCALAR, 4, 10, displacement=3)),
        ("sh t0, -33(a1)", Access(True, Addressing.SCALAR, 2, 11, displacement=-33)),
        ("fsd ft0, 9(t1)", Access(True, Addressing.SCALAR, 8, 6, displacement=9)),
        ("c.lw a0, 100(a5)", Access(False, Addressing.SCALAR, 4, 15, displacement=100)),
        ("c.sd a0, 200(s1)", Access(True, Addressing.SCALAR, 8, 9, displacement=200)),
        ("c.ldsp a0, 328(sp)", Access(False, Addressing.SCALAR, 8, 2, displacement=328)),
        ("c.swsp a0, 132(sp)", Access(True, Addressing.SCALAR, 4, 2, displacement=132)),
        ("c.lhu a0, 2(a1)", Access(False, Addressing.SCALAR, 2, 11, displacement=2)),
        ("amoadd.w t0, t0, (a0)", Access(True, Addressing.SCALAR, 4, 10)),
        ("vle32.v v1, (a0)", Access(False, Addressing.UNIT_STRIDE, 4, 10)),
        ("vse8.v v1, (a0), v0.t", Access(True, Addressing.UNIT_STRIDE, 1, 10, masked=True)),
        ("vsse64.v v1, (a0), a2", Access(True, Addressing.STRIDED, 8, 10, 12)),
        ("vluxei16.v v1, (a0), v4", Access(False, Addressing.INDEXED, 2, 10, 4)),
        ("vl2re32.v v2, (a0)", Access(False, Addressing.WHOLE_REGISTER, 4, 10, 8)),
        ("c.addi4spn a0, sp, 8", None),
        ("c.mv a0, a1", None),
        ("vaesz.vs v1, v2", None),
    ],
)
def test_memory_access(assemble, source, access):
    assert isa.memory_access(isa.encoding_at(assemble(source), 0)) == access


@pytest.mark.parametrize("gap", [2, 200, 1900, 3000])
def test_control_flow_follows_branches_and_skips_data(assemble, gap):
    code = assemble(f"j 2f\n1: ret\n.fill {gap}, 1, 0x13\n2: beqz a0, 1b\nbltu a0, a1, 1b\nret")
    flow = isa.control_flow(code)
    assert (len(flow.instructions), flow.leaves_stub) == (5, False)


@pytest.mark.parametrize("source", ["jalr t0\nret", "jr t1", "j .+400"])
def test_control_flow_sees_code_elsewhere(assemble, source):
    assert isa.control_flow(assemble(source)).leaves_stub


@pytest.mark.parametrize(
    ("source", "faults"),
    [
        ("vle8ff.v v4,(a0)", 1),
        ("vlseg2e32ff.v v4,(a0); csrr t0,vlenb", 1),
        ("vle8ff.v v4,(a0); csrr t0,vl", 0),
        ("vle8.v v4,(a0); vlse8.v v4,(a0),a6; fld ft0,16(t0)", 0),
    ],
)
def test_a_fault_only_first_load_needs_its_vl_read(assemble, source, faults):
    assert len(list(judge.faults_in_code(StubCode("", 0, assemble(f"{source}; ret"))))) == faults


def test_vector_crypto_is_disassembled(assemble):
    assert disassembly.instruction(assemble("nop\nvaesz.vs v1, v2"), 2) == "+0x2 vaesz.vs v1,v2"


@pytest.mark.parametrize(
    ("spoils", "sources"),
    [
        (False, "c.addi sp,-16; addi sp,s0,-16; sub sp,sp,t0; andi sp,s3,-16; mv sp,t0; ld sp,0(t1); sb t0,2(a0)"),
        (False, "vadd.vv v2,v1,v1; vle8.v v2,(a0); fld ft2,0(t1); vmv.s.x v2,t0; c.addi16sp sp,32; beq a0,a1,.+4"),
        (True, "vsetvli sp,t0,e8; vmv.x.s sp,v1; c.li sp,1; li sp,99; lui sp,99; xor sp,sp,t0; lw sp,0(t1)"),
        (True, "mul sp,t0,t1; c.slli sp,1; sext.w sp,t0; sltu sp,t0,t1; csrr sp,vlenb; fmv.x.d sp,ft0"),
    ],
)
def test_only_address_arithmetic_may_set_sp(assemble, spoils, sources):
    instructions = isa.control_flow(assemble(f"{sources}; ret")).instructions
    assert [isa.spoils_stack_pointer(word) for word in instructions.values()][:-1] == [spoils] * len(sources.split(";"))


def test_constants_before_the_entry_are_not_code(assemble):
    """Read from the start, the constant would swallow half of the first instruction."""
    code = assemble(".2byte 0x13; lui t0,0x41080; vsetivli zero,4,e32,m1,tu,mu; ret")
    assert disassembly.reachable(code, 2) == ["+0x2 lui t0,0x41080", "+0x6 vsetivli zero,4,e32,m1,tu,mu", "+0xa ret"]
    assert disassembly.shape(code, 2) == disassembly.shape(code[2:])
    moved = [(change.offset - 2, change.after) for change in operators.shuffled(code, random.Random(1), 2)]
    assert moved == [(change.offset, change.after) for change in operators.shuffled(code[2:], random.Random(1))]


def test_code_before_the_entry_is_listed_from_where_a_branch_goes(assemble):
    code = assemble(".2byte 0x13; 1: lui t0,0x41080; ret; .2byte 0x13; j 1b")
    assert disassembly.reachable(code, 10) == ["+0x2 lui t0,0x41080", "+0x6 ret", "+0xa j 0x2"]
