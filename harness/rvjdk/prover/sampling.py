"""Values for a goal's variables that meet its assumptions. They find plain faults, and guide the methods."""

import random
from collections.abc import Iterable, Sequence

from rvjdk.prover.goal import Counterexample, Goal
from rvjdk.terms import Op, Term, Values, below, simulate, variables_of


def random_value(variable: Term, chooser: random.Random) -> int:
    value = chooser.randint(variable.low, variable.high)
    return max(value & variable.maybe, variable.low) if variable.width else value


def candidates(goal: Goal, variables: Sequence[Term], count: int, chooser: random.Random) -> list[Values]:
    """The examples, with random values for what they leave open, and then `count` random ones."""
    given = [*goal.examples, *({} for _ in range(count))]
    return [
        {one: values[one] if one in values else random_value(one, chooser) for one in variables} for values in given
    ]


def meeting(assumptions: Sequence[Term], samples: Sequence[Values]) -> list[Values]:
    columns = simulate(below(assumptions), samples)
    return [sample for number, sample in enumerate(samples) if all(columns[one][number] for one in assumptions)]


def samples_of(goal: Goal, count: int, seed: int = 0) -> list[Values]:
    """At most `count` besides the examples. A path that few inputs take may get none."""
    variables = variables_of([*goal.assumptions, *(claim.holds for claim in goal.claims)])
    return meeting(goal.assumptions, candidates(goal, variables, count, random.Random(seed)))


def first_failure(goal: Goal, samples: Iterable[Values]) -> Counterexample | None:
    """The one test that every counterexample passes, whoever found it."""
    terms = below([*goal.assumptions, *(claim.holds for claim in goal.claims)])
    variables = [term for term in terms if term.op is Op.VARIABLE]
    pinned = [{**sample, **goal.pinned} for sample in samples]
    columns = simulate(terms, pinned)
    for number, sample in enumerate(pinned):
        failed = [claim for claim in goal.claims if not columns[claim.holds][number]]
        is_legal = all(allows(variable, columns[variable][number]) for variable in variables)
        if failed and is_legal and all(columns[assumption][number] for assumption in goal.assumptions):
            return Counterexample(failed[0], sample)
    return None


def allows(variable: Term, value: int) -> bool:
    return variable.low <= value <= variable.high and not (variable.width and value & ~variable.maybe)
