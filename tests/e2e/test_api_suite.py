import pytest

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


@pytest.mark.slow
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


def test_a_stub_that_c2_does_not_use_is_no_pass(check, plant):
    checked = check("--suite", "api", "--cpu", "rv64gc", *plant(poly1305_processBlocks="never_called"), *STANDARD)
    assert (checked.status, checked.verdicts()) == (1, {"fail not-executed"})


@pytest.mark.parametrize(
    ("flag", "crc32"),
    [
        ("-XX:TieredStopAtLevel=1", {"pass", "absent"}),
        ("-Xint", {"absent"}),
        ("-XX:DisableIntrinsic=_md5_implCompress", None),
    ],
)
def test_what_a_users_flag_turns_off_is_absent_and_the_rest_is_judged(check, flag, crc32):
    stubs = ["--stub", "md5_implCompress,updateBytesCRC32" if crc32 else "md5_implCompress"]
    checked = check("--suite", "api", "--cpu", "zba", *stubs, f"--jvm-arg={flag}", *STANDARD)
    assert (checked.status, checked.verdicts("md5_implCompress")) == (0, {"absent"}), checked.text
    assert "--jvm-arg" in checked.results("md5_implCompress")[0]["detail"]
    assert checked.verdicts("updateBytesCRC32") == (crc32 or set())


def test_a_jvm_that_dies_before_its_first_line_gives_every_stub_a_verdict(check, plant):
    faults = plant(md5_implCompress="none", sha1_implCompress="crashes_early")
    checked = check("--suite", "api", "--cpu", "rv64gc", *faults, *STANDARD)
    assert [checked.verdicts(stub) for stub in ("md5_implCompress", "sha1_implCompress")] == [{"fail crash"}] * 2
