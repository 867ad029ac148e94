"""What the checks ask of a stub's code, answered by the decoder."""

import functools
from dataclasses import dataclass

from rvjdk.riscv.decoder import SP, VL, ZERO, Access, Addressing, decode, length

__all__ = [
    "Access",
    "Addressing",
    "Flow",
    "control_flow",
    "depends_on_vlen",
    "encoding_at",
    "ends_block",
    "is_fault_only_first",
    "is_stop",
    "is_vector",
    "length",
    "memory_access",
    "reads_vl",
    "sets_vtype",
    "spoils_stack_pointer",
]

_ADDRESS_ARITHMETIC = {"add", "addi", "sub", "and", "andi", "andn", "ld"}
_ADDRESS_ARITHMETIC |= {"c.add", "c.addi", "c.addi16sp", "c.mv", "c.ldsp"}


@dataclass(frozen=True)
class Flow:
    """The instructions that can be reached from a stub's entry, as offset and encoding."""

    instructions: dict[int, int]
    leaves_stub: bool
    """Whether it calls or jumps to code elsewhere, or to an address that is only known when it runs."""


def encoding_at(code: bytes, offset: int) -> int:
    return int.from_bytes(code[offset : offset + length(code[offset])], "little")


@functools.cache
def _successors(word: int) -> tuple[int | None, ...]:
    """An unknown instruction, such as a vendor's, is taken to go on to the next."""
    instruction = decode(word)
    return instruction.successors if instruction else (length(word),)


@functools.lru_cache(maxsize=1024)
def control_flow(code: bytes, entry: int = 0) -> Flow:
    found: dict[int, int] = {}
    pending, leaves_stub = [entry], False
    while pending:
        offset = pending.pop()
        if not 0 <= offset < len(code):
            leaves_stub = True
        elif offset not in found:
            found[offset] = encoding_at(code, offset)
            for step in _successors(found[offset]):
                if step is None:
                    leaves_stub = True
                else:
                    pending.append(offset + step)
    return Flow(dict(sorted(found.items())), leaves_stub)


@functools.cache
def ends_block(word: int) -> bool:
    """Whether anything but the next instruction can follow it."""
    return _successors(word) != (length(word),)


def is_stop(word: int) -> bool:
    """Whether it is `csrw time,zero`, the illegal instruction with which HotSpot ends the JVM."""
    return word == 0xC0101073


def is_vector(word: int) -> bool:
    instruction = decode(word)
    return instruction is not None and instruction.form.is_vector


def depends_on_vlen(word: int) -> bool:
    """Whether it may: vlenb is a CSR."""
    instruction = decode(word)
    return instruction is None or instruction.form.is_vector or instruction.register("csr") is not None


def sets_vtype(word: int) -> bool:
    instruction = decode(word)
    return instruction is not None and instruction.sets_vtype


@functools.cache
def spoils_stack_pointer(word: int) -> bool:
    """Whether it sets sp other than by adding, subtracting, masking, or loading 64 bits."""
    instruction = decode(word)
    if instruction is None or instruction.register("rd") != SP:
        return False
    is_constant = instruction.register("rs1") == ZERO and instruction.immediate() is not None
    return is_constant or instruction.mnemonic not in _ADDRESS_ARITHMETIC


def is_fault_only_first(word: int) -> bool:
    instruction = decode(word)
    return instruction is not None and instruction.form.is_fault_only_first


@functools.cache
def reads_vl(word: int) -> bool:
    """Whether it reads the CSR by name, as `csrr` does."""
    instruction = decode(word)
    return instruction is not None and instruction.register("csr") == VL and VL not in instruction.writes()


def memory_access(word: int) -> Access | None:
    """The load or store that an instruction makes, if any."""
    instruction = decode(word)
    return instruction.access if instruction else None
