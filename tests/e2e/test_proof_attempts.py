"""The three answers of a proof, and its choice of lengths, on small stubs of our own."""

import pytest

from assembler import assemble
from rvjdk.base.confined import Limits
from rvjdk.intrinsics import Array, Int, Signature, Stub
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import AT_LIMIT, Verdict
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Program
from rvjdk.suites.proof import attempt, verdicts
from rvjdk.suites.stubs import casejson

ADDRESS = 0x4000_0000
SCALAR = """
1:  beqz a2, 2f
    ld t0, (a0)
    ld t1, (a1)
    add t0, t0, t1
    sd t0, (a0)
    addi a0, a0, 8
    addi a1, a1, 8
    addi a2, a2, -1
    j 1b
2:  ret
"""
VECTOR = """
1:  vsetvli t0, a2, e64, m1, ta, ma
    vle64.v v1, (a0)
    vle64.v v2, (a1)
    vadd.vv v1, v1, v2
    vse64.v v1, (a0)
    sh3add a0, t0, a0
    sh3add a1, t0, a1
    sub a2, a2, t0
    bnez a2, 1b
    ret
"""
ADD = "add t0, t0, t1"
MAGIC = 0x5DEECE66D1234567
RARE = f"{ADD}; li t2, {MAGIC}; xor t2, t2, t0; seqz t2, t2; xor t0, t0, t2"


class Unspecified(Stub):
    name, switch = "addLongs", ""
    signature = Signature(Array("sums", "long", "count", output=True), Array("more", "long", "count"), Int("count"))
    lengths = range(0, 4096, 8)

    def inputs(self, make):
        return make.content(make.length), make.content(make.length), make.length // 8

    def model(self, sums, more, count):
        for at in range(count):
            sums[at] = (sums[at] + more[at] + (1 << 63)) % (1 << 64) - (1 << 63)


class AddLongs(Unspecified):
    def spec(self, proof, sums, more, count):
        sums[:] = [a + b for a, b in zip(sums, more, strict=True)]


class Anywhere(AddLongs):
    signature = Signature(
        Array("sums", "long", "count", output=True), Array("more", "long", "count", anywhere=True), Int("count")
    )


@pytest.fixture
def prove(tmp_path):
    def program(source):
        return Program((Memory(ADDRESS, assemble(source, tmp_path)),), ADDRESS)

    def run(source, *, other=None, stub=AddLongs, is_thorough=True):
        question = attempt.Question(stub(), program(source), is_thorough=is_thorough, other=other and program(other))
        steps = attempt.attempt(question)
        code = StubCode(stub.name, ADDRESS, question.program.pieces[0].contents, 0)
        return steps, verdicts.verdict_without_fault(stub(), steps, code, 128 if "vset" in source else None)

    return run


def first_case(steps):
    return casejson.from_json(AddLongs(), next(step.case for step in steps if step.case), "a counterexample")


def test_a_right_stub_is_proved_at_lengths_that_repeat_its_loop(prove):
    for source, longer_than, place in ((SCALAR, 8, ""), (VECTOR, 16, ", and VLEN 128")):
        steps, result = prove(source)
        assert result.verdict == Verdict.PASS
        assert max(step.length for step in steps) > longer_than
        assert result.proved.startswith("for all data, at length")
        assert result.proved.endswith(f"{max(step.length for step in steps)}{place}")


def test_a_fault_for_one_sum_in_two_to_the_64_is_refuted_with_that_sum(prove):
    steps, result = prove(SCALAR.replace(ADD, RARE))
    sums, more = (memoryview(content).cast("Q") for content in first_case(steps).memory().values())
    assert MAGIC in [(a + b) % (1 << 64) for a, b in zip(sums, more, strict=True)]
    assert (result.verdict, result.proved) == (Verdict.UNDECIDED, ""), "only QEMU can make it a fail"


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (SCALAR, "addi a1, a1, 8", "nop"),
        (SCALAR, "2:  ret", "2: ld t0, (a1); ret"),
        (SCALAR, "sd t0, (a0)", "sd t0, (a0); sd t0, (a1)"),
        (SCALAR, ADD, f"{ADD}; xor t0, t0, t5"),
        (SCALAR, ADD, f"{ADD}; li t2, 77; bne t1, t2, 3f; li t0, 0; 3:"),
        (VECTOR, "vadd.vv", "vsetivli x0, 1, e64, m1, ta, ma; vadd.vv v1, v1, v2; vsetvli x0, t0, e64, m1, ta, ma #"),
    ],
    ids=["second round", "over-read", "store to an input", "scratch register", "branch on data", "agnostic tail"],
)
def test_a_wrong_stub_gets_a_counterexample(prove, source, old, new):
    steps, result = prove(source.replace(old, new))
    assert first_case(steps)
    assert result.verdict == Verdict.UNDECIDED


