"""Whether two runs generated the same stub, and which instruction is which. This module does not need GDB.

An address takes more or fewer instructions to build from one run to the next. That moves the rest, and its padding.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field
from typing import NamedTuple

from rvjdk_gdb import decoder
from rvjdk_gdb.decoder import ZERO, Instruction, Register

_PADDING = (0x13, 0x01, 0x00)
# HotSpot's stop() is an illegal instruction, followed by the address of its message.
_STOP, _MESSAGE_BYTES = 0xC0101073, 8
_BUILDERS = ("lui", "auipc", "li", "addi", "addiw", "slli", "add")
_UNCOMPRESSED = {"beqz": "beq", "bnez": "bne", "j": "jal", "jr": "jalr"}


class Code(NamedTuple):
    content: bytes
    entry: int

    def word_at(self, offset: int) -> int:
        return int.from_bytes(self.content[offset : offset + decoder.length(self.content[offset])], "little")


@dataclass
class _Step:
    """An instruction, or the end of the code, with what comes before it: padding, and the building of numbers."""

    offset: int = 0
    word: int = 0
    padding: list[int] = field(default_factory=list)
    builders: list[int] = field(default_factory=list)


def match_offsets(old: Code, new: Code, moving: Set[int]) -> dict[int, int]:
    """For each offset in `new`, that in `old`. Empty if they differ but in the `moving` instructions of `old`."""
    if old == new:
        return {offset: offset for offset in range(0, len(old.content), 2)}
    old_steps, new_steps = _find_steps(old), _find_steps(new)
    if len(old_steps) != len(new_steps):
        return {}
    offsets: dict[int, int] = {}
    for before, now in zip(old_steps, new_steps):
        has_address = any(offset in moving for offset in (*before.builders, before.offset))
        is_same_number = list(map(old.word_at, before.builders)) == list(map(new.word_at, now.builders))
        if not (has_address or is_same_number) or not _is_alike(before.word, now.word, has_address):
            return {}
        for theirs, ours in ((before.builders, now.builders), (before.padding, now.padding)):
            theirs = theirs or [before.offset]
            offsets |= {offset: theirs[min(index, len(theirs) - 1)] for index, offset in enumerate(ours)}
        offsets[now.offset] = before.offset
        # After constants, what looks like the second half of an instruction may be the start of one.
        if decoder.length(before.word) == decoder.length(now.word) == 4:
            offsets[now.offset + 2] = before.offset + 2
    return offsets


def _find_steps(code: Code) -> list[_Step]:
    steps, offset = [_Step()], 0
    built: set[Register | None] = set()
    while offset < len(code.content):
        word, step = code.word_at(offset), steps[-1]
        instruction = decoder.decode(word)
        if word in _PADDING:
            step.padding.append(offset)
        elif instruction and _name(instruction) in _BUILDERS and _sources(instruction) <= built:
            step.builders.append(offset)
            built.add(instruction.register("rd"))
        else:
            step.offset, step.word, built = offset, word, set()
            steps.append(_Step())
        after = offset + decoder.length(word) + (_MESSAGE_BYTES if word == _STOP else 0)
        offset = code.entry if offset < code.entry < after else after
    steps[-1].offset = offset
    return steps


def _is_alike(old: int, new: int, has_address: bool) -> bool:
    if old == new:
        return True
    one, other = decoder.decode(old), decoder.decode(new)
    if one is None or other is None or not (has_address or one.immediate("target") is not None):
        return False
    return _operation(one) == _operation(other)


def _operation(instruction: Instruction) -> tuple[object, ...]:
    """Without its number, on which it depends whether the instruction is compressed."""
    return _name(instruction), instruction.register("rd") or ZERO, _sources(instruction)


def _sources(instruction: Instruction) -> set[Register]:
    return {operand.register for operand in instruction.register_operands if operand.is_read} - {ZERO}


def _name(instruction: Instruction) -> str:
    name = instruction.mnemonic.removeprefix("c.")
    return _UNCOMPRESSED.get(name, name)
