"""Adler32, CRC32 and CRC32C."""

import functools
import random
import struct
import zlib
from collections.abc import Iterator

import google_crc32c

from rvjdk.intrinsics import (
    LAST_RESULT,
    ApiCase,
    Arguments,
    Array,
    Benchmark,
    Defect,
    Int,
    Maker,
    Observed,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Vector,
    Words,
    concat,
    lookup,
)
from rvjdk.intrinsics.kit import apicase, pool
from rvjdk.intrinsics.kit.recipe import ALIGNED, NOWHERE, Recipe

_ONES = 0xFFFFFFFF
_ADLER_MODULUS = 65521
_DATA = Array("buf", "byte", "len", anywhere=True), Int("len")

SIGN_EXTENSION = Defect(
    name="checksum-sign-extension",
    title="int result is not sign-extended",
    symptoms={"stubs": "abi: int result is zero-extended", "api": "wrong-result: int result compares unequal in C2"},
    explanation="The stub returns its int zero-extended, and C2 relies on sign extension. In C2-compiled code, "
    "`(int) crc.getValue() == expected` is false whenever the top bit is set.",
)
VECTOR_TAIL = Defect(
    name="crc32-vector-tail",
    title="wrong checksum where the CPU fills tails with ones",
    symptoms={
        "stubs": "wrong-result: wrong result",
        "api": "wrong-result: wrong result.*",
        "jtreg": r"wrong-result: .*TestCRC32 Error.*",
    },
    shortest={128: 640, 256: 384, 512: 384, 1024: 384},
    vanishes_with="tail_fill=undisturbed",
    explanation="JDK-8389312. The table-driven vector CRC32 zeroes a register and then sets its first element with a "
    "tail-agnostic vmv.s.x, so the other elements are lost on a CPU that fills tails with ones.",
)
MISALIGNED_ELEMENTS = Defect(
    name="crc32-misaligned-elements",
    title="misaligned vector elements",
    symptoms={"stubs": r"misaligned: misaligned vle64\.v on input"},
    explanation="The Zvbc loop loads 64-bit vector elements after aligning the input to 4 bytes only. A CPU without "
    "Zicclsm may trap on that.",
)


class _Checksum(Stub):
    is_core = streams = True
    axes = (("random start value", "fresh checksum", "largest start value"),)
    java_class: str
    fresh, half_values = 0, 1 << 16
    entries: tuple[str, ...] = ("Array", "Buffer", "Constant")
    """Its callers in the class that jvm/checksum_callers.py writes."""
    inversion = 0
    """What the Java class keeps its value XORed with between updates."""

    def __init__(self) -> None:
        self.name, self.switch = f"updateBytes{self.java_class}", f"Use{self.java_class}Intrinsics"
        self.algorithm = self.java_class.lower()
        updates = (f"rvjdk.Updates::{self.algorithm}{entry}" for entry in self.entries)
        self.callers = (f"java.util.zip.{self.java_class}::update", f"rvjdk.Checksums::{self.algorithm}Is", *updates)
        self.entry_class = f"java.util.zip.{self.java_class}"
        self.benchmark = Benchmark(f"checksum:{self.algorithm}")

    def update(self, value: int, data: bytes) -> int:
        raise NotImplementedError

    def more_arguments(self, make: Maker) -> Arguments:
        return ()

    def inputs(self, make: Maker) -> list[Arguments]:
        start = make.random.randrange(self.half_values) << 16 | make.random.randrange(self.half_values)
        if make.has("fresh checksum") or make.recipe.given:
            start = self.fresh
        elif make.has("largest start value"):
            start = (self.half_values - 1) * 0x10001
        entry = make.recipe.entry
        pieces: list[pool.Piece] = make.data(make.length) if entry == NOWHERE else [bytes([entry]) * make.length]
        data, more = make.input(pieces), self.more_arguments(make)
        return [
            (LAST_RESULT if at else start ^ self.inversion, data.moved(at), size, *more) for at, size in make.parts(1)
        ]

    def model(self, value: int, data: memoryview, *_: object) -> int:
        return self.update((value & _ONES) ^ self.inversion, bytes(data)) ^ self.inversion

    def answer(self, outcome: Observed) -> bytes:
        return ((outcome.values[-1] & _ONES) ^ self.inversion).to_bytes(4)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        lengths = [*apicase.LENGTHS, 384, 639, 2047, 5553, 20_000] * 3
        for data, all_ones in [(b"123456789", False), *apicase.messages(chooser, lengths), (b"\xff" * 70_000, True)]:
            expected = self.update(self.fresh, data).to_bytes(8) + b"\1"
            yield ApiCase("checksum", self.algorithm, data, expected, all_ones=all_ones)


