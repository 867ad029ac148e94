"""Finds a stub's table lookups, which read constants at an index that comes from data, and what each can read."""

import functools
import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rvjdk.riscv.analysis import indexing, invariants, pointers, ranges, semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.pointers import Value
from rvjdk.riscv.analysis.ranges import Range
from rvjdk.riscv.decoder import SP, Addressing, Control, Extent, File, Instruction, Register, RegisterOperand, Vtype

_MOST_ENTRIES = 1 << 16
_JOINS_BEFORE_WIDENING = 2
_LANE_OPERATIONS = {
    **{f"v{name}": name for name in ("add", "sub", "mul", "and", "or", "xor", "sll", "srl", "remu", "minu")},
    **{"vnsrl": "srl", "vwmulu": "mul", "vwaddu": "add", "vwsll": "sll", "vzext": "add"},
}
_ARGUMENT_TABLES, _ARGUMENT_STRIDE = 1 << 56, 1 << 40


class Arguments(NamedTuple):
    """Integer registers at the entry, by their numbers."""

    data: frozenset[tuple[int, range]] = frozenset()
    """Each number that is no length, with its values."""
    tables: frozenset[int] = frozenset()
    """Those that point to constants."""


@dataclass(frozen=True)
class Lookup:
    """It reads `width` bytes at one of `tables` plus one of `indices`, or else an element of a vector of constants."""

    width: int
    tables: frozenset[int]
    indices: tuple[int, ...] | None
    """At least those that it can have. None if no bound is known."""
    loads: Mapping[int, int] = field(default_factory=dict)
    """For a permutation, which has no `tables`: the instructions that load its vector, each with its lowest table."""


def argument_table(register: int) -> int:
    """The address that stands for a table that this register points to."""
    return _ARGUMENT_TABLES + register * _ARGUMENT_STRIDE


def register_of(address: int) -> int | None:
    """The inverse, also for an address near that one."""
    return round((address - _ARGUMENT_TABLES) / _ARGUMENT_STRIDE) if address >= _ARGUMENT_TABLES else None


@functools.lru_cache(maxsize=64)
def find(
    code: bytes, address: int, entry: int, vlen: int, arguments: Arguments, skipped: frozenset[int] = frozenset()
) -> dict[int, Lookup]:
    """By offset. No path leads through an instruction of `skipped`. Ask `indexing.may_be_steered` first."""
    return _Analysis(Graph(code, entry), address, vlen, skipped).lookups(arguments)


@dataclass
class _State:
    """A vector register has its value by the width of its elements. `slots` are in the frame, by their place."""

    x: list[Value]
    v: list[tuple[int, Value]]
    slots: dict[int, Value]
    vtype: int

    def copy(self) -> "_State":
        return _State(list(self.x), list(self.v), dict(self.slots), self.vtype)

    def value_of(self, term: semantics.Value) -> Value:
        return semantics.evaluate(term, pointers.constant, self.x.__getitem__, pointers.apply)

    def joined(self, new: "_State", widen: bool) -> "_State":
        return _State(
            [pointers.joined(a, b, widen=widen) for a, b in zip(self.x, new.x, strict=True)],
            [_joined_lanes(a, b, widen) for a, b in zip(self.v, new.v, strict=True)],
            {at: pointers.joined(a, new.slots[at], widen=widen) for at, a in self.slots.items() if at in new.slots},
            self.vtype if self.vtype == new.vtype else indexing.UNKNOWN_VTYPE,
        )

    def lanes(self, operand: RegisterOperand) -> Value:
        """What each element of a vector operand may be. For a scalar operand, its value."""
        if operand.layout is None:
            return self.x[operand.register.number] if operand.register.file is File.X else Value(is_data=True)
        held = [self.v[register.number] for register in operand.registers(self.grouping)]
        bits, value = functools.reduce(_joined_lanes, held)
        return value if bits == self.bits_of(operand) else _cut(_unknown(value), self.bits_of(operand))

    def bits_of(self, operand: RegisterOperand) -> int:
        assert operand.layout is not None
        is_unknown = self.vtype == indexing.UNKNOWN_VTYPE and not operand.layout.fixed_eew
        return 64 if is_unknown else operand.layout.eew(self.grouping)

    @property
    def grouping(self) -> Vtype:
        return Vtype(max(self.vtype, 0))


def _joined_lanes(old: tuple[int, Value], new: tuple[int, Value], widen: bool = False) -> tuple[int, Value]:
    value = pointers.joined(old[1], new[1], widen=widen)
    return (old[0], value) if old[0] == new[0] else (0, _unknown(value))


