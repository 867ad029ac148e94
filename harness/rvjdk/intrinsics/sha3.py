"""SHA-3 and SHAKE: a stub for one block, a stub for many, and two that permute states for ML-KEM and ML-DSA.

No library takes a Keccak state, so the permutation is written out here, from FIPS 202.
"""

import functools
import hashlib
import itertools
import random
import struct
from collections.abc import Iterable, Iterator

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Benchmark,
    Budget,
    Int,
    Maker,
    Pointer,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Vector,
    Words,
)
from rvjdk.intrinsics.digests import INDEXES, MULTI_BLOCK
from rvjdk.intrinsics.kit import apicase, pool
from rvjdk.intrinsics.kit.maker import STATES

_LANES = struct.Struct("<25Q")
_ONES = (1 << 64) - 1
_BLOCK_SIZES = {f"blocks of {size}": size for size in (136, 72, 104, 144, 168)}
_BLOCK_SIZE = Int("block_size", values=range(72, 169, 8))
_STATE = Array("state", "long", 25, output=True, secret=True)
# Which of four states get the case's data, such as all zeros. The others are random.
_FILLED = {**{f"data in state{n}": (n,) for n in range(4)}, "four equal states": (0, 1, 2, 3)}
# A permutation takes the model 0.3 ms. So cases share a few messages and states, whose permutations it remembers.
_MESSAGES = 3
# The JDK's name, hashlib's, the block size, and the digest's size.
_SERVICES = (
    ("SHA3-224", "sha3_224", 144, 28),
    ("SHA3-256", "sha3_256", 136, 32),
    ("SHA3-384", "sha3_384", 104, 48),
    ("SHA3-512", "sha3_512", 72, 64),
    ("SHAKE128-256", "shake_128", 168, 32),
    ("SHAKE256-512", "shake_256", 136, 64),
)


def _round_constants() -> Iterator[int]:
    """Algorithms 5 and 6."""
    register = 1
    for _ in range(24):
        constant = 0
        for j in range(7):
            constant |= (register & 1) << (1 << j) - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        yield constant


