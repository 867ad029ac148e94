"""The graph of terms. Each way to make one folds constants, and applies the few rules that machine code calls for."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, NoReturn

from rvjdk.terms.operations import Op, as_signed, carryless_product, reversed_bits, runs_of

# With more runs than this, a mask is better left as an AND than taken apart.
_MOST_RUNS = 9
_numbers = itertools.count()
_made: dict[tuple[object, ...], Term] = {}
_constants: dict[tuple[int, int], Term] = {}


class Term:
    """It lies from `low` to `high`, and a word has no bit outside `maybe`. `id` is above those of its arguments.

    Operators take a term of the same width, or a number. Words shift and compare as unsigned numbers.
    """

    __slots__ = ("args", "data", "high", "id", "is_constant", "low", "maybe", "op", "width")

    def __init__(self, op: Op, width: int, args: tuple[Term, ...], data: Any, low: int, high: int, maybe: int) -> None:
        self.op, self.width, self.args, self.data = op, width, args, data
        self.low, self.high, self.maybe, self.id = low, high, maybe, next(_numbers)
        self.is_constant = low == high

    def __bool__(self) -> NoReturn:
        raise TypeError("a term is neither true nor false: choose between values with ite()")

    def __repr__(self) -> str:
        shown = [f"#{arg.id}" for arg in self.args] + ([f"{self.data!r:.40}"] if self.data is not None else [])
        return f"#{self.id}:{self.op.name}{self.width or ''}({', '.join(shown)})"

    def like(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return constant(other, self.width)
        if other.width != self.width:
            raise TypeError(f"{_kind(self)} and {_kind(other)} do not go together")
        return other

    def __add__(self, other: Term | int) -> Term:
        return _add(self, self.like(other))

    def __sub__(self, other: Term | int) -> Term:
        return _subtract(self, self.like(other))

    def __rsub__(self, other: int) -> Term:
        return _subtract(self.like(other), self)

    def __neg__(self) -> Term:
        return 0 - self

    def __mul__(self, other: Term | int) -> Term:
        return _multiply(self, self.like(other))

    def __floordiv__(self, other: Term | int) -> Term:
        return _divide(Op.DIV, self, self.like(other))

    def __mod__(self, other: Term | int) -> Term:
        return _divide(Op.MOD, self, self.like(other))

    def __and__(self, other: Term | int) -> Term:
        return _and(_word(self), self.like(other))

    def __or__(self, other: Term | int) -> Term:
        return _or(_word(self), self.like(other))

    def __xor__(self, other: Term | int) -> Term:
        return _xor(_word(self), self.like(other))

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __invert__(self) -> Term:
        return self ^ -1

    def __lshift__(self, count: int) -> Term:
        if not self.width:
            return self * (1 << count)
        if count >= self.width or self.is_constant:
            return constant(self.low << min(count, self.width), self.width)
        return concat([constant(0, count), self.bits(0, self.width - count)]) if count else self

    def __rshift__(self, count: int) -> Term:
        if not self.width:
            return self // (1 << count)
        if count >= self.width or self.is_constant:
            return constant(self.low >> count, self.width)
        return self.bits(count, self.width - count).zext(self.width)

    def __lt__(self, other: Term | int) -> Term:
        return _less(*self._compared(other))

    def __gt__(self, other: Term | int) -> Term:
        return _less(*reversed(self._compared(other)))

    def __le__(self, other: Term | int) -> Term:
        return ~(self > other)

    def __ge__(self, other: Term | int) -> Term:
        return ~(self < other)

    def _compared(self, other: Term | int) -> tuple[Term, Term]:
        if self.width and isinstance(other, int) and other >> self.width:
            return self.unsigned, integer(other)
        return self, self.like(other)

    def equals(self, other: Term | int) -> Term:
        return _equal(self, self.like(other))

    def bits(self, start: int, count: int = 1) -> Term:
        if start < 0 or count < 1 or start + count > self.width:
            raise ValueError(f"{_kind(self)} has no bits {start} to {start + count - 1}")
        return _extract(self, start, count)

    def split(self, width: int) -> list[Term]:
        """The least significant part comes first."""
        return [self.bits(start, width) for start in range(0, _word(self).width, width)]

    def zext(self, width: int) -> Term:
        if width == self.width:
            return self
        added = _added_bits(self, width)
        return constant(self.data, width) if self.is_constant else concat([self, constant(0, added)])

    def sext(self, width: int) -> Term:
        if width == self.width or not self.maybe >> _word(self).width - 1:
            return self.zext(width)
        _added_bits(self, width)
        if self.is_constant:
            return constant(as_signed(self.data, self.width), width)
        return node(Op.SEXT, width, self.args if self.op is Op.SEXT else (self,), maybe=self.maybe | -1 << self.width)

    def sra(self, count: int) -> Term:
        count = min(count, self.width - 1)
        return self.bits(count, self.width - count).sext(self.width)

    def rotr(self, count: int) -> Term:
        count %= _word(self).width
        return concat([self.bits(count, self.width - count), self.bits(0, count)]) if count else self

    def rotl(self, count: int) -> Term:
        return self.rotr(-count)

    def reverse_bytes(self) -> Term:
        return concat(self.split(8)[::-1])

    def reverse_bits(self) -> Term:
        if _word(self).is_constant:
            return constant(reversed_bits(self.data, self.width), self.width)
        if self.op is Op.REVERSE:
            return self.args[0]
        return node(Op.REVERSE, self.width, (self,), maybe=reversed_bits(self.maybe, self.width))

    def clmul(self, other: Term | int) -> Term:
        a, b = _ordered(_word(self), self.like(other))
        if a.is_constant or not a.maybe or not b.maybe:
            return constant(carryless_product(a.maybe, b.maybe), a.width)
        return node(Op.CLMUL, a.width, (a, b), maybe=(1 << a.maybe.bit_length() + b.maybe.bit_length() - 1) - 1)

    @property
    def unsigned(self) -> Term:
        if _word(self).op is Op.WRAP and self.args[0].low >= 0 and not self.args[0].high >> self.width:
            return self.args[0]
        if self.op is Op.CONCAT and len(self.args) == 2 and not self.args[1].maybe:
            return self.args[0].unsigned
        return node(Op.UNSIGNED, 0, (self,), None, self.low, self.high)

    @property
    def signed(self) -> Term:
        half = 1 << _word(self).width - 1
        if self.high < half:
            return self.unsigned
        if self.op is Op.SEXT:
            return self.args[0].signed
        if self.op is Op.WRAP and -half <= self.args[0].low and self.args[0].high < half:
            return self.args[0]
        if self.low >= half:
            return node(Op.SIGNED, 0, (self,), None, self.low - 2 * half, self.high - 2 * half)
        return node(Op.SIGNED, 0, (self,), None, -half, half - 1)

    def wrap(self, width: int) -> Term:
        """An integer's low bits, as a word."""
        if self.width:
            raise TypeError(f"wrap() is for an integer, not {_kind(self)}: use bits(), zext() or sext()")
        if self.is_constant:
            return constant(self.data, width)
        if self.op in (Op.UNSIGNED, Op.SIGNED):
            word = self.args[0]
            if width <= word.width:
                return word.bits(0, width)
            return word.zext(width) if self.op is Op.UNSIGNED else word.sext(width)
        return _ranged(Op.WRAP, width, (self,), self.low, self.high)


