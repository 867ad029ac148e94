"""Integer polynomials, on words so small that every input can be tried."""

import math
import random
from dataclasses import replace

import pytest

from randomterms import ARITHMETIC, IDIOMS, INTEGERS, Pool, failures
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.polynomials import by_polynomials
from rvjdk.prover.polynomials.ceilings import ceiling
from rvjdk.prover.polynomials.translation import Translation
from rvjdk.terms import any_of, below, concat, simulate, variable

KINDS = ARITHMETIC + INTEGERS + IDIOMS + ("and", "or", "xor", "not")


def value_of(polynomial, atoms):
    parts = polynomial.coefficients.items()
    return sum(factor * math.prod(atoms[index] for index in monomial) for monomial, factor in parts)


def values_of_atoms(algebra, columns, row):
    """Each is checked against all that the algebra knows of it."""
    values = []
    for atom in algebra.atoms:
        ways = [value_of(atom.dividend, values) // atom.divisor] if atom.dividend is not None else []
        ways += [columns[atom.origin][row]] if atom.origin is not None else []
        if atom.definition is not None:
            value, rest = divmod(value_of(atom.definition, values), atom.scale)
            assert not rest
            ways.append(value)
        (value,) = set(ways)
        assert atom.low <= value <= atom.high
        values.append(value)
    assert all(value_of(fact, values) >= 0 for fact in algebra.facts)
    return values


def test_each_polynomial_has_its_terms_value_wherever_the_assumptions_hold():
    checked = 0
    for seed in range(150):
        chooser = random.Random(seed)
        pool = Pool(chooser, [*chooser.sample(KINDS, 7), "add", "mul"], (3, 3))
        pool.grow(14)
        conditions = [one for one in (pool.condition() for _ in range(chooser.randrange(3))) if not one.is_constant]
        rows = [row for row in range(len(pool.inputs)) if all(pool.values[one][row] for one in conditions)]
        if not rows:
            continue
        translation = Translation(below(pool.values), conditions)
        algebra, polynomials = translation.algebra, {term: translation.unsigned(term) for term in pool.values}
        expanded = {term: algebra.expanded(polynomial) for term, polynomial in polynomials.items()}
        columns = simulate(
            below([*pool.values, *(one.origin for one in algebra.atoms if one.origin is not None)]), pool.inputs
        )
        for row in {rows[0], rows[-1], *chooser.choices(rows, k=6)}:
            atoms = values_of_atoms(algebra, columns, row)
            for term, values in pool.values.items():
                assert value_of(polynomials[term], atoms) == value_of(expanded[term], atoms) == values[row], below(
                    [term]
                )
        for term in pool.terms[-3:]:
            most = max(pool.values[term][row] for row in rows)
            assert ceiling(algebra, polynomials[term]) >= most
            assert not algebra.is_never_negative(most - 1 - polynomials[term])
        checked += 1
    assert checked > 100


def product_goal(lost):
    """Two limbs times one, plus two. The carry with that number is left out."""
    a0, a1, b, c0, c1 = (variable(name, 2) for name in ("a0", "a1", "b", "c0", "c1"))
    limbs, carry = [], b.like(0)
    for place, (a, c) in enumerate([(a0, c0), (a1, c1)]):
        low, carry_in, carry = a * b, carry, (a.zext(4) * b.zext(4)).bits(2, 2)
        for number, addend in enumerate([c, carry_in]):
            low += addend
            if 2 * place + number != lost:
                carry += (low < addend).zext(2)
        limbs.append(low)
    got = sum(limb.unsigned << 2 * place for place, limb in enumerate([*limbs, carry]))
    wanted = concat([a0, a1]).unsigned * b.unsigned + concat([c0, c1]).unsigned
    return Goal((), (Claim("the product", got.equals(wanted)),))


def test_a_carry_chain_is_proved():
    goal = product_goal(None)
    assert not failures(goal)
    assert not by_polynomials(goal).claims


@pytest.mark.parametrize("lost", [0, 2, 3])
def test_a_lost_carry_is_left_with_suspects_that_cover_each_wrong_input(lost):
    left = by_polynomials(product_goal(lost))
    assert failures(left) == {"the product"}
    assert not failures(replace(left, assumptions=(~any_of(left.suspects),)))
