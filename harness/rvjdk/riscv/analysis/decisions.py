"""Runs the scalar part of one call on the host, and finds the formula in the call's inputs behind each branch.

It only suggests inputs, so it may guess: what comes from a vector register or from a table is unknown.
"""

import functools
import random
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rvjdk.riscv.analysis import invariants, semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.decoder import SP, VL, Control, Instruction

_STACK, _CALLER = 1 << 46, 1 << 47
_LARGEST_FORMULA = 80
"""No solver inverts a hash, so what has been through more operations counts as a constant."""


class Input(NamedTuple):
    """Something that a caller chooses. It is unsigned."""

    name: Hashable
    bits: int


class Operation(NamedTuple):
    """`name` is a key of semantics.OPERATIONS."""

    name: str
    left: "Formula"
    right: "Formula"


Formula = int | Input | Operation


class Tracked(NamedTuple):
    """A value, and its formula if it depends on an input."""

    number: int
    formula: Input | Operation | None = None
    size: int = 0


class Decision(NamedTuple):
    """A branch's condition, or a computed jump's address, as the call met it at `offset` and went on to `following`."""

    offset: int
    following: int
    value: Tracked


@dataclass
class Path:
    decisions: list[Decision] = field(default_factory=list)
    visited: set[int] = field(default_factory=set)
    steps: int = 0


Load = Callable[[int, int], Tracked | None]
"""What the arguments hold at an address, in so many bytes. None if that is not known."""


def tracked(name: Hashable, bits: int, number: int) -> Tracked:
    return Tracked(number % (1 << bits), Input(name, bits), 1)


def apply(operation: str, a: Tracked | None, b: Tracked | None) -> Tracked | None:
    if a is None or b is None:
        return None
    number, size = semantics.OPERATIONS[operation](a.number, b.number), a.size + b.size + 1
    if size == 1 or size > _LARGEST_FORMULA:
        return Tracked(number)
    if operation in ("add", "sub") and b.formula is None and isinstance(a.formula, Operation):
        # A loop's counter keeps a short formula.
        name, left, right = a.formula
        if name == "add" and isinstance(right, int):
            return Tracked(number, Operation(name, left, semantics.OPERATIONS[operation](right, b.number)), a.size)
    if operation == "sub" and b.formula is None:
        return apply("add", a, Tracked(-b.number & semantics.ONES))
    return Tracked(number, Operation(operation, a.formula or a.number, b.formula or b.number), size)


def follow(
    graph: Graph, address: int, arguments: Mapping[int, Tracked], load: Load, vlen: int, most_steps: int
) -> Path:
    """`address` is that of offset 0."""
    machine, path, offset = _Machine(graph, address, arguments, load, vlen), Path(), graph.entry
    while offset in graph.instructions and path.steps < most_steps:
        path.visited.add(offset)
        path.steps += 1
        following, reason = machine.step(offset)
        if reason and reason.formula:
            path.decisions.append(Decision(offset, following, reason))
        offset = following
    return path


@functools.lru_cache(maxsize=8192)
def _result(instruction: Instruction) -> semantics.Value | None:
    return semantics.result(instruction)


class _Machine:
    def __init__(self, graph: Graph, address: int, arguments: Mapping[int, Tracked], load: Load, vlen: int) -> None:
        self._graph, self._address, self._load_argument, self._vlen = graph, address, load, vlen
        start = {0: Tracked(0), 1: Tracked(_CALLER), SP.number: Tracked(_STACK), **arguments}
        self._registers = [start.get(number) for number in range(32)]
        self._vl: Tracked | None = None
        self._stored: dict[int, tuple[Tracked | None, int, int]] = {}
        """For each byte: the value that it is part of, its place in that, and the width of the store."""
        self._guesser = random.Random(sum(value.number for value in arguments.values()))

    def _value(self, term: semantics.Value) -> Tracked | None:
        return semantics.evaluate(term, Tracked, self._registers.__getitem__, apply)

    def step(self, offset: int) -> tuple[int, Tracked | None]:
        """The next offset, and what decided it."""
        instruction, reason = self._graph.instructions[offset], None
        following = offset + instruction.length
        result: Tracked | None = Tracked(self._address + following)
        if instruction.control is Control.NEXT:
            result = self._compute(offset, instruction)
        elif instruction.control is Control.TRAP:
            following = _CALLER
        elif instruction.control is Control.BRANCH:
            reason = self._value(semantics.condition(instruction))
            if reason.number if reason else self._guesser.getrandbits(1):
                following = offset + (instruction.immediate("target") or 0)
        elif instruction.control is Control.CALL and offset in self._graph.departures:
            result = None
        elif (target := self._graph.target(offset)) is not None:
            following = target
        else:
            reason = self._value(semantics.address(instruction))
            following = reason.number - self._address if reason else _CALLER
        if written := semantics.destination(instruction):
            self._registers[written] = result
        return following, reason

    def _compute(self, offset: int, instruction: Instruction) -> Tracked | None:
        if (term := _result(instruction)) is not None:
            return self._value(term)
        if instruction.mnemonic == "auipc":
            return Tracked(self._address + offset + (instruction.immediate() or 0) & semantics.ONES)
        if instruction.sets_vtype:
            self._vl = self._granted(instruction)
            return self._vl
        if semantics.is_load(instruction) and (address := self._value(semantics.address(instruction))):
            operation, operand = semantics.extension(instruction)
            return apply(operation, self._load(address.number, semantics.width(instruction)), Tracked(operand))
        if instruction.access and instruction.access.is_store:
            self._store(instruction)
        known = {invariants.VLENB: Tracked(self._vlen // 8), VL: self._vl}
        return known.get(csr) if (csr := instruction.register("csr")) else None

    def _granted(self, setter: Instruction) -> Tracked | None:
        vtype, wanted = invariants.legal_vtype(setter), invariants.wanted_length(setter)
        if wanted is None:
            return self._vl
        if vtype is None or (asked := self._value(wanted)) is None:
            return None
        most = vtype.vlmax(self._vlen)
        return asked if asked.number < most else Tracked(most)

    def _store(self, store: Instruction) -> None:
        if (address := self._value(semantics.address(store))) is None:
            return
        value, width = None, semantics.width(store)
        if semantics.is_store(store):
            value = self._value(semantics.sources(store)[1])
        elif store.form.is_vector and self._vl:
            width *= self._vl.number
        self._stored.update((address.number + at, (value, at, width)) for at in range(width))

    def _load(self, address: int, width: int) -> Tracked | None:
        """Its bits above `width` may be anything."""
        stored = [self._stored.get(address + at) for at in range(width)]
        if not any(stored):
            return self._load_argument(address, width)
        value, first, size = stored[0] or (None, 0, 0)
        if stored != [(value, first + at, size) for at in range(width)]:
            return None
        return apply("srl", value, Tracked(8 * first)) if first else value
