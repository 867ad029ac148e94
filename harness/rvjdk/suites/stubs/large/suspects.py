"""Dry runs of a stub at the greatest lengths that its callers pass, and what goes wrong in them."""

import enum
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.intrinsics import Array, Stub
from rvjdk.intrinsics.kit import large
from rvjdk.intrinsics.kit.case import Pointer, Storage
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.large import Count, Shape, SparseBuffer, SparseCall
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.intrinsics.kit.signature import Convention, round_key_bytes, signed
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.dryrun import loops, machine
from rvjdk.riscv.dryrun.machine import SLACK, End, Event, Machine, Program

_JAVA_CONVENTION = Convention("a1 a2 a3 a4 a5 a6 a7 a0")
_FIELD = 8
"""A buffer of up to this size is a field passed by reference, such as a count, so its content is known."""
_LEAST_LEFT = 256
_MOST_GUESSES = 60
_ROUND_LENGTH = 3 << 12
_SUMS_TESTED = 1 << 19


class Problem(enum.Enum):
    STRAYS = "it goes outside {}"
    SKIPS = "it leaves out part of {}"
    MISCOUNTS = "it returns a wrong count"
    NEVER_ENDS = "it never returns"
    DEVIATES = "it touches a few bytes more or fewer, or returns another count, than in a short call"
    OVERFLOWS = "a result overflows"


@dataclass(frozen=True)
class Suspect:
    """`untouched` counts in bytes of `buffer`. `site` is the instruction whose result first does not fit."""

    recipe: Recipe
    problem: Problem
    site: str = ""
    buffer: str = ""
    untouched: range = range(0)
    longest: int = 0

    @property
    def doubt(self) -> int:
        """0 if a call's addresses or count would show it. Otherwise it takes the model, and may be harmless."""
        return {Problem.DEVIATES: 1, Problem.OVERFLOWS: 2}.get(self.problem, 0)


@dataclass
class Survey:
    """`unfollowed` is a recipe at which a dry run is lost, at its greatest length."""

    longest: int = 0
    suspect: Suspect | None = None
    unfollowed: Recipe | None = None


@dataclass(frozen=True)
class Subject:
    """`others` has the code that the stub may jump to. `header` is the size of an int[]'s."""

    stub: Stub
    code: StubCode
    others: Sequence[StubCode]
    vlen: int
    cache_block: int
    header: int
    unreached: frozenset[int] = frozenset()
    """The offsets of the instructions that no real call has run."""


