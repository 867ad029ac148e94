"""The atoms of one goal: their bounds, their definitions, and what follows from those."""

import heapq
from collections.abc import Collection, Sequence

from rvjdk.prover.polynomials import linear
from rvjdk.prover.polynomials.polynomial import (
    Atom,
    Monomial,
    Polynomial,
    collected,
    monomial_bounds,
    number,
    of_atom,
)

_MOST_STEPS, _MOST_QUESTIONS = 3_000_000, 50_000


class TooLargeError(Exception):
    """The goal takes more work than the method may do."""


class Algebra:
    """All that it knows holds for every input that meets the goal's assumptions."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self.facts: list[Polynomial] = []
        """None of them is negative."""
        self._names: dict[Polynomial, Polynomial] = {}
        self._quotients: dict[tuple[Polynomial, int], Polynomial] = {}
        self._flags: dict[Polynomial, Polynomial] = {}
        self._steps = self._questions = 0

    def new(self, atom: Atom) -> Polynomial:
        self.atoms.append(atom)
        return of_atom(len(self.atoms) - 1)

    def bounds(self, polynomial: Polynomial) -> tuple[int, int]:
        """By intervals alone."""
        low = high = 0
        for monomial, factor in polynomial.coefficients.items():
            if len(monomial) == 1:
                atom = self.atoms[monomial[0]]
                least, most = atom.low, atom.high
            else:
                least, most = monomial_bounds(self.atoms, monomial)
            if factor < 0:
                least, most = most, least
            low, high = low + factor * least, high + factor * most
        return low, high

    def named(self, polynomial: Polynomial, within: tuple[int, int] | None = None) -> Polynomial:
        """One atom that equals it. The caller has shown that it lies `within` these bounds."""
        if polynomial.is_constant:
            return polynomial
        name = polynomial if polynomial.as_atom is not None else self._names.get(polynomial)
        if name is None:
            name = self._names[polynomial] = self.new(Atom(*self.bounds(polynomial), definition=polynomial))
        if within is not None:
            atom = self.atoms[name.atoms[0]]
            atom.low, atom.high = max(atom.low, within[0]), min(atom.high, within[1])
        return name

    def narrowed(self, polynomial: Polynomial, low: int, high: int) -> Polynomial:
        """The same value, in a form whose `bounds` are within these, which the caller has shown."""
        least, most = self.bounds(polynomial)
        return polynomial if low <= least and most <= high else self.named(polynomial, (low, high))

    def is_never_negative(self, polynomial: Polynomial, reaches: Sequence[linear.Reach] = linear.FAR) -> bool:
        """False if that cannot be shown."""
        low, high = self.bounds(polynomial)
        if low >= 0 or high < 0:
            return low >= 0
        self._questions += 1
        if self._questions > _MOST_QUESTIONS:
            raise TooLargeError
        return any(linear.is_never_negative(self.atoms, self.facts, polynomial, reach) for reach in reaches)

    def quotient_bounds(self, dividend: Polynomial, divisor: int) -> tuple[int, int]:
        """Intervals add up carries that cannot all be set, so z3 is asked about a bound that is only just passed."""
        low, high = self.bounds(dividend)
        least, most = low // divisor, high // divisor
        if 0 < most - least <= 2:
            if is_slight(high - most * divisor, divisor):
                most -= self.is_never_negative(most * divisor - 1 - dividend, [linear.NEAR])
            if least < most and is_slight((least + 1) * divisor - 1 - low, divisor):
                least += self.is_never_negative(dividend - (least + 1) * divisor, [linear.NEAR])
        return least, most

    def quotient(self, dividend: Polynomial, divisor: int) -> Polynomial:
        """Rounded down. `divisor` is positive."""
        if divisor == 1:
            return dividend
        low, high = self.bounds(dividend)
        if low // divisor == high // divisor:
            return number(low // divisor)
        if high - low == 1:
            return dividend + (low // divisor - low)
        if (found := self._quotients.get((dividend, divisor))) is None:
            found = self._quotients[dividend, divisor] = self._new_quotient(dividend, divisor)
        return found

    def remainder(self, dividend: Polynomial, divisor: int) -> Polynomial:
        return self.left_by(dividend, divisor, self.quotient(dividend, divisor))

    def left_by(self, dividend: Polynomial, divisor: int, quotient: Polynomial) -> Polynomial:
        """The remainder, if the caller has the quotient."""
        count = len(self.atoms)
        rest = self.narrowed(dividend.plus(quotient, -divisor), 0, divisor - 1)
        if len(self.atoms) > count and not quotient.is_constant:
            self.atoms[-1].divisor = divisor
        return rest

    def _new_quotient(self, dividend: Polynomial, divisor: int) -> Polynomial:
        if (index := dividend.as_atom) is not None and (inner := self.atoms[index].dividend) is not None:
            return self.quotient(inner, self.atoms[index].divisor * divisor)
        if index is not None and (exact := self._exact_quotient(self.atoms[index], divisor)) is not None:
            return exact
        whole, rest = dividend.split(divisor)
        low, high = self.bounds(rest)
        if low // divisor == high // divisor:
            return whole + low // divisor
        least, most = self.quotient_bounds(dividend, divisor)
        if least == most:
            return number(least)
        if most - least > 1:
            return self.new(Atom(least, most, dividend=dividend, divisor=divisor))
        # With two values it only says whether a threshold is reached, whatever the divisor.
        excess = dividend - most * divisor
        if excess not in self._flags:
            flag = self.new(Atom(0, 1, dividend=excess + divisor, divisor=divisor))
            self._flags[excess], self._flags[-1 - excess] = flag, 1 - flag
        return self._flags[excess] + least

    def _exact_quotient(self, atom: Atom, divisor: int) -> Polynomial | None:
        if atom.definition is None or atom.scale != 1:
            return None
        whole, rest = atom.definition.split(divisor)
        return None if rest else self.narrowed(whole, atom.low // divisor, atom.high // divisor)

    def learn_zero(self, polynomial: Polynomial) -> None:
        """The caller has shown that it is 0. If it can be solved for its latest atom, that gets a definition."""
        self.facts += [polynomial, -polynomial]
        while not polynomial.is_constant:
            latest = polynomial.atoms[0]
            atom, factor = self.atoms[latest], polynomial.coefficients.get((latest,), 0)
            rest = polynomial.plus(of_atom(latest), -factor)
            if latest in rest.atoms:
                return
            if atom.definition is None:
                atom.definition, atom.scale = (-rest, factor) if factor > 0 else (rest, -factor)
                if atom.dividend is not None and rest.is_constant and atom.scale == 1:
                    remainder = atom.dividend.plus(atom.definition, -atom.divisor)
                    self.facts += [remainder, atom.divisor - 1 - remainder]
                return
            polynomial = (rest * atom.scale).plus(atom.definition, factor)

    def expanded(self, polynomial: Polynomial, modulus: int = 0, kept: Collection[int] = ()) -> Polynomial:
        """With all definitions put in but those of `kept`. With a `modulus`, the result is only congruent.

        The latest atom goes first, so each definition is used once, and carries cancel before they spread.
        """
        waiting: dict[int, dict[Monomial, int]] = {}
        order: list[int] = []
        done: list[tuple[Monomial, int]] = []

        def add(monomial: Monomial, factor: int, before: int) -> None:
            for index in reversed(monomial):
                if index < before and self.atoms[index].definition is not None and index not in kept:
                    if (group := waiting.get(index)) is None:
                        group = waiting[index] = {}
                        heapq.heappush(order, -index)
                    group[monomial] = group.get(monomial, 0) + factor
                    return
            done.append((monomial, factor))

        for monomial, factor in polynomial.coefficients.items():
            add(monomial, factor, len(self.atoms))
        while order:
            index = -heapq.heappop(order)
            definition, scale = self.atoms[index].definition, self.atoms[index].scale
            assert definition is not None
            for monomial, total in waiting.pop(index).items():
                factor = total % modulus if modulus else total
                if factor % scale:
                    add(monomial, factor, index)
                elif factor:
                    self._spend(len(definition))
                    at = monomial.index(index)
                    others = monomial[:at] + monomial[at + 1 :]
                    for atoms, inner in definition.coefficients.items():
                        add(tuple(sorted(others + atoms)) if others else atoms, factor // scale * inner, index + 1)
        result = collected((self._without_repeated_flags(monomial), factor) for monomial, factor in done)
        if not modulus:
            return result
        half = modulus // 2
        return collected((atoms, (factor + half) % modulus - half) for atoms, factor in result.coefficients.items())

    def _without_repeated_flags(self, monomial: Monomial) -> Monomial:
        if len(monomial) < 2 or len(set(monomial)) == len(monomial):
            return monomial
        flags = {index for index in monomial if self.atoms[index].low >= 0 and self.atoms[index].high <= 1}
        return tuple(sorted([*flags, *(index for index in monomial if index not in flags)]))

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooLargeError


def is_slight(excess: int, divisor: int) -> bool:
    return excess * excess < divisor
