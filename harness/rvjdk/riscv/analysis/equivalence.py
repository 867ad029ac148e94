"""Proves that a stub does the same on every legal call when one instruction takes the place of another.

The two runs are compared in step. They agree on memory outside the stub's frame, and on every bit that either
version may read later.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import z3

from rvjdk.riscv import isa
from rvjdk.riscv.analysis import frames, invariants, liveness, semantics, symbolic, synonyms
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Contract
from rvjdk.riscv.analysis.liveness import Live
from rvjdk.riscv.analysis.symbolic import Formula, State, Word
from rvjdk.riscv.decoder import SP, VTYPE, Control, File, Instruction, Register

_POLICY_BITS = 0xC0
_NOPS = (0x0001, 0x00000013)
_MOST_HISTORIES = 6


class Proof(NamedTuple):
    """`method` is `unreachable`, `liveness`, `synonym` or `solver`."""

    method: str
    reason: str


class Reach(NamedTuple):
    """How many instructions the solver sees before and after the changed one, and how hard it tries."""

    before: int
    after: int
    effort: int


NEAR = (Reach(0, 0, 100_000), Reach(12, 0, 300_000), Reach(12, 24, 600_000))
FAR = (Reach(0, 0, 100_000), Reach(32, 0, 2_000_000), Reach(128, 0, 5_000_000), Reach(32, 128, 2_000_000))


class Prover:
    def __init__(self, graph: Graph, contract: Contract) -> None:
        self._graph, self._vlen = graph, contract.vlen
        self._facts = invariants.find(graph, contract)
        self._liveness = liveness.Liveness(graph, self._facts, contract)

    def prove(self, offset: int, new: Instruction, reaches: tuple[Reach, ...] = NEAR) -> Proof | None:
        """`new` must be as long as the instruction at `offset`, and one that the CPU has."""
        if self._graph.obstacle or isa.spoils_stack_pointer(new.word):
            return None
        old = self._graph.instructions[offset]
        if offset not in self._facts:
            is_plain = not new.form.is_fault_only_first
            return Proof("unreachable", "no legal call gets to this instruction") if is_plain else None
        if reason := self._by_liveness(offset, old, new):
            return Proof("liveness", reason)
        if reason := synonyms.reason(old, new, self._facts[offset], self._vlen):
            return Proof("synonym", reason)
        if not _are_comparable(old, new):
            return None
        for reach in reaches:
            window = self._window(offset, reach.after)
            if reach.after and len(window) == 1:
                continue
            live = self._liveness.after(window[-1], {offset: new})
            paths = self._graph.histories(offset, reach.before, _MOST_HISTORIES)
            legal = (path for path in paths if all(at in self._facts for at in path))
            if all(symbolic.is_impossible(self._differ(path, window, new, live), reach.effort) for path in legal):
                return Proof("solver", _reason(old, window))
        return None

    def _by_liveness(self, offset: int, old: Instruction, new: Instruction) -> str:
        if old.sets_vtype and new.sets_vtype and not (old.word ^ new.word) & ~(_POLICY_BITS << 20):
            return self._of_policies(offset, old, new)
        if old.form.is_vector and not old.sets_vtype and new.word in _NOPS:
            writes = [operand.register.file for operand in old.register_operands if operand.is_written]
            is_dead = writes == [File.V] and not self._liveness.is_vector_result_read(offset)
            # Saturating arithmetic also sets vxsat, which only a CSR instruction could see.
            reads_csr = any(other.register("csr") for other in self._graph.instructions.values())
            return "nothing reads the vector register that it writes" if is_dead and not reads_csr else ""
        if semantics.is_store(old):
            return self._of_spill(offset, old, new)
        if semantics.result(new) is None or (semantics.result(old) is None and not semantics.is_load(old)):
            return ""
        live = self._liveness.after(offset, {offset: new})
        written = sorted({semantics.destination(old), semantics.destination(new)} - {0})
        if any(live.bits[number] for number in written):
            return ""
        return f"nothing reads {' or '.join(str(Register(File.X, number)) for number in written) or 'its result'}"

    def _of_spill(self, offset: int, old: Instruction, new: Instruction) -> str:
        start, facts = frames.place_of(old, self._facts[offset]), self._facts[offset]
        is_same_store = semantics.is_store(new) and frames.place_of(new, facts) == start
        if is_same_store and semantics.sources(new)[1] == semantics.sources(old)[1]:
            kept = semantics.width(new)
        elif new.word in _NOPS:
            kept = 0
        else:
            return ""
        if start is None or kept >= semantics.width(old):
            return ""
        dropped = range(start + kept, start + semantics.width(old))
        is_dead = frames.are_unread(dropped, self._graph, self._facts, self._liveness)
        return "nothing uses the bytes of the frame that it no longer writes" if is_dead else ""

    def _of_policies(self, offset: int, old: Instruction, new: Instruction) -> str:
        before, after = invariants.legal_vtype(old), invariants.legal_vtype(new)
        if before is None or after is None:
            return ""
        frees_tails = after.is_tail_agnostic and not before.is_tail_agnostic
        frees_inactive = after.is_mask_agnostic and not before.is_mask_agnostic
        for at in self._under_vtype_of(offset):
            instruction = self._graph.instructions[at]
            if at in self._graph.departures or instruction.register("csr") == VTYPE:
                return ""
            if frees_tails and self._liveness.is_vector_result_read(at, only_its_tail=True):
                return ""
            if frees_inactive and instruction.is_masked and self._liveness.is_vector_result_read(at):
                return ""
        return "nothing reads an element that the new policy leaves open"

    def _under_vtype_of(self, offset: int) -> Iterator[int]:
        pending, seen = list(self._graph.successors[offset]), set[int]()
        while pending:
            at = pending.pop()
            if at not in seen and at in self._facts and not self._graph.instructions[at].sets_vtype:
                seen.add(at)
                pending += self._graph.successors[at]
                yield at

    def _window(self, offset: int, most: int) -> list[int]:
        """The instruction and those that follow it in a straight line."""
        window = [offset]
        while len(window) <= most and self._goes_straight_on(window[-1]):
            following = self._graph.successors[window[-1]][0]
            if not self._goes_straight_on(following):
                break
            window.append(following)
        return window

    def _goes_straight_on(self, offset: int) -> bool:
        return self._graph.instructions[offset].control is Control.NEXT and offset not in self._graph.departures

    def _at_end_of(self, path: tuple[int, ...]) -> State:
        state = State(self._facts[path[0]], self._vlen)
        for at, following in itertools.pairwise(path):
            instruction = self._graph.instructions[at]
            if instruction.control is Control.BRANCH and len(self._graph.successors[at]) == 2:
                is_taken = following == self._graph.target(at)
                state.known.append(state.value(semantics.condition(instruction)) == int(is_taken))
            state.run(instruction, symbolic.unknown(), self._facts[at])
            state.assume(self._facts[following], [semantics.destination(instruction)])
        if len(path) > 1:
            state.assume(self._facts[path[-1]], range(1, 32))
        return state

    def _differ(self, path: tuple[int, ...], window: list[int], new: Instruction, live: Live) -> list[Formula]:
        """True together only if, after this path, the two versions do something different within the window."""
        original = self._at_end_of(path)
        mutant, same = original.copy(), list[Formula]()
        for at in window:
            old = self._graph.instructions[at]
            own, outside = new if at == window[0] else old, symbolic.unknown()
            same += self._same_effects(at, old, original, own, mutant)
            original.run(old, outside, self._facts[at])
            mutant.run(own, outside)
            if self._goes_straight_on(at):
                original.assume(self._facts[at + old.length], [semantics.destination(old)])
            if {semantics.destination(old), semantics.destination(own)}.intersection(liveness.ALWAYS_LIVE):
                same += _safe_for_signals(original, mutant)
        for bits, a, b in zip(live.bits, original.registers, mutant.registers, strict=True):
            if bits and a is not b:
                same.append((a ^ b) & bits == 0)
        if live.settings:
            same += [original.vl == mutant.vl, original.vtype == mutant.vtype]
        return [*original.known, z3.Not(z3.And(*same))]

    def _same_effects(
        self, at: int, old: Instruction, original: State, new: Instruction, mutant: State
    ) -> list[Formula]:
        """For all but what they write to integer registers, vl and vtype."""
        if old.control is not Control.NEXT:
            return [self._next_place(at, old, original) == self._next_place(at, new, mutant)]
        if semantics.result(new) is not None:
            return []
        if new.sets_vtype:
            keeps_vl = invariants.wanted_length(new) is None
            return [original.vtype == mutant.vtype] if keeps_vl else []
        if semantics.is_load(new) or semantics.is_store(new):
            same = [original.value(semantics.address(old)) == mutant.value(semantics.address(new))]
            if semantics.is_store(new):
                difference = original.value(semantics.sources(old)[1]) ^ mutant.value(semantics.sources(new)[1])
                same.append(difference & (1 << 8 * semantics.width(new)) - 1 == 0)
            return same
        same = [original.registers[number] == mutant.registers[number] for number in semantics.integer_reads(old)]
        if old.uses_vtype or old.register("csr"):
            same += [original.vl == mutant.vl, original.vtype == mutant.vtype]
        return same

    def _next_place(self, at: int, instruction: Instruction, state: State) -> Word:
        def past_nops(offset: int) -> Word:
            code, own = self._graph.code, range(at, at + instruction.length)
            while 0 <= offset < len(code) and offset not in own and isa.encoding_at(code, offset) in _NOPS:
                offset += isa.length(code[offset])
            return symbolic.word(offset)

        following, distance = past_nops(at + instruction.length), instruction.immediate("target")
        if instruction.control is Control.NEXT:
            return following
        if distance is None:
            return state.value(semantics.address(instruction))
        if instruction.control is not Control.BRANCH:
            return past_nops(at + distance)
        return z3.If(state.value(semantics.condition(instruction)) == 1, past_nops(at + distance), following)


def _is_indirect(instruction: Instruction) -> bool:
    return instruction.control is not Control.NEXT and instruction.immediate("target") is None


def _are_comparable(old: Instruction, new: Instruction) -> bool:
    """Whether `_same_effects` knows all that both do, and the new one can trap only where the old one does."""
    is_arithmetic = semantics.result(new) is not None
    if Control.TRAP in (old.control, new.control) or old.control is Control.CALL:
        return False
    if old.control is not Control.NEXT:
        return (is_arithmetic or new.control is not Control.NEXT) and _is_indirect(old) == _is_indirect(new)
    if old.sets_vtype and new.sets_vtype:
        return invariants.legal_vtype(new) is not None and invariants.wanted_length(new) is not None
    if semantics.is_load(old) and semantics.is_load(new):
        return semantics.width(new) <= semantics.width(old)
    if semantics.is_store(old) and semantics.is_store(new):
        return semantics.width(new) == semantics.width(old)
    return is_arithmetic and (semantics.result(old) is not None or semantics.is_load(old) or old.sets_vtype)


def _safe_for_signals(original: State, mutant: State) -> list[Formula]:
    """A frame may stay a little larger for a while."""
    lower = original.registers[SP.number] - mutant.registers[SP.number]
    others = [number for number in liveness.ALWAYS_LIVE if number != SP.number]
    return [lower & ~0x7F0 == 0, *(original.registers[number] == mutant.registers[number] for number in others)]


def _reason(old: Instruction, window: list[int]) -> str:
    if old.control is not Control.NEXT:
        return "it goes on at the same place"
    if len(window) == 1:
        return "it gives the same value in every bit that is read"
    return f"the code from {window[0]:+#x} to {window[-1]:+#x} computes the same live values and stores"
