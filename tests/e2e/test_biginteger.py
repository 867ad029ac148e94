"""BigInteger's defects in Debian's JDKs."""

import pytest

from checks import ONE_LAYOUT, rvjdk
from paths import DATA
from rvjdk.base import process
from rvjdk.tools import toolchain

DEFECTS = {
    ("mulAdd", "muladd-sign-extension"),
    ("montgomeryMultiply", "montgomery-lost-carry"),
    ("montgomerySquare", "montgomery-lost-carry"),
}
FAULTY = ",".join(sorted(stub for stub, _ in DEFECTS))


@pytest.mark.parametrize(("jdk", "suites"), [(21, "stubs"), (25, "stubs"), (26, "stubs,api")])
def test_a_stock_jdk_fails_strictly_on_both_defects(check, jdk, suites):
    arguments = ["--jdk", jdk, "--cpu", "rv64gc", "--suite", suites, "--stub", FAULTY, "--strict"]
    checked = check(*arguments, "--", "-k", "not compact")
    assert (checked.status, checked.verdicts()) == (1, {"fail abi", "fail wrong-result"})
    for suite in suites.split(","):
        assert {(r["routine"], r["defect"]) for r in checked.results(suite=suite)} == DEFECTS


def test_planted_faults_fail_beside_the_known_defects(check, plant):
    faults = plant(montgomerySquare="wrong_at_1088_bits", mulAdd="drops_sign", multiplyToLen="wrong_if_y_is_x")
    checked = check("--suite", "stubs", "--cpu", "rv64gc", ONE_LAYOUT, *faults)
    assert checked.verdicts("montgomerySquare") == {"fail wrong-result"}
    assert {"resembles" in result for result in checked.results("montgomerySquare")} == {False, True}
    assert checked.verdicts("mulAdd") == checked.verdicts("multiplyToLen") == {"fail wrong-result"}


@pytest.mark.parametrize(("jdk", "is_right"), [(26, False), pytest.param("patched", True, marks=pytest.mark.slow)])
def test_a_java_program_sees_both_defects_until_they_are_fixed(tmp_path, jdk, is_right):
    source = DATA / "programs/BigIntegerUse.java"
    process.check([toolchain.host_jdk() / "bin/javac", "-Werror", "-XDstringConcat=inline", "-d", tmp_path, source])
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=200", "-XX:CompileCommand=quiet"]
    flags += [
        f"-XX:CompileCommand=compileonly,{name}"
        for name in ("*::montgomery*", "*::wrongCarries", "java.lang.invoke.*::*")
    ]
    program = ["--add-opens=java.base/java.math=ALL-UNNAMED", "-cp", tmp_path, "BigIntegerUse"]
    mistakes = rvjdk("java", "--jdk", jdk, "--cpu", "rv64gc", "--", *flags, *program).stdout.split()
    assert [count == "0" for count in mistakes] == [is_right, is_right]
