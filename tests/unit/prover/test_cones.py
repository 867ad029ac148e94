"""Small questions and their kept answers, and the conditions of paths."""

import random

import pytest

from randomterms import EVERYTHING, Pool
from rvjdk.prover import cones, feasibility, lanes
from rvjdk.prover.goal import Claim, Goal
from rvjdk.terms import evaluate, variable
from rvjdk.terms.term import forget_all


def problems(count):
    """Conditions, and the inputs that meet them all."""
    for seed in range(count):
        chooser = random.Random(seed)
        pool = Pool(chooser, chooser.sample(EVERYTHING, 6), (3, 2, 2))
        pool.grow(chooser.randint(1, 8))
        conditions = [pool.condition() for _ in range(chooser.randint(1, 3))]
        are_met = map(all, zip(*map(pool.values.get, conditions), strict=True))
        yield conditions, [row for row, is_met in zip(pool.inputs, are_met, strict=True) if is_met]
        forget_all()


def test_a_question_has_values_just_if_some_input_meets_it():
    for conditions, rows in problems(600):
        values = cones.Question(conditions).answer()
        assert any(values.items() <= row.items() for row in rows) if rows else values is False


@pytest.mark.parametrize("most_terms", [cones.MOST_TERMS, 2])
def test_no_path_that_an_input_takes_is_called_impossible(monkeypatch, most_terms):
    monkeypatch.setattr(cones, "MOST_TERMS", most_terms)
    pruned = 0
    for conditions, rows in problems(300):
        is_possible = feasibility.is_possible(conditions) is not False
        assert is_possible or not rows
        pruned += not is_possible and not any(one.is_constant for one in conditions)
    assert pruned > 10


def test_the_few_solutions_include_each_input_that_meets_the_conditions():
    listed = 0
    for conditions, rows in problems(100):
        if (solutions := feasibility.few_solutions(conditions, conditions[0])) is not None:
            assert all(any(values.items() <= row.items() for values in solutions) for row in rows)
            listed += bool(rows)
    assert listed > 20


def test_a_sample_meets_its_conditions():
    for conditions, rows in problems(300):
        values = feasibility.sample_of(conditions)
        assert all(evaluate(conditions, values)) if rows else values is None


def is_proved(holds, *assumptions):
    return not lanes.by_shape(Goal(assumptions, (Claim("it", holds),))).claims


def test_an_answer_is_not_reused_for_a_variable_with_more_values():
    for narrow in (variable("a", 8, range(128)), variable("a", 8, bits=0xFE), variable("a", 8, range(1, 255))):
        assert is_proved(~(narrow * 3).equals(253))
    assert not is_proved(~(variable("a", 8) * 3).equals(253))


def test_an_answer_is_not_reused_where_one_variable_has_become_two():
    a, b, c = (variable(name, 4) for name in "abc")
    assert is_proved(a & b <= a)
    assert not is_proved(a & b <= c)


def test_a_claim_is_not_taken_as_proved_on_a_path_without_its_assumption():
    a = variable("a", 8)
    holds = a + 1 > a
    assert is_proved(holds, a < 9)
    assert not lanes.without_known(Goal((a < 9,), (Claim("it", holds),))).claims
    assert not is_proved(holds, a > 9)
    assert not is_proved(holds)
