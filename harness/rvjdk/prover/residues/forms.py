"""Polynomials whose coefficients are integers over a power of two."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Hashable, Mapping
from typing import NamedTuple

Monomial = tuple[int, ...]
"""The numbers of the atoms that it multiplies, in rising order."""
Polynomial = Mapping[Monomial, int]
"""No coefficient is zero."""


class Form(NamedTuple):
    """The numerator divided by 2 to the `shift`. For the true values of the atoms, that is always an integer."""

    numerator: Polynomial
    shift: int = 0

    @property
    def number(self) -> int | None:
        """Its value, if it has no atom."""
        if len(self.numerator) > (() in self.numerator):
            return None
        return self.numerator.get((), 0) >> self.shift

    @property
    def key(self) -> Hashable:
        return frozenset(self.numerator.items()), self.shift

    def plus(self, other: Form, factor: int = 1) -> Form:
        shift = max(self.shift, other.shift)
        mine, theirs = 1 << shift - self.shift, factor << shift - other.shift
        return lowest_terms(combined(self.numerator, mine, other.numerator, theirs), shift)

    def offset(self, amount: int) -> Form:
        return self.plus(ONE, amount) if amount else self

    def scaled(self, factor: int) -> Form:
        numerator = {monomial: own * factor for monomial, own in self.numerator.items()} if factor else {}
        return lowest_terms(numerator, self.shift)

    def times(self, other: Form) -> Form:
        if (factor := other.number) is not None:
            return self.scaled(factor)
        return lowest_terms(product(self.numerator, other.numerator), self.shift + other.shift)

    def halved(self, times: int) -> Form:
        """Its value must be a multiple of 2 to the `times`."""
        return lowest_terms(self.numerator, self.shift + times)

    def with_the_same_sign(self) -> Form:
        """The simplest form that is negative whenever this one is, and only then. It must have an atom."""
        factor = math.gcd(*(own for monomial, own in self.numerator.items() if monomial))
        if self.shift or factor == 1:
            return self
        return Form(_without_zeros({monomial: own // factor for monomial, own in self.numerator.items()}))

    def given(self, values: Mapping[int, int]) -> Form:
        """With numbers for some atoms."""
        numerator: dict[Monomial, int] = {}
        for monomial, coefficient in self.numerator.items():
            factor = functools.reduce(operator.mul, [values.get(atom, 1) for atom in monomial], coefficient)
            rest = tuple(atom for atom in monomial if atom not in values)
            numerator[rest] = numerator.get(rest, 0) + factor
        return Form(_without_zeros(numerator), self.shift)


ZERO, ONE = Form({}), Form({(): 1})


def form_of(number: int) -> Form:
    return Form({(): number}) if number else ZERO


def lowest_terms(numerator: Polynomial, shift: int) -> Form:
    if not shift or not numerator:
        return Form(numerator)
    common = min(common_twos(numerator), shift)
    if not common:
        return Form(numerator, shift)
    return Form({monomial: own >> common for monomial, own in numerator.items()}, shift - common)


def common_twos(polynomial: Polynomial) -> int:
    """How often two divides all the coefficients, of which there must be one."""
    bits = functools.reduce(operator.or_, polynomial.values())
    return (bits & -bits).bit_length() - 1


def combined(first: Polynomial, first_factor: int, second: Polynomial, second_factor: int) -> Polynomial:
    """Neither factor may be zero."""
    total = dict(first) if first_factor == 1 else {monomial: own * first_factor for monomial, own in first.items()}
    for monomial, own in second.items():
        if coefficient := total.get(monomial, 0) + own * second_factor:
            total[monomial] = coefficient
        else:
            del total[monomial]
    return total


def product(first: Polynomial, second: Polynomial) -> Polynomial:
    total: dict[Monomial, int] = {}
    for left, a in first.items():
        for right, b in second.items():
            monomial = tuple(sorted(left + right))
            total[monomial] = total.get(monomial, 0) + a * b
    return _without_zeros(total)


def _without_zeros(polynomial: Polynomial) -> Polynomial:
    return {monomial: own for monomial, own in polynomial.items() if own}
