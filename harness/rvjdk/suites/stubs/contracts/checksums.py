"""updateBytesAdler32, updateBytesCRC32 and updateBytesCRC32C: int (int value, byte *data, int length)."""

import functools
import struct
from typing import Any

from rvjdk.intrinsics import oracles
from rvjdk.suites.stubs.case import LAST_RESULT, Argument, Call, Memory, Observed, Storage, signed32
from rvjdk.suites.stubs.contracts.base import Contract
from rvjdk.suites.stubs.recipe import Maker, moved

_ONES = 0xFFFFFFFF
_ADLER_MODULUS = 65521


@functools.cache
def _crc32c_table() -> bytes:
    return struct.pack("<256I", *(oracles.CHECKSUMS["crc32c"](_ONES, bytes([n])) ^ _ONES for n in range(256)))


class Checksum(Contract):
    axes = (("random start value", "fresh checksum", "largest start value"),)

    def __init__(self, algorithm: str) -> None:
        self.vectors = self._algorithm = algorithm
        # CRC32C keeps its value inverted between updates; CRC32 leaves the inverting to the stub.
        self._inversion = _ONES if algorithm == "crc32c" else 0

    def calls(self, make: Maker) -> list[Call]:
        is_adler = self._algorithm == "adler32"
        halves = [make.random.randrange(_ADLER_MODULUS if is_adler else 1 << 16) for _ in range(2)]
        start = halves[0] << 16 | halves[1]
        if make.has("fresh checksum") or make.recipe.given:
            start = int(is_adler)
        elif make.has("largest start value"):
            start = (_ADLER_MODULUS - 1) * 0x10001 if is_adler else _ONES
        data = make.input(make.data(make.length))
        table: list[Argument] = [make.argument("table", Storage.ARRAY, _crc32c_table())] if self._inversion else []
        return [
            (LAST_RESULT if at else signed32(start ^ self._inversion), moved(data, at), size, *table)
            for at, size in make.parts(1)
        ]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        value, data, length = arguments[:3]
        update = oracles.CHECKSUMS[self._algorithm]
        return update((value & _ONES) ^ self._inversion, memory.read(data, length)) ^ self._inversion

    def answer(self, outcome: Observed) -> bytes:
        return ((outcome.values[-1] & _ONES) ^ self._inversion).to_bytes(4)
