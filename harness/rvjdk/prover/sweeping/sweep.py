"""Rebuilds a goal from its variables up, and merges each word with an earlier one that it is proved to equal."""

import random
from collections.abc import Sequence

from rvjdk.prover import sampling, smt
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.sweeping import bitwise, narrowing, sums
from rvjdk.prover.sweeping.sides import BOTH, LEFT, RIGHT, sides_of
from rvjdk.prover.sweeping.windows import Windows
from rvjdk.terms import FALSE, TRUE, Op, Term, Values, below, simulate

_SAMPLES, _LEAST_CHANGES, _MOST_TRIED = 6, 16, 3
_MOST_IN_A_ROW, _MOST_SPARE_FAILURES, _MOST_WASTED, _MOST_WASTED_FOR_SPARE = 3, 40, 60, 12


def for_two_versions(goal: Goal) -> Goal:
    """Before any other method, since a local change needs no algebra. The claims that it leaves are unchanged."""
    if not goal.compares_code:
        return goal
    return _swept(goal)


def for_a_specification(goal: Goal) -> Goal:
    """Once the methods for a family's own algebra have had their turn."""
    if goal.compares_code or smt.has_wide_products(below(claim.holds for claim in goal.claims)):
        return goal
    return _swept(goal)


def _swept(goal: Goal) -> Goal:
    sweep = _Sweep(goal)
    return sweep.left_with(goal.claims[sweep.run() :])


class _Sweep:
    """Wherever the assumptions hold, a term's entry in `_new` equals those of its low bits that are used."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._roots = goal, [*goal.assumptions, *(claim.holds for claim in goal.claims)]
        self._terms = below(self._roots)
        self._sides = sides_of(goal.claims)
        self._new: dict[Term, Term] = {}
        self._merged: dict[Term, Term] = {}
        self._new_sides: dict[Term, int] = {}
        self._classes: dict[tuple[int, ...], list[tuple[Term, int]]] = {}
        """Words whose samples differ only by an XOR with a constant, each with its first sample."""
        self._windows = Windows(self._is_shared)
        self._failures: list[Term] = []
        self._spare_failures: list[Term] = []
        """Of pairs that the proof may not need, as a sum before and after a rare carry."""
        self._in_a_row: dict[Term, int] = {}
        """How many failures a term lies above, with no merge between."""

    def run(self) -> int:
        """How many of the claims, from the first, are proved."""
        widths, columns = narrowing.used_widths(self._terms, self._roots), simulate(self._terms, self._samples())
        for term in self._terms:
            if term in widths and not self._rebuild(term, widths[term], columns[term]):
                return 0
        facts, claims = self._facts(), self._goal.claims
        if FALSE in facts or not set(facts).isdisjoint(~fact for fact in facts):
            return len(claims)
        unproved = (number for number, claim in enumerate(claims) if not self._holds(self._new[claim.holds], facts))
        return next(unproved, len(claims))

    def left_with(self, claims: Sequence[Claim]) -> Goal:
        if not (suspects := (self._failures or self._spare_failures)[:1]) or not claims:
            return self._goal.left_with(claims)
        return self._goal.left_with(claims, "two words that agree on random values may differ on others", suspects)

    def _samples(self) -> list[Values]:
        """Those that meet the assumptions, unless they are too few to tell words apart."""
        variables = [term for term in self._terms if term.op is Op.VARIABLE]
        samples = sampling.candidates(self._goal, variables, _SAMPLES, random.Random(1))
        met = sampling.meeting(self._goal.assumptions, samples)
        return met if len(met) > 2 else samples

    def _rebuild(self, term: Term, width: int, column: list[int]) -> bool:
        """False if it is time to give up."""
        built, side = narrowing.narrowed(term, width, self._new), self._sides.get(term, 0)
        failures = len(self._failures)
        if (new := self._merged.get(built)) is None:
            if width < term.width:
                column = [value & (1 << width) - 1 for value in column]
            new = self._merged[built] = self._representative(built, side, column)
        self._new[term] = new
        self._new_sides[new] = self._new_sides.get(new, 0) | side
        if not self._failures or self._is_shared(new):
            return True
        below_it = max((self._in_a_row.get(arg, 0) for arg in term.args), default=0)
        self._in_a_row[term] = below_it + len(self._failures) - failures
        return self._in_a_row[term] < _MOST_IN_A_ROW and self._windows.wasted < _MOST_WASTED

    def _representative(self, word: Term, side: int, column: list[int]) -> Term:
        """An earlier term that equals it, or else itself."""
        if word.is_constant:
            return word
        first = column[0]
        signature = (word.width, *[value ^ first for value in column])
        members = self._classes.setdefault(signature, [])
        if members and word.args and _is_telling(signature[1:]):
            # The other side's own words come first, and the latest among them.
            ranked = sorted(members, key=lambda member: (self._new_sides[member[0]] != BOTH - side, -member[0].id))
            kept = [(member, first ^ own) for member, own in ranked if word.width or first == own][:_MOST_TRIED]
            others = [member ^ flipped if flipped else member for member, flipped in kept]
            if word in others:
                return word
            if others and (found := self._equal_among(word, side, others, self._new_sides[kept[0][0]])) is not None:
                return found
        members.append((word, first))
        return word

    def _equal_among(self, word: Term, side: int, others: list[Term], first_side: int) -> Term | None:
        is_across = (side, first_side) in ((RIGHT, LEFT), (LEFT, RIGHT), (RIGHT, BOTH))
        if side == BOTH or (not is_across and len(self._spare_failures) >= _MOST_SPARE_FAILURES):
            return None
        for other in others:
            if self._are_equal_by_algebra(word, other):
                return other
        # The upper bits of two counters agree on most samples, and so do parts of what is computed from them.
        is_needed = is_across and word.op is not Op.EXTRACT
        if is_needed or self._windows.wasted < _MOST_WASTED_FOR_SPARE:
            for other in others if is_needed else others[:1]:
                if self._windows.prove(word.equals(other), self._facts()):
                    return other
        (self._failures if is_needed else self._spare_failures).append(~word.equals(others[0]))
        return None

    def _holds(self, condition: Term, facts: Sequence[Term]) -> bool:
        if condition is TRUE or (condition.op is Op.EQ and self._are_equal_by_algebra(*condition.args)):
            return True
        return self._windows.prove(condition, facts)

    def _are_equal_by_algebra(self, a: Term, b: Term) -> bool:
        return a.width > 0 and (bitwise.are_equal(a, b, self._rank) or sums.are_equal(a, b, self._rank))

    def _facts(self) -> list[Term]:
        return [self._new.get(assumption, assumption) for assumption in self._goal.assumptions]

    def _is_shared(self, term: Term) -> bool:
        return self._new_sides.get(term) == BOTH

    def _rank(self, term: Term) -> tuple[bool, int]:
        """What both sides have should cancel as it is, so it is opened last."""
        return not self._is_shared(term), term.id


def _is_telling(changes: Sequence[int]) -> bool:
    """Whether a word varies so much that no other has the same samples by chance."""
    distinct = set(changes)
    return len(distinct) > 3 and sum(map(int.bit_count, distinct)) >= _LEAST_CHANGES