def _unknown(*sources: Value) -> Value:
    loads = frozenset[int]().union(*(source.loads for source in sources))
    return Value(is_data=any(source.is_data for source in sources), loads=loads)


def _cut(value: Value, bits: int) -> Value:
    """As an unsigned element of that width."""
    if bits >= 64 or (not value.tables and value.offset.is_natural and value.offset.high < 1 << bits):
        return value
    return value._replace(offset=ranges.apply("and", value.number, ranges.exactly((1 << bits) - 1)), tables=frozenset())


def _indices(offset: Range) -> tuple[int, ...] | None:
    step = 1 << offset.zeros
    if (offset.high - offset.low) // step >= _MOST_ENTRIES:
        return None
    return tuple(n for n in range(offset.low, offset.high + 1, step) if n < 0 or not n & ~offset.bits)


class _Analysis:
    """A fixed point, with states only where paths part or meet."""

    def __init__(self, graph: Graph, address: int, vlen: int, skipped: frozenset[int]) -> None:
        self._graph, self._address, self._vlen, self._skipped = graph, address, vlen, skipped
        self._reads: dict[int, tuple[int, Value, Value | None]] = {}
        """For each load or permutation, when it was last met: its width, its address or index, and its vector."""

    def lookups(self, arguments: Arguments) -> dict[int, Lookup]:
        x = [Value(Range(0, 0, 64, number)) for number in range(32)]
        for number, values in arguments.data:
            x[number] = Value(ranges.from_range(values), is_data=True)
        for number in arguments.tables:
            x[number] = pointers.table_at(argument_table(number))
        self._solve(_State(x, [(0, Value())] * 32, {}, indexing.UNKNOWN_VTYPE))
        found = {}
        for offset, (width, index, vector) in sorted(self._reads.items()):
            if not index.is_data or index.offset.base:
                continue
            if vector is None and index.tables:
                found[offset] = Lookup(width, index.tables, _indices(index.offset))
            elif vector is not None and not vector.is_data:
                loads = {load: min(self._reads[load][1].tables) for load in sorted(vector.loads)}
                found[offset] = Lookup(width, frozenset(), _indices(index.offset), loads)
        return found

    def _solve(self, first: _State) -> None:
        states, pending, joins = {self._graph.entry: first}, [self._graph.entry], Counter[int]()
        while pending:
            start = heapq.heappop(pending)
            for successor, state in self._block(start, states[start].copy()):
                if successor in states:
                    # Every loop has an edge that goes backwards.
                    joins[successor] += successor <= start
                    state = states[successor].joined(state, joins[successor] > _JOINS_BEFORE_WIDENING)
                if state != states.get(successor):
                    states[successor] = state
                    if successor not in pending:
                        heapq.heappush(pending, successor)

    def _block(self, offset: int, state: _State) -> Iterator[tuple[int, _State]]:
        graph = self._graph
        while offset not in self._skipped:
            instruction, successors = graph.instructions[offset], graph.successors[offset]
            if instruction.control is Control.BRANCH and len(successors) == 2:
                comparison = semantics.name(instruction)
                for successor, holds in zip(successors, (invariants.OPPOSITES[comparison], comparison), strict=True):
                    yield successor, _narrowed(state, instruction, holds)
                return
            self._execute(offset, instruction, state)
            if len(successors) != 1 or len(graph.predecessors[successors[0]]) > 1 or successors[0] == graph.entry:
                yield from ((successor, state) for successor in successors)
                return
            offset = successors[0]

    def _execute(self, offset: int, instruction: Instruction, state: _State) -> None:
        if (term := _result(instruction)) is not None:
            value = state.value_of(term)
        elif instruction.mnemonic == "auipc":
            value = pointers.table_at(self._address + offset + (instruction.immediate() or 0))
        elif instruction.form.is_vector and not instruction.sets_vtype:
            value = self._execute_vector(offset, instruction, state)
        elif instruction.access:
            value = self._execute_access(offset, instruction, state)
        elif instruction.register("csr") == invariants.VLENB:
            value = pointers.constant(self._vlen // 8)
        else:
            value = _unknown(*(state.lanes(operand) for operand in instruction.register_operands if operand.is_read))
            state.vtype = indexing.vtype_after(instruction, state.vtype)
        if destination := semantics.destination(instruction):
            state.x[destination] = value

    def _execute_access(self, offset: int, instruction: Instruction, state: _State) -> Value:
        address, width = state.value_of(semantics.address(instruction)), semantics.width(instruction)
        place = address.offset
        slot = place.low if place.base == SP.number and place.low == place.high else None
        if semantics.is_store(instruction) and slot is not None:
            state.slots = {at: held for at, held in state.slots.items() if not slot - 8 < at < slot + width}
            if width == 8:
                state.slots[slot] = state.value_of(semantics.sources(instruction)[1])
        if not semantics.is_load(instruction):
            return Value(is_data=True)
        self._reads[offset] = width, address, None
        if width == 8 and slot in state.slots:
            return state.slots[slot]
        if width == 8 and address.tables and not address.is_data:
            # It may be the address of a table.
            return Value(tables=address.tables)
        operation, operand = semantics.extension(instruction)
        loaded = ranges.apply(operation, Range(), ranges.exactly(operand))
        return Value(loaded, is_data=address.is_data or not address.tables)

    def _execute_vector(self, offset: int, instruction: Instruction, state: _State) -> Value:
        operands = instruction.register_operands
        written = next((operand for operand in operands if operand.is_written), None)
        if written is None:
            return Value()
        sources = {operand.role: state.lanes(operand) for operand in operands if operand.is_read}
        bits = state.bits_of(written) if written.layout else 64
        if instruction.access:
            address = sources["rs1"]
            if instruction.access.addressing is Addressing.INDEXED:
                address = pointers.apply("add", address, sources["vs2"])
            self._reads[offset] = max(bits // 8, 1), address, None
            is_constant = bool(address.tables) and not address.is_data
            value = Value(loads=frozenset([offset])) if is_constant else Value(is_data=True)
        else:
            value = _computed_lanes(instruction, sources, bits)
            if indexing.is_permutation(instruction):
                self._note_permutation(offset, instruction, state, bits)
        if written.layout is None:
            return _unknown(value)._replace(loads=frozenset())
        keeps_old = instruction.is_masked or written.layout.extent is Extent.FIRST
        for register in written.registers(state.grouping):
            new = bits, _cut(value, bits)
            state.v[register.number] = _joined_lanes(state.v[register.number], new) if keeps_old else new
        return value

    def _note_permutation(self, offset: int, instruction: Instruction, state: _State, bits: int) -> None:
        index = state.lanes(indexing.index_operands(instruction)[0])
        vector = next(state.lanes(operand) for operand in instruction.register_operands if operand.role == "vs2")
        # A greater index gives zero.
        last = state.grouping.vlmax(self._vlen) - 1
        within = index.number if index.number.is_natural else Range(0, last)
        self._reads[offset] = bits // 8, Value(within._replace(high=min(within.high, last)), index.is_data), vector


@functools.lru_cache(maxsize=1 << 14)
def _result(instruction: Instruction) -> semantics.Value | None:
    name = semantics.name(instruction)
    return (
        semantics.Term(name, *semantics.sources(instruction))
        if name in ("remu", "minu")
        else semantics.result(instruction)
    )


def _computed_lanes(instruction: Instruction, sources: Mapping[str, Value], bits: int) -> Value:
    name = instruction.mnemonic.partition(".")[0]
    second = sources.get("vs1") or sources.get("rs1") or pointers.constant(instruction.immediate() or 0)
    if instruction.mnemonic.startswith("vmv.v."):
        return second
    if name not in _LANE_OPERATIONS or bits > 64:
        return _unknown(*sources.values())
    operation = _LANE_OPERATIONS[name]
    if operation in ("sll", "srl"):
        second = pointers.apply("and", second, pointers.constant((2 * bits if name == "vnsrl" else bits) - 1))
    value = pointers.apply(operation, sources["vs2"], _cut(second, bits))
    return value._replace(is_data=True) if "vm" in sources and sources["vm"].is_data else value


def _narrowed(state: _State, branch: Instruction, holds: str) -> _State:
    operands, narrower = semantics.sources(branch), state.copy()
    first, second = (state.value_of(operand) for operand in operands)
    if first.tables or second.tables:
        return narrower
    limits = ranges.narrowed(holds, first.offset, second.offset) or (first.offset, second.offset)
    # An unsigned comparison also rules out what is negative.
    if holds == "bltu" and second.offset.is_natural and not first.offset.is_natural:
        limits = Range(0, max(second.offset.high - 1, 0)), second.offset
    elif holds == "bgeu" and first.offset.is_natural and not second.offset.is_natural:
        limits = first.offset, Range(0, first.offset.high)
    for operand, value, limit in zip(operands, (first, second), limits, strict=True):
        if isinstance(operand, Register) and value.is_data:
            narrower.x[operand.number] = value._replace(offset=limit)
    return narrower
