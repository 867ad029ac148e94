"""Small questions for z3. Effort is in z3's own steps, so that no answer depends on the host's speed or load."""

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import z3

from rvjdk.prover.goal import Goal
from rvjdk.terms import Op, Term, Values, all_of, below

Expression = Any
"""z3 has no types."""
QUICK, THOROUGH = 100_000, 3_000_000
_MOST_TERMS, _WIDEST_PRODUCT = 3000, 96


class Encoding:
    """Terms as bit-vectors. An integer is a signed one that is just wide enough.

    Each of `cuts`, and each application of a function with no definition, stands for any value within its bounds. So
    what is impossible here is impossible, but a model may be none of the terms themselves.
    """

    def __init__(self, cuts: Collection[Term] = ()) -> None:
        self._cuts = cuts
        self.expressions: dict[Term, Expression] = {}
        self.leaves: list[Term] = []
        self.bounds: list[Expression] = []

    def holds(self, condition: Term) -> Expression:
        return self.of(condition) == 1

    def of(self, root: Term) -> Expression:
        pending = [root]
        while pending:
            term = pending[-1]
            needed = () if term in self._cuts else _parts(term)
            if missing := [part for part in needed if part not in self.expressions]:
                pending += missing
            elif pending.pop() not in self.expressions:
                is_leaf = term in self._cuts or term.op is Op.VARIABLE
                args = [self.expressions[part] for part in needed]
                self.expressions[term] = self._leaf(term) if is_leaf else self._operation(term, args)
        return self.expressions[root]

    def values(self, model: Any) -> dict[Term, int]:
        found = {leaf: model.eval(self.expressions[leaf], model_completion=True) for leaf in self.leaves}
        return {leaf: value.as_long() if leaf.width else value.as_signed_long() for leaf, value in found.items()}

    def _leaf(self, term: Term) -> Expression:
        self.leaves.append(term)
        return self._bounded(term, z3.BitVec(f"t{term.id}", _size(term)))

    def _bounded(self, term: Term, value: Expression) -> Expression:
        if not term.width:
            self.bounds += [value >= term.low, value <= term.high]
        elif term.low or term.high != (1 << term.width) - 1:
            self.bounds += [z3.UGE(value, term.low), z3.ULE(value, term.high), value & term.maybe == value]
        return value

    def _operation(self, term: Term, args: list[Expression]) -> Expression:
        size = _size(term)
        match term.op:
            case Op.CONSTANT:
                return z3.BitVecVal(term.data, size)
            case Op.EXTRACT:
                return z3.Extract(term.data + size - 1, term.data, args[0])
            case Op.CONCAT:
                return z3.Concat(*reversed(args))
            case Op.SEXT | Op.SIGNED | Op.WRAP:
                return _resized(args[0], size)
            case Op.UNSIGNED:
                return _resized(z3.ZeroExt(1, args[0]), size)
            case Op.REVERSE:
                return z3.Concat(*(z3.Extract(at, at, args[0]) for at in range(size))) if size > 1 else args[0]
            case Op.CLMUL:
                bits = range(term.args[1].maybe.bit_length())
                rows = (z3.If(z3.Extract(at, at, args[1]) == 1, args[0] << at, 0) for at in bits)
                return functools.reduce(lambda a, b: a ^ b, rows)
            case Op.ITE:
                return z3.If(args[0] == 1, _resized(args[1], size), _resized(args[2], size))
            case Op.LOOKUP:
                index, entry = _table(term.data.entries, size)
                return z3.substitute(entry, (index, args[0]))
            case Op.APPLY:
                if term.data.definition:
                    return args[0]
                sorts = [*(arg.sort() for arg in args), z3.BitVecSort(size)]
                return z3.Function(f"{term.data.name} {id(term.data)}", *sorts)(*args)
        return _binary(term, *args)


@functools.lru_cache(maxsize=32)
def _table(entries: tuple[int, ...], size: int) -> tuple[Expression, Expression]:
    """An index, and the entry there. To make it takes far longer than to put another index in."""
    index = z3.BitVec("index", len(entries).bit_length() - 1)
    choices = [z3.BitVecVal(entry, size) for entry in entries]
    for at in range(index.size()):
        is_set, pairs = z3.Extract(at, at, index) == 1, zip(choices[::2], choices[1::2], strict=True)
        choices = [even if even.eq(odd) else z3.If(is_set, odd, even) for even, odd in pairs]
    return index, choices[0]


