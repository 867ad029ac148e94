"""Polynomials with integer coefficients, and the atoms that are their unknowns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from rvjdk.terms import Term

Monomial = tuple[int, ...]
"""The numbers of its atoms, in rising order. That of the constant is empty."""


class Polynomial:
    """It never changes, and none of its coefficients is 0."""

    __slots__ = ("coefficients",)

    def __init__(self, coefficients: dict[Monomial, int]) -> None:
        self.coefficients = coefficients

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.coefficients == other.coefficients

    def __hash__(self) -> int:
        return hash(frozenset(self.coefficients.items()))

    def __len__(self) -> int:
        return len(self.coefficients)

    def __repr__(self) -> str:
        parts = (f"{factor:+#x}" + "".join(f"*a{n}" for n in atoms) for atoms, factor in self.coefficients.items())
        return " ".join(parts) or "0"

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return self.plus(other, 1)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self.plus(other, -1)

    def __rsub__(self, other: int) -> Polynomial:
        return number(other).plus(self, -1)

    def __neg__(self) -> Polynomial:
        return self * -1

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return Polynomial({atoms: factor * other for atoms, factor in self.coefficients.items()} if other else {})
        return collected(
            (tuple(sorted(left + right)), a * b)
            for left, a in self.coefficients.items()
            for right, b in other.coefficients.items()
        )

    def plus(self, other: Polynomial | int, times: int) -> Polynomial:
        total = self.coefficients.copy()
        for atoms, factor in other.coefficients.items() if isinstance(other, Polynomial) else [((), other)]:
            if new := total.get(atoms, 0) + factor * times:
                total[atoms] = new
            else:
                total.pop(atoms, None)
        return Polynomial(total)

    @property
    def constant(self) -> int:
        return self.coefficients.get((), 0)

    @property
    def is_constant(self) -> bool:
        return not any(self.coefficients)

    @property
    def atoms(self) -> list[int]:
        """The latest comes first."""
        return sorted({atom for atoms in self.coefficients for atom in atoms}, reverse=True)

    @property
    def as_atom(self) -> int | None:
        if len(self.coefficients) != 1:
            return None
        ((atoms, factor),) = self.coefficients.items()
        return atoms[0] if factor == 1 and len(atoms) == 1 else None

    def split(self, divisor: int) -> tuple[Polynomial, Polynomial]:
        """`whole` and `rest`, such that it is `whole * divisor + rest`. `whole` has the monomials that divide."""
        whole = {atoms: factor // divisor for atoms, factor in self.coefficients.items() if not factor % divisor}
        return Polynomial(whole), Polynomial({a: factor for a, factor in self.coefficients.items() if a not in whole})


def number(value: int) -> Polynomial:
    return Polynomial({(): value} if value else {})


def of_atom(atom: int) -> Polynomial:
    return Polynomial({(atom,): 1})


def collected(monomials: Iterable[tuple[Monomial, int]]) -> Polynomial:
    """Their sum."""
    total: dict[Monomial, int] = {}
    for atoms, factor in monomials:
        total[atoms] = total.get(atoms, 0) + factor
    return Polynomial({atoms: factor for atoms, factor in total.items() if factor})


@dataclass(slots=True)
class Atom:
    """An integer from `low` to `high`. The polynomials that it names have only earlier atoms."""

    low: int
    high: int
    definition: Polynomial | None = None
    """It equals `scale` times the atom."""
    scale: int = 1
    dividend: Polynomial | None = None
    """The atom is this divided by `divisor`, rounded down."""
    divisor: int = 0
    """With no dividend, the atom is what a division by this leaves."""
    origin: Term | None = None
    """An integer, or a word read as unsigned, that has the same value."""


def monomial_bounds(atoms: list[Atom], monomial: Monomial) -> tuple[int, int]:
    low = high = 1
    for index in monomial:
        atom = atoms[index]
        if low >= 0 and atom.low >= 0:
            low, high = low * atom.low, high * atom.high
        else:
            corners = (low * atom.low, low * atom.high, high * atom.low, high * atom.high)
            low, high = min(corners), max(corners)
    return low, high
