"""Counts instructions in the blocks that ran, from QEMU's log or from the strict QEMU's plugin."""

import functools
import itertools
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rvjdk.base.errors import HarnessError
from rvjdk.cycles.trace import Trace
from rvjdk.machines import recorder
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
    """What ran between two marks: `runs` are numbers in `blocks`. Only the strict QEMU gives `visits` for them."""

    runs: "array[int]"
    blocks: Sequence[Block]
    visits: Sequence[recorder.Visit] = ()

    @functools.cached_property
    def executed(self) -> Counter[tuple[int, int]]:
        """How often each instruction ran, by address and encoding."""
        found: Counter[tuple[int, int]] = Counter()
        for number, times in Counter(self.runs).items():
            for instruction in self.blocks[number]:
                found[instruction] += times
        return found

    def trace(self, calls: int) -> Trace:
        return Trace(self.visits, self.runs, calls) if self.visits else Trace.of_blocks(self.blocks, self.runs, calls)

    def without_marks(self, empty: "Window") -> "Window":
        """Less the way out of the first mark and into the second, which a window around nothing has too."""

        def common(ours: Iterable[int], theirs: Iterable[int]) -> int:
            same = (self.blocks[one] == empty.blocks[other] for one, other in zip(ours, theirs, strict=False))
            return len(list(itertools.takewhile(bool, same)))

        start, end = common(self.runs, empty.runs), common(reversed(self.runs), reversed(empty.runs))
        return replace(self, runs=self.runs[start : len(self.runs) - end])

    @property
    def count(self) -> Count:
        vector = sum(times for (_, word), times in self.executed.items() if isa.is_vector(word))
        settings = sum(times for (_, word), times in self.executed.items() if isa.sets_vtype(word))
        return Count(self.executed.total() - vector, vector, settings)

    def within(self, addresses: range) -> dict[int, int]:
        """By offset."""
        return {at - addresses.start: times for (at, _), times in self.executed.items() if at in addresses}


def joined(parts: Sequence[Window]) -> Window:
    """Windows of one recording, one after the other."""
    return replace(parts[-1], runs=sum((part.runs for part in parts), array("I")))


def windows(lines: Iterable[bytes]) -> Iterator[Window]:
    """Marks take turns to open and to close a window."""
    blocks: list[Block] = [()]
    is_mark = functools.cache(lambda number: any(word == _MARK for _, word in blocks[number]))
    for is_inside, runs in zip(itertools.cycle((False, True)), _between_marks(block_runs(lines, blocks), is_mark)):
        if is_inside:
            if UNLOGGED in runs:
                raise HarnessError("QEMU ran a block that it had not logged, so the count would be wrong")
            yield Window(runs, blocks)


def recorded_windows(recorded: bytes) -> list[Window]:
    """The same from the strict QEMU's plugin."""
    visits: list[recorder.Visit] = []
    found = list(recorder.windows(recorded, visits))
    blocks = [visit.instructions for visit in visits]
    return [Window(runs, blocks, visits) for runs in found]


def _between_marks(runs: Iterable[int], is_mark: Callable[[int], bool]) -> Iterator["array[int]"]:
    numbers = array("I")
    for number in runs:
        if is_mark(number):
            yield numbers
            numbers = array("I")
        else:
            numbers.append(number)
