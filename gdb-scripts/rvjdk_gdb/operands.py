"""Which registers, and which of their bytes, an instruction reads and writes. This module does not need GDB."""

from __future__ import annotations

from dataclasses import dataclass

from rvjdk_gdb import command_syntax
from rvjdk_gdb.decoder import VL, VTYPE, Control, Extent, File, Layout, Register, Vtype

_ELEMENT_GROUP_BYTES = 16


@dataclass(frozen=True)
class Part:
    """A register and, for a vector, the bytes of its group that count. The rest of `span` is tail or masked off."""

    register: str
    positions: frozenset[int] = frozenset()
    span: int = 0
    last_bits: int = 0xFF

    @property
    def is_vector(self) -> bool:
        return self.register[1:].isdigit() and self.register[0] == "v"


@dataclass(frozen=True)
class Operands:
    reads: list[Part]
    writes: list[Part]
    is_store: bool = False
    is_branch: bool = False


def parse_operands(text: str, state: dict[str, str]) -> Operands:
    """`state` has the registers before the instruction."""
    instruction = command_syntax.with_same_registers(text)
    if instruction is None:
        return Operands([], [])
    # Which scalar registers it uses does not depend on vtype.
    reads, writes = _traced_scalars(instruction.reads(Vtype(0))), _traced_scalars(instruction.writes(Vtype(0)))
    if instruction.form.is_vector and "v0" in state:
        unit = _VectorUnit(state, instruction.is_masked)
        for operand in instruction.register_operands:
            parts = unit.parts(operand.register, operand.layout) if operand.layout else []
            if operand.is_read:
                reads += parts
            if operand.is_written:
                writes += parts
    is_store = instruction.access is not None and instruction.access.is_store
    return Operands(reads, writes, is_store, instruction.control is not Control.NEXT)


def _traced_scalars(registers: frozenset[Register]) -> list[Part]:
    return [Part(str(each)) for each in sorted(registers) if each.file is File.X or each in (VL, VTYPE)]


class _VectorUnit:
    def __init__(self, state: dict[str, str], is_masked: bool) -> None:
        self._vl, self._vtype = int(state["vl"], 16), Vtype(int(state["vtype"], 16))
        self._vlenb = len(state["v0"]) // 2
        mask = int.from_bytes(bytes.fromhex(state["v0"]), "little")
        self._active = [index for index in range(self._vl) if not is_masked or mask >> index & 1]

    def parts(self, first: Register, layout: Layout) -> list[Part]:
        """One for each field of a segment."""
        numbers = range(first.number, first.number + layout.size(self._vtype), layout.group_size(self._vtype))
        return [self._part(f"v{number}", layout) for number in numbers]

    def _part(self, register: str, layout: Layout) -> Part:
        width, span = layout.eew(self._vtype) // 8, layout.group_size(self._vtype) * self._vlenb
        if layout.extent is Extent.MASK:
            return Part(register, frozenset(range(-(-self._vl // 8))), span, 0xFF >> -self._vl % 8)
        if layout.extent is Extent.FIRST:
            return Part(register, frozenset(range(width)), span)
        if layout.extent is Extent.FIRST_GROUP:
            return Part(register, frozenset(range(_ELEMENT_GROUP_BYTES)), _ELEMENT_GROUP_BYTES)
        if layout.extent is Extent.BODY:
            return Part(register, frozenset(index * width + at for index in self._active for at in range(width)), span)
        return Part(register, frozenset(range(span)), span)
