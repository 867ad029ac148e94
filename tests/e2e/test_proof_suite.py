"""`--suite proof` on real JDKs."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from checks import DEBIANS_QEMU, arguments_of, run_check, rvjdk
from ownstubs import CRC32, write_crc32
from pages import row_of
from rvjdk.intrinsics import registry
from rvjdk.jvm import headers
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.proof import attempt, programs, replay, shapes

LOST = {
    "poly1305_processBlocks": "poly1305-lost-carry",
    "montgomeryMultiply": "montgomery-lost-carry",
    CRC32: "crc32-vector-tail",
}
MUL_ADD_WITHOUT_SPEC = """
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.biginteger.products import MulAdd

class Mine(MulAdd):
    spec = Stub.spec

INTRINSICS = [Mine()]
"""


def test_three_defects_of_jdk_26_are_refuted_with_cases_that_fail(check):
    checked = check("--cpu", "rv64gcv", "--suite", "proof", "--stub", ",".join([*LOST, "md5_implCompress"]))
    assert checked.status == 0, checked.text
    (right,) = checked.results("md5_implCompress")
    assert (right["verdict"], right["proved"].startswith("for all data")) == ("pass", True)
    for stub, defect in LOST.items():
        (result,) = checked.results(stub, defect=defect)
        assert (result["verdict"], result["kind"]) == ("known", "wrong-result")
        assert stub == CRC32 or re.search(r"parts from the specification at \S+ sltu ", result["detail"])
        assert "fail wrong-result" in check("--case", result["case"], "--strict", *DEBIANS_QEMU).verdicts(stub)
    assert check(*arguments_of(result["reproduce"])).status == 1


def test_a_case_that_needs_filled_tails_names_such_a_cpu_when_its_verdict_is_reused(tmp_path):
    for reuses in (False, True):
        checked = run_check(tmp_path / str(reuses), "--cpu=rv64gcv", "--suite=proof", "--stub", CRC32, reuses=reuses)
        (result,) = checked.results(CRC32)
        assert json.loads(Path(result["case"]).read_text())["cpu"] == "rv64gcv,fill=ones"
    assert result["reused"]


def test_they_are_refuted_with_no_help_from_the_cases_that_aim_at_them(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "examples_for", lambda stub, recipe: [])
    context, (cpu,) = (
        Context.start(TargetSpec(jdk="26"), tmp_path, seed=1, timeout=600),
        Catalog().select(["rv64gcv"], []),
    )
    probe = context.early_probe(cpu)
    context = replace(context, probes={cpu: probe})
    for name, defect in LOST.items():
        stub, header = registry.stubs()[name], headers.size(context.target, probe.flags)
        steps = attempt.attempt(attempt.Question(stub, programs.program_of(probe, name, cpu), header, name == CRC32))
        refuted = next(step for step in steps if step.case)
        assert replay.confirm(context, cpu, stub, refuted, tmp_path / name).defect == defect


def test_an_undecided_proof_decides_the_exit_status_only_alone(check, tmp_path):
    arguments = ["--cpu", "zba", "--stub", CRC32, "--intrinsics", write_crc32(tmp_path)]
    alone, beside = (check(*arguments, "--suite", suites) for suites in ("proof", "api,proof"))
    assert (alone.status, beside.status) == (3, 0), alone.text + beside.text
    assert alone.verdicts() == beside.verdicts(suite="proof") == {"undecided"}
    assert "it has no specification" in alone.text


@pytest.mark.slow
def test_the_series_is_proved(check):
    checked = check("--jdk", "patched", "--cpu", "max,vlen=128", "--suite", "stubs,proof", "--stub", "core")
    assert checked.status == 0, checked.text
    assert {r["routine"] for r in checked.results(suite="proof", verdict="pass")} == set(registry.select(["core"]))
    assert "13 of them proved" in checked.report["headline"]


@pytest.mark.slow
def test_a_review_proves_against_the_specification_or_else_against_the_base(tmp_path):
    (tmp_path / "mine.py").write_text(MUL_ADD_WITHOUT_SPEC)
    arguments = ["--stub", "mulAdd,poly1305_processBlocks", "--suite", "proof,stubs", "--core", "x60"]
    arguments += ["--intrinsics", tmp_path / "mine.py", "--out", tmp_path / "out"]
    finished = rvjdk("review", "--base-jdk", "26", "--jdk", "patched", *arguments)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    page = (tmp_path / "out/review.md").read_text()
    assert row_of(page, "poly1305_processBlocks")[2] == "proved against its specification"
    assert re.fullmatch(r"proved equal to the base's code on \d CPUs", row_of(page, "mulAdd")[2])
    proofs = json.loads((tmp_path / "out/review.json").read_text())["routines"]["mulAdd"]["proofs"]
    assert {(one["against"], one["answer"]) for one in proofs} == {("specification", "undecided"), ("base", "proved")}
