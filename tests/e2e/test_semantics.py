"""What the proofs take instructions to do, against QEMU."""

import random
import struct
import subprocess

from assembler import ARCH
from instructions import A0, A1, A2, instances, number
from rvjdk.base import process
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.decoder import Control
from rvjdk.tools import toolchain
from rvjdk.tools.qemu import find_qemu

CPU = "rv64,zba=true,zbb=true,zbs=true,zcb=true,zicond=true"


def is_modelled(instruction):
    is_access = semantics.is_load(instruction) or semantics.is_store(instruction)
    return is_access or instruction.control is Control.BRANCH or semantics.result(instruction) is not None


def expected(instruction, registers, stored):
    """a0, and the word at a1."""
    if instruction.control is Control.BRANCH:
        return registers[A0] if semantics.concrete(semantics.condition(instruction), registers.get) else 1, stored
    if semantics.is_load(instruction):
        operation, operand = semantics.extension(instruction)
        return semantics.OPERATIONS[operation](stored, operand), stored
    if semantics.is_store(instruction):
        mask = (1 << 8 * semantics.width(instruction)) - 1
        return registers[A0], stored & ~mask | semantics.concrete(
            semantics.sources(instruction)[1], registers.get
        ) & mask
    return semantics.concrete(semantics.result(instruction), registers.get), stored


def test_qemu_agrees_with_the_semantics(tmp_path):
    chooser, lines, right = random.Random(1), [".option norvc", ".globl _start", "_start: lla s1, results"], []
    instructions = list(instances(chooser, is_modelled, 25))
    for instruction in instructions:
        registers, stored = {register: number(chooser) for register in (A0, A1, A2)}, number(chooser)
        registers[A2] = chooser.choice([registers[A1], *[registers[A2]] * 5])
        lines += [*(f"li x{n}, {value}" for n, value in registers.items()), f"li t0, {stored}", "sd t0, 8(s1)"]
        lines += ["addi a1, s1, 8" if instruction.access else "", f".insn {instruction.word:#x}"]
        lines += ["li a0, 1" if instruction.control is Control.BRANCH else "", "sd a0, 0(s1)", "addi s1, s1, 16"]
        right.append(expected(instruction, registers, stored))
    size = 16 * len(right)
    lines += ["li a0, 1; lla a1, results", f"li a2, {size}", "li a7, 64; ecall; li a0, 0; li a7, 93; ecall"]
    (tmp_path / "all.s").write_text("\n".join([".option norelax", *lines, f".bss\n.balign 8\nresults: .zero {size}\n"]))
    options = [f"-Wa,-march={ARCH}", "-nostdlib", "-static"]
    process.check([*toolchain.cross_gcc(), *options, "all.s", "-o", "all"], cwd=tmp_path)
    with (tmp_path / "out").open("wb") as out:
        subprocess.run([find_qemu().path, "-cpu", CPU, tmp_path / "all"], stdout=out, check=True)
    got = struct.iter_unpack("<QQ", (tmp_path / "out").read_bytes())
    assert [str(each) for each, a, b in zip(instructions, right, got, strict=True) if a != b] == []
    assert len({each.mnemonic for each in instructions}) > 110
