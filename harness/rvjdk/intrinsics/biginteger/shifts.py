"""The loops of shiftLeft and shiftRight."""

import itertools
import random
from collections.abc import Iterator

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Int,
    Maker,
    Observed,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Words,
    big_endian,
    ite,
)
from rvjdk.intrinsics.biginteger.callers import CLASS, api_case, direct_caller, squares, with_bits
from rvjdk.intrinsics.biginteger.operands import MOST_INTS, NO_PROMISE, ints_of, number_of, operand, store

_SEPARATE, _FROM_INDEX_1, _IN_PLACE = "to index 0", "to index 1", "in place"


def _shifted_right(word: Term, distance: Term) -> Term:
    for place, bit in enumerate(distance.split(1)):
        word = ite(bit, word >> (1 << place), word)
    return word


class _ShiftWorker(Stub):
    """Each of `numIter` new ints, from `newIdx` on, is made of two neighbours among the old ones."""

    switch = ""
    # Squaring in Java shifts its whole result.
    lengths = range(4, 8 * MOST_INTS + 1, 4)
    budget = Budget(1500, short=160)
    axes = ((_SEPARATE, _FROM_INDEX_1, _IN_PLACE), ("random shift", "shift by 1", "shift by 31"))
    inlined_by = ("bigIntegerShift",)
    variable_time = NO_PROMISE
    _is_left: bool

    def __init__(self) -> None:
        side = "Left" if self._is_left else "Right"
        self.name, self.inlined_for = f"bigInteger{side}ShiftWorker", f"shift{side}ImplWorker"
        end = "newIdx + numIter + 1" if self._is_left else "newIdx + numIter"
        self.signature = Signature(
            Array("newArr", "int", end, output=True, secret=True, writes=("newIdx", end)),
            Array("oldArr", "int", "numIter + 1", secret=True),
            Int("newIdx", values=range(2)),
            Int("shiftCount", values=range(1, 32)),
            Int("numIter", values=range(1 << 26)),
        )
        self.java = direct_caller(
            self.inlined_for,
            "int[] int[] int int int",
            """void call(int[] newArr, int[] oldArr, int newIdx, int shiftCount, int numIter) throws Throwable {
                METHOD.invokeExact(newArr, oldArr, newIdx, shiftCount, numIter);
            }""",
        )
        shift = "shiftLeft" if self._is_left else "shiftRightImpl"
        self.callers = (f"{CLASS}::{shift}", f"{CLASS}::primitive{side}Shift")

    def _dropped(self, shift: int) -> int:
        """How many low bits of two old ints are left out of the new one."""
        return 32 - shift if self._is_left else shift

    def inputs(self, make: Maker) -> Arguments:
        count, shift = make.length // 4, make.random.randint(1, 31)
        shift = next((fixed for fixed in (1, 31) if make.has(f"shift by {fixed}")), shift)
        old = operand(make, count)
        if make.has(_IN_PLACE):
            both = make.argument("newArr", Storage.ARRAY, ints_of(old, count), writable=True)
            return both, both, 0 if self._is_left else 1, shift, count - 1
        # The caller has filled index 0 exactly if the first old int has bits that go there.
        bit_for_index_0 = 1 << 32 * (count - 1) + self._dropped(shift)
        if make.has(_FROM_INDEX_1):
            return None, ints_of(old | bit_for_index_0, count), 1, shift, count - 1
        return None, ints_of(old % bit_for_index_0 | bit_for_index_0 >> 1, count), 0, shift, count - 1

    def model(self, new: memoryview, old: memoryview, start: int, shift: int, count: int) -> None:
        store((number_of(old) >> self._dropped(shift)) % (1 << 32 * count), new[start : start + count])

    def spec(self, proof: Proof, new: Words, old: Words, start: int, shift: Term, count: int) -> None:
        dropped = 32 - shift if self._is_left else shift
        pairs = map(big_endian, itertools.pairwise(old))
        new[start : start + count] = [_shifted_right(pair, dropped.bits(0, 5)).bits(0, 32) for pair in pairs]
        if self._is_left and new.address != old.address:
            new[-1] = new.got[-1]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for bits in (20, 33, 64, 200, 521, 1024, 2049, 4096, 16384):
            x, distance = chooser.choice((1, -1)) * with_bits(chooser, bits), chooser.randrange(1, min(bits, 100), 2)
            algorithm, shifted = ("shiftLeft", x << distance) if self._is_left else ("shiftRight", x >> distance)
            yield api_case(algorithm, (x, distance), shifted, f"{bits} bits by {distance}")
        if self._is_left:
            yield from squares(chooser, (96, 521))


class LeftShiftWorker(_ShiftWorker):
    _is_left = True

    def allow(self, expected: Observed, got: Observed) -> None:
        """The caller overwrites the last int. In place, it reads that first."""
        if "oldArr" in expected.memory:
            expected.memory["newArr"][-4:] = got.memory["newArr"][-4:]


class RightShiftWorker(_ShiftWorker):
    _is_left = False
