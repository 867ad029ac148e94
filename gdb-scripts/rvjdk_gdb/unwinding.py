"""Where a stub's frame is at each instruction. This module does not need GDB.

GDB would look for the prologue in the function's first line alone, and `next` would take each push for a new frame.
"""

from __future__ import annotations

from typing import NamedTuple

from rvjdk_gdb import decoder
from rvjdk_gdb.decoder import SP, Control, File, Instruction, Register
from rvjdk_gdb.samecode import Code

RA, FP = Register(File.X, 1), Register(File.X, 8)
_ADDITIONS = ("addi", "c.addi", "c.addi16sp", "c.addi4spn", "c.mv")


class Frame(NamedTuple):
    """Each number counts from sp at the entry. None is unknown, or not saved."""

    sp: int | None = 0
    fp: int | None = None
    saved_ra: int | None = None
    saved_fp: int | None = None

    def value_of(self, register: Register | None) -> int | None:
        return {SP: self.sp, FP: self.fp}.get(register) if register else None


def find_frames(code: Code) -> dict[int, Frame]:
    """By offset, before each instruction that the entry leads to. What only a computed jump leads to is as that was."""
    frames: dict[int, Frame] = {}
    pending = [(code.entry, Frame())]
    while pending:
        offset, frame = pending.pop()
        if offset in frames or not 0 <= offset < len(code.content):
            continue
        frames[offset] = frame
        word = code.word_at(offset)
        instruction = decoder.decode(word)
        if instruction is None:
            pending.append((offset + decoder.length(word), frame))
            continue
        after = _after(instruction, frame)
        pending += [(offset + step, after) for step in instruction.successors if step is not None]
        if instruction.control is Control.JUMP:
            pending.insert(0, (offset + instruction.length, after))
    return frames


def _after(instruction: Instruction, frame: Frame) -> Frame:
    written, access = instruction.register("rd"), instruction.access
    if access and access.is_store and access.width == 8 and not instruction.form.is_vector:
        base, stored = frame.value_of(instruction.register("rs1")), instruction.register("rs2")
        if base is not None and stored == RA and frame.saved_ra is None:
            return frame._replace(saved_ra=base + access.displacement)
        if base is not None and stored == FP and frame.saved_fp is None:
            return frame._replace(saved_fp=base + access.displacement)
    if written == SP:
        return frame._replace(sp=_sum(instruction, frame))
    if written == FP:
        return frame._replace(fp=_sum(instruction, frame))
    return frame


def _sum(instruction: Instruction, frame: Frame) -> int | None:
    if instruction.mnemonic not in _ADDITIONS:
        return None
    base = frame.value_of(next(operand.register for operand in instruction.register_operands if operand.is_read))
    return None if base is None else base + (instruction.immediate() or 0)
