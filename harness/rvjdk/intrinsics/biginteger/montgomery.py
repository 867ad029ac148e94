"""Montgomery's product and square, on which modPow runs."""

import math
import random
from collections.abc import Iterator
from typing import Any

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Int,
    Long,
    Maker,
    Observed,
    Proof,
    Signature,
    Stub,
    Term,
    Words,
    all_of,
    big_endian,
)
from rvjdk.intrinsics.biginteger.callers import (
    CLASS,
    direct_caller,
    key_agreement,
    powers,
    rsa_decryption,
    rsa_encryption,
)
from rvjdk.intrinsics.biginteger.lost_carry import LOSES_CARRY, LOST_CARRY, with_lost_carries
from rvjdk.intrinsics.biginteger.operands import (
    EXTREME,
    MOST_INTS,
    ONES_AND_ZEROS,
    RANDOM,
    WORD_ONES,
    WORDS,
    drawn,
    ints_of,
    negated_inverse,
    number_of,
    operand,
    store,
    words_of,
)
from rvjdk.intrinsics.kit.case import Case

_BESIDE, _UNREDUCED, _SHORT_MODULUS = "operands beside the modulus", "unreduced operands", "short modulus"
_QUOTIENT, _RESULT = "quotient of extreme words", "result of extreme words"


def _number(ints: Words) -> Term:
    return big_endian(ints).unsigned


def _are_operands(numbers: list[Term], n: Term, radix: int) -> Term:
    return (4 * n > radix) | all_of(number < 2 * n for number in numbers)


