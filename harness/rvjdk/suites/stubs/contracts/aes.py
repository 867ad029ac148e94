"""The AES stubs. On RISC-V all of them, the decrypting ones too, get the encryption round keys."""

from typing import Any

from cryptography.hazmat.primitives.ciphers import modes

from rvjdk.intrinsics import oracles
from rvjdk.suites.stubs.case import Call, Memory, Pointer, Storage
from rvjdk.suites.stubs.contracts import macs
from rvjdk.suites.stubs.contracts.base import KEYS, Contract, swapped
from rvjdk.suites.stubs.recipe import IN_PLACE, IN_PLACE_ODD, OVERLAP, Maker, moved

_SIZES = ("AES-128", "AES-192", "AES-256")
_CARRIES = {f"counter carries at {bits} bits": bits for bits in (8, 32, 64, 96, 128)}
_COUNTERS = ("random counter", *_CARRIES)


def _key(make: Maker) -> Pointer:
    size = next(int(tag[4:]) // 8 for tag in _SIZES if make.has(tag))
    return make.argument("key", Storage.AES_KEY, make.key(size))


def _counter(make: Maker) -> bytes:
    """A counter whose low bits run over somewhere within the case's blocks, or just after the last."""
    value, fraction = make.random.getrandbits(128), make.random.random()
    for tag, bits in _CARRIES.items():
        if make.has(tag):
            blocks_before = min(int(fraction * (make.length + 15) / 16), (1 << bits) - 1)
            value = ((value | (1 << bits) - 1) & ~(1 << bits)) - blocks_before
    return make.given("iv") or value.to_bytes(16)


class _Directed(Contract):
    shortest = step = 16
    axes = (_SIZES, KEYS)
    shared_layouts: tuple[str, ...] = (IN_PLACE, IN_PLACE_ODD, OVERLAP)

    def __init__(self, decrypt: bool) -> None:
        self.swaps_vectors = self._decrypt = decrypt


class Block(_Directed):
    """void (byte *in, byte *out, int *key)"""

    vectors = "aes-block"
    longest = 16
    returns_int = streams = False

    def calls(self, make: Maker) -> list[Call]:
        return [(*make.input_and_output(), _key(make))]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> None:
        source, target, key = arguments
        memory.write(target, oracles.aes(memory.read(key), modes.ECB(), memory.read(source, 16), decrypt=self._decrypt))


class Ecb(_Directed):
    """int (byte *in, byte *out, int *key, int length). CipherCore never passes an empty input."""

    vectors = "aes-ecb"
    streams = False

    def calls(self, make: Maker) -> list[Call]:
        return [(*make.input_and_output(), _key(make), make.length)]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        source, target, key, length = arguments
        data = memory.read(source, length)
        memory.write(target, oracles.aes(memory.read(key), modes.ECB(), data, decrypt=self._decrypt))
        return len(data)


class Cbc(_Directed):
    """int (byte *in, byte *out, int *key, byte *chain, int length)"""

    vectors = "aes-cbc"

    def __init__(self, decrypt: bool) -> None:
        super().__init__(decrypt)
        if decrypt:
            # The Java method cannot decrypt in place either: CipherCore copies such input first.
            self.shared_layouts = (OVERLAP,)

    def calls(self, make: Maker) -> list[Call]:
        chain = make.argument("chain", Storage.ARRAY, make.given("iv") or make.span("random", 16), writable=True)
        key, (source, target) = _key(make), make.input_and_output()
        return [(moved(source, at), moved(target, at), key, chain, size) for at, size in make.parts(16)]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        source, target, key, chain, length = arguments
        data = memory.read(source, length)
        result = oracles.aes(memory.read(key), modes.CBC(memory.read(chain)), data, decrypt=self._decrypt)
        memory.write(target, result)
        memory.write(chain, (data if self._decrypt else result)[-16:])
        return len(data)


class Ctr(Contract):
    """int (byte *in, byte *out, int *key, byte *counter, int length, byte *saved, int *used)

    `saved` is the last key-stream block, of which `used` bytes are spent. The counter is 128 bits wide.
    """

    vectors = "aes-ctr"
    shortest = 1
    axes = (_SIZES, KEYS, _COUNTERS, ("at a block boundary", "within a block"))
    shared_layouts = (IN_PLACE, IN_PLACE_ODD, OVERLAP)

    def calls(self, make: Maker) -> list[Call]:
        spent = make.random.randrange(1, 16) if make.has("within a block") else 16
        counter = make.argument("counter", Storage.ARRAY, _counter(make), writable=True)
        saved = make.argument("saved", Storage.ARRAY, make.span("random", 16), writable=True)
        used = make.argument("used", Storage.ARRAY, spent.to_bytes(4, "little"), writable=True)
        key, (source, target) = _key(make), make.input_and_output()
        return [(moved(source, at), moved(target, at), key, counter, size, saved, used) for at, size in make.parts(1)]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        source, target, key, counter, length, saved, used = arguments
        left_over = memory.read(saved)[int.from_bytes(memory.read(used), "little") :]
        blocks = max(0, (length - len(left_over) + 15) // 16)
        stream = left_over + oracles.aes(memory.read(key), modes.CTR(memory.read(counter)), bytes(16 * blocks))
        data = memory.read(source, length)
        memory.write(target, (int.from_bytes(data) ^ int.from_bytes(stream[:length])).to_bytes(length))
        memory.write(counter, ((int.from_bytes(memory.read(counter)) + blocks) % (1 << 128)).to_bytes(16))
        memory.write(saved, stream[-16:] if blocks else b"")
        memory.write(used, (16 - (len(stream) - length)).to_bytes(4, "little"))
        return len(data)

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        """Any state from which Java would go on with the same key stream is right."""
        if got is None:
            return
        used = expected["used"][0]
        if used == 16 and got["used"] == bytes(4):
            counter = bytes(expected["counter"])
            expected["saved"][:] = oracles.aes(bytes(expected["key"]), modes.ECB(), counter)
            expected["counter"][:] = ((int.from_bytes(counter) + 1) % (1 << 128)).to_bytes(16)
            expected["used"][:] = bytes(4)
        else:
            expected["saved"][:used] = got["saved"][:used]


class Gcm(Contract):
    """int (byte *in, int length, byte *ciphertext, byte *out, int *key, long *state, long *subkeys, byte *counter)

    It may process fewer whole blocks than it is given, and returns how many bytes. The counter is 32 bits wide.
    """

    vectors = "aes-gcm"
    # What is left after the caller's pieces of 1 MiB can be any length.
    shortest, longest = 1, 1 << 20
    axes = (_SIZES, KEYS, _COUNTERS[:4], ("encrypting", "decrypting"))
    shared_layouts = (IN_PLACE, IN_PLACE_ODD)
    # The caller's loop over pieces of 1 MiB would never end without progress.
    _MUST_PROGRESS_FROM = 1 << 20

    def calls(self, make: Maker) -> list[Call]:
        key, decrypting = _key(make), make.has("decrypting")
        raw_key = make.buffers[-1].pieces[0]
        assert isinstance(raw_key, bytes)
        state, subkeys = macs.ghash_arguments(make, oracles.aes(raw_key, modes.ECB(), bytes(16)))
        counter = make.argument("counter", Storage.ARRAY, _counter(make), writable=True)
        # Java decrypts in place without the intrinsic.
        source, target = make.input_and_output(may_share=not decrypting)
        ciphertext = source if decrypting else target
        return [
            (moved(source, at), size, moved(ciphertext, at), moved(target, at), key, state, subkeys, counter)
            for at, size in make.parts(512)
        ]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        source, length, ciphertext, target, key, state, subkeys, counter = arguments
        least = 16 if length >= self._MUST_PROGRESS_FROM else 0
        done = claimed if claimed is not None and claimed in range(least, length + 1, 16) else length // 16 * 16
        start = memory.read(counter)
        memory.write(target, oracles.aes_ctr32(memory.read(key), start, memory.read(source, done)))
        memory.write(counter, start[:12] + ((int.from_bytes(start[12:]) + done // 16) % (1 << 32)).to_bytes(4))
        subkey, hashed = swapped(memory.read(subkeys, 16), "Q"), swapped(memory.read(state), "Q")
        memory.write(state, swapped(oracles.ghash(subkey, hashed, memory.read(ciphertext, done)), "Q"))
        return int(done)

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        macs.allow_precomputed_subkeys(expected, got)
