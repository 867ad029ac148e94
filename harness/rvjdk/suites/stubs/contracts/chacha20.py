"""chacha20Block: int (int *state, byte *output). It fills as many of the 16 blocks as it likes."""

from typing import Any

from rvjdk.intrinsics import oracles
from rvjdk.suites.stubs.case import Call, Memory, Storage
from rvjdk.suites.stubs.contracts.base import KEYS, Contract
from rvjdk.suites.stubs.recipe import Maker

_BLOCK, _OUTPUT = 64, 1024


class ChaCha20(Contract):
    vectors = "chacha20"
    shortest = longest = _OUTPUT
    streams = False
    axes = (KEYS, ("random counter", "zero counter", "counter passes 2^31", "counter reaches 2^32"))

    def calls(self, make: Maker) -> list[Call]:
        near = make.random.randint(1, 16)
        counters = {
            "zero counter": 0,
            "counter passes 2^31": (1 << 31) - near,
            "counter reaches 2^32": (1 << 32) - near,
        }
        counter = next((value for tag, value in counters.items() if make.has(tag)), make.random.getrandbits(32))
        position = make.given("iv") or counter.to_bytes(4, "little") + make.random.randbytes(12)
        state = make.argument("state", Storage.ARRAY, b"expand 32-byte k" + make.key(32) + position)
        return [(state, make.argument("output", Storage.ARRAY, make.span("random", _OUTPUT), writable=True))]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        state, size = (
            memory.read(arguments[0]),
            claimed if claimed in range(_BLOCK, _OUTPUT + 1, _BLOCK) else None,
        )
        size = size or _OUTPUT
        stream = oracles.chacha20(state[16:48], _counter(state), state[52:], bytes(min(size, _before_wrap(state))))
        memory.write(arguments[1], stream)
        return size

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        """Java reads neither past the count nor a block whose counter has wrapped."""
        if got is not None:
            meaningful = min(values[0], _before_wrap(expected["state"]))
            expected["output"][meaningful:] = got["output"][meaningful:]


def _counter(state: bytes | bytearray) -> int:
    return int.from_bytes(state[48:52], "little")


def _before_wrap(state: bytes | bytearray) -> int:
    return _BLOCK * ((1 << 32) - _counter(state))
