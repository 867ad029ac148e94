"""A planted fault in SHA-3 and in P-256."""

import pytest

MULT = "intpoly_montgomeryMult_P256"


@pytest.mark.slow
def test_planted_faults_are_caught_directly_and_through_the_api(check, plant):
    """Poly1305 loads a second field first, so that P-256's calls are virtual, as they are in a whole check."""
    faults = plant(poly1305_processBlocks="none", sha3_implCompress="wrong_for_shake128", **{MULT: "keeps_the_prime"})
    checked = check(
        "--jdk", "patched", "--cpu", "vcrypto,zbb=on", "--suite", "stubs,api", *faults, "--", "-k", "not compact"
    )
    for suite in ("stubs", "api"):
        for stub in ("sha3_implCompress", MULT):
            assert "fail wrong-result" in checked.verdicts(stub, suite=suite)
    assert "blocks of 168" in checked.results("sha3_implCompress", suite="stubs")[0]["detail"]
    assert "ECDH on secp256r1, whose secret is 5" in checked.results(MULT, suite="api", verdict="fail")[0]["detail"]
