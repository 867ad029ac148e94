"""ML-KEM (FIPS 203), as com.sun.crypto.provider.ML_KEM calls its stubs. kit/lattice.py says how the ranges arise."""

import copy
import random
from collections.abc import Iterable, Iterator, Sequence

from kyber_py import ml_kem

from rvjdk.intrinsics import (
    ApiCase,
    Arguments,
    Array,
    Budget,
    Int,
    Maker,
    Observed,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Words,
    all_of,
    concat,
)
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.lattice import (
    CONSECUTIVE,
    SHAPES,
    N,
    PolynomialStub,
    Ring,
    assign,
    between,
    integers,
    is_in,
    java_caller,
)

Q = 3329
RING = Ring(Q, root=17, levels=7, bits=16)
_CLASS = "com.sun.crypto.provider.ML_KEM"
_SHORTS = between(-32768, 32767)
_REDUCED, _SIGNED = between(0, Q - 1), between(1 - Q, Q - 1)
# The most products that Java adds up, in ML-KEM-1024. Its addition adds q each time, and does not reduce.
_TERMS = 4
_MOST_ADDED = _SIGNED[-1] + Q
# What a message bit of one becomes, and the largest value of a ciphertext's second part.
_MESSAGE_BIT, _LARGEST_V = 1665, 3225
# The largest decompressed value is q - 2.
_SMALL, _DECOMPRESSED = between(-3, 3), between(0, Q - 2)
_NOISE = "noise"
_ENCAPSULATING, _DECAPSULATING, _REJECTING = "encapsulating", "decapsulating", "rejecting a changed ciphertext"


def _as_in_the_jdk(table: Iterable[int]) -> list[int]:
    """The JDK's tables have two residues that are not the smallest."""
    return [zeta + Q if zeta in (-1618, -1659) else zeta for zeta in table]


# Each pair of coefficients is a polynomial modulo X^2 - gamma.
_GAMMAS = [sign * zeta for zeta in RING.zetas[64:] for sign in (1, -1)]
NTT_TABLE = _as_in_the_jdk(RING.forward_table)
INVERSE_TABLE = RING.inverse_table
PRODUCT_TABLE = _as_in_the_jdk(map(RING.times_r, _GAMMAS))


def _polynomial(name: str, values: range | None = None, *, output: bool = False) -> Array:
    return Array(name, "short", N, output=output, secret=True, values=values)


def _api_case(size: int, operation: str, chooser: random.Random) -> ApiCase:
    """Each begins by making a key pair from a seed. Lattices.java gives the public key, and then the results."""
    seed, message = chooser.randbytes(64), chooser.randbytes(32)
    scheme = copy.copy(getattr(ml_kem, f"ML_KEM_{size}"))
    scheme.random_bytes = lambda _: message
    public, private = scheme.key_derive(seed)
    secret, ciphertext = scheme.encaps(public)
    if operation == _REJECTING:
        ciphertext = bytearray(ciphertext)
        ciphertext[chooser.randrange(len(ciphertext))] ^= 1 << chooser.randrange(8)
    if operation == _ENCAPSULATING:
        given, results = message, ciphertext + secret
    else:
        given, results = bytes(ciphertext), scheme.decaps(private, bytes(ciphertext))
    return ApiCase(
        "ml-kem",
        f"ML-KEM-{size}",
        given,
        public + results,
        key=seed,
        backwards=operation != _ENCAPSULATING,
        in_every_tier=False,
        own_label=f"ML-KEM-{size}, making a key pair and {operation}",
    )


class _MlKem(Stub):
    switch = "UseKyberIntrinsics"
    lengths = range(2 * N, 2 * N + 1)
    budget = Budget(120, java=7, audited=2)
    operations: Sequence[tuple[int, str]]
    """They are slow under emulation, so the stubs share the parameter sets and operations out among them."""

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return (_api_case(size, operation, chooser) for size, operation in self.operations)


class _Arithmetic(_MlKem, PolynomialStub):
    ring = RING


class Ntt(_Arithmetic):
    name = "kyberNtt"
    signature = Signature(
        _polynomial("poly", between(_SMALL[0], _DECOMPRESSED[-1]), output=True), Array("zetas", "short", len(NTT_TABLE))
    )
    concrete = ("zetas",)
    java = java_caller(_CLASS, "implKyberNtt", signature)
    callers = (f"{_CLASS}::mlKemNTT",)
    operations = ((512, _DECAPSULATING),)
    axes = (SHAPES, ("ciphertext", _NOISE))
    # Barrett reduction comes next.
    results = _SHORTS

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, _SMALL if make.has(_NOISE) else _DECOMPRESSED), NTT_TABLE

    def model(self, poly: memoryview, zetas: memoryview) -> None:
        assign(poly, map(RING.centred, RING.ntt(poly)))

    def spec(self, proof: Proof, poly: Words, zetas: Words) -> None:
        self.require_congruent(proof, poly, RING.ntt(integers(poly)))


