"""Every method, and the whole, on random small goals whose truth is known from all their inputs."""

import random

import pytest

from randomterms import (
    ARITHMETIC,
    BITWISE,
    EVERYTHING,
    IDIOMS,
    INTEGERS,
    check_method,
    failures,
    random_goal,
    values_of,
)
from rvjdk.prover import decision, lanes, polynomials, smt
from rvjdk.prover.goal import Claim, Counterexample, Goal, Proved
from rvjdk.terms import evaluate, variable

KINDS = (ARITHMETIC, ARITHMETIC + INTEGERS + IDIOMS, BITWISE + IDIOMS, EVERYTHING)
LEAST_PROVED = {polynomials.by_polynomials: 10, lanes.by_shape: 40, smt.by_solver: 40}


def goals(count, seed):
    return (random_goal(random.Random(f"{seed} {n}"), KINDS[n % len(KINDS)], (3, 3)) for n in range(count))


@pytest.mark.parametrize("method", decision._METHODS, ids=lambda method: method.__name__)
def test_no_method_drops_a_false_claim(method):
    assert check_method(method, goals(24, method.__name__)) >= LEAST_PROVED.get(method, 0)


def test_a_method_that_drops_a_false_claim_is_found():
    def by_one_input(goal):
        return goal.left_with(claim for claim in goal.claims if not evaluate([claim.holds], {})[0])

    with pytest.raises(AssertionError, match="it proved"):
        check_method(by_one_input, goals(24, "planted"))


def test_each_small_claim_is_proved_or_has_a_real_counterexample():
    answers = []
    for goal in goals(40, "decide"):
        false = failures(goal)
        for claim in goal.claims:
            answers.append(answer := decision.decide(goal.left_with([claim])))
            assert isinstance(answer, Counterexample if claim.label in false else Proved)
            if claim.label in false:
                assert evaluate([~claim.holds, *goal.assumptions], answer.values) == [1] * (1 + len(goal.assumptions))
                assert all(value in values_of(unknown) for unknown, value in answer.values.items())
    assert 50 < answers.count(Proved()) < len(answers) - 50


def test_a_fault_for_one_value_in_2_to_the_64_is_found():
    a = variable("a", 64)
    answer = decision.decide(Goal((), (Claim("a", (a ^ a.equals(0x1234_5678_9ABC_DEF0).zext(64)).equals(a)),)))
    assert answer.values == {a: 0x1234_5678_9ABC_DEF0}


def test_a_pinned_variable_narrows_the_search_and_not_the_proof():
    key = variable("key", 32)
    answer = decision.decide(Goal((), (Claim("key", ~key.equals(7)),), pinned={key: 8}))
    assert not isinstance(answer, Proved | Counterexample)
