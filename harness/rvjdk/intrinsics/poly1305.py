"""Poly1305. The accumulator and r are numbers in five limbs of 26 bits."""

import random
import struct
from collections.abc import Iterator

from cryptography.hazmat.primitives import poly1305
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import (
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
    all_of,
    concat,
    integer,
)
from rvjdk.intrinsics.kit import apicase, pool
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.intrinsic import LONGEST
from rvjdk.intrinsics.kit.maker import KEYS, STATES
from rvjdk.intrinsics.outside_zkt import ZBA_ON_SECRETS

_PRIME = (1 << 130) - 5
_AIMED = "state that ends beside a word boundary"
_CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
_LIMB_BITS = 26
_WORD = 1 << 64
# Java adds and multiplies the limbs without reducing them first, which leaves this much room.
_LOOSE_LIMB = 1 << 28
_LOSES_CARRY = "loses a carry when a block ends in eight 0xFF bytes"

LOST_CARRY = Defect(
    name="poly1305-lost-carry",
    title="wrong tag if a block ends in eight 0xFF bytes",
    symptoms={
        "stubs": f"wrong-result: {_LOSES_CARRY}",
        "api": "wrong-result: (wrong result|throws AEADBadTagException) on all-0xFF data",
    },
    explanation="MacroAssembler::cadc misses the carry out when its first addend is all ones and there is a carry in. "
    "ChaCha20-Poly1305 then makes a wrong tag, or rejects a right one, if a block of ciphertext or associated data "
    "ends in eight 0xFF bytes.",
)


def _absorbed(r: int, accumulator: int, blocks: bytes) -> int:
    """No library shows its 130-bit accumulator, so this is RFC 8439's formula, checked against one where it can be."""
    result = accumulator
    for at in range(0, len(blocks), 16):
        result = (result + int.from_bytes(blocks[at : at + 16], "little") + (1 << 128)) * r % _PRIME
    if accumulator == 0:
        tag = poly1305.Poly1305.generate_tag(r.to_bytes(32, "little"), blocks)
        if int.from_bytes(tag, "little") != result % (1 << 128):
            raise HarnessError("the two Poly1305 oracles disagree")
    return result


def _limbs(value: int) -> bytes:
    return struct.pack("<5q", *(value >> _LIMB_BITS * n & (1 << _LIMB_BITS) - 1 for n in range(5)))


def _number(limbs: bytearray | memoryview) -> int:
    return sum(int(limb) << _LIMB_BITS * n for n, limb in enumerate(struct.unpack("<5q", limbs)))


def _value(limbs: Words) -> Term:
    return sum((limb.signed << _LIMB_BITS * n for n, limb in enumerate(limbs)), integer(0))


def _are_carried(limbs: Words) -> Term:
    """As `is_legal` has it."""
    *lower, top = limbs
    return all_of(limb < 1 << _LIMB_BITS for limb in lower) & (top <= 1 << _LIMB_BITS)


