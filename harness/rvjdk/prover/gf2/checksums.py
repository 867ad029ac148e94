"""The method for a result that is affine in the bits of its inputs, as a CRC is.

It works back from the result, so its cost is linear in the length: it never holds more of a word than the matrix that
says which bits of the result each of its bits flips.
"""

import functools
import heapq
from typing import NamedTuple

from rvjdk.prover.gf2 import suspects
from rvjdk.prover.gf2.affine import as_affine, set_bits, shifted
from rvjdk.prover.goal import Goal
from rvjdk.terms import Op, Term


class Influence(NamedTuple):
    """A word is its `constant`, XORed with a matrix times each of some terms that are not affine."""

    constant: int
    matrices: dict[Term, int]
    """None is zero. A row is as wide as the word, and row i has the bits that bit i of the term flips."""
    has_division: bool
    """Whether it was made with a table or a carry-less product, as the remainder of a CRC is."""


def by_linearity(goal: Goal) -> Goal:
    """It stops at the first equation that it cannot prove."""
    left = []
    for number, claim in enumerate(goal.claims):
        if claim.holds.op is not Op.EQ or not claim.holds.args[0].width:
            left.append(claim)
            continue
        difference = influence_on(claim.holds.args[0] ^ claim.holds.args[1])
        if difference.constant or difference.matrices:
            left += goal.claims[number:]
            if not difference.has_division:
                return goal.left_with(left)
            obstacle = "it is not the same affine function of the input's bits"
            return goal.left_with(left, obstacle, suspects.within(difference.matrices))
    return goal.left_with(left)


def influence_on(word: Term) -> Influence:
    width, constant, has_division = word.width, 0, False
    pending, newest = {word: sum(1 << bit * (width + 1) for bit in range(width))}, [(-word.id, word)]
    leaves = {}
    while newest:
        _, term = heapq.heappop(newest)
        if not (matrix := pending.pop(term) & _rows(term.maybe, width)):
            continue
        has_division |= term.op in (Op.LOOKUP, Op.CLMUL)
        if (affine := as_affine(term)) is None:
            leaves[term] = matrix
            continue
        for bit in set_bits(affine.constant):
            constant ^= matrix >> bit * width
        for part, shift, mask in affine.pieces:
            if part not in pending:
                pending[part] = 0
                heapq.heappush(newest, (-part.id, part))
            pending[part] ^= shifted(matrix & _rows(mask, width), -shift * width)
    return Influence(constant & (1 << width) - 1, leaves, has_division)


@functools.lru_cache(maxsize=4096)
def _rows(mask: int, width: int) -> int:
    """Selects the rows of a matrix that belong to the bits of `mask`."""
    return sum((1 << width) - 1 << bit * width for bit in set_bits(mask))
