"""Walks over terms: their values on numbers, and their parts."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence

from rvjdk.terms.makers import lookup
from rvjdk.terms.operations import Op, as_signed, carryless_product, reversed_bits
from rvjdk.terms.term import Term, concat, ite

Values = Mapping[Term, int]
"""For variables. One that is missing has its lowest value."""

_REBUILT: Mapping[Op, Callable[..., Term]] = {
    Op.CONCAT: lambda *parts: concat(parts),
    Op.REVERSE: Term.reverse_bits,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.CLMUL: Term.clmul,
    Op.UNSIGNED: operator.attrgetter("unsigned"),
    Op.SIGNED: operator.attrgetter("signed"),
    Op.DIV: operator.floordiv,
    Op.MOD: operator.mod,
    Op.EQ: Term.equals,
    Op.LT: operator.lt,
    Op.ITE: ite,
}


def below(roots: Iterable[Term]) -> list[Term]:
    """The roots and all that they are made of. Each term comes after its arguments."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        for arg in pending.pop().args:
            if arg not in seen:
                seen.add(arg)
                pending.append(arg)
    return sorted(seen, key=operator.attrgetter("id"))


def variables_of(roots: Iterable[Term]) -> list[Term]:
    return [term for term in below(roots) if term.op is Op.VARIABLE]


def simulate(terms: Sequence[Term], samples: Sequence[Values]) -> dict[Term, list[int]]:
    """Each term's value in each sample. `terms` is as `below` gives it."""
    columns: dict[Term, list[int]] = {}
    for term in terms:
        if term.args:
            columns[term] = list(map(function_of(term), *[columns[arg] for arg in term.args]))
        else:
            columns[term] = [sample.get(term, term.low) for sample in samples]
    return columns


def evaluate(roots: Sequence[Term], values: Values) -> list[int]:
    columns = simulate(below(roots), [values])
    return [columns[root][0] for root in roots]


def function_of(term: Term) -> Callable[..., int]:
    """From its arguments' values to its own."""
    ones, data = (1 << term.width) - 1 if term.width else -1, term.data
    inner = term.args[0].width
    match term.op:
        case Op.EXTRACT:
            return lambda a: a >> data & ones
        case Op.CONCAT:
            return _joiner(term)
        case Op.XOR:
            return operator.xor
        case Op.ADD:
            return lambda a, b: a + b & ones
        case Op.AND:
            return operator.and_
        case Op.OR:
            return operator.or_
        case Op.SEXT | Op.SIGNED:
            return lambda a: as_signed(a, inner) & ones
        case Op.UNSIGNED | Op.WRAP:
            return lambda a: a & ones
        case Op.SUB:
            return lambda a, b: a - b & ones
        case Op.MUL:
            return lambda a, b: a * b & ones
        case Op.CLMUL:
            return lambda a, b: carryless_product(a, b) & ones
        case Op.REVERSE:
            return lambda a: reversed_bits(a, inner)
        case Op.DIV:
            return lambda a, b: a // b if b else 0
        case Op.MOD:
            return lambda a, b: a % b if b else 0
        case Op.EQ:
            return lambda a, b: int(a == b)
        case Op.LT:
            return lambda a, b: int(a < b)
        case Op.ITE:
            return lambda condition, a, b: a if condition else b
        case Op.LOOKUP:
            return lambda index: data.entries[index]
    return lambda *args: data.compute(*args) & ones


def _joiner(term: Term) -> Callable[..., int]:
    if len(term.args) == 2:
        shift = term.args[0].width
        return lambda low, high: low | high << shift
    starts = [0]
    for part in term.args[:-1]:
        starts.append(starts[-1] + part.width)
    return lambda *parts: sum(map(operator.lshift, parts, starts))


def rebuilt(term: Term, args: Sequence[Term]) -> Term:
    """The same operation on other arguments."""
    if term.op in _REBUILT:
        return _REBUILT[term.op](*args)
    if term.op is Op.EXTRACT:
        return args[0].bits(term.data, term.width)
    if term.op is Op.LOOKUP:
        return lookup(term.data.entries, args[0], term.width)
    if term.op is Op.APPLY:
        applied: Term = term.data(*args)
        return applied
    return args[0].sext(term.width) if term.op is Op.SEXT else args[0].wrap(term.width)


def substitute(roots: Sequence[Term], replacements: Mapping[Term, Term | int]) -> list[Term]:
    """The roots with other terms, or numbers, in the place of some of their parts.

    Each must keep to the bounds of the part that it replaces, since the roots were simplified under those.
    """
    new: dict[Term, Term] = {}
    for term in below(roots):
        if (other := replacements.get(term)) is not None:
            new[term] = term.like(other)
        elif any(arg in new for arg in term.args):
            new[term] = rebuilt(term, [new.get(arg, arg) for arg in term.args])
    return [new.get(root, root) for root in roots]
