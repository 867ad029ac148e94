"""The parts of the GDB scripts that need no GDB."""

import itertools
import random
import re

import pytest

from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk.suites.stubs import selection
from rvjdk.suites.stubs.case import Pointer
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.tools import toolchain
from rvjdk_gdb import comparison, decoding, routines, tracefile
from rvjdk_gdb.tracefile import Step, Trace

ARCH = "rv64gv_zba_zbb_zbc_zbs_zbkb_zicond_zvbb_zvbc_zvkg_zvkned_zvknhb_zvksed_zvksh"


def test_the_decoder_agrees_with_binutils(tmp_path):
    chooser = random.Random(1)
    opcodes = (0x57, 0x77, 0x07, 0x27, 0x33, 0x3B, 0x13, 0x1B)
    words = [
        top << 25 | second << 20 | first << 15 | funct3 << 12 | chooser.randrange(32) << 7 | opcode
        for opcode, top, funct3 in itertools.product(opcodes, range(128), range(8))
        for value in range(32 if funct3 in (1, 2, 5) or opcode in (0x07, 0x27) else 9)
        for first, second in ((value, chooser.randrange(32)), (chooser.randrange(32), value))
        if opcode != 0x57 or funct3 not in (1, 5)
    ]
    (tmp_path / "all.s").write_text("".join(f".insn 4, {word:#x}\n" for word in words))
    process.check([*toolchain.cross_gcc(), f"-march={ARCH}", "-c", tmp_path / "all.s", "-o", tmp_path / "all.o"])
    text = process.check(
        [toolchain.objdump(), "-d", "-Mno-aliases", "--no-addresses", "--no-show-raw-insn", tmp_path / "all.o"]
    )
    expected = [" ".join(line.split("#")[0].split()) for line in text.splitlines() if line.startswith("\t")]
    base = re.compile(r"\.insn|f[ls][wd] |(add|sub|s[lr][la]|slt|xor|or|and|mul|div|rem)(i?u?w?|h|hs?u) ")
    differing = [
        (hex(word), right, decoding.decode(word))
        for word, right in zip(words, expected, strict=True)
        if decoding.decode(word) != (None if base.match(right) else right)
    ]
    assert not differing, differing[:: len(differing) // 20 + 1]


@pytest.mark.parametrize("stub", registry.INTRINSICS)
def test_the_scripts_know_each_stubs_arguments(stub):
    contract = contract_of(stub)
    call = contract.case(selection.audit_recipes(contract, 1)[0], 1).calls[0]
    routine = routines.ROUTINES[stub]
    # CRC32C's table is an argument that only some ports use.
    passed = [isinstance(argument, Pointer) for argument in call if getattr(argument, "buffer", "") != "table"]
    assert ([bool(argument.size) for argument in routine.arguments], routine.returns_int) == (
        passed,
        contract.returns_int,
    )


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
