"""What holds before each instruction on every legal call: a fixed point, so loop invariants are proven by induction."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from rvjdk.riscv.analysis import ranges, semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.ranges import Range
from rvjdk.riscv.decoder import SP, ZERO, Control, File, Instruction, Register, Vtype

VLENB = Register(File.CSR, 0xC22)
OPPOSITES = {"beq": "bne", "bne": "beq", "blt": "bge", "bge": "blt", "bltu": "bgeu", "bgeu": "bltu"}
_JOINS_BEFORE_WIDENING = 3
_LONGEST_BLOCK = 4
_ANYTHING = Range(is_from_sp=True)


@dataclass(frozen=True)
class Contract:
    """What every call has. Registers are given by their numbers."""

    vlen: int
    returns_value: bool = True
    numbers: Mapping[int, range] = field(default_factory=dict)
    elements: Mapping[tuple[int, int, int], Range] = field(default_factory=dict)
    """The values in memory, by the register that points there, the offset, and the width in bytes."""


@dataclass(frozen=True)
class Facts:
    """`slots` are words in the stack frame, by their distance from sp at the entry. None stands for unknown."""

    registers: tuple[Range, ...]
    slots: Mapping[int, Range]
    are_arguments_intact: bool
    vtype: Vtype | None = None
    vl: int | None = None

    def range_of(self, value: semantics.Value) -> Range:
        return semantics.evaluate(value, ranges.exactly, self.registers.__getitem__, ranges.apply)

    def with_register(self, number: int, values: Range) -> "Facts":
        if number == 0:
            return self
        registers = (*self.registers[:number], values, *self.registers[number + 1 :])
        return Facts(registers, self.slots, self.are_arguments_intact, self.vtype, self.vl)


def find(graph: Graph, contract: Contract) -> dict[int, Facts]:
    """By offset. An instruction that no legal call reaches is missing."""
    registers = [Range(0, 0, 64, number, number == SP.number) for number in range(32)]
    for number, values in contract.numbers.items():
        registers[number] = ranges.from_range(values)
    found = {graph.entry: Facts(tuple(registers), {}, are_arguments_intact=True)}
    pending, joins = [graph.entry], Counter[int]()
    while pending:
        offset = heapq.heappop(pending)
        for successor, facts in _edges(graph, contract, offset, found[offset]):
            if successor in found:
                # Every loop has an edge that goes backwards.
                joins[successor] += successor <= offset
                widen = successor <= offset and joins[successor] > _JOINS_BEFORE_WIDENING
                facts = _joined(found[successor], facts, widen)
            if facts != found.get(successor):
                found[successor] = facts
                if successor not in pending:
                    heapq.heappush(pending, successor)
    return found


def _joined(old: Facts, new: Facts, widen: bool) -> Facts:
    return Facts(
        tuple(
            a if a is b else ranges.joined(a, b, widen=widen) for a, b in zip(old.registers, new.registers, strict=True)
        ),
        {at: ranges.joined(slot, new.slots[at], widen=widen) for at, slot in old.slots.items() if at in new.slots},
        old.are_arguments_intact and new.are_arguments_intact,
        old.vtype if old.vtype == new.vtype else None,
        old.vl if old.vl == new.vl else None,
    )


def _edges(graph: Graph, contract: Contract, offset: int, facts: Facts) -> Iterator[tuple[int, Facts]]:
    instruction, successors = graph.instructions[offset], graph.successors[offset]
    if instruction.control is Control.BRANCH and len(successors) == 2:
        comparison, operands = semantics.name(instruction), semantics.sources(instruction)
        for successor, holds in zip(successors, (OPPOSITES[comparison], comparison), strict=True):
            if narrowed := ranges.narrowed(holds, facts.range_of(operands[0]), facts.range_of(operands[1])):
                own = facts
                for operand, values in zip(operands, narrowed, strict=True):
                    own = own.with_register(operand.number, values) if isinstance(operand, Register) else own
                if related := _with_relatives(own, _distances(graph, offset), semantics.integer_reads(instruction)):
                    yield successor, related
        return
    if graph.address is not None and instruction.control is Control.JUMP and graph.target(offset) is None:
        aim = facts.range_of(semantics.address(instruction))
        successors = [place for place in successors if aim.base or aim.low <= graph.address + place <= aim.high]
    if graph.address is not None and instruction.mnemonic == "auipc":
        value = ranges.exactly(graph.address + offset + (instruction.immediate() or 0))
        facts = facts.with_register(semantics.destination(instruction), value)
    elif offset in graph.departures:
        facts = Facts((ranges.exactly(0), *[_ANYTHING] * 31), {}, are_arguments_intact=False)
    else:
        facts = _after(instruction, facts, contract)
    yield from ((successor, facts) for successor in successors)


def _distances(graph: Graph, offset: int) -> dict[int, tuple[int, int]]:
    """For each register before a branch: a number for the value that it derives from, and what has been added to that.

    HotSpot tests a counter through a copy, as in `addi t0, cnt, -16; addi cnt, cnt, -8; bgez t0`.
    """
    block = [offset]
    while len(block) <= _LONGEST_BLOCK and block[0] != graph.entry and len(graph.predecessors[block[0]]) == 1:
        if (before := graph.predecessors[block[0]][0]) in graph.departures:
            break
        block.insert(0, before)
    found = {number: (number, 0) for number in range(1, 32)}
    for fresh, at in enumerate(block[:-1], 32):
        instruction = graph.instructions[at]
        if not (written := semantics.destination(instruction)):
            continue
        source, added = semantics.sources(instruction)
        if semantics.name(instruction) == "add" and isinstance(source, Register) and isinstance(added, int):
            origin, distance = found[source.number]
            found[written] = origin, distance + added
        else:
            found[written] = fresh, 0
    return found


def _with_relatives(facts: Facts, distances: Mapping[int, tuple[int, int]], compared: list[int]) -> Facts | None:
    """None if the branch cannot go this way."""
    for number in compared:
        for other, (origin, distance) in distances.items():
            if other != number and origin == distances[number][0]:
                implied = ranges.apply("add", facts.registers[number], ranges.exactly(distance - distances[number][1]))
                if (values := ranges.common(facts.registers[other], implied)) is None:
                    return None
                facts = facts.with_register(other, values)
    return facts


def _after(instruction: Instruction, facts: Facts, contract: Contract) -> Facts:
    values = Range(is_from_sp=any(facts.registers[n].is_from_sp for n in semantics.integer_reads(instruction)))
    if (term := semantics.result(instruction)) is not None:
        values = facts.range_of(term)
    elif semantics.is_load(instruction):
        values = _loaded(instruction, facts, contract)
    elif instruction.sets_vtype:
        values = _vector_length(instruction, facts, contract.vlen)
        facts = replace(facts, vtype=legal_vtype(instruction), vl=values.constant)
    elif instruction.form.is_fault_only_first:
        facts = replace(facts, vl=None)
    elif instruction.register("csr") == VLENB:
        values = ranges.exactly(contract.vlen // 8)
    elif instruction.access and instruction.access.is_store:
        facts = _stored(instruction, facts)
    facts = facts.with_register(semantics.destination(instruction), values)
    if semantics.destination(instruction) == SP.number:
        # A signal handler may overwrite what lies below sp.
        facts = replace(facts, slots={at: slot for at, slot in facts.slots.items() if _is_in_frame(at, facts)})
    return facts


def _is_in_frame(at: int, facts: Facts) -> bool:
    top = facts.registers[SP.number]
    return top.base == SP.number and at >= top.high


def _loaded(load: Instruction, facts: Facts, contract: Contract) -> Range:
    address, width = facts.range_of(semantics.address(load)), semantics.width(load)
    word = Range(is_from_sp=address.is_from_sp and width == 8)
    if address.low == address.high:
        declared = contract.elements.get((address.base, address.low, width))
        if address.base == SP.number:
            word = facts.slots.get(address.low, word)
        elif declared and facts.are_arguments_intact:
            word = declared
    operation, operand = semantics.extension(load)
    return ranges.apply(operation, word, ranges.exactly(operand))


def _stored(store: Instruction, facts: Facts) -> Facts:
    address = facts.range_of(semantics.address(store))
    if not address.is_from_sp:
        return replace(facts, are_arguments_intact=False)
    if address.base != SP.number or address.low != address.high or not semantics.is_store(store):
        return replace(facts, slots={}, are_arguments_intact=False)
    width = semantics.width(store)
    slots = {at: slot for at, slot in facts.slots.items() if not address.low - 8 < at < address.low + width}
    if width == 8 and _is_in_frame(address.low, facts):
        slots[address.low] = facts.range_of(semantics.sources(store)[1])
    return replace(facts, slots=slots)


def legal_vtype(setter: Instruction) -> Vtype | None:
    """None if it comes from a register, or if a CPU may refuse it."""
    raw = setter.immediate("vtype")
    return Vtype(raw) if raw is not None and Vtype(raw).is_portable else None


def wanted_length(setter: Instruction) -> semantics.Value | None:
    """The AVL of a vsetvli or vsetivli. None if it keeps vl."""
    source = setter.register("rs1")
    if source is None:
        return setter.immediate()
    if source != ZERO:
        return source
    return semantics.ONES if semantics.destination(setter) else None


def _vector_length(setter: Instruction, facts: Facts, vlen: int) -> Range:
    vtype, wanted = legal_vtype(setter), wanted_length(setter)
    if vtype is None or (wanted is None and facts.vl is None):
        return Range(0, vlen)
    if wanted is None:
        return ranges.exactly(facts.vl or 0)
    most, asked = vtype.vlmax(vlen), facts.range_of(wanted)
    if asked.is_natural and asked.high <= most:
        return asked
    if not asked.base and (asked.low >= 2 * most or asked.high < 0):
        return ranges.exactly(most)
    return Range(0, most)
