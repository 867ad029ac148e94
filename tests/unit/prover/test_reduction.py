"""Montgomery's product on terms: at 64 bits, and with faults at widths where every input can be tried."""

import functools
import itertools
import random

import pytest

from randomterms import ARITHMETIC, IDIOMS, INTEGERS, Pool
from rvjdk.prover import polynomials
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.polynomials.ceilings import ceiling
from rvjdk.prover.polynomials.translation import Translation
from rvjdk.terms import Op, below, concat, constant, ite, simulate, variable
from rvjdk.terms.evaluation import rebuilt


def number(words):
    return concat(words).unsigned


def add_product(total, x, y, *, loses_carry):
    width = x.width
    high = (x.zext(2 * width) * y.zext(2 * width)).bits(width, width)
    first = total[0] + x * y
    carry = (first < x * y).zext(width)
    second = total[1] + (high + carry)
    return [first, second, total[2] + (second < (high if loses_carry else high + carry)).zext(width)]


def column_sums(a, b, n, inverse, *, loses_carry=False):
    """(a * b + m * n) / R, with one word more than n."""
    zero, size = constant(0, inverse.width), len(n)
    total, m, result = [zero] * 3, [], []
    for column in range(2 * size):
        for place in range(max(column - size + 1, 0), min(column + 1, size)):
            total = add_product(total, a[place], b[column - place], loses_carry=loses_carry)
            if place == len(m):
                m.append(total[0] * inverse)
            total = add_product(total, m[place], n[column - place], loses_carry=loses_carry)
        result.append(total[0])
        total = [*total[1:], zero]
    return [*result[size:], total[0]]


def difference(x, y):
    words, borrow = [], constant(0, y[0].width)
    for one, other in zip(x, y, strict=True):
        words.append(one - other - borrow)
        borrow = ((one < other) | (one - other < borrow)).zext(one.width)
    return words, borrow


class Montgomery:
    def __init__(self, width, size, **faults):
        self.a, self.b, self.n = ([variable(f"{name}[{at}]", width) for at in range(size)] for name in "abn")
        self.inverse, self.radix = variable("inverse", width), 1 << width * size
        self.assumptions = ((self.n[0] * self.inverse).equals(-1),)
        *self.sum, self.top = column_sums(self.a, self.b, self.n, self.inverse, **faults)
        self.reduced, self.borrow = difference(self.sum, self.n)

    def goal(self, words, *conditions):
        excess = number(words) * self.radix - number(self.a) * number(self.b)
        return Goal((*self.assumptions, *conditions), (Claim("congruent", (excess % number(self.n)).equals(0)),))

    def small_goal(self, times):
        """True if `times` is 2, and not if it is 1."""
        n = number(self.n)
        goal = self.goal(self.sum, self.top.equals(0), number(self.a) < n, number(self.b) < n)
        return goal.left_with([*goal.claims, Claim("small", number(self.sum) < times * n)])

    def goals(self):
        fits = self.top.equals(0)
        chosen = [ite(fits, *pair) for pair in zip(self.sum, self.reduced, strict=True)]
        paths = [self.goal(self.sum, fits), self.goal(self.reduced, ~fits, (self.top - self.borrow).equals(0))]
        return [*paths, self.goal([*chosen, ite(fits, self.top, self.top - self.borrow)]), self.small_goal(2)]

    @functools.cached_property
    def inputs(self):
        values, words = range(1 << self.inverse.width), [*self.a, *self.b, *self.n]
        rows = (dict(zip(words, row, strict=True)) for row in itertools.product(values, repeat=len(words)))
        return [
            {**row, self.inverse: -pow(row[self.n[0]], -1, len(values)) % len(values)}
            for row in rows
            if row[self.n[0]] % 2
        ]

    def can_meet(self, conditions):
        columns = simulate(below(conditions), self.inputs)
        return any(map(all, zip(*(columns[one] for one in conditions), strict=True)))


def mutated(roots, chooser):
    """One operation gets another argument, or one more."""
    terms = below(roots)
    victim = chooser.choice([term for term in terms if term.op in (Op.ADD, Op.SUB, Op.MUL, Op.LT)])
    first, second = victim.args
    others = [term for term in terms if term.width == first.width and term.id < victim.id]
    args = chooser.choice([(first, second + 1), (second, first), (first, chooser.choice(others))])
    new = {victim: rebuilt(victim, args)}
    for term in terms:
        if any(arg in new for arg in term.args):
            new[term] = rebuilt(term, [new.get(arg, arg) for arg in term.args])
    return [new.get(root, root) for root in roots]


@pytest.mark.parametrize("size", [1, 3])
def test_a_right_product_is_proved_with_a_branch_and_with_a_mask(size):
    product = Montgomery(64, size)
    assert [polynomials.by_division(goal).claims for goal in product.goals()] == [()] * 4
    assert polynomials.by_division(product.small_goal(1)).claims


def test_one_subtraction_is_shown_to_be_enough_and_to_be_needed():
    product = Montgomery(64, 3)
    overflows = (*product.assumptions, ~product.top.equals(0))
    assert not polynomials.rules_out_last(overflows)
    assert polynomials.rules_out_last([*overflows, ~(product.top - product.borrow).equals(0)])
    assert not polynomials.rules_out_last([*overflows, (product.top - product.borrow).equals(0)])


def test_the_inverse_must_be_assumed():
    goal = Montgomery(64, 1).goals()[0]
    assert polynomials.by_division(Goal(goal.assumptions[1:], goal.claims)).claims


def test_a_lost_carry_is_a_suspect():
    product = Montgomery(64, 2, loses_carry=True)
    left = polynomials.by_division(product.goals()[0])
    assert left.claims
    assert left.suspects


@pytest.mark.parametrize(("width", "size"), [(4, 1), (2, 2)])
def test_no_wrong_product_is_proved(width, size):
    product, chooser, proved, wrong = Montgomery(width, size), random.Random(size), 0, 0
    for goal in product.goals() * 5:
        *conditions, last = mutated([*goal.assumptions[1:], *(claim.holds for claim in goal.claims)], chooser)
        count = len(goal.assumptions) - 1
        assumptions, claims = (*product.assumptions, *conditions[:count]), [*conditions[count:], last]
        is_wrong = any(product.can_meet([*assumptions, ~holds]) for holds in claims)
        is_proved = not polynomials.by_division(Goal(assumptions, tuple(Claim("", one) for one in claims))).claims
        assert not (is_proved and is_wrong)
        assert not (polynomials.rules_out_last(assumptions) and product.can_meet(assumptions))
        proved, wrong = proved + is_proved, wrong + is_wrong
    assert proved >= 2
    assert wrong >= 5


def test_no_value_is_above_its_ceiling():
    exact = 0
    for seed in range(60):
        pool = Pool(random.Random(seed), ARITHMETIC + INTEGERS + IDIOMS, (3, 3))
        pool.grow(12)
        translation = Translation(below(pool.terms), ())
        for a, b in itertools.permutations(pool.terms[-4:], 2):
            most = max(map(int.__sub__, pool.values[a], pool.values[b]))
            found = ceiling(translation.algebra, translation.unsigned(a) - translation.unsigned(b))
            assert found >= most
            exact += found == most
    assert exact > 150
