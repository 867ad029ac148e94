"""Cuts each word down to the low bits that anything reads, so that junk in a register's upper half drops out."""

from collections.abc import Iterable, Sequence

from rvjdk.terms import Op, Term
from rvjdk.terms.evaluation import rebuilt

# The low bits of these depend only on the low bits of their arguments.
_UPWARD = frozenset({Op.AND, Op.OR, Op.XOR, Op.ADD, Op.SUB, Op.MUL, Op.CLMUL})
_NARROWED = _UPWARD | {Op.EXTRACT, Op.CONCAT, Op.SEXT, Op.ITE}


def used_widths(terms: Sequence[Term], roots: Iterable[Term]) -> dict[Term, int]:
    """`terms` are those below the roots. One of which no bit is read is left out."""
    widths = {root: root.width for root in roots}
    for term in reversed(terms):
        if (width := widths.get(term)) is None:
            continue
        if term.op not in _NARROWED:
            widths[term] = term.width
        for arg, used in zip(term.args, _used_of_args(term, width), strict=False):
            if widths.get(arg, -1) < used:
                widths[arg] = used
    return widths


def _used_of_args(term: Term, width: int) -> Sequence[int]:
    """It ends with the last argument that is read."""
    if term.op in _UPWARD:
        return width, width
    if term.op is Op.EXTRACT:
        return (term.data + width,)
    if term.op is Op.ITE:
        return 1, width, width
    if term.op not in _NARROWED:
        return [arg.width for arg in term.args]
    used = []
    for arg in term.args:
        if width > 0:
            used.append(min(width, arg.width))
        width -= arg.width
    return used


def narrowed(term: Term, width: int, new: dict[Term, Term]) -> Term:
    """Its low `width` bits. `new` has at least the used bits of its arguments."""
    if width == term.width and all(new[arg] is arg for arg in term.args):
        return term
    if term.op is Op.EXTRACT:
        return new[term.args[0]].bits(term.data, width)
    pairs = zip(term.args, _used_of_args(term, width), strict=False)
    args = [new[arg].bits(0, used) if used else new[arg] for arg, used in pairs]
    if term.op is Op.SEXT:
        return args[0].sext(width)
    return rebuilt(term, args)
