"""Small questions, each answered once. Two that differ only in the names of their variables are the same question."""

import itertools
import math
from collections.abc import Hashable, Sequence

from rvjdk.prover import smt, stretches
from rvjdk.terms import Op, Term, Values, below, evaluate
from rvjdk.terms.evaluation import function_of

MOST_TERMS = 400
_MOST_STEPS, _EFFORT, _MOST_KEPT = 4_000_000, 1_500_000, 50_000
_FEW_ROWS = 1024

# No id is used twice, and a shape holds no term. So these stay true after `forget_all`, and keep no graph alive.
_supports: dict[int, frozenset[int] | None] = {}
_answers: dict[Hashable, tuple[int, ...] | bool] = {}


def support(root: Term) -> frozenset[int] | None:
    """The ids of its variables. None if it has more than MOST_TERMS terms."""
    if root.id not in _supports:
        if len(_supports) > _MOST_KEPT:
            _supports.clear()
        cone = _cone([root], MOST_TERMS)
        _supports[root.id] = None if cone is None else frozenset(one.id for one in cone if one.op is Op.VARIABLE)
    return _supports[root.id]


class Question:
    """Can these conditions all hold?"""

    def __init__(self, conditions: Sequence[Term]) -> None:
        self._conditions, places = conditions, _cone(conditions, 4 * MOST_TERMS) or {}
        self._variables = [term for term in places if term.op is Op.VARIABLE]
        parts = tuple(_description(term, places) for term in places)
        self._shape = (parts, tuple(places[one] for one in conditions)) if places else None

    @property
    def is_known(self) -> bool:
        """Whether `answer` costs nothing."""
        return self._shape is None or self._shape in _answers

    def answer(self) -> Values | bool:
        """Values under which they do; False if there are none; True if the question is too large or too hard."""
        if self._shape is None:
            return True
        if (found := _answers.get(self._shape)) is None:
            if len(_answers) > _MOST_KEPT:
                _answers.clear()
            found = _answers[self._shape] = self._solve()
        return found if isinstance(found, bool) else dict(zip(self._variables, found, strict=True))

    def _solve(self) -> tuple[int, ...] | bool:
        terms = below(self._conditions)
        masks = _used_bits(terms)
        rows = math.prod(_count(one, masks[one]) for one in self._variables)
        is_long_walk = len(self._variables) == 1 and rows > _FEW_ROWS
        if is_long_walk and (found := stretches.first_value(self._variables[0], terms, self._conditions)) is not True:
            return found
        if rows * len(terms) <= _MOST_STEPS:
            return self._try_all(terms, [_values(one, masks[one]) for one in self._variables])
        if smt.has_wide_products(terms):
            return True
        values = smt.solve(self._conditions, _EFFORT)
        if isinstance(values, bool):
            return values
        # z3 may have made up the values of a function that has no definition.
        return not all(evaluate(self._conditions, values)) or tuple(values.get(v, v.low) for v in self._variables)

    def _try_all(self, terms: Sequence[Term], domains: Sequence[Sequence[int]]) -> tuple[int, ...] | bool:
        rows = list(itertools.product(*domains))
        columns: dict[Term, Sequence[int]] = dict(zip(self._variables, zip(*rows, strict=True), strict=False))
        for term in terms:
            if term.args:
                columns[term] = list(map(function_of(term), *[columns[arg] for arg in term.args]))
            elif term not in columns:
                columns[term] = [term.low] * len(rows)
        are_met = map(all, zip(*[columns[one] for one in self._conditions], strict=True))
        return next(itertools.compress(rows, are_met), False)


def _cone(roots: Sequence[Term], most: int) -> dict[Term, int] | None:
    """Each term's place, in an order that depends only on the structure. None if there are more than `most`."""
    places, order = dict[Term, int](), list[Term]()
    for term in itertools.chain(roots, (arg for parent in order for arg in parent.args)):
        if term not in places:
            if len(order) == most:
                return None
            places[term] = len(order)
            order.append(term)
    return places


def _description(term: Term, places: dict[Term, int]) -> Hashable:
    if term.op is Op.VARIABLE:
        return term.op, term.width, term.low, term.high, term.maybe
    return term.op, term.width, term.data, *[places[arg] for arg in term.args]


def _used_bits(terms: Sequence[Term]) -> dict[Term, int]:
    """For each variable whose bits are free of each other, those that are read. For another, -1."""
    masks = {term: 0 for term in terms if term.op is Op.VARIABLE}
    for term in terms:
        for arg in term.args:
            if arg in masks:
                masks[arg] |= (1 << term.width) - 1 << term.data if term.op is Op.EXTRACT else -1
    # A variable that is itself a condition is read too.
    are_free = {one for one in masks if one.width > 1 and not one.low and one.high == one.maybe}
    return {one: mask & one.maybe if one in are_free else -1 for one, mask in masks.items()}


def _count(variable: Term, mask: int) -> int:
    return variable.high - variable.low + 1 if mask < 0 else 1 << mask.bit_count()


def _values(variable: Term, mask: int) -> list[int]:
    if mask < 0:
        between = range(variable.low, variable.high + 1)
        return [value for value in between if not (variable.width and value & ~variable.maybe)]
    values = [0]
    for place in range(mask.bit_length()):
        if mask >> place & 1:
            values += [value | 1 << place for value in values]
    return values
