"""The clearing of a new array: C2's own code, and the stub that it calls for long ones."""

from rvjdk.intrinsics import Arguments, Array, Defect, Int, Long, Maker, Signature, Storage, Stub
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.intrinsic import Sweep
from rvjdk.intrinsics.kit.signature import Convention, Element
from rvjdk.intrinsics.library import text

_BLOCK_WORDS = 8
_VARIABLE, _CONSTANT = "length in a register", "constant length, if there is such a caller"

ASSUMED_BLOCK_SIZE = Defect(
    name="zicboz-assumed-block-size",
    title="wrong bytes cleared where a cache block does not have 64 bytes",
    symptoms={
        "stubs": r"wrong-result: wrong (base|array)|out-of-bounds: \w+ (before the start|past the end) of (base|array)"
    },
    vanishes_with="cboz_blocksize=64",
    explanation="zero_blocks takes each cbo.zero to clear 64 bytes (JDK-8367137). With smaller blocks a new array "
    "keeps old data, and with larger ones its neighbours are cleared too.",
)


class ZeroBlocks(Stub):
    """It returns how many words it has left to its caller."""

    name, switch = "zero_blocks", ""
    signature = Signature(
        Array("base", "long", "words", output=True), Long("words", values=range(_BLOCK_WORDS, 1 << 32)), returns=Long
    )
    convention = Convention("t3 t4", result="t4", scratch="t0 t1 t5 t6")
    lengths = text.lengths(8, shortest=_BLOCK_WORDS)
    sweep = Sweep()
    defects = (ASSUMED_BLOCK_SIZE,)

    def inputs(self, make: Maker) -> Arguments:
        return make.argument("base", Storage.LONGS, make.span("random", make.length), writable=True), make.length // 8

    def model(self, base: memoryview, words: int, claimed: int | None) -> int:
        left = claimed if claimed is not None and 0 <= claimed < _BLOCK_WORDS else words % _BLOCK_WORDS
        base.cast("B")[: 8 * (words - left)] = bytes(8 * (words - left))
        return left


class ClearArray(Inlined):
    """C2 has other code for a constant length."""

    vm_name = "ClearArray"
    method = None
    allocates = True
    sweep = Sweep()
    axes = ((_VARIABLE, _CONSTANT),)
    defects = (ASSUMED_BLOCK_SIZE,)

    def __init__(self, element: Element, constants: tuple[int, ...]) -> None:
        self.name, self._element = f"clearArray_{element}", element
        self.signature = Signature(text.whole("array", element, output=True), Int("length"), Int("isConstant"))
        self._width = self.signature.arrays[0].width
        # C2 leaves longer arrays to the runtime.
        self.lengths = range(0, 1 << 19, self._width)
        self.longest_call = self.lengths[-1]
        cases = " ".join(f"case {length}: return new {element}[{length}];" for length in constants)
        self.body = f"if (isConstant != 0) switch (length) {{ {cases} }} return new {element}[length];"

    def inputs(self, make: Maker) -> Arguments:
        dirty = make.java_array("array", self._element, make.span("ones", make.length), writable=True)
        return dirty, make.length // self._width, int(make.has(_CONSTANT))

    def model(self, array: memoryview, length: int, is_constant: int) -> None:
        if length:
            array.cast("B")[:] = bytes(length * self._width)


INTRINSICS = [
    ZeroBlocks(),
    ClearArray("long", (1, 3, 7, 9, 16, 21, 35, 77, 150)),
    ClearArray("byte", (1, 3, 7, 9, 16, 21, 35, 77, 150)),
]
