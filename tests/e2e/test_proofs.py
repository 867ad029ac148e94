"""Which changes are proven to make no difference, and which instructions count as carries, in small routines."""

import pytest

from assembler import assemble
from rvjdk.mutate import carries
from rvjdk.riscv import isa
from rvjdk.riscv.analysis import ranges
from rvjdk.riscv.analysis.equivalence import Prover
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Contract
from rvjdk.riscv.decoder import decode

# a0 is the result, a1 is even and from 2 to 100, and a2 points to a word below 2^26.
CONTRACT = Contract(128, True, {11: range(2, 101, 2)}, {(12, 0, 8): ranges.from_range(range(1 << 26))})
FRAME = "addi sp,sp,-16; sd ra,8(sp); {}; [ld ra,8(sp)|nop]; addi sp,sp,16"
SPILL = "addi sp,sp,-16; [sd a3,8(sp)|{}]; {}; addi sp,sp,16"
FIXED = "vsetivli zero,{},ta,ma; {}; vs1r.v v2,(a3)"
STRIP = "[vsetvli t0,a1,e32,m1,tu,mu|vsetvli t0,a1,e32,m1,{}]; vle32.v v1,(a2); {}"
CHANGES = [
    ("[li t0,1|li t1,1]", "liveness"),
    ("[li t0,1|li s1,1]", None),
    ("[li a0,1|nop]", None),
    ("[li t0,1|li tp,1]; mv tp,a3", None),
    ("1: add a0,a0,t1; [li t0,1|li t1,1]; addi a1,a1,-1; bnez a1,1b", None),
    ("[addw t0,a3,a4|add t0,a3,a4]; sw t0,0(a2)", "solver"),
    ("[addw t0,a3,a4|add t0,a3,a4]; sd t0,0(a2)", None),
    ("slli t0,a3,32; srli t1,a3,32; [or a0,t0,t1|xor a0,t0,t1]", "solver"),
    ("[ld a0,0(a2)|lw a0,0(a2)]", "solver"),
    ("[lw a0,0(a2)|ld a0,0(a2)]", None),
    ("sd a4,0(a3); [ld a0,0(a2)|lw a0,0(a2)]", None),
    ("[ld t0,0(a2)|ld t0,8(a2)]", None),
    ("[li t0,1|ld t0,0(a3)]", None),
    ("[sd a3,0(a2)|nop]", None),
    (FRAME.format("sd a3,0(a2)"), "solver"),
    (FRAME.format("li ra,0"), None),
    (SPILL.format("sw a3,8(sp)", "ld t0,8(sp); addiw a0,t0,1"), "liveness"),
    (SPILL.format("sw a3,8(sp)", "ld t0,8(sp); addi a0,t0,1"), None),
    (SPILL.format("sw a3,8(sp)", "lb a0,15(sp)"), None),
    (SPILL.format("sh a3,8(sp)", "lw a0,8(sp)"), None),
    (SPILL.format("sw a4,8(sp)", "lw a0,8(sp)"), None),
    (SPILL.format("sw a3,12(sp)", "lw a0,8(sp)"), None),
    (SPILL.format("nop", "ld a0,0(sp)"), "liveness"),
    (SPILL.format("nop", "add t0,sp,a1; lb a0,0(t0)"), None),
    (SPILL.format("nop", "vsetivli zero,16,e8,m1,ta,ma; vle8.v v1,(sp); vse8.v v1,(a2)"), None),
    (SPILL.format("nop", "sd sp,0(a2); ld t0,0(a2); ld a0,8(t0)"), None),
    ("[sd a3,0(sp)|nop]", None),
    (FRAME.format("add t0,sp,a1; sd a3,0(t0)"), None),
    (FRAME.format("jal 1f; j 2f; 1: ret; 2: nop"), None),
    ("1: sd a1,0(a2); addi a1,a1,-2; [bnez a1,1b|bgtz a1,1b]", "solver"),
    ("1: sd a1,0(a2); addi a1,a1,-4; [bnez a1,1b|bgtz a1,1b]", None),
    ("li t0,0; 1: addi t0,t0,1; [andi a0,t0,255|andi a0,t0,511]; bnez a3,1b", None),
    ("bgtz a1,1f; [li a0,1|li a0,2]; 1: nop", "unreachable"),
    ("[li t0,1|nop]; jal 1f; ret; 1: mv a0,t0", None),
    ("[li t0,1|nop]; jalr a3", None),
    ("[li t0,1|nop]; lla a3,1f; jr a3; 1: mv a0,t0", None),
    ("mulhu t0,a3,a4; sltu t1,a5,a6; add t0,t0,t1; [sltu a0,t0,t1|li a0,0]", "solver"),
    ("mul t0,a3,a4; sltu t1,a5,a6; add t0,t0,t1; [sltu a0,t0,t1|li a0,0]", None),
    (STRIP.format("ta,mu", "vse32.v v1,(a3)"), "liveness"),
    (STRIP.format("ta,mu", "vs1r.v v1,(a3)"), None),
    (STRIP.format("ta,mu", "vsetivli zero,4,e32,m1,ta,ma; vse32.v v1,(a3)"), None),
    (STRIP.format("ta,mu", "vslidedown.vi v2,v1,1; vse32.v v2,(a3)"), None),
    (STRIP.format("tu,ma", "vs1r.v v1,(a3)"), "liveness"),
    (STRIP.format("tu,ma", "vadd.vi v1,v1,1,v0.t; vse32.v v1,(a3)"), None),
    ("vsetvli t0,a1,e8,m1,ta,ma; [vmv.v.i v1,0|nop]; vle8.v v1,(a2); vse8.v v1,(a3)", "liveness"),
    ("vsetvli t0,a1,e8,m1,ta,ma; [vmv.v.i v1,0|nop]; vle8.v v1,(a2),v0.t; vse8.v v1,(a3)", None),
    ("vsetvli t0,a1,e8,m1,ta,ma; [vsetvli t0,a1,e8,m1,ta,ma|nop]; vse8.v v1,(a3)", "solver"),
    ("vsetvli t0,a1,e8,m1,ta,ma; [vsetvli t0,a4,e8,m1,ta,ma|nop]; vse8.v v1,(a3)", None),
    (FIXED.format("8,e16,m1", "[vsll.vi v2,v1,4|vsll.vi v2,v1,20]"), "synonym"),
    (FIXED.format("4,e32,m1", "[vsll.vi v2,v1,4|vsll.vi v2,v1,20]"), None),
    (FIXED.format("8,e16,m1", "[vsll.vi v2,v1,4|vsll.vi v2,v3,4]"), None),
    (FIXED.format("4,e32,m1", "[vaesem.vs v2,v4|vaesem.vv v2,v4]"), "synonym"),
    (FIXED.format("8,e32,m2", "[vaesem.vs v2,v4|vaesem.vv v2,v4]"), None),
    (FIXED.format("4,e32,m1", "[vaesem.vs v2,v4|vaesef.vv v2,v4]"), None),
    (FIXED.format("16,e8,m1", "[vle8.v v2,(a2)|vl1r.v v2,(a2)]"), "synonym"),
    (FIXED.format("15,e8,m1", "[vle8.v v2,(a2)|vl1r.v v2,(a2)]"), None),
    (FIXED.format("16,e8,m1", "[vle8.v v2,(a2)|vl1re32.v v2,(a2)]"), None),
    (FIXED.format("8,e16,m1", "[lui t0,1|lui t0,17]; vmul.vx v2,v1,t0"), "solver"),
    (FIXED.format("4,e32,m1", "[lui t0,1|lui t0,17]; vmul.vx v2,v1,t0"), None),
    (FIXED.format("8,e16,m1", "[lui t0,0|lui t0,16]; vslidedown.vx v2,v1,t0"), None),
    ("li t0,16; [vsetvli zero,t0,e8,m1,ta,ma|vsetvli zero,ra,e8,m1,ta,ma]; vse8.v v1,(a3)", "solver"),
    ("li t0,16; [vsetvli zero,t0,e8,m1,ta,ma|vsetvli zero,gp,e8,m1,ta,ma]; vse8.v v1,(a3)", None),
    ("li t0,15; [vsetvli zero,t0,e8,m1,ta,ma|vsetvli zero,ra,e8,m1,ta,ma]; vse8.v v1,(a3)", None),
    ("[vsetvli zero,a1,e8,m1,ta,ma|vsetvli t1,a1,e8,m1,ta,ma]; vse8.v v1,(a3)", "solver"),
]