class Adler32(_Checksum):
    java_class = "Adler32"
    fresh, half_values = 1, _ADLER_MODULUS
    signature = Signature(Int("adler"), *_DATA, returns=Int)
    inlined_by = ("updateBytesAdler32", "updateByteBufferAdler32")
    vectors = (Vector("Wikipedia's Adler-32 example", text="Wikipedia", answer="11e60398"),)
    defects = (SIGN_EXTENSION,)

    def update(self, value: int, data: bytes) -> int:
        return zlib.adler32(data, value)

    def is_legal(self, value: int, data: memoryview, length: int) -> bool:
        """Both halves are sums modulo 65521."""
        return max(divmod(value & _ONES, 1 << 16)) < _ADLER_MODULUS

    def precondition(self, value: Term, data: Words, length: int) -> list[Term]:
        return [half < _ADLER_MODULUS for half in value.split(16)]

    def spec(self, proof: Proof, value: Term, data: Words, length: int) -> Term:
        """RFC 1950, section 2.2."""
        s1, s2 = (half.unsigned for half in value.split(16))
        for byte in data:
            s1 += byte.unsigned
            s2 += s1
        return concat((total % _ADLER_MODULUS).wrap(16) for total in (s1, s2))


@functools.cache
def _remainders(polynomial: int) -> tuple[int, ...]:
    """Of each byte, after eight steps of the division."""
    values = list(range(256))
    for _ in range(8):
        values = [value >> 1 ^ polynomial * (value & 1) for value in values]
    return tuple(values)


class _Crc(_Checksum):
    polynomial: int
    """Its lowest bit is the coefficient of x to the 31."""

    def spec(self, proof: Proof, value: Term, data: Words, *_: object) -> Term:
        """The register is the inverse of the checksum."""
        register = ~value ^ self.inversion
        for byte in data:
            register = register >> 8 ^ lookup(_remainders(self.polynomial), register.bits(0, 8) ^ byte, 32)
        return ~register ^ self.inversion

    def table_recipes(self) -> list[Recipe]:
        """From one start value, the first step's indices take all values as the data does: for 1 to 16 tables."""
        return [Recipe(size, ALIGNED, "random", ("fresh checksum",), entry=n) for size in (1, 16) for n in range(256)]


class Crc32(_Crc):
    java_class = "CRC32"
    polynomial = 0xEDB88320
    signature = Signature(Int("crc"), *_DATA, returns=Int)
    entries = (*_Checksum.entries, "Byte", "ByteCrowded")
    inlined_by = ("updateBytesCRC32", "updateByteBufferCRC32")
    vectors = (Vector("the CRC catalogue's check value", text="123456789", answer="cbf43926"),)
    defects = (VECTOR_TAIL, SIGN_EXTENSION, MISALIGNED_ELEMENTS)

    def update(self, value: int, data: bytes) -> int:
        return zlib.crc32(data, value)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        """C1 and C2 inline `update(int)`, which looks in the stub's table."""
        yield from super().api_cases(chooser)
        every_entry = bytearray()
        for index in range(256):
            every_entry.append(index ^ ~zlib.crc32(every_entry) & 0xFF)
        for data in (chooser.randbytes(4), chooser.randbytes(64), bytes(every_entry)):
            yield ApiCase("checksum", "crc32", data, zlib.crc32(data).to_bytes(8) + b"\1", apicase.SINGLE_BYTES)


class Crc32c(_Crc):
    java_class = "CRC32C"
    polynomial = 0x82F63B78
    concrete = ("table",)
    inversion = _ONES
    defects = (SIGN_EXTENSION,)
    # Only some ports use the table.
    signature = Signature(Int("crc"), *_DATA, Array("table", "int", 256), returns=Int)
    inlined_by = ("updateBytesCRC32C", "updateDirectByteBufferCRC32C")
    vectors = (
        Vector("the CRC catalogue's check value", text="123456789", answer="e3069283"),
        Vector("RFC 3720 B.4", data=bytes(range(32)).hex(), answer="46dd794e"),
    )

    def update(self, value: int, data: bytes) -> int:
        return int(google_crc32c.extend(value, data))

    def more_arguments(self, make: Maker) -> Arguments:
        return (make.argument("table", Storage.ARRAY, self._table),)

    @functools.cached_property
    def _table(self) -> bytes:
        return struct.pack("<256I", *(self.update(_ONES, bytes([n])) ^ _ONES for n in range(256)))


INTRINSICS = [Adler32(), Crc32(), Crc32c()]
