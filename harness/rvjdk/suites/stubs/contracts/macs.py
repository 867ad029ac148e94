"""ghash_processBlocks and poly1305_processBlocks."""

import struct
from typing import Any

from rvjdk.intrinsics import oracles
from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import Call, Case, Memory, Observed, Pointer, Storage
from rvjdk.suites.stubs.contracts.base import KEYS, Contract, swapped
from rvjdk.suites.stubs.recipe import Maker, moved

_STARTS = ("random state", "zero state", "largest state")
_AIMED = "state that ends beside a word boundary"
_CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
_LIMB_BITS = 26
_WORD = 1 << 64
# Java adds and multiplies the limbs without reducing them first, which leaves this much room.
_LOOSE_LIMB = 1 << 28


def _start(make: Maker, bits: int) -> int:
    value = make.random.getrandbits(bits)
    return 0 if make.has("zero state") or make.recipe.given else (1 << bits) - 1 if make.has("largest state") else value


def ghash_arguments(make: Maker, subkey: bytes) -> tuple[Pointer, Pointer]:
    """The state, and the long[18] whose first two elements are the subkey."""
    state = make.argument("state", Storage.LONGS, _start(make, 128).to_bytes(16), writable=True)
    return state, make.argument("subkeys", Storage.LONGS, swapped(subkey, "Q") + bytes(128), writable=True)


def allow_precomputed_subkeys(expected: Memory, got: Memory | None) -> None:
    """The rest of that array is there for the stub's own tables."""
    if got is not None:
        expected["subkeys"][16:] = got["subkeys"][16:]


class Ghash(Contract):
    """void (long *state, long *subkeys, byte *data, int blocks)"""

    vectors = "ghash"
    shortest = step = 16
    returns_int = False
    axes = (KEYS, _STARTS)

    def calls(self, make: Maker) -> list[Call]:
        state, subkeys = ghash_arguments(make, make.key(16))
        data = make.input(make.data(make.length))
        return [(state, subkeys, moved(data, at), size // 16) for at, size in make.parts(16)]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> None:
        state, subkeys, data, blocks = arguments
        subkey, hashed = swapped(memory.read(subkeys, 16), "Q"), swapped(memory.read(state), "Q")
        memory.write(state, swapped(oracles.ghash(subkey, hashed, memory.read(data, 16 * blocks)), "Q"))

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        allow_precomputed_subkeys(expected, got)

    def answer(self, outcome: Observed) -> bytes:
        return swapped(outcome.memory["state"], "Q")


def _limbs(value: int) -> bytes:
    return struct.pack("<5q", *(value >> _LIMB_BITS * n & (1 << _LIMB_BITS) - 1 for n in range(5)))


def _number(limbs: bytes | bytearray) -> int:
    return sum(int(limb) << _LIMB_BITS * n for n, limb in enumerate(struct.unpack("<5q", limbs)))


def _aimed_start(make: Maker, r: int, data: bytes) -> int:
    """The state from which these blocks lead to just beside a word boundary, where a reduction's carries run far.

    Random input gets there once in 2^64 blocks.
    """
    prime, chooser = oracles.POLY1305_PRIME, make.random
    boundary = chooser.randrange(4) * _WORD**2 + chooser.choice([0, 0, _WORD, chooser.getrandbits(64) * _WORD])
    # What a reduction folds back is a little under 2^62, and which addition carries depends on the distance beside it.
    distance = int(2 ** chooser.uniform(*chooser.choice([(-1, 4), (4, 64), (55, 62), (55, 62)])))
    result = boundary + chooser.choice([1, 1, -1]) * distance
    return (result - oracles.poly1305_blocks(r, 0, data)) * pow(r, -(len(data) // 16), prime) % prime


class Poly1305(Contract):
    """void (byte *data, int length, long *accumulator, long *r), both numbers in five limbs of 26 bits."""

    vectors = "poly1305"
    step = 16
    returns_int = False
    axes = (KEYS, (*_STARTS, _AIMED))
    rare_tags = (_AIMED,)

    def calls(self, make: Maker) -> list[Call]:
        key, start = int.from_bytes(make.key(16), "little") & _CLAMP, _start(make, 130)
        pieces = make.data(make.length)
        if make.has(_AIMED) and key:
            start = _aimed_start(make, key, pool.joined(pieces, make.seed))
        r = make.argument("r", Storage.LONGS, _limbs(key))
        accumulator = make.argument("accumulator", Storage.LONGS, _limbs(start), writable=True)
        data = make.input(pieces)
        return [(moved(data, at), size, accumulator, r) for at, size in make.parts(16)]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> None:
        data, length, accumulator, r = arguments
        numbers = _number(memory.read(r)), _number(memory.read(accumulator))
        memory.write(accumulator, _limbs(oracles.poly1305_blocks(*numbers, memory.read(data, length))))

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        """The accumulator need not be fully reduced."""
        if got is None or any(abs(limb) >= _LOOSE_LIMB for limb in struct.unpack("<5q", got["accumulator"])):
            return
        if (_number(got["accumulator"]) - _number(expected["accumulator"])) % oracles.POLY1305_PRIME == 0:
            expected["accumulator"] = got["accumulator"]

    def diagnose(self, case: Case, got: Observed) -> str | None:
        """An add-with-carry that tests `sum < addend` misses the carry when the other addend is all ones."""
        contents = {buffer.name: pool.joined(buffer.pieces, case.seed) for buffer in case.buffers}
        r, accumulator = _number(contents["r"]), _number(contents["accumulator"])
        for low, high in struct.iter_unpack("<QQ", contents["input"]):
            loses_carry = high == _WORD - 1 and low + accumulator % _WORD >= _WORD
            block = low + high * _WORD + (0 if loses_carry else _WORD**2)
            accumulator = (accumulator + block) * r % oracles.POLY1305_PRIME
        matches = (_number(got.memory["accumulator"]) - accumulator) % oracles.POLY1305_PRIME == 0
        return "loses a carry when a block ends in eight 0xFF bytes" if matches else None

    def answer(self, outcome: Observed) -> bytes:
        return (_number(outcome.memory["accumulator"]) % (1 << 128)).to_bytes(16, "little")
