"""What ML-KEM and ML-DSA share: polynomials of 256 coefficients modulo q, and results that need not be reduced.

Each of their methods can run as Java while another runs as a stub. So a stub gets what the Java steps before it can
pass, and may give any result that is right modulo q and that the Java steps after it can take.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.intrinsic import Stub
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.signature import Signature
from rvjdk.intrinsics.kit.spec import Proof, Words
from rvjdk.terms import Term

N = 256
_ENDS, _STRIPES, _BESIDE, _SINGLE = "ends of the range", "ends in stripes", "beside multiples of q/2", "one coefficient"
SHAPES = ("anywhere in the range", _ENDS, _STRIPES, _BESIDE, _SINGLE)
"""The axis that `Ring.polynomial` follows."""
CONSECUTIVE = "consecutive values"
"""One more value for that axis. As a rare tag, each of its cases takes the next 256 values of the range."""
_Number = TypeVar("_Number", int, Term)


def between(low: int, high: int) -> range:
    return range(low, high + 1)


def integers(polynomial: Words) -> list[Term]:
    return [word.signed for word in polynomial]


def is_in(value: Term, legal: range) -> Term:
    return (value >= legal[0]) & (value <= legal[-1])


@dataclass(frozen=True)
class Ring:
    """`root` is the standard's zeta, and `levels` those of its NTT. Montgomery's R is 2 to the `bits`."""

    q: int
    root: int
    levels: int
    bits: int

    def centred(self, value: int) -> int:
        return (value + self.q // 2) % self.q - self.q // 2

    def times_r(self, value: int) -> int:
        return self.centred(value << self.bits)

    @cached_property
    def zetas(self) -> list[int]:
        """The powers of the root, by their bit-reversed exponents."""
        return [pow(self.root, int(f"{n:0{self.levels}b}"[::-1], 2), self.q) for n in range(1 << self.levels)]

    @cached_property
    def _blocks(self) -> list[tuple[int, int, int]]:
        """The start, half the size, and the zeta of each block of butterflies, in the NTT's order."""
        halves = [N >> level + 1 for level in range(self.levels)]
        places = [(start, half) for half in halves for start in range(0, N, 2 * half)]
        return [(start, half, zeta) for (start, half), zeta in zip(places, self.zetas[1:], strict=True)]

    @cached_property
    def forward_table(self) -> list[int]:
        """What Java passes to a stub: the zeta of every butterfly, times R."""
        return [self.times_r(zeta) for _, half, zeta in self._blocks for _ in range(half)]

    @cached_property
    def inverse_table(self) -> list[int]:
        return [-zeta for zeta in reversed(self.forward_table)]

    def ntt(self, polynomial: Iterable[_Number]) -> list[_Number]:
        """FIPS 203, algorithm 9, and FIPS 204, algorithm 41."""
        result, q = list(polynomial), self.q
        for start, half, zeta in self._blocks:
            for at in range(start, start + half):
                product = zeta * result[at + half] % q
                result[at], result[at + half] = result[at] + product, result[at] - product
        return result

    def unscaled_inverse_ntt(self, polynomial: Iterable[_Number]) -> list[_Number]:
        """FIPS 203, algorithm 10, and FIPS 204, algorithm 42, without the division by two for each level."""
        result, q = list(polynomial), self.q
        for start, half, inverse in self._inverse_blocks:
            for at in range(start, start + half):
                first, second = result[at], result[at + half]
                result[at], result[at + half] = first + second, (first - second) * inverse % q
        return result

    @cached_property
    def _inverse_blocks(self) -> list[tuple[int, int, int]]:
        return [(start, half, pow(zeta, -1, self.q)) for start, half, zeta in reversed(self._blocks)]

    def polynomial(self, make: Maker, legal: range) -> list[int]:
        chooser, low, high = make.random, legal[0], legal[-1]
        if make.recipe.pattern != "random":
            return make.numbers(N, low, high)
        if make.has(_ENDS):
            return chooser.choices([low, high, low, high, legal[1], legal[-2]], k=N)
        if make.has(_STRIPES):
            # These make the sums or the differences of a transform's butterflies as large as they get.
            mask = chooser.choice([0, 1 << chooser.randrange(8), chooser.randrange(N)])
            ends = chooser.sample([low, high], 2)
            return [ends[(at & mask).bit_count() % 2] for at in range(N)]
        if make.has(_BESIDE):
            multiples = chooser.choices(between(2 * low // self.q, 2 * high // self.q + 1), k=N)
            pairs = zip(multiples, chooser.choices([-1, 0, 0, 1], k=N), strict=True)
            return [min(max(multiple * self.q // 2 + distance, low), high) for multiple, distance in pairs]
        if make.has(_SINGLE):
            return chooser.sample([chooser.choice(legal)] + [0] * (N - 1), N)
        if CONSECUTIVE in make.recipe.tags:
            return chooser.sample([legal[(make.recipe.salt * N + at) % len(legal)] for at in range(N)], N)
        return chooser.choices(legal, k=N)


def assign(view: memoryview, values: Iterable[int]) -> None:
    for at, value in enumerate(values):
        view[at] = value


def java_caller(class_name: str, method: str, signature: Signature, arguments: str = "") -> str:
    """`java` for a private static method, whose result no caller uses."""
    parameters = signature.parameters
    types = ", ".join(f"{parameter.java_type}.class" for parameter in parameters)
    declared = ", ".join(f"{parameter.java_type} {parameter.name}" for parameter in parameters)
    return f"""
        static final MethodHandle METHOD = method("{class_name}", "{method}", {types});

        static void call({declared}) throws Throwable {{
            int unused = (int) METHOD.invokeExact({arguments or ", ".join(parameter.name for parameter in parameters)});
        }}
    """


class PolynomialStub(Stub):
    """Its first output need only be right modulo q, within a range."""

    ring: Ring
    axes: Sequence[Sequence[str]] = (SHAPES,)
    results: range

    def accepted(self, case: Case, right: Sequence[int]) -> Iterable[range]:
        """The range of each coefficient, given the model's."""
        return itertools.repeat(self.results, N)

    def require_congruent(
        self, proof: Proof, output: Words, right: Iterable[Term], conditions: Iterable[Term] | None = None
    ) -> None:
        """As `allow_in`, for a spec. Each coefficient must meet its condition, or be among `results` if it has none."""
        name, given = next(array.name for array in self.signature.arrays if array.output), integers(output.got)
        if conditions is None:
            conditions = [is_in(value, self.results) for value in given]
        for at, (value, wanted, condition) in enumerate(zip(given, right, conditions, strict=True)):
            proof.require(f"{name}[{at}] modulo q", ((value - wanted) % self.ring.q).equals(0))
            proof.require(f"the range of {name}[{at}]", condition)
        output[:] = output.got

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        right, given = self._coefficients(expected), self._coefficients(got)
        if right == given:
            return
        for at, legal in enumerate(self.accepted(case, right.tolist())):
            if (given[at] - right[at]) % self.ring.q == 0 and given[at] in legal:
                right[at] = given[at]

    def diagnose(self, case: Case, got: Observed) -> str | None:
        right, given = self._coefficients(oracle.expected(self, case, got)), self._coefficients(got)
        if right != given and all((a - b) % self.ring.q == 0 for a, b in zip(right, given, strict=True)):
            return "right modulo q, but outside the range that the next step takes"
        return None

    def _coefficients(self, outcome: Observed) -> memoryview:
        array = next(array for array in self.signature.arrays if array.output)
        whole = memoryview(outcome.memory[array.name])
        return whole.cast("h") if array.element == "short" else whole.cast("i")
