"""z3's reading of terms, against their values on every input."""

import random

import z3

from randomterms import EVERYTHING, Pool
from rvjdk.prover import smt
from rvjdk.terms import Op, below, evaluate, variable

DEFINED = [kind for kind in EVERYTHING if kind != "apply"]


def pools(count, kinds, size):
    for seed in range(count):
        chooser = random.Random(seed)
        pool = Pool(chooser, chooser.sample(kinds, 10), (3, 3))
        pool.grow(size)
        yield pool


def is_uninterpreted(term):
    return any(part.op is Op.APPLY and not part.data.definition for part in below([term]))


def test_each_expression_has_its_terms_values():
    seen = set()
    for pool in pools(120, EVERYTHING, 20):
        encoding, terms = smt.Encoding(), [term for term in pool.values if not is_uninterpreted(term)]
        expressions = [encoding.of(term) for term in terms]
        seen.update(term.op for term in terms)
        for row in {0, len(pool.inputs) - 1, *pool.chooser.choices(range(len(pool.inputs)), k=3)}:
            model = z3.Model()
            for leaf in encoding.leaves:
                expression = encoding.of(leaf)
                model.update_value(expression, z3.BitVecVal(pool.inputs[row][leaf], expression.size()))
            assert all(z3.is_true(model.eval(bound)) for bound in encoding.bounds)
            for term, value in zip(terms, map(model.eval, expressions), strict=True):
                got = value.as_long() if term.width else value.as_signed_long()
                assert got == pool.values[term][row], below([term])
    assert seen == set(Op)


def test_it_finds_values_just_if_there_are_some():
    answers = []
    for pool in pools(80, DEFINED, 8):
        conditions = [pool.condition() for _ in range(2)]
        values = smt.solve(conditions, smt.QUICK)
        if any(map(all, zip(*map(pool.values.get, conditions), strict=True))):
            assert all(evaluate(conditions, values))
            assert any(values.items() <= row.items() for row in pool.inputs)
        else:
            assert values is False
        answers.append(values is False)
    assert 10 < sum(answers) < 70


def test_cuts_and_functions_without_a_definition_rule_out_no_real_value():
    for pool in pools(80, EVERYTHING, 12):
        row = pool.chooser.randrange(len(pool.inputs))
        conditions = [term.equals(pool.values[term][row]) for term in pool.terms]
        assert not smt.is_impossible(conditions, cuts=smt.frontier(conditions, pool.chooser.randint(1, 40)))


def test_giving_up_is_no_proof():
    a, b = variable("a", 64), variable("b", 64)
    never = ~((a | b) * (a & b) + (a & ~b) * (~a & b)).equals(a * b)
    assert smt.solve([never], 1000) is True
    assert not smt.is_impossible([never], 1000)
