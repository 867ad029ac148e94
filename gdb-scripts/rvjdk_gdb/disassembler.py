"""Gives GDB's `disassemble` and `x/i` the instructions that it would print as bare numbers."""

from __future__ import annotations

import gdb
import gdb.disassembler

from rvjdk_gdb import decoding


class _Disassembler(gdb.disassembler.Disassembler):
    def __call__(self, info: gdb.disassembler.DisassembleInfo) -> gdb.disassembler.DisassemblerResult | None:
        if bytes(info.read_memory(1))[0] & 3 != 3:
            return None
        text = decoding.decode(int.from_bytes(bytes(info.read_memory(4)), "little"))
        return gdb.disassembler.DisassemblerResult(4, text.replace(" ", "\t")) if text else None


def install() -> None:
    gdb.disassembler.register_disassembler(_Disassembler("rvjdk"), "riscv:rv64")  # type: ignore[arg-type]
