"""The crypto stubs: their arguments, and where C2 plants calls to them."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Argument:
    """`size` is a GDB expression over the arguments for a buffer's bytes, and empty for an int."""

    name: str
    size: str
    is_output: bool


@dataclass(frozen=True)
class Routine:
    """`inlines` are LibraryCallKit's functions, less `inline_`. `method` picks out the Java method in a shared one."""

    name: str
    signature: str
    inlines: tuple[str, ...]
    method: str = ""

    @property
    def returns_int(self) -> bool:
        return self.signature.startswith("int:")

    @property
    def arguments(self) -> list[Argument]:
        found = re.findall(r"(>?)(\w+)(?:\[(.*?)\])?(?:, |$)", self.signature.partition(": ")[2])
        return [Argument(name, size, bool(mark)) for mark, name, size in found]


# The key's length stands in its array header, just before the elements.
_KEY = "key[4 * *(int *)(key - 4)]"
_BLOCK = f"void: src[16], >dst[16], {_KEY}"
_ECB = f"int: src[len], >dst[len], {_KEY}, len"
_CBC = f"int: src[len], >dst[len], {_KEY}, >chain[16], len"
_CTR = f"int: src[len], >dst[len], {_KEY}, >counter[16], len, >saved[16], >used[4]"
_GCM = f"int: src[len], len, ciphertext[len], >dst[len], {_KEY}, >state[16], subkeys[16], >counter[16]"
_CHECKSUM = "int: crc, buf[len], len"
_BASE64 = "src[end], start, end, >dst[at + (end - start) {}], at, url"
_DIGESTS = {"md5": ("MD5", 64, 16), "sha1": ("SHA", 64, 20), "sha256": ("SHA2", 64, 32), "sha512": ("SHA5", 128, 64)}

_ALL = [
    Routine("updateBytesAdler32", "int: adler, buf[len], len", ("updateBytesAdler32", "updateByteBufferAdler32")),
    Routine("updateBytesCRC32", _CHECKSUM, ("updateBytesCRC32", "updateByteBufferCRC32")),
    Routine("updateBytesCRC32C", _CHECKSUM, ("updateBytesCRC32C", "updateDirectByteBufferCRC32C")),
    Routine("poly1305_processBlocks", "void: buf[len], len, >accumulator[40], r[40]", ("poly1305_processBlocks",)),
    Routine("ghash_processBlocks", "void: >state[16], subkeys[16], buf[16 * blocks], blocks", ("ghash_processBlocks",)),
    Routine("aescrypt_encryptBlock", _BLOCK, ("aescrypt_Block",), "Encrypt"),
    Routine("aescrypt_decryptBlock", _BLOCK, ("aescrypt_Block",), "Decrypt"),
    Routine("cipherBlockChaining_encryptAESCrypt", _CBC, ("cipherBlockChaining_AESCrypt",), "Encrypt"),
    Routine("cipherBlockChaining_decryptAESCrypt", _CBC, ("cipherBlockChaining_AESCrypt",), "Decrypt"),
    Routine("counterMode_AESCrypt", _CTR, ("counterMode_AESCrypt",)),
    Routine("electronicCodeBook_encryptAESCrypt", _ECB, ("electronicCodeBook_AESCrypt",), "Encrypt"),
    Routine("electronicCodeBook_decryptAESCrypt", _ECB, ("electronicCodeBook_AESCrypt",), "Decrypt"),
    Routine("galoisCounterMode_AESCrypt", _GCM, ("galoisCounterMode_AESCrypt",)),
    Routine("chacha20Block", "int: state[64], >dst[64]", ("chacha20Block",)),
    Routine("base64_encodeBlock", "void: " + _BASE64.format("/ 3 * 4"), ("base64_encodeBlock",)),
    Routine("base64_decodeBlock", "int: " + _BASE64.format("/ 4 * 3") + ", mime", ("base64_decodeBlock",)),
]
for _name, (_class, _block, _state) in _DIGESTS.items():
    _one, _many = (
        f"void: buf[{_block}], >state[{_state}]",
        f"int: buf[limit - ofs + {_block}], >state[{_state}], ofs, limit",
    )
    _ALL.append(Routine(f"{_name}_implCompress", _one, ("digestBase_implCompress",), rf"\.{_class}::"))
    _ALL.append(Routine(f"{_name}_implCompressMB", _many, ("digestBase_implCompressMB",)))

ROUTINES = {routine.name: routine for routine in _ALL}
_OLD_NAMES = {"encodeBlock": "base64_encodeBlock", "decodeBlock": "base64_decodeBlock"}
_CRYPTO = re.compile(r"(?i)adler|aes|base64|chacha|crc|dilithium|ghash|intpoly|keccak|kyber|md5|poly1305|sha\d|sm[34]")


def plain_name(blob: str) -> str:
    """One name for a stub, whatever this release calls its code."""
    bare = re.sub(r"\W+", "_", re.sub(r"^(.*::|Stub ?Gen\w* )|\(.*\)", "", blob)).strip("_")
    bare = bare if bare == "call_stub" else bare.removesuffix("_stub")
    return _OLD_NAMES.get(bare, bare)


def is_crypto(name: str) -> bool:
    return bool(_CRYPTO.search(name))


def matches(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name.lower(), pattern.lower().lstrip("_").removeprefix("inline_"))


def matching(pattern: str) -> list[Routine]:
    """By a stub's name or else by its inline function's, with * and ? as wildcards."""
    named = [routine for routine in _ALL if matches(routine.name, pattern)]
    return named or [routine for routine in _ALL if any(matches(inline, pattern) for inline in routine.inlines)]
