"""Faults that tests miss are refuted, and right rewrites are proved. benchmarks/rare_faults.py has every family."""

import pytest
from rare_faults import CPU, FAULTS, build, named_mnemonic

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

FAULTY = ["updateBytesCRC32C", "ghash_processBlocks", "aescrypt_encryptBlock", "sha1_implCompress"]
REWRITTEN = ["md5_implCompress", "chacha20Block", "bigIntegerLeftShiftWorker"]


@pytest.fixture(scope="module")
def on_the_build():
    return ["--jdk", build(), "--cpu", CPU, "--seed", 1]


@pytest.fixture(scope="module")
def proofs(check, on_the_build):
    return check(*on_the_build, "--suite", "proof", "--stub", ",".join([*FAULTY, *REWRITTEN]))


def test_the_tests_miss_the_faults(check, on_the_build):
    checked = check(*on_the_build, "--suite", "stubs", "--stub", ",".join(FAULTY))
    assert [checked.verdicts(stub) for stub in FAULTY] == [{"pass"}] * len(FAULTY), checked.text


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault.stub in FAULTY], ids=lambda fault: fault.stub)
def test_a_fault_is_refuted_at_its_instruction(proofs, fault):
    assert proofs.verdicts(fault.stub) == {"fail wrong-result"}, proofs.text
    assert named_mnemonic(proofs.results(fault.stub)[0]) in fault.mnemonics
    assert proofs.status == 1


@pytest.mark.parametrize("stub", REWRITTEN)
def test_a_right_rewrite_is_proved(proofs, stub):
    assert proofs.verdicts(stub) == {"pass"}, proofs.text


def test_a_refutations_case_fails_by_itself_and_only_with_the_fault(check, proofs):
    (result,) = proofs.results("sha1_implCompress")
    assert check("--case", result["case"]).verdicts() == {"fail wrong-result"}
    assert check("--case", result["case"], "--jdk", "patched").verdicts() == {"pass"}
