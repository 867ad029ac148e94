"""ML-DSA (FIPS 204), as sun.security.provider.ML_DSA calls its stubs. kit/lattice.py says how the ranges arise."""

import random
from collections.abc import Iterator, Sequence

from dilithium_py import ml_dsa

from rvjdk.intrinsics import ApiCase, Arguments, Array, Budget, Int, Maker, Proof, Signature, Term, Words, all_of, ite
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.lattice import SHAPES, N, PolynomialStub, Ring, assign, between, integers, is_in, java_caller

Q = 8380417
RING = Ring(Q, root=1753, levels=8, bits=32)
_CLASS = "sun.security.provider.ML_DSA"
_INTS = between(-(1 << 31), (1 << 31) - 1)
_SIGNED = between(1 - Q, Q - 1)
# Java's inverse NTT adds up 256 coefficients in an int.
_SUMMABLE = between(_INTS[0] // N, _INTS[-1] // N)
# The largest eta, which bounds a private key's coefficients, and the largest beta, which bounds c times those.
_ETA, _BETA = 4, 196
# Adding s2 must leave a value in [-2q, 2q), which is what vectorAddPos can reduce.
_REDUCIBLE = between(-2 * Q + _ETA, 2 * Q - 1 - _ETA)
# Verifying asks if a low part is positive. Signing subtracts c * s2, and reduces after adding 5 * 2^20.
_POSITIVE_LOW, _OTHER_LOW = between(1, _INTS[-1] - (5 << 20) - _BETA), between(_INTS[0] + _BETA, 0)
_R = (1 << 32) % Q
AFTER_NTT, AFTER_INVERSE = _R, _R * pow(N, -1, Q) % Q
"""The constants that Java multiplies by."""
_CONSTANTS = {"after an inverse NTT": AFTER_INVERSE, "after an NTT": AFTER_NTT}
# Twice gamma2, and about 2^22 divided by that.
_DIVISORS = {"ML-DSA-44": ((Q - 1) // 44, 22), "ML-DSA-65 and -87": ((Q - 1) // 16, 8)}
_SMALL, _BOUNDARIES, _IN_PLACE = "small results", "beside multiples of gamma2", "lowPart is input"
_SIGNING, _VERIFYING, _REJECTING = "making a key pair and signing", "verifying", "rejecting a changed signature"
# The last number of each parameter set's object identifier.
_IDENTIFIERS = {44: 17, 65: 18, 87: 19}


def _polynomial(name: str, values: range | None = None, *, output: bool = False) -> Array:
    return Array(name, "int", N, output=output, secret=True, values=values)


def _x509(size: int, public: bytes) -> bytes:
    """RFC 9881's SubjectPublicKeyInfo."""
    algorithm = bytes.fromhex("300b06096086480165030403") + bytes([_IDENTIFIERS[size]])
    content = algorithm + b"\x03\x82" + (len(public) + 1).to_bytes(2) + b"\0" + public
    return b"\x30\x82" + len(content).to_bytes(2) + content


def _api_case(size: int, operation: str, chooser: random.Random) -> ApiCase:
    """The message is in `aad`. Lattices.java gives the public key and the signature, or whether it verifies."""
    scheme, seed, message = getattr(ml_dsa, f"ML_DSA_{size}"), chooser.randbytes(32), chooser.randbytes(40)
    public, private = scheme.key_derive(seed)
    signature = bytearray(scheme.sign(private, message, deterministic=True))
    if operation == _REJECTING:
        # In z, which reaches the arithmetic. A wrong hint could be refused for its encoding.
        signature[chooser.randrange(64, 2000)] ^= 1 << chooser.randrange(8)
    if operation == _SIGNING:
        key, given, expected = seed, b"", _x509(size, public) + signature
    else:
        key, given = _x509(size, public), bytes(signature)
        expected = bytes([scheme.verify(public, message, given)])
    return ApiCase(
        "ml-dsa",
        f"ML-DSA-{size}",
        given,
        expected,
        key=key,
        aad=message,
        backwards=operation != _SIGNING,
        in_every_tier=False,
        own_label=f"ML-DSA-{size}, {operation}",
    )


class _MlDsa(PolynomialStub):
    ring = RING
    switch = "UseDilithiumIntrinsics"
    lengths = range(4 * N, 4 * N + 1)
    budget = Budget(120, java=7, audited=2)
    operations: Sequence[tuple[int, str]]
    """They are slow under emulation, so the stubs share the parameter sets and operations out among them."""

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return (_api_case(size, operation, chooser) for size, operation in self.operations)


class AlmostNtt(_MlDsa):
    name = "dilithiumAlmostNtt"
    signature = Signature(_polynomial("coeffs", _SIGNED, output=True), Array("zetas", "int", len(RING.forward_table)))
    concrete = ("zetas",)
    java = java_caller(_CLASS, "implDilithiumAlmostNtt", signature)
    callers = (f"{_CLASS}::mlDsaNtt",)
    operations = ((87, _VERIFYING),)
    # Montgomery multiplication by a constant comes next.
    results = _INTS

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, _SIGNED), RING.forward_table

    def model(self, coeffs: memoryview, zetas: memoryview) -> None:
        assign(coeffs, map(RING.centred, RING.ntt(coeffs)))

    def spec(self, proof: Proof, coeffs: Words, zetas: Words) -> None:
        self.require_congruent(proof, coeffs, RING.ntt(integers(coeffs)))


class AlmostInverseNtt(_MlDsa):
    """It leaves the division by 256 to its caller."""

    name = "dilithiumAlmostInverseNtt"
    signature = Signature(_polynomial("coeffs", _SIGNED, output=True), Array("zetas", "int", len(RING.inverse_table)))
    concrete = ("zetas",)
    java = java_caller(_CLASS, "implDilithiumAlmostInverseNtt", signature)
    callers = (f"{_CLASS}::mlDsaInverseNtt",)
    operations = ((44, _VERIFYING),)
    # Montgomery multiplication by a constant comes next.
    results = _INTS

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, _SIGNED), RING.inverse_table

    def model(self, coeffs: memoryview, zetas: memoryview) -> None:
        assign(coeffs, map(RING.centred, RING.unscaled_inverse_ntt(coeffs)))

    def spec(self, proof: Proof, coeffs: Words, zetas: Words) -> None:
        self.require_congruent(proof, coeffs, RING.unscaled_inverse_ntt(integers(coeffs)))


class NttMult(_MlDsa):
    name = "dilithiumNttMult"
    signature = Signature(
        _polynomial("product", output=True), _polynomial("coeffs1", _SIGNED), _polynomial("coeffs2", _SIGNED)
    )
    java = java_caller(_CLASS, "implDilithiumNttMult", signature)
    callers = (f"{_CLASS}::mlDsaNttMultiply",)
    operations = ((44, _VERIFYING), (44, _REJECTING))
    # Signing passes products straight to the inverse NTT.
    results = _SUMMABLE

    def inputs(self, make: Maker) -> Arguments:
        return None, RING.polynomial(make, _SIGNED), RING.polynomial(make, _SIGNED)

    def model(self, product: memoryview, first: memoryview, second: memoryview) -> None:
        assign(product, [RING.centred(a * b) for a, b in zip(first, second, strict=True)])

    def spec(self, proof: Proof, product: Words, first: Words, second: Words) -> None:
        """FIPS 204, algorithm 45."""
        self.require_congruent(proof, product, map(Term.__mul__, integers(first), integers(second)))


class MontMulByConstant(_MlDsa):
    name = "dilithiumMontMulByConstant"
    signature = Signature(
        _polynomial("coeffs", _INTS, output=True),
        Int("constant", values=range(AFTER_INVERSE, AFTER_NTT + 1, AFTER_NTT - AFTER_INVERSE)),
    )
    concrete = ("constant",)
    java = java_caller(_CLASS, "implDilithiumMontMulByConstant", signature)
    callers = (f"{_CLASS}::mlDsaNtt", f"{_CLASS}::mlDsaInverseNtt")
    operations = ((44, _SIGNING),)
    axes = ((*SHAPES, _SMALL), tuple(_CONSTANTS))
    budget = Budget(160, java=8, audited=2)

    def inputs(self, make: Maker) -> Arguments:
        """A transform may give any int."""
        constant = next(constant for tag, constant in _CONSTANTS.items() if make.has(tag))
        if not make.has(_SMALL):
            return RING.polynomial(make, _INTS), constant
        factor = _R * pow(constant, -1, Q)
        pairs = zip(make.numbers(N, -_BETA, _BETA), make.numbers(N, -N, N - 1), strict=True)
        return [small * factor % Q + multiple * Q for small, multiple in pairs], constant

    def model(self, coeffs: memoryview, constant: int) -> None:
        factor = constant * pow(_R, -1, Q)
        assign(coeffs, [RING.centred(value * factor) for value in coeffs])

    def accepted(self, case: Case, right: Sequence[int]) -> Iterator[range]:
        """Key generation takes s1 through both transforms. It and c * s1 are then encoded without being reduced."""
        is_transformed = case.number(self.signature, "constant") == AFTER_NTT
        for value in right:
            if is_transformed:
                yield _SUMMABLE
            elif abs(value) <= _BETA:
                yield between(value, value)
            else:
                yield _REDUCIBLE

    def spec(self, proof: Proof, coeffs: Words, constant: int) -> None:
        factor = constant * pow(_R, -1, Q) % Q
        conditions = [
            is_in(result, _SUMMABLE) if constant == AFTER_NTT else self._is_encodable(result)
            for result in integers(coeffs.got)
        ]
        self.require_congruent(proof, coeffs, [value * factor for value in integers(coeffs)], conditions)

    def _is_encodable(self, result: Term) -> Term:
        """A small residue must be given as it is, with no multiple of q added."""
        is_small = (is_in(result - multiple * Q, between(-_BETA, _BETA)) for multiple in (-2, -1, 1, 2))
        return is_in(result, _REDUCIBLE) & all_of(~one for one in is_small)


class DecomposePoly(_MlDsa):
    name = "dilithiumDecomposePoly"
    signature = Signature(
        _polynomial("input", _SIGNED),
        _polynomial("lowPart", output=True),
        _polynomial("highPart", output=True),
        Int("twoGamma2", values=range((Q - 1) // 44, (Q - 1) // 16 + 1, (Q - 1) // 16 - (Q - 1) // 44)),
        Int("multiplier", values=range(8, 22 + 1, 22 - 8)),
    )
    concrete = ("twoGamma2", "multiplier")
    # Two arguments that were one array arrive as equal copies.
    java = java_caller(
        _CLASS,
        "implDilithiumDecomposePoly",
        signature,
        "(int[]) (input[0] == lowPart[0] && java.util.Arrays.equals(input, lowPart) ? lowPart : input), "
        "lowPart, highPart, twoGamma2, multiplier",
    )
    callers = (f"{_CLASS}::mlDsaDecomposePoly",)
    operations = ((44, _VERIFYING), (65, _VERIFYING))
    axes = ((*SHAPES, _BOUNDARIES), tuple(_DIVISORS), ("separate arrays", _IN_PLACE))
    rare_tags = (_BOUNDARIES,)
    budget = Budget(160, rare=80, java=8, audited=2)

    def inputs(self, make: Maker) -> Arguments:
        divisor, multiplier = next(pair for tag, pair in _DIVISORS.items() if make.has(tag))
        values = RING.polynomial(make, _SIGNED)
        if make.has(_BOUNDARIES) and make.recipe.pattern == "random":
            # The high part changes at the odd multiples, and the low part's sign at the even ones.
            residues = [at + distance for at in range(0, Q, divisor // 2) for distance in (-1, 0, 1)]
            values = make.random.choices([v for r in residues for v in (r, r - Q) if v in _SIGNED], k=N)
        if make.has(_IN_PLACE):
            return Pointer("lowPart"), values, None, divisor, multiplier
        return values, None, None, divisor, multiplier

    def model(self, values: memoryview, low: memoryview, high: memoryview, divisor: int, multiplier: int) -> None:
        for at, residue in enumerate([value % Q for value in values]):
            rest = divisor // 2 - (divisor // 2 - residue) % divisor
            low[at], high[at] = (rest - 1, 0) if residue - rest == Q - 1 else (rest, (residue - rest) // divisor)

    def accepted(self, case: Case, right: Sequence[int]) -> Iterator[range]:
        return (_POSITIVE_LOW if value > 0 else _OTHER_LOW for value in right)

    def spec(self, proof: Proof, values: Words, low: Words, high: Words, divisor: int, multiplier: int) -> None:
        """FIPS 204, algorithm 36."""
        right, conditions = [], []
        for at, (value, given) in enumerate(zip(integers(values), integers(low.got), strict=True)):
            residue = value % Q
            rest = divisor // 2 - (divisor // 2 - residue) % divisor
            is_last = (residue - rest).equals(Q - 1)
            high[at] = ite(~is_last, (residue - rest) // divisor, 0).wrap(32)
            right.append(ite(is_last, rest - 1, rest))
            conditions.append(ite(right[-1] > 0, is_in(given, _POSITIVE_LOW), is_in(given, _OTHER_LOW)))
        self.require_congruent(proof, low, right, conditions)


INTRINSICS = [AlmostNtt(), AlmostInverseNtt(), NttMult(), MontMulByConstant(), DecomposePoly()]
