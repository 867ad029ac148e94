"""Conditions under which a term that is not affine may make a result wrong."""

import itertools
from collections.abc import Iterable, Iterator

from rvjdk.prover.gf2.affine import first_irregular
from rvjdk.terms import Op, Term

_MOST_SUSPECTS, _DEPTH = 24, 4


def within(terms: Iterable[Term]) -> list[Term]:
    """The earliest come first."""
    found = (one for term in sorted(terms, key=lambda term: term.id) for one in _rare_cases(term, _DEPTH))
    return list(itertools.islice(dict.fromkeys(found), _MOST_SUSPECTS))


def _rare_cases(term: Term, depth: int) -> Iterator[Term]:
    if term.op is Op.EQ:
        yield term
    elif term.op is Op.LT:
        yield from (term, ~term)
    elif term.op is Op.LOOKUP:
        if (index := first_irregular(term.data.entries)) is not None:
            # If one entry is wrong, it is one of the four that disagree.
            lowest = index & -index
            yield from map(term.args[0].equals, (index, lowest, index ^ lowest, 0))
    elif depth:
        for arg in term.args:
            yield from _rare_cases(arg, depth - 1)
