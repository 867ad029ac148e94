"""Every method, and the whole, on random small goals whose truth is known from all their inputs."""

import random
from dataclasses import replace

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
from rvjdk.prover import decision, lanes, polynomials, smt, sweeping
from rvjdk.prover.goal import Claim, Counterexample, Goal, Proved, Undecided
from rvjdk.terms import FALSE, TRUE, Op, below, evaluate, variable

KINDS = (ARITHMETIC, ARITHMETIC + INTEGERS + IDIOMS, BITWISE + IDIOMS, EVERYTHING)
LEAST_PROVED = {polynomials.by_polynomials: 10, lanes.by_shape: 40, smt.by_solver: 40}


def goals(count, seed):
    return (random_goal(random.Random(f"{seed} {n}"), KINDS[n % len(KINDS)], (3, 3)) for n in range(count))


@pytest.mark.parametrize("method", decision._METHODS, ids=lambda method: method.__name__)
def test_no_method_drops_a_false_claim(method):
    asked = (replace(goal, compares_code=method is sweeping.for_two_versions) for goal in goals(24, method.__name__))
    assert check_method(method, asked) >= LEAST_PROVED.get(method, 0)


@pytest.mark.parametrize("method", decision._METHODS, ids=lambda method: method.__name__)
@pytest.mark.parametrize("compares_code", [False, True])
def test_no_method_is_upset_by_a_claim_with_no_operation(method, compares_code):
    """A fault on a path is the claim FALSE, and one under a mask is a bare bit."""
    bit, word = variable("bit", 1), variable("word", 3)
    claims = [Claim(f"claim {number}", holds) for number, holds in enumerate([FALSE, bit, ~bit])]
    for assumptions in [
        (),
        (bit,),
        (~bit,),
        (bit, ~bit),
        (TRUE,),
        ((word * word).equals(1),),
        ((word * word).equals(3),),
    ]:
        check_method(method, [Goal(assumptions, tuple(claims), compares_code=compares_code)])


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
            assert isinstance(answer, Proved) == (claim.label not in false)
            if isinstance(answer, Undecided):
                # The search does not ask z3 about a named function.
                assert any(term.op is Op.APPLY for term in below([claim.holds, *goal.assumptions]))
            elif claim.label in false:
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
