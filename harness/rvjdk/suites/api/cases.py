"""The api suite's cases for each stub. Their answers come from the host's libraries."""

import base64
import functools
import hashlib
import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

from rvjdk.intrinsics import oracles
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.suites.api.case import ApiCase

_SHAPES = ("arrays", "heap buffer", "direct buffer")
_LENGTHS = (0, 1, 15, 16, 17, 33, 48, 63, 64, 65, 127, 128, 200, 256, 383, 511, 512, 640, 777, 1024, 1100)
# Without a stub the interpreter does all the work, so the lower tiers get only a few short cases.
_SHORT = 65
_DIGESTS = {
    "md5": ["MD5"],
    "sha1": ["SHA-1"],
    "sha256": ["SHA-256", "SHA-224"],
    "sha512": ["SHA-512", "SHA-384"],
}

Chooser = random.Random


def for_stub(stub: str, seed: int) -> list[ApiCase]:
    options = dict(INTRINSICS[stub].contract)
    chooser = random.Random(f"{seed} {stub}")
    cases = list(_GENERATORS[options.pop("name")](chooser, **options))
    shaped = [_shaped(case, number, chooser) for number, case in enumerate(cases)]
    return sorted(shaped, key=lambda case: case.length)


def _shaped(case: ApiCase, number: int, chooser: Chooser) -> ApiCase:
    """Rotate the ways of passing data over the cases."""
    shapes = (*_SHAPES, "one array", "arrays") if case.service == "cipher" else _SHAPES
    shape = "arrays" if case.length > 1 << 16 else shapes[number % len(shapes)]
    offsets = [chooser.choice((0, 1, 3, 4, 8, 13)) for _ in range(2)]
    cuts = [0, case.length]
    if shape == "one array":
        # In place, or overlapping in either direction. Split updates would overwrite input that is still to come.
        # The JDK's ChaCha20 is not safe with output that starts inside its input, with or without a stub.
        ahead = [(0, 9)] if case.algorithm.startswith("AES") else []
        offsets = list(chooser.choice([(0, 0), (5, 5), (40, 3), (17, 16), *ahead]))
    elif number % 2 and case.service != "base64" and case.length <= 1 << 16:
        cuts += [chooser.randint(0, case.length) for _ in range(2)]
        cuts += [min(case.length, cuts[-1] + chooser.randrange(16))]
    updates = tuple(end - start for start, end in itertools.pairwise(sorted(cuts)))
    in_every_tier = case.service == "checksum" or (case.length <= _SHORT and number % 3 == 0) or case.length == 512
    return replace(
        case,
        shape=shape,
        input_offset=offsets[0],
        output_offset=offsets[1],
        updates=updates,
        in_every_tier=in_every_tier,
    )


def _messages(chooser: Chooser, lengths: Sequence[int] = _LENGTHS) -> Iterator[tuple[bytes, bool]]:
    """Data, and whether it is all ones."""
    yield from ((chooser.randbytes(length), False) for length in lengths)
    yield from ((b"\xff" * length, True) for length in (48, 272))


def _checksum(chooser: Chooser, algorithm: str) -> Iterator[ApiCase]:
    messages = [*_messages(chooser, [*_LENGTHS, 384, 639, 2047, 5553, 20_000] * 3), (b"\xff" * 70_000, True)]
    for data, all_ones in [(b"123456789", False), *messages]:
        value = oracles.CHECKSUMS[algorithm](int(algorithm == "adler32"), data)
        yield ApiCase("checksum", algorithm, data, value.to_bytes(8) + b"\1", all_ones=all_ones)


def _digest(chooser: Chooser, algorithm: str, multi_block: bool) -> Iterator[ApiCase]:
    names = itertools.cycle(_DIGESTS[algorithm])
    for (data, all_ones), name in zip(_messages(chooser, [*_LENGTHS, 55, 56, 111, 112, 3000]), names, strict=False):
        digest = hashlib.new(name.replace("-", "").lower(), data, usedforsecurity=False).digest()
        yield ApiCase("digest", name, data, digest, all_ones=all_ones)


def _aes_key(chooser: Chooser) -> bytes:
    return chooser.randbytes(chooser.choice((16, 24, 32)))


def _block_mode(mode_name: str, chooser: Chooser, decrypt: bool) -> Iterator[ApiCase]:
    for number, (data, all_ones) in enumerate(_messages(chooser, [*_LENGTHS, 2100])):
        key, iv = _aes_key(chooser), chooser.randbytes(16 if mode_name == "CBC" else 0)
        mode = modes.CBC(iv) if iv else modes.ECB()
        missing = 16 - len(data) % 16
        padding = bytes([missing]) * missing if missing < 16 or number % 2 else b""
        name = f"AES/{mode_name}/{'PKCS5Padding' if padding else 'NoPadding'}"
        case = ApiCase("cipher", name, data, oracles.aes(key, mode, data + padding), key=key, iv=iv, all_ones=all_ones)
        yield _reversed(case) if decrypt else case
        if decrypt and padding and number % 4 == 1:
            spoiled = oracles.aes(key, mode, data + padding[:-1] + b"\x11")
            yield replace(_reversed(case), input=spoiled, expected=b"", exception="BadPaddingException")


