"""ChaCha20's key stream. The stub fills as many of the 16 blocks as it likes, and returns how many bytes."""

import random
import struct
from collections.abc import Iterator

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Benchmark,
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
    ite,
)
from rvjdk.intrinsics.kit import apicase
from rvjdk.intrinsics.kit.maker import KEYS

_BLOCK, _OUTPUT = 64, 1024
_CONSTANTS = b"expand 32-byte k"
_STATE_VALUES = (
    *(range(word, word + 1) for word in struct.unpack("<4i", _CONSTANTS)),
    *[range(-(1 << 31), 1 << 31)] * 12,
)
_COLUMNS = ((0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15))
_DIAGONALS = ((0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14))


def _chacha20(key: bytes, counter: int, nonce: bytes, data: bytes) -> bytes:
    return Cipher(algorithms.ChaCha20(key, counter.to_bytes(4, "little") + nonce), None).encryptor().update(data)


def _counter(state: bytes | bytearray) -> int:
    return int.from_bytes(state[48:52], "little")


def _before_wrap(state: bytes | bytearray) -> int:
    return _BLOCK * ((1 << 32) - _counter(state))


def _size_for(claimed: int | None) -> int:
    return claimed if claimed and claimed in range(_BLOCK, _OUTPUT + 1, _BLOCK) else _OUTPUT


def _block(state: list[Term]) -> list[Term]:
    """RFC 8439, 2.1 and 2.3."""
    x = list(state)
    for a, b, c, d in (*_COLUMNS, *_DIAGONALS) * 10:
        for first, second in ((16, 12), (8, 7)):
            x[a] += x[b]
            x[d] = (x[d] ^ x[a]).rotl(first)
            x[c] += x[d]
            x[b] = (x[b] ^ x[c]).rotl(second)
    return [new + old for new, old in zip(x, state, strict=True)]


class ChaCha20(Stub):
    name = "chacha20Block"
    switch = "UseChaCha20Intrinsics"
    signature = Signature(
        Array("state", "int", 16, secret=True, values=_STATE_VALUES),
        Array("dst", "byte", _OUTPUT, output=True, secret=True),
        returns=Int,
    )
    lengths = range(_OUTPUT, _OUTPUT + 1)
    axes = (KEYS, ("random counter", "zero counter", "counter passes 2^31", "counter reaches 2^32"))
    vectors = (
        Vector(
            "RFC 8439 2.3.2",
            key=bytes(range(32)).hex(),
            iv="01000000000000090000004a00000000",
            answer="10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e",
        ),
    )
    callers = ("com.sun.crypto.provider.ChaCha20Cipher::chaCha20Block",)
    benchmark = Benchmark("encrypt:ChaCha20", works_ahead=_OUTPUT)

    def inputs(self, make: Maker) -> Arguments:
        near = make.random.randint(1, 16)
        counters = {
            "zero counter": 0,
            "counter passes 2^31": (1 << 31) - near,
            "counter reaches 2^32": (1 << 32) - near,
        }
        counter = next((value for tag, value in counters.items() if make.has(tag)), make.random.getrandbits(32))
        position = make.given("iv") or counter.to_bytes(4, "little") + make.random.randbytes(12)
        state = make.argument("state", Storage.ARRAY, _CONSTANTS + make.key(32) + position)
        return state, make.argument("output", Storage.ARRAY, make.span("random", _OUTPUT), writable=True)

    def model(self, words: memoryview, output: memoryview, claimed: int | None) -> int:
        state = bytes(words)
        size = _size_for(claimed)
        stream = _chacha20(state[16:48], _counter(state), state[52:], bytes(min(size, _before_wrap(state))))
        output[: len(stream)] = stream
        return size

    def spec(self, proof: Proof, state: Words, output: Words) -> int:
        """It leaves free what `allow` does."""
        size, counter, words = _size_for(proof.claimed), state[12], output.as_words(32)
        words[:] = words.got
        for number in range(size // _BLOCK):
            has_wrapped = counter > (1 << 32) - 1 - number
            for at, word in enumerate(_block([*state[:12], counter + number, *state[13:]]), 16 * number):
                words[at] = ite(has_wrapped, words[at], word)
        return size

    def allow(self, expected: Observed, got: Observed) -> None:
        """Java reads neither past the count nor a block whose counter has wrapped."""
        meaningful = min(expected.values[0], _before_wrap(expected.memory["state"]))
        expected.memory["output"][meaningful:] = got.memory["output"][meaningful:]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for data, all_ones in apicase.messages(chooser, [*apicase.LENGTHS, 2100]):
            key, nonce = chooser.randbytes(32), chooser.randbytes(12)
            counter = chooser.choice((0, 1, (1 << 31) - 3, (1 << 32) - 100))
            expected, iv = _chacha20(key, counter, nonce, data), counter.to_bytes(4) + nonce
            yield ApiCase("cipher", "ChaCha20", data, expected, key=key, iv=iv, all_ones=all_ones)


INTRINSICS = [ChaCha20()]
