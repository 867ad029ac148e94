"""Montgomery multiplication in P-256's field, and the conditional assignment that the elliptic curves share.

A number is five limbs of 52 bits, none negative, since Java reduces every sum and difference before it multiplies.
"""

import random
import struct
from collections.abc import Iterator

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Int,
    Maker,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Words,
    integer,
    ite,
)

PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
_LIMB_BITS, _LIMB_MASK, _LIMBS = 52, (1 << 52) - 1, struct.Struct("<5q")
_R = 1 << 260
_R_INVERSE = pow(_R, -1, PRIME)
# Java's reduce() takes off the prime once for each 2^256, and a caller multiplies by at most 4 before it.
LARGEST = 4 * 2**256 - 1 - 3 * PRIME
_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
_INTPOLY = "sun.security.util.math.intpoly"
_FIELD, _ELEMENT = f"{_INTPOLY}.MontgomeryIntegerPolynomialP256", f"{_INTPOLY}.IntegerPolynomial$MutableElement"
# The first signature costs as much as 45 point multiplications, for a table of the generator's multiples.
_ARITHMETIC = (
    *(f"{_ELEMENT}::{name}" for name in ("setProduct", "setSquare", "setSum", "setDifference", "setValue")),
    f"{_FIELD}::reduce",
)

_INTO, _OUT_OF = "into Montgomery form", "out of Montgomery form"
_USES = ("product", "product in place", "square", "square in place", _INTO, _OUT_OF)
_EDGE_OPERANDS, _NEAR_OPERANDS = "operands of ones and zeros", "operands beside the modulus"
_UNREDUCED = "operands above the modulus"
_EDGE_RESULT, _NEAR_RESULT = "result of ones and zeros", "result beside the modulus"
_EDGE_QUOTIENT = "quotient of ones and zeros"
_AIMS = ("plain operands", _EDGE_OPERANDS, _NEAR_OPERANDS, _UNREDUCED, _EDGE_RESULT, _NEAR_RESULT, _EDGE_QUOTIENT)
_TRIES = 200


def _limbs(value: int) -> bytes:
    return _LIMBS.pack(*(value >> _LIMB_BITS * n & _LIMB_MASK for n in range(5)))


def _number(limbs: memoryview) -> int:
    return sum(limb << _LIMB_BITS * n for n, limb in enumerate(limbs))


def _sum_of(limbs: Words) -> Term:
    return sum((limb.unsigned << _LIMB_BITS * n for n, limb in enumerate(limbs)), integer(0))


def _ones_and_zeros(chooser: random.Random, bits: int) -> int:
    """In limbs, or in the words that a stub may pack them into."""
    width = chooser.choice([_LIMB_BITS, _LIMB_BITS, 64, 32])
    ones = (1 << width) - 1
    words = [0, 0, ones, ones, ones, 1, ones - 1, 1 << width - 1]
    chosen = (chooser.choice([*words, chooser.getrandbits(width)]) << at for at in range(0, bits, width))
    return sum(chosen) % (1 << bits)


def _beside_the_prime(chooser: random.Random) -> int:
    """It differs from the prime in a few words, so that a comparison may be decided in any of them."""
    width = chooser.choice([_LIMB_BITS, _LIMB_BITS, 64])
    places = chooser.sample(range(0, 256, width), chooser.choice([1, 1, 2, 3]))
    steps = [0, 1, 1, 2, chooser.getrandbits(chooser.randrange(1, 40))]
    return PRIME + sum(chooser.choice([1, -1]) * chooser.choice(steps) << at for at in places)


def _operand(make: Maker, largest: int) -> int:
    chooser = make.random
    if make.has(_EDGE_OPERANDS):
        value = _ones_and_zeros(chooser, largest.bit_length())
        return value if value <= largest else value % 2**256
    if make.has(_NEAR_OPERANDS):
        return min(_beside_the_prime(chooser), largest)
    if make.has(_UNREDUCED):
        return make.numbers(1, PRIME, largest)[0]
    return make.numbers(1, 0, PRIME - 1)[0]


