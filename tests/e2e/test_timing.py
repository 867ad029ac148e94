"""The timing suite on a real JVM: planted leaks of each sort, and what stock JDK 26 has."""

import json
import re
from pathlib import Path

import pytest

from checks import rvjdk

pytestmark = pytest.mark.xdist_group("timing")

TIMING = ["--suite", "timing", "--cpu", "zvkn"]
# The fault, the symptom, the instruction, and whether two of the inputs really run differently.
LEAKS = {
    "md5_implCompress": ("secret_branch", "a branch depends on a secret", "beqz t4,", True),
    "md5_implCompressMB": ("rare_secret_branch", "a branch depends on a secret", "bne t3,t4,", False),
    "aescrypt_encryptBlock": ("secret_table_index", "an address depends on a secret", "lbu t5,0(t4)", True),
    "aescrypt_decryptBlock": ("secret_gather", "a vector index depends on a secret", "vrgather.vv v3,v2,v1", True),
    "sha256_implCompress": ("secret_indexed_load", "an address depends on a secret", "vluxei8.v v3,", True),
    "sha256_implCompressMB": ("secret_mask", "a mask depends on a secret", "vadd.vi v2,v2,1,v0.t", False),
    "sha512_implCompress": ("secret_division", "a secret is an operand of divu", "divu t5,t3,t4", False),
    "sha512_implCompressMB": ("secret_vl", "vl depends on a secret", "vsetvli t5,t4,e8,m1,ta,ma", True),
}


@pytest.fixture(scope="module")
def planted(check, plant):
    return check(*TIMING, *plant(**{stub: fault for stub, (fault, *_) in LEAKS.items()}, sha1_implCompress="crashes"))


@pytest.fixture(scope="module")
def stock(check):
    stubs = "poly1305_processBlocks,montgomerySquare,md5_implCompress,updateBytesCRC32"
    return check("--suite", "timing", "--cpu", "zba", "--cpu", "rv64gc_zba_zkt", "--stub", stubs)


@pytest.mark.parametrize("stub", LEAKS, ids=[fault for fault, *_ in LEAKS.values()])
def test_a_leak_is_found_at_its_instruction_with_its_secret(planted, stub):
    _, symptom, instruction, differs = LEAKS[stub]
    (result,) = planted.results(stub)
    assert (planted.status, result["verdict"], result["kind"]) == (1, "fail", "timing-leak")
    assert result["symptom"].startswith(symptom)
    (site,) = result["sites"]
    assert site.startswith(instruction)
    assert re.search(r"the secret `(buf|src)` gets there through (ld t3|vle8.v v1),", result["detail"])
    assert (json.loads(Path(result["case"]).read_text())["other"] is not None) == differs


def test_the_same_instructions_on_public_data_pass(check, plant):
    checked = check(*TIMING, *plant(**dict.fromkeys(LEAKS, "no_leak")))
    assert (checked.status, checked.verdicts(), len(checked.results())) == (0, {"pass"}, len(LEAKS))
    assert "No result checked. No timing leak in 8 stubs." in checked.text


def test_two_inputs_replay_alone(check, planted):
    (again,) = check("--case", planted.results("md5_implCompress")[0]["case"]).results()
    assert again["kind"] == "timing-leak"
    assert "it runs differently for" in again["detail"]


def test_a_stub_that_crashes_is_not_called_constant_time(planted):
    assert planted.verdicts("sha1_implCompress") == {"fail crash"}


def test_stock_poly1305_has_a_known_leak_at_which_gdb_stops(stock):
    result = stock.results("poly1305_processBlocks", profile="zba")[0]
    assert (result["verdict"], result["defect"]) == ("known", "zba-on-secrets")
    finished = rvjdk("debug", "--batch", "--case", result["case"], timeout=600)
    assert finished.returncode == 0, finished.stderr
    assert re.search(r"=> \S+ <poly1305_processBlocks\+\d+>:\s+sh2add", finished.stdout), finished.stdout


def test_a_declared_leak_is_reported_and_proves_nothing(stock):
    result = stock.results("montgomerySquare", profile="zba")[0]
    assert "final subtraction" in result["declared"]
    assert result["sites"][0].split()[1] == "beqz"
    headline = stock.report["headline"]
    assert "No timing leak in 1 stub; 1 stub not constant-time, as declared (montgomerySquare)" in headline


def test_a_missing_zkt_is_a_note_and_a_checksum_has_no_secrets(stock):
    assert stock.verdicts("md5_implCompress") == {"pass"}
    assert "constant-time only with Zkt, which zba lacks" in stock.text
    assert stock.results("updateBytesCRC32") == []
    refused = rvjdk("check", *TIMING, "--stub", "updateBytesCRC32", "--out", stock.out / "other")
    assert (refused.returncode, "is marked secret" in refused.stderr) == (2, True)
