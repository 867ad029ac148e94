"""MD5, SHA-1, SHA-256 and SHA-512, each with a stub for one block and a stub for many.

hashlib does not show its state between blocks. So each case is a whole padded message, whose final state is the
digest. Padding can be only at the end, so the blocks before it may hold anything. A proof's counterexample may have
any state and no padding, and is judged by the specification's compression function.
"""

import functools
import hashlib
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Benchmark,
    Defect,
    Int,
    Maker,
    Observed,
    Pointer,
    Proof,
    Signature,
    Stub,
    Term,
    Vector,
    Words,
    big_endian,
    concat,
    constant,
)
from rvjdk.intrinsics.kit import apicase, pool
from rvjdk.intrinsics.kit.case import MOST_CALLS
from rvjdk.intrinsics.kit.intrinsic import LONGEST
from rvjdk.intrinsics.kit.maker import storage_of, swapped
from rvjdk.intrinsics.outside_zkt import ZBA_ON_SECRETS

MULTI_BLOCK = "digestBase_implCompressMB"
INDEXES = (Int("ofs", values=range(1 << 31)), Int("limit", values=range(1 << 31)))
"""Of the first block and of the last, in the caller's array."""
_MD_START = bytes.fromhex("0123456789abcdeffedcba9876543210f0e1d2c3")

MISALIGNED_ELEMENTS = Defect(
    name="sha2-misaligned-elements",
    title="misaligned vector elements",
    symptoms={"stubs": r"misaligned: misaligned vle(32|64)\.v on input"},
    explanation="The message is loaded as 32-bit or 64-bit vector elements from anywhere in a byte[]. A CPU without "
    "Zicclsm may trap on that.",
)
MISALIGNED_WORDS = Defect(
    name="md5-misaligned-words",
    title="misaligned loads of the message",
    symptoms={"stubs": r"misaligned: misaligned ld on input"},
    explanation="The message is loaded as 64-bit words from anywhere in a byte[]. AvoidUnalignedAccesses does not "
    "prevent that, and a CPU without Zicclsm may trap on it.",
    despite="AvoidUnalignedAccesses",
)


_MD5_SINES = [int(abs(math.sin(i + 1)) * (1 << 32)) for i in range(64)]
_MD5_ROTATIONS = ((7, 12, 17, 22), (5, 9, 14, 20), (4, 11, 16, 23), (6, 10, 15, 21))
_SHA1_CONSTANTS = [math.isqrt(number << 60) for number in (2, 3, 5, 10)]


