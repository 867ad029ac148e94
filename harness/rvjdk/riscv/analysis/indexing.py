"""A quick test of whether data can decide where a stub reads. Most stubs fail it, and need no closer look."""

import functools
import heapq
from collections.abc import Iterable
from typing import NamedTuple

from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.decoder import Addressing, File, Instruction, RegisterOperand, Vtype, decode

UNKNOWN_VTYPE = -1
_PERMUTATIONS = ("vrgather.vv", "vrgather.vx", "vrgatherei16.vv", "vslidedown.vx")
_WIDEST = Vtype(0b011)
_INTEGER_REGISTERS = (1 << 32) - 1


class _Effect(NamedTuple):
    """Each of the first three is a set of registers: 32 bits for each file."""

    indices: int
    reads: int
    writes: int
    is_load: bool
    keeps_old: bool
    vtype: int


def is_permutation(instruction: Instruction) -> bool:
    """Whether it picks elements of vs2 by indices in a register."""
    return instruction.mnemonic in _PERMUTATIONS


def index_operands(instruction: Instruction) -> list[RegisterOperand]:
    """The registers that decide what a load or a permutation reads."""
    roles: tuple[str, ...] = ()
    if is_permutation(instruction):
        roles = ("rs1", "vs1")
    elif instruction.access and not instruction.access.is_store:
        roles = ("rs1", "vs2") if instruction.access.addressing is Addressing.INDEXED else ("rs1",)
    return [operand for operand in instruction.register_operands if operand.role in roles]


def vtype_after(instruction: Instruction, vtype: int) -> int:
    if not instruction.sets_vtype:
        return vtype
    raw = instruction.immediate("vtype")
    # What becomes of tails and masked elements does not change which registers an operand has.
    return UNKNOWN_VTYPE if raw is None or Vtype(raw).is_reserved else raw & 0x3F


@functools.lru_cache(maxsize=256)
def may_be_steered(code: bytes, entry: int, numbers: frozenset[int]) -> bool:
    """`numbers` are the integer registers that hold data at the entry. What a caller's pointer leads to is data too."""
    graph = Graph(code, entry)
    states = {entry: (sum(1 << number for number in numbers), _INTEGER_REGISTERS, UNKNOWN_VTYPE)}
    pending = [entry] if entry in graph.instructions else []
    while pending:
        offset = heapq.heappop(pending)
        data, given, vtype = states[offset]
        effect = _effect(graph.instructions[offset].word, vtype)
        if data & effect.indices:
            return True
        is_given = given & effect.reads
        data = _after(effect, data, data & effect.reads or (effect.is_load and is_given))
        given = _after(effect, given, is_given)
        for successor in graph.successors[offset]:
            old, new = states.get(successor), (data, given, effect.vtype)
            if old is not None:
                new = (data | old[0], given | old[1], effect.vtype if effect.vtype == old[2] else UNKNOWN_VTYPE)
            if new != old:
                states[successor] = new
                heapq.heappush(pending, successor)
    return False


def _after(effect: _Effect, marked: int, marks_result: int) -> int:
    if marks_result:
        return marked | effect.writes
    return marked if effect.keeps_old else marked & ~effect.writes


@functools.lru_cache(maxsize=1 << 16)
def _effect(word: int, vtype: int) -> _Effect:
    instruction = decode(word)
    assert instruction is not None
    operands, is_unknown = instruction.register_operands, vtype == UNKNOWN_VTYPE
    grouping = _WIDEST if is_unknown else Vtype(vtype)
    return _Effect(
        _bits(index_operands(instruction), grouping),
        _bits((operand for operand in operands if operand.is_read), grouping),
        _bits((operand for operand in operands if operand.is_written), grouping),
        instruction.form.memory is not None,
        instruction.form.is_vector and (is_unknown or instruction.is_masked),
        vtype_after(instruction, vtype),
    )


def _bits(operands: Iterable[RegisterOperand], vtype: Vtype) -> int:
    bits = 0
    for operand in operands:
        file, number = operand.register
        if file is not File.CSR:
            bits |= (1 << (operand.layout.size(vtype) if operand.layout else 1)) - 1 << 32 * file + number
    # The zero register holds nothing.
    return bits & ~1
