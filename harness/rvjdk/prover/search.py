"""Looks for a counterexample that random values miss."""

from rvjdk.prover import sampling, smt
from rvjdk.prover.goal import Counterexample, Goal
from rvjdk.terms import all_of

_MOST_TERMS = 3000


def find_counterexample(goal: Goal, left: Goal) -> Counterexample | None:
    """`left` is what the methods left of `goal`."""
    pins = [variable.equals(value) for variable, value in goal.pinned.items()]
    for wanted in (*left.suspects, ~all_of(claim.holds for claim in left.claims)):
        conditions = [wanted, *goal.assumptions, *pins]
        if smt.frontier(conditions, _MOST_TERMS):
            continue
        values = smt.solve(conditions, smt.THOROUGH)
        if not isinstance(values, bool) and (found := sampling.first_failure(goal, [values])):
            return found
    return None
