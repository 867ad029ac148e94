"""From terms to polynomials."""

from collections.abc import Iterator, Sequence

from rvjdk.prover.polynomials import linear
from rvjdk.prover.polynomials.algebra import Algebra, is_slight
from rvjdk.prover.polynomials.polynomial import Atom, Polynomial, collected, number, of_atom
from rvjdk.terms import TRUE, Op, Term
from rvjdk.terms.operations import as_signed

OPAQUE = (Op.REVERSE, Op.CLMUL, Op.LOOKUP, Op.APPLY)
# A longer sum becomes one atom, which keeps a sum of thousands of words from taking quadratic time.
_LONGEST_SUM = 8
_MOST_ADDENDS = 4


class Translation:
    """A word's `value` is its signed or its unsigned reading, whichever needs no carry. An integer's is exact.

    `terms` are all that will be asked about, as `below` gives them.
    """

    def __init__(self, terms: Sequence[Term], assumptions: Sequence[Term]) -> None:
        self.algebra = Algebra()
        self.missed_carries: dict[int, Polynomial] = {}
        """For each comparison that is almost the carry of a sum: its atom, and what is not negative where it is not."""
        self._values: dict[Term, Polynomial] = {}
        self._wide_products = dict(_low_halves(terms))
        self._limits: dict[Term, tuple[int, int]] = {}
        conditions = [one for assumption in assumptions for one in conjuncts(assumption)]
        for condition, holds in [one for one in conditions if not self._limit(*one)]:
            self._assume(condition, holds)
        for term in self._limits:
            self.value(term)

    def value(self, root: Term) -> Polynomial:
        values, pending = self._values, [root]
        while pending:
            term = pending[-1]
            if term in values:
                pending.pop()
            elif missing := [part for part in self._parts(term) if part not in values]:
                pending += missing
            else:
                values[pending.pop()] = self._finished(term, self._translated(term))
        return values[root]

    def unsigned(self, term: Term) -> Polynomial:
        """Of an integer, its value."""
        value = self._values.get(term) or self.value(term)
        if not term.width or self.algebra.bounds(value)[0] >= 0:
            return value
        return self.algebra.remainder(value, 1 << term.width)

    def signed(self, word: Term) -> Polynomial:
        value, half = self.value(word), 1 << word.width - 1
        if self.algebra.bounds(value)[1] < half:
            return value
        return self.algebra.narrowed(value.plus(self.algebra.quotient(value, half), -2 * half), -half, half - 1)

    def _limit(self, condition: Term, holds: bool) -> bool:
        """Notes a comparison with a number. False if the condition is none."""
        if condition.op not in (Op.LT, Op.EQ) or not any(arg.is_constant for arg in condition.args):
            return False
        a, b = condition.args
        term, bound = (b, a.data) if a.is_constant else (a, b.data)
        low, high = self._limits.get(term, (term.low, term.high))
        if condition.op is Op.LT and term is a:
            low, high = (low, min(high, bound - 1)) if holds else (max(low, bound), high)
        elif condition.op is Op.LT:
            low, high = (max(low, bound + 1), high) if holds else (low, min(high, bound))
        elif holds:
            low, high = max(low, bound), min(high, bound)
        elif bound in (low, high):
            low, high = low + (bound == low), high - (bound == high)
        else:
            return False
        self._limits[term] = low, high
        return True

    def _assume(self, condition: Term, holds: bool) -> None:
        if condition.op is Op.EQ and holds:
            self.algebra.learn_zero(self.unsigned(condition.args[0]) - self.unsigned(condition.args[1]))
            return
        if condition.op is Op.LT:
            excess = self.unsigned(condition.args[0]) - self.unsigned(condition.args[1])
            self.algebra.facts.append(-1 - excess if holds else excess)
        self.algebra.learn_zero(self.unsigned(condition) - int(holds))

    def _parts(self, term: Term) -> Sequence[Term]:
        if term in self._wide_products:
            return (self._wide_products[term],)
        return () if term.op in OPAQUE else term.args

    def _finished(self, term: Term, value: Polynomial) -> Polynomial:
        if term in self._limits:
            low, high = self._limits[term]
            if term.width and high >> term.width - 1:
                value = self.algebra.remainder(value, 1 << term.width)
            value = self.algebra.narrowed(value, low, high)
            if low == high:
                self.algebra.learn_zero(value - low)
                return number(low)
        if len(value) > _LONGEST_SUM:
            value = self.algebra.named(value)
        if (index := value.as_atom) is not None:
            atom = self.algebra.atoms[index]
            if atom.origin is None and (atom.low >= 0 or not term.width):
                atom.origin = term
        return value

    def _translated(self, term: Term) -> Polynomial:
        args, values = term.args, self._values
        match term.op:
            case Op.CONSTANT:
                return number(term.data)
            case Op.ADD | Op.SUB:
                total = self._operand(args[0]).plus(self._operand(args[1]), 1 if term.op is Op.ADD else -1)
                return self._wrapped(total, term.width)
            case Op.CONCAT:
                return self._joined(term)
            case Op.EXTRACT:
                return self._field(args[0], term.data, term.width)
            case Op.MUL if term in self._wide_products:
                return self._field(self._wide_products[term], 0, term.width)
            case Op.MUL:
                return self._wrapped(self._product(self._operand(args[0]), self._operand(args[1])), term.width)
            case Op.UNSIGNED:
                return self.unsigned(args[0])
            case Op.SEXT | Op.SIGNED:
                return self.signed(args[0])
            case Op.WRAP:
                return self._wrapped(values[args[0]], term.width)
            case Op.DIV if args[1].is_constant and args[1].data > 0:
                return self.algebra.quotient(values[args[0]], args[1].data)
            case Op.MOD if args[1].is_constant and args[1].data > 0:
                return self.algebra.remainder(values[args[0]], args[1].data)
            case Op.LT:
                return self._is_negative(self.unsigned(args[0]) - self.unsigned(args[1]), args[0].width)
            case Op.EQ:
                excess = self.unsigned(args[0]) - self.unsigned(args[1])
                differs = self._is_negative(excess, args[0].width) + self._is_negative(-excess, args[0].width)
                return self.algebra.narrowed(1 - differs, 0, 1)
            case Op.ITE:
                return self._wrapped(self._choice(self.unsigned(args[0]), values[args[1]], values[args[2]]), term.width)
            case Op.AND | Op.OR | Op.XOR if (found := self._bitwise(term)) is not None:
                return found
        return self.algebra.new(Atom(term.low, term.high, origin=term))

    def _operand(self, term: Term) -> Polynomial:
        return number(as_signed(term.data, term.width)) if term.is_constant and term.width else self._values[term]

    def _product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        return a * b if a.is_constant or b.is_constant else self._factor(a) * self._factor(b)

    def _factor(self, value: Polynomial) -> Polynomial:
        """A multiple of one atom. The low zeros of a shifted factor stay in sight, so its product can be cut there."""
        return value if len(value) == 1 and len(next(iter(value.coefficients))) == 1 else self.algebra.named(value)

    def _choice(self, flag: Polynomial, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        ends = (*self.algebra.bounds(then), *self.algebra.bounds(otherwise))
        return self.algebra.narrowed(otherwise + self._product(flag, then - otherwise), min(ends), max(ends))

    def _fits(self, value: Polynomial, width: int) -> bool:
        low, high = self.algebra.bounds(value)
        return not high >> width if low >= 0 else max(~low, high) >> width - 1 == 0

    def _wrapped(self, value: Polynomial, width: int) -> Polynomial:
        return value if not width or self._fits(value, width) else self.algebra.remainder(value, 1 << width)

    def _joined(self, term: Term) -> Polynomial:
        """The top part may keep its sign, so a left shift of a negative number is a product."""
        *lower, top = term.args
        if len(lower) == 1 and not top.maybe:
            return self.unsigned(lower[0])
        monomials, at = [], 0
        for part in term.args:
            value = self._values[part] if at + part.width == term.width else self.unsigned(part)
            monomials += [(atoms, factor << at) for atoms, factor in value.coefficients.items()]
            at += part.width
        return self._wrapped(collected(monomials), term.width)

    def _field(self, word: Term, start: int, count: int) -> Polynomial:
        upper = self._shifted(word, start)
        if self._fits(upper, count):
            return upper
        return self.algebra.left_by(upper, 1 << count, self._shifted(word, start + count))

    def _shifted(self, word: Term, count: int) -> Polynomial:
        """All cuts within a run of bits that are always clear share one atom."""
        rest = word.maybe >> count
        clear = (rest & -rest).bit_length() - 1 if rest and count else 0
        return self.algebra.quotient(self._values[word], 1 << count + clear) * (1 << clear)

    def _is_negative(self, difference: Polynomial, width: int) -> Polynomial:
        """Where a sum is compared with one of its addends, this is the sum's carry."""
        algebra = self.algebra
        low, high = algebra.bounds(difference)
        if low >= 0 or high < 0:
            return number(int(high < 0))
        radix = 1 << max(width, low.bit_length(), high.bit_length())
        opened, near_miss = difference, None
        for _ in range(_MOST_ADDENDS):
            if (opened := self._opened(opened)).is_constant:
                break
            least, most = algebra.bounds(opened)
            if least >= 0 or most < 0:
                return number(int(most < 0))
            whole, rest = opened.split(radix)
            if whole.is_constant:
                continue
            least, most = algebra.quotient_bounds(rest, radix)
            if least == most:
                return algebra.narrowed(-least - whole, 0, 1)
            if near_miss is None and most - least == 1:
                near_miss = self._slight_excess(rest, most * radix, radix)
        flag = -algebra.quotient(difference, radix)
        if near_miss is not None and not flag.is_constant:
            self.missed_carries[flag.atoms[0]] = near_miss
        return flag

    def _slight_excess(self, value: Polynomial, threshold: int, radix: int) -> Polynomial | None:
        """What is not negative just where `value` is on the side of `threshold` that it barely reaches."""
        low, high = self.algebra.bounds(value)
        if is_slight(high - threshold, radix):
            return value - threshold
        return threshold - 1 - value if is_slight(threshold - 1 - low, radix) else None

    def _opened(self, polynomial: Polynomial) -> Polynomial:
        """With the definition of its latest addend that has one."""
        for index in polynomial.atoms:
            atom, factor = self.algebra.atoms[index], polynomial.coefficients.get((index,))
            if factor in (1, -1) and atom.definition is not None and atom.scale == 1:
                return polynomial.plus(atom.definition - of_atom(index), factor)
        return polynomial

    def _bitwise(self, term: Term) -> Polynomial | None:
        """None unless it does the work of arithmetic."""
        algebra, (first, second) = self.algebra, term.args
        if term.op is Op.XOR and second.is_constant and second.data == (1 << term.width) - 1:
            value = self._values[first]
            return second.data - value if algebra.bounds(value)[0] >= 0 else -1 - value
        for mask, other in ((first, second), (second, first)):
            low, high = algebra.bounds(self._values[mask])
            if term.op is Op.AND and low >= -1 and high <= 0:
                return self._choice(-self._values[mask], self._values[other], number(0))
            if term.op is not Op.AND and low >= 0 and not other.maybe & (1 << high.bit_length()) - 1:
                return self._wrapped(self._values[mask] + self._values[other], term.width)
        a, b = self.unsigned(first), self.unsigned(second)
        if term.op is not Op.AND and not first.maybe & second.maybe:
            return self._wrapped(a + b, term.width)
        if max(algebra.bounds(a)[1], algebra.bounds(b)[1]) > 1:
            return None
        both = number(0) if algebra.is_never_negative(1 - a - b, [linear.NEAR]) else self._product(a, b)
        return algebra.narrowed(both if term.op is Op.AND else a + b - both * (1 if term.op is Op.OR else 2), 0, 1)


def conjuncts(condition: Term) -> Iterator[tuple[Term, bool]]:
    """It holds just if each of these conditions has the truth that comes with it."""
    pending = [(condition, True)]
    while pending:
        term, holds = pending.pop()
        if term.op is Op.XOR and term.args[1] is TRUE:
            pending.append((term.args[0], not holds))
        elif term.op is (Op.AND if holds else Op.OR):
            pending += [(arg, holds) for arg in term.args]
        else:
            yield term, holds


def _low_halves(terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
    """Each product of words whose upper half is also computed, and the product of double width."""
    for term in terms:
        if term.op is Op.EXTRACT and term.args[0].op is Op.MUL and not term.args[0].width % 2:
            wide = term.args[0]
            half = wide.width // 2
            if all(_is_extended(arg, half) for arg in wide.args):
                low = wide.args[0].bits(0, half) * wide.args[1].bits(0, half)
                if low.op is Op.MUL:
                    yield low, wide


def _is_extended(word: Term, width: int) -> bool:
    return word.is_constant or not word.maybe >> width or (word.op is Op.SEXT and word.args[0].width <= width)
