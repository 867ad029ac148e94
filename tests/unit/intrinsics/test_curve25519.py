"""Curve25519: what its inputs reach, and which results it accepts."""

import functools
import struct

import pytest

from rvjdk.intrinsics import Observed, curve25519, registry
from rvjdk.intrinsics.curve25519 import JAVAS_OPERANDS, LARGEST_LIMB, OWN_SUMS, PRIME, carried, number
from rvjdk.intrinsics.kit import oracle, selection

STUBS = ["intpoly_mult_25519", "intpoly_square_25519"]
LIMBS = struct.Struct("<5q")


@functools.cache
def cases_of(name):
    stub = registry.built_in()[name]
    return stub, [oracle.case_of(stub, recipe, 1) for recipe in selection.recipes(stub, 1)[::4]]


def operands(case, call):
    return [LIMBS.unpack(case.memory()[pointer.buffer]) for pointer in call[:-1]]


def unsigned(value):
    return [(value % PRIME >> 51 * n) % 2**51 for n in range(5)]


def outcome(case, limbs_of, spoils=lambda operands: False):
    memory = {}
    for call in case.calls:
        given = operands(case, call)
        product = number(given[0]) * number(given[-1]) + spoils(given)
        memory[call[-1].buffer] = bytearray(LIMBS.pack(*limbs_of(product)))
    return Observed([], memory)


def failing(name, *design):
    stub, cases = cases_of(name)
    return [case for case in cases if oracle.difference(stub, case, outcome(case, *design))]


@pytest.mark.parametrize("name", STUBS)
def test_operands_reach_both_ends_of_what_java_passes_and_results_lie_beside_the_prime(name):
    calls = [operands(case, case.calls[0]) for case in cases_of(name)[1]]
    columns = zip(*(limbs for call in calls for limbs in call), strict=True)
    assert [(min(column), max(column)) for column in columns] == JAVAS_OPERANDS
    assert [*[(-(2**51), 2**51 - 1)] * 4, (-(2**51) - 2**50 - 1, 2**52)] == JAVAS_OPERANDS
    results = {number(call[0]) * number(call[-1]) % PRIME for call in calls}
    assert all(results.intersection(near) for near in ([0], range(1, 19), range(19, 38), range(PRIME - 38, PRIME)))


def test_the_result_shares_an_array_only_as_callers_do():
    shapes = {tuple(pointer.buffer for pointer in case.calls[-1]) for case in cases_of(STUBS[0])[1]}
    assert shapes == {("a", "b", "r"), ("r", "b", "r"), ("a", "a", "r"), ("r", "r", "r")}


@pytest.mark.parametrize("name", STUBS)
@pytest.mark.parametrize("limbs_of", [carried, unsigned, lambda value: [-limb for limb in unsigned(-value)]])
def test_any_usual_form_of_the_result_is_right(name, limbs_of):
    assert failing(name, limbs_of) == []


@pytest.mark.parametrize("name", STUBS)
def test_only_a_stub_that_leaves_larger_limbs_must_take_larger_operands(name):
    def is_beyond_java(given):
        return any(limb >= 2**51 for limbs in given for limb in limbs[:4])

    assert failing(name, carried, is_beyond_java) == []
    wrong = failing(name, unsigned, is_beyond_java)
    assert len(wrong) > 10
    assert all(OWN_SUMS in case.label for case in wrong)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_limb_may_be_as_large_as_javas_product_can_take_the_sum_of(sign):
    def fits_a_long(limb):
        """The worst case of r[0] in IntegerPolynomial25519.mult: five high digits and four low ones, times 19."""
        return 19 * (5 * ((2 * limb) ** 2 >> 51) + 4 * 2**51) + 2**51 < 2**63

    assert fits_a_long(LARGEST_LIMB)
    assert not fits_a_long(LARGEST_LIMB * 1001 // 1000)
    for limb, is_accepted in ((LARGEST_LIMB, True), (LARGEST_LIMB + 1, False)):
        limbs = [0, 0, sign * limb, 0, 0]
        assert curve25519.is_accepted(LIMBS.pack(*carried(number(limbs))), LIMBS.pack(*limbs)) == is_accepted
