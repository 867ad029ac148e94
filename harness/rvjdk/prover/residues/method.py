"""Proves the claims that a word is a multiple of q, and then the others of that goal, such as ranges."""

from collections.abc import Sequence

from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.residues import suspects
from rvjdk.prover.residues.translation import Translation
from rvjdk.terms import Op, Term

_LARGEST_MODULUS = 1 << 32


def by_residues(goal: Goal) -> Goal:
    """It uses no assumption: the inputs' ranges are those of their variables."""
    congruences = [claim for claim in goal.claims if _modulus(claim.holds)]
    if not congruences:
        return goal
    modulus = _modulus(congruences[0].holds)
    translation = Translation(modulus)
    unproved = _from_first_unproved(translation, congruences)
    others = [claim for claim in goal.claims if not _modulus(claim.holds)]
    if unproved:
        obstacle = f"a step may overflow, or is not arithmetic modulo {modulus}"
        return goal.left_with([*unproved, *others], obstacle, suspects.of_congruence(translation, unproved[0].holds))
    if unproved := _from_first_unproved(translation, others):
        obstacle = f"it is right modulo {modulus}, but may leave its range"
        return goal.left_with(unproved, obstacle, [~unproved[0].holds])
    return goal.left_with(())


def _from_first_unproved(translation: Translation, claims: Sequence[Claim]) -> Sequence[Claim]:
    """Lanes are alike, so the others would fail too."""
    for number, claim in enumerate(claims):
        if not translation.always_holds(claim.holds):
            return claims[number:]
    return ()


def _modulus(condition: Term) -> int:
    """The q of `x % q == 0`, if that suits this method, and else 0."""
    if condition.op is not Op.EQ or condition.args[0].op is not Op.MOD or not condition.args[1].is_constant:
        return 0
    divisor = condition.args[0].args[1]
    is_suitable = divisor.is_constant and divisor.data % 2 and 1 < divisor.data < _LARGEST_MODULUS
    return int(divisor.data) if is_suitable else 0
