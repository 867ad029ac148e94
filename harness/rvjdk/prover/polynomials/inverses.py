"""Montgomery's step: if n * inverse is -1 modulo a word's radix, and m is t * inverse, then t + m * n ends in zeros."""

import itertools
from collections.abc import Iterator, Sequence

from rvjdk.prover.polynomials.polynomial import Atom, Polynomial, number
from rvjdk.prover.polynomials.translation import Translation, conjuncts
from rvjdk.terms import Op, Term


class TranslationWithInverses(Translation):
    """Each m is an atom with no definition, since the lemma says all that matters about it."""

    def __init__(self, terms: Sequence[Term], assumptions: Sequence[Term]) -> None:
        self._multipliers: set[Term] = set()
        self._lows: dict[Term, Term] = {}
        """From the low half of m * n to t."""
        self._highs: dict[Term, tuple[Term, Term, Term]] = {}
        """From its high half to m, n and t."""
        pairs = [pair for assumption in assumptions for pair in inverse_pairs(assumption)]
        products, known = [term for term in terms if term.op is Op.MUL], set(terms)
        for (n, inverse), m in itertools.product(pairs, products):
            if inverse in m.args and n not in m.args:
                t, width = m.args[m.args[0] is inverse], m.width
                if (high := (m.zext(2 * width) * n.zext(2 * width)).bits(width, width)) in known:
                    self._multipliers.add(m)
                    self._lows[m * n], self._highs[high] = t, (m, n, t)
        super().__init__(terms, [one for one in assumptions if not _is_inverse(one)])

    def _parts(self, term: Term) -> Sequence[Term]:
        if term in self._highs:
            m, n, t = self._highs[term]
            return m, n, t, t.equals(0)
        if term in self._lows:
            return (-self._lows[term],)
        return () if term in self._multipliers else super()._parts(term)

    def _translated(self, term: Term) -> Polynomial:
        radix = 1 << term.width
        if term in self._multipliers:
            return self.algebra.new(Atom(0, radix - 1, origin=term))
        if term in self._lows:
            return self.value(-self._lows[term])
        if term in self._highs:
            m, n, t = self._highs[term]
            product = self._product(self.unsigned(m), self.unsigned(n))
            low = (1 - self.unsigned(t.equals(0))) * radix - self.unsigned(t)
            return self.algebra.new(Atom(0, radix - 2, definition=product - low, scale=radix, origin=term))
        if term.op is Op.ADD and any(self._lows.get(one) is other for one, other in (term.args, term.args[::-1])):
            return number(0)
        return super()._translated(term)


def inverse_pairs(assumption: Term) -> Iterator[tuple[Term, Term]]:
    """Words whose product it says is -1, in both orders."""
    for term, holds in conjuncts(assumption):
        if holds and _is_inverse(term):
            a, b = term.args[0].args
            yield from ((a, b), (b, a))


def _is_inverse(term: Term) -> bool:
    if term.op is not Op.EQ or term.args[0].op is not Op.MUL:
        return False
    return term.args[0].width > 1 and term.args[1] is term.args[0].like(-1)
