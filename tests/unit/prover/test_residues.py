"""Arithmetic modulo q: the method proves the usual reductions, never a false claim, and points at rare faults."""

import random

import pytest

from randomterms import ARITHMETIC, IDIOMS, INTEGERS, Pool, all_inputs, check_method, random_goal
from reductions import LIFTS, MONTGOMERY, SCALINGS, goal_of, high, inverse
from rvjdk.prover import sampling
from rvjdk.prover.residues.method import by_forms, by_residues
from rvjdk.prover.residues.translation import Translation
from rvjdk.terms import below, evaluate, ite, simulate, variable, variables_of

KEM, DSA = (3329, 16), (8380417, 32)


def inputs(count, q, width):
    return [variable(f"x{at}", width, range(1 - q, q)) for at in range(count)]


def transform(words, butterfly, q):
    """Its zetas are arbitrary, but always the same."""
    words, chooser = list(words), random.Random(1)
    for level in range(1, len(words).bit_length()):
        half = len(words) >> level
        for at in range(len(words)):
            if not at & half:
                words[at], words[at + half] = butterfly(words[at], words[at + half], chooser.randrange(q), level)
    return words


def forward(scale, q):
    def butterfly(a, b, zeta, _):
        product = scale(b, zeta, q)
        return a + product, a - product

    return butterfly


def backward(scale, q, reduces_at=()):
    return lambda a, b, zeta, level: (scale(a + b, 1, q) if level in reduces_at else a + b, scale(a - b, zeta, q))


def exactly(a, number, q):
    return a * number % q


def transform_goal(words, q, butterfly, right, legal=None):
    return goal_of(transform(words, butterfly, q), transform([word.signed for word in words], right, q), q, legal)


@pytest.mark.parametrize(("q", "width"), [KEM, DSA])
@pytest.mark.parametrize("scale", SCALINGS)
def test_both_transforms_are_proved_with_each_way_to_multiply(scale, q, width):
    words = inputs(16, q, width)
    assert not by_forms(transform_goal(words, q, forward(scale, q), forward(exactly, q), (-7 * q, 7 * q)), q).claims
    assert not by_forms(transform_goal(words, q, backward(scale, q, [2]), backward(exactly, q)), q).claims


@pytest.mark.parametrize(("q", "width"), [KEM, DSA])
@pytest.mark.parametrize("multiply", MONTGOMERY)
def test_a_product_of_unknowns_is_proved_with_each_way_to_reduce(multiply, q, width):
    a, b, c, d = inputs(4, q, width)
    r_squared = a.like(pow(2, 2 * width, q))
    total = multiply(multiply(a, b, q) + multiply(multiply(c, r_squared, q), multiply(d, a, q), q), r_squared, q)
    right = a.signed * b.signed + c.signed * d.signed * a.signed
    assert not by_forms(goal_of([total], [right], q, (1 - q, q - 1)), q).claims


@pytest.mark.parametrize(("q", "width"), [KEM, DSA])
@pytest.mark.parametrize("lift", LIFTS)
def test_a_transform_that_reduces_fully_at_each_step_is_proved(lift, q, width):
    def butterfly(a, b, zeta, _):
        product = lift(SCALINGS[0](b, zeta, q), q)
        return lift(a + product - q, q), lift(a - product, q)

    words = [variable(f"x{at}", width, range(q)) for at in range(16)]
    assert not by_forms(transform_goal(words, q, butterfly, forward(exactly, q), range(q)), q).claims


def random_program(chooser):
    """Words that hold known residues, unless a sum overflows or a step is spoiled. Each has its integer beside it."""
    q, width = chooser.choice([(5, 5), (7, 5), (7, 6), (11, 6), (13, 7)])
    words = [variable(name, width, range(-chooser.randrange(q), chooser.randrange(2, q))) for name in "ab"]
    pairs = [(word, word.signed) for word in words]
    for _ in range(chooser.randint(2, 6)):
        (a, x), (b, y), number = pairs[-1], chooser.choice(pairs), chooser.randrange(1, q)
        word, right = chooser.choice(
            [
                (a + b, x + y),
                (a - b + chooser.randint(-1, 2) * q, x - y),
                (chooser.choice(SCALINGS)(a, number, q), x * number),
                (chooser.choice(MONTGOMERY)(a, b, q), x * y * pow(2, -width, q)),
                (chooser.choice(LIFTS)(a, q), x),
                (a - (b.sra(width - 2) & q), x),
            ]
        )
        if chooser.random() < 0.1:
            word = chooser.choice([word ^ a.equals(number).zext(width), ite(b < number, word, word + 1), word & -2])
        pairs.append((word, right))
    return q, pairs[2:]


