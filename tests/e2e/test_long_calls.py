"""Calls beyond 4 MiB: dry runs of small routines, and real calls of an Adler32 that replaces the JDK's."""

import pytest

from assembler import assemble
from checks import ONE_LAYOUT, run_check
from paths import DATA
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import large
from rvjdk.jvm import guestcode
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report.model import results_of
from rvjdk.request import Request
from rvjdk.results import Result, Verdict
from rvjdk.review import huge_calls, scope
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.large import pace, suspects
from rvjdk.suites.stubs.large.suspects import Problem

ADLER, ECB, FILL = "updateBytesAdler32", "electronicCodeBook_encryptAESCrypt", "jint_fill"
FILL_BY_END = "{size}; add t0,a0,t0; 1: sw a1,0(a0); addi a0,a0,4; {branch} a0,t0,1b; ret"
FILL_BY_INDEX = "li t0,0; 1: {offset}; add t1,a0,t1; sw a1,0(t1); addiw t0,t0,1; blt t0,a2,1b; ret"
FILL_WITH_TAIL = """{size}; add t0,a0,t0; srli t1,a2,1; 1: sd a1,0(a0); addi a0,a0,8; addi t1,t1,-1; bnez t1,1b
    bgeu a0,t0,2f; sw a1,0(a0); 2: ret"""
COPY = """mv t0,a3; 1: vsetvli t1,t0,e8,m8,ta,ma; vle8.v v8,(a0); vse8.v v8,(a1); add a0,a0,t1; add a1,a1,t1
    sub t0,t0,t1; bnez t0,1b; {result}; ret"""
LANES = """vsetvli t0,zero,e32,m4,ta,ma; vmv.v.i v8,0; 1: vsetvli t0,a2,e32,m4,tu,ma; vle8.v v1,(a1); vzext.vf4 v4,v1
    vadd.vv v8,v8,v4; {reduce}; add a1,a1,t0; sub a2,a2,t0; bnez a2,1b; vmv.x.s a0,v8; ret"""
TRIANGLE = """mv t0,a1; 1: mv t1,a0; mv t2,t0; 2: lw t3,0(t1); addi t1,t1,4; addi t2,t2,-1; bnez t2,2b
    sd t3,0(a2); addi a2,a2,8; addi t0,t0,-1; bnez t0,1b; ret"""


def adler(*, length="nop", add="add", reduce="nop"):
    """Without `reduce`, it takes its remainders only at the end."""
    return f"""{length}; li t3,65521; srliw t1,a0,16; slli t0,a0,48; srli t0,t0,48; add a2,a1,a2; beq a1,a2,2f
        1: lbu t2,0(a1); addi a1,a1,1; {add} t0,t0,t2; add t1,t1,t0; {reduce}; bne a1,a2,1b
        2: remu t0,t0,t3; remu t1,t1,t3; slliw t1,t1,16; or a0,t0,t1; ret"""


REDUCE = "remu t0,t0,t3; remu t1,t1,t3"
CUT = "slli a2,a2,40; srli a2,a2,40"


