"""Just enough RISC-V decoding to follow a stub's control flow and find its loads and stores."""

import enum
from dataclasses import dataclass


class Addressing(enum.IntEnum):
    SCALAR = 0
    UNIT_STRIDE = 1
    STRIDED = 2
    INDEXED = 3
    WHOLE_REGISTER = 4


@dataclass(frozen=True)
class Access:
    """`width` is in bytes, and for an indexed access is that of an index. `second` holds the stride or indices."""

    is_store: bool
    addressing: Addressing
    width: int
    base: int
    second: int = 0
    displacement: int = 0
    masked: bool = False


@dataclass(frozen=True)
class Flow:
    """The instructions that can be reached from a stub's entry, as offset and encoding."""

    instructions: dict[int, int]
    leaves_stub: bool
    """Whether it calls or jumps to code elsewhere, or to an address that is only known when it runs."""


def length(encoding: int) -> int:
    return 4 if encoding & 3 == 3 else 2


def encoding_at(code: bytes, offset: int) -> int:
    return int.from_bytes(code[offset : offset + length(code[offset])], "little")


def _bits(value: int, high: int, low: int) -> int:
    return value >> low & (1 << high - low + 1) - 1


def _gather(value: int, fields: list[tuple[int, int, int]], sign_bit: int | None = None) -> int:
    """An immediate, from (high bit, low bit, position in the immediate) fields."""
    result = sum(_bits(value, high, low) << position for high, low, position in fields)
    return result if sign_bit is None else result - (result >> sign_bit << sign_bit + 1)


_BRANCH = [(31, 31, 12), (7, 7, 11), (30, 25, 5), (11, 8, 1)]
_JAL = [(31, 31, 20), (19, 12, 12), (20, 20, 11), (30, 21, 1)]
_C_BRANCH = [(12, 12, 8), (6, 5, 6), (2, 2, 5), (11, 10, 3), (4, 3, 1)]
_C_JUMP = [(12, 12, 11), (8, 8, 10), (10, 9, 8), (6, 6, 7), (7, 7, 6), (2, 2, 5), (11, 11, 4), (5, 3, 1)]
_RETURNS = (0x8082, 0x00008067)
# c.unimp, unimp, c.ebreak, ebreak, and the write to the read-only `time` CSR that HotSpot's stop() emits.
_TRAPS = (0x0000, 0xC0001073, 0x9002, 0x00100073, 0xC0101073)


def _successors(word: int) -> list[int | None]:
    """Where an instruction may go, relative to itself. None is an address held in a register."""
    following = length(word)
    if word in _RETURNS or word in _TRAPS:
        return []
    if following == 4:
        opcode, links = word & 0x7F, _bits(word, 11, 7) != 0
        if opcode == 0x63:
            return [following, _gather(word, _BRANCH, 12)]
        if opcode in (0x6F, 0x67):
            return [_gather(word, _JAL, 20) if opcode == 0x6F else None, *([following] if links else [])]
    elif word & 0xE003 == 0xA001:
        return [_gather(word, _C_JUMP, 11)]
    elif word & 0xC003 == 0xC001:
        return [following, _gather(word, _C_BRANCH, 8)]
    elif word & 0xE07F == 0x8002:
        return [None, *([following] if word & 0x1000 else [])]
    return [following]


def control_flow(code: bytes) -> Flow:
    found: dict[int, int] = {}
    pending, leaves_stub = [0], False
    while pending:
        offset = pending.pop()
        if not 0 <= offset < len(code):
            leaves_stub = True
        elif offset not in found:
            found[offset] = encoding_at(code, offset)
            pending += [-1 if step is None else offset + step for step in _successors(found[offset])]
    return Flow(dict(sorted(found.items())), leaves_stub)


def is_vector(word: int) -> bool:
    return word & 0x7F in (0x57, 0x77) or (word & 0x7F in (0x07, 0x27) and _bits(word, 14, 12) in (0, 5, 6, 7))


