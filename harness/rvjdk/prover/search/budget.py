"""The search's effort. It is counted in steps, so that no answer depends on the host's speed or load."""

from collections.abc import Sequence

from rvjdk.prover import smt
from rvjdk.terms import Op, Term, Values, simulate

QUICK, THOROUGH = 25_000_000, 150_000_000
"""A step is about one operation on one sample."""
_PER_TERM, _PER_QUESTION, _PER_ENCODED_TERM, _PER_Z3_STEP = 12, 20_000, 600, 4
_TERMS_OF_A_FUNCTION = 64
_PRODUCTS = frozenset({Op.MUL, Op.CLMUL, Op.DIV, Op.MOD})


class Budget:
    def __init__(self, steps: int) -> None:
        self._left = steps

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def walk(self, terms: Sequence[Term], times: int = 1) -> None:
        self._left -= times * _PER_TERM * len(terms)

    def simulate(self, terms: Sequence[Term], samples: Sequence[Values]) -> dict[Term, list[int]]:
        self._left -= len(terms) * _PER_TERM + size_of(terms) * len(samples)
        return simulate(terms, samples)

    def solve(self, conditions: Sequence[Term], size: int, effort: int, cuts: Sequence[Term] = ()) -> Values | None:
        """`size` is what `size_for_z3` gives for the conditions' terms."""
        if self.is_spent:
            return None
        before = smt.effort_so_far()
        answer = smt.solve(conditions, effort, cuts)
        self._left -= _PER_QUESTION + _PER_ENCODED_TERM * size + _PER_Z3_STEP * (smt.effort_so_far() - before)
        return None if isinstance(answer, bool) else answer


def size_of(terms: Sequence[Term]) -> int:
    return len(terms) + _TERMS_OF_A_FUNCTION * sum(term.op is Op.APPLY for term in terms)


def size_for_z3(terms: Sequence[Term]) -> int:
    """It works on bits, so a product is a square of adders, and a table is a tree of choices."""
    products = [term.width or (term.high - term.low).bit_length() for term in terms if term.op in _PRODUCTS]
    entries = sum(len(term.data.entries) for term in terms if term.op is Op.LOOKUP)
    return size_of(terms) + sum(bits * bits for bits in products) // 16 + entries // 8
