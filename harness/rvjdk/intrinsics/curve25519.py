"""Multiplication and squaring modulo 2^255 - 19, for X25519 and Ed25519. JDK 28 adds them.

A number is five signed limbs of 51 bits. IntegerPolynomial passes an element, or the sum or difference of two, without
reducing it. An element comes from Java or from a stub, so a stub's own results decide how large its operands get.
"""

import math
import random
import struct
from collections.abc import Iterator, Sequence

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Maker,
    Observed,
    Pointer,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Words,
    integer,
)
from rvjdk.intrinsics.kit.case import Case

PRIME = 2**255 - 19
_BITS, _LIMBS = 51, struct.Struct("<5q")
_RADIX, _HALF = 1 << _BITS, 1 << _BITS - 1
# The least and the greatest of each limb in an element that Java makes. It carries towards the nearest multiple, and
# getElement(BigInteger) leaves the top limb as it is.
_JAVAS = (*[(-_HALF, _HALF - 1)] * 4, (-_HALF - 1, _RADIX))
# The sum of two results may go to Java's own mult, since only C2 calls the stubs. Its r[0] is 19 times five high digits
# and four low ones, and one more low one. That must stay in a long, with what reduce() then adds.
LARGEST_LIMB = math.isqrt((2**63 - 78 * _RADIX) // 95 * _RADIX) // 2
"""About 2^52.7."""

_INTPOLY = "sun.security.util.math.intpoly"
_FIELD, _ELEMENT = f"{_INTPOLY}.IntegerPolynomial25519", f"{_INTPOLY}.IntegerPolynomial$MutableElement"
_OPERAND = range(-2 * LARGEST_LIMB, 2 * LARGEST_LIMB + 1)

_IN_PLACE, _BY_ITSELF, _BY_ITSELF_IN_PLACE = "in place", "by itself", "by itself in place"
_EXTREME_LIMBS, _EDGE_LIMBS = "limbs at the ends of their range", "limbs of ones and zeros"
_NEAR_OPERANDS = "operands beside a multiple of the modulus"
_EDGE_RESULT, _NEAR_RESULT = "result of ones and zeros", "result beside the modulus"
OWN_SUMS = "sums of results like the stub's own"
_AIMS = ("plain operands", _EXTREME_LIMBS, _EDGE_LIMBS, _NEAR_OPERANDS, _EDGE_RESULT, _NEAR_RESULT, OWN_SUMS)
# The buffers of the call before such a one, which shows how large the stub leaves its limbs.
_SAMPLE_OPERAND, _SAMPLE = "earlier a", "earlier r"
# How far a sample's limbs lie below 2^51, so that no design's last carries push one over.
_SAMPLE_MARGIN = 1 << 10

Bounds = Sequence[tuple[int, int]]


def number(limbs: Sequence[int]) -> int:
    return sum(limb << _BITS * n for n, limb in enumerate(limbs))


def _sum_of(limbs: Words) -> Term:
    return sum((limb.signed << _BITS * n for n, limb in enumerate(limbs)), integer(0))


def carried(value: int) -> list[int]:
    """Limbs around zero, as Java's reduce() leaves them."""
    middle = number([_HALF] * 5)
    return [((value + middle) % PRIME >> _BITS * n) % _RADIX - _HALF for n in range(5)]


def _sums_of(elements: Bounds) -> Bounds:
    """Of two such elements, and their differences."""
    return [(min(2 * low, low - high), max(2 * high, high - low)) for low, high in elements]


def _is_within(limbs: Sequence[int], bounds: Bounds) -> bool:
    return all(low <= limb <= high for limb, (low, high) in zip(limbs, bounds, strict=True))


def _with_javas(result: Sequence[int]) -> Bounds:
    return [(min(low, limb), max(high, limb)) for limb, (low, high) in zip(result, _JAVAS, strict=True)]


JAVAS_OPERANDS = _sums_of(_JAVAS)


def _square_root(value: int) -> int | None:
    root = pow(value, (PRIME + 3) // 8, PRIME)
    roots = (root, root * pow(2, (PRIME - 1) // 4, PRIME) % PRIME)
    return next((root for root in roots if (root * root - value) % PRIME == 0), None)


def _as_a_sum(chooser: random.Random, value: int) -> list[int]:
    other = chooser.choice([0, chooser.randrange(PRIME)])
    return [first + second for first, second in zip(carried(value - other), carried(other), strict=True)]


def _extreme_limbs(chooser: random.Random, bounds: Bounds) -> list[int]:
    """A column's sum is largest if all have one sign."""
    share_of_high = chooser.choice([0, 0.5, 0.5, 1])
    steps = [chooser.choice([0, 0, 1, chooser.getrandbits(chooser.randrange(1, 48))]) for _ in bounds]
    pairs = zip(bounds, steps, strict=True)
    return [high - step if chooser.random() < share_of_high else low + step for (low, high), step in pairs]


def _edge_limb(chooser: random.Random, low: int, high: int) -> int:
    """Products of these have words of all ones or zeros."""
    power = 1 << chooser.choice([_BITS, _BITS - 1, 32, 26, 25, 13, chooser.randrange(_BITS)])
    size = chooser.choice([0, 1, 1, power, power, power - 1, power + 1, _RADIX - power, chooser.getrandbits(_BITS)])
    return min(max(chooser.choice([1, -1]) * size, low), high)


def _small(chooser: random.Random) -> int:
    """A reduction folds back 19 or 38 times a carry, which may have one bit or a whole word."""
    size = chooser.choice([chooser.randrange(40), chooser.randrange(1 << 11), int(2 ** chooser.uniform(0, 72))])
    return chooser.choice([1, 1, -1]) * size


def _ones_and_zeros(chooser: random.Random) -> int:
    """In signed or unsigned limbs, or in the words that a stub may pack them into."""
    width = chooser.choice([_BITS, _BITS, _BITS, 64, 32])
    ones, half = (1 << width) - 1, 1 << width - 1
    words = [0, 0, ones, ones, 1, ones - 1, half, half - 1]
    return sum(chooser.choice([*words, chooser.getrandbits(width)]) << at for at in range(0, 255, width))


def _operand(make: Maker) -> list[int]:
    chooser = make.random
    if make.has(_EXTREME_LIMBS):
        return _extreme_limbs(chooser, JAVAS_OPERANDS)
    if make.has(_EDGE_LIMBS):
        return [_edge_limb(chooser, *bounds) for bounds in JAVAS_OPERANDS]
    if make.has(_NEAR_OPERANDS):
        # The number itself, with limbs that carry all the way, is beside -p, 0, p or 2p.
        value = chooser.randrange(-1, 3) * PRIME + _small(chooser)
        limbs = [*((value >> _BITS * n) % _RADIX for n in range(4)), value >> 4 * _BITS]
        return limbs if chooser.random() < 0.5 else _as_a_sum(chooser, value)
    return [make.numbers(1, *bounds)[0] for bounds in JAVAS_OPERANDS]


def _factors(chooser: random.Random, result: int, is_square: bool) -> tuple[list[int], list[int]] | None:
    """Operands that look random and have this product. Half of all numbers are no square."""
    b = _square_root(result) if is_square else chooser.randrange(1, PRIME)
    if b is None:
        return None
    limbs = _as_a_sum(chooser, b)
    return limbs if is_square else _as_a_sum(chooser, result * pow(b, -1, PRIME)), limbs


def _aimed_result(make: Maker) -> int:
    """Random operands give such a result once in 2^50 calls."""
    chooser = make.random
    if make.has(OWN_SUMS):
        return number([_RADIX - chooser.randrange(_SAMPLE_MARGIN // 2, _SAMPLE_MARGIN) for _ in range(5)])
    if make.has(_EDGE_RESULT):
        return _ones_and_zeros(chooser)
    # Signed limbs wrap around halfway.
    return chooser.choice([0, 0, 0, 1 << 254, number([_HALF] * 5), -number([_HALF] * 5)]) + _small(chooser)


def _operands(make: Maker, is_square: bool) -> tuple[list[int], list[int]]:
    while any(map(make.has, (_EDGE_RESULT, _NEAR_RESULT, OWN_SUMS))):
        if found := _factors(make.random, _aimed_result(make), is_square):
            return found
    a = _operand(make)
    return a, a if is_square else _operand(make)


def _looser_operands(make: Maker) -> tuple[list[int], list[int]]:
    """Mostly what a stub with unsigned limbs gets back. The rest is for stubs that leave them larger."""
    chooser = make.random
    largest = chooser.choice([_RADIX - _SAMPLE_MARGIN, chooser.randrange(_RADIX, LARGEST_LIMB + 1)])
    bounds = _sums_of(_with_javas([largest] * 5))
    if chooser.random() < 0.25:
        return [chooser.randint(*ends) for ends in bounds], [chooser.randint(*ends) for ends in bounds]
    return _extreme_limbs(chooser, bounds), _extreme_limbs(chooser, bounds)


def is_accepted(right: bytes | bytearray, got: bytes | bytearray) -> bool:
    limbs = _LIMBS.unpack(got)
    return max(map(abs, limbs)) <= LARGEST_LIMB and (number(limbs) - number(_LIMBS.unpack(right))) % PRIME == 0


def _agreement(chooser: random.Random, u: bytes, remark: str = "") -> ApiCase:
    key = chooser.randbytes(32)
    secret = X25519PrivateKey.from_private_bytes(key).exchange(X25519PublicKey.from_public_bytes(u))
    return ApiCase("xdh", "X25519", u, secret, key=key, in_every_tier=False, own_label=f"X25519{remark}")


def _java(method: str, *arrays: str) -> str:
    return f"""
        import {_FIELD};

        static final MethodHandle TARGET =
            method(IntegerPolynomial25519.class.getName(), "{method}", {", ".join("long[].class" for _ in arrays)});

        static void call({", ".join(f"long[] {name}" for name in arrays)}) throws Throwable {{
            TARGET.invokeExact(IntegerPolynomial25519.ONE, {", ".join(arrays)});
        }}
    """


class _Product(Stub):
    switch, since = "UseIntPoly25519Intrinsics", 28
    lengths = range(_LIMBS.size, _LIMBS.size + 1)
    budget = Budget(2000, rare=600, java=16, audited=4)
    rare_tags = (_EDGE_LIMBS, _NEAR_RESULT)
    hot_methods = (
        *(f"{_ELEMENT}::{name}" for name in ("setProduct", "setSquare", "setSum", "setDifference", "setValue")),
        *(f"{_INTPOLY}.IntegerPolynomial::{name}" for name in ("conditionalSwap", "conditionalAssign")),
        *(f"{_FIELD}::{name}" for name in ("mult", "square", "multByInt", "reduce")),
    )

    def inputs(self, make: Maker) -> Arguments | list[Arguments]:
        is_square, is_in_place = self.shared_arrays(make)

        def buffer(name: str, limbs: Sequence[int], *, writable: bool = False) -> Pointer:
            return make.argument(name, Storage.LONGS, _LIMBS.pack(*limbs), writable=writable)

        calls: list[Arguments] = []
        a, b = _operands(make, is_square or make.has(OWN_SUMS))
        if make.has(OWN_SUMS):
            root = buffer(_SAMPLE_OPERAND, a)
            calls.append(self.call_with(root, root, buffer(_SAMPLE, [0] * 5, writable=True)))
            a, b = _looser_operands(make)
        first = buffer("r" if is_in_place else "a", a, writable=is_in_place)
        second = first if is_square else buffer("b", b)
        return [*calls, self.call_with(first, second, first if is_in_place else None)]

    def shared_arrays(self, make: Maker) -> tuple[bool, bool]:
        """Whether b is a, and whether r is."""
        raise NotImplementedError

    def call_with(self, a: Pointer, b: Pointer, r: Pointer | None) -> Arguments:
        raise NotImplementedError

    def is_legal(self, *arrays: memoryview) -> bool:
        """Larger operands come only from a stub that leaves larger limbs than Java."""
        return all(_is_within(operand, JAVAS_OPERANDS) for operand in arrays[:-1])

    def spec(self, proof: Proof, *arrays: Words) -> None:
        """For all operands that any right stub can lead to. A stub that takes only its own is not proved."""
        product, r = _sum_of(arrays[0]) * _sum_of(arrays[-2]), arrays[-1]
        r[:] = r.got
        proof.require("r modulo the prime", ((_sum_of(r) - product) % PRIME).equals(0))
        for place, limb in enumerate(r):
            proof.require(f"the size of r[{place}]", (limb.signed >= -LARGEST_LIMB) & (limb.signed <= LARGEST_LIMB))

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        """Any limbs will do that are right modulo the prime, and that Java can go on with."""
        for name, limbs in got.memory.items():
            if is_accepted(expected.memory[name], limbs):
                expected.memory[name] = limbs
        if _SAMPLE in got.memory and not self._can_get_last_operands(case, got):
            expected.memory["r"] = got.memory["r"]

    def _can_get_last_operands(self, case: Case, got: Observed) -> bool:
        """Whether they are sums of limbs no larger than Java's, or than those that the stub has just given."""
        bounds, before = _sums_of(_with_javas(_LIMBS.unpack(got.memory[_SAMPLE]))), case.memory()
        operands = [pointer.buffer for pointer in case.calls[-1][:-1] if isinstance(pointer, Pointer)]
        return all(_is_within(_LIMBS.unpack(before[name]), bounds) for name in operands)

    def diagnose(self, case: Case, got: Observed) -> str | None:
        """Random limbs are too large as well, so the value must be right."""
        before = case.memory()
        for call in case.calls:
            *operands, result = (pointer.buffer for pointer in call if isinstance(pointer, Pointer))
            a, b = (number(_LIMBS.unpack(before[operands[place]])) for place in (0, -1))
            limbs = _LIMBS.unpack(got.memory[result])
            if (number(limbs) - a * b) % PRIME == 0 and max(map(abs, limbs)) > LARGEST_LIMB:
                return "right modulo p, but with a limb above 2^52.7, which can overflow Java's next product"
        return None


class Mult(_Product):
    """setProduct() passes r as a too, and b may be that same element. No caller passes r as b alone."""

    name = "intpoly_mult_25519"
    signature = Signature(
        Array("a", "long", 5, secret=True, values=_OPERAND),
        Array("b", "long", 5, secret=True, values=_OPERAND),
        Array("r", "long", 5, output=True, secret=True),
    )
    axes = (("separate arrays", _IN_PLACE, _BY_ITSELF, _BY_ITSELF_IN_PLACE), _AIMS)
    java = _java("mult", "a", "b", "r")

    def shared_arrays(self, make: Maker) -> tuple[bool, bool]:
        are_all_one = make.has(_BY_ITSELF_IN_PLACE)
        return are_all_one or make.has(_BY_ITSELF), are_all_one or make.has(_IN_PLACE)

    def call_with(self, a: Pointer, b: Pointer, r: Pointer | None) -> Arguments:
        return a, b, r

    def model(self, a: memoryview, b: memoryview, r: memoryview) -> None:
        r.cast("B")[:] = _LIMBS.pack(*carried(number(a) * number(b)))

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield _agreement(chooser, chooser.randbytes(32))
        key, message = Ed25519PrivateKey.from_private_bytes(chooser.randbytes(32)), chooser.randbytes(100)
        public, label = key.public_key().public_bytes_raw(), "Ed25519, verifying a good signature"
        yield ApiCase(
            "eddsa", "Ed25519", message, b"\1", key=public, aad=key.sign(message), in_every_tier=False, own_label=label
        )


class Square(_Product):
    name = "intpoly_square_25519"
    signature = Signature(
        Array("a", "long", 5, secret=True, values=_OPERAND),
        Array("r", "long", 5, output=True, secret=True),
    )
    axes = (("separate arrays", _IN_PLACE), _AIMS)
    java = _java("square", "a", "r")

    def shared_arrays(self, make: Maker) -> tuple[bool, bool]:
        return True, make.has(_IN_PLACE)

    def call_with(self, a: Pointer, b: Pointer, r: Pointer | None) -> Arguments:
        return a, r

    def model(self, a: memoryview, r: memoryview) -> None:
        r.cast("B")[:] = _LIMBS.pack(*carried(number(a) ** 2))

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        u = number([_HALF] * 4 + [_RADIX - 1]) - number([1] * 4)
        yield _agreement(chooser, u.to_bytes(32, "little"), ", with the largest limbs in u")
        seed, message = chooser.randbytes(32), chooser.randbytes(100)
        signature, label = Ed25519PrivateKey.from_private_bytes(seed).sign(message), "Ed25519, signing"
        yield ApiCase("eddsa-sign", "Ed25519", message, signature, key=seed, in_every_tier=False, own_label=label)


INTRINSICS = [Mult(), Square()]
