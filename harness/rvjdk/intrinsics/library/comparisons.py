"""compareTo and equals, of strings in every encoding and of arrays."""

from rvjdk.intrinsics import Arguments, Array, Int, Long, Maker, Signature, Storage, Stub
from rvjdk.intrinsics.kit.inlined import Inlined, Method
from rvjdk.intrinsics.kit.intrinsic import Sweep
from rvjdk.intrinsics.kit.signature import Convention, Element
from rvjdk.intrinsics.library import text
from rvjdk.intrinsics.library.text import LATIN1, UTF16, WIDTHS

_CHANGES = {"lowest bit differs": 1, "bit 7 differs": 0x80, "bit 8 differs": 0x100, "bit 15 differs": 0x8000}
_LENGTHS = ("equal lengths", "second is longer", "first is longer")
_LONG_STRING = 72
"""In characters: from this length on, C2's scalar code calls a stub."""


def _pair(make: Maker, widths: tuple[int, int], *, differs_once: bool) -> tuple[list[int], list[int]]:
    """Two strings of one length, with their first difference at the case's position."""
    first = text.characters(make, make.length // widths[0], min(widths))
    second, at = list(first), make.position(len(first))
    if at is not None:
        change = next(bit for tag, bit in _CHANGES.items() if make.has(tag))
        wider = second if widths[1] > widths[0] or (widths[0] == widths[1] and make.random.random() < 0.5) else first
        wider[at] ^= change if max(widths) == 2 or change < 0x100 else change >> 8
        if not differs_once:
            second[at + 1 :] = text.chars_in(make.random.randbytes((len(first) - at - 1) * widths[1]), widths[1])
    return first, second


def _lengthened(make: Maker, first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
    more = list(make.random.randbytes(make.random.choice([1, 1, 2, 9])))
    return first + more * make.has(_LENGTHS[2]), second + more * make.has(_LENGTHS[1])


def _difference(first: list[int], second: list[int], otherwise: int) -> int:
    return next((a - b for a, b in zip(first, second, strict=False) if a != b), otherwise)


class CompareTo(Inlined):
    signature = Signature(text.whole("first"), text.whole("second"), returns=Int)
    sweep = Sweep(has_positions=True)
    axes = (tuple(_CHANGES), _LENGTHS)

    def __init__(self, encodings: str, owner: str, method: str) -> None:
        self.name, self._widths = f"compareTo{encodings}", (WIDTHS[encodings[0]], WIDTHS[encodings[-1]])
        self.method = Method(owner, text.names_of(method), "byte[] byte[]")
        self.lengths = text.lengths(self._widths[0])

    def inputs(self, make: Maker) -> Arguments:
        strings = _lengthened(make, *_pair(make, self._widths, differs_once=False))
        contents = map(text.encoded, strings, self._widths)
        return tuple(make.java_array(name, "byte", next(contents)) for name in ("first", "second"))

    def model(self, *strings: memoryview) -> int:
        first, second = map(text.chars_in, strings, self._widths)
        return _difference(first, second, len(first) - len(second))


class CompareLong(Stub):
    """C2's code has worked out the result for equal strings, and loaded the first word of each."""

    switch = ""
    convention = Convention("a0 a1 a3 a4 t3 t4", scratch="t0 t1 a2 t5")
    sweep = Sweep(has_positions=True)
    axes = (tuple(_CHANGES),)

    def __init__(self, encodings: str) -> None:
        self.name, self._widths = f"compare_long_string_{encodings}", (WIDTHS[encodings[0]], WIDTHS[encodings[1]])
        self.signature = Signature(
            Int("ifEqual"),
            Array("first", "byte", f"{self._widths[0]} * count"),
            Array("second", "byte", f"{self._widths[1]} * count"),
            Int("count", values=range(_LONG_STRING, 1 << 30)),
            Long("firstWord"),
            Long("secondWord"),
            returns=Int,
        )
        self.lengths = text.lengths(self._widths[0], shortest=_LONG_STRING)

    def inputs(self, make: Maker) -> Arguments:
        strings = _pair(make, self._widths, differs_once=False)
        contents = dict(zip(("first", "second"), map(text.encoded, strings, self._widths), strict=True))
        if self._widths[0] == self._widths[1]:
            # If misaligned loads are slow, C2's code has also gone on to an aligned address.
            places = [make.argument(name, Storage.LONGS, content) for name, content in contents.items()]
        else:
            places = [make.java_array(name, "byte", content) for name, content in contents.items()]
        sizes = (8 * width // max(self._widths) for width in self._widths)
        words = [int.from_bytes(content[: next(sizes)], "little") for content in contents.values()]
        return make.random.randint(-9, 9), *places, len(strings[0]), *words

    def model(self, if_equal: int, first: memoryview, second: memoryview, *rest: int) -> int:
        return _difference(text.chars_in(first, self._widths[0]), text.chars_in(second, self._widths[1]), if_equal)


class Equals(Inlined):
    body = "return target(first, second) ? 1 : 0;"
    sweep = Sweep(has_positions=True)
    axes = (tuple(_CHANGES), (_LENGTHS[0], *_LENGTHS))

    def __init__(self, name: str, owner: str, element: Element, width: int) -> None:
        self.name, self._element, self._width, self.lengths = name, element, width, text.lengths(width)
        self.method = Method(owner, "equals0 equals", f"{element}[] {element}[]", "boolean")
        self.signature = Signature(text.whole("first", element), text.whole("second", element), returns=Int)

    def inputs(self, make: Maker) -> Arguments:
        first, second = _pair(make, (self._width, self._width), differs_once=True)
        # Another length would hide whether the difference is seen.
        if make.position(len(first)) is None:
            first, second = _lengthened(make, first, second)
        pairs = (("first", first), ("second", second))
        return tuple(make.java_array(name, self._element, text.encoded(own, self._width)) for name, own in pairs)

    def model(self, first: memoryview, second: memoryview) -> int:
        return int(bytes(first) == bytes(second))


INTRINSICS = [
    *map(CompareLong, ("LL", "UU", "LU", "UL")),
    CompareTo("L", LATIN1, "compareTo"),
    CompareTo("U", UTF16, "compareTo"),
    CompareTo("LU", LATIN1, "compareToUTF16"),
    CompareTo("UL", UTF16, "compareToLatin1"),
    Equals("equalsL", LATIN1, "byte", 1),
    Equals("equalsU", UTF16, "byte", 2),
    Equals("equalsB", "java.util.Arrays", "byte", 1),
    Equals("equalsC", "java.util.Arrays", "char", 2),
]
