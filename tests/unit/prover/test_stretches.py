"""The walk over one variable's range gives what trying every value gives."""

import random

import pytest

from randomterms import ARITHMETIC, EVERYTHING, INTEGERS, Pool
from reductions import lifted_by_a_mask
from rvjdk.prover.stretches import first_value
from rvjdk.terms import below, ite, variable, variables_of

Q = 8380417


def walk(*conditions):
    (unknown,) = variables_of(conditions)
    return first_value(unknown, below(conditions), conditions)


@pytest.mark.parametrize("kinds", [EVERYTHING, (*ARITHMETIC, *INTEGERS)])
def test_it_finds_the_first_value_that_meets_random_conditions(kinds):
    chooser, answers = random.Random(1), []
    for _ in range(100):
        pool = Pool(chooser, kinds, widths=(6,))
        pool.grow(12)
        for term in pool.terms[-4:]:
            if term.is_constant:
                continue
            (unknown,), taken = variables_of([term]), pool.values[term]
            for number in {min(taken), max(taken), chooser.choice(taken), min(chooser.choice(taken) + 1, term.high)}:
                right = (pool.inputs[taken.index(number)][unknown],) if number in taken else False
                if not term.equals(number).is_constant and (found := walk(term.equals(number))) is not True:
                    assert found == right, below([term])
                    answers.append(found)
    assert answers.count(False) > 25
    assert len(answers) > 500


def rounded_in_two_steps(word, factor):
    coarse = (lifted_by_a_mask(word, Q) + 127).sra(7)
    return (coarse * factor + (1 << 23)).sra(24)


@pytest.mark.parametrize(("factor", "is_right"), [(11275, True), (11274, False), (11276, False)])
def test_a_rounded_division_is_decided_for_millions_of_values(factor, is_right):
    word, divisor = variable("x", 32, range(1 - Q, Q)), 190464
    right = (word.signed % Q + divisor // 2 - 1) // divisor
    assert (walk(~rounded_in_two_steps(word, factor).signed.equals(right)) is False) == is_right


def test_it_finds_one_value_of_four_billion():
    word = variable("x", 32)
    assert walk(~ite((word * 3).equals(0xC0FFEE00), word + 1, word).equals(word)) == (0xC0FFEE00 * 0xAAAAAAAB % 2**32,)


def test_it_gives_up_on_a_hash():
    word = variable("x", 32)
    assert walk((word * 0x9E3779B1 ^ word).equals(12345)) is True
