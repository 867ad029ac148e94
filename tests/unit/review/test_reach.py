"""Edits that stay with the stubs, each beside its neighbours that reach further."""

from pathlib import Path

import pytest

from rvjdk.review import reach
from rvjdk.tools.build.tree import Tree

CTR, CRC, MD5 = "counterMode_AESCrypt", "updateBytesCRC32", "md5_implCompress"
CTR_FLAG = "UseAESCTRIntrinsics"
PORT = "src/hotspot/cpu/riscv/"
SETTERS, DEFAULTS, ENCODINGS, MACROS, BUFFERS, ROUTINES, GENERATOR = (
    f"{PORT}{name}_riscv.{suffix}"
    for name, suffix in (
        *(("vm_version", "cpp"), ("globals", "hpp"), ("assembler", "hpp"), ("macroAssembler", "hpp")),
        *(("stubDeclarations", "hpp"), ("stubRoutines", "cpp"), ("stubGenerator", "cpp")),
    )
)
FILES = {
    SETTERS: """
void VM_Version::c2_initialize() {
  _length = cpu_vector_length();
  if (!UseRVV) { FLAG_SET_DEFAULT(MaxVectorSize, 0); }
  if (UseAESCTRIntrinsics) {
    warning("No CTR; if (a) b = 1");
    FLAG_SET_DEFAULT(UseAESCTRIntrinsics, false);
  }
  UseSHA1Intrinsics = UseRVV;
  if (!UseSHA1Intrinsics) UseSHA = false;
  UseMD5Intrinsics = true;
  if (UseMD5Intrinsics) { UseZba = true; } else { warning("None"); }
  UseAdler32Intrinsics = true;
  if (UseAdler32Intrinsics) { return; }
  UseCRC32Intrinsics = true;
  UseGHASHIntrinsics = true;
  UseChaCha20Intrinsics = true;
}
bool VM_Version::is_intrinsic_supported(vmIntrinsicID id) { return UseGHASHIntrinsics; }
""",
    DEFAULTS: """
define_pd_global(intx, CodeEntryAlignment, 64);
#define ARCH_FLAGS(product) \\
  product(bool, UseZba, false, DIAGNOSTIC, "Use Zba") \\
  product(bool, UseZvbc, false, EXPERIMENTAL, "Use Zvbc")
""",
    ENCODINGS: """
class Assembler : public AbstractAssembler {
 public:
#define INSN(NAME, op) void NAME(Register r) { emit(op); }
  INSN(add, 1);
  INSN(fadd_d, 7);
#undef INSN
#define INSN(NAME, op) void NAME(Register r) { emit(op << 8); }
  INSN(vclmul, 2);
  INSN(vror, 3);
#undef INSN
#define INSN(NAME, op) void NAME(Register r) { emit(op << 9); } void sub(int r) { emit(op); }
  INSN(vaes, 4);
#undef INSN
#define INSN(NAME, op) void NAME(Register r) { emit(op << 10); }
  INSN(vghsh, 5);
#undef INSN
};
""",
    MACROS: """
#define FLOATING(NAME) NAME##_d(r)
class MacroAssembler : public Assembler {
  void rotate(Register r) { vror(r); }
  void fold(Register r) { vclmul(r); }
  // More.
};
""",
    BUFFERS: "#define STUBGEN_BLOBS_ARCH_DO(do_stub) \\\n  do_arch_blob(compiler, 45000) \\\n  do_stub(a, b)\n",
    ROUTINES: "juint StubRoutines::riscv::_table[] = { 1, 2 };\n",
    GENERATOR: """
class StubGenerator: public StubCodeGenerator {
  void load(Register r) { __ ld(r, 1); }
  address generate_crc() { load(a0); if (UseZvbc) { __ fold(a0); } }
  address generate_md5() { load(a1); __ add(a1); }
  address generate_call_stub() { __ add(a2); }
  void generate_compiler_stubs() {
    StubRoutines::_call_stub_entry = generate_call_stub();
    if (UseCRC32Intrinsics) { StubRoutines::_updateBytesCRC32 = generate_crc(); }
    StubRoutines::_md5_implCompress = generate_md5();
    // More.
  }
};
""",
    f"{PORT}riscv.ad": "predicate(UseZba && MaxVectorSize && UseChaCha20Intrinsics); __ add(r); __ rotate(r); sub(1);",
    "src/hotspot/share/opto/library_call.cpp": f"if (!{CTR_FLAG} || !UseSHA) return log2i(1); // vghsh",
}
BASE = Tree(Path(), {}).changed({name: text.encode() for name, text in FILES.items()})
CTR_OFF = f"FLAG_SET_DEFAULT({CTR_FLAG}, false);"