def _md5_rounds(state: list[Term], x: list[Term]) -> list[Term]:
    """RFC 1321, 3.4."""
    a, b, c, d = state
    for i, sine in enumerate(_MD5_SINES):
        if i < 16:
            f, k = b & c | ~b & d, i
        elif i < 32:
            f, k = b & d | c & ~d, 5 * i + 1
        elif i < 48:
            f, k = b ^ c ^ d, 3 * i + 5
        else:
            f, k = c ^ (b | ~d), 7 * i
        a, b, c, d = d, b + (a + f + x[k % 16] + sine).rotl(_MD5_ROTATIONS[i // 16][i % 4]), b, c
    return [a, b, c, d]


def _choice(x: Term, y: Term, z: Term) -> Term:
    return x & y ^ ~x & z


def _parity(x: Term, y: Term, z: Term) -> Term:
    return x ^ y ^ z


def _majority(x: Term, y: Term, z: Term) -> Term:
    return x & y ^ x & z ^ y & z


def _sha1_rounds(state: list[Term], block: list[Term]) -> list[Term]:
    """FIPS 180-4, 6.1.2."""
    w = list(block)
    for t in range(16, 80):
        w.append((w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotl(1))
    a, b, c, d, e = state
    for t in range(80):
        f = (_choice, _parity, _majority, _parity)[t // 20]
        a, b, c, d, e = a.rotl(5) + f(b, c, d) + e + _SHA1_CONSTANTS[t // 20] + w[t], a, b.rotl(30), c, d
    return [a, b, c, d, e]


@functools.cache
def _cube_roots(bits: int) -> list[int]:
    """SHA-2's constants are the fractional parts of the first primes' cube roots."""
    primes = [number for number in range(2, 410) if all(number % divisor for divisor in range(2, number))]
    roots = []
    for prime in primes[: {32: 64, 64: 80}[bits]]:
        root = 0
        for place in reversed(range(bits + 3)):
            if (root | 1 << place) ** 3 <= prime << 3 * bits:
                root |= 1 << place
        roots.append(root % (1 << bits))
    return roots


def _big_sigma(x: Term, number: int) -> Term:
    i, j, k = {32: ((2, 13, 22), (6, 11, 25)), 64: ((28, 34, 39), (14, 18, 41))}[x.width][number]
    return x.rotr(i) ^ x.rotr(j) ^ x.rotr(k)


def _small_sigma(x: Term, number: int) -> Term:
    i, j, k = {32: ((7, 18, 3), (17, 19, 10)), 64: ((1, 8, 7), (19, 61, 6))}[x.width][number]
    return x.rotr(i) ^ x.rotr(j) ^ x >> k


def _sha2_rounds(state: list[Term], block: list[Term]) -> list[Term]:
    """FIPS 180-4, 6.2.2 and 6.4.2."""
    w, constants = list(block), _cube_roots(state[0].width)
    for t in range(16, len(constants)):
        w.append(_small_sigma(w[t - 2], 1) + w[t - 7] + _small_sigma(w[t - 15], 0) + w[t - 16])
    a, b, c, d, e, f, g, h = state
    for k, word in zip(constants, w, strict=True):
        t1 = h + _big_sigma(e, 1) + _choice(e, f, g) + (word + k)
        t2 = _big_sigma(a, 0) + _majority(a, b, c)
        a, b, c, d, e, f, g, h = t1 + t2, a, b, c, d + t1, e, f, g
    return [a, b, c, d, e, f, g, h]


@dataclass(frozen=True)
class _Algorithm:
    """`services` are the MessageDigest names that use it, and `abc` is its published digest of those letters."""

    name: str
    java_class: str
    services: Sequence[str]
    start: bytes
    source: str
    abc: str
    rounds: Callable[[list[Term], list[Term]], list[Term]]
    block: int = 64
    order: Literal["little", "big"] = "big"
    defects: Sequence[Defect] = ()


def _square_roots(size: int) -> bytes:
    """SHA-2 starts from the fractional parts of the first eight primes' square roots."""
    bits, primes = 8 * size, (2, 3, 5, 7, 11, 13, 17, 19)
    return b"".join((math.isqrt(prime << 2 * bits) % (1 << bits)).to_bytes(size, "little") for prime in primes)


_FIPS = "FIPS 180 example"
_SHA256_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
_SHA512_ABC = "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
_ALGORITHMS = [
    _Algorithm(
        "md5",
        "MD5",
        ["MD5"],
        _MD_START[:16],
        "RFC 1321 A.5",
        "900150983cd24fb0d6963f7d28e17f72",
        _md5_rounds,
        order="little",
        defects=[MISALIGNED_WORDS],
    ),
    _Algorithm(
        "sha1",
        "SHA",
        ["SHA-1"],
        _MD_START,
        _FIPS,
        "a9993e364706816aba3e25717850c26c9cd0d89d",
        _sha1_rounds,
        defects=[ZBA_ON_SECRETS],
    ),
    _Algorithm(
        "sha256",
        "SHA2",
        ["SHA-256", "SHA-224"],
        _square_roots(4),
        _FIPS,
        _SHA256_ABC,
        _sha2_rounds,
        defects=[MISALIGNED_ELEMENTS],
    ),
    _Algorithm(
        "sha512",
        "SHA5",
        ["SHA-512", "SHA-384"],
        _square_roots(8),
        _FIPS,
        _SHA512_ABC,
        _sha2_rounds,
        128,
        defects=[MISALIGNED_ELEMENTS],
    ),
]


class _Digest(Stub):
    def __init__(self, algorithm: _Algorithm) -> None:
        self.algorithm, self.block = algorithm, algorithm.block
        self.switch = f"Use{algorithm.name.upper()}Intrinsics"
        self.parent_switch = "UseSHA" if algorithm.name.startswith("sha") else ""
        self.vectors = (Vector(algorithm.source, text="abc", answer=algorithm.abc),)
        self.defects = algorithm.defects
        words = len(algorithm.start) * 16 // self.block
        self.state = Array("state", "long" if self.block == 128 else "int", words, output=True, secret=True)

    def message_and_state(self, make: Maker) -> tuple[Pointer, Pointer]:
        counted, length = self.block // 8, max(make.length, self.block)
        whole = length // self.block * self.block
        message = make.data(whole - counted - 1 - make.random.randrange(self.block - counted))
        padding = self._padding(pool.size_of(message))
        # The bytes of a last, partial block are there, but not the stub's to process.
        data = make.input([*message, padding, make.span("random", length - whole)])
        return data, make.argument("state", storage_of(self.state), self.algorithm.start, writable=True)

    def after_last_call(self, memory: dict[str, bytearray]) -> None:
        padded = memory["input"][: len(memory["input"]) // self.block * self.block]
        size = int.from_bytes(padded[-(self.block // 8) :], self.algorithm.order) // 8
        message, state = padded[:size], memory["state"]
        if state == self.algorithm.start and padded[size:] == self._padding(size):
            state[:] = self._converted(hashlib.new(self.algorithm.name, message, usedforsecurity=False).digest())
        else:
            words = constant(int.from_bytes(state, "little"), 8 * len(state)).split(8 * self.state.width)
            words = self.compressed(words, [constant(byte, 8) for byte in padded])
            state[:] = concat(words).data.to_bytes(len(state), "little")

    def compressed(self, state: list[Term], data: list[Term]) -> list[Term]:
        """The state after each whole block of these bytes."""
        join, size = big_endian if self.algorithm.order == "big" else concat, self.state.width
        for start in range(0, len(data) - self.block + 1, self.block):
            block = [join(data[at : at + size]) for at in range(start, start + self.block, size)]
            state = [old + new for old, new in zip(state, self.algorithm.rounds(state, block), strict=True)]
        return state

    def answer(self, outcome: Observed) -> bytes:
        return self._converted(bytes(outcome.memory["state"]))

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        messages = apicase.messages(chooser, [*apicase.LENGTHS, 55, 56, 111, 112, 3000])
        for (data, all_ones), name in zip(messages, itertools.cycle(self.algorithm.services)):
            digest = hashlib.new(name.replace("-", "").lower(), data, usedforsecurity=False).digest()
            yield ApiCase("digest", name, data, digest, all_ones=all_ones)

    def _padding(self, size: int) -> bytes:
        counted = self.block // 8
        return b"\x80" + bytes(-(size + 1 + counted) % self.block) + (8 * size).to_bytes(counted, self.algorithm.order)

    def _converted(self, words: bytes) -> bytes:
        return words if self.algorithm.order == "little" else swapped(words, self.state.code.upper())


class OneBlock(_Digest):
    inlined_by = ("digestBase_implCompress",)

    def __init__(self, algorithm: _Algorithm) -> None:
        super().__init__(algorithm)
        self.name, self.vm_name = f"{algorithm.name}_implCompress", f"{algorithm.java_class.lower()}_implCompress"
        self.signature = Signature(Array("buf", "byte", self.block, anywhere=True, secret=True), self.state)
        self.lengths = range(self.block, MOST_CALLS * 64 + 1, self.block)
        self.callers = (f"sun.security.provider.{algorithm.java_class}::implCompress",)
        self.inlined_for = rf"\.{algorithm.java_class}::"
        self.benchmark = Benchmark(f"digest:{algorithm.services[0]}", without=[MULTI_BLOCK])

    def inputs(self, make: Maker) -> list[Arguments]:
        data, state = self.message_and_state(make)
        return [(data.moved(at), state) for at in range(0, max(make.length, self.block), self.block)]

    def model(self, data: memoryview, state: memoryview) -> None:
        """`after_last_call` gives the state."""

    def spec(self, proof: Proof, data: Words, state: Words) -> None:
        state[:] = self.compressed(state[:], data[:])


class ManyBlocks(_Digest):
    """It processes the blocks that start at the indices from `ofs` to `limit`, and returns the index after them."""

    vm_name = MULTI_BLOCK
    streams = True
    axes = (("from index 0", "from a later index"),)
    callers = ("sun.security.provider.DigestBase::implCompressMultiBlock",)
    inlined_by = (MULTI_BLOCK,)

    def __init__(self, algorithm: _Algorithm) -> None:
        super().__init__(algorithm)
        self.name = f"{algorithm.name}_implCompressMB"
        data = Array("buf", "byte", f"limit - ofs + {self.block}", anywhere=True, secret=True)
        self.signature = Signature(data, self.state, *INDEXES, returns=Int)
        self.lengths = range(self.block, LONGEST + 1)
        self.benchmark = Benchmark(f"digest:{algorithm.services[0]}")

    def inputs(self, make: Maker) -> list[Arguments]:
        data, state = self.message_and_state(make)
        index = make.random.randrange(1 << 30) if make.has("from a later index") else 0
        parts = [(at, max(size, self.block)) for at, size in make.parts(self.block)]
        return [(data.moved(at), state, index + at, index + at + size - self.block) for at, size in parts]

    def model(self, data: memoryview, state: memoryview, start: int, limit: int) -> int:
        return start + len(data) // self.block * self.block

    def spec(self, proof: Proof, data: Words, state: Words, start: int, limit: int) -> int:
        state[:] = self.compressed(state[:], data[:])
        return start + len(data) // self.block * self.block


INTRINSICS = [kind(algorithm) for algorithm in _ALGORITHMS for kind in (OneBlock, ManyBlocks)]
