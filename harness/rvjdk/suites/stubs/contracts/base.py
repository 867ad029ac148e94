"""What a contract is: how HotSpot's callers use a stub, and what they may expect of it."""

import abc
import struct
from collections.abc import Sequence
from typing import Any

from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import LAST_RESULT, Call, Case, Memory, Observed, signed32
from rvjdk.suites.stubs.recipe import Maker, Recipe

KEYS = ("random key", "all-zero key", "all-0xFF key")
# A register that is read before it is set may do no harm with a random value: as a vector length, say.
_POISONS = ("random",) * 9 + ("zeros", "ones")


class Contract(abc.ABC):
    """The attributes bound the cases to those that `library_call.cpp` and the Java callers can produce."""

    vectors: str
    """The name of its published vectors in vectors.toml."""
    shortest, step, longest = 0, 1, pool.LARGEST
    returns_int = True
    streams = True
    """Whether a message can be split over several calls."""
    axes: Sequence[Sequence[str]] = ()
    """Choices besides length, layout and data. The first value of each is the plain one."""
    rare_tags: Sequence[str] = ()
    """Choices that reach what they aim at only now and then. Each gets many more of the shortest cases."""
    shared_layouts: Sequence[str] = ()
    swaps_vectors = False

    @abc.abstractmethod
    def calls(self, make: Maker) -> list[Call]:
        """Make the buffers, and return the calls in upstream's argument order."""

    @abc.abstractmethod
    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int | None:
        """Do to `memory` what one call should, and return its result.

        Where a stub may choose how much to process, `claimed` is what it returned, if that is known.
        """

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:  # noqa: B027
        """After the last call: copy from `got` whatever a stub is free to choose, if its choice is allowed."""

    def diagnose(self, case: Case, got: Observed) -> str | None:
        """The name of a well-known mistake, if it gives exactly this wrong outcome."""
        return None

    def answer(self, outcome: Observed) -> bytes:
        """The result in the form in which specifications print it."""
        return bytes(outcome.memory["output"])

    def case(self, recipe: Recipe, seed: int) -> Case:
        make = Maker(recipe, seed)
        poison = make.span(_POISONS[recipe.salt % len(_POISONS)], 0).start
        calls = self.calls(make)
        return Case(recipe.label, recipe.length, make.buffers, calls, seed, poison, make.across_2_gib)

    def expected(self, case: Case, got: Observed | None = None) -> Observed:
        """The right outcome; where several are right, the one nearest to `got`."""
        memory = Memory({buffer.name: bytearray(pool.joined(buffer.pieces, case.seed)) for buffer in case.buffers})
        values: list[int] = []
        for number, call in enumerate(case.calls):
            arguments = [values[-1] if argument == LAST_RESULT else argument for argument in call]
            value = self.model(memory, arguments, signed32(got.values[number]) if got and got.values else None)
            values += [] if value is None else [signed32(value)]
        self.settle(memory, got.memory if got else None, values)
        return Observed(values, Memory({b.name: memory[b.name] for b in case.buffers if b.writable}))


def swapped(data: bytes | bytearray, code: str) -> bytes:
    """Big-endian words as the JVM holds them in an int[] (`I`) or a long[] (`Q`), or back."""
    count = len(data) // struct.calcsize(code)
    return struct.pack(f"<{count}{code}", *struct.unpack(f">{count}{code}", data))
