"""Upper bounds that pass through a whole carry chain, where a linear question sees only its end."""

import collections
import heapq
import math
from fractions import Fraction

from rvjdk.prover.polynomials.algebra import Algebra
from rvjdk.prover.polynomials.polynomial import Monomial, Polynomial, monomial_bounds, of_atom

Rational = dict[Monomial, Fraction]


def ceiling(algebra: Algebra, polynomial: Polynomial) -> int:
    """It is never above this."""
    relaxed = _without_quotients(algebra, polynomial)
    for monomial in [one for one in relaxed if len(one) == 2]:
        _linearise(algebra, relaxed, monomial)
    total = sum(factor * monomial_bounds(algebra.atoms, monomial)[factor > 0] for monomial, factor in relaxed.items())
    return min(math.floor(total), algebra.bounds(polynomial)[1])


def _without_quotients(algebra: Algebra, polynomial: Polynomial) -> Rational:
    """A polynomial that is no smaller. Products stay as they are.

    The latest atom goes first. So a carry that a later sum takes in cancels, and only the last remainders are lost.
    """
    total: Rational = collections.defaultdict(Fraction)
    order: list[int] = []

    def add(addend: Polynomial, times: Fraction) -> None:
        for monomial, factor in addend.coefficients.items():
            if len(monomial) == 1 and monomial not in total:
                heapq.heappush(order, -monomial[0])
            total[monomial] += times * factor

    add(polynomial, Fraction(1))
    while order:
        index = -heapq.heappop(order)
        atom, factor = algebra.atoms[index], total[index,]
        if atom.definition is not None and factor:
            add(atom.definition, total.pop((index,)) / atom.scale)
        elif atom.dividend is not None and factor and atom.low < atom.high:
            add(atom.dividend if factor > 0 else atom.dividend - (atom.divisor - 1), total.pop((index,)) / atom.divisor)
    return {monomial: factor for monomial, factor in total.items() if factor}


def _linearise(algebra: Algebra, total: Rational, product: Monomial) -> None:
    """x * y is at most x's greatest value times y. That helps if y is also subtracted."""
    if total[product] < 0:
        return
    for bounded, kept in (product, product[::-1]):
        if algebra.atoms[kept].low < 0 or algebra.atoms[kept].dividend is not None:
            continue
        definition = algebra.atoms[kept].definition
        parts = definition if definition is not None and algebra.atoms[kept].scale == 1 else of_atom(kept)
        if any(len(one) == 1 and one in total for one in parts.coefficients) and product not in parts.coefficients:
            times = total.pop(product) * algebra.atoms[bounded].high
            for monomial, factor in parts.coefficients.items():
                total[monomial] = total.get(monomial, Fraction()) + times * factor
            return
