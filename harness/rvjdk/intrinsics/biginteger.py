"""BigInteger. A number is an int[] with its most significant int first; the stubs work on words of 64 bits."""

import array
import itertools
import math
import operator
import random
from collections.abc import Iterator, Sequence
from typing import Any

from Crypto.Util.number import getPrime

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Defect,
    Int,
    Long,
    Maker,
    Observed,
    Signature,
    Storage,
    Stub,
)
from rvjdk.intrinsics.kit import modelling
from rvjdk.intrinsics.kit.case import Case

_INT_ONES, _WORD_ONES, _TWO_WORDS = (1 << 32) - 1, (1 << 64) - 1, 1 << 128
_MOST_INTS = 512
# From these lengths on, multiply() and square() split their operands. Only modPow, whose lengths are even, goes on.
_KARATSUBA, _KARATSUBA_SQUARE = 80, 128
_CLASS = "java.math.BigInteger"

_RANDOM, _ONES_AND_ZEROS, _EXTREME = _WORDS = ("random words", "ints of all ones and zeros", "extreme words")
_EXTREME_WORDS = (0, 0, 1, 2, _INT_ONES, 1 << 32, (1 << 63) - 1, 1 << 63, _INT_ONES << 32, _WORD_ONES - 1)
_BESIDE, _UNREDUCED, _SHORT_MODULUS = "operands beside the modulus", "unreduced operands", "short modulus"
_QUOTIENT, _RESULT = "quotient of extreme words", "result of extreme words"
_SEPARATE, _FROM_INDEX_1, _IN_PLACE = "to index 0", "to index 1", "in place"

_LOSES_CARRY = "loses a carry that passes through a word of all ones"
_SEEMS_POSITIVE = "negative int result compares as positive"

LOST_CARRY = Defect(
    name="montgomery-lost-carry",
    title="wrong modPow for operands with words of all ones",
    symptoms={
        "stubs": f"wrong-result: {_LOSES_CARRY}",
        "api": f"wrong-result: ({_LOSES_CARRY}|wrong result on all-0xFF data)",
    },
    explanation="MacroAssembler::cadc misses the carry out when its first addend is all ones and there is a carry in, "
    "and the final subtraction repeats the mistake. BigInteger.modPow is then wrong for some operands with words of "
    "all ones, such as (n - 1)^3 modulo n = 2^256 - 1.",
)
SIGN_EXTENSION = Defect(
    name="muladd-sign-extension",
    title="int result is not sign-extended (JDK-8396910)",
    symptoms={"stubs": "abi: int result is zero-extended", "api": f"wrong-result: {_SEEMS_POSITIVE}"},
    explanation="The stub returns its carry zero-extended, while C2 takes every int in a register to be sign-extended. "
    "Compiled code that compares a carry of 2^31 or more goes wrong. BigInteger's own callers mask it first.",
)


def _number(ints: bytes | bytearray | memoryview) -> int:
    swapped = array.array("I", bytes(ints))
    swapped.byteswap()
    return int.from_bytes(swapped)


def _ints(number: int, count: int) -> bytes:
    swapped = array.array("I", number.to_bytes(4 * count))
    swapped.byteswap()
    return swapped.tobytes()


def _store(number: int, ints: memoryview) -> None:
    if ints:
        ints.cast("B")[:] = _ints(number, len(ints))


