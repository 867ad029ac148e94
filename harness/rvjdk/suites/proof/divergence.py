"""Finds the instruction at which the code parts from its specification on a counterexample.

It looks for something that happens in the counterexample and in no input that passes: a term takes a rare value, a
comparison meets equal operands, or a sum overflows.
"""

import bisect
import operator
import random
from collections.abc import Callable, Mapping, Sequence

from rvjdk.prover import sampling
from rvjdk.prover.goal import Counterexample, Goal
from rvjdk.suites.proof.goals import PathGoal
from rvjdk.terms import Op, Term, Values, below, simulate
from rvjdk.terms.evaluation import function_of

_DRAWN, _MOST_SAMPLES, _FEWEST_PASSING, _MOST_REPAIRS = 300, 60, 12, 24


def find_instruction(path: PathGoal, found: Counterexample) -> int | None:
    """Its offset in the stub. None unless the evidence points to one instruction."""
    address, stub = _address(path, found), path.end.program.pieces[0]
    if address is None or not 0 <= address - stub.address < len(stub.contents):
        return None
    return address - stub.address


def _address(path: PathGoal, found: Counterexample) -> int | None:
    for fault in path.end.faults:
        if ~fault.condition is found.claim.holds:
            return fault.pc
    evidence, trail = _Evidence(path.goal, found), path.end.trail
    if len(evidence.passing) < _FEWEST_PASSING:
        return None
    # The terms that no instruction made are the specification's.
    makers = {term: trail[bisect.bisect(trail, term.id, key=lambda step: step[1]) - 1][0] for term in evidence.terms}
    own = [term for term, address in makers.items() if term.args and address]
    culprits = evidence.rare_value(own) or evidence.wrong_tie(own) or evidence.lost_carries(own)
    addresses = {makers[term] for term in culprits}
    return addresses.pop() if len(addresses) == 1 else None


class _Evidence:
    """The terms of the failed claim: on the counterexample, which is row 0, on inputs near it, and on random ones."""

    def __init__(self, goal: Goal, found: Counterexample) -> None:
        self._goal, self._found, self.terms = goal, found, below([found.claim.holds])
        variables = [term for term in self.terms if term.op is Op.VARIABLE]
        samples = sampling.meeting(goal.assumptions, _samples(variables, found.values) if variables else [])
        self._columns = simulate(self.terms, [found.values, *samples[:_MOST_SAMPLES]])
        holds = self._columns[found.claim.holds]
        self.passing = [row for row, does_hold in enumerate(holds) if does_hold]
        self._failing = [row for row, does_hold in enumerate(holds) if not does_hold]

    def rare_value(self, terms: Sequence[Term]) -> list[Term]:
        """The last term whose usual value would put all right, if there is one."""
        turned = [term for term in terms if self._is_unusual(self._columns[term])]
        return self._last_repair({term: self._columns[term][self.passing[0]] for term in turned})

    def wrong_tie(self, terms: Sequence[Term]) -> list[Term]:
        """Likewise a comparison that should hold for equal operands, as that for the carry of a sum of three."""
        ties = [term for term in terms if term.op is Op.LT and 0 in self._unusual_rows(operator.eq, *term.args)]
        return self._last_repair(dict.fromkeys(ties, 1))

    def _last_repair(self, wanted: Mapping[Term, int]) -> list[Term]:
        everything = below(claim.holds for claim in self._goal.claims) if wanted else []
        values = {term: column[0] for term, column in simulate(everything, [self._found.values]).items()}
        for term in list(wanted)[::-1][:_MOST_REPAIRS]:
            if self._is_repair(_changes(everything, values, term, wanted[term]), values):
                return [term]
        return []

    def lost_carries(self, terms: Sequence[Term]) -> list[Term]:
        """The sums that overflow just when the claim fails, and that no comparison with an operand looks at."""
        compared = {frozenset(term.args) for term in self.terms if term.op is Op.LT}
        return [
            term
            for term in terms
            if term.op is Op.ADD
            and term.width
            and not any(frozenset((term, arg)) in compared for arg in term.args)
            and self._unusual_rows(operator.lt, term, term.args[0]) == self._failing
        ]

    def _unusual_rows(self, relation: Callable[[int, int], bool], a: Term, b: Term) -> list[int]:
        """Those in which it holds, unless any of them passes."""
        rows = [row for row, holds in enumerate(map(relation, self._columns[a], self._columns[b])) if holds]
        return rows if set(rows).isdisjoint(self.passing) else []

    def _is_unusual(self, column: Sequence[int]) -> bool:
        usual = {column[row] for row in self.passing}
        return len(usual) == 1 and column[0] not in usual

    def _is_repair(self, changes: Mapping[Term, int], values: Mapping[Term, int]) -> bool:
        """A term that the specification shares is right, even if both sides agree without it."""
        conditions = [claim.holds for claim in self._goal.claims]
        if any(one.op is Op.EQ and all(side in changes for side in one.args) for one in conditions):
            return False
        return all(changes.get(one, values[one]) for one in conditions)


def _samples(variables: Sequence[Term], values: Values) -> list[Values]:
    """Some change one variable, so that much of what is unusual in `values` stays. Others change many, or all."""
    chooser = random.Random(0)
    samples: list[Values] = []
    for number in range(_DRAWN):
        count = (1, chooser.randint(1, len(variables)), len(variables))[number % 3]
        changed = chooser.sample(variables, count)
        samples.append({**values, **{one: sampling.random_value(one, chooser) for one in changed}})
    return samples


def _changes(terms: Sequence[Term], values: Mapping[Term, int], forced: Term, value: int) -> dict[Term, int]:
    """The terms that get another value if `forced` does."""
    changes = {forced: value}
    for term in terms:
        if any(arg in changes for arg in term.args):
            new = function_of(term)(*(changes.get(arg, values[arg]) for arg in term.args))
            if new != values[term]:
                changes[term] = new
    return changes
