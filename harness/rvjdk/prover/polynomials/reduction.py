"""Modular reductions whose modulus is unknown, or whose result must lie below it.

A congruence is proved by polynomial division. The quotient's bounds then give those of the result.
"""

import itertools
from collections.abc import Iterator, Sequence

from rvjdk.base.log import swallowed
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.polynomials import magnitudes
from rvjdk.prover.polynomials.algebra import TooLargeError
from rvjdk.prover.polynomials.ceilings import ceiling
from rvjdk.prover.polynomials.claims import prove_claims
from rvjdk.prover.polynomials.inverses import TranslationWithInverses
from rvjdk.prover.polynomials.polynomial import Polynomial, collected
from rvjdk.prover.polynomials.suspects import suspects_in
from rvjdk.prover.polynomials.translation import OPAQUE, Translation, conjuncts
from rvjdk.terms import FALSE, TRUE, Op, Term, below, substitute

_MOST_CHOICES = 2


def by_division(goal: Goal) -> Goal:
    moduli = [claim.holds.args[0].args[1] for claim in goal.claims if _is_congruence(claim.holds)]
    limits = [claim.holds.args[1] for claim in goal.claims if claim.holds.op is Op.LT]
    if all(modulus.is_constant and modulus not in limits for modulus in moduli):
        return goal
    try:
        for case in _cases(goal):
            if (left := _prove(case)).claims:
                labels = {claim.label for claim in left.claims}
                claims = sorted(goal.claims, key=lambda claim: claim.label not in labels)
                return goal.left_with(claims, left.obstacles[-1], left.suspects)
    except TooLargeError as error:
        swallowed(error)
        return goal.left_with(goal.claims, "its polynomials grow too large")
    return goal.left_with(())


def rules_out_last(conditions: Sequence[Term]) -> bool:
    """Whether the last cannot hold with the others, because of how large a sum of products can be."""
    *known, last = conditions
    (comparison, holds), *others = conjuncts(last)
    if others or comparison.op not in (Op.EQ, Op.LT):
        return False
    operations = {term.op for term in below([last])}
    if Op.MUL not in operations or not operations.isdisjoint(OPAQUE):
        return False
    try:
        translation = TranslationWithInverses(below(conditions), known)
        excess = translation.unsigned(comparison.args[0]) - translation.unsigned(comparison.args[1])
    except TooLargeError as error:
        swallowed(error)
        return False
    least, most = -ceiling(translation.algebra, -excess), ceiling(translation.algebra, excess)
    if comparison.op is Op.LT:
        return least >= 0 if holds else most < 0
    return least > 0 or most < 0 if holds else least >= 0 >= most


def _is_congruence(term: Term) -> bool:
    return term.op is Op.EQ and term.args[0].op is Op.MOD and term.args[1].is_constant and not term.args[1].data


def _cases(goal: Goal) -> Iterator[Goal]:
    """One for each outcome of a final choice, such as whether to subtract the modulus."""
    roots = [claim.holds for claim in goal.claims]
    choices = list(dict.fromkeys(term.args[0] for term in below(roots) if term.op is Op.ITE))
    choices = choices if len(choices) <= _MOST_CHOICES else []
    for truths in itertools.product((FALSE, TRUE), repeat=len(choices)):
        chosen = substitute(roots, dict(zip(choices, truths, strict=True)))
        claims = [Claim(claim.label, holds) for claim, holds in zip(goal.claims, chosen, strict=True)]
        yield Goal((*goal.assumptions, *map(Term.equals, choices, truths)), ()).left_with(claims)


def _prove(goal: Goal) -> Goal:
    terms = below([*goal.assumptions, *(claim.holds for claim in goal.claims)])
    translation, multiples, others = TranslationWithInverses(terms, goal.assumptions), [], []
    for claim in goal.claims:
        if not _is_congruence(claim.holds):
            others.append(claim)
            continue
        number, modulus = claim.holds.args[0].args
        quotient, rest = _divided(translation, number, modulus)
        if rest:
            obstacle = "as a polynomial, the modulus does not divide it"
            return goal.left_with([claim], obstacle, suspects_in(translation, [rest]))
        bounds = -ceiling(translation.algebra, -quotient), ceiling(translation.algebra, quotient)
        multiples.append(magnitudes.Multiple(number, modulus, *bounds))
    left = goal.left_with(one for one in others if not magnitudes.follows(one.holds, goal.assumptions, multiples))
    return prove_claims(left, translation)


def _divided(translation: Translation, number: Term, modulus: Term) -> tuple[Polynomial, Polynomial]:
    """A quotient, and what it leaves. The quotient is a guess, so nothing follows unless nothing is left."""
    dividend, divisor = map(translation.algebra.expanded, [translation.value(number), translation.value(modulus)])
    if not divisor:
        return divisor, dividend
    if divisor.is_constant:
        return dividend.split(divisor.constant)
    # The lowest limb of the modulus meets each part of the quotient once.
    lowest, unit = min((one for one in divisor.coefficients.items() if one[0]), key=lambda one: abs(one[1]))
    quotient = collected(
        (_without(monomial, lowest[0]), factor // unit)
        for monomial, factor in dividend.coefficients.items()
        if lowest[0] in monomial
    )
    return quotient, dividend - quotient * divisor


def _without(monomial: tuple[int, ...], atom: int) -> tuple[int, ...]:
    place = monomial.index(atom)
    return monomial[:place] + monomial[place + 1 :]
