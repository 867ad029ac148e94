"""The digest stubs: void (byte *block, state) and, for several blocks, int (byte *data, state, int at, int limit).

hashlib does not show its state between blocks. So each case is a whole padded message, whose final state is the
digest. Padding can be only at the end, so the blocks before it may hold anything.
"""

import hashlib
import math
from dataclasses import dataclass
from typing import Any, Literal

from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import Call, Memory, Observed, Storage
from rvjdk.suites.stubs.contracts.base import Contract, swapped
from rvjdk.suites.stubs.recipe import Maker, moved

_MOST_CALLS = 64
_MD_START = bytes.fromhex("0123456789abcdeffedcba9876543210f0e1d2c3")


def _square_roots(size: int) -> bytes:
    """SHA-2 starts from the fractional parts of the first eight primes' square roots."""
    bits = 8 * size
    return b"".join(
        (math.isqrt(p << 2 * bits) % (1 << bits)).to_bytes(size, "little") for p in (2, 3, 5, 7, 11, 13, 17, 19)
    )


@dataclass(frozen=True)
class _Shape:
    block: int
    word: str
    start: bytes
    order: Literal["little", "big"] = "big"


_SHAPES = {
    "md5": _Shape(64, "I", _MD_START[:16], "little"),
    "sha1": _Shape(64, "I", _MD_START),
    "sha256": _Shape(64, "I", _square_roots(4)),
    "sha512": _Shape(128, "Q", _square_roots(8)),
}


class Digest(Contract):
    def __init__(self, algorithm: str, multi_block: bool) -> None:
        self.vectors = self._algorithm = algorithm
        self._shape = _SHAPES[algorithm]
        self.shortest = self._shape.block
        self.returns_int = self.streams = multi_block
        if multi_block:
            self.axes = (("from index 0", "from a later index"),)
        else:
            self.step, self.longest = self._shape.block, _MOST_CALLS * 64

    def calls(self, make: Maker) -> list[Call]:
        block, counted = self._shape.block, self._shape.block // 8
        length = max(make.length, block)
        whole = length // block * block
        message = make.data(whole - counted - 1 - make.random.randrange(block - counted))
        size = pool.size_of(message)
        padding = b"\x80".ljust(whole - size - counted, b"\0") + (8 * size).to_bytes(counted, self._shape.order)
        # The bytes of a last, partial block are there, but not the stub's to process.
        data = make.input([*message, padding, make.span("random", length - whole)])
        storage = Storage.LONGS if self._shape.word == "Q" else Storage.ARRAY
        state = make.argument("state", storage, self._shape.start, writable=True)
        if not self.streams:
            return [(moved(data, at), state) for at in range(0, whole, block)]
        index = make.random.randrange(1 << 30) if make.has("from a later index") else 0
        parts = [(at, max(size, block)) for at, size in make.parts(block)]
        return [(moved(data, at), state, index + at, index + at + size - block) for at, size in parts]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int | None:
        at, limit = arguments[2:] or (0, 0)
        size = ((limit - at) // self._shape.block + 1) * self._shape.block
        memory.setdefault("message", bytearray()).extend(memory.read(arguments[0], size))
        return at + size if self.streams else None

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        padded = expected["message"]
        size = int.from_bytes(padded[-(self._shape.block // 8) :], self._shape.order) // 8
        digest = hashlib.new(self._algorithm, padded[:size], usedforsecurity=False).digest()
        expected["state"][:] = self._converted(digest)

    def answer(self, outcome: Observed) -> bytes:
        return self._converted(bytes(outcome.memory["state"]))

    def _converted(self, words: bytes) -> bytes:
        return words if self._shape.order == "little" else swapped(words, self._shape.word)
