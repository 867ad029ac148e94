"""Proves the claims that a word is a multiple of q, and then the others of that goal, such as ranges."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import replace

from rvjdk.prover import lanes, sampling
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.residues.aims import Aims
from rvjdk.prover.residues.climbing import Climb
from rvjdk.prover.residues.translation import Translation
from rvjdk.terms import Op, Term, below, simulate

_LARGEST_MODULUS = 1 << 32
_SAMPLES, _MOST_AIMS, _MOST_STEPS, _MOST_SUSPECTS = 24, 24, 20_000_000, 3


def by_residues(goal: Goal) -> Goal:
    if not (modulus := next(filter(None, (_modulus(claim.holds) for claim in goal.claims)), 0)):
        return goal
    # The forms lose how a remainder depends on its dividend, which a small claim can afford to keep.
    left = lanes.by_shape(by_forms(goal, modulus))
    return _with_rare_fault(left, modulus) if left.claims else left


def by_forms(goal: Goal, modulus: int) -> Goal:
    """It uses no assumption: the inputs' ranges are those of their variables."""
    translation = Translation(modulus)
    congruences = [claim for claim in goal.claims if _modulus(claim.holds)]
    others = [claim for claim in goal.claims if not _modulus(claim.holds)]
    if unproved := _from_first_unproved(translation, congruences):
        return goal.left_with([*unproved, *others], f"a step may overflow, or is not arithmetic modulo {modulus}")
    if unproved := _from_first_unproved(translation, others):
        return goal.left_with(unproved, f"it is right modulo {modulus}, but may leave its range")
    return goal.left_with(())


def _from_first_unproved(translation: Translation, claims: Sequence[Claim]) -> Sequence[Claim]:
    """Lanes are alike, so the others would fail too."""
    for number, claim in enumerate(claims):
        if not translation.always_holds(claim.holds):
            return claims[number:]
    return ()


def _with_rare_fault(goal: Goal, modulus: int) -> Goal:
    """With a counterexample, or else with the first few conditions that it aimed at."""
    starts, chooser = sampling.samples_of(goal, _SAMPLES)[::-1], random.Random(0)
    if len(starts) < _SAMPLES:
        return goal
    others = [claim.holds for claim in goal.claims if not _modulus(claim.holds)]
    differences = [claim.holds.args[0].args[0] for claim in goal.claims if _modulus(claim.holds)]
    columns = simulate(below([*differences, *others]), starts[:_SAMPLES])
    suspects, steps = [], 0
    for aim in itertools.islice(Aims(modulus, columns, others), _MOST_AIMS):
        climb = Climb(aim, modulus, chooser)
        if (values := climb.run(starts)) and (found := sampling.first_failure(goal, [{**starts[0], **values}])):
            return replace(goal, counterexample=found)
        suspects.append(aim.condition)
        if (steps := steps + climb.steps + len(columns)) > _MOST_STEPS:
            break
    return goal.left_with(goal.claims, suspects=suspects[:_MOST_SUSPECTS])


def _modulus(condition: Term) -> int:
    """The q of `x % q == 0`, if that suits this method, and else 0."""
    if condition.op is not Op.EQ or condition.args[0].op is not Op.MOD or not condition.args[1].is_constant:
        return 0
    divisor = condition.args[0].args[1]
    is_suitable = divisor.is_constant and divisor.data % 2 and 1 < divisor.data < _LARGEST_MODULUS
    return int(divisor.data) if is_suitable else 0
