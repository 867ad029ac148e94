"""Counts instructions in the blocks that ran, from QEMU's log or from the strict QEMU's plugin."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rvjdk.base.errors import HarnessError
from rvjdk.machines import recording
from rvjdk.machines.trace import UNLOGGED, Block, block_runs
from rvjdk.riscv import isa

_MARK = 0xABCDF037
"""`lui zero, 0xabcdf`, which does nothing."""


@dataclass(frozen=True)
class Count:
    """`vector` includes `vsetvli`, which counts all three forms of that instruction."""

    scalar: int
    vector: int
    vsetvli: int

    @property
    def total(self) -> int:
        return self.scalar + self.vector

    def __sub__(self, other: "Count") -> "Count":
        return Count(self.scalar - other.scalar, self.vector - other.vector, self.vsetvli - other.vsetvli)

    def per(self, calls: int) -> "Count":
        return Count(round(self.scalar / calls), round(self.vector / calls), round(self.vsetvli / calls))


@dataclass(frozen=True)
class Window:
    """How often each instruction, as address and encoding, ran between two marks."""

    executed: Counter[tuple[int, int]]

    @property
    def count(self) -> Count:
        vector = sum(times for (_, word), times in self.executed.items() if isa.is_vector(word))
        settings = sum(times for (_, word), times in self.executed.items() if isa.sets_vtype(word))
        return Count(self.executed.total() - vector, vector, settings)

    def within(self, addresses: range) -> dict[int, int]:
        """By offset."""
        return {at - addresses.start: times for (at, _), times in self.executed.items() if at in addresses}


def windows(lines: Iterable[bytes]) -> Iterator[Window]:
    """Marks take turns to open and to close a window."""
    blocks: list[Block] = [()]
    is_mark = functools.cache(lambda number: any(word == _MARK for _, word in blocks[number]))
    for is_inside, numbers in zip(itertools.cycle((False, True)), _between_marks(block_runs(lines, blocks), is_mark)):
        if is_inside:
            if numbers[UNLOGGED]:
                raise HarnessError("QEMU ran a block that it had not logged, so the count would be wrong")
            yield _window(numbers, blocks)


def recorded_windows(recorded: bytes) -> Iterator[Window]:
    """The same from the strict QEMU's plugin."""
    visits: list[recording.Visit] = []
    for runs in recording.windows(recorded, visits):
        yield _window(Counter(runs), [visit.instructions for visit in visits])


def _between_marks(runs: Iterable[int], is_mark: Callable[[int], bool]) -> Iterator[Counter[int]]:
    counts: Counter[int] = Counter()
    for number in runs:
        if is_mark(number):
            yield counts
            counts = Counter()
        else:
            counts[number] += 1


def _window(runs: Counter[int], blocks: Sequence[Block]) -> Window:
    executed: Counter[tuple[int, int]] = Counter()
    for number, times in runs.items():
        for instruction in blocks[number]:
            executed[instruction] += times
    return Window(executed)
