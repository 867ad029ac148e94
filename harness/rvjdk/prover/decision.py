"""Tries a goal on numbers, then gives it to each method in turn, and at last looks for a rare counterexample."""

from collections.abc import Sequence

from rvjdk.prover import feasibility, gf2, lanes, polynomials, residues, sampling, search, smt, sweeping
from rvjdk.prover.goal import Answer, Goal, Method, Proved, Undecided

_METHODS: Sequence[Method] = (
    gf2.by_linearity,
    gf2.by_xor_forms,
    sweeping.for_two_versions,
    polynomials.by_division,
    residues.by_residues,
    polynomials.by_polynomials,
    lanes.by_shape,
    sweeping.for_a_specification,
    smt.by_solver,
)
_SAMPLES = 2


def decide(goal: Goal, *, is_thorough: bool = False) -> Answer:
    """`is_thorough` lets the search for a counterexample go on for longer."""
    goal = lanes.without_known(goal.left_with(goal.claims))
    if not goal.claims:
        return Proved()
    goal = feasibility.with_sample(goal)
    if found := sampling.first_failure(goal, sampling.samples_of(goal, _SAMPLES)):
        return found
    if not (left := apply_methods(goal)).claims:
        return Proved()
    if left.counterexample and (found := sampling.first_failure(goal, [left.counterexample.values])):
        return found
    if found := search.find_counterexample(goal, left, search.THOROUGH if is_thorough else search.QUICK):
        return found
    why = "; ".join(dict.fromkeys(left.obstacles)) or "no method suits it"
    return Undecided(f"{left.claims[0].label} could not be shown to be right: {why}")


def apply_methods(goal: Goal) -> Goal:
    """What is left to prove."""
    for method in _METHODS:
        if not (goal := method(goal)).claims or goal.counterexample:
            break
    return goal