class InverseNtt(_Arithmetic):
    name = "kyberInverseNtt"
    signature = Signature(_polynomial("poly", _REDUCED, output=True), Array("zetas", "short", len(INVERSE_TABLE)))
    concrete = ("zetas",)
    java = java_caller(_CLASS, "implKyberInverseNtt", signature)
    callers = (f"{_CLASS}::mlKemInverseNTT",)
    operations = ((768, _DECAPSULATING),)
    # Decrypting computes v - result + q in a short, and encrypting result + noise + message + 2q.
    results = between(_LARGEST_V + Q - _SHORTS[-1], _SHORTS[-1] - 2 - _MESSAGE_BIT - 2 * Q)

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, _REDUCED), INVERSE_TABLE

    def model(self, poly: memoryview, zetas: memoryview) -> None:
        factor = pow(N // 2, -1, Q)
        assign(poly, [RING.centred(value * factor) for value in RING.unscaled_inverse_ntt(poly)])

    def spec(self, proof: Proof, poly: Words, zetas: Words) -> None:
        factor = pow(N // 2, -1, Q)
        self.require_congruent(proof, poly, [value * factor for value in RING.unscaled_inverse_ntt(integers(poly))])


class NttMult(_Arithmetic):
    name = "kyberNttMult"
    signature = Signature(
        _polynomial("result", output=True),
        _polynomial("ntta", between(0, 4095)),
        _polynomial("nttb", between(0, Q)),
        Array("zetas", "short", len(PRODUCT_TABLE)),
    )
    concrete = ("zetas",)
    java = java_caller(_CLASS, "implKyberNttMult", signature)
    callers = (f"{_CLASS}::nttMult",)
    operations = ((1024, _ENCAPSULATING),)
    axes = ((*SHAPES, CONSECUTIVE),)
    rare_tags = (CONSECUTIVE,)
    budget = Budget(120, rare=4096 // N, java=8, audited=2)
    # Four of them, each plus q, are added to a value in [0, q]. The sum must be a short above -q.
    results = between(-((Q - 1) // _TERMS) - Q, (_SHORTS[-1] - Q) // _TERMS - Q)

    def inputs(self, make: Maker) -> Arguments:
        """Nothing checks that the 12-bit coefficients of a private key are below q. Barrett reduction can give q."""
        return None, RING.polynomial(make, between(0, 4095)), RING.polynomial(make, between(0, Q)), PRODUCT_TABLE

    def model(self, result: memoryview, a: memoryview, b: memoryview, zetas: memoryview) -> None:
        for at, gamma in zip(range(0, N, 2), _GAMMAS, strict=True):
            result[at] = RING.centred(a[at] * b[at] + a[at + 1] * b[at + 1] * gamma)
            result[at + 1] = RING.centred(a[at] * b[at + 1] + a[at + 1] * b[at])

    def spec(self, proof: Proof, result: Words, first: Words, second: Words, zetas: Words) -> None:
        """FIPS 203, algorithms 11 and 12."""
        a, b, right = integers(first), integers(second), []
        for at, gamma in zip(range(0, N, 2), _GAMMAS, strict=True):
            right += [a[at] * b[at] + a[at + 1] * b[at + 1] * gamma, a[at] * b[at + 1] + a[at + 1] * b[at]]
        self.require_congruent(proof, result, right)


class _AddPoly(_Arithmetic):
    """Every caller passes one array as both `result` and `a`."""

    callers = (f"{_CLASS}::mlKemAddPoly",)
    axes = ((*SHAPES, CONSECUTIVE),)
    rare_tags = (CONSECUTIVE,)

    def model(self, result: memoryview, *terms: memoryview) -> None:
        assign(result, [sum(column) + (len(terms) - 1) * Q for column in zip(*terms, strict=True)])


class AddTwo(_AddPoly):
    name = "kyberAddPoly_2"
    _partial_sums = between(1 - Q, Q + (_TERMS - 1) * _MOST_ADDED)
    signature = Signature(
        _polynomial("result", _partial_sums, output=True), _polynomial("a", _partial_sums), _polynomial("b", _SIGNED)
    )
    java = java_caller(_CLASS, "implKyberAddPoly", signature, "result, result, b")
    operations = ((768, _ENCAPSULATING),)
    budget = Budget(60, rare=len(_partial_sums) // N + 1, java=8, audited=2)

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, self._partial_sums), Pointer("result"), RING.polynomial(make, _SIGNED)

    def accepted(self, case: Case, right: Sequence[int]) -> Iterator[range]:
        """Barrett reduction turns -q into q, which would end up in a public key. Later additions need their room."""
        for a in memoryview(case.memory()["result"]).cast("h"):
            fewest_earlier = max(-((Q - a) // _MOST_ADDED), 0)
            yield between(1 - Q, _SHORTS[-1] - (_TERMS - 1 - fewest_earlier) * _MOST_ADDED)

    def spec(self, proof: Proof, result: Words, a: Words, b: Words) -> None:
        right = map(Term.__add__, integers(a), integers(b))
        self.require_congruent(proof, result, right, map(self._leaves_room, integers(a), integers(result.got)))

    def _leaves_room(self, a: Term, total: Term) -> Term:
        """For the additions that remain, after each number of earlier ones that can have given `a`."""
        return (total > -Q) & all_of(
            (a > Q + earlier * _MOST_ADDED) | (total <= _SHORTS[-1] - (_TERMS - 1 - earlier) * _MOST_ADDED)
            for earlier in range(_TERMS)
        )


class AddThree(_AddPoly):
    name = "kyberAddPoly_3"
    signature = Signature(
        _polynomial("result", _SIGNED, output=True),
        _polynomial("a", _SIGNED),
        _polynomial("b", between(-2, 2)),
        _polynomial("c", range(0, _MESSAGE_BIT + 1, _MESSAGE_BIT)),
    )
    java = java_caller(_CLASS, "implKyberAddPoly", signature, "result, result, b, c")
    operations = ((512, _ENCAPSULATING),)
    budget = Budget(60, rare=len(_SIGNED) // N + 1, java=8, audited=2)
    # Barrett reduction comes next, and then compression, which takes q for 0.
    results = _SHORTS

    def inputs(self, make: Maker) -> Arguments:
        message = [bit * _MESSAGE_BIT for bit in make.numbers(N, 0, 1)]
        return RING.polynomial(make, _SIGNED), Pointer("result"), make.numbers(N, -2, 2), message

    def precondition(self, result: Words, a: Words, b: Words, c: Words) -> Iterator[Term]:
        return (word.equals(0) | word.equals(_MESSAGE_BIT) for word in c)

    def spec(self, proof: Proof, result: Words, *terms: Words) -> None:
        self.require_congruent(proof, result, [a + b + c for a, b, c in zip(*map(integers, terms), strict=True)])


class TwelveToSixteen(_MlKem):
    """One caller unpacks a block of SHAKE128, and the other a polynomial of a key."""

    name = "kyber12To16"
    # For the block's 112 numbers, both arrays have room for 128.
    signature = Signature(
        Array("condensed", "byte", "(parsedLength + 127) / 128 * 192", first="index", secret=True),
        Int("index", values=range(0, _TERMS * 384, 384)),
        Array("parsed", "short", "(parsedLength + 127) / 128 * 128", output=True, secret=True),
        Int("parsedLength", values=range(112, N + 1, N - 112)),
    )
    java = java_caller(_CLASS, "implKyber12To16", signature)
    callers = (f"{_CLASS}::twelve2Sixteen",)
    operations = ((512, _DECAPSULATING),)
    lengths = range(168, 384 + 1, 384 - 168)
    budget = Budget(200, java=7, audited=4, short=384)

    def inputs(self, make: Maker) -> Arguments:
        count = make.length // 3 * 2
        index = 384 * make.random.randrange(_TERMS) if count == N else 0
        key = make.argument("condensed", Storage.ARRAY, bytes(make.content(index + 384 if count == N else 192)))
        return key, index, None, count

    def model(self, condensed: memoryview, index: int, parsed: memoryview, count: int) -> None:
        bits = int.from_bytes(condensed, "little")
        assign(parsed, [bits >> 12 * at & 0xFFF for at in range(count)])

    def spec(self, proof: Proof, condensed: Words, index: int, parsed: Words, count: int) -> None:
        """FIPS 203, algorithm 6, for d = 12 and without the reduction."""
        parsed[:count] = [number.zext(16) for number in concat(condensed[: count // 2 * 3]).split(12)]
        parsed[count:] = parsed.got[count:]

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        """Nothing reads what lies beyond `parsedLength`."""
        end = 2 * case.number(self.signature, "parsedLength")
        expected.memory["parsed"][end:] = got.memory["parsed"][end:]


class BarrettReduce(_Arithmetic):
    name = "kyberBarrettReduce"
    signature = Signature(_polynomial("coeffs", _SHORTS, output=True))
    java = java_caller(_CLASS, "implKyberBarrettReduce", signature)
    callers = (f"{_CLASS}::mlKemBarrettReduce",)
    operations = ((512, _DECAPSULATING), (512, _REJECTING))
    axes = ((*SHAPES, CONSECUTIVE),)
    rare_tags = (CONSECUTIVE,)
    budget = Budget(40, rare=len(_SHORTS) // N, java=8, audited=2)

    def inputs(self, make: Maker) -> Arguments:
        return (RING.polynomial(make, _SHORTS),)

    def model(self, coeffs: memoryview) -> None:
        assign(coeffs, [value % Q for value in coeffs])

    def accepted(self, case: Case, right: Sequence[int]) -> Iterator[range]:
        """Keys are encoded as they come out. Java gives q for a negative multiple, so its callers allow for that."""
        return (between(0, Q) if value < 0 else _REDUCED for value in memoryview(case.memory()["coeffs"]).cast("h"))

    def spec(self, proof: Proof, coeffs: Words) -> None:
        pairs = zip(integers(coeffs), integers(coeffs.got), strict=True)
        are_reduced = [is_in(result, _REDUCED) | ((value < 0) & result.equals(Q)) for value, result in pairs]
        self.require_congruent(proof, coeffs, integers(coeffs), are_reduced)


INTRINSICS = [Ntt(), InverseNtt(), NttMult(), AddTwo(), AddThree(), TwelveToSixteen(), BarrettReduce()]
