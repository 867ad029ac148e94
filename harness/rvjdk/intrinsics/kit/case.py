"""A case: buffers with their contents and places, and the calls to make on them."""

import enum
from dataclasses import dataclass, replace
from typing import NamedTuple

from rvjdk.intrinsics.kit import pool
from rvjdk.intrinsics.kit.signature import Signature

AT_END, AT_START = -1, -2
LAST_RESULT = "last result"
"""In place of an argument: what the call before returned."""
MOST_BUFFERS, MOST_CALLS, LARGEST_BUFFER = 8, 64, 5 << 20


class Storage(enum.IntEnum):
    """Where a caller's memory can lie, which limits the layouts that are fair."""

    BYTES = 0
    """Anywhere in a byte[] or a direct buffer."""
    ARRAY = 1
    """A whole byte[], short[], char[] or int[], or an int field."""
    LONGS = 2
    """A whole long[]."""
    AES_KEY = 3
    """A raw key, which the guest replaces with the JDK's int[] of round keys, header included."""
    BYTE_OBJECT = 4
    """This and the rest: a whole Java array, which the guest gives its header and its padding."""
    SHORT_OBJECT = 5
    CHAR_OBJECT = 6
    INT_OBJECT = 7
    LONG_OBJECT = 8


@dataclass(slots=True)
class Buffer:
    """`place` is AT_END or AT_START, against a guard page, or an offset from an aligned address."""

    name: str
    storage: Storage
    pieces: list[pool.Piece]
    writable: bool = False
    place: int = 0


class Pointer(NamedTuple):
    """A place in one of a case's buffers, in bytes."""

    buffer: str
    offset: int = 0

    def moved(self, distance: int) -> "Pointer":
        return Pointer(self.buffer, self.offset + distance)


Argument = int | Pointer | str
Call = tuple[Argument, ...]


@dataclass(slots=True)
class Case:
    """`poison` is where in the pool the values for unused registers and canaries come from.

    Buffers lie far above 4 GiB, unless `across_2_gib` names one. Its first page then ends at 2 GiB, and the
    others lie just above.
    """

    label: str
    length: int
    buffers: list[Buffer]
    calls: list[Call]
    seed: int
    poison: int
    across_2_gib: str | None = None
    earlier: tuple["Case", ...] = ()
    """For a saved case of a stub that keeps state: those that must run first, in the same JVM."""

    def with_history(self) -> list["Case"]:
        """The cases to run, in turn."""
        return [*self.earlier, replace(self, earlier=())]

    def memory(self) -> dict[str, bytearray]:
        """The buffers before the first call."""
        return {buffer.name: bytearray(pool.joined(buffer.pieces, self.seed)) for buffer in self.buffers}

    def number(self, signature: Signature, name: str) -> int:
        """That argument of the first call."""
        value = self.calls[0][[parameter.name for parameter in signature.parameters].index(name)]
        assert isinstance(value, int)
        return value

    def written(self, outputs: bytes) -> dict[str, bytearray]:
        """The writable buffers, given their contents one after another."""
        memory, at = {}, 0
        for buffer in self.buffers:
            if buffer.writable:
                memory[buffer.name] = bytearray(outputs[at : at + pool.size_of(buffer.pieces)])
                at += len(memory[buffer.name])
        return memory


class Observed(NamedTuple):
    """What a stub returned from each call, and the buffers after the last, by name."""

    values: list[int]
    memory: dict[str, bytearray]