def spoils_stack_pointer(word: int) -> bool:
    """Whether it sets sp other than by adding, subtracting, masking, or loading 64 bits."""
    if length(word) == 2:
        # c.li, c.addiw, c.slli and c.lwsp
        return _bits(word, 11, 7) == 2 and word & 0xE003 in (0x4001, 0x2001, 0x0002, 0x4002)
    opcode, function, source = word & 0x7F, _bits(word, 14, 12), _bits(word, 19, 15)
    if _bits(word, 11, 7) != 2:
        return False
    if opcode == 0x57:
        # vsetvl in its three forms; vmv.x.s, vcpop.m and vfirst.m
        return function == 7 or (function, word >> 26) == (2, 0x10)
    if opcode in (0x13, 0x33):
        is_multiply = opcode == 0x33 and word >> 25 == 1
        return function not in (0, 7) or is_multiply or (opcode, source) == (0x13, 0)
    return opcode in (0x17, 0x1B, 0x37, 0x3B) or (opcode == 0x03 and function != 3)


def is_fault_only_first(word: int) -> bool:
    return word & 0x7F == 0x07 and is_vector(word) and (_bits(word, 27, 26), _bits(word, 24, 20)) == (0, 16)


def reads_vl(word: int) -> bool:
    return word & 0xFFFFF07F == 0xC2002073


def memory_access(word: int) -> Access | None:
    """The load or store that an instruction makes, if any."""
    if length(word) == 2:
        return _compressed_access(word)
    opcode, size, base = word & 0x7F, _bits(word, 14, 12), _bits(word, 19, 15)
    is_store = opcode in (0x23, 0x27, 0x2F)
    if opcode in (0x07, 0x27) and size in (0, 5, 6, 7):
        mode, second = _bits(word, 27, 26), _bits(word, 24, 20)
        addressing = (Addressing.UNIT_STRIDE, Addressing.INDEXED, Addressing.STRIDED, Addressing.INDEXED)[mode]
        if mode == 0 and second == 8:
            addressing = Addressing.WHOLE_REGISTER
        return Access(is_store, addressing, 1 << (size & 3), base, second, masked=not _bits(word, 25, 25))
    if opcode not in (0x03, 0x07, 0x23, 0x27, 0x2F):
        return None
    fields = [] if opcode == 0x2F else [(31, 25, 5), (11, 7, 0)] if is_store else [(31, 20, 0)]
    return Access(is_store, Addressing.SCALAR, 1 << (size & 3), base, displacement=_gather(word, fields, 11))


def _compressed_access(word: int) -> Access | None:
    quadrant, function = word & 3, _bits(word, 15, 13)
    base = 8 + _bits(word, 9, 7) if quadrant == 0 else 2
    if quadrant == 0 and function == 4:
        # Zcb: c.lbu, c.lh(u), c.sb and c.sh.
        width = 1 << _bits(word, 10, 10)
        fields = [(5, 5, 1)] + ([(6, 6, 0)] if width == 1 else [])
        return Access(bool(word & 0x800), Addressing.SCALAR, width, base, displacement=_gather(word, fields))
    if quadrant == 1 or function in (0, 4):
        return None
    is_store, width = function > 4, 4 if function & 3 == 2 else 8
    if quadrant == 0:
        fields = [(12, 10, 3), (6, 6, 2), (5, 5, 6)] if width == 4 else [(12, 10, 3), (6, 5, 6)]
    elif is_store:
        fields = [(12, 9, 2), (8, 7, 6)] if width == 4 else [(12, 10, 3), (9, 7, 6)]
    else:
        fields = [(12, 12, 5), (6, 4, 2), (3, 2, 6)] if width == 4 else [(12, 12, 5), (6, 5, 3), (4, 2, 6)]
    return Access(is_store, Addressing.SCALAR, width, base, displacement=_gather(word, fields))
