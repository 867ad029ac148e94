"""A stub's hot loop, and what keeps it from going faster."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from rvjdk.cycles.estimate import Cost, Estimate
from rvjdk.riscv.decoder import decode

_BUSY = 0.85


@dataclass(frozen=True)
class HotLoop:
    """`offsets` is the whole stub if no loop has half of its cycles. The loads are shares of the cycles."""

    offsets: range
    is_loop: bool
    rounds: float
    cycles: float
    unit: str
    unit_load: float
    issue_load: float
    chain: frozenset[int]

    @property
    def is_chain_bound(self) -> bool:
        return max(self.unit_load, self.issue_load) < _BUSY

    @property
    def limit(self) -> str:
        busiest = f"The busiest unit, {self.unit}, works in {min(self.unit_load, 1):.0%} of the cycles."
        if self.unit_load >= _BUSY:
            return f"Its limit is the unit {self.unit}, which works in {min(self.unit_load, 1):.0%} of the cycles."
        if self.issue_load >= _BUSY:
            return f"Its limit is the number of instructions that the core starts in a cycle. {busiest}"
        if self.chain:
            return f"Its limit is a dependency chain: the instructions with * wait for each other. {busiest}"
        return f"Its limit is no single unit or chain: its instructions wait for several units in turn. {busiest}"


def find_hot_loop(estimate: Estimate, start: int, words: Mapping[int, int]) -> HotLoop | None:
    """`words` are the encodings of the stub that begins at `start`, by offset. None if it took no cycles."""
    costs = {offset: estimate.costs[start + offset] for offset in words if start + offset in estimate.costs}

    def within(offsets: range) -> list[Cost]:
        return [cost for offset, cost in costs.items() if offset in offsets]

    def cycles_in(offsets: range) -> float:
        return sum(cost.cycles for cost in within(offsets))

    whole = range(max(words) + 1)
    if not cycles_in(whole):
        return None
    loops = [
        range(offset + step, offset + 1)
        for offset in costs
        if (instruction := decode(words[offset]))
        for step in instruction.successors
        if step is not None and step < 0 and offset + step in costs and costs[offset].times > 1.5
    ]
    hot = min((loop for loop in loops if 2 * cycles_in(loop) >= cycles_in(whole)), key=len, default=whole)
    units: Counter[str] = Counter()
    for cost in within(hot):
        units.update(cost.units)
    (unit, held), cycles = units.most_common(1)[0], cycles_in(hot)
    issued = sum(cost.times for cost in within(hot))
    chain = frozenset(at for at, cost in costs.items() if at in hot and 2 * cost.times_on_chain > cost.times)
    rounds = 1 if hot is whole else costs[hot.start].times
    return HotLoop(hot, hot is not whole, rounds, cycles, unit, held / cycles, issued / estimate.width / cycles, chain)
