"""Reads what the strict QEMU's plugin recorded: the blocks that one thread ran between two marks, in order."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.riscv import isa

_DEFINITION, _MARK = (number.to_bytes(4, "little") for number in (0xFFFFFFFE, 0xFFFFFFFF))
_HEAD_WORDS = 6


class Visit(NamedTuple):
    """A block, as the address and encoding of each instruction, with the vector settings that it starts with."""

    instructions: tuple[tuple[int, int], ...]
    vl: int
    vtype: int


def windows(recorded: bytes, visits: list[Visit]) -> Iterator["array[int]"]:
    """For each pair of marks: the runs between them, by their numbers in `visits`, which this fills."""
    runs, at, mark = array("I"), 0, -1
    while True:
        if mark < at and (mark := _find(recorded, _MARK, at, len(recorded))) < 0:
            return
        definition = _find(recorded, _DEFINITION, at, mark)
        end = mark if definition < 0 else definition
        runs.frombytes(recorded[at:end])
        if definition < 0:
            yield runs
            runs, at = array("I"), end + 4
        else:
            at = _define(recorded, end, visits)


def _find(recorded: bytes, word: bytes, start: int, end: int) -> int:
    found = recorded.find(word, start, end)
    while found >= 0 and found % 4:
        found = recorded.find(word, found + 1, end)
    return found


def _define(recorded: bytes, at: int, visits: list[Visit]) -> int:
    """Returns where the definition ends."""
    _, vl, vtype, low, high, count = array("I", recorded[at : at + 4 * _HEAD_WORDS])
    start, address, instructions = at + 4 * _HEAD_WORDS, high << 32 | low, []
    for word in array("I", recorded[start : start + 4 * count]):
        instructions.append((address, word))
        address += isa.length(word)
    visits.append(Visit(tuple(instructions), vl, vtype))
    return start + 4 * count