def constant(value: int, width: int) -> Term:
    if width:
        value &= (1 << width) - 1
    if (found := _constants.get((width, value))) is None:
        found = _constants[width, value] = Term(Op.CONSTANT, width, (), value, value, value, value)
    return found


def integer(value: int) -> Term:
    return constant(value, 0)


FALSE, TRUE = constant(0, 1), constant(1, 1)


def concat(parts: Iterable[Term]) -> Term:
    """The least significant part comes first."""
    joined: list[Term] = []
    for whole in parts:
        for part in whole.args if whole.op is Op.CONCAT else (_word(whole),):
            if joined and (both := _adjacent(joined[-1], part)) is not None:
                joined[-1] = both
            else:
                joined.append(part)
    if len(joined) == 1:
        return joined[0]
    width = low = high = maybe = 0
    for part in joined:
        low, high, maybe = low | part.low << width, high | part.high << width, maybe | part.maybe << width
        width += part.width
    return node(Op.CONCAT, width, tuple(joined), None, low, high, maybe)


def ite(condition: Term, then: Term, otherwise: Term | int) -> Term:
    condition, otherwise = TRUE.like(condition), then.like(otherwise)
    if condition.is_constant or then is otherwise:
        return otherwise if condition is FALSE else then
    if condition.op is Op.XOR and condition.args[1] is TRUE:
        return ite(condition.args[0], otherwise, then)
    if then.width and then.is_constant and otherwise.is_constant and {then.data, otherwise.data} == {0, 1}:
        return (condition if then.data else ~condition).zext(then.width)
    low, high = min(then.low, otherwise.low), max(then.high, otherwise.high)
    return node(Op.ITE, then.width, (condition, then, otherwise), None, low, high, then.maybe | otherwise.maybe)


def next_id() -> int:
    """Every term made from now on has a higher `id`, and every earlier one a lower."""
    return next(_numbers)


def forget_all() -> None:
    """Frees the memory. An earlier term other than a constant must not meet a later one, or two would be equal."""
    _made.clear()


