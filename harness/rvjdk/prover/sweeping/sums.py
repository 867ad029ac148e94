"""Proves two words equal as sums, in whatever order, and with sums in place of bitwise operations.

Their difference is kept as a sum of multiples of monomials. One term after another is replaced by its definition, until
nothing is left. XOR and OR are sums too: x ^ y is x + y - 2 * (x & y), and x | y is x + y - (x & y).
"""

from collections.abc import Callable, Iterable

from rvjdk.terms import Op, Term, constant

_Monomial = frozenset[Term]
"""The AND of its words, each zero-extended or cut to the sum's width. The empty one is all ones."""
_Definition = list[tuple[int, tuple[Term, ...]]]
"""Coefficients and monomials."""

_MOST_STEPS, _MOST_MONOMIALS = 150, 100


def are_equal(a: Term, b: Term, rank: Callable[[Term], tuple[bool, int]]) -> bool:
    """False says nothing. The term of the highest rank is replaced first."""
    difference = _Sum(a.width)
    difference.add(1, [a])
    difference.add(-1, [b])
    for _ in range(_MOST_STEPS):
        if not 0 < len(difference.coefficients) <= _MOST_MONOMIALS:
            break
        terms = sorted({term for monomial in difference.coefficients for term in monomial}, key=rank, reverse=True)
        if not any(map(difference.replace, terms)):
            break
    return not difference.coefficients


class _Sum:
    def __init__(self, width: int) -> None:
        self._width, self._ones = width, (1 << width) - 1
        self.coefficients: dict[_Monomial, int] = {}

    def add(self, coefficient: int, words: Iterable[Term]) -> None:
        mask, unknown = self._ones, []
        for word in words:
            if word.op is Op.CONSTANT:
                mask &= word.data
            else:
                unknown.append(word)
        if not (unknown and mask):
            coefficient, unknown = -coefficient * mask, []
        elif mask != self._ones:
            unknown.append(constant(mask, self._width))
        monomial = frozenset(unknown)
        if total := self.coefficients.pop(monomial, 0) + coefficient & self._ones:
            self.coefficients[monomial] = total

    def replace(self, term: Term) -> bool:
        """Wherever it has a definition. False if that is nowhere."""
        found = []
        for monomial, coefficient in self.coefficients.items():
            if term in monomial:
                # An even coefficient shifts the upper bits out.
                used = self._width + 1 - (coefficient & -coefficient).bit_length()
                definition = _as_bits(term, used) or (_as_number(term, used) if len(monomial) == 1 else [])
                if definition:
                    found.append((monomial, coefficient, definition))
        for monomial, _, _ in found:
            del self.coefficients[monomial]
        for monomial, coefficient, definition in found:
            for factor, words in definition:
                self.add(coefficient * factor, (*(monomial - {term}), *words))
        return bool(found)


def _as_bits(term: Term, used: int) -> _Definition:
    """It holds for each of the `used` low bits on its own, and so also under an AND."""
    args = term.args
    if term.op is Op.AND:
        return [(1, args)]
    if term.op in (Op.OR, Op.XOR):
        return [(1, args[:1]), (1, args[1:]), (-1 if term.op is Op.OR else -2, args)]
    if term.op is Op.EXTRACT and not term.data and term.width >= used:
        return [(1, args)]
    if term.op in (Op.SEXT, Op.CONCAT) and args[0].width >= used:
        return [(1, args[:1])]
    return []


def _as_number(term: Term, used: int) -> _Definition:
    """It holds modulo 2 ** used."""
    args, may_wrap = term.args, term.width >= used
    if term.op is Op.ADD and (may_wrap or not args[0].high + args[1].high >> term.width):
        return [(1, args[:1]), (1, args[1:])]
    if term.op is Op.SUB and may_wrap:
        return [(1, args[:1]), (-1, args[1:])]
    if term.op is Op.MUL and may_wrap and args[1].is_constant:
        return [(args[1].data, args[:1])]
    parts: _Definition = []
    if term.op is Op.CONCAT:
        start = 0
        for part in args:
            parts.append((1 << start, (part,)))
            start += part.width
    return parts
