"""Proves equations, congruences and bounds, and names the carries that stand in the way of the rest."""

import math
from collections.abc import Iterator

from rvjdk.base.log import swallowed
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.polynomials.algebra import Algebra, TooLargeError
from rvjdk.prover.polynomials.polynomial import Polynomial, of_atom
from rvjdk.prover.polynomials.suspects import suspects_in
from rvjdk.prover.polynomials.translation import OPAQUE, Translation, conjuncts
from rvjdk.terms import Op, Term, below

# Its claims are about whole numbers. A goal with more has one for each lane or word.
_MOST_CLAIMS = 24
_MOST_FAILURES, _MOST_CARRIES, _LONGEST_QUESTION = 3, 6, 30


def by_polynomials(goal: Goal) -> Goal:
    if len(goal.claims) > _MOST_CLAIMS:
        return goal
    terms = below([*goal.assumptions, *(claim.holds for claim in goal.claims)])
    operations = {term.op for term in terms}
    if operations.isdisjoint((Op.MUL, Op.MOD)) or not operations.isdisjoint(OPAQUE):
        return goal
    try:
        return prove_claims(goal, Translation(terms, goal.assumptions))
    except TooLargeError as error:
        swallowed(error)
        return goal.left_with(goal.claims, "its polynomials grow too large")


def prove_claims(goal: Goal, translation: Translation) -> Goal:
    """Raises TooLargeError."""
    left: list[Claim] = []
    residues: list[Polynomial] = []
    for claim in goal.claims:
        if len(left) >= _MOST_FAILURES or not _holds(translation, claim.holds, residues):
            left.append(claim)
    if not left:
        return goal.left_with(())
    obstacle = "as polynomials, its two sides differ" if residues else "no bound on its polynomial is tight enough"
    return goal.left_with(left, obstacle, suspects_in(translation, residues))


def _holds(translation: Translation, condition: Term, residues: list[Polynomial]) -> bool:
    """It adds to `residues` what is left of an equation that it cannot show."""
    algebra = translation.algebra
    for term, holds in conjuncts(condition):
        if term.op is Op.EQ and holds:
            if not _are_equal(translation, *term.args, residues=residues):
                return False
        elif term.op is Op.LT:
            excess = translation.unsigned(term.args[0]) - translation.unsigned(term.args[1])
            if not algebra.is_never_negative(-1 - excess if holds else excess):
                return False
        elif not algebra.is_never_negative(translation.unsigned(term) - 1 if holds else -translation.unsigned(term)):
            return False
    return True


def _are_equal(translation: Translation, a: Term, b: Term, *, residues: list[Polynomial]) -> bool:
    def residue_of(one: Term, other: Term) -> Polynomial:
        return residue(translation.algebra, translation.unsigned(one) - translation.unsigned(other))

    if Op.CONCAT in (a.op, b.op) and not any(residue_of(*pair) for pair in _fields(a, b)):
        return True
    if rest := residue_of(a, b):
        residues.append(rest)
    return not rest


def _fields(a: Term, b: Term) -> Iterator[tuple[Term, Term]]:
    """Both, cut where the one with fewer parts is joined."""
    at = 0
    for part in min((word.args for word in (a, b) if word.op is Op.CONCAT), key=len):
        yield a.bits(at, part.width), b.bits(at, part.width)
        at += part.width


def residue(algebra: Algebra, difference: Polynomial, modulus: int = 0) -> Polynomial:
    """Empty if `difference` is shown to be 0, or a multiple of a `modulus`. Else what is left of it."""
    low, high = algebra.bounds(difference)
    size, is_congruence = max(-low, high), bool(modulus)
    if not size:
        return Polynomial({})
    if not modulus:
        # A multiple of a number is 0 if it is nearer to 0 than that number.
        remainders = [algebra.atoms[index] for index in difference.atoms if algebra.atoms[index].dividend is None]
        modulus = min((atom.divisor for atom in remainders if atom.divisor > size), default=0)

    def is_settled(rest: Polynomial) -> bool:
        return not rest or (not is_congruence and _is_within(algebra, difference, _factor_of(rest, modulus)))

    rest = algebra.expanded(difference, modulus)
    if is_settled(rest):
        return Polynomial({})
    if _fix_carries(algebra, rest) and is_settled(rest := algebra.expanded(difference, modulus)):
        return Polynomial({})
    questions = [rest] if is_congruence else [rest, difference]
    if any(len(one) <= _LONGEST_QUESTION and _is_within(algebra, one, 1) for one in questions):
        return Polynomial({})
    return rest


def _factor_of(polynomial: Polynomial, modulus: int) -> int:
    return math.gcd(modulus, *polynomial.coefficients.values())


def _is_within(algebra: Algebra, polynomial: Polynomial, limit: int) -> bool:
    """Whether its size is shown to be below `limit`."""
    if len(polynomial) > _LONGEST_QUESTION:
        low, high = algebra.bounds(polynomial)
        return -limit < low and high < limit
    return algebra.is_never_negative(limit - 1 - polynomial) and algebra.is_never_negative(polynomial + (limit - 1))


def _fix_carries(algebra: Algebra, rest: Polynomial) -> bool:
    """Looks further for a reason why the quotients that are left have only one value. False if none has."""
    quotients = [index for index in reversed(rest.atoms) if algebra.atoms[index].dividend is not None]
    quotients.sort(key=lambda index: algebra.atoms[index].high - algebra.atoms[index].low)
    is_any_fixed, failures = False, 0
    for index in quotients:
        atom = algebra.atoms[index]
        values = (0, 1) if (atom.low, atom.high) == (0, 1) else (0,)
        fixed = next((value for value in values if _is_within(algebra, of_atom(index) - value, 1)), None)
        if fixed is not None:
            algebra.learn_zero(of_atom(index) - fixed)
            is_any_fixed = True
        elif (failures := failures + 1) == _MOST_CARRIES:
            break
    return is_any_fixed