@pytest.mark.parametrize(
    ("name", "source", "problem", "mnemonic", "bits"),
    [
        (FILL, FILL_BY_END.format(size="slli t0,a2,2", branch="bne"), None, "", 0),
        (FILL, FILL_BY_END.format(size="slliw t0,a2,2", branch="bltu"), Problem.SKIPS, "slliw", 31),
        (FILL, FILL_BY_END.format(size="slliw t0,a2,2", branch="bne"), Problem.STRAYS, "slliw", 31),
        (FILL, FILL_BY_END.format(size="li t0,4; mulw t0,a2,t0", branch="bltu"), Problem.SKIPS, "mulw", 31),
        (FILL, FILL_BY_INDEX.format(offset="slli t1,t0,2"), None, "", 0),
        (FILL, FILL_BY_INDEX.format(offset="slliw t1,t0,2"), Problem.STRAYS, "slliw", 31),
        (FILL, FILL_BY_INDEX.format(offset="slli t1,t0,2; zext.w t1,t1"), Problem.SKIPS, "zext.w", 32),
        (FILL, FILL_WITH_TAIL.format(size="slli t0,a2,2"), None, "", 0),
        (FILL, FILL_WITH_TAIL.format(size="slliw t0,a2,2"), Problem.DEVIATES, "slliw", 31),
        (ECB, COPY.format(result="mv a0,a3"), None, "", 0),
        (ECB, COPY.format(result="slliw a0,a3,3; sraiw a0,a0,3"), Problem.MISCOUNTS, "slliw", 28),
        (ADLER, adler(reduce=REDUCE), None, "", 0),
        (ADLER, adler(reduce=REDUCE, length=CUT), Problem.SKIPS, "slli", 24),
        (ADLER, adler(), Problem.OVERFLOWS, "add", 29),
        (ADLER, adler(add="addw"), Problem.OVERFLOWS, "addw", 24),
        (ADLER, LANES.format(reduce="li t1,65521; vremu.vx v8,v8,t1"), None, "", 0),
        (ADLER, LANES.format(reduce="nop"), Problem.OVERFLOWS, "vmv.x.s", 28),
        ("squareToLen", TRIANGLE, None, "", 0),
    ],
)
def test_a_dry_run_names_the_instruction_and_a_length(tmp_path, name, source, problem, mnemonic, bits):
    stub, code = registry.stubs()[name], StubCode(name, 1 << 32, assemble(source, tmp_path))
    shapes = [(shape, large.returned_count(stub, shape)) for shape in large.shapes(stub, 1)[:1]]
    found = suspects.survey(suspects.Subject(stub, code, (), 128, 64, 16), shapes)
    assert found.unfollowed is None
    assert (found.suspect and found.suspect.problem) == problem
    if problem is Problem.DEVIATES:
        assert len(found.suspect.untouched) == 4
    if found.suspect:
        assert (found.suspect.site.split()[1], found.suspect.recipe.length.bit_length() - 1) == (mnemonic, bits)


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    """Gives the JVM's argument that puts this source in the place of Adler32."""
    folder = tmp_path_factory.mktemp("rewrite")
    guestcode.compile_library([DATA / "faults/rewrite.c"], folder / "librewrite.so")

    def argument(source):
        own = tmp_path_factory.mktemp("code")
        assemble(source, own)
        return f"-agentpath:{folder / 'librewrite.so'}={ADLER}:{own / 'code'}"

    return argument


@pytest.mark.parametrize(
    ("source", "words"),
    [(adler(reduce=REDUCE, length=CUT), "returned without touching"), (adler(add="addw"), "addw t0,t0,t2")],
    ids=["length", "sum"],
)
def test_a_real_call_confirms_it_and_is_saved(rewritten, tmp_path, source, words):
    options = ["--cpu", "rva23", "--suite", "stubs", "--stub", ADLER, ONE_LAYOUT, f"--jvm-arg={rewritten(source)}"]
    checked = run_check(tmp_path / "out", *options)
    (result,) = checked.results(ADLER)
    assert (checked.status, result["kind"], words in result["detail"]) == (1, "wrong-result", True)
    assert run_check(tmp_path / "again", "--case", result["case"]).verdicts(ADLER) == {"fail wrong-result"}


@pytest.mark.parametrize(("add", "verdict"), [("add", Verdict.PASS), ("addw", Verdict.FAIL)])
def test_the_huge_call_of_a_review_is_judged_by_the_model(rewritten, tmp_path, monkeypatch, add, verdict):
    monkeypatch.setattr(pace, "MOST_BYTES", 32 << 20)
    request = Request(TargetSpec(jvm_args=(rewritten(adler(add=add)),)), is_quiet=True)
    side, (profile,) = Context.start(request.target, tmp_path / "side"), scope.named(["rva23"])
    passed = Result(ADLER, Verdict.PASS, suite=scope.DIRECT, profile=profile.name)
    found = huge_calls.make_calls(request, (side, side), {ADLER: [profile]}, [passed], tmp_path)
    assert [(call.length, call.limit) for call in found.made] == [((32 << 20) - 1, "the cap of 1 GiB")]
    assert [(result.verdict, bool(result.case)) for result in results_of(found.heads)] == [(verdict, add == "addw")]
    assert len(found.bases) == (add == "addw")
