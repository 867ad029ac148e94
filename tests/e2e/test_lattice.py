"""ML-KEM and ML-DSA: the JDK's tables, and planted faults."""

import pytest

from checks import rvjdk
from paths import DATA
from rvjdk.base import process
from rvjdk.intrinsics import mldsa, mlkem
from rvjdk.tools import toolchain

TABLES = {
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorNttArr": mlkem.NTT_TABLE,
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorInverseNttArr": mlkem.INVERSE_TABLE,
    "com.sun.crypto.provider.ML_KEM::montZetasForVectorNttMultArr": mlkem.PRODUCT_TABLE,
    "sun.security.provider.ML_DSA::MONT_ZETAS_FOR_VECTOR_NTT": mldsa.RING.forward_table,
    "sun.security.provider.ML_DSA::MONT_ZETAS_FOR_VECTOR_INVERSE_NTT": mldsa.RING.inverse_table,
}
PATCHED = ["--jdk", "patched", "--strict", "--cpu", "v128-ones"]


@pytest.fixture(scope="module")
def printing_tables(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    process.check([toolchain.host_jdk() / "bin/javac", "-Werror", "-d", classes, DATA / "programs/Tables.java"])
    packages = ("com.sun.crypto.provider", "sun.security.provider")
    return ["-Xint", *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in packages), "-cp", classes, "Tables"]


@pytest.mark.parametrize("release", [26, *(pytest.param(other, marks=pytest.mark.slow) for other in (25, 28))])
def test_the_stubs_get_the_tables_that_the_jdk_passes(printing_tables, release):
    lines = rvjdk("java", "--jdk", release, "--", *printing_tables, *TABLES).stdout.splitlines()
    assert [list(map(int, line.split())) for line in lines] == list(TABLES.values())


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