def _sources() -> list[tuple[int, int]]:
    """For each lane after rho and pi (Algorithms 2 and 3): where it was before, and how far it is rotated."""
    rotations, x, y = {0: 0}, 1, 0
    for t in range(24):
        rotations[x + 5 * y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    before = [(x + 3 * y) % 5 + 5 * x for y in range(5) for x in range(5)]
    return [(lane, rotations[lane]) for lane in before]


_ROUND_CONSTANTS, _SOURCES = tuple(_round_constants()), _sources()


@functools.lru_cache(maxsize=4096)
def permuted(state: bytes) -> bytes:
    """Keccak-f[1600]."""
    a = list(_LANES.unpack(state))
    for constant in _ROUND_CONSTANTS:
        c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        d = [c[x - 1] ^ (c[x - 4] << 1 & _ONES | c[x - 4] >> 63) for x in range(5)] * 5
        b = [(wide := (a[lane] ^ d[lane]) << bits) & _ONES | wide >> 64 for lane, bits in _SOURCES]
        a = []
        for row in range(0, 25, 5):
            b0, b1, b2, b3, b4 = b[row : row + 5]
            a += b0 ^ ~b1 & b2, b1 ^ ~b2 & b3, b2 ^ ~b3 & b4, b3 ^ ~b4 & b0, b4 ^ ~b0 & b1
        a[0] ^= constant
    return _LANES.pack(*a)


def _absorb(state: memoryview, data: memoryview, block_size: int) -> int:
    """Returns how many bytes were in whole blocks."""
    lanes, whole = bytes(state), len(data) // block_size * block_size
    for at in range(0, whole, block_size):
        mixed = int.from_bytes(lanes, "little") ^ int.from_bytes(data[at : at + block_size], "little")
        lanes = permuted(mixed.to_bytes(_LANES.size, "little"))
    state.cast("B")[:] = lanes
    return whole


def _keccak_f(a: list[Term]) -> list[Term]:
    """FIPS 202, 3.2 and 3.3. The lane (x, y) is a[x + 5 * y]."""
    for constant in _ROUND_CONSTANTS:
        c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        d = [c[(x - 1) % 5] ^ c[(x + 1) % 5].rotl(1) for x in range(5)]
        b = [(a[lane] ^ d[lane % 5]).rotl(bits) for lane, bits in _SOURCES]
        a = [b[x + 5 * y] ^ ~b[(x + 1) % 5 + 5 * y] & b[(x + 2) % 5 + 5 * y] for y in range(5) for x in range(5)]
        a[0] ^= constant
    return a


def _absorb_words(state: Words, data: Words, block_size: int) -> int:
    """As `_absorb`, on terms."""
    lanes, rate, blocks = data.as_words(64), block_size // 8, len(data) // block_size
    for block in range(blocks):
        state[:rate] = [state[at] ^ lanes[block * rate + at] for at in range(rate)]
        state[:] = _keccak_f(state[:])
    return blocks * block_size


def _empty_message(name: str, block_size: int, answer: str) -> Vector:
    padded = (b"\x1f" if name.startswith("SHAKE") else b"\x06").ljust(block_size - 1, b"\0") + b"\x80"
    return Vector(f"NIST's example for {name} of no bits", data=padded.hex(), answer=answer)


_VECTORS = (
    _empty_message("SHAKE128", 168, "7f9c2ba4e88f827d616045507605853ed73b8093f6efbc88eb1a6eacfa66ef26"),
    _empty_message("SHA3-224", 144, "6b4e03423667dbb73b6e15454f0eb1abd4597f9a1b078e3f5b5a6bc7"),
    _empty_message("SHA3-256", 136, "a7ffc6f8bf1ed76651c14756a061d662f580ff4de43b49fa82d80a4b80f8434a"),
    _empty_message("SHA3-384", 104, "0c63a75b845e4f7d01107d852e4c2485c51a50aaaa94fc61995e71bbee983a2a"),
    _empty_message("SHA3-512", 72, "a69f73cca23a9ac5c8b567dc185a756e97c982164fe25859e0d1dcc1475c80a6"),
)

# No constructor takes a state or a block size.
_JAVA_DIGEST = """
    import jdk.internal.misc.Unsafe;
    import sun.security.provider.SHA3.SHA256;

    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final Class<?> SHA3 = SHA256.class.getSuperclass(), BASE = SHA3.getSuperclass();
    static final long STATE = UNSAFE.objectFieldOffset(SHA3, "state");
    static final long BLOCK_SIZE = UNSAFE.objectFieldOffset(BASE, "blockSize");

    static SHA256 digest(long[] state, int blockSize) {
        SHA256 digest = new SHA256();
        if (!(UNSAFE.getAndSetReference(digest, STATE, state) instanceof long[])) {
            throw new LinkageError("SHA3.state is no long[]");
        }
        UNSAFE.putInt(digest, BLOCK_SIZE, blockSize);
        return digest;
    }
"""


class _Sponge(Stub):
    switch = "UseSHA3Intrinsics"
    parent_switch = "UseSHA"
    vectors = _VECTORS

    def block_size(self, make: Maker) -> int:
        return len(make.given("data")) or next(size for tag, size in _BLOCK_SIZES.items() if make.has(tag))

    def message_and_state(self, make: Maker, size: int) -> tuple[Pointer, Pointer]:
        start = 1000 * make.random.randrange(_MESSAGES)
        message = make.given("data") or pool.Span(pool.REGIONS[make.recipe.pattern] + start, size)
        region = "zeros" if make.has("zero state") or make.given("data") else "random"
        lanes = pool.Span(pool.REGIONS["ones" if make.has("largest state") else region] + start + 8192, _LANES.size)
        return make.input([message]), make.argument("state", Storage.LONGS, lanes, writable=True)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for name, python_name, block, size in _SERVICES:
            lengths = [chooser.choice([0, 1, block - 1]), block, chooser.randrange(2 * block, 8 * block)]
            if name == "SHA3-256":
                lengths += [512, 70_000]
            for data, all_ones in itertools.islice(apicase.messages(chooser, lengths), len(lengths) + 1):
                hashed = hashlib.new(python_name, data)
                digest = hashed.digest(*([] if hashed.digest_size else [size]))
                yield ApiCase("digest", name, data, digest, all_ones=all_ones)


class OneBlock(_Sponge):
    name = "sha3_implCompress"
    signature = Signature(Array("buf", "byte", "block_size", anywhere=True, secret=True), _STATE, _BLOCK_SIZE)
    lengths = range(72, 513, 8)
    budget = Budget(400, java=8, audited=10)
    axes = (tuple(_BLOCK_SIZES), STATES)
    callers = ("sun.security.provider.SHA3::implCompress",)
    inlined_by = ("digestBase_implCompress",)
    inlined_for = r"\.SHA3::"
    benchmark = Benchmark("digest:SHA3-256", without=[MULTI_BLOCK])
    java = f"""{_JAVA_DIGEST}
        static final MethodHandle COMPRESS = method(SHA3.getName(), "implCompress", byte[].class, int.class);

        static void call(byte[] buf, long[] state, int blockSize) throws Throwable {{
            COMPRESS.invoke(digest(state, blockSize), buf, 0);
        }}
    """

    def inputs(self, make: Maker) -> list[Arguments]:
        block = self.block_size(make)
        size = max(make.length // block, 1) * block
        data, state = self.message_and_state(make, size)
        return [(data.moved(at), state, block) for at in range(0, size, block)]

    def model(self, data: memoryview, state: memoryview, block_size: int) -> None:
        _absorb(state, data, block_size)

    def spec(self, proof: Proof, data: Words, state: Words, block_size: int) -> None:
        _absorb_words(state, data, block_size)


class ManyBlocks(_Sponge):
    """It processes the blocks that start at the indices from `ofs` to `limit`, and returns the index after them."""

    name, vm_name = "sha3_implCompressMB", MULTI_BLOCK
    signature = Signature(
        Array("buf", "byte", "limit - ofs + block_size", anywhere=True, secret=True),
        _STATE,
        _BLOCK_SIZE,
        *INDEXES,
        returns=Int,
    )
    streams = True
    lengths = range(72, 1025)
    budget = Budget(1600, java=8, audited=10, short=400)
    axes = (
        tuple(_BLOCK_SIZES),
        STATES,
        ("from index 0", "from a later index"),
        ("not rounded", "rounded to whole blocks", "rounded to a byte short of a block"),
    )
    callers = ("sun.security.provider.DigestBase::implCompressMultiBlock",)
    inlined_by = (MULTI_BLOCK,)
    benchmark = Benchmark("digest:SHA3-256")
    java = f"""{_JAVA_DIGEST}
        static final MethodHandle COMPRESS =
            method(BASE.getName(), "implCompressMultiBlock", byte[].class, int.class, int.class);

        static int call(byte[] buf, long[] state, int blockSize, int ofs, int limit) throws Throwable {{
            return ofs + (int) COMPRESS.invoke(digest(state, blockSize), buf, 0, limit - ofs);
        }}
    """

    def inputs(self, make: Maker) -> list[Arguments]:
        block = self.block_size(make)
        size = max(make.length, block)
        if not make.has("not rounded"):
            size = size // block * block + (0 if make.has("rounded to whole blocks") else block - 1)
        data, state = self.message_and_state(make, size)
        index = make.random.randrange(1 << 30) if make.has("from a later index") else 0
        # The bytes of a last, partial block are there, but not the stub's to process.
        starts = [at for at, _ in make.parts(block)]
        parts = itertools.pairwise([*starts, size])
        return [(data.moved(at), state, block, index + at, index + end - block) for at, end in parts]

    def model(self, data: memoryview, state: memoryview, block_size: int, start: int, limit: int) -> int:
        return start + _absorb(state, data, block_size)

    def spec(self, proof: Proof, data: Words, state: Words, block_size: int, start: int, limit: int) -> int:
        return start + _absorb_words(state, data, block_size)


class _Permutations(Stub):
    """SHA3Parallel passes whole arrays of its own, so no two states are the same array."""

    switch = "UseSHA3Intrinsics"
    parent_switch = "UseSHA"
    lengths = range(_LANES.size, _LANES.size + 1)
    vectors = _VECTORS[:1]

    def permute_each(self, states: Iterable[memoryview], claimed: int | None) -> int:
        """The Java method returns 1, and squeezeBlock passes that on, but ML-KEM and ML-DSA drop it."""
        for state in states:
            state.cast("B")[:] = permuted(bytes(state))
        return 1 if claimed is None else claimed

    def spec(self, proof: Proof, *states: Words) -> Term | None:
        for state in states:
            state[:] = _keccak_f(state[:])
        return proof.result


def _states(count: int) -> Signature:
    return Signature(*(Array(f"state{n}", "long", 25, output=True, secret=True) for n in range(count)), returns=Int)


class DoubleKeccak(_Permutations):
    name = "double_keccak"
    signature = _states(2)
    budget = Budget(150, java=6, audited=2)
    # JDK 27 has one function for both.
    inlined_by, inlined_for = ("double_keccak", "keccak"), "::doubleKeccak"
    java = """
        static final MethodHandle PERMUTE =
            method("sun.security.provider.SHA3Parallel", "doubleKeccak", long[].class, long[].class);

        static int call(long[] state0, long[] state1) throws Throwable {
            return (int) PERMUTE.invokeExact(state0, state1);
        }
    """

    def inputs(self, make: Maker) -> Arguments:
        return make.content(_LANES.size).ljust(_LANES.size, b"\0"), make.random.randbytes(_LANES.size)

    def model(self, state0: memoryview, state1: memoryview, claimed: int | None) -> int:
        return self.permute_each((state0, state1), claimed)


class QuadKeccak(_Permutations):
    """squeezeBlock calls it for three or four states. Without the stub, Java calls doubleKeccak twice."""

    name, since = "quad_keccak", 27
    signature = _states(4)
    budget = Budget(150, java=6, audited=2)
    axes = (tuple(_FILLED),)
    inlined_by, inlined_for = ("keccak",), "::quadKeccak"
    java = """
        static final MethodHandle PERMUTE = method("sun.security.provider.SHA3Parallel", "quadKeccak",
            long[].class, long[].class, long[].class, long[].class);

        static int call(long[] state0, long[] state1, long[] state2, long[] state3) throws Throwable {
            return (int) PERMUTE.invokeExact(state0, state1, state2, state3);
        }
    """

    def inputs(self, make: Maker) -> Arguments:
        content = bytes(make.content(_LANES.size).ljust(_LANES.size, b"\0"))
        # A published answer is compared with the first state.
        filled = (0,) if make.given("data") else next(places for tag, places in _FILLED.items() if make.has(tag))
        return tuple(content if n in filled else make.random.randbytes(_LANES.size) for n in range(4))

    def model(
        self, state0: memoryview, state1: memoryview, state2: memoryview, state3: memoryview, claimed: int | None
    ) -> int:
        return self.permute_each((state0, state1, state2, state3), claimed)


INTRINSICS = [OneBlock(), ManyBlocks(), DoubleKeccak(), QuadKeccak()]
