"""The schoolbook products: multiplyToLen, squareToLen and mulAdd."""

import random
from collections.abc import Iterable, Iterator

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Defect,
    Int,
    Maker,
    Observed,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Words,
    big_endian,
    integer,
)
from rvjdk.intrinsics.biginteger.callers import CLASS, api_case, direct_caller, powers, squares, with_bits
from rvjdk.intrinsics.biginteger.odd_ints import excuse_odd_ints
from rvjdk.intrinsics.biginteger.operands import (
    INT_ONES,
    MOST_INTS,
    NO_PROMISE,
    WORDS,
    ints_of,
    number_of,
    operand,
    store,
)
from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Case

# From these lengths on, multiply() and square() split their operands. Only modPow, whose lengths are even, goes on.
_KARATSUBA, _KARATSUBA_SQUARE = 80, 128
_SEEMS_POSITIVE = "negative int result compares as positive"

SIGN_EXTENSION = Defect(
    name="muladd-sign-extension",
    title="int result is not sign-extended (JDK-8396910)",
    symptoms={"stubs": "abi: int result is zero-extended", "api": f"wrong-result: {_SEEMS_POSITIVE}"},
    explanation="The stub returns its carry zero-extended, while C2 takes every int in a register to be sign-extended. "
    "Compiled code that compares a carry of 2^31 or more goes wrong. BigInteger's own callers mask it first.",
)


def _value(ints: Iterable[Term]) -> Term:
    parts = list(ints)
    return big_endian(parts).unsigned if parts else integer(0)


class MultiplyToLen(Stub):
    name = "multiplyToLen"
    variable_time = NO_PROMISE
    switch = "UseMultiplyToLenIntrinsic"
    # Only JDK 21 passes zlen. The api suite catches a later stub that relies on it.
    signature = Signature(
        Array("x", "int", "xlen", secret=True),
        Int("xlen", values=range(2, 1 << 26)),
        Array("y", "int", "ylen", secret=True),
        Int("ylen", values=range(2, 1 << 26)),
        Array("z", "int", "xlen + ylen", output=True, secret=True),
        Int("zlen"),
    )
    lengths = range(8, 4 * MOST_INTS + 1, 4)
    budget = Budget(2000, short=72, audited=16)
    concrete = ("zlen",)
    axes = (WORDS, ("y as long as it can be", "x shorter", "y shorter", "y is x"))
    java = direct_caller(
        "implMultiplyToLen",
        "int[] int int[] int int[]",
        """void call(int[] x, int xlen, int[] y, int ylen, int[] z, int zlen) throws Throwable {
            int[] product = (int[]) METHOD.invokeExact(x, xlen, y, ylen, z);
            System.arraycopy(product, 0, z, 0, zlen);
        }""",
    )
    callers = (f"{CLASS}::multiplyToLen",)
    unreachable = excuse_odd_ints("lwu t3,0(a2); j 0x0", y="a2", z="a4")

    def inputs(self, make: Maker) -> Arguments:
        xlen = ylen = make.length // 4
        if make.has("x shorter"):
            xlen = make.random.randint(2, min(ylen, _KARATSUBA - 1))
        elif make.has("y shorter"):
            ylen = make.random.randint(2, min(xlen, _KARATSUBA - 1))
        elif xlen % 2:
            ylen = min(xlen, _KARATSUBA - 1)
        x = make.argument("x", Storage.ARRAY, ints_of(operand(make, xlen), xlen))
        y = x if make.has("y is x") else ints_of(operand(make, ylen), ylen)
        return x, xlen, y, ylen, None, xlen + ylen

    def model(self, x: memoryview, xlen: int, y: memoryview, ylen: int, z: memoryview, zlen: int) -> None:
        store(number_of(x) * number_of(y), z)

    def spec(self, proof: Proof, x: Words, xlen: int, y: Words, ylen: int, z: Words, zlen: int) -> None:
        product = _value(x) * _value(y)
        z[:] = z.got
        proof.require("the product in z", _value(z).equals(product))

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for x_bits, y_bits in ((33, 64), (65, 96), (521, 255), (2048, 2048), (70, 16384), (2600, 2700)):
            x, y = with_bits(chooser, x_bits), -with_bits(chooser, y_bits)
            yield api_case("multiply", (x, y), x * y, f"{x_bits} by {y_bits} bits")
        ones = (1 << 1056) - 1
        yield api_case("multiply", (ones, ones), ones * ones, "1056 bits of all ones", all_ones=True)
        yield from powers(chooser)


