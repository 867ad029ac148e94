"""The state of one path through the code: registers, memory, and the conditions that led here."""

import copy
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.riscv.decoder import Instruction, Vtype, decode
from rvjdk.riscv.demands import Memory
from rvjdk.terms import FALSE, TRUE, Op, Term, Values, concat, constant, evaluate, ite, lookup, variable, variables_of
from rvjdk.terms.cells import Cells
from rvjdk.terms.operations import runs_of

_MOST_INDEX_BITS, _MOST_SUMS = 12, 6
_VILL = Vtype(1 << 63)
_SP, _PAGE = 2, 4096


@dataclass(frozen=True)
class Program:
    """`pieces` are code and constant tables. `halves_vl` says which vl the CPU grants between VLMAX and twice that.

    `cache_block` is what cbo.zero clears, in bytes, or 0 if that is not known.
    """

    pieces: tuple[Memory, ...]
    entry: int
    vlen: int = 128
    halves_vl: bool = False
    cache_block: int = 0

    def constants_from(self, address: int, size: int) -> bytes:
        """Fewer bytes, or none, where the pieces end."""
        for piece in self.pieces:
            if 0 <= (start := address - piece.address) < len(piece.contents):
                found = piece.contents[start : start + size]
                return found + self.constants_from(address + len(found), size - len(found)) if size else b""
        return b""

    @functools.cached_property
    def instruction_at(self) -> Callable[[int], Instruction | None]:
        @functools.cache
        def decoded(address: int) -> Instruction | None:
            code = self.constants_from(address, 4)
            size = 4 if code and code[0] & 3 == 3 else 2
            return decode(int.from_bytes(code[:size], "little")) if len(code) >= size else None

        return decoded


class Unsupported(Exception):
    """The interpreter cannot follow the code. That says nothing against the code."""

    pc: int | None = None


class Fork(Exception):
    """The instruction must run again for each truth of `condition`. It has changed nothing yet.

    With a `word`, the condition is only the first of several that will find that word's value.
    """

    def __init__(self, condition: Term, word: Term | None = None) -> None:
        self.condition, self.word = condition, word


class Fault(NamedTuple):
    """Something that no right stub does. It happens at `pc` if `condition` holds."""

    what: str
    pc: int
    condition: Term = TRUE


