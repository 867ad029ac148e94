"""Runs one call of scalar code on the host, and keeps beside each value its formula in the elements of one array."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import z3

from rvjdk.riscv.analysis import semantics, symbolic
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.symbolic import Formula, Word
from rvjdk.riscv.decoder import SP, Control, Instruction

_STACK, _CALLER = 1 << 46, 1 << 47
_MOST_STEPS = 20_000


class Shadowed(NamedTuple):
    """`formula` is None for a value that does not depend on the array."""

    number: int
    formula: Word | None = None

    @property
    def word(self) -> Word:
        return symbolic.word(self.number) if self.formula is None else self.formula


class Call:
    """`conditions` keep other contents of the array on this call's path, and every product linear."""

    def __init__(self, graph: Graph, registers: Mapping[int, int], memory: Mapping[int, bytes], held: int) -> None:
        """Where both factors of a product have a formula, the one with the index `held` keeps its value."""
        self._graph, self._held = graph, held
        self._registers = [Shadowed(registers.get(number, 0)) for number in range(32)]
        self._registers[1], self._registers[SP.number] = Shadowed(_CALLER), Shadowed(_STACK)
        self._bytes = {start + at: byte for start, content in memory.items() for at, byte in enumerate(content)}
        self._formulas: dict[int, tuple[Word, int]] = {}
        self.conditions: list[Formula] = []
        self.loaded: list[int] = []
        """The address of each byte that was loaded, in order."""

    def shadow(self, address: int, width: int, formula: Word | None) -> None:
        for at in range(width):
            if formula is None:
                self._formulas.pop(address + at, None)
            else:
                self._formulas[address + at] = (formula, at)

    def steps(self) -> Iterator[int]:
        """The offset of each instruction, before it runs. It ends early at one that has no semantics here."""
        offset: int | None = self._graph.entry
        for _ in range(_MOST_STEPS):
            if offset not in self._graph.instructions:
                return
            assert offset is not None
            yield offset
            offset = self._run(offset, self._graph.instructions[offset])

    def value(self, term: semantics.Value) -> Shadowed:
        return semantics.evaluate(term, Shadowed, self._registers.__getitem__, self._apply)

    def _apply(self, operation: str, a: Shadowed, b: Shadowed) -> Shadowed:
        number = semantics.OPERATIONS[operation](a.number, b.number)
        if operation in ("mul", "mulhu") and a.formula is not None and b.formula is not None:
            a, b = (Shadowed(self._fixed(a)), b) if self._held == 0 else (a, Shadowed(self._fixed(b)))
        if a.formula is None and b.formula is None:
            return Shadowed(number)
        return Shadowed(number, symbolic.OPERATIONS[operation](a.word, b.word))

    def _fixed(self, value: Shadowed) -> int:
        if value.formula is not None:
            self.conditions.append(value.formula == value.number)
        return value.number

    def _run(self, offset: int, instruction: Instruction) -> int | None:
        following, target = offset + instruction.length, self._graph.target(offset)
        result = Shadowed(following)
        if (term := semantics.result(instruction)) is not None:
            result = self.value(term)
        elif semantics.is_load(instruction):
            operation, operand = semantics.extension(instruction)
            loaded = self._load(self._fixed(self.value(semantics.address(instruction))), semantics.width(instruction))
            result = self._apply(operation, loaded, Shadowed(operand))
        elif semantics.is_store(instruction):
            self._store(instruction)
        elif instruction.control is Control.BRANCH:
            return target if self._fixed(self.value(semantics.condition(instruction))) else following
        elif instruction.control in (Control.JUMP, Control.CALL, Control.RETURN):
            following = self._fixed(self.value(semantics.address(instruction))) if target is None else target
        else:
            return None
        if written := semantics.destination(instruction):
            self._registers[written] = result
        return following

    def _load(self, address: int, width: int) -> Shadowed:
        places = range(address, address + width)
        self.loaded += places
        number = int.from_bytes(bytes(self._bytes.get(place, 0) for place in places), "little")
        if not any(place in self._formulas for place in places):
            return Shadowed(number)
        parts = [z3.BitVecVal(0, 8)] * (8 - width)
        for place in reversed(places):
            formula, at = self._formulas.get(place, (symbolic.word(self._bytes.get(place, 0)), 0))
            parts.append(z3.Extract(8 * at + 7, 8 * at, formula))
        return Shadowed(number, z3.Concat(*parts))

    def _store(self, store: Instruction) -> None:
        address, value = self._fixed(self.value(semantics.address(store))), self.value(semantics.sources(store)[1])
        self._bytes.update(enumerate(value.number.to_bytes(8, "little")[: semantics.width(store)], address))
        self.shadow(address, semantics.width(store), value.formula)
