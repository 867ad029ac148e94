"""The parts of the GDB scripts that need no GDB."""

import re
import runpy
import shutil
import sys

import pytest

from paths import ROOT
from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk_gdb import comparison, routines, tracefile
from rvjdk_gdb.tracefile import Step, Trace

SYNC = runpy.run_path(ROOT / "tools/sync_gdb_scripts.py")


def test_the_scripts_copies_are_fresh():
    assert SYNC["stale_files"]() == [], "run `make gdb-scripts`"


def test_a_stale_copy_is_found_and_refreshed(tmp_path):
    scripts = shutil.copytree(ROOT / "gdb-scripts/rvjdk_gdb", tmp_path / "scripts")
    (scripts / "decoder/fields.py").write_text("")
    (scripts / "decoder/old.py").write_text("")
    (scripts / "decoder/vtype.py").unlink()
    assert [file.name for file in SYNC["stale_files"](scripts)] == ["fields.py", "old.py", "vtype.py"]
    SYNC["main"](scripts)
    assert SYNC["stale_files"](scripts) == []


def test_a_copy_of_the_folder_decodes_with_only_the_standard_library(tmp_path):
    shutil.copytree(ROOT / "gdb-scripts", tmp_path / "scripts", symlinks=True)
    program = "from rvjdk_gdb import comparison, decoder; print(decoder.decode(0x02430157))"
    assert process.check([sys.executable, "-ES", "-c", program], cwd=tmp_path / "scripts") == "vadd.vv v2,v4,v6\n"


@pytest.mark.parametrize("name", registry.built_in())
def test_the_scripts_know_each_stubs_arguments(name):
    signature, routine = registry.built_in()[name].signature, routines.ROUTINES[name]
    assert [(argument.name, bool(argument.size)) for argument in routine.arguments] == [
        (parameter.name, parameter in signature.arrays) for parameter in signature.parameters
    ]
    assert bool(routine.result_bits) == bool(signature.returns)


def trace(*lines, base=0x1000):
    """Lines such as `li a0,1 | a0=0x1`, for a CPU with VLEN 128 that is set to two elements of 32 bits."""
    start = dict.fromkeys(tracefile.INTEGER_REGISTERS, "0x0") | {f"v{n}": "00" * 16 for n in range(32)}
    start |= {"vl": "0x2", "vtype": "0xd0", "a1": hex(base)}
    parts = [line.partition(" | ") for line in lines]
    steps = [
        Step(f"+{4 * n:#x}", text, dict(c.split("=") for c in rest.split())) for n, (text, _, rest) in enumerate(parts)
    ]
    return Trace(
        {"stub": "s", "bases": [base], "returns_int": True}, Step("start", "", start), steps, Step("end", "", {})
    )


ZEROS, TAIL, ONES = "00" * 16, "00" * 8 + "ff" * 8, "ff" * 16


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([f"vadd.vv v1,v2,v3 | v1={TAIL}/{ZEROS}", "vse32.v v1,(a1)"], "No live value differs"),
        (["li t0,1 | t0=0x1/0x2", "li t0,3 | t0=0x3/0x3", "mv a0,t0 | a0=0x3/0x3"], "No live value differs"),
        (["addi t0,a1,8 | t0=0x1008/0x5008", "sd zero,0(t0)"], "No live value differs"),
        ([f"vadd.vv v1,v2,v3 | v1={TAIL}/{ZEROS}", "vs1r.v v1,(a1)"], "part at +0x0 vadd.vv"),
        (
            [
                f"vmv.v.i v7,0 | v7={TAIL}/{ZEROS}",
                f"vmv.v.i v1,0 | v1={TAIL}/{ZEROS}",
                f"vslidedown.vi v2,v1,2 | v2={ONES}/{ZEROS}",
                "vmv.x.s a0,v2 | a0=0xffffffff/0x0",
            ],
            "part at +0x4 vmv.v.i v1,0",
        ),
        (
            ["csrr t0,vlenb | t0=0x10/0x20", "sd t0,8(sp)", "li t0,0 | t0=0x0/0x0", "ld a0,8(sp) | a0=0x10/0x20"],
            "+0x0 csrr",
        ),
    ],
    ids=["unread-tail", "dead", "address", "stored-tail", "slid-tail", "spilled"],
)
def test_only_live_differences_count(lines, words):
    first, second = ([re.sub(r"=(\w+)/(\w+)", rf"=\{side}", line) for line in lines] for side in (1, 2))
    assert words in comparison.compare(trace(*first), trace(*second, base=0x5000), ("a", "b"))


def test_different_code_and_broken_files_are_named(tmp_path):
    assert "different code from instruction 1" in comparison.compare(trace("li a0,1"), trace("ret"), ("a", "b"))
    (tmp_path / "short").write_text('{"format": 1}\nstart\t\t\n+0x0\tnop\t\n')
    with pytest.raises(ValueError, match="cut short"):
        tracefile.load(tmp_path / "short")