def node(
    op: Op, width: int, args: tuple[Term, ...], data: Any = None, low: int = 0, high: int = -1, maybe: int = -1
) -> Term:
    """With no rule applied. For a word, the default bounds are those of its width."""
    if width:
        ones = (1 << width) - 1
        high = min(high & ones, maybe & ones)
        maybe &= (1 << high.bit_length()) - 1
    if low == high:
        return constant(low, width)
    key = (op, width, args, data) if args else (op, width, data, low, high, maybe)
    if (found := _made.get(key)) is None:
        found = _made[key] = Term(op, width, args, data, low, high, maybe)
    return found


def _ranged(op: Op, width: int, args: tuple[Term, ...], low: int, high: int, zeros: int = 0) -> Term:
    """`low` and `high` bound the exact result, which has `zeros` clear bits at its low end."""
    if width and low >> width != high >> width:
        low, high = 0, -1
    return node(op, width, args, None, low % (1 << width) if width else low, high, -1 << zeros)


def _kind(term: Term) -> str:
    return f"a word of {term.width} bits" if term.width else "an integer"


def _word(term: Term) -> Term:
    if not term.width:
        raise TypeError("an integer has no bits: make a word of it with wrap()")
    return term


def _added_bits(term: Term, width: int) -> int:
    if width < _word(term).width:
        raise ValueError(f"{_kind(term)} cannot be extended to {width}")
    return width - term.width


def _ordered(a: Term, b: Term) -> tuple[Term, Term]:
    """A constant comes second."""
    return (b, a) if a.is_constant or (not b.is_constant and b.id < a.id) else (a, b)


def _low_zeros(term: Term) -> int:
    return (term.maybe & -term.maybe).bit_length() - 1 if term.width else 0


def _adjacent(low: Term, high: Term) -> Term | None:
    if low.is_constant and high.is_constant:
        return constant(low.data | high.data << low.width, low.width + high.width)
    if low.op is high.op is Op.EXTRACT and low.args[0] is high.args[0] and low.data + low.width == high.data:
        return _extract(low.args[0], low.data, low.width + high.width)
    return None


def _extract(word: Term, start: int, count: int) -> Term:
    if count == word.width:
        return word
    op, maybe = word.op, word.maybe >> start & (1 << count) - 1
    if op is Op.CONSTANT or not maybe:
        return constant(maybe, count)
    if op is Op.EXTRACT:
        return _extract(word.args[0], word.data + start, count)
    if op is Op.CONCAT:
        parts, at = [], 0
        for part in word.args:
            first, end = max(start, at), min(start + count, at + part.width)
            if first < end:
                parts.append(_extract(part, first - at, end - first))
            at += part.width
        return parts[0] if len(parts) == 1 else concat(parts)
    if op is Op.SEXT:
        inner = word.args[0]
        first = min(start, inner.width - 1)
        return _extract(inner, first, min(count, inner.width - first)).sext(count)
    if word.high >> start + count:
        return node(Op.EXTRACT, count, (word,), start, maybe=maybe)
    return node(Op.EXTRACT, count, (word,), start, word.low >> start, word.high >> start, maybe)


def _pieced(a: Term, b: Term, from_b: int) -> Term | None:
    """The bits of `b` that `from_b` has, and the others of `a`. None if that takes too many pieces."""
    if len(runs := runs_of(from_b)) > _MOST_RUNS:
        return None
    parts, at = [], 0
    for start, count in runs:
        if start > at:
            parts.append(_extract(a, at, start - at))
        parts.append(_extract(b, start, count))
        at = start + count
    return concat([*parts, _extract(a, at, a.width - at)] if at < a.width else parts)


def _disjoint(a: Term, b: Term) -> Term | None:
    """Their sum, OR and XOR, if no bit can be set in both."""
    if not a.width or a.maybe & b.maybe:
        return None
    pieced = _pieced(a, b, b.maybe)
    return node(Op.OR, a.width, (a, b), maybe=a.maybe | b.maybe) if pieced is None else pieced


def _and(a: Term, b: Term) -> Term:
    a, b = _ordered(a, b)
    if a.is_constant or not a.maybe & b.maybe:
        return constant(a.maybe & b.maybe, a.width)
    if a is b or (b.is_constant and not a.maybe & ~b.data):
        return a
    if b.is_constant and (pieced := _pieced(constant(0, a.width), a, b.data)) is not None:
        return pieced
    for mask, other in ((a, b), (b, a)):
        if mask.op is Op.SEXT and mask.args[0].width == 1:
            return ite(mask.args[0], other, 0)
    return node(Op.AND, a.width, (a, b), None, 0, min(a.high, b.high), a.maybe & b.maybe)


def _or(a: Term, b: Term) -> Term:
    a, b = _ordered(a, b)
    if a.is_constant or (b.is_constant and not a.maybe & ~b.data):
        return constant(a.maybe | b.maybe, a.width)
    if a is b or not b.maybe:
        return a
    joined = _disjoint(a, b)
    return node(Op.OR, a.width, (a, b), maybe=a.maybe | b.maybe) if joined is None else joined


