"""The mutants of a stub's code: each instruction removed, or with one bit flipped so that it is another valid one."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rvjdk.riscv import decoder, disassembly, isa

OPERATORS = ("opcode", "register", "immediate", "branch condition", "access width", "tail policy", "removal")
_NOPS = {2: 0x0001, 4: 0x00000013}
# The bits that give an instruction's length and major opcode stay.
_FLIPPED = {2: range(2, 16), 4: range(7, 32)}
_REGISTER = re.compile(r"\b(zero|ra|[sgt]p|f?[ast]\d+|v\d+(\.t)?)\b")
# Vendors' instructions and floating point would only show that the CPU refuses them or that they are nonsense here.
_UNFAIR = re.compile(r"\.|unimp|c\.unimp|v?f|vmf|c\.f|\w+\.(th|cv|sf)|(th|cv|sf|vt|cm)\.|ebreak|$")


@dataclass(frozen=True)
class Change:
    """`code` replaces the instruction at `offset`."""

    offset: int
    code: bytes
    operator: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.offset:+#x} {self.before} -> {self.after}"

    @property
    def word(self) -> int:
        return int.from_bytes(self.code, "little")

    def applied_to(self, code: bytes) -> bytes:
        return code[: self.offset] + self.code + code[self.offset + len(self.code) :]


def changes(code: bytes, entry: int = 0) -> dict[str, list[Change]]:
    """By operator."""
    reachable = isa.control_flow(code, entry).instructions
    instructions = {offset: word for offset, word in reachable.items() if word not in _NOPS.values()}
    original, spans = disassembly.listing(code, entry), disassembly.spans(code, entry)
    found = [
        Change(offset, _bytes(_NOPS[isa.length(word)]), "removal", original[offset], "nop")
        for offset, word in instructions.items()
    ]
    for bit in range(2, 32):
        flipped = {at: word ^ 1 << bit for at, word in instructions.items() if bit in _FLIPPED[isa.length(word)]}
        mutated = bytearray(code)
        for offset, word in flipped.items():
            mutated[offset : offset + isa.length(word)] = _bytes(word)
        listing = disassembly.listing_of_spans(bytes(mutated), spans)
        for offset, word in flipped.items():
            before, after = original[offset], listing.get(offset, "")
            if operator := _operator(instructions[offset], word, before, after):
                found.append(Change(offset, _bytes(word), operator, before, after))
    return {operator: own for operator in OPERATORS if (own := [c for c in found if c.operator == operator])}


def _bytes(word: int) -> bytes:
    return word.to_bytes(isa.length(word), "little")


def _operator(old: int, new: int, before: str, after: str) -> str | None:
    if _UNFAIR.match(after) or before == after:
        return None
    old_policies, new_policies = _agnostic_policies(old), _agnostic_policies(new)
    if old_policies is not None and new_policies is not None and old_policies != new_policies:
        # Leaving agnostic elements undisturbed is what a CPU may do anyway.
        return "tail policy" if new_policies > old_policies else None
    old_access, new_access = isa.memory_access(old), isa.memory_access(new)
    if old_access and new_access and old_access.width != new_access.width:
        return "access width"
    has_other_funct3 = decoder.funct3(old) != decoder.funct3(new)
    if _is_branch(old) and has_other_funct3:
        return "branch condition"
    old_registers, new_registers = (_REGISTER.findall(text.partition(" ")[2]) for text in (before, after))
    if before.split()[0] != after.split()[0] and (len(old_registers) == len(new_registers) or has_other_funct3):
        return "opcode"
    return "register" if old_registers != new_registers else "immediate"


def _agnostic_policies(word: int) -> int | None:
    """How many of the tail and the mask an instruction makes agnostic. None unless it holds a vtype."""
    instruction = decoder.decode(word)
    if instruction is None or (raw := instruction.immediate("vtype")) is None:
        return None
    vtype = decoder.Vtype(raw)
    return [vtype.is_tail_agnostic, vtype.is_mask_agnostic].count(True)


def _is_branch(word: int) -> bool:
    instruction = decoder.decode(word)
    return instruction is not None and instruction.control is decoder.Control.BRANCH


def shuffled(code: bytes, chooser: random.Random, entry: int = 0) -> Iterator[Change]:
    """Every mutant once, with each operator as likely as any other while it has some left."""
    pools = [chooser.sample(own, len(own)) for own in changes(code, entry).values()]
    while pools:
        yield chooser.choice(pools).pop()
        pools = list(filter(None, pools))
