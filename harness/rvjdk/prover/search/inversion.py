"""Finds inputs that reach some targets. Most variables keep their values from a start, and a few are solved for."""

from collections.abc import Iterator, Mapping, Sequence, Set

from rvjdk.prover import smt
from rvjdk.prover.search import rewinding
from rvjdk.prover.search.budget import Budget
from rvjdk.prover.search.solvers import Problem
from rvjdk.prover.search.targets import Target
from rvjdk.terms import Op, Term, Values, below
from rvjdk.terms.evaluation import rebuilt

_EFFORT, _MOST_EASY_TERMS, _MOST_HARD = 600_000, 24, 3
_WINDOW_SIZES, _LEAST_BITS, _MOST_ARRAYS = (8, 48), 64, 4


def invert(
    targets: Sequence[Target], guards: Sequence[Term], start: Values, pinned: Values, budget: Budget
) -> Values | None:
    """New values for some variables. `guards` are conditions that should stay true."""
    terms = below([*(target.term for target in targets), *guards])
    columns = budget.simulate(terms, [start])
    if all(columns[term][0] == value for term, value in targets):
        return {}
    hard = []
    for free in dict.fromkeys(_choices(targets, pinned)):
        if budget.is_spent:
            return None
        moving = _moving(terms, columns, free, budget)
        if any(columns[term][0] != value for term, value in targets if term not in moving):
            continue
        own = [Target(moving[term], value) for term, value in targets if term in moving]
        if any(not term.low <= value <= term.high for term, value in own):
            continue
        problem = Problem([*own, *(Target(moving[one], 1) for one in guards if one in moving)], budget)
        if problem.has_few_values:
            values = problem.by_trying_all()
        elif problem.size_for_z3 <= _MOST_EASY_TERMS:
            values = problem.by_z3(smt.QUICK)
        else:
            values = _by_structure(Problem(own, budget), start, budget)
        if values is not None:
            return values
        hard += [] if problem.has_few_values else [problem]
    hard.sort(key=lambda problem: problem.size_for_z3)
    return next(filter(None, (problem.by_z3(_EFFORT) for problem in hard[:_MOST_HARD])), None)


def arrays_of(variables: Sequence[Term]) -> list[list[Term]]:
    """Those whose names differ only in an index. A cipher is invertible in its text, and a product in one factor."""
    arrays: dict[str, list[Term]] = {}
    for variable in variables:
        arrays.setdefault(variable.data.partition("[")[0], []).append(variable)
    return list(arrays.values())


def _by_structure(problem: Problem, start: Values, budget: Budget) -> Values | None:
    if values := problem.by_linear_algebra() or problem.by_descent(start):
        return values
    rewound = (rewinding.rewind(problem, least, budget) for least in _WINDOW_SIZES)
    return next(filter(None, rewound), None) or problem.byte_by_byte()


def _choices(targets: Sequence[Target], pinned: Values) -> Iterator[frozenset[Term]]:
    """Sets of variables to solve for. One that enters late has few steps to go through."""
    terms = below(target.term for target in targets)
    heights = dict.fromkeys(terms, 0)
    for term in reversed(terms):
        for arg in term.args:
            heights[arg] = max(heights[arg], heights[term] + 1)
    variables = sorted((one for one in terms if one.op is Op.VARIABLE and one not in pinned), key=heights.__getitem__)
    wanted, arrays = sum(_bits(target.term) for target in targets), arrays_of(variables)[:_MOST_ARRAYS]
    # A lone condition hides how many bits it asks for.
    for bits in (wanted // 2 if wanted > 1 else _LEAST_BITS // 2, max(2 * wanted, _LEAST_BITS)):
        for array in arrays:
            yield _first(array, bits)
    yield from map(frozenset, arrays)
    if variables:
        yield frozenset(variables)


def _first(variables: Sequence[Term], bits: int) -> frozenset[Term]:
    """The fewest that have more than so many bits."""
    chosen = []
    for variable in variables:
        chosen.append(variable)
        if (bits := bits - _bits(variable)) < 0:
            break
    return frozenset(chosen)


def _bits(term: Term) -> int:
    return (term.high - term.low).bit_length()


def _moving(
    terms: Sequence[Term], columns: Mapping[Term, Sequence[int]], free: Set[Term], budget: Budget
) -> dict[Term, Term]:
    """Each term that depends on the free variables, with numbers in place of all that does not."""
    moving = {variable: variable for variable in free}
    for term in terms:
        if any(arg in moving for arg in term.args):
            args = [moving[arg] if arg in moving else arg.like(columns[arg][0]) for arg in term.args]
            moving[term] = rebuilt(term, args)
    budget.walk(terms)
    budget.walk(list(moving), 4)
    return moving