def _xor(a: Term, b: Term) -> Term:
    a, b = _ordered(a, b)
    if a.is_constant or a is b:
        return constant(a.maybe ^ b.maybe, a.width)
    if not b.maybe:
        return a
    if b.is_constant and a.op is Op.XOR and a.args[1].is_constant:
        return _xor(a.args[0], _xor(a.args[1], b))
    for one, other in ((a, b), (b, a)):
        if one.op is Op.XOR and other in one.args:
            return one.args[one.args[0] is other]
        # How a choice is made with a mask.
        if one.op is Op.ITE and all(not arm.maybe or (arm.op is Op.XOR and other in arm.args) for arm in one.args[1:]):
            return ite(one.args[0], _xor(one.args[1], other), _xor(one.args[2], other))
    joined = _disjoint(a, b)
    return node(Op.XOR, a.width, (a, b), maybe=a.maybe | b.maybe) if joined is None else joined


def _add(a: Term, b: Term) -> Term:
    a, b = _ordered(a, b)
    if b.is_constant:
        if a.is_constant or not b.data:
            return constant(a.data + b.data, a.width) if b.data else a
        if a.op is Op.ADD and a.args[1].is_constant:
            return _add(a.args[0], _add(a.args[1], b))
    elif (joined := _disjoint(a, b)) is not None:
        return joined
    return _ranged(Op.ADD, a.width, (a, b), a.low + b.low, a.high + b.high, min(_low_zeros(a), _low_zeros(b)))


def _subtract(a: Term, b: Term) -> Term:
    if b.is_constant:
        return _add(a, constant(-b.data, a.width))
    if a is b:
        return constant(0, a.width)
    if a.width and not a.maybe and b.maybe == 1:
        return _extract(b, 0, 1).sext(a.width)
    return _ranged(Op.SUB, a.width, (a, b), a.low - b.high, a.high - b.low)


def _multiply(a: Term, b: Term) -> Term:
    a, b = _ordered(a, b)
    if b.is_constant:
        if a.is_constant or not b.data:
            return constant(a.low * b.data, a.width)
        if b.data == 1 or (a.width and b.data.bit_count() == 1):
            return a << b.data.bit_length() - 1 if a.width else a
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return _ranged(Op.MUL, a.width, (a, b), min(corners), max(corners), _low_zeros(a) + _low_zeros(b))


def _divide(op: Op, a: Term, b: Term) -> Term:
    if a.width:
        raise TypeError("only integers divide: take a word's `unsigned` or `signed` first")
    if not b.is_constant or b.data < 0:
        if a.is_constant and b.is_constant:
            return integer(a.data // b.data if op is Op.DIV else a.data % b.data)
        most = max(-a.low, a.high) if op is Op.DIV else max(-b.low, b.high)
        return node(op, 0, (a, b), None, 0 if min(a.low, b.low) >= 0 else -most, most)
    if not b.data:
        return b
    low, high = a.low // b.data, a.high // b.data
    if op is Op.DIV:
        return a if b.data == 1 else node(op, 0, (a, b), None, low, high)
    return a - low * b.data if low == high else node(op, 0, (a, b), None, 0, b.data - 1)


def _narrowed(a: Term, b: Term) -> tuple[Term, Term]:
    """Without the zeros that extend both."""
    if a.width and a.op in (Op.CONCAT, Op.CONSTANT) and b.op in (Op.CONCAT, Op.CONSTANT):
        count = max(one.width - one.args[-1].width if _is_extended(one) else _used_bits(one) for one in (a, b))
        return _extract(a, 0, count), _extract(b, 0, count)
    return a, b


def _is_extended(word: Term) -> bool:
    return word.op is Op.CONCAT and not word.args[-1].maybe


def _used_bits(word: Term) -> int:
    return max(word.data.bit_length(), 1) if word.is_constant else word.width


def _equal(a: Term, b: Term) -> Term:
    if a is b or a.high < b.low or b.high < a.low:
        return TRUE if a is b else FALSE
    a, b = _ordered(*_narrowed(a, b))
    if b.is_constant and a.width:
        if a.width == 1:
            return a if b.data else ~a
        if not b.data and a.op in (Op.XOR, Op.SUB):
            return _equal(*a.args)
    return node(Op.EQ, 1, (a, b))


def _less(a: Term, b: Term) -> Term:
    if a is b or a.low >= b.high or a.high < b.low:
        return TRUE if a.high < b.low else FALSE
    if a.width and not a.maybe:
        return ~_equal(b, a)
    if a.width and b.is_constant and b.data == 1:
        return _equal(a, constant(0, a.width))
    return node(Op.LT, 1, _narrowed(a, b))
