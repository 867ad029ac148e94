import pytest
from rvjdk.suites.api.case import ApiCase

from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.suites.api import cases

STANDARD = ["--", "-k", "standard"]


def test_each_tier_that_uses_a_stub_is_proven_with_both_header_layouts(check):
    checked = check("--suite", "api", "--cpu", "zvkn", "--stub", "updateBytesCRC32,aescrypt_decryptBlock")
    headers = ("standard-headers", "compact-headers")
    passed = {(r["routine"], r["test"]) for r in checked.results(verdict="pass")}
    assert passed == {
        # This JDK's interpreter leaves CRC32 to zlib.
        *(("updateBytesCRC32", f"{h}#C1") for h in headers),
        *(("aescrypt_decryptBlock", f"{h}#C2") for h in headers),
    }
    known = {(r["test"], r["defect"]) for r in checked.results(verdict="known")}
    assert known == {(f"{h}#C2", "checksum-sign-extension") for h in headers}


def test_planted_faults_fail_and_a_crash_costs_only_its_own_stub(check, plant):
    faults = plant(
        aescrypt_encryptBlock="wrong",
        md5_implCompress="crashes",
        sha1_implCompress="none",
        base64_decodeBlock="inner_padding",
    )
    checked = check("--suite", "api", "--cpu", "zvkn", *faults, *STANDARD)
    assert checked.status == 1
    assert checked.verdicts("aescrypt_encryptBlock") == {"fail wrong-result"}
    assert checked.verdicts("md5_implCompress") == {"fail crash"}
    assert checked.verdicts("sha1_implCompress") == {"pass"}
    (decoding,) = checked.results("base64_decodeBlock")
    assert "accepts invalid input" in decoding["detail"]
    assert check("--case", decoding["case"], *STANDARD).verdicts() == {"fail wrong-result"}
    assert check("--case", decoding["case"], "--jdk", "26", *STANDARD).verdicts() == {"pass"}


def test_a_stub_that_c2_does_not_use_is_no_pass(check):
    unused = "--jvm-arg=-XX:DisableIntrinsic=_md5_implCompress"
    checked = check("--suite", "api", "--cpu", "rv64gc", "--stub", "md5_implCompress", unused, *STANDARD)
    assert (checked.status, checked.verdicts()) == (1, {"fail not-executed"})


@pytest.mark.parametrize("stub", INTRINSICS)
def test_cases_use_every_way_of_passing_data_and_survive_json(stub):
    chosen = cases.for_stub(stub, 1)
    assert {case.shape for case in chosen} >= {"arrays", "heap buffer", "direct buffer"}
    assert any(case.in_every_tier for case in chosen)
    assert chosen == cases.for_stub(stub, 1) != cases.for_stub(stub, 2)
    for case in chosen[:20]:
        assert ApiCase.from_json(case.to_json()).to_json() == case.to_json()
