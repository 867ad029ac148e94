"""The method for many small claims of few shapes, as a loop over independent elements gives.

A claim is proved under only those assumptions that share a variable with it, so that its question stays small.
"""

import collections
from collections.abc import Sequence

from rvjdk.prover import cones
from rvjdk.prover.goal import Goal
from rvjdk.terms import Term

_MOST_NEW_SHAPES, _MOST_KEPT = 48, 50_000

_proved_under: dict[int, frozenset[int]] = {}
"""From a claim's id to those of its assumptions. Most claims come again on the next path."""


def by_shape(goal: Goal) -> Goal:
    """It stops at the first small claim that it cannot prove."""
    return _without_proved(goal, _MOST_NEW_SHAPES)


def without_known(goal: Goal) -> Goal:
    """Drops the leading claims whose shapes were proved before. It solves nothing."""
    return goal.left_with(_without_proved(goal, 0).claims)


def _without_proved(goal: Goal, most_new: int) -> Goal:
    assumptions, may_solve = _Assumptions(goal.assumptions), most_new > 0
    claims = [claim for claim in goal.claims if not assumptions.have_proved(claim.holds)]
    large = []
    for number, claim in enumerate(claims):
        if (variables := cones.support(claim.holds)) is None:
            if not may_solve:
                return goal.left_with(claims[number:])
            large.append(claim)
            continue
        near = assumptions.about(variables)
        question = cones.Question([~claim.holds, *near])
        if not question.is_known and (most_new := most_new - 1) < 0:
            return goal.left_with([*claims[number:], *large], "its small claims have too many shapes")
        if (answer := question.answer()) is True:
            return goal.left_with([*claims[number:], *large], "z3 gave up on it")
        if answer is not False:
            return goal.left_with([*claims[number:], *large], "it may fail for some values", [~claim.holds])
        if len(_proved_under) > _MOST_KEPT:
            _proved_under.clear()
        _proved_under[claim.holds.id] = frozenset(one.id for one in near)
    return goal.left_with(large)


class _Assumptions:
    def __init__(self, assumptions: Sequence[Term]) -> None:
        self._all, self._ids = assumptions, {one.id for one in assumptions}
        self._places: dict[int, list[int]] | None = None

    def have_proved(self, claim: Term) -> bool:
        needed = _proved_under.get(claim.id)
        return needed is not None and needed <= self._ids

    def about(self, variables: frozenset[int]) -> list[Term]:
        """The small ones that have any of these variables."""
        if self._places is None:
            self._places = collections.defaultdict(list)
            for place, assumption in enumerate(self._all):
                for variable in cones.support(assumption) or ():
                    self._places[variable].append(place)
        places = {place for variable in variables for place in self._places.get(variable, ())}
        return [self._all[place] for place in sorted(places)]
