"""indexOf, of a string and of a character, in every encoding."""

import math

from rvjdk.intrinsics import Arguments, Array, Defect, Int, Maker, Signature, Stub
from rvjdk.intrinsics.kit.inlined import Index, Inlined, Method
from rvjdk.intrinsics.kit.intrinsic import Sweep
from rvjdk.intrinsics.kit.signature import Convention
from rvjdk.intrinsics.library import text
from rvjdk.intrinsics.library.text import LATIN1, UTF16, WIDTHS

# C2 has other code for each of these.
_NEEDLES = {
    **{f"needle of {length}": range(length, length + 1) for length in (1, 2, 3, 4)},
    "needle of 5 to 7": range(5, 8),
    "needle of 8 to 15": range(8, 16),
    "needle of 16 to 40": range(16, 41),
    "needle of 250 to 300": range(250, 301),
}
_ANY, _ALIKE, _NEAR_MISSES = _ALPHABETS = ("any characters", "characters one bit apart", "near misses")
_FROM = text.offsets("from index")
_VARIABLE, _CONSTANT = "needle's length in a register", "needle's length a constant, up to 4"
_SHORTEST_FOR_STUB, _ALWAYS_FOR_STUB = 16, 256

MISALIGNED_WORDS = Defect(
    name="indexof-misaligned-words",
    title="misaligned loads of several characters",
    symptoms={"stubs": r"misaligned: misaligned (ld|lwu) on (haystack|needle)"},
    explanation="The search loads words from any index of the haystack, and the needle's last word whatever its "
    "length. AvoidUnalignedAccesses does not prevent that.",
)

PAST_THE_ARRAY = Defect(
    name="indexof-char-past-the-array",
    title="a read of up to seven bytes past the array",
    symptoms={"stubs": "out-of-bounds: reaches past the end of haystack"},
    vanishes_with="misaligned_scalar=slow",
    explanation="Without V and with fast misaligned access, the search loads words from any index. The last can reach "
    "past the array's padding, which crashes the JVM if the array is the last in the committed heap.",
)


def _drawn(make: Maker, count: int, width: int, base: int) -> list[int]:
    if make.has(_ANY):
        return text.chars_in(make.random.randbytes(count * width), width)
    return make.random.choices([base ^ bit for bit in (0, 0, 1, 0x80, 0x100, 0x8000) if bit < 1 << 8 * width], k=count)


def _search(make: Maker, widths: tuple[int, int], length: int) -> tuple[list[int], list[int], int]:
    """A haystack with the needle at the case's position, the needle, and where the part to search ends.

    A needle that begins near the end runs on past it, where it must not be found.
    """
    count, base = make.length // widths[0], text.characters(make, 1, widths[1])[0]
    haystack, needle = _drawn(make, count, widths[0], base), _drawn(make, length, widths[1], base)
    if make.has(_NEAR_MISSES):
        for miss in range(0, count - length, length + make.random.randrange(3)):
            haystack[miss : miss + length] = needle
            haystack[miss + make.random.randrange(length)] ^= 1 << make.random.randrange(8 * widths[0])
    if (at := make.position(count)) is not None:
        haystack[at : at + length] = needle
    return haystack, needle, count


def _found(haystack: memoryview, needle: bytes, width: int, start: int, end: int) -> int:
    content = bytes(haystack)
    at = content.find(needle, start * width, end * width)
    while at > 0 and at % width:
        at = content.find(needle, at + 1, end * width)
    return at // width


class _Search(Stub):
    sweep = Sweep(has_positions=True)
    defects = (MISALIGNED_WORDS,)

    def __init__(self, name: str, encodings: str) -> None:
        self.name, self._widths = name, (WIDTHS[encodings[0]], WIDTHS[encodings[-1]])
        self.lengths = text.lengths(self._widths[0])

    def _needle_length(self, make: Maker) -> int:
        return make.random.choice(next(lengths for tag, lengths in _NEEDLES.items() if make.has(tag)))

    def _index(self, haystack: memoryview, needle: memoryview, start: int, end: int) -> int:
        wanted = text.encoded(text.chars_in(needle, self._widths[1]), self._widths[0])
        return _found(haystack, wanted, self._widths[0], start, end)


class IndexOf(_Search, Inlined):
    """Its caller has dealt with an empty needle."""

    signature = Signature(text.whole("haystack"), text.whole("needle"), returns=Int)
    axes = (tuple(_NEEDLES), _ALPHABETS)

    def __init__(self, encodings: str, owner: str, method: str) -> None:
        super().__init__(f"indexOf{encodings}", encodings)
        self.method = Method(owner, text.names_of(method), "byte[] byte[]")

    def inputs(self, make: Maker) -> Arguments:
        haystack, needle, count = _search(make, self._widths, self._needle_length(make))
        contents = map(text.encoded, (haystack[:count], needle), self._widths)
        return tuple(make.java_array(name, "byte", next(contents)) for name in ("haystack", "needle"))

    def model(self, haystack: memoryview, needle: memoryview) -> int:
        return self._index(haystack, needle, 0, len(haystack))


