"""What `rvjdk check` owes its user besides verdicts: no dropped requirement, no lost report, and a timely warning."""

import json
import pickletools
import re
import subprocess

import pytest

from checks import ONE_LAYOUT, RVJDK, assert_refused, run_check, rvjdk
from paths import DATA
from rvjdk.base.errors import BadInput
from rvjdk.check import journal, outfolder, planfile
from rvjdk.check.plan import Plan
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.request import Request
from rvjdk.suites import casefile
from rvjdk.suites.context import Context

MD5 = ["--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress", "-j", "1"]
CONTRACTS = DATA / "released/e52eb2f/contracts"


@pytest.fixture
def plan(target, tmp_path):
    (tmp_path / "logs").mkdir()
    return Plan(Request(case_file=tmp_path / "case.json"), Context(TargetSpec(), target, tmp_path))


@pytest.mark.parametrize("narrowing", [[], ["--cpu", "rv64gcv", "--", "-k", "not rv64gcv"]], ids=["--stub", "-k"])
def test_a_requirement_holds_outside_the_chosen_stubs(check, narrowing):
    checked = check(*MD5, "--require", "ghash_processBlocks", *narrowing)
    assert (checked.status, checked.verdicts("ghash_processBlocks")) == (1, {"fail missing"})


def test_both_reports_outlive_a_check_that_runs_no_test(tmp_path):
    # The second check's output is closed after its first line.
    run_check(tmp_path, *MD5)
    with subprocess.Popen(
        [*RVJDK, "check", "--fresh", *MD5, "--out", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as piped:
        assert piped.stdout.readline()
        piped.stdout.close()
    assert piped.returncode == 0

    def kept():
        files = [*tmp_path.rglob("report.json"), *tmp_path.rglob("journal.jsonl")]
        return {file: (file.stat().st_ino, file.read_bytes()) for file in files}

    before = kept()
    assert len(before) == 4
    for arguments, status in [
        (["--jdk", "typo"], 2),
        (["--", "--collect-only"], 0),
        (["--", "--collect-only", "--bogus"], 2),
        (["--", "-k", "nothing"], 2),
    ]:
        assert (run_check(tmp_path, *MD5, *arguments).status, kept()) == (status, before), arguments


def test_a_check_says_first_what_it_cannot_prove(check):
    aes = ["--suite=stubs", "--cpu=rv64gcv,vlen=128,zvkned=on", "--stub=aescrypt_encryptBlock"]
    hopeless = check(*aes, "--", "--collect-only").text
    assert "Nothing can be tested" in hopeless
    assert "`--jdk patched` has aescrypt_encryptBlock" in hopeless
    partial = check(*aes, "--stub=md5_implCompress", "--", "--collect-only").text
    assert "No profile of this run has aescrypt_encryptBlock. `--cpu zvkn` does." in partial
    assert "Nothing can be tested" not in partial


def shorten_the_input(case):
    case["buffers"][-1]["hex"] = case["buffers"][-1]["hex"][:-2]


def pass_15_bytes(case):
    case["calls"][0][1] = 15


@pytest.mark.parametrize(("change", "words"), [(shorten_the_input, "which has 31"), (pass_15_bytes, "15")])
def test_a_case_that_no_caller_could_make_is_refused(tmp_path, change, words):
    case, file = json.loads((CONTRACTS / "poly1305_processBlocks.json").read_text()), tmp_path / "case.json"
    change(case)
    file.write_text(json.dumps(case))
    with pytest.raises(BadInput) as refusal:
        casefile.load(file)
    assert words in str(refusal.value).partition("is not a valid case file")[2]
    assert_refused(rvjdk("check", "--case", file, "--out", tmp_path / "out"), "is not a valid case file")


@pytest.mark.parametrize(
    "line",
    [b"\0" * 50, b"[]", b"\xff", b'{"job": "x", "results": [{"verdict": "fine"}]}', b"[" * 100_000],
    ids=["zeros", "a list", "no text", "no verdict", "deep"],
)
@pytest.mark.parametrize("has_head", [False, True])
def test_a_damaged_journal_is_refused(plan, line, has_head):
    file = plan.context.logs / outfolder.JOURNAL
    journal.start(plan, {})
    file.write_bytes((file.read_bytes() if has_head else b"") + line + b"\n")
    with pytest.raises(BadInput, match="is damaged; run without --resume"):
        journal.earlier_results(plan.request, plan.context)


def test_a_plan_names_no_class_of_pathlib(plan):
    """Python 3.13 moved them to a module that older workers lack."""
    data = planfile.dumps(plan)
    assert not [word for _, word, _ in pickletools.genops(data) if isinstance(word, str) and word.startswith("pathlib")]
    assert planfile.loads(data) == (plan, [])


def test_what_the_user_leaves_out_is_no_gap_and_what_they_name_must_be_judged(check):
    left_out = check(*MD5, "--cpu", "zba", "--verbose", "--", "-k", "not zba")
    assert (left_out.status, left_out.report["outcome"], left_out.report["run"]["left_out"]) == (0, "passed", 1)
    assert left_out.report["request"]["pytest"] == ["-k", "not zba"]
    # From the worker.
    assert re.search(r"starting stubs\[rv64gc\]\n(.*\n)*.*running \S*qemu-riscv64", left_out.text)
    absent = check(*MD5, "--stub", "ghash_processBlocks")
    assert (absent.status, "Named but not judged: ghash_processBlocks" in absent.text) == (3, True)


def test_a_required_stub_is_checked_whatever_else_is_chosen(check, plant):
    agent = plant(sha1_implCompress="wrong")[0]
    checked = check(*MD5, agent, ONE_LAYOUT, "--require", "sha1_implCompress")
    assert (checked.status, checked.verdicts("sha1_implCompress")) == (1, {"fail wrong-result"})


def test_api_takes_its_own_cpus(tmp_path):
    arguments = ["check", "--cpu=rv64gc", "--cpu=zba", "--api-cpu=zbc", "--stub=md5_implCompress", "--out", tmp_path]
    listed = rvjdk(*arguments, "--suite=stubs,api", "--", "--collect-only", "-q").stdout
    jobs = set(re.findall(r"test_(\w+)\[(\w+)", listed))
    assert jobs == {("stubs", "rv64gc"), ("stubs", "zba"), ("api", "zbc")}
    assert_refused(rvjdk(*arguments, "--suite=stubs"), "--api-cpu needs api")
