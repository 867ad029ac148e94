"""Which bytes of a stub's own stack frame no instruction depends on."""

from collections.abc import Mapping

from rvjdk.riscv.analysis import liveness, semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Facts
from rvjdk.riscv.analysis.semantics import Term
from rvjdk.riscv.decoder import SP, File, Instruction, Register


def place_of(access: Instruction, facts: Facts) -> int | None:
    """The address of a scalar load or store, as a distance from sp at the entry; None if that is not known."""
    if not (semantics.is_load(access) or semantics.is_store(access)):
        return None
    address = facts.range_of(semantics.address(access))
    return address.low if address.base == SP.number and address.low == address.high else None


def are_unread(places: range, graph: Graph, facts: Mapping[int, Facts], live: liveness.Liveness) -> bool:
    """It looks at every load in the stub, whether that comes before or after."""
    if places.stop > 0 or graph.departures:
        return False
    for offset, known in facts.items():
        instruction = graph.instructions[offset]
        if not instruction.access or not any(
            known.registers[n].is_from_sp for n in semantics.integer_reads(instruction)
        ):
            continue
        if (start := place_of(instruction, known)) is None:
            return False
        if semantics.is_load(instruction):
            used = _bits_used(instruction, live.after(offset).bits[semantics.destination(instruction)])
            if any(start + at in places and used >> 8 * at & 0xFF for at in range(semantics.width(instruction))):
                return False
    return True


def _bits_used(load: Instruction, wanted: int) -> int:
    (operation, operand), bits = semantics.extension(load), [0] * 32
    liveness.demand(Term(operation, Register(File.X, 1), operand), wanted, bits)
    return bits[1]
