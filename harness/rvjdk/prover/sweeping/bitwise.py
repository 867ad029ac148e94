"""Proves two words equal by Boolean algebra, for all their bits at once.

Their XOR is kept as an XOR of monomials. One term after another is replaced by its definition, until nothing is left.
"""

from collections.abc import Callable

from rvjdk.prover.gf2.affine import shifted
from rvjdk.terms import Op, Term

_Monomial = frozenset[tuple[Term, int]]
"""Its bit i is the AND, over its terms and their offsets, of the term's bit i + offset."""
_Form = dict[_Monomial, int]
"""An XOR of monomials, each at only the bits of its mask."""

_OPENED = frozenset({Op.AND, Op.OR, Op.XOR, Op.EXTRACT, Op.CONCAT, Op.SEXT, Op.REVERSE})
_MOST_STEPS, _MOST_MONOMIALS = 150, 400
_ONE: _Monomial = frozenset()


def are_equal(a: Term, b: Term, rank: Callable[[Term], tuple[bool, int]]) -> bool:
    """False says nothing. The term of the highest rank is replaced first."""
    form = _xor(_bits(a), _bits(b))
    for _ in range(_MOST_STEPS):
        terms = {term for monomial in form for term, _ in monomial if term.op in _OPENED}
        if not terms or not _replace(form, max(terms, key=rank)):
            return not terms and not form
    return not form


def _replace(form: _Form, term: Term) -> bool:
    """False if the form grows too large. It then means nothing."""
    definition, old = _definition(term), {}
    for monomial in [monomial for monomial in form if any(one is term for one, _ in monomial)]:
        old[monomial] = form.pop(monomial)
    for monomial, mask in old.items():
        uses = [use for use in monomial if use[0] is term]
        product = {monomial.difference(uses): mask}
        for _, offset in uses:
            product = _and(product, _moved(definition, offset))
            if len(form) + len(product) > _MOST_MONOMIALS:
                return False
        _xor(form, product)
    return True


def _definition(term: Term) -> _Form:
    first = term.args[0]
    if term.op is Op.EXTRACT:
        return _bits(first, term.data, (1 << term.width) - 1)
    if term.op in (Op.AND, Op.OR, Op.XOR):
        a, b = _bits(first), _bits(term.args[1])
        if term.op is Op.XOR:
            return _xor(a, b)
        return _and(a, b) if term.op is Op.AND else _xor(_xor(_and(a, b), a), b)
    form: _Form = {}
    if term.op is Op.REVERSE:
        for at in range(term.width):
            _xor(form, _bits(first, term.width - 1 - 2 * at, 1 << at))
        return form
    start = 0
    for part in term.args:
        _xor(form, _bits(part, -start))
        start += part.width
    # Only a sign extension has bits beyond its arguments.
    for at in range(start, term.width):
        _xor(form, _bits(first, start - 1 - at, 1 << at))
    return form


def _bits(word: Term, offset: int = 0, mask: int = -1) -> _Form:
    mask &= shifted(word.maybe, -offset)
    if not mask:
        return {}
    return {_ONE if word.op is Op.CONSTANT else frozenset([(word, offset)]): mask}


def _moved(form: _Form, offset: int) -> _Form:
    if not offset:
        return form
    return {
        frozenset([(term, own + offset) for term, own in monomial]): shifted(mask, -offset)
        for monomial, mask in form.items()
    }


def _xor(form: _Form, other: _Form) -> _Form:
    """In place."""
    for monomial, mask in other.items():
        if left := form.pop(monomial, 0) ^ mask:
            form[monomial] = left
    return form


def _and(a: _Form, b: _Form) -> _Form:
    product: _Form = {}
    for one, mask in a.items():
        for other, other_mask in b.items():
            if both := mask & other_mask:
                _xor(product, {one | other: both})
    return product
