"""Whether a path's conditions can all hold, and values under which they do."""

import random
from collections.abc import Sequence
from dataclasses import replace

from rvjdk.prover import cones, polynomials, sampling, smt
from rvjdk.prover.goal import Goal
from rvjdk.terms import FALSE, Term, Values, variables_of

_SAMPLES, _NEAR_TERMS, _MOST_SOLUTIONS = 2, 300, 160


def is_possible(conditions: Sequence[Term], examples: Sequence[Values] = ()) -> bool | None:
    """False only if they cannot all hold, and None if it cannot tell. All but the last are thought possible."""
    if not conditions or FALSE in conditions:
        return not conditions
    part = _part_with_last(conditions)
    question = cones.Question(part or ())
    if part is None or not question.is_known:
        if _met_by_chance(part or conditions, examples):
            return True
        if polynomials.rules_out_last(conditions):
            return False
    if part is not None:
        answer = question.answer()
        return None if answer is True else answer is not False
    if cones.support(conditions[-1]) is None:
        return False if smt.is_impossible(conditions, smt.QUICK, smt.frontier(conditions, _NEAR_TERMS)) else None
    return is_possible([one for one in conditions if cones.support(one) is not None], examples)


def few_solutions(conditions: Sequence[Term], word: Term) -> list[Values] | None:
    """Every way to give its variables values that the conditions may allow. None if there are many, or it cannot tell.

    A length that depends on data, such as the blocks until a counter wraps, then makes one path for each.
    """
    if (own := cones.support(word)) is None:
        return None
    near = [one for one in conditions if (support := cones.support(one)) is not None and support <= own]
    return smt.all_solutions(near, variables_of([word]), _MOST_SOLUTIONS) if near else None


def with_sample(goal: Goal) -> Goal:
    """With one more example if none meets the assumptions, and such values can be found."""
    if not goal.assumptions or sampling.meeting(goal.assumptions, goal.examples):
        return goal
    values = sample_of(goal.assumptions, goal.examples)
    return goal if values is None else replace(goal, examples=(*goal.examples, values))


def sample_of(conditions: Sequence[Term], examples: Sequence[Values] = ()) -> Values | None:
    """Each independent part of the small conditions is met on its own. The large ones must then hold by chance."""
    values: dict[Term, int] = {}
    for part in _parts([one for one in conditions if cones.support(one)]):
        met = _met_by_chance(part, examples)
        found = met[0] if met else cones.Question(part).answer()
        if isinstance(found, bool):
            return None
        values.update(found)
    met = _met_by_chance(conditions, [values])
    return met[0] if met else None


def _met_by_chance(conditions: Sequence[Term], examples: Sequence[Values]) -> list[Values]:
    goal = Goal(tuple(conditions), (), tuple(examples))
    return sampling.meeting(conditions, sampling.candidates(goal, variables_of(conditions), _SAMPLES, random.Random(0)))


def _part_with_last(conditions: Sequence[Term]) -> list[Term] | None:
    """Those that shared variables link to the last. None if any condition is too large to tell."""
    supports = [one for one in map(cones.support, conditions) if one is not None]
    if len(supports) < len(conditions):
        return None
    variables = supports[-1]
    while True:
        places = [place for place, own in enumerate(supports[:-1]) if not own.isdisjoint(variables)]
        linked = variables.union(*(supports[place] for place in places))
        if linked == variables:
            return [conditions[-1], *(conditions[place] for place in places)]
        variables = linked


def _parts(conditions: Sequence[Term]) -> list[list[Term]]:
    """Of small conditions. No two parts share a variable."""
    parts: dict[frozenset[int], list[Term]] = {}
    for condition in conditions:
        own = cones.support(condition) or frozenset()
        linked = [variables for variables in parts if not own.isdisjoint(variables)]
        members = [member for variables in linked for member in parts.pop(variables)]
        parts[own.union(*linked)] = [condition, *members]
    return list(parts.values())
