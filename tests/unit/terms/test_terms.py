"""The rules and the bounds of terms, against plain arithmetic on every input."""

import itertools
import random

import pytest

from randomterms import EVERYTHING, Pool
from rvjdk.terms import Op, below, constant, integer, integer_variable, lookup, simulate, substitute, variable
from rvjdk.terms.term import forget_all


def pools(count, seed):
    for number in range(count):
        chooser = random.Random(f"{seed} {number}")
        # A few kinds at a time meet each other often enough for their rules to apply.
        pool = Pool(chooser, chooser.sample(EVERYTHING, chooser.randint(3, 12)), chooser.choice([(3, 2), (4, 1), (5,)]))
        pool.grow(30)
        yield pool


def test_each_term_has_the_values_of_plain_arithmetic_and_keeps_its_bounds():
    seen = set()
    for pool in pools(600, "rules"):
        columns = simulate(below(pool.values), pool.inputs)
        for term, column in columns.items():
            assert column == pool.values.get(term, column), below([term])
            assert term.low <= min(column) and max(column) <= term.high, below([term])
            assert not term.width or not any(value & ~term.maybe for value in column), below([term])
            assert not term.width or (term.low >= 0 and term.high <= term.maybe < 1 << term.width)
            seen.add(term.op)
    assert seen == set(Op)


def test_numbers_in_place_of_the_variables_fold_each_term_to_its_value():
    for pool in pools(150, "folding"):
        row = pool.chooser.randrange(len(pool.inputs))
        folded = substitute(list(pool.values), pool.inputs[row])
        assert all(term.is_constant for term in folded)
        assert [term.data for term in folded] == [values[row] for values in pool.values.values()]


def test_a_number_in_place_of_one_variable_keeps_the_values():
    for pool in pools(100, "substitution"):
        unknown, value = next(iter(pool.chooser.choice(pool.inputs).items()))
        rows = [row for row, values in enumerate(pool.inputs) if values[unknown] == value]
        new = substitute(list(pool.values), {unknown: value})
        columns = simulate(below(new), [pool.inputs[row] for row in rows])
        assert [columns[term] for term in new] == [[values[row] for row in rows] for values in pool.values.values()]


def test_an_integer_of_any_range_wraps_and_is_read_back():
    for low, high in itertools.combinations(range(-10, 11), 2):
        number = integer_variable("a", range(low, high + 1))
        values, word = range(low, high + 1), number.wrap(3)
        columns = simulate(below([word.unsigned, word.signed]), [{number: value} for value in values])
        assert columns[word.unsigned] == [value % 8 for value in values]
        assert columns[word.signed] == [(value + 4) % 8 - 4 for value in values]
        assert all(term.low <= value <= term.high for term, column in columns.items() for value in column)


@pytest.mark.parametrize("number", [-1, 8, 9])
def test_a_word_is_ordered_against_a_number_that_it_cannot_hold(number):
    word = variable("a", 3)
    assert ((word < number).data, (word > number).data) == (number > 0, number < 0)


def test_variables_of_one_name_are_one_only_if_their_values_are_the_same():
    assert variable("a", 8) is variable("a", 8)
    others = [variable("a", 8), variable("a", 9), variable("a", 8, range(9)), variable("a", 8, bits=0xF0)]
    assert len({*others, integer_variable("a", range(256))}) == 5


def test_constants_outlive_forget_all_and_no_id_comes_again():
    number, old = constant(5, 8), variable("a", 8)
    forget_all()
    assert constant(5, 8) is number
    assert variable("a", 8).id > old.id


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda a: bool(a.equals(1)), "neither true nor false"),
        (lambda a: a + variable("b", 16), "do not go together"),
        (lambda a: a.bits(4, 5), "has no bits 4 to 8"),
        (lambda a: a.zext(4), "cannot be extended"),
        (lambda a: a // 3, "only integers divide"),
        (lambda a: a.wrap(4), "is for an integer"),
        (lambda a: a.unsigned & integer(1), "an integer has no bits"),
        (lambda a: lookup([1, 2], a, 8), "needs 256 entries"),
        (lambda _: variable("b", 8, range(257)), "cannot take the values"),
    ],
)
def test_a_misuse_is_explained(misuse, message):
    with pytest.raises((TypeError, ValueError), match=message):
        misuse(variable("a", 8))