def test_what_it_proves_of_a_random_program_holds_for_every_input():
    chooser, proved, refused = random.Random(1), 0, 0
    for _ in range(250):
        q, pairs = random_program(chooser)
        roots = [term for word, right in pairs for term in (word.signed, right)]
        columns, translation = simulate(below(roots), all_inputs(variables_of(roots))), Translation(q)
        for word, right in pairs:
            values = columns[word.signed]
            is_right = not any((a - b) % q for a, b in zip(values, columns[right], strict=True))
            is_proved = not by_forms(goal_of([word], [right], q), q).claims
            assert is_right or not is_proved, below([word])
            low, high = translation.atoms.range_of(translation.form(word.signed))
            assert low <= min(values) <= max(values) <= high, below([word])
            proved, refused = proved + is_proved, refused + (not is_right)
    assert proved > 400
    assert refused > 120


def test_it_proves_no_false_claim_about_random_terms():
    chooser = random.Random(2)
    goals = [random_goal(chooser, (*ARITHMETIC, *INTEGERS, *IDIOMS, "and", "not", "or", "xor")) for _ in range(100)]
    assert check_method(lambda goal: by_forms(goal, 7), goals) > 60


def test_a_form_has_the_range_and_the_residue_of_its_term():
    chooser = random.Random(3)
    for _ in range(150):
        pool, q = Pool(chooser, (*ARITHMETIC, *INTEGERS, *IDIOMS), widths=(4, 3)), chooser.choice([3, 5, 7, 9])
        pool.grow(14)
        translation, by_residue = Translation(q), {}
        for term in pool.terms:
            form, values = translation.form(term.unsigned if term.width else term), pool.values[term]
            low, high = translation.atoms.range_of(form)
            assert low <= min(values) <= max(values) <= high, below([term])
            residues = [value % q for value in values]
            assert by_residue.setdefault(frozenset(translation.atoms.residue(form).items()), residues) == residues


def flipped_if(word, condition):
    return word ^ condition.zext(word.width)


def flipped_by_arithmetic(word, number):
    """With no comparison."""
    return word ^ ~(word ^ number | -(word ^ number)) >> word.width - 1


def with_a_wrong_low_half(a, b, q):
    low = flipped_if(a * b, (a * b).equals(0x5EADBEEF))
    return high(a, b) - high(low * inverse(q, a), a.like(q))


@pytest.mark.parametrize(
    ("ring", "spoil"),
    [
        (DSA, lambda a, product: (a, flipped_if(product, product.equals(0x123456)))),
        (DSA, lambda a, product: (a, flipped_by_arithmetic(product, -0x323456))),
        (DSA, lambda a, product: (flipped_if(a, a.equals(0x1323456)), product)),
        (KEM, lambda a, product: (flipped_if(a, a.equals(-4777) & product.equals(1234)), product)),
        (KEM, lambda a, product: (a + 6 * 3329, product)),
    ],
)
def test_a_rare_fault_in_the_last_level_of_a_transform_gets_a_counterexample(ring, spoil):
    q, width = ring

    def butterfly(a, b, zeta, level):
        product = SCALINGS[0](b, zeta, q)
        a, product = spoil(a, product) if level == 6 else (a, product)
        return a + product, a - product

    assert_rare_and_found(transform_goal(inputs(64, q, width), q, butterfly, forward(exactly, q)))


def test_a_fault_for_one_product_of_two_unknowns_gets_a_counterexample():
    q, width = DSA
    a, b = inputs(2, q, width)
    product = with_a_wrong_low_half(a, SCALINGS[0](b, 1 << width, q), q)
    assert_rare_and_found(goal_of([product], [a.signed * b.signed], q))


def test_a_result_that_seldom_leaves_its_range_gets_a_counterexample():
    q, width = KEM
    goal = transform_goal(inputs(64, q, width), q, forward(SCALINGS[0], q), forward(exactly, q), (-12800, 32767))
    assert assert_rare_and_found(goal).claim.label.startswith("range")


def assert_rare_and_found(goal):
    assert not sampling.first_failure(goal, sampling.samples_of(goal, 20))
    found = by_residues(goal).counterexample
    assert evaluate([found.claim.holds], found.values) == [0]
    return found


def test_a_rare_condition_that_the_search_cannot_meet_is_not_taken_for_false():
    q, width = DSA
    a, b = inputs(2, q, width)
    hashed = b
    for _ in range(150):
        hashed = (hashed ^ a).rotl(5) + b
    left = by_residues(goal_of([flipped_if(a, hashed.equals(0x5EADBEEF))], [a.signed], q))
    assert left.claims
    assert not left.counterexample