class _Montgomery(Stub):
    """The product is a * b / R modulo n, where R is 2^(32 len). `inv` is -1/n modulo 2^64."""

    lengths = range(8, 4 * MOST_INTS + 1, 8)
    budget = Budget(600, rare=150, short=96, java=18)
    axes = ((*WORDS, _UNREDUCED, _SHORT_MODULUS, _BESIDE, _QUOTIENT, _RESULT),)
    rare_tags = (ONES_AND_ZEROS, EXTREME, _BESIDE, _QUOTIENT, _RESULT)
    defects = (LOST_CARRY,)
    variable_time = "its final subtraction runs only if the sum does not fit, as in BigInteger's own Java"
    _factors: tuple[str, ...]

    def __init__(self) -> None:
        self.switch = f"Use{self.name[0].upper()}{self.name[1:]}Intrinsic"
        self.signature = Signature(
            *(Array(name, "int", "len", secret=True) for name in (*self._factors, "n")),
            Int("len", values=range(2, MOST_INTS + 1, 2)),
            Long("inv", secret=True),
            Array("product", "int", "len", output=True, secret=True),
        )
        arrays = (*self._factors, "n")
        # The Java fallback returns a longer array of its own.
        self.java = direct_caller(
            f"impl{self.name[0].upper()}{self.name[1:]}",
            "int[] " * len(arrays) + "int long int[]",
            f"""void call(int[] {", int[] ".join(arrays)}, int len, long inv, int[] product) throws Throwable {{
                int[] result = (int[]) METHOD.invokeExact({", ".join(arrays)}, len, inv, product);
                System.arraycopy(result, 0, product, 0, len);
            }}""",
        )
        self.callers = (f"{CLASS}::{self.name}",)

    def inputs(self, make: Maker) -> Arguments:
        count, aim = make.length // 4, self._plain
        if make.recipe.pattern == "random" and (make.has(_QUOTIENT) or make.has(_RESULT)):
            aim = self._with_extreme_quotient if make.has(_QUOTIENT) else self._with_extreme_result
        factors, n = aim(make, count)
        return *(ints_of(number, count) for number in (*factors, n)), count, negated_inverse(n, 64), None

    def _plain(self, make: Maker, count: int) -> tuple[list[int], int]:
        chooser, radix = make.random, 1 << 32 * count
        if make.has(_BESIDE):
            n = chooser.choice((radix - chooser.randint(1, 64), drawn(chooser, count, chooser.choice(WORDS))))
        else:
            n = operand(make, count)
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
            return [n + operand(make, count) % (limit - n) for _ in self._factors], n
        return [operand(make, count) % (n if make.has(RANDOM) else limit) for _ in self._factors], n

    def _with_extreme_quotient(self, make: Maker, count: int) -> tuple[list[int], int]:
        """Solves a * b + quotient * n = 0 modulo R for n."""
        chooser, bits = make.random, 32 * count
        while True:
            factors = [drawn(chooser, count, chooser.choice(WORDS)) | 1 for _ in self._factors]
            n = factors[0] * factors[-1] * negated_inverse(drawn(chooser, count, EXTREME) | 1, bits) % (1 << bits)
            if n >> bits - 2:
                return factors, n

    def _with_extreme_result(self, make: Maker, count: int) -> tuple[list[int], int]:
        """With n = a * b - result * R, the sum is result + n, so the final subtraction borrows through many words."""
        chooser, radix = make.random, 1 << 32 * count
        while True:
            result = drawn(chooser, count, EXTREME) | radix >> 1
            if len(self._factors) == 1:
                factors = [math.isqrt(result * radix) + 1]
            else:
                a = chooser.randrange(result, radix)
                factors = [a, result * radix // a + 1]
            n = factors[0] * factors[-1] - result * radix
            if n % 2 and radix // 4 < n < radix and max(factors) < radix:
                return factors, n

    def is_legal(self, *arguments: Any) -> bool:
        *factors, n = map(number_of, arguments[:-3])
        count, inverse = arguments[-3:-1]
        is_modulus = n >= 3 and n >> 32 * (count - 2) > 0 and (n * inverse + 1) & WORD_ONES == 0
        return is_modulus and (4 * n > 1 << 32 * count or max(factors) < 2 * n)

    def model(self, *arguments: memoryview) -> None:
        """It subtracts n only if the sum does not fit, as HotSpot's stubs do. That saves a closer look at them."""
        *factors, n = map(number_of, arguments[:-3])
        bits, product = 32 * len(arguments[-1]), factors[0] * factors[-1]
        mask = (1 << bits) - 1
        total = product + ((product & mask) * negated_inverse(n, bits) & mask) * n >> bits
        store(total - n if total >> bits else total, arguments[-1])

    def precondition(self, *arguments: Any) -> list[Term]:
        *factors, n = map(_number, arguments[:-3])
        modulus, count, inverse = arguments[-4:-1]
        return [
            (big_endian(modulus[-2:]) * inverse).equals(-1),
            n >= max(3, 1 << 32 * (count - 2)),
            _are_operands(factors, n, 1 << 32 * count),
        ]

    def spec(self, proof: Proof, *arguments: Any) -> None:
        """The product must be a legal operand in its turn. That is more than `allow` asks."""
        *factors, n = map(_number, arguments[:-3])
        product, radix = arguments[-1], 1 << 32 * len(arguments[-1])
        product[:] = product.got
        proof.require("the product modulo n", ((_number(product) * radix - factors[0] * factors[-1]) % n).equals(0))
        proof.require("the product's size", _are_operands([_number(product)], n, radix))

    def allow(self, expected: Observed, got: Observed) -> None:
        """modPow reduces at its end. Before that the Java fallback may square the product, and subtract n in a loop."""
        n, right, given = map(number_of, (expected.memory["n"], expected.memory["product"], got.memory["product"]))
        subtractions = (given * given >> 8 * len(got.memory["product"])) // n
        if (given - right) % n == 0 and subtractions < 1 << 16:
            expected.memory["product"] = got.memory["product"]

    def diagnose(self, case: Case, got: Observed) -> str | None:
        before = case.memory()
        *factors, n = (words_of(before[name]) for name in (*self._factors, "n"))
        return LOSES_CARRY if words_of(got.memory["product"]) == with_lost_carries(factors, n) else None


class MontgomeryMultiply(_Montgomery):
    name = "montgomeryMultiply"
    _factors = ("a", "b")

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from powers(chooser)
        yield from (rsa_encryption(chooser, 1024), rsa_decryption(chooser, 512), key_agreement(chooser, 64))


class MontgomerySquare(_Montgomery):
    name = "montgomerySquare"
    _factors = ("a",)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield from powers(chooser)
        yield from (rsa_encryption(chooser, 2048), rsa_decryption(chooser, 512), key_agreement(chooser, 160))
