"""The known defect of the Montgomery stubs, and the wrong product by which it is recognised."""

import itertools
import operator

from rvjdk.intrinsics import Defect
from rvjdk.intrinsics.biginteger.operands import WORD_ONES, negated_inverse

_TWO_WORDS = 1 << 128
LOSES_CARRY = "loses a carry that passes through a word of all ones"

LOST_CARRY = Defect(
    name="montgomery-lost-carry",
    title="wrong modPow for operands with words of all ones",
    symptoms={
        "stubs": f"wrong-result: {LOSES_CARRY}",
        "api": f"wrong-result: ({LOSES_CARRY}|wrong result on all-0xFF data)",
    },
    explanation="MacroAssembler::cadc misses the carry out when its first addend is all ones and there is a carry in, "
    "and the final subtraction repeats the mistake. BigInteger.modPow is then wrong for some operands with words of "
    "all ones, such as (n - 1)^3 modulo n = 2^256 - 1.",
)


def with_lost_carries(factors: list[list[int]], n: list[int]) -> list[int]:
    """Montgomery's product column by column, where no carry gets through a word of all ones."""
    size, inverse = len(n), negated_inverse(n[0], 64)
    a, b = factors[0], factors[-1]
    total, quotient, result = 0, list[int](), []
    for column in range(2 * size):
        first, end = max(column - size + 1, 0), min(column + 1, size)
        products = list(map(operator.mul, a[first:end], reversed(b[first:end])))
        reductions = list(map(operator.mul, quotient[first:], reversed(n[first:end])))
        total = _accumulated(total, _in_order(products, reductions, is_square=len(factors) == 1))
        if column < size:
            quotient.append(total * inverse & WORD_ONES)
            total = _accumulated(total, [quotient[-1] * n[0]])
        else:
            result.append(total & WORD_ONES)
        total >>= 64
    while total:
        carry = 1
        for at, word in enumerate(n):
            carry, result[at] = divmod((result[at] + carry & WORD_ONES) + (word ^ WORD_ONES), 1 << 64)
        total += carry - 1
    return result


def _in_order(products: list[int], reductions: list[int], *, is_square: bool) -> list[int]:
    """Which carries are lost depends on the order in which a column is added up."""
    if not is_square:
        return [*itertools.chain(*zip(products, reductions, strict=False)), *products[len(reductions) :]]
    half = len(products) // 2
    terms = list(itertools.chain(*zip(products[:half], products, reductions, strict=False)))
    if len(products) % 2:
        terms.insert(len(terms) - 1, products[half])
    return terms + reductions[half:]


def _accumulated(total: int, terms: list[int]) -> int:
    for term in terms:
        if (total & _TWO_WORDS - 1) + (term & WORD_ONES) >= _TWO_WORDS:
            total -= _TWO_WORDS
        total += term
    return total
