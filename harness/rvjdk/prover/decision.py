"""Tries a goal on numbers, then gives it to each method in turn, and at last looks for a rare counterexample."""

import random
from collections.abc import Sequence

from rvjdk.prover import sampling, search, smt
from rvjdk.prover.goal import Answer, Goal, Method, Proved, Undecided
from rvjdk.terms import FALSE, Term, Values, variables_of

_METHODS: Sequence[Method] = (smt.by_solver,)
_SAMPLES, _NEAR_TERMS = 2, 300


def decide(goal: Goal) -> Answer:
    goal = left = goal.left_with(goal.claims)
    if not goal.claims:
        return Proved()
    if found := sampling.first_failure(goal, sampling.samples_of(goal, _SAMPLES)):
        return found
    for method in _METHODS:
        if not (left := method(left)).claims:
            return Proved()
    if found := search.find_counterexample(goal, left):
        return found
    why = "; ".join(dict.fromkeys(left.obstacles)) or "no method suits it"
    return Undecided(f"{left.claims[0].label} could not be shown to be right: {why}")


def is_possible(conditions: Sequence[Term], examples: Sequence[Values] = ()) -> bool:
    """False only if they cannot all hold. The last is the new one: the others are thought possible."""
    if FALSE in conditions:
        return False
    goal = Goal(tuple(conditions), (), tuple(examples))
    if sampling.meeting(conditions, sampling.candidates(goal, variables_of(conditions), _SAMPLES, random.Random(0))):
        return True
    return not smt.is_impossible(conditions, smt.QUICK, smt.frontier(conditions, _NEAR_TERMS))
