"""The stubs that copy and fill primitive arrays, and Unsafe's memory."""

from typing import Literal

from rvjdk.intrinsics import Arguments, Array, Defect, Int, Long, Maker, Pointer, Signature, Storage, Stub
from rvjdk.intrinsics.kit.intrinsic import LONGEST_ARRAY, Sweep
from rvjdk.intrinsics.library import text

_WIDTHS = {"jbyte": 1, "jshort": 2, "jint": 4, "jlong": 8}
_WORD = 8
_APART, _DOWN, _UP = "apart", "to a lower address in the same array", "to a higher address in the same array"

MISALIGNED_ENDS = Defect(
    name="arraycopy-misaligned-ends",
    title="misaligned words in a backward copy",
    symptoms={"stubs": r"misaligned: misaligned (ld|sd) on output"},
    explanation="Without V, an arrayof_ stub copies whole words because both ranges start at one. A backward copy "
    "begins at their ends, which need not be aligned. AvoidUnalignedAccesses does not prevent that.",
)

MISALIGNED_TAIL = Defect(
    name="fill-misaligned-tail",
    title="misaligned stores in a fill",
    symptoms={"stubs": r"misaligned: misaligned s[hwd] on output"},
    explanation="The stub ends with a word that overlaps the one before, and fills a short range with the widest "
    "stores that fit. AvoidUnalignedAccesses does not prevent that.",
)

TORN_TAIL = Defect(
    name="setmemory-torn-tail",
    title="ints and shorts are set a byte at a time",
    symptoms={"stubs": r"torn-element: writes part of an element of output"},
    explanation="Unsafe.setMemory promises atomic stores of ints or shorts if the address and the size are multiples "
    "of 4 or 2. The stub stores the last seven bytes one by one, so another thread can see half of such a value.",
)


class _Routine(Stub):
    """Memory begins at a word, and ends with the word that has its last byte. So may an aligned load."""

    switch = ""
    sweep = Sweep()

    def __init__(self, name: str, width: int, *, is_in_heap: bool) -> None:
        self.name, self._width, self.lengths = name, width, text.lengths(width)
        # Unsafe takes a long, and native memory has no limit. This much shows a length that is cut to 32 bits.
        self.longest_call = 1 << 34 if name.startswith("unsafe_") else width * (LONGEST_ARRAY - _WORD)
        # In the heap, a header comes first. The arrayof_ stubs are promised aligned addresses.
        self._before = _WORD if is_in_heap else 0
        self._steps = 1 if name.startswith("arrayof_") else _WORD // width
        self._to = text.offsets("to element", self._steps)

    def _memory(self, make: Maker, name: str, skipped: int, content: bytes | None, size: int) -> Pointer:
        before = self._before + skipped * self._width
        piece = make.span("random", before + size) if content is None else make.random.randbytes(before) + content
        return make.argument(name, Storage.LONGS, piece, writable=name == "output").moved(before)


class Copy(_Routine):
    """A disjoint copy goes forwards, so C2 also uses it where the target lies below the source."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name, width, is_in_heap=name.startswith("arrayof_") and width < _WORD)
        size = f"{width} * count"
        atomic: int | Literal["aligned"] = "aligned" if name.startswith("unsafe_") else width
        self.signature = Signature(
            Array("src", "byte", size, anywhere=True, atomic=atomic),
            Array("dst", "byte", size, anywhere=True, output=True, atomic=atomic),
            Long("count", values=range(1 << (62 if name.startswith("unsafe_") else 31))),
        )
        if name.startswith("arrayof_") and "disjoint" not in name and width < _WORD:
            self.defects = (MISALIGNED_ENDS,)
        self._from = text.offsets("from element", self._steps)
        self.axes = (self._from, self._to, (_APART, _DOWN) if "disjoint" in name else (_APART, _DOWN, _UP))

    def inputs(self, make: Maker) -> Arguments:
        size, width = make.length, self._width
        first, second = text.chosen(make, self._from), text.chosen(make, self._to)
        if make.has(_APART):
            source = self._memory(make, "input", first, bytes(make.content(size)), size)
            return source, self._memory(make, "output", second, None, size), size // width
        words = make.random.choice([0, 1, 1, 2, 9, size // (2 * _WORD), size // _WORD])
        low, high = (second, first) if make.has(_DOWN) else (first, second)
        distance = (high - low) * width % _WORD + words * _WORD
        lower = self._memory(make, "output", low, None, size + distance)
        ends = (lower.moved(distance), lower) if make.has(_DOWN) else (lower, lower.moved(distance))
        return *ends, size // width

    def model(self, source: memoryview, target: memoryview, count: int) -> None:
        target[:] = bytes(source)


class Fill(_Routine):
    """C2 passes the value as it was before the store would have cut it short."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name, width, is_in_heap=True)
        target = Array("dst", "byte", f"{width} * count", anywhere=True, output=True, atomic=width)
        self.signature = Signature(target, Int("value"), Int("count", values=range(1 << 31)))
        self.axes, self.defects = (self._to,), (MISALIGNED_TAIL,) if width < 4 else ()

    def inputs(self, make: Maker) -> Arguments:
        target = self._memory(make, "output", text.chosen(make, self._to), None, make.length)
        return target, int.from_bytes(make.content(4)), make.length // self._width

    def model(self, target: memoryview, value: int, count: int) -> None:
        target[:] = value.to_bytes(4, "little", signed=True)[: self._width] * count


class SetMemory(_Routine):
    signature = Signature(
        Array("dst", "byte", "size", anywhere=True, output=True, atomic="aligned"),
        Long("size", values=range(1 << 62)),
        Int("value", values=range(-128, 128)),
    )
    defects = (TORN_TAIL,)

    def __init__(self) -> None:
        super().__init__("unsafe_setmemory", 1, is_in_heap=False)
        self.axes = (self._to,)

    def inputs(self, make: Maker) -> Arguments:
        target = self._memory(make, "output", text.chosen(make, self._to), None, make.length)
        return target, make.length, int.from_bytes(make.content(1), signed=True)

    def model(self, target: memoryview, size: int, value: int) -> None:
        target[:] = bytes([value & 0xFF]) * size


def _names(kind: str) -> list[str]:
    """Every long[] is aligned, so its plain entries are its arrayof_ stubs."""
    return [f"arrayof_{kind}"] if kind == "jlong" else [kind, f"arrayof_{kind}"]


INTRINSICS = [
    *(
        Copy(f"{name}_{ending}", width)
        for kind, width in _WIDTHS.items()
        for name in _names(kind)
        for ending in ("disjoint_arraycopy", "arraycopy")
    ),
    Copy("unsafe_arraycopy", 1),
    *(Fill(f"{name}_fill", width) for kind, width in _WIDTHS.items() if width < _WORD for name in _names(kind)),
    SetMemory(),
]