def in_two_parts(fault=""):
    """As in counter mode, data says where the first part ends. That is seldom before the input does."""
    return f"""
        beqz a2, 4f
        ld t3, (a1)
        not t3, t3
        bltu t3, a2, 3f
        mv t3, a2
    3:  sub t4, a2, t3
        mv a2, t3
        {fault}
        {VECTOR.replace("ret", "mv a2, t4; li t4, 0; bnez a2, 1b")}
    4:  ret
    """


def test_a_length_that_depends_on_data_is_followed_for_each_of_its_values(prove):
    assert prove(in_two_parts())[1].verdict == Verdict.PASS
    steps, _ = prove(in_two_parts("addi t5, t3, -3; seqz t5, t5; snez t6, t4; and t5, t5, t6; sub t4, t4, t5"))
    assert memoryview(list(first_case(steps).memory().values())[1]).cast("q")[0] == ~3


def test_code_that_branches_on_alignment_is_proved_at_each(prove):
    source = f"andi t0, a1, 63; beqz t0, 3f; addi t0, t0, -40; seqz t0, t0; sub a2, a2, t0; 3: {SCALAR}"
    assert any(step.case for step in prove(source, stub=Anywhere, is_thorough=False)[0])


def test_a_mask_that_clears_a_high_bit_of_an_address_is_refuted(prove):
    assert prove(SCALAR, stub=Anywhere, is_thorough=False)[1].verdict == Verdict.PASS
    assert any(step.case for step in prove(f"andi a1, a1, -33; {SCALAR}", stub=Anywhere, is_thorough=False)[0])


def test_the_plain_check_proves_more_than_one_element_of_a_vector_loop(prove):
    steps, result = prove(VECTOR, is_thorough=False)
    assert (result.verdict, max(step.length for step in steps)) == (Verdict.PASS, 32)


@pytest.mark.parametrize(
    ("source", "stub", "reason"),
    [
        (SCALAR.replace(ADD, f"{ADD}; fsqrt.d ft0, ft0"), AddLongs, "fsqrt.d"),
        (SCALAR, Unspecified, "it has no specification"),
        (f"csrr t3, cycle; bnez t3, 1f; nop; {SCALAR}", AddLongs, "rdcycle"),
    ],
    ids=["instruction", "specification", "register"],
)
def test_what_cannot_be_proved_is_undecided_with_its_reason(prove, source, stub, reason):
    steps, result = prove(source, stub=stub)
    assert (result.verdict, reason in result.detail) == (Verdict.UNDECIDED, True), result.detail
    assert not any(step.case for step in steps)


def test_code_for_longer_calls_than_any_that_was_proved_keeps_a_stub_from_being_proved(prove):
    _, result = prove(f"li t0, 1 << 24; bltu a2, t0, 1f; sd zero, (a0); {SCALAR}")
    assert (result.verdict, "no call that was proved reaches" in result.detail) == (Verdict.UNDECIDED, True)


def test_the_plain_check_says_what_its_short_calls_leave_out(prove):
    _, result = prove(f"li t0, 100; bltu a2, t0, 1f; sd zero, (a0); {SCALAR}", is_thorough=False)
    assert result.proved.endswith("; these calls leave out 1 instruction")


def test_code_for_one_length_is_found_and_refuted(prove):
    steps, _ = prove(f"li t0, 301; bne a2, t0, 1f; sd zero, (a0); {SCALAR}")
    assert first_case(steps).length == 301 * 8


def test_a_proof_that_meets_its_limit_is_undecided(prove, monkeypatch):
    monkeypatch.setattr(attempt, "THOROUGH_LIMITS", Limits(30, 1000))
    monkeypatch.setattr(attempt.decision, "decide", lambda *_, **__: bytearray(1 << 31))
    _, result = prove(SCALAR)
    assert (result.verdict, result.symptom) == (Verdict.UNDECIDED, AT_LIMIT)
    assert "1,000 MB" in result.detail


def test_without_a_specification_a_stub_is_compared_with_other_code(prove):
    assert prove(VECTOR, other=SCALAR, stub=Unspecified)[1].verdict == Verdict.PASS
    assert first_case(prove(VECTOR, other=SCALAR.replace(ADD, RARE), stub=Unspecified)[0])
