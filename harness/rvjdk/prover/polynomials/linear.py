"""Small linear questions for z3, in which a product is an unknown with bounds. Equal questions are solved once."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import z3

from rvjdk.prover.polynomials.polynomial import Atom, Monomial, Polynomial, monomial_bounds


class Reach(NamedTuple):
    """How many atoms' definitions a question has. Unless `is_exact`, only those with two values must be integers."""

    definitions: int
    is_exact: bool
    effort: int
    is_for_flags: bool = False
    """It defines only atoms with two values, such as the borrows by which code compares long numbers."""


NEAR = Reach(14, is_exact=False, effort=30_000)
FAR = (
    NEAR,
    Reach(30, is_exact=False, effort=30_000, is_for_flags=True),
    Reach(60, is_exact=False, effort=200_000),
    Reach(60, is_exact=True, effort=200_000),
)
_LONGEST_DEFINITION, _MOST_FACTS = 40, 20


class _Question:
    """Its unknowns are numbered as they come up, so the same step of another iteration gives the same text."""

    def __init__(self, atoms: list[Atom], *, is_exact: bool) -> None:
        self._atoms, self._is_exact = atoms, is_exact
        self._names: dict[Monomial, str] = {}
        self.met: list[int] = []
        self.lines: list[str] = []

    def sum_of(self, polynomial: Polynomial) -> str:
        parts = [f"(* {_numeral(factor)} {self._name(atoms)})" for atoms, factor in polynomial.coefficients.items()]
        return f"(+ 0 {' '.join(parts)})"

    def state_near(self, facts: Sequence[Polynomial]) -> list[Polynomial]:
        """States and gives the latest that share an unknown with the question so far."""
        near = [fact for fact in facts if not self._names.keys().isdisjoint(fact.coefficients)][-_MOST_FACTS:]
        for fact in near:
            self.lines.append(f"(assert (>= {self.sum_of(fact)} 0))")
        return near

    def define(self, index: int) -> bool:
        """False if there is nothing to say."""
        atom, name, before = self._atoms[index], self._name((index,)), len(self.lines)
        if atom.definition is not None and len(atom.definition) <= _LONGEST_DEFINITION:
            self.lines.append(f"(assert (= (* {_numeral(atom.scale)} {name}) {self.sum_of(atom.definition)}))")
        if atom.dividend is not None and len(atom.dividend) <= _LONGEST_DEFINITION:
            rest = f"(- {self.sum_of(atom.dividend)} (* {atom.divisor} {name}))"
            self.lines.append(f"(assert (<= 0 {rest} {atom.divisor - 1}))")
        return len(self.lines) > before

    def _name(self, monomial: Monomial) -> str:
        if not monomial:
            return "1"
        if monomial in self._names:
            return self._names[monomial]
        name = self._names[monomial] = f"x{len(self._names)}"
        low, high = monomial_bounds(self._atoms, monomial)
        self.lines.append(f"(declare-const {name} {'Int' if self._is_exact else 'Real'})")
        if high - low == 1:
            self.lines.append(f"(assert (or (= {name} {_numeral(low)}) (= {name} {_numeral(high)})))")
        self.lines.append(f"(assert (<= {_numeral(low)} {name} {_numeral(high)}))")
        if len(monomial) == 1:
            self.met.append(monomial[0])
            return name
        # A product with a flag is a choice.
        for at, index in enumerate(monomial):
            if (self._atoms[index].low, self._atoms[index].high) == (0, 1):
                flag, others = self._name((index,)), self._name(monomial[:at] + monomial[at + 1 :])
                self.lines.append(f"(assert (= {name} (ite (= {flag} 1) {others} 0)))")
                break
        return name


def is_never_negative(atoms: list[Atom], facts: Sequence[Polynomial], polynomial: Polynomial, reach: Reach) -> bool:
    """None of `facts` is negative. False also if z3 gives up."""
    question = _Question(atoms, is_exact=reach.is_exact)
    question.lines.append(f"(assert (<= {question.sum_of(polynomial)} (- 1)))")
    stated = question.state_near(facts)
    defined = 0
    for index in question.met:
        if not reach.is_for_flags or atoms[index].high - atoms[index].low <= 1:
            defined += question.define(index)
        if defined == reach.definitions:
            break
    question.state_near([fact for fact in facts if fact not in stated])
    return _is_impossible("\n".join(question.lines), reach.effort)


def _numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


@functools.lru_cache(maxsize=4096)
def _is_impossible(text: str, effort: int) -> bool:
    solver = z3.SimpleSolver()
    solver.set("rlimit", effort)
    solver.from_string(text)
    return bool(solver.check() == z3.unsat)
