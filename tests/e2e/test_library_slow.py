"""Faults that a patch plants in code that C2 inlines, and the library's misaligned accesses."""

import difflib
import re

import pytest

from checks import compiled_from_the_manual, rvjdk
from rvjdk.base import resources
from rvjdk.tools import jdk
from rvjdk.tools.build import builder, patches, tree

pytestmark = pytest.mark.slow

FILE = "src/hotspot/cpu/riscv/c2_MacroAssembler_riscv.cpp"
# The routine, a line of its code, what comes after that line, and the kind of fault.
FAULTS = {
    "indexOfL_char": ("  add(result, result, tmp2);\n", "if (isL) andi(result, result, -257);", "wrong-result"),
    "countPositives": ("  vle8_v(v4, ary);\n", "lbu(tmp, Address(ary, 8));", "out-of-bounds"),
    "inflateStringB": (
        "  vle8_v(v6, src);\n",
        "andi(t0, src, -8); addi(t0, t0, -7); lhu(t0, Address(t0));",
        "misaligned",
    ),
    # It looks at the tail of its load, which has zeros unless the CPU fills it.
    "encodeISOArray": (
        "  vle16_v(v2, src);\n",
        "vsetvli(t0, zr, Assembler::e16, Assembler::m2); vxor_vv(v2, v2, v2);"
        "vsetvli(t0, len, Assembler::e16, Assembler::m2, Assembler::ma, Assembler::ta); vle16_v(v2, src);"
        "vsetvli(t0, zr, Assembler::e16, Assembler::m2); vmsgtu_vx(v1, v2, tmp); vfirst_m(t0, v1);"
        "Label clean; bltz(t0, clean); bltu(t0, len, clean); mv(tmp, 0); bind(clean);"
        "vsetvli(t0, len, Assembler::e16, Assembler::m2);",
        "wrong-result",
    ),
}
HARSH, MILD = "rv64gcv,fill=ones,misaligned_scalar=trap", "rv64gcv"
STUBS = ["--suite", "stubs", "--stub", ",".join(FAULTS)]
STANDARD = ["--", "-k", "not compact"]
TRAPS = ["--cpu", "rv64gc,misaligned_scalar=trap"]


@pytest.mark.xdist_group("one-build-folder")
def test_each_fault_in_inlined_code_is_caught(check, tmp_path):
    stock = tree.stock(builder.RELEASE, jdk.resolve(str(builder.RELEASE)).source_version)
    old = new = patches.apply(stock, patches.series(resources.data_folder("jdk-patches"))).read(FILE).decode()
    for line, added, _ in FAULTS.values():
        assert old.count(line) == 1, line
        new = new.replace(line, f"{line}  {added}\n")
    patch = tmp_path / "faults.patch"
    patch.write_text(
        "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{FILE}", f"b/{FILE}"))
    )
    built = rvjdk("build-jdk", "--patch", patch)
    assert built.returncode == 0, built.stderr

    checked = check("--jdk", built.stdout.strip(), "--cpu", HARSH, "--cpu", MILD, *STUBS, *STANDARD)
    for routine, (*_, kind) in FAULTS.items():
        assert checked.verdicts(routine, profile=HARSH) == {f"fail {kind}"}, checked.text
    assert checked.verdicts("inflateStringB", profile=MILD) == {"pass"}
    assert checked.verdicts("encodeISOArray", profile=MILD) == {"pass"}


def test_the_patched_jdk_passes_the_whole_library(check):
    cpus = ["--cpu", "rva23,half_vl=on,fill=ones", "--cpu", "rv64gc", *TRAPS]
    checked = check("--jdk", "patched", "--strict", *cpus, "--stub", "library")
    assert (checked.status, checked.verdicts()) == (0, {"pass", "absent"}), checked.text
    assert len({result["routine"] for result in checked.results(verdict="pass")}) == 66


def test_stock_jdk_26_has_misaligned_copies_and_searches(check):
    stubs = "arrayof_jbyte_arraycopy,jbyte_arraycopy,string_indexof_linear_ll,indexOfIL"
    checked = check(*TRAPS, "--suite", "stubs", "--stub", stubs, *STANDARD)
    assert {(result["routine"], result["verdict"], result["defect"]) for result in checked.results()} == {
        ("arrayof_jbyte_arraycopy", "known", "arraycopy-misaligned-ends"),
        ("jbyte_arraycopy", "pass", None),
        ("string_indexof_linear_ll", "known", "indexof-misaligned-words"),
        ("indexOfIL", "known", "indexof-misaligned-words"),
    }


@pytest.mark.parametrize(
    ("argument", "place"), [("copy", "arrayof_jbyte_arraycopy"), ("search", "string_indexof_linear")]
)
def test_plain_java_shows_them_and_the_series_fixes_them(tmp_path, argument, place):
    compiled_from_the_manual("OddLength", tmp_path)

    def run(release):
        program = ["--", "-Xbatch", "OddLength", argument]
        return rvjdk("java", "--qemu", "strict", *TRAPS, "--jdk", release, *program, cwd=tmp_path)

    assert re.search(rf"(?s)SIGBUS.*{place}", run("26").stdout)
    assert run("patched").returncode == 0


def test_plain_java_crashes_on_the_read_past_the_array_and_the_series_fixes_it(tmp_path):
    compiled_from_the_manual("HeapEnd", tmp_path)
    program = ["--", "-Xbatch", "-XX:+UseG1GC", "-Xms8m", "-Xmx256m", "HeapEnd"]
    stock, patched = (rvjdk("java", "--cpu", "rv64gc", "--jdk", own, *program, cwd=tmp_path) for own in (26, "patched"))
    assert re.search(r"(?s)SIGSEGV.*c2 HeapEnd.search", stock.stdout)
    assert patched.stdout == "-1\n"