class Machine:
    """Whoever makes one sets the arguments, and says what `memory` holds and where the code may touch it."""

    def __init__(self, program: Program) -> None:
        self.program, self.pc = program, program.entry
        self.unknowns = itertools.count()
        self.x = [constant(0, 64), *(variable(f"x{number} at the entry", 64) for number in range(1, 32))]
        self.f = [variable(f"f{number} at the entry", 64) for number in range(32)]
        self.memory = Cells(self._untouched)
        self.vectors = Cells(lambda _, size: self.unknown(8 * size))
        """The registers, one after another."""
        self.vl, self.vtype = 0, _VILL
        self.vxrm, self.vxsat = variable("vxrm at the entry", 2), variable("vxsat at the entry", 1)
        self.readable: list[range] = []
        self.writable: list[range] = []
        self.stack = range(0)
        """Only the part from sp up is the code's, since a signal handler may overwrite the rest."""
        self.decided: dict[Term, bool] = {}
        self.settled: Values = {}
        """The variables that this path's conditions leave with one value."""
        self.doubts: tuple[int, ...] = ()
        """The addresses of the forks at which it went a way that no data is known to take."""
        self.faults: list[Fault] = []
        self.has_returned = False
        self.trail: list[tuple[int, int]] = []
        """For each instruction that ran: its address, and an id that lies below those of the terms that it made.

        All paths from one start share it, as they share terms. What follows the end of a path has the address 0.
        """

    def copy(self) -> "Machine":
        other = copy.copy(self)
        other.x, other.f, other.faults = list(self.x), list(self.f), list(self.faults)
        other.memory, other.vectors, other.decided = self.memory.copy(), self.vectors.copy(), dict(self.decided)
        return other

    @property
    def conditions(self) -> list[Term]:
        return [condition if truth else ~condition for condition, truth in self.decided.items()]

    def unknown(self, width: int) -> Term:
        return variable(f"unknown {next(self.unknowns)}", width)

    def choose(self, condition: Term) -> bool:
        """An instruction must make all its choices before it changes anything."""
        if condition.is_constant:
            return condition is TRUE
        if condition.op is Op.XOR and condition.args[1] is TRUE:
            return not self.choose(condition.args[0])
        if condition in self.decided:
            return self.decided[condition]
        if (truth := self._settled_value(condition)) is None:
            raise Fork(condition)
        return bool(truth)

    def number(self, word: Term) -> int:
        """A choice among all its values."""
        low, high = word.low, word.high
        if low < high and (value := self._settled_value(word)) is not None:
            return value
        if low < high and (first := word < (low + high + 1) // 2) not in self.decided and not first.is_constant:
            raise Fork(first, word)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if self.choose(word < middle) else (middle, high)
        return low

    def settle(self, values: Values) -> None:
        self.settled = {**self.settled, **values}
        self.decided |= {unknown.equals(value): True for unknown, value in values.items()}

    def _settled_value(self, term: Term) -> int | None:
        if self.settled and all(unknown in self.settled for unknown in variables_of([term])):
            return evaluate([term], self.settled)[0]
        return None

    def set_x(self, number: int, value: Term) -> None:
        if number == _SP:
            self.memory.forget(max(self.x[_SP].low, self.stack.start), min(value.high, self.stack.stop))
        if number:
            self.x[number] = value

    def load(self, address: Term, size: int, condition: Term = TRUE) -> Term:
        """`condition` says whether the access takes place."""
        if not address.is_constant and (found := self._look_up(address, size)) is not None:
            return found
        return self.load_at(self.number(address), size, condition)

    def load_at(self, address: int, size: int, condition: Term = TRUE) -> Term:
        if not self.is_readable(address, size):
            self.faults.append(Fault("reads outside its arguments", self.pc, condition))
        return self.memory.read(address, size)

    def store_at(self, address: int, value: Term, condition: Term = TRUE) -> None:
        size = value.width // 8
        if condition is FALSE:
            return
        if not self._is_within(self.writable, address, size):
            is_stack_bang = not value.maybe and self.stack.start <= address <= self.x[_SP].low - _PAGE < self.stack.stop
            if not is_stack_bang:
                self.faults.append(Fault("writes outside its outputs", self.pc, condition))
        elif condition is TRUE:
            self.memory.write(address, value)
        else:
            self.memory.write(address, ite(condition, value, self.memory.read(address, size)))

    def _is_within(self, areas: list[range], address: int, size: int) -> bool:
        """One of these, or the stack."""
        for area in areas:
            if area.start <= address <= area.stop - size:
                return True
        return max(self.stack.start, self.x[_SP].high) <= address <= self.stack.stop - size

    def is_readable(self, address: int, size: int) -> bool:
        return self._is_within(self.readable, address, size) or len(self.program.constants_from(address, size)) == size

    def _untouched(self, address: int, size: int) -> Term:
        known = self.program.constants_from(address, size)
        parts = [constant(int.from_bytes(known, "little"), 8 * len(known))] if known else []
        return concat([*parts, self.unknown(8 * (size - len(known)))] if len(known) < size else parts)

    def _look_up(self, address: Term, size: int) -> Term | None:
        """A load from a table. None unless the address is a number plus a few unknown bits, all within bounds."""
        base, offset = _base_and_offset(address)
        if not 0 < offset.maybe.bit_count() <= _MOST_INDEX_BITS:
            return None
        places = _places(base, offset.maybe, offset.low, offset.high)
        index = concat([offset.bits(start, count) for start, count in runs_of(offset.maybe)])
        if (numbers := _constant_table(self.program, places, size)) is not None:
            return lookup(numbers, index, 8 * size)
        if not all(self.is_readable(place, size) for place in places):
            return None
        return select([self.memory.read(place, size) for place in places], index)


def select(entries: list[Term], index: Term) -> Term:
    """There is an entry for each value of `index`."""
    if all(entry.is_constant for entry in entries):
        return lookup([entry.data for entry in entries], index, entries[0].width)
    for bit in index.split(1):
        entries = [ite(bit, odd, even) for even, odd in zip(entries[::2], entries[1::2], strict=True)]
    return entries[0]


def element_at(source: list[Term], index: Term) -> Term:
    """0 beyond the end. The number of elements is a power of two."""
    zero, bits = source[0].like(0), min((len(source) - 1).bit_length(), index.high.bit_length())
    if index.is_constant:
        return source[index.data] if index.data < len(source) else zero
    return ite(index < len(source), select(source[: 1 << bits], index.bits(0, bits)) if bits else source[0], zero)


@functools.lru_cache(maxsize=256)
def _places(base: int, bits: int, low: int, high: int) -> tuple[int, ...]:
    """For each value of an offset's `bits`. One beyond its bounds cannot occur, and gets the nearest that can."""
    offsets = [0]
    for start, count in runs_of(bits):
        offsets = [value << start | lower for value in range(1 << count) for lower in offsets]
    return tuple((base + min(max(one, low), high)) % (1 << 64) for one in offsets)


@functools.lru_cache(maxsize=256)
def _constant_table(program: Program, places: tuple[int, ...], size: int) -> tuple[int, ...] | None:
    entries = [program.constants_from(place, size) for place in places]
    if any(len(entry) < size for entry in entries):
        return None
    return tuple(int.from_bytes(entry, "little") for entry in entries)


def _base_and_offset(address: Term, depth: int = 0) -> tuple[int, Term]:
    if address.is_constant:
        return address.data, address.like(0)
    if address.op is Op.ADD and depth < _MOST_SUMS:
        (one, first), (other, second) = (_base_and_offset(arg, depth + 1) for arg in address.args)
        return one + other, first + second
    if address.op is Op.CONCAT:
        numbers = concat([part if part.is_constant else part.like(0) for part in address.args])
        return numbers.data, concat([part.like(0) if part.is_constant else part for part in address.args])
    return 0, address
