"""A stub's verdict is the same with no JVM, and a stub that needs more than its closure goes back to one."""

from dataclasses import replace
from pathlib import Path

import pytest

from assembler import assemble
from edits import edited_jdk
from rvjdk.jvm import arrays, headers
from rvjdk.jvm.closure import Closure, Piece
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import casefile, confirmation, isolation
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run
from rvjdk.suites.registry import SUITES
from rvjdk.suites.stubs import batch
from rvjdk.tools import jdk

pytestmark = pytest.mark.xdist_group("isolation")
MD5, CPU = "md5_implCompress", Catalog().cpu("zvkn,misaligned_vector=trap")
LIVE = Result(MD5, Verdict.PASS, detail="from a JVM")


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context.start(TargetSpec(qemu="debian"), tmp_path_factory.mktemp("out"))


def comparable(results):
    return [replace(result, seconds=0, isolated=False) for result in results]


@pytest.mark.parametrize("suite", [SUITES["stubs"], SUITES["timing"]], ids=["stubs", "timing"])
def test_results_are_the_same_as_in_a_jvm(context, suite, tmp_path):
    """With round keys, a table in libjvm.so, known defects and their saved cases."""
    run = Run(suite.name, "", CPU, ("aescrypt_encryptBlock", "sha256_implCompress", "mulAdd"))
    alone = confirmation.confirmed_run(suite, context, run, tmp_path / "alone")
    assert {result.isolated for result in alone} == {True}
    assert comparable(alone) == comparable(suite.run(context, run, tmp_path / "live"))
    assert not list((tmp_path / "alone").rglob("stubs.txt"))


def with_prologue(context, prologue, folder):
    """MD5 after these instructions, with one table of 8 bytes, two pages before it."""
    found, start = context.probe(CPU), assemble(f".option norvc\n{prologue}", folder)
    stub = replace(found.stubs[MD5], code=start + found.stubs[MD5].code)
    pieces = Piece(stub.address, stub.code, is_code=True), Piece(stub.address - 8192, bytes(8), is_code=True)
    probe = replace(found, stubs={MD5: stub}, closures={MD5: Closure(pieces, prologue)})
    # With the layout chosen, no second probe brings the real stub back.
    target = replace(context.target, jvm_args=tuple(headers.flags(context.target, "standard-headers")))
    return replace(context, target=target, probes={CPU: probe})


def outcome(context, suite, folder):
    def make(context, run, folder):
        return SUITES[suite].run(context, run, folder) if context.is_isolated else [LIVE]

    (result,) = isolation.isolated_or_live(make, context, Run(suite, "", CPU, (MD5,)), folder)
    return result, "".join(file.read_text() for file in folder.rglob(isolation.REASON))


ESCAPES = {
    "a neighbour's bytes": ("auipc t0,0\n ld t0,-8(t0)", "reads outside its closure"),
    "the end of a table": ("auipc t0,0xffffe\n ld t0,4(t0)", "reads outside its closure"),
    "a lookup that was inside before": (
        "auipc t0,0xffffe\n li t1,9\n 1: lbu t2,0(t0)\n addi t0,t0,1\n addi t1,t1,-1\n bnez t1,1b",
        "reads outside its closure",
    ),
    "a gather": (
        "auipc t0,0xffffe\n vsetivli zero,9,e8,m1,ta,ma\n vid.v v1\n vluxei8.v v2,(t0),v1",
        "reads outside its closure",
    ),
    "tp": ("ld t0,0(tp)", "reads outside its closure"),
    "gp": ("ld t0,0(gp)", "reads outside its closure"),
    "xthread": ("ld t0,0(x23)", "crashes"),
    "the heap's base": ("ld t0,0(x27)", "crashes"),
    "a store to a table": ("auipc t0,0xffffe\n sd zero,0(t0)", "writes static memory"),
    "a neighbour's code": ("jal t0,.-64", "jumps out of its closure"),
    "a far callee": ("auipc t0,0x4000\n jalr t0,0(t0)", "jumps out of its closure"),
    "a breakpoint": ("ebreak", "crashes"),
    "a hang": ("j .", "does not return"),
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_stub_that_needs_more_than_its_closure_is_left_to_a_jvm(context, escape, tmp_path):
    prologue, words = ESCAPES[escape]
    result, reason = outcome(with_prologue(context, prologue, tmp_path), "stubs", tmp_path)
    assert result == LIVE
    assert words in reason


@pytest.mark.parametrize(
    ("prologue", "words"), [("auipc t0,0\n ld t0,-8(t0)", "reads outside"), ("jal t0,.-64", "runs out of its closure")]
)
def test_timing_sees_an_escape_although_it_asks_for_no_audit(context, prologue, words, tmp_path):
    result, reason = outcome(with_prologue(context, prologue, tmp_path), "timing", tmp_path)
    assert (result, words in reason) == (LIVE, True)


@pytest.mark.parametrize(
    ("prologue", "kind"),
    [
        ("auipc t0,0xffffe\n ld t0,0(t0)", None),
        ("li s1,0", Kind.ABI),
        ("sb zero,0(a1)", Kind.WRONG_RESULT),
        ("lb t0,72(a0)", Kind.OUT_OF_BOUNDS),
        ("sh1add t0,t0,t0", Kind.ILLEGAL_INSTRUCTION),
    ],
)
def test_a_fault_within_the_closure_needs_no_jvm_and_its_case_fails_again(context, prologue, kind, tmp_path):
    changed = with_prologue(context, prologue, tmp_path)
    result, reason = outcome(changed, "stubs", tmp_path)
    assert (result.isolated, result.kind, reason) == (True, kind, "")
    case = casefile.load(Path(result.case)).case if kind else batch.standard(MD5, context.seed).case(0)[1]
    again, _ = outcome(replace(changed, replay=case), "stubs", tmp_path / "again")
    assert (again.isolated, again.kind) == (True, kind)


def test_an_error_is_left_to_a_jvm(context, tmp_path):
    def make(context, run, folder):
        return [Result(MD5, Verdict.ERROR)] if context.is_isolated else [LIVE]

    assert isolation.isolated_or_live(make, context, Run("stubs", "", CPU, (MD5,)), tmp_path) == [LIVE]


def test_a_jdk_with_other_arrays_has_no_isolation(context, tmp_path):
    assert arrays.are_usual(context.target)
    assert not arrays.are_usual(replace(context.target, jvm_args=("-XX:-UseCompressedClassPointers",)))
    # The ninth round constant of the key schedule, as a class file has an int.
    home = edited_jdk(tmp_path / "jdk", {bytes.fromhex("031b000000"): bytes.fromhex("031a000000")}, "lib/modules")
    assert not arrays.are_usual(replace(context.target, jdk=jdk.resolve(str(home))))
