"""Skips the middle of loops.

Once three rounds of a loop have taken the same path, its registers, addresses and comparisons are extrapolated to the
last round before a comparison changes. That round is executed, and must be as foreseen. If it is not, as when a
register has overflowed on the way, the last round that is as foreseen is found by bisection.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rvjdk.base.log import swallowed
from rvjdk.riscv.analysis.semantics import ONES, signed
from rvjdk.riscv.dryrun.machine import VECTOR_SETTINGS, End, Event, Exhausted, Machine, Site, Stop
from rvjdk.riscv.dryrun.values import UNKNOWN, most

_FEWEST_SKIPPED, _MOST_SKIPPED = 4, 1 << 40
# The path of an outer loop may repeat only every few rounds, as when the inner one gets longer and has a tail.
_PERIODS = range(1, 9)
_Loop = tuple[int, int]
"""The target of a jump backwards, and 0. With n: the place after a skip of the loop n - 1, which may itself repeat."""


class _Mark(NamedTuple):
    """The machine as it arrived at a loop. `path` stands for what it did since its last arrival."""

    logged: int
    path: int
    state: list[int]
    memory: dict[tuple[int, int], int]


@dataclass
class Trip:
    """How a dry run went. `pc` is the instruction at which it ended."""

    end: End = End.LOST
    pc: int = 0
    touched: list[range] = field(default_factory=list)
    has_sums: bool = False
    """Whether the bound of some data grew from round to round of a loop."""


def run(machine: Machine) -> Trip:
    trip = Trip()
    try:
        _Skipper(machine, trip).run()
    except Stop as stop:
        trip.end, trip.pc = stop.end, stop.pc
    except Exhausted as error:
        swallowed(error)
        trip.pc = machine.pc
    logged = zip(machine.sites, machine.numbers, strict=True)
    trip.touched += (range(address, address + site.detail) for site, address in logged if site.event is Event.ACCESS)
    return trip


class _Skipper:
    def __init__(self, machine: Machine, trip: Trip) -> None:
        self._machine, self._trip = machine, trip

    def run(self, until: _Loop | None = None, arrivals: int = 0, most_logged: int = ONES) -> bool:
        """Returns whether it arrived so often at that loop before the log grew too long."""
        machine, marks = self._machine, dict[_Loop, list[_Mark]]()
        while len(machine.sites) <= most_logged:
            if not machine.run_block():
                continue
            for loop in zip(itertools.repeat(machine.pc), itertools.count()):
                if loop == until:
                    arrivals -= 1
                    if not arrivals:
                        return True
                    break
                if not self._arrive(loop, marks.setdefault(loop, [])):
                    break
        return False

    def _arrive(self, loop: _Loop, marks: list[_Mark]) -> bool:
        """Returns whether it skipped."""
        machine = self._machine
        path = hash(tuple(machine.sites[marks[-1].logged :])) if marks else 0
        marks.append(_Mark(len(machine.sites), path, machine.state.copy(), machine.memory.copy()))
        for period in _PERIODS[: (len(marks) - 1) // 3]:
            paths = [mark.path for mark in marks[-3 * period :]]
            if paths[period:] == paths[:-period] and self._skip(loop, period, marks[-1 - 3 * period :: period]):
                marks.clear()
                return True
        return False

    def _skip(self, loop: _Loop, period: int, marks: Sequence[_Mark]) -> bool:
        machine, forecast = self._machine, _Forecast(self._machine, marks)
        rounds = forecast.most_rounds
        if rounds < _FEWEST_SKIPPED:
            return False
        if not self._try(loop, period, forecast, rounds):
            good, bad = _FEWEST_SKIPPED, rounds
            if not self._try(loop, period, forecast, good, is_trial=True):
                return False
            while bad - good > 1:
                middle = (good + bad) // 2
                is_right = self._try(loop, period, forecast, middle, is_trial=True)
                good, bad = (middle, bad) if is_right else (good, middle)
            self._try(loop, period, forecast, good)
        elif rounds == _MOST_SKIPPED:
            raise Stop(End.ENDLESS, machine.pc)
        return True

    def _try(self, loop: _Loop, period: int, forecast: "_Forecast", rounds: int, *, is_trial: bool = False) -> bool:
        """Execute the last of so many rounds. That is undone if it is a trial, or is not as foreseen."""
        machine, touched, mark = self._machine, self._trip.touched, forecast.marks[-1]
        touched_before, overflows_before = len(touched), len(machine.overflows)
        machine.state, machine.memory = forecast.after(rounds - 1)
        # To an outer loop, the count is one more number that may change in step with it.
        machine.log(Event.COMPARISON, -1, rounds - _FEWEST_SKIPPED + 1)
        try:
            is_right = self.run(loop, period, len(machine.sites) + len(forecast.sites)) and forecast.holds(rounds)
        except Stop as stop:
            swallowed(stop)
            is_right = False
        if is_right and not is_trial:
            touched += forecast.spans(rounds)
            self._trip.has_sums |= forecast.has_sums
            return True
        machine.pc, machine.state, machine.memory = loop[0], mark.state.copy(), mark.memory.copy()
        del machine.sites[mark.logged :], machine.numbers[mark.logged :]
        del touched[touched_before:], machine.overflows[overflows_before:]
        return is_right


class _Forecast:
    """From four marks, between which the machine took the same path three times."""

    def __init__(self, machine: Machine, marks: Sequence[_Mark]) -> None:
        self._machine, self.marks = machine, marks
        self.sites = machine.sites[marks[-2].logged :]
        rounds = [machine.numbers[a.logged : b.logged] for a, b in itertools.pairwise(marks)]
        self._lines = [
            (place, site, c, c - b)
            for place, (site, a, b, c) in enumerate(zip(self.sites, *rounds, strict=True))
            if c - b == b - a and site.event is not Event.BLOCK
        ]
        limits = (_rounds_left(number, step) for _, site, number, step in self._lines if _is_moving_test(site, step))
        self.most_rounds = min(limits, default=_MOST_SKIPPED)
        reads, writes = VECTOR_SETTINGS, 0
        for block in (machine.program.blocks[site.pc] for site in self.sites if site.event is Event.BLOCK):
            reads, writes = reads | block.reads & ~writes, writes | block.writes
        self._carried = [slot for slot in range(len(machine.state)) if reads >> slot & 1]
        self.has_sums = False

    def after(self, rounds: int) -> tuple[list[int], dict[tuple[int, int], int]]:
        state = self.marks[-1].state.copy()
        for slot in self._carried:
            state[slot] = self._extrapolate([mark.state[slot] for mark in self.marks], rounds)
        memory = {
            place: self._extrapolate([mark.memory.get(place, UNKNOWN) for mark in self.marks], rounds)
            for place in self.marks[-1].memory
        }
        return state, memory

    def _extrapolate(self, history: list[int], rounds: int) -> int:
        """An exact value must be linear. A bound may also be quadratic, as that of a sum of sums is."""
        if history[-3] == history[-2] == history[-1]:
            return history[-1]
        if min(history[1:]) >= 0:
            step = signed(history[3] - history[2])
            return history[3] + rounds * step & ONES if step == signed(history[2] - history[1]) else UNKNOWN
        a, b, c, d = map(most, history)
        step, bend = d - c, d - 2 * c + b
        if UNKNOWN in history or bend != c - 2 * b + a or min(step, bend) < 0:
            return UNKNOWN
        self.has_sums = True
        # Just under the limit, so that the instruction that overflows does so in the round that is executed.
        return ~min(d + rounds * step + rounds * (rounds + 1) // 2 * bend, ONES - 1)

    def holds(self, rounds: int) -> bool:
        """For a machine that has just executed that round."""
        machine, start, state = self._machine, -len(self.sites), self.after(rounds)[0]
        if machine.sites[self.marks[-1].logged + 1 :] != self.sites:
            return False
        if any(machine.numbers[start + place] != number + rounds * step for place, _, number, step in self._lines):
            return False
        return all(state[slot] < 0 or state[slot] == machine.state[slot] for slot in self._carried)

    def spans(self, rounds: int) -> list[range]:
        """What the accesses of those rounds go over. Short real calls show whether they leave holes."""
        return [
            range(min(address, address + rounds * step), max(address, address + rounds * step) + site.detail)
            for _, site, address, step in self._lines
            if site.event is Event.ACCESS
        ]


def _is_moving_test(site: Site, step: int) -> bool:
    return site.event is Event.COMPARISON and step != 0


def _rounds_left(difference: int, step: int) -> int:
    """In how many more rounds it keeps its sign."""
    if difference * step > 0:
        return _MOST_SKIPPED
    return min(max(abs(difference) - 1, 0) // abs(step), _MOST_SKIPPED)
