"""Base64. Both stubs take the starts of the arrays, and indices into them."""

import base64
import itertools
import random
import re
import string
from collections.abc import Iterator
from dataclasses import replace

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Benchmark,
    Int,
    Maker,
    Observed,
    Pointer,
    Proof,
    Signature,
    Stub,
    Term,
    Vector,
    Words,
    all_of,
    big_endian,
    ite,
    lookup,
)
from rvjdk.intrinsics.kit import apicase, pool
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.intrinsic import LONGEST
from rvjdk.intrinsics.kit.recipe import ALIGNED, NOWHERE, Recipe

_INDICES = ("from index 0", "from a later index")
_ALPHABETS = {False: b"+/", True: b"-_"}
_VALID = {is_url: re.compile(b"[A-Za-z0-9%s]*" % re.escape(extra)) for is_url, extra in _ALPHABETS.items()}
_ILLEGAL = {is_url: valid.sub(b"", bytes(range(256))) for is_url, valid in _VALID.items()}
# RFC 4648, tables 1 and 2, and their inverses.
_LETTERS = {
    is_url: (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode() + extra
    for is_url, extra in _ALPHABETS.items()
}
_VALUES = {is_url: tuple(map(letters.find, range(256))) for is_url, letters in _LETTERS.items()}
_PAD = ord("=")
_SOURCE = Array("src", "byte", "end - start", anywhere=True, first="start"), Int("start"), Int("end")
# Too short for a vector loop, and long enough for one with groups of two registers at VLEN 1024.
_SHORT_TEXT, _LONG_TEXT = 12, 1028
# With all bits set, a count of groups leaves work for each loop of a stub.
_GROUPS_FOR_EVERY_LOOP = 511
_FOOBAR = Vector("RFC 4648 section 10", text="foobar", answer=b"Zm9vYmFy".hex())


def _indexed(make: Maker, start: Pointer) -> tuple[Pointer, int]:
    """An array whose elements before the index are out of bounds for this call."""
    index = make.random.randrange(1, 4000) if make.has("from a later index") else 0
    return start.moved(-index), index


def _encodings(chooser: random.Random) -> Iterator[ApiCase]:
    for data, all_ones in apicase.messages(chooser, [*apicase.LENGTHS, 2000]):
        lines = base64.encodebytes(data).rstrip().replace(b"\n", b"\r\n")
        texts = {"basic": base64.b64encode(data), "URL-safe": base64.urlsafe_b64encode(data), "MIME": lines}
        for name, text in texts.items():
            yield ApiCase("base64", name, data, text, all_ones=all_ones)
        yield ApiCase("base64", "basic", data[1:], base64.b64encode(data[1:]), all_ones=all_ones)


class Encode(Stub):
    """It takes whole groups of three bytes."""

    name = "base64_encodeBlock"
    blob_names = ("encodeBlock",)
    switch = "UseBASE64Intrinsics"
    signature = Signature(
        *_SOURCE,
        Array("dst", "byte", "(end - start) / 3 * 4", anywhere=True, first="at", output=True),
        Int("at"),
        Int("url", values=range(2)),
    )
    lengths = range(3, (3 << 20) + 1, 3)
    axes = (("basic", "URL-safe"), _INDICES)
    concrete = ("url",)
    vectors = (_FOOBAR,)
    callers = ("java.util.Base64$Encoder::encode0",)
    java = """
        static final MethodHandle METHOD = method("java.util.Base64$Encoder", "encodeBlock",
            byte[].class, int.class, int.class, byte[].class, int.class, boolean.class);

        static void call(byte[] src, int start, int end, byte[] dst, int at, int url) throws Throwable {
            METHOD.invokeExact(java.util.Base64.getEncoder(), src, start, end, dst, at, url != 0);
        }
    """
    benchmark = Benchmark("encode:Base64")

    def table_recipes(self) -> list[Recipe]:
        choices = itertools.product(self.axes[0], (1, _GROUPS_FOR_EVERY_LOOP), range(64))
        return [Recipe(3 * groups, ALIGNED, "random", (kind, _INDICES[0]), entry=n) for kind, groups, n in choices]

    def inputs(self, make: Maker) -> Arguments:
        data = make.data(make.length)
        if make.recipe.entry != NOWHERE:
            four_times = make.recipe.entry * 0o01010101
            data = [four_times.to_bytes(3) * (make.length // 3)]
        source, start = _indexed(make, make.input(data))
        target, at = _indexed(make, make.output(make.length // 3 * 4))
        return source, start, start + make.length, target, at, int(make.has("URL-safe"))

    def model(self, source: memoryview, start: int, end: int, target: memoryview, at: int, is_url: int) -> None:
        target[:] = base64.b64encode(source, _ALPHABETS[bool(is_url)])

    def spec(self, proof: Proof, source: Words, start: int, end: int, target: Words, at: int, is_url: int) -> None:
        groups = [big_endian(source[first : first + 3]) for first in range(0, len(source), 3)]
        target[:] = [lookup(_LETTERS[bool(is_url)], value, 8) for group in groups for value in group.split(6)[::-1]]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return _encodings(chooser)


class Decode(Stub):
    """It may decode any number of the leading valid groups, and returns how many bytes it made.

    The output is only as large as Base64.Decoder makes it, so padding and line breaks leave no room for a whole
    last group.
    """

    # Java decodes whatever the stub leaves, so one that never does anything would pass. No vector loop takes this
    # many valid letters at a time. A stub may leave MIME, whose lines are short, to Java altogether.
    _MUST_PROGRESS_FROM = 8192

    name = "base64_decodeBlock"
    blob_names = ("decodeBlock",)
    switch = "UseBASE64Intrinsics"
    signature = Signature(
        *_SOURCE,
        Array("dst", "byte", "(end - start) / 4 * 3", anywhere=True, first="at", output=True, may_be_shorter=True),
        Int("at"),
        Int("url", values=range(2)),
        Int("mime", values=range(2)),
        returns=Int,
    )
    lengths = range(5, LONGEST + 1)
    axes = (
        ("basic", "URL-safe", "MIME"),
        _INDICES,
        ("valid", "ends with =", "ends with ==", "= in the middle", "one illegal byte", "the other alphabet"),
    )
    concrete = ("url", "mime")
    vectors = (_FOOBAR.reversed(),)
    callers = ("java.util.Base64$Decoder::decode0",)
    java = """
        static final MethodHandle METHOD = method("java.util.Base64$Decoder", "decodeBlock",
            byte[].class, int.class, int.class, byte[].class, int.class, boolean.class, boolean.class);

        static int call(byte[] src, int start, int end, byte[] dst, int at, int url, int mime) throws Throwable {
            java.util.Base64.Decoder decoder = java.util.Base64.getDecoder();
            return (int) METHOD.invokeExact(decoder, src, start, end, dst, at, url != 0, mime != 0);
        }
    """
    benchmark = Benchmark("decode:Base64")

    def table_recipes(self) -> list[Recipe]:
        """One illegal byte to a case, since it hides all that follows. A letter comes where no stub may refuse it."""
        chosen = []
        for kind, byte in itertools.product(self.axes[0], range(256)):
            if byte in _ILLEGAL[kind == "URL-safe"]:
                groups = {_SHORT_TEXT: 0, _LONG_TEXT: byte % 16}
                places = [(length, 4 * group + place) for length, group in groups.items() for place in range(4)]
                tags = (kind, _INDICES[0], "one illegal byte")
            else:
                places = [(_SHORT_TEXT, NOWHERE), (self._MUST_PROGRESS_FROM, NOWHERE)]
                tags = (kind, _INDICES[0], "valid")
            chosen += [Recipe(length, ALIGNED, "random", tags, position=at, entry=byte) for length, at in places]
        return chosen

    def inputs(self, make: Maker) -> Arguments:
        is_url, is_mime = make.has("URL-safe"), make.has("MIME")
        text = _text(make, is_url)
        source, start = _indexed(make, make.input(text))
        target, at = _indexed(make, make.output(_decoded_size(pool.joined(text, make.seed), is_mime)))
        return source, start, start + make.length, target, at, int(is_url), int(is_mime)

    def is_legal(
        self, source: memoryview, start: int, end: int, target: memoryview, at: int, is_url: int, is_mime: int
    ) -> bool:
        return len(target) >= min(_decoded_size(bytes(source), bool(is_mime)), len(source) // 4 * 3)

    def model(
        self,
        source: memoryview,
        start: int,
        end: int,
        target: memoryview,
        at: int,
        is_url: int,
        is_mime: int,
        claimed: int | None,
    ) -> int:
        text = bytes(source)
        valid = _VALID[bool(is_url)].match(text)
        assert valid is not None
        decoded = base64.b64decode(valid[0][: len(valid[0]) // 4 * 4], _ALPHABETS[bool(is_url)])
        least = 3 if valid.end() >= self._MUST_PROGRESS_FROM and not is_mime else 0
        if claimed is not None and claimed in range(least, len(decoded) + 1, 3):
            decoded = decoded[:claimed]
        elif claimed is not None and len(text) % 4 == 0 and text[valid.end() :] in (b"=", b"=="):
            # Java also accepts a stub that decodes a properly padded last group.
            decoded = base64.b64decode(text, _ALPHABETS[bool(is_url)])
        target[: len(decoded)] = decoded
        return len(decoded)

    def precondition(
        self, source: Words, start: int, end: int, target: Words, at: int, is_url: int, is_mime: int
    ) -> list[Term]:
        """Only padding, or what MIME skips, makes the output too short for all whole groups."""
        missing = len(source) // 4 * 3 - len(target)
        if missing <= 0:
            return []
        if not is_mime:
            return [letter.equals(_PAD) for letter in source[-missing:]]
        one_byte_more = source[: len(target) * 4 // 3 + 2]
        return [~all_of(_is_value(lookup(_VALUES[False], letter, 8)) for letter in one_byte_more)]

    def spec(
        self, proof: Proof, source: Words, start: int, end: int, target: Words, at: int, is_url: int, is_mime: int
    ) -> Term:
        assert proof.result is not None
        made, whole = proof.result.signed, len(source) // 4 * 3
        is_allowed = (made % 3).equals(0)
        if len(source) % 4 == 0:
            for padding in (1, 2):
                is_allowed |= made.equals(whole - padding) & all_of(one.equals(_PAD) for one in source[-padding:])
        proof.require("the result", is_allowed & (made >= 0) & (made <= min(whole, len(target))))
        if len(source) >= self._MUST_PROGRESS_FROM and not is_mime:
            first = [lookup(_VALUES[bool(is_url)], one, 8) for one in source[: self._MUST_PROGRESS_FROM]]
            proof.require("progress", (made > 0) | ~all_of(map(_is_value, first)))
        # Each byte comes from two neighbouring letters. What follows the last is free.
        count, output = max(min(made.high, whole, len(target)), 0), target.got[:]
        values = [lookup(_VALUES[bool(is_url)], letter, 8) for letter in source[: (4 * count + 2) // 3]]
        for place in range(count):
            high, low, is_made = values[place * 4 // 3], values[place * 4 // 3 + 1], made > place
            proof.require(f"that dst[{place}] comes from valid letters", ~is_made | _is_value(high) & _is_value(low))
            byte = big_endian([high.bits(0, 6), low.bits(0, 6)]).bits(4 - place % 3 * 2, 8)
            output[place] = ite(is_made, byte, output[place])
        target[:] = output
        return proof.result

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        target = case.calls[0][3]
        assert isinstance(target, Pointer)
        end = target.offset + case.number(self.signature, "at") + expected.values[0]
        expected.memory[target.buffer][end:] = got.memory[target.buffer][end:]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for case in map(ApiCase.reversed, _encodings(chooser)):
            yield case
            text = case.input
            if len(text) < 12:
                continue
            at = chooser.randrange(len(text) - 8)
            if case.algorithm == "MIME":
                yield replace(case, input=text[:at] + bytes([chooser.choice(b" *\0\x80\xff")]) + text[at:])
            else:
                odd = bytes([chooser.choice(b"==== *\0\x80\xff" + _ALPHABETS[case.algorithm == "basic"])])
                yield replace(
                    case, input=text[:at] + odd + text[at + 1 :], expected=b"", exception="IllegalArgumentException"
                )


def _is_value(entry: Term) -> Term:
    return entry < 64


def _text(make: Maker, is_url: bool) -> list[pool.Piece]:
    if make.recipe.given:
        return make.data(make.length)
    whole = pool.Span(make.start_in("base64url" if is_url else "base64"), make.length)
    if make.recipe.entry != NOWHERE:
        return _with_entry(make, whole)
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


def _with_entry(make: Maker, whole: pool.Span) -> list[pool.Piece]:
    """The byte stands among As, or else fills the first group. Stubs OR a group's values, and A's adds no bit."""
    position = make.position(make.length // 4 * 4)
    if position is None:
        at, group = 0, bytearray([make.recipe.entry] * 4)
    else:
        at, group = position // 4 * 4, bytearray(b"AAAA")
        group[position % 4] = make.recipe.entry
    return [pool.Span(whole.start, at), bytes(group), pool.Span(whole.start + at + 4, make.length - at - 4)]


def _decoded_size(text: bytes, is_mime: bool) -> int:
    """The size of the array that Base64.Decoder allocates."""
    size = len(re.sub(rb"[^A-Za-z0-9+/]", b"", text.partition(b"=")[0])) if is_mime else len(text)
    padding = 0 if is_mime else text.endswith(b"=") + text.endswith(b"==")
    return 3 * ((size + 3) // 4) - (padding or -size % 4)


INTRINSICS = [Encode(), Decode()]