class IndexOfFrom(_Search, Inlined):
    """String.indexOf has made sure that the needle fits. A StringBuilder's array is longer than its count."""

    signature = Signature(
        *(text.whole("haystack"), Int("count"), text.whole("needle"), Int("length"), Int("from"), Int("isConstant")),
        returns=Int,
    )
    body = (
        "if (isConstant != 0) switch (length) { "
        + " ".join(f"case {n}: return target(haystack, count, needle, {n}, from);" for n in (1, 2, 3, 4))
        + " } return target(haystack, count, needle, length, from);"
    )
    axes = (tuple(_NEEDLES), _ALPHABETS, _FROM, (_VARIABLE, _CONSTANT))

    def __init__(self, encodings: str, owner: str, method: str) -> None:
        super().__init__(f"indexOfI{encodings}", encodings)
        self.method = Method(owner, text.names_of(method), "byte[] int byte[] int int")
        self.lengths = text.lengths(self._widths[0], shortest=1)
        self.indices = (Index("haystack", ["count", "from"], self._widths[0], is_result=True),)

    def inputs(self, make: Maker) -> Arguments:
        length, start = min(self._needle_length(make), make.length // self._widths[0]), text.chosen(make, _FROM)
        haystack, needle, count = _search(make, self._widths, length)
        before = (needle * 8)[:start]
        return (
            make.java_array("haystack", "byte", text.encoded(before + haystack, self._widths[0])),
            start + count,
            make.java_array("needle", "byte", text.encoded(needle, self._widths[1])),
            *(length, start, int(make.has(_CONSTANT))),
        )

    def model(self, haystack: memoryview, count: int, needle: memoryview, length: int, start: int, _: int) -> int:
        return self._index(haystack, needle, start, count)


class IndexOfLinear(_Search):
    """C2's code calls it for a needle that is long, or at least a quarter of the haystack. a0 comes in as 0."""

    switch = ""
    convention = Convention("a0 a1 a2 a3 a4", scratch="t0 t1")
    axes = (_ALPHABETS, _FROM)

    def __init__(self, encodings: str) -> None:
        super().__init__(f"string_indexof_linear_{encodings.lower()}", encodings)
        self.signature = Signature(
            Int("zero", values=range(1)),
            Array("haystack", "byte", f"{self._widths[0]} * count", anywhere=True),
            Int("count"),
            Array("needle", "byte", f"{self._widths[1]} * length"),
            Int("length", values=range(_SHORTEST_FOR_STUB, 1 << 30)),
            returns=Int,
        )
        self.lengths = text.lengths(self._widths[0], shortest=_SHORTEST_FOR_STUB)

    def inputs(self, make: Maker) -> Arguments:
        width, count = self._widths[0], make.length // self._widths[0]
        shortest = min(max(_SHORTEST_FOR_STUB, math.ceil(count / 4)), _ALWAYS_FOR_STUB)
        length = make.random.randint(shortest, min(count, shortest + 24))
        haystack, needle, _ = _search(make, self._widths, length)
        start = text.chosen(make, _FROM)
        array = make.java_array("haystack", "byte", text.encoded(needle[:start] + haystack, width))
        wanted = make.java_array("needle", "byte", text.encoded(needle, self._widths[1]))
        return 0, array.moved(start * width), count, wanted, length

    def model(self, zero: int, haystack: memoryview, count: int, needle: memoryview, length: int) -> int:
        return self._index(haystack, needle, 0, count)


class IndexOfChar(Inlined):
    """Its callers pass only a character of the string's own width, or a negative number, which C2 leaves to Java."""

    signature = Signature(text.whole("haystack"), Int("ch"), Int("from"), Int("end"), returns=Int)
    sweep = Sweep(has_positions=True)
    axes = ((_ANY, _ALIKE), _FROM)
    defects = (PAST_THE_ARRAY,)

    def __init__(self, encoding: str, owner: str) -> None:
        self.name, self._width = f"indexOf{encoding}_char", WIDTHS[encoding]
        self.method = Method(owner, "indexOfChar0 indexOfChar", "byte[] int int int")
        self.lengths = text.lengths(self._width)
        self.indices = (Index("haystack", ["from", "end"], self._width, is_result=True),)

    def inputs(self, make: Maker) -> Arguments:
        count, start = make.length // self._width, text.chosen(make, _FROM)
        wanted = text.characters(make, 1, self._width)[0]
        haystack = [other ^ 1 if other == wanted else other for other in _drawn(make, count, self._width, wanted)]
        if (at := make.position(count)) is not None:
            haystack[at] = haystack[make.random.randrange(at, count)] = wanted
        around = [wanted] * start + haystack + [wanted] * make.random.randrange(2)
        array = make.java_array("haystack", "byte", text.encoded(around, self._width))
        return array, wanted, start, start + count

    def model(self, haystack: memoryview, wanted: int, start: int, end: int) -> int:
        return _found(haystack, text.encoded([wanted], self._width), self._width, start, end)


_METHODS = (("L", LATIN1, "indexOf"), ("U", UTF16, "indexOf"), ("UL", UTF16, "indexOfLatin1"))
INTRINSICS = [
    *map(IndexOfLinear, ("LL", "UU", "UL")),
    *(IndexOf(*method) for method in _METHODS),
    *(IndexOfFrom(*method) for method in _METHODS),
    IndexOfChar("L", LATIN1),
    IndexOfChar("U", UTF16),
]
