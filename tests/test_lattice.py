"""ML-KEM and ML-DSA: the JDK's tables, the ranges that callers accept, and planted faults."""

from pathlib import Path

import pytest

from checks import rvjdk
from rvjdk.base import process
from rvjdk.intrinsics import mldsa, mlkem, registry
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.tools import toolchain

TABLES = {
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorNttArr": mlkem.NTT_TABLE,
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorInverseNttArr": mlkem.INVERSE_TABLE,
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorNttMultArr": mlkem.PRODUCT_TABLE,
    "sun.security.provider.ML_DSA::MONT_ZETAS_FOR_VECTOR_NTT": mldsa.RING.forward_table,
    "sun.security.provider.ML_DSA::MONT_ZETAS_FOR_VECTOR_INVERSE_NTT": mldsa.RING.inverse_table,
}
PATCHED = ["--jdk", "patched", "--strict", "--cpu", "v128-ones"]
Q, DSA_Q = mlkem.Q, mldsa.Q


@pytest.fixture(scope="module")
def printing_tables(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    process.check(
        [toolchain.host_jdk() / "bin/javac", "-Werror", "-d", classes, Path(__file__).with_name("Tables.java")]
    )
    packages = ("com.sun.crypto.provider", "sun.security.provider")
    return ["-Xint", *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in packages), "-cp", classes, "Tables"]


@pytest.mark.parametrize("release", [26, *(pytest.param(other, marks=pytest.mark.slow) for other in (25, 28))])
def test_the_stubs_get_the_tables_that_the_jdk_passes(printing_tables, release):
    lines = rvjdk("java", "--jdk", release, "--", *printing_tables, *TABLES).stdout.splitlines()
    assert [list(map(int, line.split())) for line in lines] == list(TABLES.values())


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
    """Whether a stub may give this as its first coefficient."""
    stub = registry.stubs()[name]
    make = Maker(Recipe(stub.lengths[0], ALIGNED, "random", ()), 1)
    case = Case("", 0, make.buffers, [make.laid_out(stub.signature, arguments)], 1, 0)
    got = oracle.expected(stub, case)
    output = next(array for array in stub.signature.arrays if array.output)
    memoryview(got.memory[output.name]).cast(output.code)[0] = result
    return oracle.difference(stub, case, got) is None


def first(value):
    return [value] + [0] * 255


@pytest.mark.parametrize(
    ("name", "giving", "low", "high"),
    [
        ("kyberInverseNtt", lambda r: ([r % Q, 0] * 128, mlkem.INVERSE_TABLE), -26213, 24442),
        ("kyberNttMult", lambda r: (None, first(r % Q), first(1), mlkem.PRODUCT_TABLE), -4161, 4030),
        ("kyberAddPoly_2", lambda r: (first(0), first(0), first(r % Q)), -3328, 12796),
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


@pytest.mark.slow
def test_another_residue_fails_only_where_the_callers_cannot_take_it(check, plant):
    harmless = {"kyberInverseNtt": "kyber_adds_q", "dilithiumNttMult": "dilithium_not_negative"}
    harmful = {
        "kyberNttMult": "kyber_adds_q",
        "kyberBarrettReduce": "keeps_q",
        "dilithiumMontMulByConstant": "dilithium_not_negative",
        "dilithiumDecomposePoly": "rounds_a_tie_up",
    }
    checked = check(*PATCHED, "--suite", "stubs", *plant(**harmless, **harmful))
    assert {stub: checked.verdicts(stub) for stub in harmless | harmful} == {
        **{stub: {"pass"} for stub in harmless},
        **{stub: {"fail wrong-result"} for stub in harmful},
    }
    assert "right modulo q, but outside the range" in checked.results("kyberNttMult")[0]["detail"]
