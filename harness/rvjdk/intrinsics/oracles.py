"""Right answers, from host libraries that share no code with the JDK."""

import zlib
from collections.abc import Callable
from typing import Any

import google_crc32c
from Crypto.Cipher import _mode_gcm
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.poly1305 import Poly1305

from rvjdk.base.errors import HarnessError

POLY1305_PRIME = (1 << 130) - 5

# Each takes the checksum so far and more data.
CHECKSUMS: dict[str, Callable[[int, bytes], int]] = {
    "adler32": lambda value, data: zlib.adler32(data, value),
    "crc32": lambda value, data: zlib.crc32(data, value),
    "crc32c": lambda value, data: int(google_crc32c.extend(value, data)),
}


def aes(key: bytes, mode: modes.ECB | modes.CBC | modes.CTR, data: bytes, *, decrypt: bool = False) -> bytes:
    cipher = Cipher(algorithms.AES(key), mode)
    return (cipher.decryptor() if decrypt else cipher.encryptor()).update(data)


def aes_ctr32(key: bytes, counter: bytes, data: bytes) -> bytes:
    """GCM's counter mode, in which only the low 32 bits count."""
    before_wrap = 16 * ((1 << 32) - int.from_bytes(counter[12:]))
    wrapped = aes(key, modes.CTR(counter[:12] + bytes(4)), data[before_wrap:]) if len(data) > before_wrap else b""
    return aes(key, modes.CTR(counter), data[:before_wrap]) + wrapped


def ghash(subkey: bytes, state: bytes, blocks: bytes) -> bytes:
    """PyCryptodome's GHASH is private, but no public one takes any subkey."""
    if not blocks:
        return state
    first = (int.from_bytes(state) ^ int.from_bytes(blocks[:16])).to_bytes(16)
    library: Any = _mode_gcm
    hasher = library._GHASH(subkey, library._ghash_portable)
    return bytes(hasher.update(first + blocks[16:]).digest())


def chacha20(key: bytes, counter: int, nonce: bytes, data: bytes) -> bytes:
    return Cipher(algorithms.ChaCha20(key, counter.to_bytes(4, "little") + nonce), None).encryptor().update(data)


def poly1305_blocks(r: int, accumulator: int, blocks: bytes) -> int:
    """No library shows its 130-bit accumulator, so this is RFC 8439's formula, checked against one where it can be."""
    result = accumulator
    for at in range(0, len(blocks), 16):
        result = (result + int.from_bytes(blocks[at : at + 16], "little") + (1 << 128)) * r % POLY1305_PRIME
    if accumulator == 0:
        tag = Poly1305.generate_tag(r.to_bytes(32, "little"), blocks)
        if int.from_bytes(tag, "little") != result % (1 << 128):
            raise HarnessError("the two Poly1305 oracles disagree")
    return result
