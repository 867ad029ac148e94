"""A case: buffers with their contents and places, and the calls to make on them."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.suites.stubs import pool

AT_END, AT_START = -1, -2
LAST_RESULT = "last result"


class Storage(enum.IntEnum):
    """Where a caller's memory can lie, which limits the layouts that are fair."""

    BYTES = 0
    """Anywhere in a byte[] or a direct buffer."""
    ARRAY = 1
    """A whole byte[] or int[], or an int field."""
    LONGS = 2
    """A whole long[]."""
    AES_KEY = 3
    """A raw key, which the guest replaces with the JDK's int[] of round keys, header included."""


@dataclass(slots=True)
class Buffer:
    """`place` is AT_END or AT_START, against a guard page, or an offset from an aligned address."""

    name: str
    storage: Storage
    pieces: list[pool.Piece]
    writable: bool = False
    place: int = 0


class Pointer(NamedTuple):
    buffer: str
    offset: int = 0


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


class Memory(dict[str, bytearray]):
    """The buffers, as a contract's model sees them."""

    def read(self, pointer: Pointer, size: int | None = None) -> bytes:
        return bytes(self[pointer.buffer][pointer.offset : None if size is None else pointer.offset + size])

    def write(self, pointer: Pointer, data: bytes) -> None:
        self[pointer.buffer][pointer.offset : pointer.offset + len(data)] = data


class Observed(NamedTuple):
    """What a stub returned from each call, and left in each writable buffer."""

    values: list[int]
    memory: Memory


def signed32(value: int) -> int:
    return (value + (1 << 31)) % (1 << 32) - (1 << 31)
