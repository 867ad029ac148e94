"""Operations on words of any width, which scalar and vector instructions share."""

from collections.abc import Callable

from rvjdk.terms import Term, concat, constant, integer, ite


def shifted(move: Callable[[Term, int], Term], word: Term, amount: Term) -> Term:
    """By the low bits of `amount`, as many as can count within `word`."""
    if amount.is_constant:
        return move(word, amount.data % word.width)
    for place in range(word.width.bit_length() - 1):
        word = ite(amount.bits(place), move(word, 1 << place), word)
    return word


def shift_left(word: Term, amount: Term) -> Term:
    return shifted(Term.__lshift__, word, amount)


def shift_right(word: Term, amount: Term) -> Term:
    return shifted(Term.__rshift__, word, amount)


def shift_right_signed(word: Term, amount: Term) -> Term:
    return shifted(Term.sra, word, amount)


def is_less_signed(a: Term, b: Term) -> Term:
    if not b.maybe:
        return a.bits(a.width - 1)
    return a < b if not (a.maybe | b.maybe) >> a.width - 1 else a.signed < b.signed


def high_half(a: Term, b: Term) -> Term:
    """Of the product of two words that have been extended to twice their width."""
    return (a * b).bits(a.width // 2, a.width // 2)


def carryless_high(a: Term, b: Term) -> Term:
    return a.zext(2 * a.width).clmul(b.zext(2 * a.width)).bits(a.width, a.width)


def divide_unsigned(a: Term, b: Term) -> Term:
    return ite(b.equals(0), a.like(-1), (a.unsigned // b.unsigned).wrap(a.width))


def remainder_unsigned(a: Term, b: Term) -> Term:
    return ite(b.equals(0), a, (a.unsigned % b.unsigned).wrap(a.width))


def divide(a: Term, b: Term) -> Term:
    quotient = divide_unsigned(_magnitude(a), _magnitude(b))
    return ite(b.equals(0), a.like(-1), ite(_sign(a) ^ _sign(b), -quotient, quotient))


def remainder(a: Term, b: Term) -> Term:
    rest = remainder_unsigned(_magnitude(a), _magnitude(b))
    return ite(_sign(a), -rest, rest)


def _sign(word: Term) -> Term:
    return word.bits(word.width - 1)


def _magnitude(word: Term) -> Term:
    return ite(_sign(word), -word, word)


def count_ones(word: Term) -> Term:
    return sum((bit.unsigned for bit in word.split(1)), integer(0)).wrap(word.width)


def count_trailing_zeros(word: Term) -> Term:
    count = constant(word.width, word.width)
    for place in reversed(range(word.width)):
        count = ite(word.bits(place), word.like(place), count)
    return count


def count_leading_zeros(word: Term) -> Term:
    return count_trailing_zeros(word.reverse_bits())


def reverse_within_bytes(word: Term) -> Term:
    return concat([byte.reverse_bits() for byte in word.split(8)])
