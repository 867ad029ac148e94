"""The integer unknowns that forms are made of, and what is known of each: its range, its low bits, its residue."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rvjdk.prover.residues.forms import (
    ONE,
    ZERO,
    Form,
    Monomial,
    Polynomial,
    combined,
    common_twos,
    form_of,
    lowest_terms,
    product,
)

_MOST_SIGNS, _MOST_PRODUCTS = 4, 1024
Range = tuple[int, int]
"""The lowest and the highest."""


class _Remainder(NamedTuple):
    """The atom is congruent to `dividend` modulo 2 to the `bits`."""

    dividend: Form
    bits: int


class _Sign(NamedTuple):
    """The atom is 1 if `form` is negative, and else 0. `needed` has itself, and the signs that `form` depends on."""

    form: Form
    needed: frozenset[int]


class _Fact(NamedTuple):
    form: Form
    low: int
    high: int


class Atoms:
    """Each is a function of the goal's variables. The modulus is odd."""

    def __init__(self, modulus: int) -> None:
        self.modulus, self.count = modulus, 0
        self.remainders: dict[int, _Remainder] = {}
        self.signs: dict[int, _Sign] = {}
        self._ranges: dict[Monomial, Range] = {(): (1, 1)}
        self._residues: dict[Monomial, Polynomial] = {}
        self._made: dict[Hashable, Form] = {}

    def unknown(self, low: int, high: int, residue: Polynomial | None = None) -> Form:
        if low == high:
            return form_of(low)
        monomial, self.count = (self.count,), self.count + 1
        self._ranges[monomial] = low, high
        if residue is not None:
            self._residues[monomial] = residue
        return Form({monomial: 1})

    def named(self, form: Form) -> Form:
        """One atom for the whole form, which keeps only its range, its residue and the twos that divide it."""
        if self._is_even(form):
            return self.named(form.halved(1)).scaled(2)
        if (found := self._made.get(key := form.key)) is None:
            found = self._made[key] = self.unknown(*self.range_of(form), self.residue(form))
        return found

    def is_negative(self, form: Form) -> Form:
        low, high = self.range_of(form)
        if low >= 0 or high < 0:
            return ONE if high < 0 else ZERO
        form = form.with_the_same_sign()
        if len(flags := form.numerator.keys() - {()}) == 1 and len(flag := flags.pop()) == 1 and flag[0] in self.signs:
            return Form({flag: 1}) if form.numerator[flag] < 0 else ONE.plus(Form({flag: 1}), -1)
        if (opposite := self._made.get(("sign", form.scaled(-1).offset(-1).key))) is not None:
            return ONE.plus(opposite, -1)
        if (found := self._made.get(key := ("sign", form.key))) is None:
            self.signs[self.count] = _Sign(form, frozenset({self.count, *self.signs_in(form)}))
            found = self._made[key] = self.unknown(0, 1)
        return found

    def wrapped(self, form: Form, bits: int, *, is_signed: bool = False) -> Form:
        """Its low bits, as a number."""
        start = -(1 << bits - 1) if is_signed else 0
        low, high = self.range_of(form)
        if low - start >> bits == high - start >> bits:
            return form.offset(-(low - start >> bits << bits))
        dividend = self._low_bits(form, bits)
        if (found := self._made.get(key := (bits, start, dividend.key))) is None:
            found = self._made[key] = self._remainder(dividend, bits, start)
        return found

    def shifted_right(self, form: Form, count: int) -> Form:
        return form.plus(self.wrapped(form, count), -1).halved(count) if count else form

    def bit(self, form: Form, place: int) -> Form:
        """As a sign, so that a range can tell that a shift which adds the last bit that it drops is a rounding."""
        low, high = self.range_of(form)
        if -1 << place <= low and high < 1 << place:
            return self.is_negative(form)
        return ONE.plus(self.is_negative(self.wrapped(form, place + 1).offset(-1 << place)), -1)

    def residue(self, form: Form) -> Polynomial:
        """A polynomial that is congruent to it, with coefficients from 1 to below the modulus."""
        modulus, total = self.modulus, dict[Monomial, int]()
        inverse, get = pow(2, -form.shift, modulus), total.get
        for monomial, coefficient in form.numerator.items():
            if factor := coefficient * inverse % modulus:
                for part, own in self._residue_of(monomial).items():
                    total[part] = get(part, 0) + own * factor
        return {part: own % modulus for part, own in total.items() if own % modulus}

    def signs_in(self, form: Form) -> set[int]:
        found: set[int] = set()
        for monomial in form.numerator if self.signs else ():
            for atom in monomial:
                if atom in self.signs:
                    found |= self.signs[atom].needed
        return found

    def range_of(self, form: Form) -> Range:
        """It tries both values of each sign, so that `x + q` if `x` is negative, and else `x`, is not negative."""
        signs = self.signs_in(form)
        if not signs or len(signs) > _MOST_SIGNS:
            return self._range_under(form, ())
        cases: list[tuple[dict[int, int], list[_Fact]]] = [({}, [])]
        for sign in sorted(signs):
            earlier, cases = cases, []
            for values, facts in earlier:
                tested = self.signs[sign].form.given(values)
                low, high = self._range_under(tested, facts)
                for value, fact in enumerate((_Fact(tested, max(low, 0), high), _Fact(tested, low, min(high, -1)))):
                    if fact.low <= fact.high:
                        cases.append(({**values, sign: value}, [*facts, fact]))
        ranges = [self._range_under(form.given(values), facts) for values, facts in cases]
        return min(low for low, high in ranges if low <= high), max(high for low, high in ranges if low <= high)

    def _range_under(self, form: Form, facts: Sequence[_Fact]) -> Range:
        least, most = self._interval(form.numerator)
        low, high = -(-least >> form.shift), most >> form.shift
        for fact in facts:
            known = fact.form.numerator
            if shared := next((monomial for monomial in known if monomial and monomial in form.numerator), None):
                # scale * numerator = factor * known + a rest that lacks the shared monomial.
                scale = abs(known[shared])
                factor = form.numerator[shared] * scale // known[shared]
                least, most = self._interval(combined(form.numerator, scale, known, -factor))
                ends = sorted(factor * end << fact.form.shift for end in (fact.low, fact.high))
                low = max(low, -(-(least + ends[0]) // (scale << form.shift)))
                high = min(high, (most + ends[1]) // (scale << form.shift))
        return low, high

    def _interval(self, polynomial: Polynomial) -> Range:
        least = most = 0
        for monomial, coefficient in polynomial.items():
            low, high = self._ranges.get(monomial) or self._product_range(monomial)
            if coefficient < 0:
                low, high = high, low
            least += coefficient * low
            most += coefficient * high
        return least, most

    def _product_range(self, monomial: Monomial) -> Range:
        low = high = 1
        for atom in monomial:
            corners = [a * b for a in (low, high) for b in self._ranges[atom,]]
            low, high = min(corners), max(corners)
        self._ranges[monomial] = low, high
        return low, high

    def _residue_of(self, monomial: Monomial) -> Polynomial:
        if len(monomial) < 2:
            return self._residues.get(monomial, {monomial: 1})
        total = ONE.numerator
        for atom in monomial:
            factor = self._residue_of((atom,))
            if len(total) * len(factor) > _MOST_PRODUCTS:
                return {monomial: 1}
            total = product(total, factor)
        return total

    def _is_even(self, form: Form) -> bool:
        """It looks only at a form that has been divided by less than its remainders allow."""
        bits = [self.remainders[one[0]].bits for one in form.numerator if one and one[0] in self.remainders]
        return 0 < form.shift < max(bits, default=0) and not self._low_bits(form, 1).numerator

    def _low_bits(self, form: Form, bits: int) -> Form:
        """A form that is congruent to it modulo 2 to the `bits`, and the same for most others that are."""
        whole = form
        for monomial, coefficient in form.numerator.items():
            remainder = self.remainders.get(monomial[0]) if len(monomial) == 1 else None
            if remainder and not (coefficient << remainder.bits) % (1 << bits + form.shift):
                multiple = remainder.dividend.plus(Form({monomial: 1}), -1)
                whole = whole.plus(multiple.scaled(coefficient).halved(form.shift))
        mask = (1 << bits + whole.shift) - 1
        below = mask >> 1
        centred = {one: (own + below & mask) - below for one, own in whole.numerator.items() if own & mask}
        return lowest_terms(centred, whole.shift)

    def _remainder(self, dividend: Form, bits: int, start: int) -> Form:
        if not dividend.numerator:
            return ZERO
        if not dividend.shift and (twos := common_twos(dividend.numerator)):
            return self.wrapped(dividend.halved(twos), bits - twos, is_signed=bool(start)).scaled(1 << twos)
        if not start and (opposite := self._made.get((bits, start, dividend.scaled(-1).key))) is not None:
            # The low halves of x and -x add up to a carry unless they are zero.
            dividend = opposite.scaled(-1)
        low, high = self.range_of(dividend)
        first, last = low - start >> bits, high - start >> bits
        if last - first < 2:
            # With the last period moved into place, what lies below it is one period too low.
            moved = dividend.offset(-(last << bits))
            return moved.plus(self.is_negative(moved.offset(-start)), 1 << bits)
        self.remainders[self.count] = _Remainder(dividend, bits)
        return self.unknown(start, start + (1 << bits) - 1)
