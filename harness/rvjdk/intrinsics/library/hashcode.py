"""The hash codes of arrays and strings."""

from rvjdk.intrinsics import Arguments, Defect, Int, Maker, Signature
from rvjdk.intrinsics.kit.inlined import Index, Inlined, Method
from rvjdk.intrinsics.kit.intrinsic import Sweep
from rvjdk.intrinsics.kit.signature import Element
from rvjdk.intrinsics.library import text

_FROM = text.offsets("from index", 4)
# HotSpot's BasicType. A boolean stands for a byte without a sign.
_BOOLEAN, _CHAR, _BYTE, _SHORT, _INT = 4, 5, 8, 9, 10

LONGEST_VL = Defect(
    name="hashcode-longest-vl",
    title="wrong hash code where the CPU grants a short vl",
    symptoms={"stubs": "wrong-result: wrong result"},
    vanishes_with="half_vl=off",
    explanation="The vector loop takes the vl that it asks for to be VLMAX. For a length below twice that, a CPU may "
    "grant as little as half. Arrays.hashCode and String.hashCode are then wrong in code that C2 has compiled.",
)


class HashCode(Inlined):
    """Its callers work out the hash code of fewer than two elements themselves."""

    vm_name = "vectorizedHashCode"
    switch = "UseVectorizedHashCodeIntrinsic"
    method = Method("jdk.internal.util.ArraysSupport", "vectorizedHashCode", "Object int int int int")
    sweep = Sweep()
    axes = (_FROM,)
    indices = (Index("array", ["from"]),)
    defects = (LONGEST_VL,)

    def __init__(self, kind: str, element: Element, basic_type: int) -> None:
        self.name, self._element, self._is_signed_byte = f"vectorizedHashCode_{kind}", element, basic_type == _BYTE
        self.signature = Signature(text.whole("array", element), Int("from"), Int("length"), Int("start"), returns=Int)
        self._width = self.signature.arrays[0].width
        self.lengths = text.lengths(self._width, shortest=2)
        self.body = f"return target(array, from, length, start, {basic_type});"

    def inputs(self, make: Maker) -> Arguments:
        start = text.chosen(make, _FROM)
        content = make.random.randbytes(start * self._width) + make.content(make.length)
        initial = make.random.choice([0, 1, make.random.getrandbits(32)])
        return make.java_array("array", self._element, content), start, make.length // self._width, initial

    def model(self, array: memoryview, start: int, length: int, value: int) -> int:
        for element in (array.cast("b") if self._is_signed_byte and length else array)[start : start + length]:
            value = (31 * value + element) & 0xFFFFFFFF
        return value


INTRINSICS = [
    HashCode("latin1", "byte", _BOOLEAN),
    HashCode("byte", "byte", _BYTE),
    HashCode("char", "char", _CHAR),
    HashCode("short", "short", _SHORT),
    HashCode("int", "int", _INT),
]