def reach_of(*edits):
    texts = dict(FILES)
    for file, old, new in edits:
        assert texts[file].count(old) == 1
        texts[file] = texts[file].replace(old, new)
    return reach.find_reach(BASE, BASE.changed({name: text.encode() for name, text in texts.items()}))


def test_a_new_stub_with_its_flag_its_encoding_and_a_larger_buffer_reaches_only_itself():
    found = reach_of(
        (
            SETTERS,
            f"  if ({CTR_FLAG}) {{",
            f"  if (UseZvkn) {CTR_FLAG} = ext_v.enabled(); else if ({CTR_FLAG}) {{",
        ),
        (ENCODINGS, "INSN(vror, 3);", "INSN(vror, 3); INSN(vaesz, 6);"),
        (BUFFERS, "45000", "55000"),
        (GENERATOR, "  address generate_md5", "  address generate_ctr() { __ vaesz(v0); }\n  address generate_md5"),
        (GENERATOR, "// More.", f"if ({CTR_FLAG}) {{ StubRoutines::_{CTR} = generate_ctr(); }}"),
    )
    assert (found.outside, found.flags, found.stubs) == ([], {CTR_FLAG}, {CTR})
    assert found.rewired == {CTR}


def test_a_new_stub_that_takes_the_entry_of_another_reaches_that_ones_callers():
    assert reach_of((GENERATOR, "// More.", f"StubRoutines::_{MD5} = generate_crc();")).rewired == {MD5}
    assert reach_of((GENERATOR, "add(a1)", "add(a3)")).rewired == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "flags", "stubs"),
    [
        (SETTERS, "UseSHA1Intrinsics = UseRVV", "UseSHA1Intrinsics = true", {"UseSHA1Intrinsics", "UseSHA"}, set()),
        (SETTERS, "UseCRC32Intrinsics = true;", "", {"UseCRC32Intrinsics"}, {CRC}),
        (DEFAULTS, "UseZvbc, false", "UseZvbc, true", {"UseZvbc"}, {CRC}),
        (DEFAULTS, '"Use Zvbc")', '"Use Zvbc") product(bool, UseZvkg, false, "New")', {"UseZvkg"}, set()),
        (ENCODINGS, "vclmul, 2", "vclmul, 9", set(), {CRC}),
        (ENCODINGS, "op << 10", "op << 11", set(), set()),
        (ENCODINGS, "};", "#define INSN(N) void N() { emit(1); }\nINSN(vnew);\n#undef INSN\n};", set(), set()),
        (MACROS, "// More.", "private: void mix(Register r, int n = 1); enum Way { UP, DOWN };", set(), set()),
        (ROUTINES, "\n", "\nATTRIBUTE_ALIGNED(64) static const juint keys[2] = { 0x1u, 2 };", set(), set()),
        (BUFFERS, "do_stub(a, b)", "do_stub(a, c) do_arch_entry(riscv, a, c, c, c) do_stub(a, b)", set(), set()),
        (GENERATOR, "add(a1)", "add(a3)", set(), {MD5}),
        (GENERATOR, "ld(r, 1)", "ld(r, 2)", set(), {CRC, MD5}),
        (GENERATOR, "add(a2)", "add(a3)", set(), None),
        (GENERATOR, "class StubG", "#define ld lw\nclass StubG", set(), None),
        (GENERATOR, "// More.", "__ set_mode(1);", set(), None),
    ],
)
def test_an_edit_that_stays_with_the_stubs(file, old, new, flags, stubs):
    found = reach_of((file, old, new))
    assert (found.outside, found.flags, found.stubs) == ([], flags, stubs)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        pytest.param(SETTERS, "MaxVectorSize, 0", "MaxVectorSize, 8", id="a flag that C2 reads"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_OFF} if (mvendorid.value() == 7) UseZba = false;", id="on a rare CPU"),
        pytest.param(SETTERS, "UseMD5Intrinsics = true", "UseMD5Intrinsics = false", id="by way of another flag"),
        pytest.param(SETTERS, "UseAdler32Intrinsics = true", "UseAdler32Intrinsics = false", id="an early return"),
        pytest.param(SETTERS, "UseGHASHIntrinsics = true", "UseGHASHIntrinsics = false", id="read in another function"),
        pytest.param(SETTERS, "UseChaCha20Intrinsics = true", "UseChaCha20Intrinsics = 0", id="read by no call site"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_OFF} return;", id="a return"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_OFF} ext_v.disable_feature();", id="a call"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_FLAG} = probe();", id="a call in a value"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_FLAG} = UseZba = false;", id="two assignments"),
        pytest.param(SETTERS, CTR_OFF, f"if (MaxVectorSize--) {CTR_OFF}", id="an effect in a condition"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_OFF} _length = 0;", id="a variable"),
        pytest.param(SETTERS, CTR_OFF, f"{CTR_OFF} RV_USE_RVA23U64;", id="a macro"),
        pytest.param(SETTERS, "  if (!UseRVV) {", "  if (UseSHA)\n  if (!UseRVV) {", id="a condition over the next"),
        pytest.param(SETTERS, "  UseCRC32Intrinsics = true;", "#undef UseRVV", id="a directive"),
        pytest.param(SETTERS, "return UseGHASH", "return !UseGHASH", id="another function"),
        pytest.param(DEFAULTS, "UseZba, false", "UseZba, true", id="a default that C2 reads"),
        pytest.param(DEFAULTS, "Alignment, 64", "Alignment, 32", id="a shared flag's default"),
        pytest.param(ENCODINGS, "add, 1", "add, 9", id="an encoding that C2 uses"),
        pytest.param(ENCODINGS, "vror, 3", "vror, 9", id="by way of a macro"),
        pytest.param(ENCODINGS, "op << 8", "op << 7", id="its format"),
        pytest.param(ENCODINGS, "fadd_d, 7", "fadd_d, 9", id="a pasted name"),
        pytest.param(ENCODINGS, "vaes, 4", "vaes, 9", id="a format that defines more"),
        pytest.param(MACROS, "// More.", "void add(int r) { }", id="an overload"),
        pytest.param(MACROS, "// More.", "int log2i(int n) { return 0; }", id="a name that hides another"),
        pytest.param(MACROS, "// More.", "virtual void flush() { }", id="an override"),
        pytest.param(MACROS, "// More.", "operator bool() { return true; }", id="an operator"),
        pytest.param(MACROS, "// More.", "#define vror add", id="a new macro"),
        pytest.param(MACROS, "};", "};\nstatic Hook hook(1);", id="a constructor"),
        pytest.param(ROUTINES, "\n", "\nstatic int unused = start();", id="an initializer"),
        pytest.param(ROUTINES, "1, 2", "1, 3", id="a table that was there"),
        pytest.param(BUFFERS, "45000", "44000", id="a smaller buffer"),
        pytest.param(BUFFERS, "do_stub(a, b)", "", id="a lost entry"),
    ],
)
def test_an_edit_that_can_reach_further_is_outside(file, old, new):
    found = reach_of((file, old, new))
    assert (found.outside, found.stubs) == ([file], None)
