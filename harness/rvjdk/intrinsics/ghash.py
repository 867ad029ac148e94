"""GHASH, and what the GCM stub has in common with it. The state and the subkey are big-endian pairs of longs."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from Crypto.Cipher import _mode_gcm
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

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
    Storage,
    Stub,
    Term,
    Vector,
    Words,
    big_endian,
)
from rvjdk.intrinsics.kit import apicase
from rvjdk.intrinsics.kit.intrinsic import LONGEST
from rvjdk.intrinsics.kit.maker import KEYS, STATES, swapped
from rvjdk.terms.aes import BLOCK_PRODUCT

STATE_AND_SUBKEYS = (
    Array("state", "long", 2, output=True, secret=True),
    Array("subkeys", "long", 18, secret=True, writes=(2, 18)),
)

MISALIGNED_ELEMENTS = Defect(
    name="ghash-misaligned-elements",
    title="misaligned vector elements",
    symptoms={"stubs": r"misaligned: misaligned vle32\.v on input"},
    explanation="Each block is loaded as 32-bit vector elements from anywhere in a byte[]. A CPU without Zicclsm may "
    "trap on that.",
)


def ghash(subkey: bytes, state: bytes, blocks: bytes) -> bytes:
    """PyCryptodome's GHASH is private, but no public one takes any subkey. pyproject.toml bounds its version."""
    if not blocks:
        return state
    first = (int.from_bytes(state) ^ int.from_bytes(blocks[:16])).to_bytes(16)
    library: Any = _mode_gcm
    hasher = library._GHASH(subkey, library._ghash_portable)
    return bytes(hasher.update(first + blocks[16:]).digest())


def state_and_subkeys(make: Maker, subkey: bytes) -> tuple[Pointer, Pointer]:
    """The state, and the long[18] whose first two elements are the subkey."""
    state = make.argument("state", Storage.LONGS, make.state(128).to_bytes(16), writable=True)
    return state, make.argument("subkeys", Storage.LONGS, swapped(subkey, "Q") + bytes(128), writable=True)


def absorb(state: memoryview, subkeys: memoryview, blocks: memoryview) -> None:
    state.cast("B")[:] = swapped(ghash(swapped(subkeys[:2], "Q"), swapped(state, "Q"), bytes(blocks)), "Q")


def absorb_terms(state: Words, subkeys: Words, blocks: Iterable[Term]) -> None:
    """SP 800-38D, algorithm 2, with the freedom of `allow_own_tables`."""
    value, subkey = (big_endian(longs[:2]).reverse_bytes() for longs in (state, subkeys))
    for block in blocks:
        value = BLOCK_PRODUCT(value ^ block, subkey)
    state[:] = [half.reverse_bytes() for half in value.split(64)]
    subkeys[2:] = subkeys.got[2:]


def allow_own_tables(expected: Observed, got: Observed) -> None:
    """The rest of the subkeys' array is there for the stub's own tables."""
    expected.memory["subkeys"][16:] = got.memory["subkeys"][16:]


def gcm_cases(lengths: Sequence[int], chooser: random.Random) -> Iterator[ApiCase]:
    return apicase.authenticated(
        "AES/GCM/NoPadding",
        lambda key, iv, data, aad: AESGCM(key).encrypt(iv, data, aad),
        lambda: (chooser.randbytes(chooser.choice((16, 24, 32))), chooser.randbytes(chooser.choice((12, 12, 16, 60)))),
        lengths,
        chooser,
    )


class Ghash(Stub):
    name = "ghash_processBlocks"
    switch = "UseGHASHIntrinsics"
    defects = (MISALIGNED_ELEMENTS,)
    signature = Signature(
        *STATE_AND_SUBKEYS,
        Array("buf", "byte", "16 * blocks", anywhere=True, secret=True),
        Int("blocks", values=range(1, 1 << 27)),
    )
    is_core = streams = True
    lengths = range(16, LONGEST + 1, 16)
    axes = (KEYS, STATES)
    vectors = (
        Vector(
            "McGrew and Viega, GCM test case 2",
            key="66e94bd4ef8a2c3b884cfa59ca342b2e",
            data="0388dace60b6a392f328c2b971b2fe7800000000000000000000000000000080",
            answer="f38cbb1ad69223dcc3457ae5b6b0f885",
        ),
    )
    callers = ("com.sun.crypto.provider.GHASH::update",)
    benchmark = Benchmark("mac:GHASH")

    def inputs(self, make: Maker) -> list[Arguments]:
        state, subkeys = state_and_subkeys(make, make.key(16))
        data = make.input(make.data(make.length))
        return [(state, subkeys, data.moved(at), size // 16) for at, size in make.parts(16)]

    def model(self, state: memoryview, subkeys: memoryview, data: memoryview, blocks: int) -> None:
        absorb(state, subkeys, data)

    def spec(self, proof: Proof, state: Words, subkeys: Words, data: Words, blocks: int) -> None:
        absorb_terms(state, subkeys, data.as_words(128))

    def allow(self, expected: Observed, got: Observed) -> None:
        allow_own_tables(expected, got)

    def answer(self, outcome: Observed) -> bytes:
        return swapped(outcome.memory["state"], "Q")

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return gcm_cases(apicase.LENGTHS, chooser)


INTRINSICS = [Ghash()]
