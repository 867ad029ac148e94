"""Faults that are wrong for one value in 2^32 or rarer are found with no method's help, whatever their form."""

import functools
import operator
import zlib

import pytest

from rvjdk.prover import sampling, search, smt
from rvjdk.prover.goal import Claim, Goal
from rvjdk.terms import aes, concat, constant, evaluate, integer_variable, ite, lookup, variable

MAGIC = 0x9E3779B97F4A7C15


def words(name, count, width):
    return [variable(f"{name}[{index}]", width) for index in range(count)]


def by_xor(x):
    return x ^ (x ^ MAGIC).equals(0).zext(x.width)


def by_difference(x):
    return x + (x - MAGIC < 1).zext(x.width)


def by_mask(x):
    return ite(x.equals(MAGIC), x ^ 1, x)


def by_minimum(x):
    distance = x ^ MAGIC
    return x ^ ite(distance < 1, distance, 1) ^ 1


def with_no_comparison(x):
    distance = x ^ MAGIC
    return x ^ (distance - 1 & ~distance) >> x.width - 1


def by_halves(x):
    low, high = x.split(x.width // 2)
    return x ^ (low.equals(MAGIC) & high.equals(MAGIC >> 7)).zext(x.width)


def by_saturation(x):
    return ite(x + 1 < x, x, x + 1) - 1


def by_a_dropped_carry(x):
    """One is added to the low half of a number and taken from the whole."""
    whole = concat([x + 1, x]) - 1
    return x ^ whole.bits(0, x.width) ^ whole.bits(x.width, x.width)


FORMS = [by_xor, by_difference, by_mask, by_minimum, with_no_comparison, by_halves, by_saturation, by_a_dropped_carry]


def hash_rounds(spoil):
    """As in MD5, each word of the message comes again, so that only the state can be solved for."""
    (a, b, c, d), message = words("state", 4, 32), words("message", 4, 32)
    for step in range(24):
        a, b, c, d = d, b + (a + (b & c | ~b & d) + message[step % 4] + (MAGIC >> step)).rotl(5 + step), b, c
        b = spoil(b) if step == 19 else b
    return [a, b, c, d]


def majority_rounds(spoil):
    """As in SHA-2, one AND of each round is also the next round's."""
    a, b, c, d = words("state", 4, 32)
    for step in range(24):
        a, b, c, d = d + (a & b ^ a & c ^ b & c) + (a.rotr(2) ^ a.rotr(13)) + (MAGIC >> step), a, b, c
    return [spoil(a)]


def cipher(spoil):
    state = concat(words("text", 16, 8))
    for number, key in enumerate(words("key", 6, 128)):
        state = aes.MIX_COLUMNS(aes.SHIFT_ROWS(aes.SUB_BYTES(state ^ key)))
        state = concat([spoil(state.bits(0, 64)), state.bits(64, 64)]) if number == 3 else state
    return [state]


def field_products(spoil):
    value, key = constant(0, 128), variable("key", 128)
    for block in words("data", 3, 128):
        value = aes.BLOCK_PRODUCT(value ^ block, key)
    return [spoil(value.bits(32, 64))]


def checksum(spoil):
    table = [zlib.crc32(bytes([byte])) ^ zlib.crc32(b"\0") for byte in range(256)]
    register = constant(0, 32)
    for byte in words("data", 24, 8):
        register = register >> 8 ^ lookup(table, register.bits(0, 8) ^ byte, 32)
    return [spoil(register)]


def long_product(spoil):
    x, y = (concat(words(name, 4, 64)).unsigned for name in "xy")
    return [spoil((x * y).wrap(512).bits(128, 64))]


def butterflies(spoil):
    """Four small sums of products, which are compared as one word."""
    sums = []
    for lane in range(4):
        a, b = (integer_variable(f"poly[{2 * lane + half}]", range(-3329, 3330)) for half in (0, 1))
        sums.append((a + b * 1729 % 3329).wrap(16))
    word = concat(sums) ^ MAGIC ^ 0x04D2_FA6B_0913_FE07
    return [spoil(word)]


def goal_for(code, spoil, **others):
    pairs = zip(code(spoil), code(lambda x: x), strict=True)
    return Goal(others.pop("assumptions", ()), tuple(Claim("output", a.equals(b)) for a, b in pairs), **others)


def refuted(goal):
    assert sampling.first_failure(goal, sampling.samples_of(goal, 50)) is None
    found = search.find_counterexample(goal, goal, search.QUICK)
    assert found is not None
    assert evaluate([found.claim.holds, *goal.assumptions], found.values) == [0] + [1] * len(goal.assumptions)
    return found.values


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("code", [hash_rounds, field_products])
def test_each_form_of_a_fault_is_found(code, form):
    refuted(goal_for(code, form))


@pytest.mark.parametrize("code", [majority_rounds, cipher, checksum, long_product, butterflies])
def test_a_fault_is_found_behind_each_kind_of_arithmetic(code):
    refuted(goal_for(code, by_xor))


def test_pinned_variables_keep_their_values():
    keys = {key: MAGIC * number for number, key in enumerate(words("key", 6, 128))}
    assert refuted(goal_for(cipher, by_mask, pinned=keys)).items() >= keys.items()


def test_a_counterexample_meets_the_assumptions():
    x, y = words("x", 2, 64)
    assumptions = (x.bits(0, 2).equals(2), y > x)
    refuted(goal_for(lambda spoil: [spoil(x + y)], by_xor, assumptions=assumptions))


def test_a_fault_that_the_assumptions_rule_out_is_not_found():
    x = variable("x", 64)
    goal = goal_for(lambda spoil: [spoil(x)], by_xor, assumptions=(x.bits(0, 1).equals(0),))
    assert search.find_counterexample(goal, goal) is None


def test_rare_conditions_that_do_no_harm_do_not_hide_the_fault():
    def code(spoil):
        counters = [ite(word.equals(-1), word ^ 5, word + 1) for word in words("counter", 40, 64)]
        return [functools.reduce(operator.xor, counters) ^ spoil(counters[0] * 3 + counters[1])]

    refuted(goal_for(code, by_xor))


def test_a_methods_suspect_is_followed():
    x, y = words("x", 2, 64)
    goal = Goal((), (Claim("no preimage", ~(x * 3 + y).equals(MAGIC)),))
    left = goal.left_with((), suspects=[~goal.claims[0].holds])
    assert search.find_counterexample(goal, left) is not None


def test_the_effort_is_bounded():
    """The state is added to the hash at the end, so nothing can be run backwards."""

    def code(spoil):
        return [spoil(new + old) for new, old in zip(hash_rounds(lambda x: x), words("state", 4, 32), strict=True)]

    goal, efforts = goal_for(code, by_xor), []
    for steps in (1, 5_000_000):
        before = smt.effort_so_far()
        assert search.find_counterexample(goal, goal, steps) is None
        efforts.append(smt.effort_so_far() - before)
    assert efforts[0] < 100_000 < efforts[1] < 5_000_000
