"""BigInteger's contracts, and its defects in Debian's JDKs."""

from pathlib import Path

import pytest

from checks import rvjdk
from rvjdk.base import process
from rvjdk.intrinsics import Observed, biginteger, registry
from rvjdk.intrinsics.biginteger.operands import ints_of, number_of
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.tools import toolchain

DEFECTS = {
    ("mulAdd", "muladd-sign-extension"),
    ("montgomeryMultiply", "montgomery-lost-carry"),
    ("montgomerySquare", "montgomery-lost-carry"),
}
FAULTY = ",".join(sorted(stub for stub, _ in DEFECTS))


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


@pytest.mark.parametrize(("jdk", "suites"), [(21, "stubs"), (25, "stubs"), (26, "stubs,api")])
def test_a_stock_jdk_fails_strictly_on_both_defects(check, jdk, suites):
    arguments = ["--jdk", jdk, "--cpu", "rv64gc", "--suite", suites, "--stub", FAULTY, "--strict"]
    checked = check(*arguments, "--", "-k", "not compact")
    assert (checked.status, checked.verdicts()) == (1, {"fail abi", "fail wrong-result"})
    for suite in suites.split(","):
        assert {(r["routine"], r["defect"]) for r in checked.results(suite=suite)} == DEFECTS


def test_planted_faults_fail_beside_the_known_defects(check, plant):
    faults = plant(montgomerySquare="wrong_at_1088_bits", mulAdd="drops_sign", multiplyToLen="wrong_if_y_is_x")
    checked = check("--suite", "stubs", "--cpu", "rv64gc", *faults)
    assert checked.verdicts("montgomerySquare") == {"fail wrong-result", "known wrong-result"}
    assert checked.verdicts("mulAdd") == checked.verdicts("multiplyToLen") == {"fail wrong-result"}


@pytest.mark.parametrize(("jdk", "is_right"), [(26, False), pytest.param("patched", True, marks=pytest.mark.slow)])
def test_a_java_program_sees_both_defects_until_they_are_fixed(tmp_path, jdk, is_right):
    source = Path(__file__).with_name("BigIntegerUse.java")
    process.check([toolchain.host_jdk() / "bin/javac", "-Werror", "-XDstringConcat=inline", "-d", tmp_path, source])
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=200", "-XX:CompileCommand=quiet"]
    flags += [
        f"-XX:CompileCommand=compileonly,{name}"
        for name in ("*::montgomery*", "*::wrongCarries", "java.lang.invoke.*::*")
    ]
    program = ["--add-opens=java.base/java.math=ALL-UNNAMED", "-cp", tmp_path, "BigIntegerUse"]
    mistakes = rvjdk("java", "--jdk", jdk, "--cpu", "rv64gc", "--", *flags, *program).stdout.split()
    assert [count == "0" for count in mistakes] == [is_right, is_right]
