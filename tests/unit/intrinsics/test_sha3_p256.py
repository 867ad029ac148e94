"""SHA-3 and P-256: what their models and inputs promise."""

import hashlib

from rvjdk.intrinsics import p256, registry, sha3
from rvjdk.intrinsics.kit import oracle, selection

MULT = "intpoly_montgomeryMult_P256"


def test_the_permutation_squeezes_what_hashlib_does():
    state, squeezed = (b"abc\x1f".ljust(167, b"\0") + b"\x80").ljust(200, b"\0"), b""
    for _ in range(4):
        state = sha3.permuted(state)
        squeezed += state[:168]
    assert squeezed == hashlib.shake_128(b"abc").digest(len(squeezed))


def test_products_reach_both_sides_of_the_final_subtraction_and_operands_above_256_bits():
    stub, prime, radix = registry.built_in()[MULT], p256.PRIME, 2**260
    distances, operands = set(), set()
    for recipe in selection.recipes(stub, 1):
        case = oracle.case_of(stub, recipe, 1)
        views = oracle.viewed(stub.signature, case.calls[0], case.memory())
        a, b = (sum(limb << 52 * n for n, limb in enumerate(view)) for view in views[:2])
        quotient = -a * b * pow(prime, -1, radix) % radix
        distances.add((a * b + quotient * prime) // radix - prime)
        operands.add(b)
    assert distances >= {0, *(sign << 52 * limb for sign in (1, -1) for limb in range(5))}
    assert max(distances) < prime
    assert max(operands) == p256.LARGEST > 2**256