def code_of(source, folder):
    return assemble(f".option norvc\n{source}; ret", folder)


@pytest.mark.parametrize(("source", "method"), CHANGES)
def test_a_change_is_proven_harmless_only_if_it_is(source, method, tmp_path):
    before, _, rest = source.partition("[")
    choices, _, after = rest.partition("]")
    old, new = (code_of(before + choice + after, tmp_path) for choice in choices.split("|"))
    offset = next(at for at in range(0, len(old), 4) if old[at : at + 4] != new[at : at + 4])
    proof = Prover(Graph(old), CONTRACT).prove(offset, decode(isa.encoding_at(new, offset)))
    assert (proof.method if proof else None) == method


@pytest.mark.parametrize(
    ("source", "forced"),
    [
        ("sltu t0,a0,a1; add a0,a2,t0", ["addi t0,zero,0", "addi t0,zero,1", "addi a0,a2,0"]),
        ("srai t0,a0,63; and a0,a1,t0", ["addi t0,zero,0", "addi t0,zero,-1"]),
        ("add a0,a0,a1; srli t0,a0,52; add a2,a2,t0", ["addi t0,zero,0", "addi t0,zero,1", "nop"]),
        ("czero.eqz a0,a1,a2", ["addi a0,zero,0", "addi a0,a1,0"]),
        ("add a0,a0,a1; bgeu a0,a1,1f; addi a2,a2,1; 1: nop", ["nop", "jal zero,.+8"]),
        ("vmadc.vv v0,v1,v2", ["vmandn.mm v0,v0,v0", "vmorn.mm v0,v0,v0"]),
        ("vmerge.vxm v1,v2,a0,v0", ["vmv.v.v v1,v2", "vmv.v.x v1,a0"]),
        ("1: srli t0,a0,3; addi a1,a1,-1; bnez a1,1b", []),
    ],
)
def test_each_idiom_is_forced_both_ways(source, forced, tmp_path):
    assert [change.after for change in carries.changes(code_of(source, tmp_path))] == forced