class _Outcome(NamedTuple):
    call: SparseCall
    trip: loops.Trip
    machine: Machine
    untouched: Mapping[str, list[range]]
    value: int | None

    def ends(self, buffer: SparseBuffer) -> tuple[int, int]:
        """How many bytes are untouched at its start, and at its end."""
        parts = self.untouched[buffer.name]
        return sum(len(part) for part in parts if part.start == 0), sum(len(p) for p in parts if p.stop == buffer.size)

    def is_covered(self, buffer: SparseBuffer) -> bool:
        return sum(map(len, self.untouched[buffer.name])) <= max(buffer.size // 8, _LEAST_LEFT)


def survey(subject: Subject, shapes: Sequence[tuple[Shape, Count | None]]) -> Survey:
    routines = {code.address: code.code for code in (subject.code, *subject.others)}
    program, found = Program(routines, subject.vlen, subject.cache_block), Survey()
    taken, seen = frozenset[int](), set[machine.Site]()
    for shape, count in shapes:
        trial = _Trial(subject, program, shape, count, taken)
        taken, path = trial.taken, {site for site in trial.usual.machine.sites if site.event is Event.BLOCK}
        # An index to start from changes no path, and can still overflow.
        if path <= seen and not trial.has_other_numbers(shapes[0][0]):
            continue
        longest = shape.longest(subject.stub)
        seen, found.longest = seen | path, max(found.longest, longest)
        if verdict := trial.judge(longest):
            found.suspect = verdict
            break
        # A call may rightly end early, as a comparison of two arrays with different lengths does.
        is_short_cut = shape is not shapes[0][0] and trial.is_idle and not trial.usual.machine.is_blind
        if trial.is_lost and not is_short_cut and not found.unfollowed:
            found.unfollowed = shape.recipe._replace(length=longest)
    return found


class _Trial:
    """One shape. Its shortest call, which real calls have shown to be right, says what to expect of the others."""

    def __init__(self, subject: Subject, program: Program, shape: Shape, count: Count | None, taken: frozenset[int]):
        self._subject, self._program, self._shape = subject, program, shape
        self._round = math.lcm(shape.period, _ROUND_LENGTH)
        sizes = zip(shape.case.buffers, shape.steps, strict=False)
        self._growing = {buffer.name for buffer, step in sizes if step}
        self.taken, self.usual = self._guess_branches(taken)
        self._covered = [
            b.name for b in self.usual.call.buffers if b.name in self._growing and self.usual.is_covered(b)
        ]
        self.is_idle = self.usual.trip.end is End.RETURNED and not self._covered
        self.is_lost = self.is_idle or self.usual.trip.end is not End.RETURNED
        value = self.usual.value
        self._count = count if count and value is not None and count.is_near(shape.recipe.length, value) else None

    def has_other_numbers(self, plain: Shape) -> bool:
        pairs = zip(self._shape.steps[::-1], self._shape.case.calls[0][::-1], plain.case.calls[0][::-1], strict=False)
        differs = any(step and isinstance(a, int) and isinstance(b, int) and abs(a - b) > 64 for step, a, b in pairs)
        return differs or self._shape is plain or self._shape.steps != plain.steps

    def _guess_branches(self, taken: frozenset[int]) -> tuple[frozenset[int], _Outcome]:
        """Which way the branches on data must go, for the stub to work through its buffers and return."""
        best = self._run(self._shape.recipe.length, taken)
        pending, tried = [(taken, pc) for pc in best.machine.guesses], {taken}
        while pending and len(tried) < _MOST_GUESSES and not self._is_thorough(best):
            base, pc = pending.pop()
            if (other := base ^ {pc}) in tried:
                continue
            tried.add(other)
            outcome = self._run(self._shape.recipe.length, other)
            further = [(other, pc) for pc in outcome.machine.guesses]
            if self._merit(outcome) > self._merit(best):
                taken, best, pending = other, outcome, pending + further
            elif outcome.machine.guesses.keys() - best.machine.guesses.keys():
                pending = further + pending
        return taken, best

    def _is_thorough(self, outcome: _Outcome) -> bool:
        growing = [buffer for buffer in outcome.call.buffers if buffer.name in self._growing]
        return outcome.trip.end is End.RETURNED and all(map(outcome.is_covered, growing))

    def _merit(self, outcome: _Outcome) -> tuple[int, bool]:
        left = sum(len(part) for name in self._growing for part in outcome.untouched[name])
        return -(left // _LEAST_LEFT), outcome.trip.end is End.RETURNED

    def judge(self, longest: int) -> Suspect | None:
        """What overflows at some length does so at the greatest too. The suspect is a shorter call, if there is one."""
        if self.is_lost:
            return None
        # With few low bits, a length takes the paths that have no tail.
        verdicts = [self._judge(length, longest) for length in (longest, longest - longest % self._round)]
        worst = min(filter(None, verdicts), key=lambda one: one.doubt, default=None)
        if worst is None and not self.is_lost:
            return None
        like = worst.recipe.length if worst else longest
        for bits in range(self._subject.stub.lengths[-1].bit_length(), longest.bit_length()):
            length, self.is_lost = self._beyond(1 << bits, like), False
            found = self._judge(length, longest) if length < longest else None
            if found and (not worst or found.doubt <= worst.doubt):
                return found
            if self.is_lost:
                break
        self.is_lost = worst is None
        return worst

    def _beyond(self, least: int, like: int) -> int:
        """A length that has the same tail as `like`."""
        least += self._shape.recipe.length
        return least + (like - least) % self._round

    def _judge(self, length: int, longest: int) -> Suspect | None:
        outcome = self._run(length, self.taken)
        if outcome.trip.end is End.LOST:
            self.is_lost = True
            return None
        (problem, buffer, untouched), overflows = self._problem(outcome), self._new_overflows(outcome)
        if (overflows or self._takes_new_path(outcome)) and not problem:
            short = self._run(self._beyond(0, outcome.call.length), self.taken)
            if self._margins(short) != self._margins(outcome):
                problem = Problem.DEVIATES
            elif overflows:
                problem = Problem.OVERFLOWS
            buffer, untouched = self._unwritten(short, outcome)
        if not problem:
            return None
        recipe = self._shape.recipe._replace(length=outcome.call.length)
        return Suspect(
            recipe, problem, self._instruction(overflows[0]) if overflows else "", buffer, untouched, longest
        )

    def _takes_new_path(self, outcome: _Outcome) -> bool:
        start, unreached = self._subject.code.address, self._subject.unreached
        return bool(unreached) and any(site.pc - start in unreached for site in outcome.machine.sites)

    def _new_overflows(self, outcome: _Outcome) -> list[int]:
        """Those that also happen in short calls are meant to, since real calls have shown the results to be right."""
        harmless = set(self.usual.machine.overflows)
        overflows = [
            one for one in outcome.machine.overflows if (one[1] or outcome.trip.has_sums) and one not in harmless
        ]
        for least in (0, min(self._subject.stub.lengths[-1], _SUMS_TESTED)) if overflows else ():
            harmless.update(self._run(self._beyond(least, outcome.call.length), self.taken).machine.overflows)
        return [pc for pc, is_exact in overflows if (pc, is_exact) not in harmless]

    def _unwritten(self, short: _Outcome, long: _Outcome) -> tuple[str, range]:
        """Bytes at an end of an output that only the short call gets to."""
        for few, many in zip(short.call.buffers, long.call.buffers, strict=True):
            if many.writable and many.name in self._covered and not large.may_leave_work(self._subject.stub):
                (head, tail), (long_head, long_tail) = short.ends(few), long.ends(many)
                for part in (range(head, long_head), range(many.size - long_tail, many.size - tail)):
                    if part:
                        return many.name, part
        return "", range(0)

    def _margins(self, outcome: _Outcome) -> list[int]:
        """How far the call is from doing exactly its buffers, and from returning the count that is due."""
        margins = [sum(map(len, parts)) for parts in outcome.untouched.values()]
        for number, buffer in enumerate(outcome.machine.buffers):
            own = [buffer, *(part for part in outcome.trip.touched if machine.buffer_number(part.start) == number)]
            margins += [buffer.start - min(part.start for part in own), max(part.stop for part in own) - buffer.stop]
        if self._count and outcome.value is not None:
            margins.append(outcome.value - self._count.at(outcome.call.length))
        return margins

    def _problem(self, outcome: _Outcome) -> tuple[Problem | None, str, range]:
        if outcome.trip.end is End.STRAYED:
            buffer = outcome.call.buffers[machine.buffer_number(outcome.machine.numbers[-1])]
            return Problem.STRAYS, buffer.name, range(0)
        if outcome.trip.end is End.ENDLESS:
            return Problem.NEVER_ENDS, "", range(0)
        done = large.share_done(self._subject.stub, self._count, outcome.call.length, outcome.value)
        if done is None:
            return Problem.MISCOUNTS, "", range(0)
        for buffer in (buffer for buffer in outcome.call.buffers if buffer.name in self._covered):
            for part in outcome.untouched[buffer.name]:
                if len(due := range(part.start, min(part.stop, int(done * buffer.size)))) > 2 * SLACK:
                    return Problem.SKIPS, buffer.name, due
        return None, "", range(0)

    def _instruction(self, pc: int) -> str:
        code = next(code for code in (self._subject.code, *self._subject.others) if pc in code.addresses)
        return code.instruction(pc - code.address) + ("" if code is self._subject.code else f" in {code.blob}")

    def _run(self, length: int, taken: frozenset[int]) -> _Outcome:
        stub, code, call = self._subject.stub, self._subject.code, self._shape.at(length)
        places = {buffer.name: self._place(number, buffer) for number, buffer in enumerate(call.buffers)}
        state = Machine(self._program, code.address + code.entry, list(places.values()), taken)
        convention, starts = _JAVA_CONVENTION if isinstance(stub, Inlined) else stub.convention, {}
        for buffer in call.buffers:
            starts[buffer.name] = self._lay_out(state, buffer, places[buffer.name].start)
        for register, given in zip(convention.arguments.split(), call.arguments, strict=False):
            word = starts[given.buffer] + given.offset if isinstance(given, Pointer) else int(given)
            state.put(convention.number(register), word % (1 << 64))
        trip = loops.run(state)
        word, returns = state.state[convention.number(convention.result)], stub.signature.returns
        value = signed(word, returns.bits) if returns and word >= 0 else None
        untouched = {name: list(_untouched(place, trip.touched)) for name, place in places.items()}
        return _Outcome(call, trip, state, untouched, value)

    def _header(self, buffer: SparseBuffer) -> int:
        if buffer.storage in (Storage.LONGS, Storage.LONG_OBJECT):
            return 16
        return 0 if buffer.storage == Storage.BYTES else self._subject.header

    def _place(self, number: int, buffer: SparseBuffer) -> range:
        start = machine.buffer_address(number) + (self._header(buffer) or max(buffer.place, 0))
        return range(start, start + buffer.size)

    def _lay_out(self, state: Machine, buffer: SparseBuffer, start: int) -> int:
        """Tells the machine what it may know of the content. Returns the address that the stub gets."""
        stub, header = self._subject.stub, self._header(buffer)
        if buffer.storage == Storage.AES_KEY:
            state.memory[start - 4, 4] = round_key_bytes(buffer.size) // 4
        elif buffer.size <= _FIELD:
            state.memory[start, buffer.size] = int.from_bytes(b"".join(run.unit for run in buffer.runs), "little")
        if not isinstance(stub, Inlined):
            return start
        pairs = zip(stub.signature.parameters, self._shape.case.calls[0], strict=True)
        width = next(p.width for p, value in pairs if isinstance(p, Array) and value == Pointer(buffer.name))
        state.memory[start - header + self._subject.header - 4, 4] = buffer.size // width
        return start - header


def _untouched(buffer: range, touched: Iterable[range]) -> Iterator[range]:
    """As offsets into the buffer."""
    reached = buffer.start
    for start, stop in sorted(
        (part.start, part.stop) for part in touched if buffer.start < part.stop and part.start < buffer.stop
    ):
        if start > reached:
            yield range(reached - buffer.start, start - buffer.start)
        reached = max(reached, stop)
    if reached < buffer.stop:
        yield range(reached - buffer.start, len(buffer))
