"""Which bits of which registers the rest of a call may depend on. Memory and floating point always count as live."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.riscv.analysis import invariants, semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Contract, Facts
from rvjdk.riscv.analysis.semantics import ONES, Term, Value
from rvjdk.riscv.decoder import VL, VTYPE, Extent, Instruction, Register, RegisterOperand, Vtype

ALWAYS_LIVE = (2, 3, 4)
"""A signal handler may use sp, gp and tp at any time."""
_CALLEE_SAVED = (*ALWAYS_LIVE, 8, 9, *range(18, 28))
_RESULT = 10


class Part(NamedTuple):
    """The low `bits` of a vector register; or, `per_element`, vl times as many of a group of `size` registers."""

    first: int
    bits: int
    per_element: bool = False
    size: int = 1

    @property
    def registers(self) -> range:
        return range(self.first, self.first + self.size)

    def is_within(self, other: "Part") -> bool:
        return (self.first, self.per_element) == (other.first, other.per_element) and self.bits <= other.bits


@dataclass(frozen=True)
class Live:
    """`bits` has a mask for each integer register. `settings` stands for vl and vtype."""

    bits: tuple[int, ...] = tuple(ONES if number in ALWAYS_LIVE else 0 for number in range(32))
    vectors: frozenset[Part] = frozenset()
    settings: bool = False

    def __or__(self, other: "Live") -> "Live":
        bits = tuple(a | b for a, b in zip(self.bits, other.bits, strict=True))
        return Live(bits, self.vectors | other.vectors, self.settings or other.settings)


class Liveness:
    def __init__(self, graph: Graph, facts: Mapping[int, Facts], contract: Contract) -> None:
        self._graph, self._facts, self._vlen = graph, facts, contract.vlen
        kept = (*_CALLEE_SAVED, _RESULT) if contract.returns_value else _CALLEE_SAVED
        self._at_exit = Live(tuple(ONES if number in kept else 0 for number in range(32)))
        self._everything = Live((ONES,) * 32, frozenset(self._whole(range(32))), settings=True)
        self._before: dict[int, Live] = {}
        self._spread(self._before, facts, {})

    def after(self, offset: int, alternatives: Mapping[int, Instruction] | None = None) -> Live:
        """With `alternatives`, it holds whether those instructions or the stub's own stand at their offsets."""
        if not alternatives:
            return self._after(self._before, offset)
        before = dict(self._before)
        self._spread(before, alternatives, alternatives)
        return self._after(before, offset)

    def _after(self, before: Mapping[int, Live], offset: int) -> Live:
        if offset in self._graph.departures:
            return self._everything
        live = self._at_exit if offset in self._graph.exits else Live()
        for successor in self._graph.successors[offset]:
            live |= before.get(successor, live)
        return live

    def _spread(self, before: dict[int, Live], start: Iterable[int], alternatives: Mapping[int, Instruction]) -> None:
        waiting = set(start)
        pending = sorted(-offset for offset in waiting)
        while pending:
            offset = -heapq.heappop(pending)
            waiting.remove(offset)
            after = self._after(before, offset)
            live = self._through(self._graph.instructions[offset], offset, after)
            if offset in alternatives:
                live |= self._through(alternatives[offset], offset, after)
            if offset in self._graph.departures:
                live |= after
            if offset in before:
                live |= before[offset]
            if live != before.get(offset):
                before[offset] = live
                for other in self._graph.predecessors[offset]:
                    if other in self._facts and other not in waiting:
                        waiting.add(other)
                        heapq.heappush(pending, -other)

    def _through(self, instruction: Instruction, offset: int, after: Live) -> Live:
        bits, written = list(after.bits), semantics.destination(instruction)
        wanted = bits[written] if written else 0
        if written not in ALWAYS_LIVE:
            bits[written] = 0
        if (term := semantics.result(instruction)) is not None:
            demand(term, wanted, bits)
        elif semantics.is_store(instruction):
            demand(semantics.address(instruction), ONES, bits)
            demand(semantics.sources(instruction)[1], (1 << 8 * semantics.width(instruction)) - 1, bits)
        else:
            for number in semantics.integer_reads(instruction):
                bits[number] |= _scalar_bits(instruction, self._facts[offset])
        reads_settings = instruction.uses_vtype or instruction.register("csr") in (VL, VTYPE)
        settings, vectors = after.settings or reads_settings, after.vectors
        sets_vl = instruction.sets_vtype and invariants.wanted_length(instruction) is not None
        if sets_vl or instruction.form.is_fault_only_first:
            vectors = frozenset(self._for_any_vl(vectors))
        if instruction.sets_vtype:
            settings = not sets_vl
        elif instruction.form.is_vector:
            vectors = self._through_vector(instruction, self._facts[offset], vectors)
        return Live(tuple(bits), vectors, settings)

    def _whole(self, registers: Iterable[int]) -> list[Part]:
        return [Part(number, self._vlen) for number in registers]

    def _for_any_vl(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            yield from self._whole(part.registers) if part.per_element else [part]

    def _through_vector(self, instruction: Instruction, facts: Facts, live: frozenset[Part]) -> frozenset[Part]:
        if facts.vtype is None:
            return live | self._everything.vectors
        may_keep = instruction.is_masked or instruction.form.is_fault_only_first
        for operand in instruction.register_operands:
            if operand.layout and operand.is_written and not may_keep and (facts.vl or not _is_first(operand)):
                live = self._outside(live, self._body(instruction, operand, facts))
        for operand in instruction.register_operands:
            if operand.layout and operand.is_read:
                # A mask goes to memory in whole bytes.
                is_whole = operand.layout.extent is Extent.ANY or instruction.mnemonic == "vsm.v"
                whole = self._whole(register.number for register in operand.registers(facts.vtype))
                live = live.union(whole if is_whole else self._body(instruction, operand, facts))
        return live

    def _outside(self, live: frozenset[Part], body: list[Part]) -> frozenset[Part]:
        def is_covered(part: Part) -> bool:
            is_overwritten = all(whole in body for whole in self._whole(part.registers))
            return is_overwritten or any(part.is_within(other) for other in body)

        return frozenset(part for part in live if not is_covered(part))

    def _body(self, instruction: Instruction, operand: RegisterOperand, facts: Facts) -> list[Part]:
        """The operand without its tail."""
        layout, vtype, first = operand.layout, facts.vtype or Vtype(0), operand.register.number
        assert layout is not None
        eew, size = layout.eew(vtype), layout.group_size(vtype)
        if layout.extent is Extent.WHOLE:
            return self._whole(range(first, first + layout.count))
        if layout.extent in (Extent.FIRST, Extent.FIRST_GROUP):
            return self._leading(first, eew if _is_first(operand) else eew * instruction.form.group_elements)
        # How many elements this writes depends on its mask.
        if instruction.mnemonic == "vcompress.vm" and operand.is_written:
            return []
        fields = range(first, first + layout.count * size, size)
        if facts.vl is None:
            return [Part(start, eew, per_element=True, size=size) for start in fields]
        return [part for start in fields for part in self._leading(start, facts.vl * eew)]

    def _leading(self, first: int, bits: int) -> list[Part]:
        return [Part(first + at // self._vlen, min(bits - at, self._vlen)) for at in range(0, bits, self._vlen)]

    def is_vector_result_read(self, offset: int, *, only_its_tail: bool = False) -> bool:
        """Whether the vector registers that this instruction writes may be read afterwards."""
        instruction, facts, live = self._graph.instructions[offset], self._facts[offset], self.after(offset).vectors
        for operand in instruction.register_operands:
            if operand.layout and operand.is_written:
                if facts.vtype is None or instruction.form.is_fault_only_first:
                    return True
                parts = self._outside(live, self._body(instruction, operand, facts)) if only_its_tail else live
                written = {register.number for register in operand.registers(facts.vtype)}
                if any(written.intersection(part.registers) for part in parts):
                    return True
        return False


def _scalar_bits(instruction: Instruction, facts: Facts) -> int:
    """Vector arithmetic cuts a scalar to the width of an element. An index or an offset counts whole."""
    is_element = instruction.mnemonic.endswith((".vx", ".vxm", ".v.x", ".s.x"))
    is_position = instruction.mnemonic in ("vrgather.vx", "vslideup.vx", "vslidedown.vx")
    return (1 << facts.vtype.sew) - 1 if facts.vtype and is_element and not is_position else ONES


def _is_first(operand: RegisterOperand) -> bool:
    return operand.layout is not None and operand.layout.extent is Extent.FIRST


def demand(value: Value, wanted: int, bits: list[int]) -> None:
    """Add to `bits` those that the `wanted` bits of the value depend on."""
    if isinstance(value, Register):
        bits[value.number] |= wanted
    elif isinstance(value, Term) and wanted:
        own = _needed(value, wanted)
        demand(value.left, own, bits)
        demand(value.right, own, bits)


def _needed(term: Term, wanted: int) -> int:
    operation, constant = term.operation, term.right
    if operation in ("add", "sub", "mul"):
        return (1 << wanted.bit_length()) - 1
    if not isinstance(constant, int):
        return wanted if operation in ("and", "or", "xor") else ONES
    if operation in ("and", "or", "xor"):
        return wanted & constant if operation == "and" else wanted
    if operation == "sll":
        return wanted >> constant
    if operation in ("srl", "sra"):
        sign = 1 << 63 if operation == "sra" and wanted << constant > ONES else 0
        return wanted << constant & ONES | sign
    if operation == "sext":
        sign = 1 << constant - 1 if wanted >> constant else 0
        return wanted % (1 << constant) | sign
    return ONES