def _reversed(case: ApiCase) -> ApiCase:
    return replace(case, input=case.expected, expected=case.input, backwards=True)


def _ctr(chooser: Chooser) -> Iterator[ApiCase]:
    for (data, all_ones), bits in zip(_messages(chooser, [*_LENGTHS, 2100] * 2), itertools.cycle((0, 32, 64, 128))):
        key, low = _aes_key(chooser), (1 << bits) - 1
        iv = ((chooser.getrandbits(128) | low) - min(low, chooser.randrange(len(data) // 16 + 1))).to_bytes(16)
        expected = oracles.aes(key, modes.CTR(iv), data)
        yield ApiCase("cipher", "AES/CTR/NoPadding", data, expected, key=key, iv=iv, all_ones=all_ones)


def _chacha20(chooser: Chooser) -> Iterator[ApiCase]:
    for data, all_ones in _messages(chooser, [*_LENGTHS, 2100]):
        key, nonce = chooser.randbytes(32), chooser.randbytes(12)
        counter = chooser.choice((0, 1, (1 << 31) - 3, (1 << 32) - 100))
        expected = oracles.chacha20(key, counter, nonce, data)
        yield ApiCase("cipher", "ChaCha20", data, expected, key=key, iv=counter.to_bytes(4) + nonce, all_ones=all_ones)


def _authenticated(name: str, lengths: Sequence[int], chooser: Chooser) -> Iterator[ApiCase]:
    for number, (data, all_ones) in enumerate(_messages(chooser, lengths)):
        is_gcm = "GCM" in name
        key = _aes_key(chooser) if is_gcm else chooser.randbytes(32)
        iv = chooser.randbytes(chooser.choice((12, 12, 16, 60)) if is_gcm else 12)
        aad = data if all_ones else chooser.randbytes(chooser.choice((0, 5, 16, 70)))
        sealed = (AESGCM if is_gcm else ChaCha20Poly1305)(key).encrypt(iv, data, aad)
        case = ApiCase("cipher", name, data, sealed, key=key, iv=iv, aad=aad, all_ones=all_ones)
        yield from (
            (case, _reversed(case)) if all_ones or len(data) >= 512 else (_reversed(case) if number % 2 else case,)
        )
        if number % 5 == 2 and len(data) < 2000:
            spoiled = bytearray(sealed)
            spoiled[chooser.randrange(len(sealed))] ^= 1 << chooser.randrange(8)
            yield replace(_reversed(case), input=bytes(spoiled), expected=b"", exception="AEADBadTagException")


def _base64_encode(chooser: Chooser) -> Iterator[ApiCase]:
    for data, all_ones in _messages(chooser, [*_LENGTHS, 2000]):
        lines = base64.encodebytes(data).rstrip().replace(b"\n", b"\r\n")
        for name, text in (
            ("basic", base64.b64encode(data)),
            ("URL-safe", base64.urlsafe_b64encode(data)),
            ("MIME", lines),
        ):
            yield ApiCase("base64", name, data, text, all_ones=all_ones)
        yield ApiCase("base64", "basic", data[1:], base64.b64encode(data[1:]), all_ones=all_ones)


def _base64_decode(chooser: Chooser) -> Iterator[ApiCase]:
    for case in map(_reversed, _base64_encode(chooser)):
        yield case
        text = case.input
        if len(text) < 12:
            continue
        at = chooser.randrange(len(text) - 8)
        if case.algorithm == "MIME":
            yield replace(case, input=text[:at] + bytes([chooser.choice(b" *\0\x80\xff")]) + text[at:])
        else:
            odd = bytes([chooser.choice(b"==== *\0\x80\xff" + (b"-_" if case.algorithm == "basic" else b"+/"))])
            yield replace(
                case,
                input=text[:at] + odd + text[at + 1 :],
                expected=b"",
                exception="IllegalArgumentException",
            )


_GENERATORS: dict[str, Callable[..., Iterator[ApiCase]]] = {
    "checksum": _checksum,
    "digest": _digest,
    "aes-block": functools.partial(_block_mode, "ECB"),
    "aes-ecb": functools.partial(_block_mode, "ECB"),
    "aes-cbc": functools.partial(_block_mode, "CBC"),
    "aes-ctr": _ctr,
    "chacha20": _chacha20,
    "poly1305": functools.partial(_authenticated, "ChaCha20-Poly1305", _LENGTHS[:-3]),
    "ghash": functools.partial(_authenticated, "AES/GCM/NoPadding", _LENGTHS),
    # Java calls this stub from 512 bytes (7,680 in JDK 21), and cuts the input into pieces of 1 MiB.
    "aes-gcm": functools.partial(
        _authenticated,
        "AES/GCM/NoPadding",
        [512, 513, 528, 777, 1024, 1100, 1536, 2100, 8200, (1 << 20) + 21],
    ),
    "base64-encode": _base64_encode,
    "base64-decode": _base64_decode,
}
