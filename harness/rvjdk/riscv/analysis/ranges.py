"""Sets of 64-bit values that are cheap to compute with, and contain every value that a register can have."""

import functools
from typing import NamedTuple

from rvjdk.riscv.analysis.semantics import ONES, OPERATIONS, signed

LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1
# A bound that keeps moving in a loop jumps to the next of these.
_STOPS = (LOWEST, -(1 << 31), -4096, -1, 0, 1, 15, 4096, (1 << 30), (1 << 31) - 1, (1 << 32) - 1, 1 << 40, HIGHEST)


class Range(NamedTuple):
    """The signed values from `low` to `high` that end in `zeros` zero bits, each plus what `base` held at the entry."""

    low: int = LOWEST
    high: int = HIGHEST
    zeros: int = 0
    base: int = 0
    is_from_sp: bool = False
    """Whether it may have been computed from sp."""
    bits: int = ONES
    """Those that may be set. All of them, if it has a base."""

    @property
    def constant(self) -> int | None:
        """As an unsigned word."""
        return self.low & ONES if self.low == self.high and not self.base else None

    @property
    def is_natural(self) -> bool:
        return self.low >= 0 and not self.base

    @property
    def unsigned_high(self) -> int:
        return self.high if self.is_natural else ONES


@functools.lru_cache(maxsize=1 << 12)
def exactly(word: int) -> Range:
    return Range(signed(word), signed(word), _trailing_zeros(word & ONES))


def from_range(values: range, bits: int = ONES) -> Range:
    ends = sorted((values[0], values[-1]))
    return _masked(_between(ends[0], ends[1], min(_trailing_zeros(values[0]), _trailing_zeros(values.step))), bits)


def _masked(values: Range, bits: int) -> Range:
    if bits > HIGHEST:
        return values._replace(bits=bits)
    return _between(max(values.low, 0), min(values.high, bits), values.zeros)._replace(bits=bits)


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 64


def _between(low: int, high: int, zeros: int = 0) -> Range:
    """Any value, if the ends do not fit: the arithmetic wraps."""
    zeros = min(zeros, 64)
    if low < LOWEST or high > HIGHEST:
        low, high = LOWEST, HIGHEST
    return Range(-(-low >> zeros) << zeros, high >> zeros << zeros, zeros)


@functools.lru_cache(maxsize=1 << 14)
def apply(operation: str, a: Range, b: Range) -> Range:
    if a.constant is not None and b.constant is not None:
        found = exactly(OPERATIONS[operation](a.constant, b.constant))
    elif operation == "add" and not (a.base and b.base):
        found = _between(a.low + b.low, a.high + b.high, min(a.zeros, b.zeros))._replace(base=a.base or b.base)
    elif operation == "sub" and b.base in (0, a.base):
        found = _between(a.low - b.high, a.high - b.low, min(a.zeros, b.zeros))._replace(base=a.base - b.base)
    elif operation == "sext" and b.constant == 64:
        found = a
    else:
        found = _of_numbers(operation, Range() if a.base else a, Range() if b.base else b)
    return found._replace(is_from_sp=True) if a.is_from_sp or b.is_from_sp else found


def _of_numbers(operation: str, a: Range, b: Range) -> Range:
    if operation in ("slt", "sltu"):
        return Range(0, 1)
    if operation == "and":
        highs = [side.high for side in (a, b) if side.is_natural]
        found = _between(0 if highs else LOWEST, min(highs, default=HIGHEST), max(a.zeros, b.zeros))
        return _masked(found, a.bits & b.bits)
    if operation in ("or", "xor") and a.is_natural and b.is_natural:
        low = max(a.low, b.low) if operation == "or" else 0
        return _between(low, (1 << max(a.high, b.high).bit_length()) - 1, min(a.zeros, b.zeros))
    if operation == "mul":
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        return _between(min(corners), max(corners), a.zeros + b.zeros)
    if operation == "mulhu":
        return _between(0, a.unsigned_high * b.unsigned_high >> 64)
    if b.constant is not None and operation in ("sll", "srl") and a.bits != ONES:
        return _masked(_shifted(operation, a, b.constant % 64), OPERATIONS[operation](a.bits, b.constant))
    if b.constant is not None and operation in ("sll", "srl", "sra", "sext"):
        return _shifted(operation, a, b.constant % 64)
    return Range()


def _shifted(operation: str, a: Range, amount: int) -> Range:
    if operation == "sext":
        half = 1 << amount - 1
        return a if -half <= a.low <= a.high < half else _between(-half, half - 1, min(a.zeros, amount - 1))
    if operation == "sll":
        return _between(a.low << amount, a.high << amount, a.zeros + amount)
    if operation == "sra" or a.is_natural:
        return _between(a.low >> amount, a.high >> amount, max(a.zeros - amount, 0))
    return _between(0, ONES >> amount)


@functools.lru_cache(maxsize=1 << 12)
def joined(old: Range, new: Range, *, widen: bool = False) -> Range:
    """With `widen`, a chain of joins ends soon."""
    if old == new:
        return old
    is_from_sp = old.is_from_sp or new.is_from_sp
    if old.base != new.base:
        return Range(is_from_sp=is_from_sp)
    low, high = min(old.low, new.low), max(old.high, new.high)
    if widen and low < old.low:
        low = max(stop for stop in _STOPS if stop <= low)
    if widen and high > old.high:
        high = min(stop for stop in _STOPS if stop >= high)
    found = _between(low, high, min(old.zeros, new.zeros))
    return found._replace(base=old.base, is_from_sp=is_from_sp, bits=old.bits if old.bits == new.bits else ONES)


def narrowed(comparison: str, a: Range, b: Range) -> tuple[Range, Range] | None:
    """The operands with which a branch such as `blt` is taken. None if there are none."""
    if a.base or b.base or (comparison.endswith("u") and not (a.is_natural and b.is_natural)):
        return a, b
    if comparison == "beq":
        limits = [(b.low, b.high), (a.low, a.high)]
    elif comparison == "bne":
        limits = [_without(a, b), _without(b, a)]
    elif comparison.startswith("blt"):
        limits = [(LOWEST, b.high - 1), (a.low + 1, HIGHEST)]
    else:
        limits = [(b.low, HIGHEST), (LOWEST, a.high)]
    first, second = (
        _between(max(side.low, low), min(side.high, high), side.zeros)._replace(is_from_sp=side.is_from_sp)
        for side, (low, high) in zip((a, b), limits, strict=True)
    )
    return (first, second) if first.low <= first.high and second.low <= second.high else None


def common(a: Range, b: Range) -> Range | None:
    """For a value that lies in both. None if there is none."""
    if a.base or b.base:
        return a
    found = _between(max(a.low, b.low), min(a.high, b.high), max(a.zeros, b.zeros))
    return found._replace(is_from_sp=a.is_from_sp, bits=a.bits) if found.low <= found.high else None


def _without(values: Range, other: Range) -> tuple[int, int]:
    if other.constant is None:
        return LOWEST, HIGHEST
    return values.low + (values.low == other.low), values.high - (values.high == other.low)
