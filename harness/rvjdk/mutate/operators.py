"""The mutants of a stub's code: each instruction removed, or with one bit flipped so that it is another valid one."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rvjdk.riscv import disassembly, isa

OPERATORS = ("opcode", "register", "immediate", "branch condition", "access width", "tail policy", "removal")
_NOPS = {2: 0x0001, 4: 0x00000013}
# The bits that give an instruction's length and major opcode stay.
_FLIPPED = {2: (2, 16), 4: (7, 32)}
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

    def applied_to(self, code: bytes) -> bytes:
        return code[: self.offset] + self.code + code[self.offset + len(self.code) :]


def changes(code: bytes) -> dict[str, list[Change]]:
    """By operator."""
    instructions = {at: word for at, word in isa.control_flow(code).instructions.items() if word not in _NOPS.values()}
    original = disassembly.listing(code)
    found = [
        Change(offset, _NOPS[isa.length(word)].to_bytes(isa.length(word), "little"), "removal", original[offset], "nop")
        for offset, word in instructions.items()
    ]
    for bit in range(2, 32):
        flipped = {o: word ^ 1 << bit for o, word in instructions.items() if bit in range(*_FLIPPED[isa.length(word)])}
        mutated = bytearray(code)
        for offset, word in flipped.items():
            mutated[offset : offset + isa.length(word)] = word.to_bytes(isa.length(word), "little")
        listing = disassembly.listing(bytes(mutated))
        for offset, word in flipped.items():
            before, after = original[offset].strip(), listing.get(offset, "").strip()
            if operator := _operator(instructions[offset], word, before, after):
                found.append(Change(offset, word.to_bytes(isa.length(word), "little"), operator, before, after))
    return {operator: own for operator in OPERATORS if (own := [c for c in found if c.operator == operator])}


def _operator(old: int, new: int, before: str, after: str) -> str | None:
    if _UNFAIR.match(after) or before == after:
        return None
    if old & 0x707F == new & 0x707F == 0x7057 and old ^ new in (1 << 26, 1 << 27):
        # Leaving agnostic elements undisturbed is what a CPU may do anyway.
        return "tail policy" if new > old else None
    accesses = isa.memory_access(old), isa.memory_access(new)
    if accesses[0] and accesses[1] and accesses[0].width != accesses[1].width:
        return "access width"
    is_branch = before.startswith(("beq", "bne", "blt", "bge", "ble", "bgt"))
    is_function = (old ^ new) & (0x7000 if isa.length(old) == 4 else 0xE000)
    if is_branch and is_function:
        return "branch condition"
    registers = [_REGISTER.findall(text.partition(" ")[2]) for text in (before, after)]
    if before.split()[0] != after.split()[0] and (len(registers[0]) == len(registers[1]) or is_function):
        return "opcode"
    return "register" if registers[0] != registers[1] else "immediate"


def shuffled(code: bytes, chooser: random.Random) -> Iterator[Change]:
    """Every mutant once, with each operator as likely as any other while it has some left."""
    pools = [chooser.sample(own, len(own)) for own in changes(code).values()]
    while pools:
        yield chooser.choice(pools).pop()
        pools = list(filter(None, pools))
