"""The steps that guest/stepper.c records: each instruction that a call ran, with its addresses and its vl."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

Step = tuple[int, int, Sequence[int]]
"""An address, an encoding, and the values that guest/stepper.h describes."""
NEW_CALL = 0
"""In place of an address: a call begins, and the values are the addresses of the case's buffers."""


def parsed(recorded: bytes) -> Iterator[Step]:
    words = iter(memoryview(recorded).cast("Q"))
    for pc, head in zip(words, words, strict=True):
        yield pc, head & 0xFFFFFFFF, list(islice(words, head >> 32)) if head >> 32 else ()


def parting(first: bytes, second: bytes) -> Step:
    """The instruction at which two different recordings part: one with other values, or the jump before it."""
    last: Step = (NEW_CALL, 0, ())
    for ours, theirs in zip_longest(parsed(first), parsed(second)):
        if ours != theirs:
            return ours if ours and theirs and ours[0] == theirs[0] else last
        last = ours
    raise ValueError("the recordings are the same")
