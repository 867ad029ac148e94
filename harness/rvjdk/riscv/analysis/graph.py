"""A stub's control flow, with the edges of returns from its own subroutines."""

import functools
from collections.abc import Iterator

from rvjdk.base import cache
from rvjdk.riscv import isa
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.analysis.routine import Routine
from rvjdk.riscv.decoder import Control, Instruction, decode


class Graph:
    """`exits` return to the caller. `departures` run code elsewhere, which may read and change anything.

    `obstacle` says why the edges may be incomplete, so that nothing can be proven; it is empty if they are complete.
    """

    def __init__(self, code: bytes, entry: int = 0, routine: Routine | None = None) -> None:
        """With a `routine`, it also has the stub's callees and the targets of its computed jumps."""
        self.code, self.entry, self.obstacle = code, entry, ""
        words = routine.words if routine else isa.control_flow(code, entry).instructions
        self._jumps = routine.jumps if routine else {}
        self.address = routine.address if routine else None
        """That of offset 0, if it is known."""
        self.instructions = {offset: found for offset, word in words.items() if (found := decode(word))}
        if unknown := words.keys() - self.instructions.keys():
            self.obstacle = f"the instruction at {min(unknown):+#x} is unknown"
        self.exits: set[int] = set()
        self.departures: set[int] = set()
        self._returns: dict[int, list[int]] = {}
        for offset, call in self.instructions.items():
            if call.control is Control.CALL and self.target(offset) in self.instructions:
                self._returns.setdefault(semantics.destination(call), []).append(offset + call.length)
        self.successors = {offset: self._after(offset) for offset in self.instructions}
        self.predecessors: dict[int, list[int]] = {offset: [] for offset in self.instructions}
        for offset, successors in self.successors.items():
            for successor in successors:
                self.predecessors[successor].append(offset)

    @functools.cached_property
    def key(self) -> str:
        """The same wherever the code lies, unless that decides what it computes or where it jumps."""
        words = [(offset, instruction.word) for offset, instruction in self.instructions.items()]
        uses_address = bool(self._jumps) or any(one.mnemonic == "auipc" for one in self.instructions.values())
        return cache.key_of(words, self.entry, self._jumps, self.obstacle, self.address if uses_address else None)

    @functools.cached_property
    def depends_on_vlen(self) -> bool:
        return any(isa.depends_on_vlen(instruction.word) for instruction in self.instructions.values())

    def target(self, offset: int) -> int | None:
        """Of a branch, jump or call that has only one."""
        if len(known := self._jumps.get(offset, ())) == 1:
            return known[0]
        distance = self.instructions[offset].immediate("target")
        return None if distance is None else offset + distance

    def _after(self, offset: int) -> list[int]:
        instruction, target = self.instructions[offset], self.target(offset)
        if inside := [place for place in self._jumps.get(offset, ()) if place in self.instructions]:
            return inside
        if instruction.control in (Control.JUMP, Control.RETURN) and target is None:
            return self._after_indirect_jump(offset, instruction)
        if instruction.control is Control.CALL and target in self.instructions:
            assert target is not None
            return [target]
        places = [None if step is None else offset + step for step in instruction.successors]
        if instruction.mnemonic == "ecall" or any(place not in self.instructions for place in places):
            self.departures.add(offset)
        return [place for place in dict.fromkeys(places) if place is not None and place in self.instructions]

    def _after_indirect_jump(self, offset: int, jump: Instruction) -> list[int]:
        link = jump.register("rs1")
        assert link is not None
        if jump.control is Control.RETURN:
            self.exits.add(offset)
        elif link.number not in self._returns or jump.immediate("offset"):
            self.obstacle = f"the jump at {offset:+#x} may go anywhere"
        return [place for place in self._returns.get(link.number, ()) if place in self.instructions]

    def definitions(self, offset: int, register: int) -> Iterator[int]:
        """The instructions whose result the integer register may hold just before `offset`."""
        pending, seen = list(self.predecessors[offset]), set[int]()
        while pending:
            if (at := pending.pop()) in seen:
                continue
            seen.add(at)
            if semantics.destination(self.instructions[at]) == register:
                yield at
            else:
                pending += self.predecessors[at]

    def users(self, offset: int) -> Iterator[int]:
        """The instructions that may read this one's integer result."""
        register, seen = semantics.destination(self.instructions[offset]), set[int]()
        pending = list(self.successors[offset]) if register else []
        while pending:
            if (at := pending.pop()) in seen:
                continue
            seen.add(at)
            if register in semantics.integer_reads(self.instructions[at]):
                yield at
            if semantics.destination(self.instructions[at]) != register:
                pending += self.successors[at]

    def histories(self, offset: int, longest: int, most: int) -> list[tuple[int, ...]]:
        """Paths to `offset`, such that every run that gets there ends with one. At most about `most` of them."""
        done: list[tuple[int, ...]] = []
        growing: list[tuple[int, ...]] = [(offset,)]
        while growing:
            path = growing.pop(0)
            before = self.predecessors[path[0]]
            is_too_many = len(done) + len(growing) + len(before) > most
            if path[0] == self.entry or len(path) > longest or is_too_many or self.departures.intersection(before):
                done.append(path)
            else:
                growing += [(at, *path) for at in before]
        return done
