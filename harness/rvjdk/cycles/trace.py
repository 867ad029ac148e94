"""The instructions that one operation ran, in order, each with the vtype that it ran under."""

import functools
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from rvjdk.machines.recorder import Visit
from rvjdk.machines.trace import Block
from rvjdk.riscv.decoder import decode

UNKNOWN = 0xFFFFFFFF
"""In place of a vtype that the recording does not tell."""


class Step(NamedTuple):
    address: int
    word: int
    vtype: int


@dataclass(frozen=True)
class Trace:
    """`runs` are numbers in `visits`. They make up `calls` operations."""

    visits: Sequence[Visit]
    runs: "array[int]"
    calls: int = 1

    @classmethod
    def of_blocks(cls, blocks: Sequence[Block], runs: Iterable[int], calls: int = 1) -> Self:
        """For a recording without vtype, which then follows from the last `vsetvli`."""
        visits: list[Visit] = []

        @functools.cache
        def visit(block: int, vtype: int) -> tuple[int, int]:
            visits.append(Visit(blocks[block], 0, vtype))
            return len(visits) - 1, functools.reduce(vtype_after, (word for _, word in blocks[block]), vtype)

        numbers, vtype = array("I"), UNKNOWN
        for block in runs:
            number, vtype = visit(block, vtype)
            numbers.append(number)
        return cls(visits, numbers, calls)

    @classmethod
    def of_instructions(cls, executed: Iterable[tuple[int, int]]) -> Self:
        """From the address and the encoding of each."""
        numbers: dict[Block, int] = {}
        runs = [numbers.setdefault((instruction,), len(numbers)) for instruction in executed]
        return cls.of_blocks(list(numbers), runs)

    @functools.cached_property
    def times(self) -> Counter[int]:
        """How often each visit ran."""
        return Counter(self.runs)

    @functools.cached_property
    def lengths(self) -> list[int]:
        return [len(visit.instructions) for visit in self.visits]

    @functools.cached_property
    def executed(self) -> Counter[Step]:
        found: Counter[Step] = Counter()
        for number, times in self.times.items():
            for step in self.steps([number]):
                found[step] += times
        return found

    def steps(self, runs: Iterable[int]) -> Iterator[Step]:
        for number in runs:
            instructions, _, vtype = self.visits[number]
            for address, word in instructions:
                yield Step(address, word, vtype)
                vtype = vtype_after(vtype, word)


@functools.cache
def vtype_after(vtype: int, word: int) -> int:
    instruction = decode(word)
    if instruction is None or not instruction.sets_vtype:
        return vtype
    setting = instruction.immediate("vtype")
    return UNKNOWN if setting is None else setting
