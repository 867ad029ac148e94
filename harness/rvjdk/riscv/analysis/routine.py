"""All the code that a call of a stub can run: its own, what a computed jump leads to, and its callees."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rvjdk.riscv import isa
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.decoder import Control, Instruction, decode

_NOPS = (0x13, 0x1)
_STOP_SIZE = 12
"""With the address of its message."""
_LONGEST_ADDRESS = 6
"""In instructions, before the jump."""
Areas = Sequence[tuple[int, bytes]]
"""The code that is known, each piece with its offset. The stub's own comes first."""


@dataclass(frozen=True)
class Routine:
    """Offsets count from the start of the stub, which lies at `address`. A callee's may be negative."""

    address: int
    entry: int
    words: Mapping[int, int]
    jumps: Mapping[int, tuple[int, ...]]
    """Where each jump or call through a register can go, unless it is a return."""


def find_routine(address: int, entry: int, areas: Areas, executed: Iterable[int] = ()) -> Routine:
    """`executed` has offsets that ran, which a computed jump may have led to."""
    walk = _Walk(address, areas)
    walk.follow([entry])
    walk.follow([offset for offset in executed if offset not in walk.words] if walk.computed else [])
    everywhere = tuple(sorted(offset for offset in walk.words if 0 <= offset < len(areas[0][1])))
    jumps = walk.jumps | dict.fromkeys(walk.computed, everywhere)
    return Routine(address, entry, dict(sorted(walk.words.items())), jumps)


class _Walk:
    def __init__(self, address: int, areas: Areas) -> None:
        self._address, self._areas = address, areas
        self._labels: set[int] = set()
        self._links: set[int] = set()
        self.words: dict[int, int] = {}
        self.jumps: dict[int, tuple[int, ...]] = {}
        self.computed: set[int] = set()

    def follow(self, roots: list[int]) -> None:
        while roots:
            self._labels.update(roots)
            # Only all direct edges show whether a jump's register can come from elsewhere.
            indirect = list(self._follow_direct(roots))
            roots = [target for offset, jump in indirect for target in self._targets(offset, jump)]

    def _word_at(self, offset: int) -> int | None:
        for start, code in self._areas:
            if 0 <= offset - start < len(code):
                return isa.encoding_at(code, offset - start)
        return None

    def _follow_direct(self, roots: list[int]) -> Iterator[tuple[int, Instruction]]:
        pending = list(roots)
        while pending:
            offset = pending.pop()
            if offset in self.words or (word := self._word_at(offset)) is None:
                continue
            self.words[offset] = word
            if (instruction := decode(word)) is None:
                pending.append(offset + isa.length(word))
                continue
            if instruction.control is Control.CALL:
                self._links.add(semantics.destination(instruction))
            if (distance := instruction.immediate("target")) is not None:
                self._labels.add(offset + distance)
            pending += [offset + step for step in instruction.successors if step is not None]
            if None in instruction.successors or instruction.control is Control.RETURN:
                yield offset, instruction

    def _targets(self, offset: int, jump: Instruction) -> list[int]:
        if (target := self._constant_target(offset, jump)) is not None:
            self.jumps[offset] = (target,)
            return [target]
        is_return = not jump.immediate("offset") and self._links.intersection(semantics.integer_reads(jump))
        if jump.control is not Control.JUMP or is_return:
            return []
        self.computed.add(offset)
        return list(self._rest_of_stub(offset + jump.length))

    def _constant_target(self, offset: int, jump: Instruction) -> int | None:
        block = [offset]
        while len(block) <= _LONGEST_ADDRESS and block[0] not in self._labels:
            before = [at for at in (block[0] - 4, block[0] - 2) if at + isa.length(self.words.get(at, 0)) == block[0]]
            if not (before := [at for at in before if at in self.words]):
                break
            block.insert(0, before[0])
        known: dict[int, int | None] = {0: 0}
        for at in block[:-1]:
            instruction = decode(self.words[at])
            if instruction is None or instruction.control is not Control.NEXT:
                known = {0: 0}
            elif written := semantics.destination(instruction):
                is_auipc = instruction.mnemonic == "auipc"
                term = (
                    self._address + at + (instruction.immediate() or 0) if is_auipc else semantics.result(instruction)
                )
                known[written] = None if term is None else _evaluated(term, known)
        target = _evaluated(semantics.address(jump), known)
        return None if target is None else target - self._address

    def _rest_of_stub(self, offset: int) -> Iterator[int]:
        """HotSpot puts the table of a computed jump after it. Padding is no code, and data ends the table."""
        _, code = self._areas[0]
        while 0 <= offset < len(code) and decode(word := isa.encoding_at(code, offset)):
            if word not in _NOPS and word != 0:
                yield offset
            offset += _STOP_SIZE if isa.is_stop(word) else isa.length(word)


def _evaluated(value: semantics.Value, known: Mapping[int, int | None]) -> int | None:
    def apply(operation: str, a: int | None, b: int | None) -> int | None:
        return None if a is None or b is None else semantics.OPERATIONS[operation](a, b)

    return semantics.evaluate(value, lambda number: number & semantics.ONES, known.get, apply)
