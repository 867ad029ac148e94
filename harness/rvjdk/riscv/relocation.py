"""Whether two pieces of generated code differ only in the addresses that they hold."""

from rvjdk.riscv import isa
from rvjdk.riscv.decoder import Instruction, Register, decode

_UPPER_BITS = ("lui", "c.lui", "auipc")
_BUILDS_ON_THEM = ("addi", "addiw", "slli", "add", "c.addi", "c.addiw", "c.slli", "c.add", "c.mv")


def is_only_moved(old: bytes, new: bytes, entry: int = 0) -> bool:
    """A constant that is built like an address counts as one. Data is not compared."""
    before, after = (isa.control_flow(code, entry).instructions for code in (old, new))
    if before.keys() != after.keys():
        return False
    addresses: set[Register | None] = set()
    for offset, word in before.items():
        ours, theirs = decode(word), decode(after[offset])
        if ours is None or theirs is None:
            if word != after[offset]:
                return False
            continue
        uses_address = ours.mnemonic in _UPPER_BITS or ours.register("rs1") in addresses
        may_differ = uses_address or _leaves(ours, offset, len(old))
        if word != after[offset] and not (may_differ and _same_but_for_numbers(ours, theirs)):
            return False
        addresses.discard(ours.register("rd"))
        if ours.mnemonic in _UPPER_BITS or (uses_address and ours.mnemonic in _BUILDS_ON_THEM):
            addresses.add(ours.register("rd"))
    return True


def _leaves(instruction: Instruction, offset: int, size: int) -> bool:
    return any(step is not None and not 0 <= offset + step < size for step in instruction.successors)


def _same_but_for_numbers(ours: Instruction, theirs: Instruction) -> bool:
    return (ours.mnemonic, ours.register_operands) == (theirs.mnemonic, theirs.register_operands)