def _aimed(make: Maker, factor: int | None, is_square: bool, largest: int) -> tuple[int, int] | None:
    """Operands for which (a * b + quotient * PRIME) / R has a chosen quotient or value, if there are any.

    That value is what the final subtraction gets. Random operands put it beside the prime once in 2^50 calls.
    """
    chooser = make.random
    b = factor or chooser.randrange(PRIME // 2, PRIME) | 1
    if make.has(_EDGE_QUOTIENT) and not is_square:
        # R * R modulo the prime ends in eight zero bits, and so does the quotient then.
        twos = b & -b
        a = -(_ones_and_zeros(chooser, 260) // twos) * PRIME * pow(b // twos, -1, _R) % (_R // twos)
        return (a, b) if a <= largest else None
    result = (
        _beside_the_prime(chooser) if make.has(_NEAR_RESULT) else _ones_and_zeros(chooser, chooser.choice([250, 256]))
    )
    if not is_square:
        return result * _R * pow(b, -1, PRIME) % PRIME, b
    root = pow(result * _R, (PRIME + 1) // 4, PRIME)
    return (max(root, PRIME - root),) * 2 if (root * root - result * _R) % PRIME == 0 else None


def _operands(make: Maker, is_square: bool) -> tuple[int, int]:
    # getElement() passes any 260 bits that it is given.
    factor = _R * _R % PRIME if make.has(_INTO) else 1 if make.has(_OUT_OF) else None
    largest = _R - 1 if make.has(_INTO) else LARGEST
    if any(map(make.has, (_EDGE_RESULT, _NEAR_RESULT, _EDGE_QUOTIENT))):
        for _ in range(_TRIES):
            if found := _aimed(make, factor, is_square, largest):
                return found
    a = _operand(make, largest)
    return a, a if is_square else factor or _operand(make, LARGEST)


def _point(key: ec.EllipticCurvePublicKey) -> bytes:
    numbers, size = key.public_numbers(), (key.key_size + 7) // 8
    return numbers.x.to_bytes(size) + numbers.y.to_bytes(size)


def _point_at(x: bytes) -> ec.EllipticCurvePublicKey:
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\2" + x)


def _agreement(own: ec.EllipticCurvePrivateKey, other: ec.EllipticCurvePublicKey, remark: str = "") -> ApiCase:
    name, key = own.curve.name, own.private_numbers().private_value.to_bytes((own.key_size + 7) // 8)
    secret, label = own.exchange(ec.ECDH(), other), f"ECDH on {name}{remark}"
    return ApiCase("ecdh", name, _point(other), secret, key=key, in_every_tier=False, own_label=label)


def _private_key(chooser: random.Random, curve: ec.EllipticCurve) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(chooser.randrange(1, 1 << curve.key_size - 1), curve)


def _agreement_on_a_small_secret(chooser: random.Random) -> ApiCase:
    """Java encodes such a secret wrongly if the last product comes back with the prime not yet subtracted."""
    own = _private_key(chooser, ec.SECP256R1())
    inverse = ec.derive_private_key(pow(own.private_numbers().private_value, -1, _ORDER), ec.SECP256R1())
    return _agreement(own, _point_at(inverse.exchange(ec.ECDH(), _point_at((5).to_bytes(32)))), ", whose secret is 5")


def _verifications(chooser: random.Random) -> Iterator[ApiCase]:
    """The nonce comes from `chooser`, so that a seed always gives the same signature."""
    key, nonce = (_private_key(chooser, ec.SECP256R1()) for _ in range(2))
    message, hashed = chooser.randbytes(100), hashes.Hash(hashes.SHA256())
    hashed.update(message)
    r = nonce.public_key().public_numbers().x % _ORDER
    s = int.from_bytes(hashed.finalize()) + r * key.private_numbers().private_value
    s = s * pow(nonce.private_numbers().private_value, -1, _ORDER) % _ORDER
    for kind, signature, verdict in (("good", s, b"\1"), ("bad", s ^ 1 << chooser.randrange(128), b"\0")):
        yield ApiCase(
            "ecdsa",
            "secp256r1",
            message,
            verdict,
            key=_point(key.public_key()),
            aad=r.to_bytes(32) + signature.to_bytes(32),
            in_every_tier=False,
            own_label=f"ECDSA on secp256r1, verifying a {kind} signature",
        )


class MontgomeryMult(Stub):
    """r = a * b / 2^260, fully reduced, as the Java method promises."""

    name = "intpoly_montgomeryMult_P256"
    switch = "UseIntPolyIntrinsics"
    signature = Signature(
        Array("a", "long", 5, secret=True, values=range(1 << _LIMB_BITS)),
        Array("b", "long", 5, secret=True, values=range(1 << _LIMB_BITS)),
        Array("r", "long", 5, output=True, secret=True),
    )
    lengths = range(_LIMBS.size, _LIMBS.size + 1)
    budget = Budget(2000, rare=600, java=16, audited=4)
    axes = (_USES, _AIMS)
    rare_tags = (_NEAR_RESULT,)
    callers = (f"{_FIELD}::square", f"{_FIELD}::fromMontgomery")
    hot_methods = _ARITHMETIC
    java = f"""
        import {_FIELD};

        static final MethodHandle MULT =
            method(MontgomeryIntegerPolynomialP256.class.getName(), "mult", long[].class, long[].class, long[].class);

        static void call(long[] a, long[] b, long[] r) throws Throwable {{
            MULT.invokeExact(MontgomeryIntegerPolynomialP256.ONE, a, b, r);
        }}
    """

    def inputs(self, make: Maker) -> Arguments:
        is_square = make.has("square") or make.has("square in place")
        is_in_place = make.has("product in place") or make.has("square in place")
        a, b = map(_limbs, _operands(make, is_square))
        first = make.argument("r" if is_in_place else "a", Storage.LONGS, a, writable=is_in_place)
        return first, first if is_square else b, first if is_in_place else None

    def is_legal(self, a: memoryview, b: memoryview, r: memoryview) -> bool:
        return max(_number(a), _number(b)) <= LARGEST or _number(b) == _R * _R % PRIME

    def model(self, a: memoryview, b: memoryview, r: memoryview) -> None:
        r.cast("B")[:] = _limbs(_number(a) * _number(b) * _R_INVERSE % PRIME)

    def precondition(self, a: Words, b: Words, r: Words) -> list[Term]:
        return [(_sum_of(a) <= LARGEST) & (_sum_of(b) <= LARGEST) | _sum_of(b).equals(_R * _R % PRIME)]

    def spec(self, proof: Proof, a: Words, b: Words, r: Words) -> None:
        product = _sum_of(a) * _sum_of(b)
        r[:] = r.got
        proof.require("r modulo the prime", ((_sum_of(r) * _R - product) % PRIME).equals(0))
        proof.require("that r is below the prime", _sum_of(r) < PRIME)
        for place, limb in enumerate(r[:-1]):
            proof.require(f"the size of r[{place}]", limb < 1 << _LIMB_BITS)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        yield _agreement_on_a_small_secret(chooser)
        yield from _verifications(chooser)


class Assign(Stub):
    """The limbs of any field, which may be negative or hold unreduced sums."""

    name = "intpoly_assign"
    switch = "UseIntPolyIntrinsics"
    limb_counts = (5, 10, 14, 16, 19)
    signature = Signature(
        Int("set", values=range(2), secret=True),
        Array("a", "long", "length", output=True, secret=True),
        Array("b", "long", "length", secret=True),
        Int("length", values=range(5, 20)),
    )
    lengths = range(8 * 5, 8 * 19 + 1, 8)
    budget = Budget(400, java=17, audited=8)
    axes = (("set is 1", "set is 0"),)
    callers = (f"{_ELEMENT}::conditionalSet",)
    hot_methods = _ARITHMETIC
    java = f"""
        static final MethodHandle ASSIGN =
            method("{_INTPOLY}.IntegerPolynomial", "conditionalAssign", int.class, long[].class, long[].class);

        static void call(int set, long[] a, long[] b, int length) throws Throwable {{
            ASSIGN.invokeExact(set, a, b);
        }}
    """

    def inputs(self, make: Maker) -> Arguments:
        count = min(self.limb_counts, key=lambda count: abs(8 * count - make.length))
        return int(make.has("set is 1")), None, make.content(8 * count), count

    def model(self, is_set: int, a: memoryview, b: memoryview, length: int) -> None:
        if is_set:
            a[:] = b

    def spec(self, proof: Proof, is_set: Term, a: Words, b: Words, length: int) -> None:
        a[:] = [ite(is_set.equals(1), new, old) for old, new in zip(a, b, strict=True)]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        curve = ec.SECP256R1()
        yield _agreement(_private_key(chooser, curve), _private_key(chooser, curve).public_key())


INTRINSICS = [MontgomeryMult(), Assign()]
