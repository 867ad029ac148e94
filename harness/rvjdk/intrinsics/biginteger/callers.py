"""How Java reaches these stubs: a direct caller for each, and cases through BigInteger, RSA and DH."""

import random
from collections.abc import Iterator, Sequence

from Crypto.Util.number import getPrime

from rvjdk.intrinsics import ApiCase

CLASS = "java.math.BigInteger"


def direct_caller(method: str, types: str, call: str) -> str:
    classes = ", ".join(f"{name}.class" for name in types.split())
    return f'static final MethodHandle METHOD = method("{CLASS}", "{method}", {classes});\nstatic {call}'


def api_case(algorithm: str, numbers: Sequence[int], answer: int, what: str, *, all_ones: bool = False) -> ApiCase:
    """A case for Numbers.java."""

    def as_java(number: int) -> bytes:
        return number.to_bytes(max(number, ~number).bit_length() // 8 + 1, signed=True)

    given = b"".join(len(data).to_bytes(4) + data for data in map(as_java, numbers))
    label = f"{algorithm}, {what}"
    return ApiCase(
        "numbers", algorithm, given, as_java(answer), all_ones=all_ones, in_every_tier=False, own_label=label
    )


def with_bits(chooser: random.Random, bits: int) -> int:
    return chooser.getrandbits(bits) | 1 << bits - 1 | 1


def powers(chooser: random.Random) -> Iterator[ApiCase]:
    """The exponents are short, because all but the stub's own caller is interpreted."""
    for bits, exponent_bits in ((40, 64), (160, 30), (521, 12), (1024, 5)):
        base, exponent, modulus = (with_bits(chooser, size) for size in (bits + 9, exponent_bits, bits))
        yield api_case("modPow", (base, exponent, modulus), pow(base, exponent, modulus), f"{bits} bits")
    ones = (1 << 256) - 1
    yield api_case("modPow", (ones - 1, 3, ones), ones - 1, "(n - 1)^3 modulo n = 2^256 - 1", all_ones=True)


def squares(chooser: random.Random, sizes: Sequence[int]) -> Iterator[ApiCase]:
    for bits in sizes:
        x = with_bits(chooser, bits)
        yield api_case("square", (x,), x * x, f"{bits} bits")
    ones = (1 << 672) - 1
    yield api_case("square", (ones,), ones * ones, "672 bits of all ones", all_ones=True)


def rsa_encryption(chooser: random.Random, bits: int) -> ApiCase:
    n, message = with_bits(chooser, bits), chooser.getrandbits(bits - 1)
    return api_case("RSA encryption", (message, n, 65537), pow(message, 65537, n), f"{bits} bits")


def rsa_decryption(chooser: random.Random, bits: int) -> ApiCase:
    e, p, q = 65537, 1, 1
    while (p * q).bit_length() < bits or (p - 1) * (q - 1) % e == 0:
        p, q = (getPrime(bits // 2, chooser.randbytes) for _ in range(2))
    d, message = pow(e, -1, (p - 1) * (q - 1)), chooser.randrange(p * q)
    key = (p * q, e, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
    return api_case("RSA decryption", (pow(message, e, p * q), *key), message, f"{bits} bits")


def key_agreement(chooser: random.Random, secret_bits: int) -> ApiCase:
    p, own = getPrime(512, chooser.randbytes), with_bits(chooser, secret_bits)
    other = pow(2, with_bits(chooser, 160), p)
    return api_case("DH", (own, other, p, 2), pow(other, own, p), "512 bits")
