"""What an instruction does with secrets, worked out once for each encoding and setting of the vector unit."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.base.errors import HarnessError
from rvjdk.riscv import latency
from rvjdk.riscv.decoder import Control, Extent, File, Instruction, RegisterOperand, Vtype, decode
from rvjdk.riscv.latency import Promise
from rvjdk.suites.timing.leaks import Sort
from rvjdk.suites.timing.shadow import ones

NO_REGISTER = 64
"""Scalar registers are numbered x0 to x31, then f0 to f31. What is written here is never read."""
# With one register as both sources, these give a constant.
_CANCELLING = ("xor", "sub", "subw", "c.xor", "c.sub", "c.subw", "vxor.vv", "vsub.vv", "vmxor.mm", "vmxnor.mm")
_ACROSS_ELEMENTS = ("vslide", "vfslide", "vrgather", "vcompress", "viota")


class Bytes(NamedTuple):
    """The part of the vector registers that an operand is, as a set of their bytes."""

    start: int
    size: int
    all: int
    width: int
    """Of an element; 0 unless the operand has one for each of vl."""
    field_distance: int
    fields: int


@dataclass(frozen=True, slots=True)
class Effect:
    """`guarded` are the operands that must be public, each with the leak if it is not. The others carry data."""

    instruction: Instruction
    promise: Promise
    guarded: tuple[tuple[int | Bytes, Sort], ...]
    scalars: tuple[int, ...]
    vectors: tuple[Bytes, ...]
    result: int
    vector_result: Bytes | None
    is_lane_wise: bool
    is_masked: bool
    is_permutation: bool


@functools.cache
def instruction_of(word: int) -> Instruction:
    if (instruction := decode(word)) is None:
        raise HarnessError(f"rvjdk does not know the instruction {word:#x}, so it cannot follow secrets through it")
    return instruction


@functools.cache
def changes_vl(word: int) -> bool:
    instruction = instruction_of(word)
    return instruction.form.is_vector and (instruction.form.is_fault_only_first or instruction.sets_vtype)


@functools.lru_cache(maxsize=1 << 16)
def effect_of(word: int, vtype: int, vl: int, vlenb: int) -> Effect:
    instruction = instruction_of(word)
    guarded, scalars, vectors = list[tuple[int | Bytes, Sort]](), list[int](), list[Bytes]()
    result, vector_result = NO_REGISTER, None
    operands = [operand for operand in instruction.register_operands if operand.register.file is not File.CSR]
    sources = [operand.register for operand in operands if operand.is_read and operand.role != "vm"]
    cancels = instruction.mnemonic in _CANCELLING and len(set(sources)) == 1
    for operand in operands:
        place: int | Bytes = 32 * operand.register.file + operand.register.number
        if operand.layout:
            place = _bytes(instruction, operand, Vtype(vtype), vl, vlenb)
        if operand.is_written and isinstance(place, Bytes):
            vector_result = place
        elif operand.is_written and isinstance(place, int):
            result = place or NO_REGISTER
        if operand.is_read and (sort := _sort_if_secret(instruction, operand.role)):
            guarded.append((place, sort))
        elif operand.is_read and not cancels:
            vectors.append(place) if isinstance(place, Bytes) else scalars.append(place)
    widths = {part.width for part in (*vectors, vector_result) if part}
    is_lane_wise = (
        len(widths) == 1
        and 0 not in widths
        and instruction.form.group_elements == 1
        and not instruction.mnemonic.startswith(_ACROSS_ELEMENTS)
    )
    promise = latency.promise(instruction)
    return Effect(
        instruction,
        promise,
        tuple(guarded),
        tuple(scalars),
        tuple(vectors),
        result,
        vector_result,
        is_lane_wise,
        instruction.is_masked,
        bool(latency.control_roles(instruction)),
    )


def _sort_if_secret(instruction: Instruction, role: str) -> Sort | None:
    if instruction.form.control is not Control.NEXT:
        return Sort.BRANCH
    if instruction.sets_vtype:
        return Sort.LENGTH
    if role == "vm":
        return Sort.MASK
    if instruction.access and (role == "rs1" or (instruction.form.is_vector and role in ("rs2", "vs2"))):
        return Sort.ADDRESS
    return Sort.INDEX if role in latency.control_roles(instruction) else None


def _bytes(instruction: Instruction, operand: RegisterOperand, vtype: Vtype, vl: int, vlenb: int) -> Bytes:
    layout = operand.layout
    assert layout is not None
    width = layout.eew(vtype) // 8
    size = {
        Extent.BODY: vl * width,
        Extent.ANY: int(layout.emul(vtype) * vlenb),
        Extent.MASK: (vl + 7) // 8,
        Extent.FIRST: width,
        Extent.FIRST_GROUP: instruction.form.group_elements * width,
        Extent.WHOLE: layout.count * vlenb,
    }[layout.extent]
    start, distance = operand.register.number * vlenb, layout.group_size(vtype) * vlenb
    fields = layout.count if layout.extent is Extent.BODY else 1
    every = sum(ones(size) << start + field * distance for field in range(fields))
    lane = {Extent.BODY: width, Extent.WHOLE: 1}.get(layout.extent, 0)
    return Bytes(start, size, every, lane, distance, fields)