class SquareToLen(Stub):
    name = "squareToLen"
    variable_time = NO_PROMISE
    switch = "UseSquareToLenIntrinsic"
    signature = Signature(
        Array("x", "int", "len", secret=True),
        Int("len", values=range(1, 1 << 26)),
        Array("z", "int", "zlen", output=True, secret=True),
        Int("zlen", values=range(2, 1 << 27, 2)),
    )
    lengths = range(4, 4 * MOST_INTS + 1, 4)
    budget = Budget(1200, short=64, audited=16)
    axes = (WORDS,)
    java = direct_caller(
        "implSquareToLen",
        "int[] int int[] int",
        """void call(int[] x, int len, int[] z, int zlen) throws Throwable {
            int[] square = (int[]) METHOD.invokeExact(x, len, z, zlen);
            System.arraycopy(square, 0, z, 0, zlen);
        }""",
    )
    callers = (f"{CLASS}::squareToLen",)
    unreachable = excuse_odd_ints("lwu t3,0(a4); j 0x0; lwu a3,0(a0); j 0x0", y="a4", z="a2")

    def inputs(self, make: Maker) -> Arguments:
        count = make.length // 4
        if count >= _KARATSUBA_SQUARE:
            count -= count % 2
        return ints_of(operand(make, count), count), count, None, 2 * count

    def model(self, x: memoryview, length: int, z: memoryview, zlen: int) -> None:
        store(number_of(x) ** 2, z)

    def spec(self, proof: Proof, x: Words, length: int, z: Words, zlen: int) -> None:
        square = _value(x) * _value(x)
        z[:] = z.got
        proof.require("the square in z", _value(z).equals(square))

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from squares(chooser, (32, 33, 96, 521, 4064, 4200))
        yield from powers(chooser)


class MulAdd(Stub):
    """Adds input * k to the `len` ints of the output that end at `offset`, and returns the carry."""

    name = "mulAdd"
    variable_time = NO_PROMISE
    switch = "UseMulAddIntrinsic"
    signature = Signature(
        Array("output", "int", "offset", output=True, secret=True, writes=("offset - len", "offset")),
        Array("input", "int", "len + len % 2 or 1", secret=True),
        Int("offset", values=range(1, 1 << 27)),
        Int("len", values=range(1 << 26)),
        Int("k", secret=True),
        returns=Int,
    )
    lengths = range(0, 4 * MOST_INTS + 1, 4)
    budget = Budget(1500, short=80)
    axes = (WORDS,)
    # Java counts the offset from the array's end, and C2 turns it round. The comparison sees the whole register.
    java = direct_caller(
        "implMulAdd",
        "int[] int[] int int int",
        """int call(int[] output, int[] input, int offset, int len, int k) throws Throwable {
            int carry = (int) METHOD.invokeExact(output, input, output.length - offset, len, k);
            return carry < 0 ? carry : carry & Integer.MAX_VALUE;
        }""",
    )
    callers = (f"{CLASS}::mulAdd",)
    defects = (SIGN_EXTENSION,)

    def inputs(self, make: Maker) -> Arguments:
        """Callers leave room for the carry. Only squaring passes 0 or an odd length, and its input goes on."""
        count = make.length // 4
        offset = count + make.random.choice((1, 2, make.random.randint(1, count + 1)))
        spare = 1 if count % 2 or not count else 0
        output, given = ints_of(operand(make, offset), offset), ints_of(operand(make, count), count)
        return output, given + make.random.randbytes(4 * spare), offset, count, operand(make, 1)

    def model(self, output: memoryview, given: memoryview, offset: int, length: int, k: int) -> int:
        part = output[offset - length :]
        carry, low = divmod(number_of(part) + number_of(given[:length]) * (k & INT_ONES), 1 << 32 * length)
        store(low, part)
        return carry

    def spec(self, proof: Proof, output: Words, given: Words, offset: int, length: int, k: Term) -> Term:
        assert proof.result is not None
        part = slice(offset - length, offset)
        total = _value(output[part]) + _value(given[:length]) * k.unsigned
        output[part] = output.got[part]
        proof.require("the sum in the carry and the output", _value([proof.result, *output[part]]).equals(total))
        return proof.result

    def diagnose(self, case: Case, got: Observed) -> str | None:
        right = oracle.expected(self, case)
        is_masked = got.values == [value % (1 << 31) for value in right.values]
        return _SEEMS_POSITIVE if is_masked and got.memory == right.memory else None

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from squares(chooser, (32, 96, 1056))
        yield from powers(chooser)