def _aimed_start(make: Maker, r: int, data: bytes) -> int:
    """The state from which these blocks lead to just beside a word boundary, where a reduction's carries run far.

    Random input gets there once in 2^64 blocks.
    """
    chooser = make.random
    boundary = chooser.randrange(4) * _WORD**2 + chooser.choice([0, 0, _WORD, chooser.getrandbits(64) * _WORD])
    # What a reduction folds back is a little under 2^62, and which addition carries depends on the distance beside it.
    distance = int(2 ** chooser.uniform(*chooser.choice([(-1, 4), (4, 64), (55, 62), (55, 62)])))
    result = boundary + chooser.choice([1, 1, -1]) * distance
    return (result - _absorbed(r, 0, data)) * pow(r, -(len(data) // 16), _PRIME) % _PRIME


def _vector(number: int, r: int, data: str, answer: str) -> Vector:
    return Vector(f"RFC 8439 A.3, vector {number}", key=r.to_bytes(16, "little").hex(), data=data, answer=answer)


class Poly1305(Stub):
    name = "poly1305_processBlocks"
    switch = "UsePoly1305Intrinsics"
    signature = Signature(
        Array("buf", "byte", "len", anywhere=True, secret=True),
        Int("len", values=range(0, 1 << 31, 16)),
        Array("accumulator", "long", 5, output=True, secret=True, values=range(1 - _LOOSE_LIMB, _LOOSE_LIMB)),
        Array("r", "long", 5, secret=True, bits=struct.unpack("<5q", _limbs(_CLAMP))),
    )
    is_core = streams = True
    lengths = range(0, LONGEST + 1, 16)
    axes = (KEYS, (*STATES, _AIMED))
    rare_tags = (_AIMED,)
    vectors = (
        _vector(5, 2, "ff" * 16, "03" + "00" * 15),
        _vector(7, 1, "ff" * 16 + "f0" + "ff" * 15 + "11" + "00" * 15, "05" + "00" * 15),
        _vector(8, 1, "ff" * 16 + "fb" + "fe" * 15 + "01" * 16, "00" * 16),
        _vector(9, 2, "fd" + "ff" * 15, "fa" + "ff" * 15),
    )
    callers = ("com.sun.crypto.provider.Poly1305::engineUpdate",)
    benchmark = Benchmark("mac:Poly1305")
    defects = (LOST_CARRY, ZBA_ON_SECRETS)

    def inputs(self, make: Maker) -> list[Arguments]:
        key, start = int.from_bytes(make.key(16), "little") & _CLAMP, make.state(130)
        pieces = make.data(make.length)
        if make.has(_AIMED) and key:
            start = _aimed_start(make, key, pool.joined(pieces, make.seed))
        r = make.argument("r", Storage.LONGS, _limbs(key))
        accumulator = make.argument("accumulator", Storage.LONGS, _limbs(start), writable=True)
        data = make.input(pieces)
        return [(data.moved(at), size, accumulator, r) for at, size in make.parts(16)]

    def is_legal(self, data: memoryview, length: int, accumulator: memoryview, r: memoryview) -> bool:
        """Only a stub leaves loose limbs, and only for itself. Java's last carry may take the top one past 26 bits."""
        return all(0 <= limb < 1 << _LIMB_BITS for limb in accumulator[:4]) and 0 <= accumulator[4] <= 1 << _LIMB_BITS

    def model(self, data: memoryview, length: int, accumulator: memoryview, r: memoryview) -> None:
        accumulator.cast("B")[:] = _limbs(_absorbed(_number(r), _number(accumulator), bytes(data)))

    def precondition(self, data: Words, length: int, accumulator: Words, r: Words) -> list[Term]:
        return [_are_carried(accumulator)]

    def spec(self, proof: Proof, data: Words, length: int, accumulator: Words, r: Words) -> None:
        """RFC 8439, section 2.5. The limbs must meet the precondition again, or the next call would not be covered."""
        total, key = _value(accumulator), _value(r)
        for at in range(0, length, 16):
            total = (total + concat(data[at : at + 16]).unsigned + (1 << 128)) * key % _PRIME
        accumulator[:] = accumulator.got
        proof.require("the accumulator's value", ((_value(accumulator) - total) % _PRIME).equals(0))
        proof.require("the range of the accumulator's limbs", _are_carried(accumulator))

    def allow(self, expected: Observed, got: Observed) -> None:
        """The accumulator need not be fully reduced."""
        limbs = got.memory["accumulator"]
        is_in_range = all(abs(limb) < _LOOSE_LIMB for limb in struct.unpack("<5q", limbs))
        if is_in_range and (_number(limbs) - _number(expected.memory["accumulator"])) % _PRIME == 0:
            expected.memory["accumulator"] = limbs

    def diagnose(self, case: Case, got: Observed) -> str | None:
        """An add-with-carry that tests `sum < addend` misses the carry when the other addend is all ones."""
        before = case.memory()
        r, accumulator = _number(before["r"]), _number(before["accumulator"])
        for low, high in struct.iter_unpack("<QQ", before["input"][: len(before["input"]) // 16 * 16]):
            loses_carry = high == _WORD - 1 and low + accumulator % _WORD >= _WORD
            block = low + high * _WORD + (0 if loses_carry else _WORD**2)
            accumulator = (accumulator + block) * r % _PRIME
        return _LOSES_CARRY if (_number(got.memory["accumulator"]) - accumulator) % _PRIME == 0 else None

    def answer(self, outcome: Observed) -> bytes:
        return (_number(outcome.memory["accumulator"]) % (1 << 128)).to_bytes(16, "little")

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return apicase.authenticated(
            "ChaCha20-Poly1305",
            lambda key, iv, data, aad: ChaCha20Poly1305(key).encrypt(iv, data, aad),
            lambda: (chooser.randbytes(32), chooser.randbytes(12)),
            apicase.LENGTHS[:-3],
            chooser,
        )


INTRINSICS = [Poly1305()]
