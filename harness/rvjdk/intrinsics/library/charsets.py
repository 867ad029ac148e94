"""Between bytes and characters: inflating, compressing, encoding, and counting ASCII."""

from dataclasses import replace

from rvjdk.intrinsics import Arguments, Int, Maker, Observed, Signature
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.inlined import Index, Inlined, Method
from rvjdk.intrinsics.kit.intrinsic import Sweep
from rvjdk.intrinsics.kit.signature import Element
from rvjdk.intrinsics.library import text
from rvjdk.intrinsics.library.text import LATIN1, UTF16

_FROM, _TO = text.offsets("from index"), text.offsets("to index")
_CODING = "java.lang.StringCoding"
_FAILED = -1
"""In place of JDK 21's result for a string that cannot be compressed. From 22 on, it is the index."""


class _Conversion(Inlined):
    """Characters in a byte[] take two elements each, and offsets count characters."""

    def __init__(self, name: str, elements: tuple[Element, Element], widths: tuple[int, int]) -> None:
        self.name, self._elements, self._widths, self.lengths = name, elements, widths, text.lengths(widths[0])
        source, target = text.whole("src", elements[0]), text.whole("dst", elements[1], output=True)
        per_char = widths[1] // target.width
        target = replace(target, writes=(f"{per_char} * to", f"{per_char} * (to + length)"))
        returns = Int if widths[1] == 1 else None
        self.signature = Signature(source, Int("from"), target, Int("to"), Int("length"), returns=returns)
        self.indices = (Index("src", ["from"], widths[0]), Index("dst", ["to"], widths[1]))
        self._parameters = f"{elements[0]}[] int {elements[1]}[] int int"

    def _arguments(self, make: Maker, chars: list[int]) -> Arguments:
        start, to, after = text.chosen(make, _FROM), text.chosen(make, _TO), make.random.randrange(2)
        outside = (1 << 8 * self._widths[0]) - 1
        content = text.encoded([outside] * start + chars + [outside] * after, self._widths[0])
        room = make.span("random", (to + len(chars) + after) * self._widths[1])
        target = make.java_array("dst", self._elements[1], room, writable=True)
        return make.java_array("src", self._elements[0], content), start, target, to, len(chars)

    def _store(self, target: memoryview, to: int, chars: list[int]) -> None:
        if chars:
            width = self._widths[1]
            target.cast("B")[to * width : (to + len(chars)) * width] = text.encoded(chars, width)


class Inflate(_Conversion):
    sweep = Sweep()
    axes = (_FROM, _TO)

    def __init__(self, element: Element) -> None:
        super().__init__(f"inflateString{element[0].upper()}", ("byte", element), (1, 2))
        self.method = Method(LATIN1, "inflate0 inflate", self._parameters, "void")

    def inputs(self, make: Maker) -> Arguments:
        return self._arguments(make, text.characters(make, make.length, 1))

    def model(self, source: memoryview, start: int, target: memoryview, to: int, length: int) -> None:
        self._store(target, to, list(source[start : start + length]))


class Narrow(_Conversion):
    """It stops at the first character that does not fit, and returns how many it has copied."""

    sweep = Sweep(has_positions=True)
    axes = (_FROM, _TO, ("just too large", "highest bit set", "any character too large"))

    def __init__(self, name: str, element: Element, owner: str, names: str, limit: int = 0x100) -> None:
        super().__init__(name, (element, "byte"), (2, 1))
        self.method, self._limit = Method(owner, names, self._parameters), limit
        if name.startswith("compress"):
            self.body = (
                "int done = target(src, from, dst, to, length); "
                f"return done != length && rvjdk.Inlining.RELEASE < 22 && done == 0 ? {_FAILED} : done;"
            )

    def inputs(self, make: Maker) -> Arguments:
        chars = [char % self._limit for char in text.characters(make, make.length // 2, 1)]
        if (at := make.position(len(chars))) is not None:
            too_large = [self._limit, 0x8000, make.random.randrange(self._limit, 0x10000)]
            chars[at] = chars[make.random.randrange(at, len(chars))] = too_large[text.chosen(make, self.axes[2])]
        return self._arguments(make, chars)

    def model(self, source: memoryview, start: int, target: memoryview, to: int, length: int) -> int:
        chars = text.chars_in(source, 2)[start : start + length]
        done = next((at for at, char in enumerate(chars) if char >= self._limit), length)
        self._store(target, to, chars[:done])
        return done

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        """After a character that does not fit, callers overwrite or drop the rest of the range."""
        to, length = case.number(self.signature, "to"), case.number(self.signature, "length")
        done = expected.values[0]
        if done < length and got.values[0] == _FAILED and self.body:
            expected.values[0], done = _FAILED, 0
        expected.memory["dst"][to + done : to + length] = got.memory["dst"][to + done : to + length]


class CountPositives(Inlined):
    name = "countPositives"
    method = Method(_CODING, "countPositives0 countPositives", "byte[] int int")
    signature = Signature(text.whole("bytes"), Int("from"), Int("length"), returns=Int)
    lengths = text.lengths(1)
    sweep = Sweep(has_positions=True)
    axes = (_FROM,)
    indices = (Index("bytes", ["from"]),)

    def inputs(self, make: Maker) -> Arguments:
        content, start = [byte & 0x7F for byte in make.content(make.length)], text.chosen(make, _FROM)
        if (at := make.position(make.length)) is not None:
            content[at] |= 0x80
        around = b"\xff" * start + bytes(content) + b"\xff" * make.random.randrange(2)
        return make.java_array("bytes", "byte", around), start, make.length

    def model(self, content: memoryview, start: int, length: int, claimed: int | None) -> int:
        """If there is a negative byte, any count up to its index will do."""
        first = next((at for at, byte in enumerate(content[start : start + length]) if byte >= 0x80), length)
        return claimed if claimed is not None and 0 <= claimed <= first < length else first


INTRINSICS = [
    Inflate("char"),
    Inflate("byte"),
    Narrow("compressStringC", "char", UTF16, "compress0 compress"),
    Narrow("compressStringB", "byte", UTF16, "compress0 compress"),
    Narrow("encodeISOArray", "char", "sun.nio.cs.ISO_8859_1$Encoder", "encodeISOArray0 implEncodeISOArray"),
    Narrow("encodeByteISOArray", "byte", _CODING, "encodeISOArray0 implEncodeISOArray"),
    Narrow("encodeAsciiArray", "char", _CODING, "encodeAsciiArray0 implEncodeAsciiArray", limit=0x80),
    CountPositives(),
]
