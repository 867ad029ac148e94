"""base64_encodeBlock and base64_decodeBlock. Both take the starts of the arrays, and indices into them."""

import base64
import re
from typing import Any

from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import Call, Memory, Pointer
from rvjdk.suites.stubs.contracts.base import Contract
from rvjdk.suites.stubs.recipe import Maker, moved

_INDICES = ("from index 0", "from a later index")
_ALPHABETS = {False: b"+/", True: b"-_"}
_VALID = {is_url: re.compile(b"[A-Za-z0-9%s]*" % re.escape(extra)) for is_url, extra in _ALPHABETS.items()}
_ILLEGAL = {is_url: valid.sub(b"", bytes(range(256))) for is_url, valid in _VALID.items()}


def _indexed(make: Maker, start: Pointer) -> tuple[Pointer, int]:
    """An array whose elements before the index are out of bounds for this call."""
    index = make.random.randrange(1, 4000) if make.has("from a later index") else 0
    return moved(start, -index), index


class Encode(Contract):
    """void (byte *in, int from, int to, byte *out, int at, bool url), for whole groups of three bytes."""

    vectors = "base64-encode"
    shortest = step = 3
    longest = 3 << 20
    returns_int = streams = False
    axes = (("basic", "URL-safe"), _INDICES)

    def calls(self, make: Maker) -> list[Call]:
        source, start = _indexed(make, make.input(make.data(make.length)))
        target, at = _indexed(make, make.output(make.length // 3 * 4))
        return [(source, start, start + make.length, target, at, int(make.has("URL-safe")))]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> None:
        source, start, end, target, at, is_url = arguments
        data = memory.read(moved(source, start), end - start)
        memory.write(moved(target, at), base64.b64encode(data, _ALPHABETS[bool(is_url)]))


class Decode(Contract):
    """int (byte *in, int from, int to, byte *out, int at, bool url, bool mime)

    It may decode any number of the leading valid groups, and returns how many bytes it made. The output is
    only as large as Base64.Decoder makes it, so padding and line breaks leave no room for a whole last group.
    """

    vectors = "base64-decode"
    shortest = 5
    streams = False
    axes = (
        ("basic", "URL-safe", "MIME"),
        _INDICES,
        ("valid", "ends with =", "ends with ==", "= in the middle", "one illegal byte", "the other alphabet"),
    )

    def calls(self, make: Maker) -> list[Call]:
        is_url, is_mime = make.has("URL-safe"), make.has("MIME")
        text = self._text(make, is_url)
        source, start = _indexed(make, make.input(text))
        target, at = _indexed(make, make.output(_decoded_size(pool.joined(text, make.seed), is_mime)))
        return [(source, start, start + make.length, target, at, int(is_url), int(is_mime))]

    def model(self, memory: Memory, arguments: Any, claimed: int | None) -> int:
        source, start, end, target, at, is_url, _ = arguments
        text = memory.read(moved(source, start), end - start)
        valid = _VALID[bool(is_url)].match(text)
        assert valid is not None
        decoded = base64.b64decode(valid[0][: len(valid[0]) // 4 * 4], _ALPHABETS[bool(is_url)])
        if claimed is not None and claimed in range(0, len(decoded) + 1, 3):
            decoded = decoded[:claimed]
        elif claimed is not None and len(text) % 4 == 0 and text[valid.end() :] in (b"=", b"=="):
            # Java also accepts a stub that decodes a properly padded last group.
            decoded = base64.b64decode(text, _ALPHABETS[bool(is_url)])
        memory.write(moved(target, at), decoded)
        return len(decoded)

    def settle(self, expected: Memory, got: Memory | None, values: list[int]) -> None:
        if got is not None:
            expected["output"][values[0] :] = got["output"][values[0] :]

    def _text(self, make: Maker, is_url: bool) -> list[pool.Piece]:
        if make.recipe.given:
            return make.data(make.length)
        whole = make.span("base64url" if is_url else "base64", make.length)
        position, choice = int(make.random.random() * make.length), make.random.randrange(1 << 16)
        illegal = _ILLEGAL[is_url]
        odd = {
            "ends with =": (make.length - 1, b"="),
            "ends with ==": (make.length - 2, b"=="),
            "= in the middle": (position, b"="),
            "one illegal byte": (position, bytes([illegal[choice % len(illegal)]])),
            "the other alphabet": (position, bytes([_ALPHABETS[not is_url][choice % 2]])),
        }
        at, replacement = next((change for tag, change in odd.items() if make.has(tag)), (make.length, b""))
        rest = at + len(replacement)
        if make.recipe.pattern != "random":
            letter = b"A" if make.recipe.pattern == "zeros" else _ALPHABETS[is_url][1:]
            return [letter * at, replacement, letter * (make.length - rest)]
        return [pool.Span(whole.start, at), replacement, pool.Span(whole.start + rest, make.length - rest)]


def _decoded_size(text: bytes, is_mime: bool) -> int:
    """The size of the array that Base64.Decoder allocates."""
    size = len(re.sub(rb"[^A-Za-z0-9+/]", b"", text.partition(b"=")[0])) if is_mime else len(text)
    padding = 0 if is_mime else text.endswith(b"=") + text.endswith(b"==")
    return 3 * ((size + 3) // 4) - (padding or -size % 4)
