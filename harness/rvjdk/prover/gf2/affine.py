"""The operations that are affine over GF(2), each as an XOR of shifted and masked arguments."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rvjdk.terms import Op, Term
from rvjdk.terms.makers import Table

Piece = tuple[Term, int, int]
"""A word, a shift and a mask. It stands for `shifted(word, shift) & mask`."""
Diagonals = tuple[tuple[int, int], ...]
"""A matrix, as the shifts and masks of the pieces of one word."""


class Affine(NamedTuple):
    """The XOR of the constant and the pieces. Their words are older than the term that this describes."""

    pieces: Sequence[Piece]
    constant: int = 0


def shifted(number: int, shift: int) -> int:
    """To the left, or to the right if `shift` is negative."""
    return number << shift if shift >= 0 else number >> -shift


def set_bits(number: int) -> Iterator[int]:
    while number:
        yield (number & -number).bit_length() - 1
        number &= number - 1


def as_affine(term: Term) -> Affine | None:
    """Of a word. None for a variable, and for an operation that is not seen to be affine."""
    ones, args = (1 << term.width) - 1, term.args
    match term.op:
        case Op.CONSTANT:
            return Affine((), term.data)
        case Op.XOR:
            return Affine([(args[0], 0, ones), (args[1], 0, ones)])
        case Op.EXTRACT:
            return Affine([(args[0], -term.data, ones)])
        case Op.CONCAT:
            pieces, start = [], 0
            for part in args:
                pieces.append((part, start, (1 << part.width) - 1 << start))
                start += part.width
            return Affine(pieces)
        case Op.SEXT:
            top = args[0].width - 1
            return Affine([(args[0], 0, ones), *((args[0], at - top, 1 << at) for at in range(top + 1, term.width))])
        case Op.REVERSE:
            return Affine([(args[0], 2 * at + 1 - term.width, 1 << at) for at in range(term.width)])
        case Op.LOOKUP if (diagonals := _diagonals_of_table(term.data)) is not None:
            return Affine([(args[0], shift, mask) for shift, mask in diagonals], term.data.entries[0])
        case Op.ITE:
            return _choice(*args)
        case Op.AND | Op.OR | Op.MUL | Op.CLMUL if args[1].is_constant:
            return _with_constant(term.op, args[0], args[1].data)
        case Op.OR if not args[0].maybe & args[1].maybe:
            return Affine([(args[0], 0, ones), (args[1], 0, ones)])
    return None


def _with_constant(op: Op, word: Term, number: int) -> Affine | None:
    ones = (1 << word.width) - 1
    if op is Op.AND:
        return Affine([(word, 0, number)])
    if op is Op.OR:
        return Affine([(word, 0, ones ^ number)], number)
    # An integer product is carry-less if no two of its rows overlap.
    if op is Op.MUL and (word.maybe * number).bit_count() != word.maybe.bit_count() * number.bit_count():
        return None
    return Affine([(word, shift, ones) for shift in set_bits(number)])


def _choice(condition: Term, then: Term, otherwise: Term) -> Affine | None:
    """It is affine if the arms differ by a constant."""
    if not (difference := then ^ otherwise).is_constant:
        return None
    pieces = [(condition, at, 1 << at) for at in set_bits(difference.data)]
    return Affine([(otherwise, 0, (1 << otherwise.width) - 1), *pieces])


def first_irregular(entries: Sequence[int]) -> int | None:
    """The first index at which a table leaves the affine function that its entries at 0, 1, 2, 4 and so on give."""
    for index, entry in enumerate(entries):
        lowest = index & -index
        if entry != entries[lowest] ^ entries[index ^ lowest] ^ entries[0]:
            return index
    return None


def diagonals_of(entries: Sequence[int]) -> Diagonals | None:
    """Of a table, less its first entry. None unless it is affine."""
    if first_irregular(entries) is not None:
        return None
    masks: dict[int, int] = {}
    for source in range(len(entries).bit_length() - 1):
        for target in set_bits(entries[1 << source] ^ entries[0]):
            masks[target - source] = masks.get(target - source, 0) | 1 << target
    return tuple(masks.items())


@functools.cache
def _diagonals_of_table(table: Table) -> Diagonals | None:
    return diagonals_of(table.entries)
