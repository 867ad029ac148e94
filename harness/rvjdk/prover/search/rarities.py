"""Conditions that the bounds of terms allow, but that no random sample meets. A rare fault needs one to hold."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Set

from rvjdk.terms import Op, Term

Columns = Mapping[Term, Sequence[int]]
_SHAPE_DEPTH = 3


def steady_terms(terms: Sequence[Term], columns: Columns, skipped: Set[Term]) -> list[list[Term]]:
    """For each term that has one value in all samples, the condition that it has another."""
    steady, found = set(), []
    for term in terms:
        if term.args and term not in skipped and len(set(columns[term])) == 1:
            steady.add(term)
            if not _merely_follows(term, steady, columns):
                found.append((term, ~term.equals(columns[term][0])))
    return _by_shape(terms, found)


def unseen_carries(terms: Sequence[Term], columns: Columns) -> list[list[Term]]:
    """Where the code has dropped a carry, no term stands for it."""
    return _by_shape(terms, [(term, condition) for term in terms for condition in _carries_of(term, columns)])


def _by_shape(terms: Sequence[Term], found: Sequence[tuple[Term, Term]]) -> list[list[Term]]:
    """One instruction gives a like condition in each lane and each turn. Those nearest the inputs come first."""
    depths: dict[Term, int] = {}
    for term in terms if found else ():
        depths[term] = max((depths[arg] for arg in term.args), default=-1) + 1
    groups: dict[Hashable, dict[Term, None]] = {}
    for term, condition in sorted(found, key=lambda pair: depths[pair[0]]):
        if not condition.is_constant:
            groups.setdefault(_shape(term, _SHAPE_DEPTH), {})[condition] = None
    return [list(group) for group in groups.values()]


def _merely_follows(term: Term, steady: Set[Term], columns: Columns) -> bool:
    """Whether it changes as soon as a steady argument does, which is then the better suspect."""
    if steady.isdisjoint(term.args):
        return False
    if term.op is Op.ITE:
        return term.args[0] in steady and not all(arm in steady for arm in term.args[1:])
    is_conjunction = (term.op is Op.AND and not columns[term][0]) or (term.op is Op.OR and columns[term][0] != 0)
    return not is_conjunction


def _carries_of(term: Term, columns: Columns) -> Iterator[Term]:
    if term.op in (Op.ADD, Op.SUB) and term.width:
        first = term.args[0]
        lesser, greater = (term, first) if term.op is Op.ADD else (first, term)
        wraps = set(map(int.__lt__, columns[lesser], columns[greater]))
        if len(wraps) == 1 and (term.low, term.high) == (0, term.maybe):
            yield lesser >= greater if True in wraps else lesser < greater
    elif term.op is Op.EXTRACT and term.args[0].args:
        whole, end = term.args[0], term.data + term.width
        if whole.maybe >> end and len(tops := {value >> end for value in columns[whole]}) == 1:
            yield ~whole.bits(end, whole.width - end).equals(min(tops))


def _shape(term: Term, depth: int) -> Hashable:
    if not depth or not term.args:
        return term.width, term.data if term.is_constant and depth == _SHAPE_DEPTH - 1 else None
    return term.op, term.width, term.data, *[_shape(arg, depth - 1) for arg in term.args]
