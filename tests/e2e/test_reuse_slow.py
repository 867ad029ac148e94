"""Verdicts across real builds of the series: one gives a stub a callee, and the next edits that callee alone."""

import random
from pathlib import Path

import pytest

from checks import run_check
from edits import replaced, write_patch
from rvjdk.base import resources
from rvjdk.intrinsics import registry
from rvjdk.tools.build import Request, builder, outside_stubs, patches

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]
RISCV = "src/hotspot/cpu/riscv"
GENERATOR, ASSEMBLER = f"{RISCV}/stubGenerator_riscv.cpp", f"{RISCV}/macroAssembler_riscv.cpp"
SHIFT, MD5 = "bigIntegerLeftShiftWorker", "md5_implCompress"
START = "  address generate_bigIntegerLeftShift() {\n"


@pytest.fixture(scope="module")
def series():
    return patches.apply(builder.stock_source(), patches.series(resources.data_folder("jdk-patches")))


def key_outside(source):
    return outside_stubs.key_outside(outside_stubs.summarise(source, "", Path(__file__)), registry.default())


@pytest.fixture(scope="module")
def series_key(series):
    return key_outside(series)


def with_callee(series, folder, bits):
    callee = f"    address callee = __ pc();\n    __ mv(c_rarg5, {bits});\n    __ ret();\n"
    edits = {
        START: START + callee,
        "    __ mv(shiftRevCount, 32);\n": "    __ enter();\n    __ call(callee, t2);\n    __ leave();\n",
    }
    return builder.build(Request(patches=(write_patch(folder / f"{bits}.patch", series, GENERATOR, edits),)))


def test_an_edit_of_a_callee_refuses_the_verdicts_of_its_caller_alone(series, tmp_path):
    arguments = ["--cpu=rv64gcv", f"--stub={SHIFT},{MD5}", "--suite=stubs,api", "-j1"]
    arguments.append(f"--timeout={600 + random.SystemRandom().random()}")
    right, wrong = (
        run_check(tmp_path / str(bits), "--jdk", with_callee(series, tmp_path, bits), *arguments, reuses=True)
        for bits in (32, 31)
    )
    assert right.verdicts() == {"pass"}, right.text
    assert right.report["code"].keys() == wrong.report["code"].keys()
    assert wrong.verdicts(SHIFT, suite="stubs") == wrong.verdicts(SHIFT, suite="api") == {"fail wrong-result"}
    assert {(r["routine"], r.get("reused", False)) for r in wrong.results()} == {(SHIFT, False), (MD5, True)}


@pytest.mark.parametrize(
    ("file", "old", "is_outside"),
    [
        (GENERATOR, "    __ mv(shiftRevCount, 32);\n", False),
        (GENERATOR, "  class Sha2Generator : public MacroAssembler {\n", False),
        (GENERATOR, "  void sha1_prepare_k(Register cur_k, int round) {\n", False),
        (ASSEMBLER, "  Label L_tail_loop, L_unroll, L_end;\n", False),
        (GENERATOR, "  address generate_arrays_hashcode_powers_of_31() {\n", True),
        (GENERATOR, "  address generate_method_entry_barrier() {\n", True),
        (GENERATOR, "      StubRoutines::_mulAdd = generate_mulAdd();\n", True),
        (
            ASSEMBLER,
            "void MacroAssembler::shadd(Register Rd, Register Rs1, Register Rs2, Register tmp, int shamt) {\n",
            True,
        ),
        ("src/hotspot/share/opto/library_call.cpp", "bool LibraryCallKit::inline_mulAdd() {\n", True),
        ("src/java.base/share/classes/java/util/zip/CRC32.java", "    public void reset() {\n", True),
    ],
)
def test_only_an_edit_that_emits_nothing_but_crypto_stubs_keeps_the_key(series, series_key, file, old, is_outside):
    edited = series.changed({file: replaced(series.read(file).decode(), {old: f"{old}    edited();\n"}).encode()})
    assert (key_outside(edited) != series_key) == is_outside
