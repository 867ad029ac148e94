"""Ways to reach targets in one go: linear algebra over GF(2), trying every value, descent, and z3."""

import functools
import itertools
import math
import operator
import random
from collections.abc import Callable, Sequence

from rvjdk.prover.sampling import allows
from rvjdk.prover.search.budget import Budget, size_for_z3, size_of
from rvjdk.prover.search.targets import Target
from rvjdk.terms import Op, Term, Values, below
from rvjdk.terms.operations import as_signed

_SPARE_BITS, _MOST_LINEAR_STEPS, _MOST_TRYING_STEPS, _MOST_SOLVED_TERMS = 256, 4_000_000, 1_500_000, 4000
_MOST_STEPS_OF_A_MOVE, _MOST_MOVES = 300_000, 80


class Problem:
    """Values for the variables under which each target's term has its value."""

    def __init__(self, targets: Sequence[Target], budget: Budget) -> None:
        self.targets, self.terms, self._budget = targets, below(target.term for target in targets), budget
        self.variables = [term for term in self.terms if term.op is Op.VARIABLE]
        self.size, self.size_for_z3 = size_of(self.terms), size_for_z3(self.terms)
        budget.walk(self.terms)

    def by_linear_algebra(self) -> Values | None:
        """As for a CRC, a product in GCM's field with one factor known, or a linear layer of a cipher."""
        if not self._are_all_words() or not self._seems_affine():
            return None
        bits = [(one, 1 << at) for one in self.variables for at in range(one.width) if one.maybe >> at & 1]
        del bits[sum(target.term.width for target in self.targets) + _SPARE_BITS :]
        if len(bits) * self.size > _MOST_LINEAR_STEPS:
            return None
        values = dict.fromkeys(self.variables, 0)
        miss, *flipped = self._misses([values, *({**values, one: bit} for one, bit in bits)])
        if (chosen := _combination([other ^ miss for other in flipped], miss)) is None:
            return None
        for number, (one, bit) in enumerate(bits):
            values[one] |= bit * (chosen >> number & 1)
        return None if self._misses([values])[0] else values

    @property
    def has_few_values(self) -> bool:
        return math.prod(one.high - one.low + 1 for one in self.variables) * self.size <= _MOST_TRYING_STEPS

    def by_trying_all(self) -> Values | None:
        domains = [[value for value in range(one.low, one.high + 1) if allows(one, value)] for one in self.variables]
        samples = [dict(zip(self.variables, row, strict=True)) for row in itertools.product(*domains)]
        columns = self._budget.simulate(self.terms, samples)
        hits = [{row for row, got in enumerate(columns[term]) if got == value} for term, value in self.targets]
        rows = set.intersection(*hits)
        return samples[min(rows)] if rows else None

    def byte_by_byte(self) -> Values | None:
        """As for a layer of S-boxes, where each byte decides bits of its own."""
        places = [(one, at) for one in self.variables for at in range(0, one.width, 8)]
        has_tables = any(term.op in (Op.LOOKUP, Op.APPLY) for term in self.terms)
        if not has_tables or not self._are_all_words() or 256 * len(places) * self.size > _MOST_TRYING_STEPS:
            return None
        values = dict.fromkeys(self.variables, 0)
        for one, at in places:
            samples = [{**values, one: (values[one] | byte << at) & one.maybe} for byte in range(256)]
            wrong = [miss.bit_count() for miss in self._misses(samples)]
            values = samples[wrong.index(min(wrong))]
            if not min(wrong):
                return values
        return None

    def by_descent(self, start: Values) -> Values | None:
        """As for a sum, which comes ever nearer to its target, or a product's low word, whose bits settle in turn."""
        moves = [(one, 1 << at) for one in self.variables for at in range((one.high - one.low).bit_length())]
        if 2 * len(moves) * self.size > _MOST_STEPS_OF_A_MOVE:
            return None
        own = {one: start[one] for one in self.variables}
        return self._descend(own, moves, distance) or self._descend(own, moves, _unsettled_bits)

    def _descend(
        self, values: Values, moves: Sequence[tuple[Term, int]], cost: Callable[[Target, int], int]
    ) -> Values | None:
        for _ in range(_MOST_MOVES):
            moved = [(one, values[one] + sign * step) for one, step in moves for sign in (1, -1)]
            samples = [values, *({**values, one: value} for one, value in moved if allows(one, value))]
            columns = self._budget.simulate(self.terms, samples)
            costs = [sum(cost(one, columns[one.term][row]) for one in self.targets) for row in range(len(samples))]
            best = costs.index(min(costs))
            if not costs[best]:
                return samples[best]
            if not best:
                break
            values = samples[best]
        return None

    def by_z3(self, effort: int) -> Values | None:
        # z3 would make up the values of a function that has no definition.
        is_opaque = any(term.op is Op.APPLY and not term.data.definition for term in self.terms)
        if is_opaque or self.size_for_z3 > _MOST_SOLVED_TERMS:
            return None
        return self._budget.solve([target.condition for target in self.targets], self.size_for_z3, effort)

    def _are_all_words(self) -> bool:
        return all(term.width for term in (*self.variables, *(target.term for target in self.targets)))

    def _seems_affine(self) -> bool:
        chooser = random.Random(0)
        samples = [{one: chooser.getrandbits(one.width) & one.maybe for one in self.variables} for _ in range(3)]
        total = {one: samples[0][one] ^ samples[1][one] ^ samples[2][one] for one in self.variables}
        return not functools.reduce(operator.xor, self._misses([*samples, total]))

    def _misses(self, samples: Sequence[Values]) -> list[int]:
        """For each sample, the wrong bits of all targets side by side."""
        columns, misses = self._budget.simulate(self.terms, samples), [0] * len(samples)
        for term, value in self.targets:
            misses = [miss << term.width | got ^ value for miss, got in zip(misses, columns[term], strict=True)]
        return misses


def distance(target: Target, value: int) -> int:
    """Words wrap around."""
    gap, width = value - target.value, target.term.width
    return abs(as_signed(gap % (1 << width), width) if width else gap)


def _unsettled_bits(target: Target, value: int) -> int:
    """From the lowest wrong one upwards."""
    wrong = value ^ target.value
    return max(target.term.width + 1 - (wrong & -wrong).bit_length(), 1) if wrong else 0


def _combination(vectors: Sequence[int], wanted: int) -> int | None:
    """Gaussian elimination. The result has a bit for each of some vectors whose XOR is `wanted`."""
    basis: dict[int, tuple[int, int]] = {}

    def reduced(vector: int, sources: int) -> tuple[int, int]:
        while pivot := basis.get(vector.bit_length()):
            vector, sources = vector ^ pivot[0], sources ^ pivot[1]
        return vector, sources

    for number, vector in enumerate(vectors):
        if (row := reduced(vector, 1 << number))[0]:
            basis[row[0].bit_length()] = row
    rest, sources = reduced(wanted, 0)
    return None if rest else sources
