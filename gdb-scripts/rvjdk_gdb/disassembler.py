"""Gives GDB's `disassemble` and `x/i` the instructions that it would print as bare numbers.

GDB decodes only the extensions that the main program was built for, and `java` is built for rv64gc.
"""

from __future__ import annotations

import gdb
import gdb.disassembler

from rvjdk_gdb import decoder

_RV64GC = ("i", "m", "a", "f", "d", "c", "zicsr", "zifencei")


class _Disassembler(gdb.disassembler.Disassembler):
    def __call__(self, info: gdb.disassembler.DisassembleInfo) -> gdb.disassembler.DisassemblerResult | None:
        length = decoder.length(bytes(info.read_memory(1))[0])
        instruction = decoder.decode(int.from_bytes(bytes(info.read_memory(length)), "little"))
        if instruction is None or instruction.form.extensions[0] in _RV64GC:
            return None
        return gdb.disassembler.DisassemblerResult(length, str(instruction).replace(" ", "\t"))


def install() -> None:
    gdb.disassembler.register_disassembler(_Disassembler("rvjdk"), "riscv:rv64")  # type: ignore[arg-type]
