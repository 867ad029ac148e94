"""Conversion to and from float16, and Math.round. Every value is passed as its bits."""

import math
import struct
from collections.abc import Callable, Sequence
from fractions import Fraction

from rvjdk.base.log import swallowed
from rvjdk.intrinsics import Arguments, Int, Long, Maker, Observed, Signature, Stub
from rvjdk.intrinsics.kit.case import MOST_CALLS, Case
from rvjdk.intrinsics.kit.inlined import Inlined, Method
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.intrinsics.kit.signature import Convention, signed

_BOX = 0xFFFFFFFF << 32
"""A float in a register has all ones above it."""
_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def _value(bits: int, size: int) -> float:
    return float(struct.unpack(_FORMATS[size], (bits % (1 << size)).to_bytes(size // 8, "little"))[0])


def _bits(value: float, size: int) -> int:
    try:
        packed = struct.pack(_FORMATS[size], value)
    except OverflowError as error:
        swallowed(error)
        packed = struct.pack(_FORMATS[size], math.copysign(math.inf, value))
    return int.from_bytes(packed, "little", signed=True)


def _widened(half: int) -> int:
    return _bits(_value(half, 16), 32)


def _narrowed(single: int) -> int:
    return _bits(_value(single, 32), 16)


def _rounded(bits: int, size: int) -> int:
    value, limit = _value(bits, size), 1 << size - 1
    if math.isnan(value):
        return 0
    whole = math.floor(Fraction(value) + Fraction(1, 2)) if math.isfinite(value) else int(math.copysign(limit, value))
    return max(-limit, min(whole, limit - 1))


def _every_half(make: Maker) -> Sequence[int]:
    return [signed(make.recipe.salt * MOST_CALLS + number, 16) for number in range(MOST_CALLS)]


def _around_halves(make: Maker) -> Sequence[int]:
    """Floats at, beside and half-way between values of float16, and some of every exponent."""
    chooser, sign = make.random, make.random.getrandbits(1) << 31
    exponent = make.recipe.salt % 256
    near = [_widened(chooser.getrandbits(15)) + step for step in (0, 1, 0xFFF, 0x1000, 0x1001, 0x1FFF) * 6]
    fractions = [0, 1, 0x7FFFFF, 0x7FF000, 0x7FEFFF, *(1 << bit for bit in range(12, 23))]
    fractions += [chooser.getrandbits(23) for _ in range(MOST_CALLS - len(near) - len(fractions))]
    return [signed(sign | bits) for bits in (*near, *(exponent << 23 | fraction for fraction in fractions))]


def _around_ties(size: int) -> Callable[[Maker], Sequence[int]]:
    def drawn(make: Maker) -> Sequence[int]:
        """Beside a power of two, and beside whole numbers and ties below it. Some are infinite or not numbers."""
        chooser, power = make.random, 2.0 ** (make.recipe.salt % (size + 6) - 3)
        wholes = [float(chooser.randrange(int(power) + 1)) for _ in range(4)]
        values = [power, math.inf, 0.0, *wholes[:2], *(whole + 0.5 for whole in wholes), chooser.random() * power]
        near = [_bits(sign * value, size) + step for value in values for sign in (1, -1) for step in (-1, 0, 1)]
        return [signed(bits, size) for bits in (*near, *(chooser.getrandbits(size) for _ in range(4)))]

    return drawn


class _Function(Stub):
    """One case makes many calls. `result_size` is that of a result in floating point, of which any NaN will do."""

    lengths = range(1)

    def __init__(
        self,
        name: str,
        values: Callable[[Maker], Sequence[int]],
        function: Callable[[int], int],
        result_size: int = 0,
    ) -> None:
        self.name, self._values, self._function, self._result_size = name, values, function, result_size

    def own_recipes(self) -> list[Recipe]:
        return [Recipe(0, ALIGNED, "random", ())] * ((1 << 16) // MOST_CALLS)

    def inputs(self, make: Maker) -> list[Arguments]:
        return [(value,) for value in self._values(make)]

    def model(self, bits: int) -> int:
        return self._function(bits)

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        size = self._result_size
        for number, (right, given) in enumerate(zip(expected.values, got.values, strict=True)) if size else ():
            if math.isnan(_value(right, size)) and math.isnan(_value(given, size)) and self._is_whole(given):
                expected.values[number] = given

    def _is_whole(self, result: int) -> bool:
        return result == signed(result, self._result_size)


class HalfToFloatStub(_Function):
    switch = ""
    signature = Signature(Int("half"), returns=Long)
    convention = Convention("a0", result="fa0")

    def __init__(self) -> None:
        super().__init__("hf2f", _every_half, lambda half: _BOX | _widened(half), 32)

    def _is_whole(self, result: int) -> bool:
        return result & _BOX == _BOX


class FloatToHalfStub(_Function):
    switch = ""
    signature = Signature(Long("boxed"), returns=Int)
    convention = Convention("fa0")

    def __init__(self) -> None:
        super().__init__("f2hf", lambda make: [_BOX | bits for bits in _around_halves(make)], _narrowed, 16)


class InlinedFunction(_Function, Inlined):
    def calling(self, method: Method, body: str, kind: type[Int] = Int) -> "InlinedFunction":
        self.method, self.body, self.signature = method, f"return {body};", Signature(kind("bits"), returns=kind)
        return self


INTRINSICS = [
    HalfToFloatStub(),
    FloatToHalfStub(),
    InlinedFunction("float16ToFloat", _every_half, _widened, 32).calling(
        Method("java.lang.Float", "float16ToFloat", "short", "float"), "Float.floatToRawIntBits(target((short) bits))"
    ),
    InlinedFunction("floatToFloat16", _around_halves, _narrowed, 16).calling(
        Method("java.lang.Float", "floatToFloat16", "float", "short"), "target(Float.intBitsToFloat(bits))"
    ),
    InlinedFunction("roundF", _around_ties(32), lambda bits: _rounded(bits, 32)).calling(
        Method("java.lang.Math", "round", "float"), "target(Float.intBitsToFloat(bits))"
    ),
    InlinedFunction("roundD", _around_ties(64), lambda bits: _rounded(bits, 64)).calling(
        Method("java.lang.Math", "round", "double", "long"), "target(Double.longBitsToDouble(bits))", Long
    ),
]
