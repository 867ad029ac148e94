"""Asks z3 for inputs with which a call takes one decision the other way."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import z3

from rvjdk.riscv.analysis import symbolic
from rvjdk.riscv.analysis.decisions import Decision, Formula, Input, Operation

_EFFORT = 300_000
_MOST_KEPT, _MOST_KEPT_OF_A_BRANCH = 40, 2


def solve(
    goal: Formula, wanted: int, earlier: Sequence[Decision], limits: Callable[[Input], range], old: Mapping[Input, int]
) -> dict[Input, int] | None:
    """Values within their `limits` that give the formula the `wanted` value.

    They keep as many of the `earlier` decisions as they can. All would be too many: a loop's last turn fixes the
    length. An input keeps its `old` value if it can, and one without an old value gets its least.
    """
    inputs = dict.fromkeys(inputs_of(goal))
    kept = list(_related(earlier, set(inputs)))
    inputs |= dict.fromkeys(one for formula, _ in kept for one in inputs_of(formula))
    solver = symbolic.solver([_word(goal) == wanted, *(_is_in(one, limits(one)) for one in inputs)], _EFFORT)
    if solver.check() != z3.sat:
        return None
    model = solver.model()

    def prefer(condition: symbolic.Formula) -> bool:
        nonlocal model
        if not z3.is_true(model.eval(condition, model_completion=True)):
            if solver.check(condition) != z3.sat:
                return False
            model = solver.model()
        solver.add(condition)
        return True

    def value_of(one: Input) -> int:
        return int(model.eval(_word(one), model_completion=True).as_long())

    for formula, number in kept:
        prefer(_word(formula) == number)
    for one in inputs:
        if one in old:
            prefer(_word(one) == old[one])
    for one in (one for one in inputs if one not in old):
        low = 0
        while low < value_of(one):
            middle = (low + value_of(one)) // 2
            if not prefer(z3.ULE(_word(one), middle)):
                low = middle + 1
    return {one: value_of(one) for one in inputs}


def inputs_of(formula: Formula) -> Iterator[Input]:
    if isinstance(formula, Operation):
        yield from inputs_of(formula.left)
        yield from inputs_of(formula.right)
    elif isinstance(formula, Input):
        yield formula


def _related(decisions: Iterable[Decision], inputs: set[Input]) -> Iterator[tuple[Formula, int]]:
    counts = Counter[int]()
    for offset, _, (number, formula, _) in decisions:
        if counts.total() == _MOST_KEPT:
            return
        if formula and counts[offset] < _MOST_KEPT_OF_A_BRANCH and not inputs.isdisjoint(inputs_of(formula)):
            counts[offset] += 1
            yield formula, number


def _word(formula: Formula) -> symbolic.Word:
    if isinstance(formula, Operation):
        return symbolic.OPERATIONS[formula.name](_word(formula.left), _word(formula.right))
    if isinstance(formula, Input):
        return z3.ZeroExt(64 - formula.bits, z3.BitVec(repr(formula.name), formula.bits))
    return symbolic.word(formula)


def _is_in(one: Input, values: range) -> symbolic.Formula:
    """The range may be signed."""
    if values.stop - values.start == 1 << one.bits and values.step == 1:
        return z3.BoolVal(True)
    distance = _word(one) - values.start & (1 << one.bits) - 1
    return z3.And(z3.ULE(distance, values[-1] - values.start), z3.URem(distance, values.step) == 0)
