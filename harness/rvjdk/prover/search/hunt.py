"""Aims at one suspect after another, from several starts, until a claim fails or the budget is spent."""

import random
from collections.abc import Iterator, Sequence

from rvjdk.prover import sampling, smt
from rvjdk.prover.goal import Counterexample, Goal
from rvjdk.prover.search import extremes, inversion, rarities
from rvjdk.prover.search.budget import THOROUGH, Budget, size_for_z3, size_of
from rvjdk.prover.search.solvers import distance
from rvjdk.prover.search.targets import Target, independent_groups, targets_of
from rvjdk.terms import Op, Term, Values, all_of, below, simulate, variables_of

_SAMPLES, _STARTS, _MOST_SHAPES, _MOST_OF_A_SHAPE = 20, 6, 64, 8
_MOST_TERMS, _MOST_GUARD_TERMS, _LEAST_TESTED_BITS = 3000, 60, 24
_MOST_EXTREMES, _STEPS_FOR_EXTREMES = 256, 2_000_000


def find_counterexample(goal: Goal, left: Goal, steps: int = THOROUGH) -> Counterexample | None:
    """`left` is what the methods left of `goal`."""
    return _Hunt(goal, left, Budget(steps)).run()


class _Hunt:
    def __init__(self, goal: Goal, left: Goal, budget: Budget) -> None:
        self._goal, self._left, self._budget = goal, left, budget
        self._terms = below([*goal.assumptions, *(claim.holds for claim in goal.claims)])
        variables = variables_of([*self._terms, *left.suspects])
        samples = [{**one, **goal.pinned} for one in sampling.candidates(goal, variables, _SAMPLES, random.Random(2))]
        self._random = samples[len(goal.examples) :]
        self._starts = sampling.meeting(goal.assumptions, samples[::-1])
        small = [one for one in goal.assumptions if not smt.frontier([one], _MOST_GUARD_TERMS)]
        self._guards = {one: set(variables_of([one])) for one in small}
        self._groups: dict[Term, list[list[Target]]] = {}

    def run(self) -> Counterexample | None:
        for values in self._candidates():
            if values is not None:
                self._budget.walk(self._terms, 2)
                if found := sampling.first_failure(self._goal, [values]):
                    return found
            if self._budget.is_spent:
                break
        return None

    def _candidates(self) -> Iterator[Values | None]:
        """Right code has many rare carries, but seldom tests a word for one value. So such tests come first."""
        holding = {*self._goal.assumptions, *(claim.holds for claim in self._goal.claims)}
        columns = simulate(self._terms, self._random)
        shapes = rarities.steady_terms(self._terms, columns, holding)
        shapes = sorted(shapes, key=lambda shape: not _is_equation(shape[0]))[:_MOST_SHAPES]
        tests = [shape for shape in shapes if self._named_bits(shape[0]) >= _LEAST_TESTED_BITS]
        others = [[one] for one in self._left.suspects] + [shape for shape in shapes if shape not in tests]
        others += rarities.unseen_carries(self._terms, columns)[:_MOST_SHAPES]
        del columns
        yield from self._turn(tests, 0)
        yield self._among_extremes()
        yield from map(self._by_z3, self._left.suspects)
        yield from self._turn(tests, 1)
        yield from self._turn(others, 0)
        yield self._by_z3(~all_of(claim.holds for claim in self._left.claims))
        for number in range(1, _STARTS + _MOST_OF_A_SHAPE):
            yield from self._turn(tests, number + 1)
            yield from self._turn(others, number)

    def _among_extremes(self) -> Values | None:
        """A variable that an assumed equation ties down, as a modulus is tied to its inverse, keeps its value."""
        tied = set(self._goal.pinned).union(*(own for guard, own in self._guards.items() if guard.op is Op.EQ))
        free = sorted({*variables_of(self._terms)} - tied, key=lambda variable: variable.id)
        starts, chooser = self._starts or self._random, random.Random(0)
        count = min(_MOST_EXTREMES, _STEPS_FOR_EXTREMES // size_of(self._terms))
        samples = [extremes.with_runs(starts[number % len(starts)], free, chooser) for number in range(count)]
        self._budget.walk(self._terms, 1 + count // _SAMPLES)
        found = sampling.first_failure(self._goal, samples)
        return found.values if found else None

    def _turn(self, shapes: Sequence[Sequence[Term]], number: int) -> Iterator[Values | None]:
        """Each turn takes a further suspect of each shape, and a further start for each earlier one."""
        for shape in shapes if self._starts else ():
            for place, suspect in enumerate(shape[: min(number + 1, _MOST_OF_A_SHAPE)]):
                if number - place < _STARTS:
                    yield self._aimed_at(suspect, number - place)

    def _named_bits(self, suspect: Term) -> int:
        return sum(target.term.width for group in self._targets(suspect) for target in group)

    def _targets(self, suspect: Term) -> list[list[Target]]:
        if suspect not in self._groups:
            self._groups[suspect] = independent_groups(targets_of(suspect, self._budget))
        return self._groups[suspect]

    def _aimed_at(self, suspect: Term, number: int) -> Values | None:
        values, pinned = dict(self._starts[number % len(self._starts)]), self._goal.pinned
        for targets in self._targets(suspect):
            terms = below(target.term for target in targets)
            variables = [term for term in terms if term.op is Op.VARIABLE and term not in pinned]
            has_products = any(term.op is Op.MUL and not term.args[1].is_constant for term in terms)
            if number in ((0, 2) if has_products else (1, 3)):
                values |= _units(variables, 0 if number < 2 else -1)
            else:
                start = self._nearest(targets[0], terms, number // 2)
                values |= {variable: start[variable] for variable in variables}
            guards = [one for one, own in self._guards.items() if not own.isdisjoint(variables)]
            if (found := inversion.invert(targets, guards, values, pinned, self._budget)) is None:
                return None
            values |= found
        return values

    def _nearest(self, target: Target, terms: Sequence[Term], rank: int) -> Values:
        """A variable of small range can move a sum only a little."""
        distances = [distance(target, got) for got in self._budget.simulate(terms, self._starts)[target.term]]
        order = sorted(range(len(distances)), key=distances.__getitem__)
        return self._starts[order[rank % len(order)]]

    def _by_z3(self, wanted: Term) -> Values | None:
        pins = [variable.equals(value) for variable, value in self._goal.pinned.items()]
        conditions = [wanted, *self._goal.assumptions, *pins]
        if smt.frontier(conditions, _MOST_TERMS):
            return None
        terms = below(conditions)
        if any(term.op is Op.APPLY for term in terms) or smt.has_wide_products(terms):
            return None
        values = self._budget.solve(conditions, size_for_z3(terms), smt.THOROUGH)
        return None if values is None else {**(self._starts or self._random)[0], **values}


def _is_equation(condition: Term) -> bool:
    return condition.op in (Op.EQ, Op.AND)


def _units(variables: Sequence[Term], place: int) -> Values:
    """Each array as the number 1, with its lowest element at `place`. A product then equals its other factor."""
    ones = {array[place] for array in inversion.arrays_of(variables)}
    wanted = {variable: int(variable in ones) & (variable.maybe if variable.width else 1) for variable in variables}
    return {variable: min(max(value, variable.low), variable.high) for variable, value in wanted.items()}
