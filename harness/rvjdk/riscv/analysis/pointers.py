"""What a register may hold on the way to a table lookup: a table's address plus an offset, which may come from data."""

import functools
from typing import NamedTuple

from rvjdk.riscv.analysis import ranges
from rvjdk.riscv.analysis.ranges import Range

# HotSpot needs Sv48 or less, and nothing of its own lies in the first MiB.
_ADDRESSES = range(1 << 20, 1 << 48)
_MOST_TABLES = 16
_MASKING = ("and", "or", "xor")


class Value(NamedTuple):
    """One of `tables` plus `offset`, or only `offset` if there are none. In a vector, this holds for each element."""

    offset: Range = Range()
    is_data: bool = False
    tables: frozenset[int] = frozenset()
    loads: frozenset[int] = frozenset()
    """Of a vector of constants: the offsets of the instructions that loaded them."""

    @property
    def is_narrow(self) -> bool:
        return not self.offset.base and self.offset.high - self.offset.low < 1 << 32

    @property
    def number(self) -> Range:
        """All that it can be."""
        if not self.tables:
            return self.offset
        return ranges.apply("add", functools.reduce(ranges.joined, map(ranges.exactly, self.tables)), self.offset)


ZERO = Value(ranges.exactly(0))


@functools.lru_cache(maxsize=1 << 12)
def constant(word: int) -> Value:
    return table_at(word) if word in _ADDRESSES else Value(ranges.exactly(word))


def table_at(*addresses: int) -> Value:
    return Value(ZERO.offset, tables=frozenset(addresses))


@functools.lru_cache(maxsize=1 << 12)
def apply(operation: str, a: Value, b: Value) -> Value:
    is_data, loads = a.is_data or b.is_data, a.loads | b.loads
    if operation == "add" and not a.tables:
        a, b = b, a
    if operation in ("add", "sub") and a.tables and not b.tables:
        offset = ranges.apply(operation, a.offset, b.offset)
        if offset.constant is None:
            return Value(offset, is_data, a.tables, loads)
        return table_at(*(table + offset.low for table in a.tables))
    found = Value(_computed(operation, a.number, b.number), is_data, loads=loads)
    if found.offset.constant is not None:
        return constant(found.offset.constant)
    if operation in _MASKING and not found.is_narrow:
        # So a stub chooses between tables without a branch.
        return found._replace(offset=Range(), tables=a.tables | b.tables)
    return found


def _computed(operation: str, a: Range, b: Range) -> Range:
    if operation == "remu":
        return Range(0, b.high - 1) if b.is_natural and b.low > 0 else Range()
    if operation == "minu":
        high = min(a.unsigned_high, b.unsigned_high)
        return Range(0, high) if high <= ranges.HIGHEST else Range()
    found = ranges.apply(operation, a, b)
    if operation in ("or", "xor") and found.is_natural:
        return found._replace(bits=_possible_bits(a) | _possible_bits(b))
    return found


def _possible_bits(natural: Range) -> int:
    return natural.bits & (1 << natural.high.bit_length()) - 1 >> natural.zeros << natural.zeros


def joined(old: Value, new: Value, *, widen: bool = False) -> Value:
    """With `widen`, a chain of joins ends soon."""
    if old is new or old == new:
        return old
    is_data, loads, tables = old.is_data or new.is_data, old.loads | new.loads, old.tables | new.tables
    if not tables:
        return Value(ranges.joined(old.offset, new.offset, widen=widen), is_data, loads=loads)
    if len(tables) > _MOST_TABLES or (old.tables and not old.is_narrow):
        return Value(Range(), is_data, old.tables, loads)
    if not old.tables or not new.tables:
        return Value(Range(), is_data, tables, loads)
    return Value(ranges.joined(old.offset, new.offset, widen=widen), is_data, tables, loads)
