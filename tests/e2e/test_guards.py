"""Instructions that a CPU lacks are found in the code, whether they run or not."""

import pytest

from assembler import assemble
from rvjdk.jvm import guards
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.demands import Memory, find_demands
from rvjdk.riscv.profiles import Catalog

BASE = 0x1500000000
SHA512 = "vsetivli x0, 4, e64, m1, ta, ma; vsha2ms.vv v4, v8, v12"
CALL_BY_MOVPTR = "lui t0, 0x150; lui t1, 0; slli t0, t0, 16; add t0, t0, t1; jalr ra, 0(t0)"


@pytest.fixture
def probe_of(tmp_path):
    def probe(text, callee="ret"):
        """The callee lies before the stub, in code that has no name."""
        source = f".option norvc; callee: {callee}; .balign 64; {text}; ret"
        cache = assemble(source.replace("; ", "\n"), tmp_path)
        stub = StubCode("stub", BASE + 64, cache[64:])
        demands = find_demands(stub.code, stub.address, 0, Memory(BASE, cache))
        return Probe(stubs={"stub": stub}, demands={"stub": demands})

    return probe


@pytest.mark.parametrize(
    ("text", "poor", "words", "rich"),
    [
        ("beqz a0, 1f; sh3add a0, a0, a1; 1:", "rv64gc_zbc", "sh3add needs Zba", "rv64gc_zba"),
        ("vrev8.v v1, v2; vbrev.v v1, v2", "rv64gcv_zvkn", "vbrev.v needs Zvbb", "rv64gcv_zvbb"),
        (".option rvc; c.addi a0, 1", "rv64g", "a compressed instruction needs C", "rv64gc"),
        (".option rvc; c.zext.w a0", "rv64gc_zcb", "needs Zba", "rv64gc_zcb_zba"),
        (SHA512, "rv64gcv_zvknha,vlen=256", "SEW = 64 needs Zvknhb", "rv64gcv_zvknhb,vlen=256"),
        (SHA512, "zvkn", "is less than vsha2ms.vv's element group", "zvkn,vlen=256"),
        ("vsetvli t0, a0, e16, m1, ta, ma; vfadd.vv v1, v2, v3", "rva23", "needs Zvfh", "rva23,zvfh=on"),
        ("vsetvli t0, a0, e32, m4, ta, ma; vadd.vv v1, v4, v8", "max", "v1 cannot start a group of 4", None),
        ("vsetvli t0, a0, e64, mf2, ta, ma; vadd.vv v1, v4, v8", "max", "vill is set", None),
        ("lla t0, 1f; sub t0, t0, a0; jr t0; nop; cpop a0, a0; 1:", "rv64gc", "cpop needs Zbb", "rv64gc_zbb"),
        ("lla t0, 1f; add t0, t0, a0; jr t0; 1: j 2f; j 3f; 2: ret; 3: cpop a0, a0", "rv64gc", "Zbb", "rva22"),
    ],
)
def test_an_instruction_fails_only_on_a_cpu_that_cannot_run_it(probe_of, text, poor, words, rich):
    probe, catalog = probe_of(text), Catalog()
    (reason,) = guards.find_unguarded(probe, "stub", catalog.cpu(poor))
    assert words in reason
    assert rich is None or not guards.find_unguarded(probe, "stub", catalog.cpu(rich))


@pytest.mark.parametrize(
    "text",
    [
        # The word is sh1add.
        "j 1f; .word 0x20b52533; 1:",
        "csrw time, zero; .word 0x20b52533",
        "lla t0, 1f; lw t1, 0(t0); add t0, t0, t1; jr t0; 1: .word 0x20b52533",
        f"csrr t0, vlenb; li t1, 32; blt t0, t1, 1f; {SHA512}; 1:",
        f"vsetivli t0, 4, e64, m1, ta, ma; addi t0, t0, -4; bnez t0, 1f; {SHA512}; 1:",
        "vsetvli t0, a0, e8, m4, ta, ma; beqz a1, 1f; vsetvli t0, a0, e8, m1, ta, ma; 1: beqz a1, 2f; vid.v v1; 2:",
        "vsetvli t0, a0, e8, m4, ta, ma; jal callee; vid.v v1",
    ],
)
def test_data_and_paths_that_cannot_be_taken_raise_no_alarm(probe_of, text):
    assert not guards.find_unguarded(probe_of(text), "stub", Catalog().cpu("zvkn"))


@pytest.mark.parametrize("call", ["jal callee", "j callee", "auipc t0, 0; jalr ra, -64(t0)", CALL_BY_MOVPTR])
def test_a_callee_counts_and_takes_the_place_of_a_pass(probe_of, call):
    probe = probe_of(call, callee="nop; clmul a0, a0, a1; clmulh a0, a0, a1; ret")
    passes = [Result("stub", Verdict.PASS), Result("other", Verdict.PASS)]
    other, fault = guards.with_unguarded(passes, probe, ["stub", "other"], Catalog().cpu("rv64gc"))
    assert (other, fault.routine, fault.kind) == (passes[1], "stub", Kind.ILLEGAL_INSTRUCTION)
    assert fault.detail.startswith("-0x3c clmul a0,a0,a1, in code that it calls: clmul needs Zb")
    assert guards.with_unguarded(passes, probe, ["stub"], Catalog().cpu("zbc")) == passes
