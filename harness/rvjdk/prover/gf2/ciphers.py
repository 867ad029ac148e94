"""The method for AES and its modes, and for GHASH."""

import random
from collections.abc import Sequence

from rvjdk.prover import sampling, smt
from rvjdk.prover.gf2 import products, suspects
from rvjdk.prover.gf2.affine import as_affine
from rvjdk.prover.gf2.forms import Form, Forms, xor
from rvjdk.prover.goal import Claim, Goal
from rvjdk.terms import TRUE, Op, Term, all_of, below, simulate, variables_of
from rvjdk.terms.aes import BLOCK_PRODUCT, STEPS

_FUNCTIONS = STEPS | {BLOCK_PRODUCT}


def by_xor_forms(goal: Goal) -> Goal:
    equations = [claim for claim in goal.claims if claim.holds.op is Op.EQ and claim.holds.args[0].width]
    terms = below(side for claim in equations for side in claim.holds.args)
    if not any(term.op is Op.APPLY and term.data in _FUNCTIONS for term in terms):
        return goal
    arithmetic = [term for term in terms if _is_arithmetic(term)]
    sample = _sample(goal, terms) if arithmetic else {}
    for spells_out in (False, True):
        forms = Forms(sample, spells_out=spells_out)
        forms.add(terms)
        differences = _differences(equations, forms)
        if not any(forms.functions_in(difference) & STEPS for difference in differences.values()):
            break
    plain = {claim: difference for claim, difference in differences.items() if not forms.functions_in(difference)}
    # One question for all is far cheaper than one for each byte of a counter.
    lemmas = all_of(forms.as_term(form).equals(0) for form in (*forms.guesses, *plain.values()))
    if not _is_shown(lemmas, goal.assumptions):
        obstacle = "its arithmetic may differ from the specification's"
        return goal.left_with(goal.claims, obstacle, [*suspects.within(arithmetic), ~lemmas])
    left = [claim for claim in goal.claims if claim not in plain]
    if len(plain) == len(differences):
        return goal.left_with(left)
    return goal.left_with(left, "it is not the same XOR of rounds and products", suspects.within(arithmetic))


def _differences(equations: Sequence[Claim], forms: Forms) -> dict[Claim, Form]:
    """The XOR of each one's sides."""
    differences = {claim: xor(*(forms[side] for side in claim.holds.args)) for claim in equations}
    hashes = {claim: form for claim, form in differences.items() if BLOCK_PRODUCT in forms.functions_in(form)}
    if hashes and products.are_zero(list(hashes.values()), forms.atoms):
        differences.update({claim: {} for claim in hashes})
    return differences


def _is_arithmetic(term: Term) -> bool:
    if term.op in (Op.VARIABLE, Op.APPLY, Op.CLMUL, Op.XOR, Op.EXTRACT, Op.CONCAT, Op.REVERSE):
        return False
    return bool(term.width) and as_affine(term) is None


def _sample(goal: Goal, terms: Sequence[Term]) -> dict[Term, int]:
    """Each term's value for one input on this path. It is as random as can be, so that few values agree by chance."""
    chooser = random.Random(0)
    values = {term: sampling.random_value(term, chooser) for term in terms if term.op is Op.VARIABLE}
    bound = variables_of(goal.assumptions)
    for example in sampling.meeting(goal.assumptions, sampling.candidates(goal, bound, 1, chooser))[-1:]:
        values.update(example)
    return {term: column[0] for term, column in simulate(terms, [values]).items()}


def _is_shown(lemma: Term, assumptions: Sequence[Term]) -> bool:
    if lemma is TRUE:
        return True
    conditions = [~lemma, *assumptions]
    cuts = {term for term in below(conditions) if term.op in (Op.APPLY, Op.CLMUL)}
    return smt.is_impossible(conditions, smt.THOROUGH, cuts)
