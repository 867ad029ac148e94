"""Where a proof modulo q may have failed: at a rare condition, or at a sum that may overflow.

Each place becomes values for a few lanes. A lane is a word whose residue is a known function of the inputs.
"""

import itertools
import math
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rvjdk.prover import cones
from rvjdk.prover.residues.translation import Translation
from rvjdk.terms import Op, Term, integer_variable
from rvjdk.terms.evaluation import function_of, rebuilt
from rvjdk.terms.operations import as_signed

_MOST_QUESTIONS, _MOST_TESTING_TERMS, _MOST_LANES, _MOST_FACTORS = 100, 80, 4, 20_000
# Such a word takes only some of the values in its range, or merely repeats another.
_NO_LANES = frozenset({Op.CONSTANT, Op.MUL, Op.SEXT, Op.CONCAT, Op.SIGNED, Op.UNSIGNED})


class Aim(NamedTuple):
    """`condition` holds if each integer of `targets` has its value."""

    condition: Term
    targets: Mapping[Term, int]


class _Test(NamedTuple):
    """`steps` compute `condition` from `lanes`."""

    condition: Term
    steps: Sequence[Term]
    lanes: Sequence[Term]


class Aims:
    """`columns` has the values on random inputs of the code's terms, and of claims other than congruences."""

    def __init__(self, modulus: int, columns: Mapping[Term, Sequence[int]], claims: Iterable[Term]) -> None:
        self._columns, self._questions, self._factors = columns, 0, 0
        steady = {term for term, column in columns.items() if term.args and len(set(column)) == 1}
        read = {arg for term in columns if term not in steady for arg in term.args}
        self._rare = {term: columns[term][0] for term in columns if term in steady and term in read}
        self._claims = [claim for claim in claims if claim in steady]
        # With the rare conditions taken as false, one fault does not hide what the steps after it compute.
        self._translation = Translation(modulus, assumed=self._rare)

    def __iter__(self) -> Iterator[Aim]:
        """The kinds take turns, since each instruction gives one of a kind for every lane."""
        tests = self._tests([*(~term.equals(usual) for term, usual in self._rare.items()), *(~c for c in self._claims)])
        kinds = [self._overflows(), *(itertools.chain.from_iterable(map(self._meeting, kind)) for kind in tests)]
        while kinds:
            kind = kinds.pop(0)
            if (aim := next(kind, None)) is not None:
                kinds.append(kind)
                yield aim

    def _range(self, term: Term) -> tuple[int, int]:
        """Of its value before it wraps around."""
        return self._translation.atoms.range_of(self._translation.form(term))

    def _excess(self, word: Term) -> int:
        """How far it may pass the limits of a signed word."""
        low, high = self._range(word)
        return max(-low - 1, high) - (1 << word.width - 1) + 1 if word.width else 0

    def _overflows(self) -> Iterator[Aim]:
        read = dict.fromkeys(term.args[0] for term in self._columns if term.op in (Op.SEXT, Op.SIGNED))
        sums = [word for word in read if word.op in (Op.ADD, Op.SUB) and self._excess(word) > 0]
        for word in sorted(sums, key=self._excess, reverse=True):
            (low, high), total, limit = self._range(word), self._unwrapped(word), 1 << word.width - 1
            yield Aim(total >= limit, {total: limit}) if high >= -low else Aim(total < -limit, {total: -limit - 1})

    def _unwrapped(self, word: Term) -> Term:
        if word.op not in (Op.ADD, Op.SUB) or self._excess(word) <= 0:
            return word.signed
        return rebuilt(word, [self._unwrapped(arg) for arg in word.args])

    def _tests(self, conditions: Iterable[Term]) -> list[list[_Test]]:
        """By kind. Some lanes can never pass a test that others can, so their order is random."""
        kinds: dict[Hashable, list[_Test]] = {}
        for test in filter(None, map(self._test, conditions)):
            kinds.setdefault(frozenset(step.op for step in test.steps), []).append(test)
        return [random.Random(0).sample(tests, len(tests)) for tests in kinds.values()]

    def _test(self, condition: Term) -> _Test | None:
        steps, lanes, seen = [condition], list[Term](), {condition}
        for step in steps:
            for arg in step.args:
                if arg not in seen and not arg.is_constant:
                    seen.add(arg)
                    (lanes if self._is_lane(arg) else steps).append(arg)
            if len(steps) > _MOST_TESTING_TERMS or len(lanes) > _MOST_LANES:
                return None
        return _Test(condition, sorted(steps, key=lambda step: step.id), lanes) if lanes else None

    def _is_lane(self, term: Term) -> bool:
        if term.op is Op.VARIABLE:
            return True
        if term.op in _NO_LANES or term.width < 2 or term not in self._columns or self._excess(term) > 0:
            return False
        translation = self._translation
        atoms = {atom for monomial in translation.atoms.residue(translation.form(term)) for atom in monomial}
        return bool(atoms) and all(translation.origins[atom].op is Op.VARIABLE for atom in atoms)

    def _meeting(self, test: _Test) -> Iterator[Aim]:
        """Values near the usual ones are the easiest to reach."""
        bounds = [self._range(lane) if lane.args else _signed_bounds(lane) for lane in test.lanes]
        usual = [sorted(_signed(value, lane) for value in self._columns[lane]) for lane in test.lanes]
        if (outer := _from_product(test)) is not None:
            yield from self._by_factors(test, outer, [range(low, high + 1) for low, high in bounds])
            return
        if len(test.lanes) == 1:
            (low, high), middle = bounds[0], usual[0][len(usual[0]) // 2]
            choices = [[range(middle, high + 1)], [range(middle, low - 1, -1)]]
        else:
            choices = [[range(one[0], one[-1] + 1) for one in usual], [range(low, high + 1) for low, high in bounds]]
        for ranges in choices:
            if values := self._within(test, ranges):
                yield _aim(test, values)

    def _by_factors(self, test: _Test, outer: _Test, ranges: Sequence[range]) -> Iterator[Aim]:
        """A product is linear in its last lane, modulo its size. For few values of the others is the root in range."""
        (product,), chooser, last = outer.lanes, random.Random(0), ranges[-1]
        size, inner = 1 << product.width, [step for step in test.steps if step.id <= product.id]
        if not (wanted := self._within(outer, [range(size)])):
            return
        for _ in range(_MOST_FACTORS - self._factors if len(ranges) > 1 else 1):
            self._factors += 1
            others = [chooser.randrange(one.start, one.stop) for one in ranges[:-1]]
            base, moved = (_value_of(inner, test.lanes, [*others, last.start + offset]) for offset in (0, 1))
            common = math.gcd(moved - base, size)
            offset = (wanted[0] - base) // common * pow((moved - base) // common, -1, size // common) % (size // common)
            if not (wanted[0] - base) % common and (roots := last[offset :: size // common]):
                yield _aim(test, [*others, roots[(roots[-1] - roots[0]) // roots.step // 2]])
                return

    def _within(self, test: _Test, ranges: Sequence[range]) -> list[int] | None:
        """Values for its lanes. For a single one it is mostly the first of its range that passes."""
        if not all(ranges) or self._questions >= _MOST_QUESTIONS:
            return None
        offsets = [integer_variable(f"lane {at}", range(abs(one.stop - one.start))) for at, one in enumerate(ranges)]
        copies = {}
        for lane, offset, one in zip(test.lanes, offsets, ranges, strict=True):
            value = offset * one.step + one.start
            copies[lane] = value.wrap(lane.width) if lane.width else value
        for step in test.steps:
            copies[step] = rebuilt(step, [copies.get(arg, arg) for arg in step.args])
        question = cones.Question([copies[test.condition]])
        self._questions += not question.is_known
        if isinstance(found := question.answer(), bool):
            return None
        return [one[found.get(offset, 0)] for one, offset in zip(ranges, offsets, strict=True)]


def _aim(test: _Test, values: Sequence[int]) -> Aim:
    integers = [lane.signed if lane.width else lane for lane in test.lanes]
    return Aim(test.condition, dict(zip(integers, values, strict=True)))


def _from_product(test: _Test) -> _Test | None:
    """The same test with a product as its only lane, if it reads nothing else."""
    places = [at for at, step in enumerate(test.steps) if step.op is Op.MUL and step.width]
    if not places:
        return None
    product, steps = test.steps[places[-1]], test.steps[places[-1] + 1 :]
    read = {arg for step in steps for arg in step.args if not arg.is_constant}
    return _Test(test.condition, steps, [product]) if read <= {product, *steps} else None


def _value_of(steps: Sequence[Term], lanes: Sequence[Term], values: Sequence[int]) -> int:
    """That of the last step."""
    known = {
        lane: value % (1 << lane.width) if lane.width else value for lane, value in zip(lanes, values, strict=True)
    }
    for step in steps:
        known[step] = function_of(step)(*(known.get(arg, arg.low) for arg in step.args))
    return known[steps[-1]]


def _signed(value: int, term: Term) -> int:
    return as_signed(value, term.width) if term.width else value


def _signed_bounds(variable: Term) -> tuple[int, int]:
    integer = variable.signed if variable.width else variable
    return integer.low, integer.high
