"""The operations of terms, and what each means on numbers."""

import enum


class Op(enum.IntEnum):
    """Unless it says otherwise, an operation's arguments have its own width. A condition is a word of one bit."""

    CONSTANT = enum.auto()
    """`data` is its value."""
    VARIABLE = enum.auto()
    """`data` is its name. It takes only the values that its `low`, `high` and `maybe` allow."""
    EXTRACT = enum.auto()
    """Some bits of a wider word. `data` is the place of the lowest."""
    CONCAT = enum.auto()
    """Words side by side, the least significant first."""
    SEXT = enum.auto()
    """A narrower word, sign-extended."""
    REVERSE = enum.auto()
    """The bits in reverse order."""
    AND = enum.auto()
    OR = enum.auto()
    XOR = enum.auto()
    ADD = enum.auto()
    """This and the next two wrap around for words, and are exact for integers."""
    SUB = enum.auto()
    MUL = enum.auto()
    CLMUL = enum.auto()
    """The low half of the carry-less product."""
    UNSIGNED = enum.auto()
    """This and the next: a word as an integer."""
    SIGNED = enum.auto()
    WRAP = enum.auto()
    """An integer as a word."""
    DIV = enum.auto()
    """This and the next: of integers, rounding down as Python does. For a divisor of 0 both give 0."""
    MOD = enum.auto()
    EQ = enum.auto()
    """This and the next: a condition on two integers, or on two words as unsigned numbers."""
    LT = enum.auto()
    ITE = enum.auto()
    """If the first argument, a condition, holds, then the second, and else the third."""
    LOOKUP = enum.auto()
    """`data` is a Table, with an entry for each value of the argument."""
    APPLY = enum.auto()
    """`data` is a Function."""


WIRING = frozenset({Op.EXTRACT, Op.CONCAT, Op.SEXT, Op.UNSIGNED, Op.SIGNED, Op.WRAP})
"""These only move bits, or read a word as a number."""


def as_signed(word: int, width: int) -> int:
    return word - (word >> width - 1 << width)


def reversed_bits(word: int, width: int) -> int:
    return int(f"{word:0{width}b}"[::-1], 2)


def carryless_product(a: int, b: int) -> int:
    product = 0
    while b:
        lowest = b & -b
        product ^= a * lowest
        b ^= lowest
    return product


def runs_of(mask: int) -> list[tuple[int, int]]:
    """The start and the length of each run of set bits, from the lowest."""
    runs = []
    while mask:
        start = (mask & -mask).bit_length() - 1
        rest = mask >> start
        length = (~rest & rest + 1).bit_length() - 1
        runs.append((start, length))
        mask = rest >> length << start + length
    return runs
