"""ML-KEM and ML-DSA: their inputs, and the ranges that callers accept."""

import pytest

from rvjdk.intrinsics import mldsa, mlkem, registry
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.suites.proof import goals
from rvjdk.suites.proof.symbols import SymbolicCall
from rvjdk.terms import TRUE, constant

Q, DSA_Q = mlkem.Q, mldsa.Q


def all_inputs(name, buffer, code):
    stub = registry.stubs()[name]
    for recipe in selection.recipes(stub, 1):
        case = oracle.case_of(stub, recipe, 1)
        memory = case.memory()
        yield case, set(memoryview(memory[buffer if buffer in memory else "lowPart"]).cast(code))


def test_barrett_reduction_meets_every_short():
    assert len(set().union(*(values for _, values in all_inputs("kyberBarrettReduce", "coeffs", "h")))) == 1 << 16


def test_decompose_meets_both_sides_of_every_boundary():
    seen = {190464: set(), 523776: set()}
    for case, values in all_inputs("dilithiumDecomposePoly", "input", "i"):
        seen[case.calls[0][3]] |= values
    for divisor, values in seen.items():
        ties = range(divisor // 2, DSA_Q, divisor)
        assert values >= {tie + distance - wrap for tie in ties for distance in (0, 1) for wrap in (0, DSA_Q)}


def accepts(name, arguments, result):
    """Whether a stub may give this as its first coefficient. The specification must say the same as the model."""
    stub = registry.stubs()[name]
    make = Maker(Recipe(stub.lengths[0], ALIGNED, "random", ()), 1)
    case = Case("", 0, make.buffers, [make.laid_out(stub.signature, arguments)], 1, 0)
    got = oracle.expected(stub, case)
    output = next(array for array in stub.signature.arrays if array.output)
    memoryview(got.memory[output.name]).cast(output.code)[0] = result
    is_specified = meets_spec(stub, case, got)
    assert is_specified == (oracle.difference(stub, case, got) is None)
    return is_specified


def meets_spec(stub, case, got):
    call = SymbolicCall(stub, case, keeps_data=True)
    before = call.memory()
    after = before.copy()
    for name, content in got.memory.items():
        for address, byte in enumerate(content, call.addresses[name]):
            after.write(address, constant(byte, 8))
    return all(claim.holds is TRUE for claim in goals.claims_of_spec(call, before, after, None))


def first(value):
    return [value] + [0] * 255


@pytest.mark.parametrize(
    ("name", "giving", "low", "high"),
    [
        ("kyberInverseNtt", lambda r: ([r % Q, 0] * 128, mlkem.INVERSE_TABLE), -26213, 24442),
        ("kyberNttMult", lambda r: (None, first(r % Q), first(1), mlkem.PRODUCT_TABLE), -4161, 4030),
        ("kyberAddPoly_2", lambda r: (first(0), first(0), first(r % Q)), -3328, 12796),
        ("kyberAddPoly_2", lambda r: (first(Q), first(Q), first(r % Q)), -3328, 12796),
        ("kyberAddPoly_2", lambda r: (first(Q + 1), first(Q + 1), first((r - 1) % Q)), -3328, 19453),
        ("kyberBarrettReduce", lambda r: (first(r % Q),), 0, 3328),
        ("kyberBarrettReduce", lambda r: (first(r % Q - 2 * Q),), 0, 3329),
        ("dilithiumNttMult", lambda r: (None, first(r % DSA_Q), first(1)), -(1 << 23), (1 << 23) - 1),
        ("dilithiumMontMulByConstant", lambda r: (first(r), 4193792), -(1 << 23), (1 << 23) - 1),
    ],
)
def test_a_result_is_accepted_to_the_ends_of_its_range_and_no_further(name, giving, low, high):
    assert [accepts(name, giving(r), r) for r in (low - 1, low, high, high + 1)] == [False, True, True, False]
    assert not accepts(name, giving(low), low + 1)


@pytest.mark.parametrize(("residue", "is_free"), [(0, False), (196, False), (-196, False), (197, True)])
def test_a_small_result_of_the_inverse_ntt_must_be_exact(residue, is_free):
    arguments = (first(256 * residue), 16382)
    assert accepts("dilithiumMontMulByConstant", arguments, residue)
    assert accepts("dilithiumMontMulByConstant", arguments, residue + DSA_Q) == is_free
    assert not accepts("dilithiumMontMulByConstant", arguments, residue + 3 * DSA_Q)


@pytest.mark.parametrize(("value", "low", "is_accepted"), [(1, 1, True), (0, 0, True), (-1, -1, True), (0, 1, False)])
def test_a_low_part_may_grow_by_q_but_not_change_its_sign(value, low, is_accepted):
    arguments, away = (first(value), None, None, 190464, 22), DSA_Q if low > 0 else -DSA_Q
    assert accepts("dilithiumDecomposePoly", arguments, low + away) == is_accepted
    assert not accepts("dilithiumDecomposePoly", arguments, low - away)
