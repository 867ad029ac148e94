"""BigInteger's contracts."""

import pytest

from rvjdk.intrinsics import Observed, biginteger, registry
from rvjdk.intrinsics.biginteger.operands import ints_of, number_of
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe


def case_of(name, *tags):
    stub = registry.built_in()[name]
    return stub, oracle.case_of(stub, Recipe(32, ALIGNED, "random", tags), 1)


@pytest.mark.parametrize(
    ("moduli", "rest", "is_right"), [(0, 0, True), (1, 0, True), (1, 1, False), (1 << 60, 0, False)]
)
def test_montgomerys_product_may_be_unreduced_but_not_so_far_that_java_would_hang(moduli, rest, is_right):
    stub, case = case_of("montgomerySquare", "random words")
    n = (1 << 195) - 1
    case.buffers[0].pieces, case.buffers[1].pieces = [ints_of(5, 8)], [ints_of(n, 8)]
    product = 25 * pow(2, -256, n) % n + moduli * n + rest
    got = Observed([], {"product": bytearray(ints_of(product, 8))})
    assert (oracle.difference(stub, case, got) is None) == is_right


@pytest.mark.parametrize(
    ("place", "at", "is_right"), [("to index 1", -1, True), ("to index 1", 0, False), ("in place", -1, False)]
)
def test_a_left_shift_may_change_only_what_its_caller_overwrites(place, at, is_right):
    stub, case = case_of("bigIntegerLeftShiftWorker", place, "random shift")
    got = oracle.expected(stub, case)
    got.memory["newArr"][at] ^= 1
    assert (oracle.difference(stub, case, got) is None) == is_right


@pytest.mark.parametrize("stub", [biginteger.MontgomeryMultiply(), biginteger.MontgomerySquare()], ids=lambda s: s.name)
def test_a_modulus_is_one_that_modpow_can_pass(stub):
    for recipe in selection.recipes(stub, 2)[::5]:
        case = oracle.case_of(stub, recipe, 2)
        n, (length, inverse) = number_of(case.memory()["n"]), case.calls[0][-3:-1]
        assert n > 1
        assert n.bit_length() > 32 * (length - 2)
        assert (n * inverse + 1) % (1 << 64) == 0
