"""A number is an int[] with its most significant int first; the stubs work on words of 64 bits."""

import array
import random

from rvjdk.intrinsics import Maker

INT_ONES, WORD_ONES = (1 << 32) - 1, (1 << 64) - 1
MOST_INTS = 512
NO_PROMISE = "upstream does not promise constant time for BigInteger"

RANDOM, ONES_AND_ZEROS, EXTREME = WORDS = ("random words", "ints of all ones and zeros", "extreme words")
_EXTREME_WORDS = (0, 0, 1, 2, INT_ONES, 1 << 32, (1 << 63) - 1, 1 << 63, INT_ONES << 32, WORD_ONES - 1)


def number_of(ints: bytes | bytearray | memoryview) -> int:
    swapped = array.array("I", bytes(ints))
    swapped.byteswap()
    return int.from_bytes(swapped)


def ints_of(number: int, count: int) -> bytes:
    swapped = array.array("I", number.to_bytes(4 * count))
    swapped.byteswap()
    return swapped.tobytes()


def words_of(ints: bytearray) -> list[int]:
    """The least significant first."""
    return list(array.array("Q", number_of(ints).to_bytes(len(ints), "little")))


def store(number: int, ints: memoryview) -> None:
    if ints:
        ints.cast("B")[:] = ints_of(number, len(ints))


def drawn(chooser: random.Random, count: int, kind: str) -> int:
    """A number of `count` ints."""
    if kind == RANDOM:
        return chooser.getrandbits(32 * count)
    if kind == ONES_AND_ZEROS:
        return number_of(array.array("I", chooser.choices((0, INT_ONES, INT_ONES), k=count)).tobytes())
    choices = (*_EXTREME_WORDS, *[WORD_ONES] * chooser.choice((1, 4, 12)), chooser.getrandbits(64))
    words = array.array("Q", chooser.choices(choices, k=(count + 1) // 2))
    return int.from_bytes(words, "little") % (1 << 32 * count)


def operand(make: Maker, count: int) -> int:
    if make.recipe.pattern != "random":
        return number_of(make.content(4 * count))
    return drawn(make.random, count, next((tag for tag in WORDS if tag in make.recipe.tags), RANDOM))


def negated_inverse(odd: int, bits: int) -> int:
    """Modulo 2^bits. Newton's method is a hundred times as fast as `pow` here."""
    inverse, known = 1, 1
    while known < bits:
        known = min(2 * known, bits)
        mask = (1 << known) - 1
        inverse = inverse * (2 + (odd & mask) * inverse) & mask
    return inverse
