"""Files that released versions wrote must open for good. Those that take real tools are in e2e/test_released.py."""

import json
import shutil
import subprocess

import pytest

import gittrees
from checks import Checked
from released import C595353, E52EB2F, lost_from_released_review
from rvjdk import cli
from rvjdk.suites import casefile


@pytest.fixture
def command(capfd):
    """Runs rvjdk in this process. Gives its status and its output."""

    def run(*arguments):
        status = cli.main(list(map(str, arguments)))
        return status, "".join(capfd.readouterr())

    return run


def test_a_report_with_a_known_defect(command):
    _, text = command("report", E52EB2F / "known")
    assert text.startswith("### rvjdk: NO NEW FAULT: 2 known defects. 1 stub tested on 1 profile: 1 wrong.")
    assert "**KNOWN** updateBytesCRC32: wrong result, on v128-ones" in text


def test_a_report_with_each_verdict(command):
    _, text = command("report", C595353 / "mixed", "--disclose")
    assert text.startswith("### rvjdk: FAILED")
    rows = {"md5_implCompress": "**FAIL**", "mulAdd": "known", "bigIntegerLeftShiftWorker": "pass"}
    for stub, verdict in (rows | {"ghash_processBlocks": "-"}).items():
        assert f"| {stub} | {verdict} |" in text
    assert "expected 900150983cd24fb0d6963f7d28e17f72, got 910150983cd24fb0d6963f7d28e17f72" in text
    assert "muladd-sign-extension" in text


def test_a_report_is_compared_with_itself(command):
    status, text = command("report", "--compare", C595353 / "mixed", C595353 / "mixed")
    assert status == 0, text


def test_two_shards(command, tmp_path):
    merged = Checked(*command("report", "--merge", *E52EB2F.glob("shard-*"), "--out", tmp_path), tmp_path)
    assert (merged.status, merged.report["outcome"]) == (0, "passed")
    assert [r["profile"] for r in merged.results("md5_implCompress", verdict="pass")] == ["rv64gc", "rv64gcv"]


def test_a_case_file_of_each_stub():
    files = sorted(E52EB2F.glob("contracts/*.json"))
    assert len(files) == 24
    for file in files:
        saved = casefile.load(file)
        assert (saved.suite, saved.stub) == ("stubs", file.stem)


def test_the_journal_of_a_bisection_opens_and_its_commits_are_checked_again(command, tmp_path):
    """Its verdicts were not reached by cases. No commit can be built here."""
    source, out = tmp_path / "jdk", tmp_path / "out"
    gittrees.git(tmp_path, "init", "--quiet", source)
    history = (C595353 / "bisected-tree.fast-export").read_bytes()
    subprocess.run(["git", "-C", source, "fast-import", "--quiet"], input=history, check=True)
    gittrees.git(source, "checkout", "--quiet", "--force", "master")
    (shutil.copytree(C595353 / "bisections", out / "bisections") / ".rvjdk").touch()
    check = ["--strict", "--suite", "stubs", "--cpu", "rv64gc", "--stub", "poly1305_processBlocks"]
    status, text = command("bisect", "--source", source, "--good", "HEAD~2", "--out", out, "--", *check)
    assert (status, text.splitlines()[0].partition(":")[0]) == (3, "Resuming"), text
    assert "Step 2\nrvjdk: --bad cannot be judged: it does not build" in text


def test_review_json_keeps_its_keys_and_their_types(command, tmp_path):
    """No stub changes here. e2e/test_review.py has the same assertion for a review in which one does."""
    source = gittrees.create(tmp_path / "jdk")
    gittrees.write(source, {gittrees.GENERATOR: "// Why.\n" + gittrees.FILES[gittrees.GENERATOR]})
    status, text = command("review", "--source", source, "--base", "HEAD", "--out", tmp_path / "out")
    assert status == 0, text
    assert lost_from_released_review(json.loads((tmp_path / "out/review.json").read_text())) == []


def test_a_lost_key_or_another_type_in_review_json_is_noticed():
    review = json.loads((C595353 / "review.json").read_text())
    assert lost_from_released_review(review) == []
    del review["unjudged"]
    review["routines"]["poly1305_processBlocks"]["counts"][1]["executed"] = [1, "2"]
    assert lost_from_released_review(review) == [
        "review.json has no unjudged",
        "review.json.routines.poly1305_processBlocks.counts[].executed[] is '2', and was 3927",
    ]
