"""The conditions under which an equation seems to fail, as terms for the search."""

from collections.abc import Iterator, Sequence

from rvjdk.prover.polynomials.algebra import Algebra
from rvjdk.prover.polynomials.polynomial import Atom, Polynomial, of_atom
from rvjdk.prover.polynomials.translation import Translation
from rvjdk.terms import Term, all_of, integer

_MOST_SUSPECTS = 6


def suspects_in(translation: Translation, residues: Sequence[Polynomial]) -> list[Term]:
    """`residues` should have been 0. Early atoms come first, since fewer products lead to them."""
    atoms = translation.algebra.atoms
    left = sorted({index for residue in residues for index in residue.atoms})
    excesses = [translation.missed_carries[index] for index in left if index in translation.missed_carries]
    excesses += [excess for index in left for excess in _rare_sides(translation, atoms[index])]
    known: dict[int, Term] = {}
    return [_never_negative(translation.algebra, excess, known) for excess in excesses[:_MOST_SUSPECTS]]


def _never_negative(algebra: Algebra, excess: Polynomial, known: dict[int, Term]) -> Term:
    """A sum that only just reaches 0 needs each addend at its extreme, which gives the search words to aim at."""
    if algebra.bounds(excess)[1] or any(len(monomial) > 1 for monomial in excess.coefficients):
        return term_of(algebra.atoms, excess, known) >= 0
    conditions = []
    for index in excess.atoms:
        atom = algebra.atoms[index]
        term = term_of(algebra.atoms, of_atom(index), known) if atom.origin is None else atom.origin
        conditions.append(term.equals(atom.high if excess.coefficients[index,] > 0 else atom.low))
    return all_of(conditions)


def _rare_sides(translation: Translation, atom: Atom) -> Iterator[Polynomial]:
    """For a carry: what is not negative where it has the value that takes the lesser part of its sum's range."""
    if atom.dividend is not None and atom.high - atom.low == 1:
        excess = atom.dividend - atom.high * atom.divisor
        low, high = translation.algebra.bounds(excess)
        yield excess if high < -low else -1 - excess


def term_of(atoms: list[Atom], polynomial: Polynomial, known: dict[int, Term]) -> Term:
    """An integer, made of the goal's own terms as far as there are any. `known` keeps those of the atoms."""
    pending = polynomial.atoms
    while pending:
        atom = atoms[pending[-1]]
        if atom.origin is not None:
            known[pending.pop()] = atom.origin.unsigned if atom.origin.width else atom.origin
            continue
        source, divisor = (atom.definition, atom.scale) if atom.dividend is None else (atom.dividend, atom.divisor)
        assert source is not None
        if missing := [index for index in source.atoms if index not in known]:
            pending += missing
        else:
            known[pending.pop()] = _sum_of(source, known) // divisor
    return _sum_of(polynomial, known)


def _sum_of(polynomial: Polynomial, known: dict[int, Term]) -> Term:
    total = integer(0)
    for monomial, factor in polynomial.coefficients.items():
        product = integer(factor)
        for index in monomial:
            product *= known[index]
        total += product
    return total
