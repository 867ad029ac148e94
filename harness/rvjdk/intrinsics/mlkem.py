"""ML-KEM (FIPS 203), as com.sun.crypto.provider.ML_KEM calls its stubs. kit/lattice.py says how the ranges arise."""

import copy
import random
from collections.abc import Iterable, Iterator, Sequence

from kyber_py import ml_kem

from rvjdk.intrinsics import ApiCase, Arguments, Array, Budget, Int, Maker, Observed, Signature, Storage, Stub
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.lattice import CONSECUTIVE, SHAPES, N, PolynomialStub, Ring, assign, between, java_caller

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


def _polynomial(name: str, *, output: bool = False) -> Array:
    return Array(name, "short", N, output=output, secret=True)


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
    signature = Signature(_polynomial("poly", output=True), Array("zetas", "short", len(NTT_TABLE)))
    java = java_caller(_CLASS, "implKyberNtt", signature)
    callers = (f"{_CLASS}::mlKemNTT",)
    operations = ((512, _DECAPSULATING),)
    axes = (SHAPES, ("ciphertext", _NOISE))
    # Barrett reduction comes next.
    results = _SHORTS

    def inputs(self, make: Maker) -> Arguments:
        # The largest decompressed value is q - 2.
        return RING.polynomial(make, between(-3, 3) if make.has(_NOISE) else between(0, Q - 2)), NTT_TABLE

    def model(self, poly: memoryview, zetas: memoryview) -> None:
        assign(poly, map(RING.centred, RING.ntt(poly)))


class InverseNtt(_Arithmetic):
    name = "kyberInverseNtt"
    signature = Signature(_polynomial("poly", output=True), Array("zetas", "short", len(INVERSE_TABLE)))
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


class NttMult(_Arithmetic):
    name = "kyberNttMult"
    signature = Signature(
        _polynomial("result", output=True),
        _polynomial("ntta"),
        _polynomial("nttb"),
        Array("zetas", "short", len(PRODUCT_TABLE)),
    )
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


class _AddPoly(_Arithmetic):
    """Every caller passes one array as both `result` and `a`."""

    callers = (f"{_CLASS}::mlKemAddPoly",)
    axes = ((*SHAPES, CONSECUTIVE),)
    rare_tags = (CONSECUTIVE,)

    def model(self, result: memoryview, *terms: memoryview) -> None:
        assign(result, [sum(column) + (len(terms) - 1) * Q for column in zip(*terms, strict=True)])


class AddTwo(_AddPoly):
    name = "kyberAddPoly_2"
    signature = Signature(_polynomial("result", output=True), _polynomial("a"), _polynomial("b"))
    java = java_caller(_CLASS, "implKyberAddPoly", signature, "result, result, b")
    operations = ((768, _ENCAPSULATING),)
    _partial_sums = between(1 - Q, Q + (_TERMS - 1) * _MOST_ADDED)
    budget = Budget(60, rare=len(_partial_sums) // N + 1, java=8, audited=2)

    def inputs(self, make: Maker) -> Arguments:
        return RING.polynomial(make, self._partial_sums), Pointer("result"), RING.polynomial(make, _SIGNED)

    def accepted(self, case: Case, right: Sequence[int]) -> Iterator[range]:
        """Barrett reduction turns -q into q, which would end up in a public key. Later additions need their room."""
        for a in memoryview(case.memory()["result"]).cast("h"):
            fewest_earlier = max(-((Q - a) // _MOST_ADDED), 0)
            yield between(1 - Q, _SHORTS[-1] - (_TERMS - 1 - fewest_earlier) * _MOST_ADDED)


class AddThree(_AddPoly):
    name = "kyberAddPoly_3"
    signature = Signature(_polynomial("result", output=True), _polynomial("a"), _polynomial("b"), _polynomial("c"))
    java = java_caller(_CLASS, "implKyberAddPoly", signature, "result, result, b, c")
    operations = ((512, _ENCAPSULATING),)
    budget = Budget(60, rare=len(_SIGNED) // N + 1, java=8, audited=2)
    # Barrett reduction comes next, and then compression, which takes q for 0.
    results = _SHORTS

    def inputs(self, make: Maker) -> Arguments:
        message = [bit * _MESSAGE_BIT for bit in make.numbers(N, 0, 1)]
        return RING.polynomial(make, _SIGNED), Pointer("result"), make.numbers(N, -2, 2), message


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

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        """Nothing reads what lies beyond `parsedLength`."""
        end = 2 * case.number(self.signature, "parsedLength")
        expected.memory["parsed"][end:] = got.memory["parsed"][end:]


class BarrettReduce(_Arithmetic):
    name = "kyberBarrettReduce"
    signature = Signature(_polynomial("coeffs", output=True))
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


INTRINSICS = [Ntt(), InverseNtt(), NttMult(), AddTwo(), AddThree(), TwelveToSixteen(), BarrettReduce()]