def _drawn(chooser: random.Random, count: int, kind: str) -> int:
    """A number of `count` ints."""
    if kind == _RANDOM:
        return chooser.getrandbits(32 * count)
    if kind == _ONES_AND_ZEROS:
        return _number(array.array("I", chooser.choices((0, _INT_ONES, _INT_ONES), k=count)).tobytes())
    choices = (*_EXTREME_WORDS, *[_WORD_ONES] * chooser.choice((1, 4, 12)), chooser.getrandbits(64))
    words = array.array("Q", chooser.choices(choices, k=(count + 1) // 2))
    return int.from_bytes(words, "little") % (1 << 32 * count)


def _operand(make: Maker, count: int) -> int:
    if make.recipe.pattern != "random":
        return _number(make.content(4 * count))
    return _drawn(make.random, count, next((tag for tag in _WORDS if tag in make.recipe.tags), _RANDOM))


def _java(method: str, types: str, call: str) -> str:
    classes = ", ".join(f"{name}.class" for name in types.split())
    return f'static final MethodHandle METHOD = method("{_CLASS}", "{method}", {classes});\nstatic {call}'


def _use(algorithm: str, numbers: Sequence[int], answer: int, what: str, *, all_ones: bool = False) -> ApiCase:
    """A case for Numbers.java."""

    def as_java(number: int) -> bytes:
        return number.to_bytes(max(number, ~number).bit_length() // 8 + 1, signed=True)

    given = b"".join(len(data).to_bytes(4) + data for data in map(as_java, numbers))
    label = f"{algorithm}, {what}"
    return ApiCase(
        "numbers", algorithm, given, as_java(answer), all_ones=all_ones, in_every_tier=False, own_label=label
    )


def _with_bits(chooser: random.Random, bits: int) -> int:
    return chooser.getrandbits(bits) | 1 << bits - 1 | 1


def _powers(chooser: random.Random) -> Iterator[ApiCase]:
    """The exponents are short, because all but the stub's own caller is interpreted."""
    for bits, exponent_bits in ((40, 64), (160, 30), (521, 12), (1024, 5)):
        base, exponent, modulus = (_with_bits(chooser, size) for size in (bits + 9, exponent_bits, bits))
        yield _use("modPow", (base, exponent, modulus), pow(base, exponent, modulus), f"{bits} bits")
    ones = (1 << 256) - 1
    yield _use("modPow", (ones - 1, 3, ones), ones - 1, "(n - 1)^3 modulo n = 2^256 - 1", all_ones=True)


class MultiplyToLen(Stub):
    name = "multiplyToLen"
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
    lengths = range(8, 4 * _MOST_INTS + 1, 4)
    budget = Budget(2000, short=72, audited=16)
    axes = (_WORDS, ("y as long as it can be", "x shorter", "y shorter", "y is x"))
    java = _java(
        "implMultiplyToLen",
        "int[] int int[] int int[]",
        """void call(int[] x, int xlen, int[] y, int ylen, int[] z, int zlen) throws Throwable {
            int[] product = (int[]) METHOD.invokeExact(x, xlen, y, ylen, z);
            System.arraycopy(product, 0, z, 0, zlen);
        }""",
    )
    callers = (f"{_CLASS}::multiplyToLen",)

    def inputs(self, make: Maker) -> Arguments:
        xlen = ylen = make.length // 4
        if make.has("x shorter"):
            xlen = make.random.randint(2, min(ylen, _KARATSUBA - 1))
        elif make.has("y shorter"):
            ylen = make.random.randint(2, min(xlen, _KARATSUBA - 1))
        elif xlen % 2:
            ylen = min(xlen, _KARATSUBA - 1)
        x = make.argument("x", Storage.ARRAY, _ints(_operand(make, xlen), xlen))
        y = x if make.has("y is x") else _ints(_operand(make, ylen), ylen)
        return x, xlen, y, ylen, None, xlen + ylen

    def model(self, x: memoryview, xlen: int, y: memoryview, ylen: int, z: memoryview, zlen: int) -> None:
        _store(_number(x) * _number(y), z)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for x_bits, y_bits in ((33, 64), (65, 96), (521, 255), (2048, 2048), (70, 16384), (2600, 2700)):
            x, y = _with_bits(chooser, x_bits), -_with_bits(chooser, y_bits)
            yield _use("multiply", (x, y), x * y, f"{x_bits} by {y_bits} bits")
        ones = (1 << 1056) - 1
        yield _use("multiply", (ones, ones), ones * ones, "1056 bits of all ones", all_ones=True)
        yield from _powers(chooser)


class SquareToLen(Stub):
    name = "squareToLen"
    switch = "UseSquareToLenIntrinsic"
    signature = Signature(
        Array("x", "int", "len", secret=True),
        Int("len", values=range(1, 1 << 26)),
        Array("z", "int", "zlen", output=True, secret=True),
        Int("zlen"),
    )
    lengths = range(4, 4 * _MOST_INTS + 1, 4)
    budget = Budget(1200, short=64, audited=16)
    axes = (_WORDS,)
    java = _java(
        "implSquareToLen",
        "int[] int int[] int",
        """void call(int[] x, int len, int[] z, int zlen) throws Throwable {
            int[] square = (int[]) METHOD.invokeExact(x, len, z, zlen);
            System.arraycopy(square, 0, z, 0, zlen);
        }""",
    )
    callers = (f"{_CLASS}::squareToLen",)

    def inputs(self, make: Maker) -> Arguments:
        count = make.length // 4
        if count >= _KARATSUBA_SQUARE:
            count -= count % 2
        return _ints(_operand(make, count), count), count, None, 2 * count

    def model(self, x: memoryview, length: int, z: memoryview, zlen: int) -> None:
        _store(_number(x) ** 2, z)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from _squares(chooser, (32, 33, 96, 521, 4064, 4200))
        yield from _powers(chooser)


def _squares(chooser: random.Random, sizes: Sequence[int]) -> Iterator[ApiCase]:
    for bits in sizes:
        x = _with_bits(chooser, bits)
        yield _use("square", (x,), x * x, f"{bits} bits")
    ones = (1 << 672) - 1
    yield _use("square", (ones,), ones * ones, "672 bits of all ones", all_ones=True)


class MulAdd(Stub):
    """Adds input * k to the `len` ints of the output that end at `offset`, and returns the carry."""

    name = "mulAdd"
    switch = "UseMulAddIntrinsic"
    signature = Signature(
        Array("output", "int", "offset", output=True, secret=True),
        Array("input", "int", "len + len % 2 or 1", secret=True),
        Int("offset", values=range(1, 1 << 27)),
        Int("len", values=range(1 << 26)),
        Int("k", secret=True),
        returns=Int,
    )
    lengths = range(0, 4 * _MOST_INTS + 1, 4)
    budget = Budget(1500, short=80)
    axes = (_WORDS,)
    # Java counts the offset from the array's end, and C2 turns it round. The comparison sees the whole register.
    java = _java(
        "implMulAdd",
        "int[] int[] int int int",
        """int call(int[] output, int[] input, int offset, int len, int k) throws Throwable {
            int carry = (int) METHOD.invokeExact(output, input, output.length - offset, len, k);
            return carry < 0 ? carry : carry & Integer.MAX_VALUE;
        }""",
    )
    callers = (f"{_CLASS}::mulAdd",)
    defects = (SIGN_EXTENSION,)

    def inputs(self, make: Maker) -> Arguments:
        """Callers leave room for the carry. Only squaring passes 0 or an odd length, and its input goes on."""
        count = make.length // 4
        offset = count + make.random.choice((1, 2, make.random.randint(1, count + 1)))
        spare = 1 if count % 2 or not count else 0
        output, given = _ints(_operand(make, offset), offset), _ints(_operand(make, count), count)
        return output, given + make.random.randbytes(4 * spare), offset, count, _operand(make, 1)

    def model(self, output: memoryview, given: memoryview, offset: int, length: int, k: int) -> int:
        part = output[offset - length :]
        carry, low = divmod(_number(part) + _number(given[:length]) * (k & _INT_ONES), 1 << 32 * length)
        _store(low, part)
        return carry

    def diagnose(self, case: Case, got: Observed) -> str | None:
        right = modelling.expected(self, case)
        is_masked = got.values == [value % (1 << 31) for value in right.values]
        return _SEEMS_POSITIVE if is_masked and got.memory == right.memory else None

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from _squares(chooser, (32, 96, 1056))
        yield from _powers(chooser)


def _negated_inverse(odd: int, bits: int) -> int:
    """Modulo 2^bits. Newton's method is a hundred times as fast as `pow` here."""
    inverse, known = 1, 1
    while known < bits:
        known = min(2 * known, bits)
        mask = (1 << known) - 1
        inverse = inverse * (2 + (odd & mask) * inverse) & mask
    return inverse


class _Montgomery(Stub):
    """The product is a * b / R modulo n, where R is 2^(32 len). `inv` is -1/n modulo 2^64."""

    lengths = range(8, 4 * _MOST_INTS + 1, 8)
    budget = Budget(600, rare=150, short=96, java=18)
    axes = ((*_WORDS, _UNREDUCED, _SHORT_MODULUS, _BESIDE, _QUOTIENT, _RESULT),)
    rare_tags = (_ONES_AND_ZEROS, _EXTREME, _BESIDE, _QUOTIENT, _RESULT)
    defects = (LOST_CARRY,)
    _factors: tuple[str, ...]

    def __init__(self) -> None:
        self.switch = f"Use{self.name[0].upper()}{self.name[1:]}Intrinsic"
        self.signature = Signature(
            *(Array(name, "int", "len", secret=True) for name in (*self._factors, "n")),
            Int("len", values=range(2, _MOST_INTS + 1, 2)),
            Long("inv", secret=True),
            Array("product", "int", "len", output=True, secret=True),
        )
        arrays = (*self._factors, "n")
        # The Java fallback returns a longer array of its own.
        self.java = _java(
            f"impl{self.name[0].upper()}{self.name[1:]}",
            "int[] " * len(arrays) + "int long int[]",
            f"""void call(int[] {", int[] ".join(arrays)}, int len, long inv, int[] product) throws Throwable {{
                int[] result = (int[]) METHOD.invokeExact({", ".join(arrays)}, len, inv, product);
                System.arraycopy(result, 0, product, 0, len);
            }}""",
        )
        self.callers = (f"{_CLASS}::{self.name}",)

    def inputs(self, make: Maker) -> Arguments:
        count, aim = make.length // 4, self._plain
        if make.recipe.pattern == "random" and (make.has(_QUOTIENT) or make.has(_RESULT)):
            aim = self._with_extreme_quotient if make.has(_QUOTIENT) else self._with_extreme_result
        factors, n = aim(make, count)
        return *(_ints(number, count) for number in (*factors, n)), count, _negated_inverse(n, 64), None

    def _plain(self, make: Maker, count: int) -> tuple[list[int], int]:
        chooser, radix = make.random, 1 << 32 * count
        if make.has(_BESIDE):
            n = chooser.choice((radix - chooser.randint(1, 64), _drawn(chooser, count, chooser.choice(_WORDS))))
        else:
            n = _operand(make, count)
        # Its first int may be padding, and its second then has at least one bit.
        if make.has(_SHORT_MODULUS):
            n = (n | radix >> 1) >> chooser.randint(1, 63)
        elif n < radix >> 64 or n < 2:
            n |= radix >> 1
        n = max(n | 1, 3)
        if make.has(_BESIDE):
            return [min(n + chooser.choice((-3, -2, -1, -1, 0, 1)), radix - 1) for _ in self._factors], n
        # A stub gets its own results back, which grow no further than this. Upstream's test passes such operands too.
        limit = radix if 4 * n > radix else 2 * n
        if make.has(_UNREDUCED):
            return [n + _operand(make, count) % (limit - n) for _ in self._factors], n
        return [_operand(make, count) % (n if make.has(_RANDOM) else limit) for _ in self._factors], n

    def _with_extreme_quotient(self, make: Maker, count: int) -> tuple[list[int], int]:
        """Solves a * b + quotient * n = 0 modulo R for n."""
        chooser, bits = make.random, 32 * count
        while True:
            factors = [_drawn(chooser, count, chooser.choice(_WORDS)) | 1 for _ in self._factors]
            n = factors[0] * factors[-1] * _negated_inverse(_drawn(chooser, count, _EXTREME) | 1, bits) % (1 << bits)
            if n >> bits - 2:
                return factors, n

    def _with_extreme_result(self, make: Maker, count: int) -> tuple[list[int], int]:
        """With n = a * b - result * R, the sum is result + n, so the final subtraction borrows through many words."""
        chooser, radix = make.random, 1 << 32 * count
        while True:
            result = _drawn(chooser, count, _EXTREME) | radix >> 1
            if len(self._factors) == 1:
                factors = [math.isqrt(result * radix) + 1]
            else:
                a = chooser.randrange(result, radix)
                factors = [a, result * radix // a + 1]
            n = factors[0] * factors[-1] - result * radix
            if n % 2 and radix // 4 < n < radix and max(factors) < radix:
                return factors, n

    def is_legal(self, *arguments: Any) -> bool:
        *factors, n = map(_number, arguments[:-3])
        count, inverse = arguments[-3:-1]
        is_modulus = n >= 3 and n >> 32 * (count - 2) > 0 and (n * inverse + 1) & _WORD_ONES == 0
        return is_modulus and (4 * n > 1 << 32 * count or max(factors) < 2 * n)

    def model(self, *arguments: memoryview) -> None:
        """It subtracts n only if the sum does not fit, as HotSpot's stubs do. That saves a closer look at them."""
        *factors, n = map(_number, arguments[:-3])
        bits, product = 32 * len(arguments[-1]), factors[0] * factors[-1]
        mask = (1 << bits) - 1
        total = product + ((product & mask) * _negated_inverse(n, bits) & mask) * n >> bits
        _store(total - n if total >> bits else total, arguments[-1])

    def allow(self, expected: Observed, got: Observed) -> None:
        """modPow reduces at its end. Before that the Java fallback may square the product, and subtract n in a loop."""
        n, right, given = map(_number, (expected.memory["n"], expected.memory["product"], got.memory["product"]))
        subtractions = (given * given >> 8 * len(got.memory["product"])) // n
        if (given - right) % n == 0 and subtractions < 1 << 16:
            expected.memory["product"] = got.memory["product"]

    def diagnose(self, case: Case, got: Observed) -> str | None:
        before = case.memory()
        *factors, n = (_words(before[name]) for name in (*self._factors, "n"))
        return _LOSES_CARRY if _words(got.memory["product"]) == _with_lost_carries(factors, n) else None


def _words(ints: bytearray) -> list[int]:
    """The least significant first."""
    return list(array.array("Q", _number(ints).to_bytes(len(ints), "little")))


def _with_lost_carries(factors: list[list[int]], n: list[int]) -> list[int]:
    """Montgomery's product column by column, where no carry gets through a word of all ones."""
    size, inverse = len(n), _negated_inverse(n[0], 64)
    a, b = factors[0], factors[-1]
    total, quotient, result = 0, list[int](), []
    for column in range(2 * size):
        first, end = max(column - size + 1, 0), min(column + 1, size)
        products = list(map(operator.mul, a[first:end], reversed(b[first:end])))
        reductions = list(map(operator.mul, quotient[first:], reversed(n[first:end])))
        total = _accumulated(total, _in_order(products, reductions, is_square=len(factors) == 1))
        if column < size:
            quotient.append(total * inverse & _WORD_ONES)
            total = _accumulated(total, [quotient[-1] * n[0]])
        else:
            result.append(total & _WORD_ONES)
        total >>= 64
    while total:
        carry = 1
        for at, word in enumerate(n):
            carry, result[at] = divmod((result[at] + carry & _WORD_ONES) + (word ^ _WORD_ONES), 1 << 64)
        total += carry - 1
    return result


def _in_order(products: list[int], reductions: list[int], *, is_square: bool) -> list[int]:
    """Which carries are lost depends on the order in which a column is added up."""
    if not is_square:
        return [*itertools.chain(*zip(products, reductions, strict=False)), *products[len(reductions) :]]
    half = len(products) // 2
    terms = list(itertools.chain(*zip(products[:half], products, reductions, strict=False)))
    if len(products) % 2:
        terms.insert(len(terms) - 1, products[half])
    return terms + reductions[half:]


def _accumulated(total: int, terms: list[int]) -> int:
    for term in terms:
        if (total & _TWO_WORDS - 1) + (term & _WORD_ONES) >= _TWO_WORDS:
            total -= _TWO_WORDS
        total += term
    return total


def _rsa_encryption(chooser: random.Random, bits: int) -> ApiCase:
    n, message = _with_bits(chooser, bits), chooser.getrandbits(bits - 1)
    return _use("RSA encryption", (message, n, 65537), pow(message, 65537, n), f"{bits} bits")


def _rsa_decryption(chooser: random.Random, bits: int) -> ApiCase:
    e, p, q = 65537, 1, 1
    while (p * q).bit_length() < bits or (p - 1) * (q - 1) % e == 0:
        p, q = (getPrime(bits // 2, chooser.randbytes) for _ in range(2))
    d, message = pow(e, -1, (p - 1) * (q - 1)), chooser.randrange(p * q)
    key = (p * q, e, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
    return _use("RSA decryption", (pow(message, e, p * q), *key), message, f"{bits} bits")


def _key_agreement(chooser: random.Random, secret_bits: int) -> ApiCase:
    p, own = getPrime(512, chooser.randbytes), _with_bits(chooser, secret_bits)
    other = pow(2, _with_bits(chooser, 160), p)
    return _use("DH", (own, other, p, 2), pow(other, own, p), "512 bits")


class MontgomeryMultiply(_Montgomery):
    name = "montgomeryMultiply"
    _factors = ("a", "b")

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from _powers(chooser)
        yield from (_rsa_encryption(chooser, 1024), _rsa_decryption(chooser, 512), _key_agreement(chooser, 64))


class MontgomerySquare(_Montgomery):
    name = "montgomerySquare"
    _factors = ("a",)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from _powers(chooser)
        yield from (_rsa_encryption(chooser, 2048), _rsa_decryption(chooser, 512), _key_agreement(chooser, 160))


class _ShiftWorker(Stub):
    """Each of `numIter` new ints, from `newIdx` on, is made of two neighbours among the old ones."""

    switch = ""
    # Squaring in Java shifts its whole result.
    lengths = range(4, 8 * _MOST_INTS + 1, 4)
    budget = Budget(1500, short=160)
    axes = ((_SEPARATE, _FROM_INDEX_1, _IN_PLACE), ("random shift", "shift by 1", "shift by 31"))
    inlined_by = ("bigIntegerShift",)
    _is_left: bool

    def __init__(self) -> None:
        side = "Left" if self._is_left else "Right"
        self.name, self.inlined_for = f"bigInteger{side}ShiftWorker", f"shift{side}ImplWorker"
        self.signature = Signature(
            Array("newArr", "int", f"newIdx + numIter{' + 1' if self._is_left else ''}", output=True, secret=True),
            Array("oldArr", "int", "numIter + 1", secret=True),
            Int("newIdx", values=range(2)),
            Int("shiftCount", values=range(1, 32)),
            Int("numIter", values=range(1 << 26)),
        )
        self.java = _java(
            self.inlined_for,
            "int[] int[] int int int",
            """void call(int[] newArr, int[] oldArr, int newIdx, int shiftCount, int numIter) throws Throwable {
                METHOD.invokeExact(newArr, oldArr, newIdx, shiftCount, numIter);
            }""",
        )
        shift = "shiftLeft" if self._is_left else "shiftRightImpl"
        self.callers = (f"{_CLASS}::{shift}", f"{_CLASS}::primitive{side}Shift")

    def _dropped(self, shift: int) -> int:
        """How many low bits of two old ints are left out of the new one."""
        return 32 - shift if self._is_left else shift

    def inputs(self, make: Maker) -> Arguments:
        count, shift = make.length // 4, make.random.randint(1, 31)
        shift = next((fixed for fixed in (1, 31) if make.has(f"shift by {fixed}")), shift)
        old = _operand(make, count)
        if make.has(_IN_PLACE):
            both = make.argument("newArr", Storage.ARRAY, _ints(old, count), writable=True)
            return both, both, 0 if self._is_left else 1, shift, count - 1
        # The caller has filled index 0 exactly if the first old int has bits that go there.
        bit_for_index_0 = 1 << 32 * (count - 1) + self._dropped(shift)
        if make.has(_FROM_INDEX_1):
            return None, _ints(old | bit_for_index_0, count), 1, shift, count - 1
        return None, _ints(old % bit_for_index_0 | bit_for_index_0 >> 1, count), 0, shift, count - 1

    def model(self, new: memoryview, old: memoryview, start: int, shift: int, count: int) -> None:
        _store((_number(old) >> self._dropped(shift)) % (1 << 32 * count), new[start : start + count])

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for bits in (20, 33, 64, 200, 521, 1024, 2049, 4096, 16384):
            x, distance = chooser.choice((1, -1)) * _with_bits(chooser, bits), chooser.randrange(1, min(bits, 100), 2)
            algorithm, shifted = ("shiftLeft", x << distance) if self._is_left else ("shiftRight", x >> distance)
            yield _use(algorithm, (x, distance), shifted, f"{bits} bits by {distance}")
        if self._is_left:
            yield from _squares(chooser, (96, 521))


class LeftShiftWorker(_ShiftWorker):
    _is_left = True

    def allow(self, expected: Observed, got: Observed) -> None:
        """The caller overwrites the last int. In place, it reads that first."""
        if "oldArr" in expected.memory:
            expected.memory["newArr"][-4:] = got.memory["newArr"][-4:]


class RightShiftWorker(_ShiftWorker):
    _is_left = False


INTRINSICS = [
    MultiplyToLen(),
    SquareToLen(),
    MulAdd(),
    MontgomeryMultiply(),
    MontgomerySquare(),
    LeftShiftWorker(),
    RightShiftWorker(),
]
