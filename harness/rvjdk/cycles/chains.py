"""Finds the instructions that waited for each other's results, on the longest path through a simulation."""

import functools
from collections.abc import Sequence

from rvjdk.cycles.llvm import Timeline
from rvjdk.cycles.trace import Step
from rvjdk.riscv.decoder import VL, VTYPE, Register, Vtype, decode


def critical(steps: Sequence[Step], timeline: Timeline) -> set[int]:
    """By index. The path goes back from the end: to the source that came just in time, or else to the last issued."""
    writers: dict[Register, int] = {}
    awaited: list[int | None] = []
    for at, step in enumerate(steps):
        reads, writes = _registers(step.word, step.vtype)
        sources = (writers[register] for register in reads if register in writers)
        latest = max(sources, key=lambda source: (timeline.done[source], source), default=None)
        awaited.append(latest if latest is not None and timeline.done[latest] >= timeline.issued[at] else None)
        writers |= dict.fromkeys(writes, at)
    found, at = set(), max(range(len(steps)), key=timeline.done.__getitem__)
    while at > 0:
        if (source := awaited[at]) is None:
            at -= 1
        else:
            found |= {source, at}
            at = source
    return found


@functools.cache
def _registers(word: int, vtype: int) -> tuple[frozenset[Register], frozenset[Register]]:
    instruction = decode(word)
    if instruction is None:
        return frozenset(), frozenset()
    return instruction.reads(Vtype(vtype)) - {VL, VTYPE}, instruction.writes(Vtype(vtype))