def _parts(term: Term) -> Sequence[Term]:
    return [term.data.definition(*term.args)] if term.op is Op.APPLY and term.data.definition else term.args


def _size(term: Term) -> int:
    return term.width or max(term.high.bit_length(), term.low.bit_length()) + 1


def _resized(value: Expression, size: int) -> Expression:
    if value.size() > size:
        return z3.Extract(size - 1, 0, value)
    return z3.SignExt(size - value.size(), value) if value.size() < size else value


def _binary(term: Term, a: Expression, b: Expression) -> Expression:
    size = _size(term)
    if term.op in (Op.EQ, Op.LT, Op.DIV, Op.MOD):
        common = max(a.size(), b.size()) + (0 if term.args[0].width else 2)
        a, b = _resized(a, common), _resized(b, common)
        if term.op in (Op.DIV, Op.MOD):
            # z3's % takes the divisor's sign, as Python's does, but its / rounds towards zero.
            return _resized(z3.If(b == 0, 0 * a, a % b if term.op is Op.MOD else (a - a % b) / b), size)
        is_less = z3.ULT(a, b) if term.args[0].width else a < b
        return z3.If(a == b if term.op is Op.EQ else is_less, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))
    a, b = _resized(a, size), _resized(b, size)
    return getattr(a, f"__{term.op.name.lower()}__")(b)


def solve(conditions: Sequence[Term], effort: int, cuts: Collection[Term] = ()) -> Values | bool:
    """Values for the variables and the cuts under which all hold; False if there are none; True if z3 gives up."""
    encoding, solver = Encoding(cuts), z3.Solver()
    solver.set("rlimit", effort)
    solver.add(*[encoding.holds(condition) for condition in conditions], *encoding.bounds)
    answer = solver.check()
    return encoding.values(solver.model()) if answer == z3.sat else bool(answer != z3.unsat)


def all_solutions(conditions: Sequence[Term], variables: Sequence[Term], most: int) -> list[Values] | None:
    """Each way to meet the conditions with values for these variables. None if there are more, or z3 gives up."""
    encoding, solver, found = Encoding(()), z3.Solver(), list[Values]()
    solver.set("rlimit", THOROUGH)
    solver.add(*[encoding.holds(condition) for condition in conditions], *encoding.bounds)
    while (answer := solver.check()) == z3.sat and len(found) < most:
        values = encoding.values(solver.model())
        found.append({one: values.get(one, one.low) for one in variables})
        solver.add(encoding.holds(~all_of(one.equals(value) for one, value in found[-1].items())), *encoding.bounds)
    return found if answer == z3.unsat else None


def effort_so_far() -> int:
    """Of all questions in this process."""
    solver = z3.SimpleSolver()
    solver.check()
    return int(solver.statistics().get_key_value("rlimit count"))


def is_impossible(conditions: Sequence[Term], effort: int = QUICK, cuts: Collection[Term] = ()) -> bool:
    """False also if z3 gives up."""
    return solve(conditions, effort, cuts) is False


def has_wide_products(terms: Iterable[Term]) -> bool:
    """z3 takes seconds to turn several into gates, whatever its limit, and then gives up."""
    products = [term for term in terms if term.op is Op.MUL and not term.args[1].is_constant]
    return sum(_size(term) > _WIDEST_PRODUCT for term in products) > 1


def frontier(roots: Sequence[Term], most: int) -> set[Term]:
    """Cuts that leave about `most` terms between them and the roots. It is empty if there are no more than that."""
    seen, layer = set(roots), list(roots)
    while layer and len(seen) < most:
        layer = list(dict.fromkeys(arg for term in layer for arg in term.args if arg not in seen))
        seen.update(layer)
    return {term for term in layer if term.args}


def by_solver(goal: Goal) -> Goal:
    """The last method, for small goals."""
    wrong = ~all_of(claim.holds for claim in goal.claims)
    if frontier([wrong, *goal.assumptions], _MOST_TERMS) or has_wide_products(below([wrong])):
        return goal
    return goal.left_with(()) if is_impossible([wrong, *goal.assumptions], THOROUGH) else goal
