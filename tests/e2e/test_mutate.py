"""Mutants of real stubs."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from checks import rvjdk
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.mutate import campaign, operators, proofs, survivors
from rvjdk.mutate.campaign import Campaign
from rvjdk.mutate.operators import Change
from rvjdk.mutate.trials import DirectTrial, JavaTrial, Mutant
from rvjdk.riscv import disassembly, isa
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import casefile
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.proof.attempt import Mutation, attempt

pytestmark = pytest.mark.xdist_group("mutate")

PROFILE = Catalog().cpu("zvkn,fill=ones")
AES, ADLER, CRC32 = "aescrypt_encryptBlock", "updateBytesAdler32", "updateBytesCRC32"
SHIFT = "bigIntegerLeftShiftWorker"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context.start(TargetSpec(), tmp_path_factory.mktemp("out"), timeout=60)


@pytest.fixture(scope="module")
def adler_trial(context):
    """It runs the whole suite without a mutant only once."""
    return DirectTrial(context, ADLER)


def mutants_at_entry(context, stub, *words):
    """The stubs start with `c.addi sp, -16`."""
    probe = context.probe(PROFILE)
    changes = [Change(0, word.to_bytes(2, "little"), "opcode", "", "") for word in words]
    return [Mutant(stub, probe.variants[stub], probe.stubs[stub], change, (PROFILE,)) for change in changes]


def test_every_operator_has_mutants_that_change_one_instruction(context):
    code = context.probe(PROFILE).stubs[ADLER].code
    found, instructions = operators.changes(code), isa.control_flow(code).instructions
    assert tuple(found) == operators.OPERATORS
    for change in (change for own in found.values() for change in own):
        assert len(change.code) == isa.length(instructions[change.offset]) == isa.length(change.code[0])
        assert change.applied_to(code) != code
    assert all(("tu" in c.before and "ta" in c.after) or "mu" in c.before for c in found["tail policy"])


def test_a_hang_and_a_crash_are_kills_and_a_known_defect_is_none(context, adler_trial):
    """The last one changes nothing. This stub fails the suite anyway, by its sign extension."""
    jump_to_itself, illegal, unchanged = 0xA001, 0x0000, 0x1141
    kills = adler_trial.kills(mutants_at_entry(context, ADLER, jump_to_itself, illegal, unchanged))
    assert [killer.partition(":")[0] for _, killer in kills] == ["hang", "illegal-instruction", ""]


def test_a_harmless_mutant_at_the_entry_is_judged(context):
    code = context.probe(PROFILE).stubs["bigIntegerLeftShiftWorker"].code
    assert disassembly.listing(code)[0].startswith("beqz a4,")
    assert killers(context, "bigIntegerLeftShiftWorker", r"\+0x0 beqz a4,\S+ -> nop") == [""]


def matching(context, stub, wanted, profile=PROFILE):
    variant, original = context.probe(profile).variants[stub], context.probe(profile).stubs[stub]
    changes = [change for own in operators.changes(original.code).values() for change in own]
    return [Mutant(stub, variant, original, c, (profile,)) for c in changes if re.fullmatch(wanted, str(c))]


def killers(context, stub, wanted, profile=PROFILE, trial=None):
    """What kills each mutant whose change matches."""
    mutants = matching(context, stub, wanted, profile)
    return [killer for _, killer in (trial or DirectTrial(context, stub)).kills(mutants)]


def test_sp_as_a_scratch_register_is_caught_though_the_frame_restores_it(context):
    assert killers(context, CRC32, r"\S+ vsetivli zero,1,e32\S+ -> vsetivli sp,.*") == [
        "abi: uses sp as a scratch register"
    ]


def test_a_load_that_a_cpu_may_cut_short_is_caught(context, adler_trial):
    found = killers(context, ADLER, r"\+0x70 vle8.v \S+ -> vle8ff.v .*", trial=adler_trial)
    assert found == ["abi: never reads the vl that a fault-only-first load leaves"]


def test_a_vector_length_from_a_register_that_was_never_set_is_caught(context, adler_trial):
    found = killers(context, ADLER, r"\S+ vsetvli t3,t6,e8,m2\S+ -> vsetvli t3,s11,.*", trial=adler_trial)
    assert found == ["wrong-result: wrong result"]


def test_the_rarest_carry_in_poly1305_is_reached(context):
    """Of the four carries into the top word, the two in the loop can happen."""
    found = killers(context, "poly1305_processBlocks", r"\S+ add s4,s4,t2 -> nop")
    assert list(map(bool, found)) == [True, True, False, False]


@pytest.mark.slow
def test_keys_lie_at_addresses_that_tell_adding_from_flipping_a_bit(tmp_path):
    context = Context.start(TargetSpec(jdk="patched"), tmp_path)
    assert list(map(bool, killers(context, AES, r"\S+ addi a2,a2,128 -> xori a2,a2,128"))) == [True]


@pytest.mark.slow
def test_the_audit_tries_input_that_starts_anywhere(tmp_path):
    """Each mutant gives right results, and overlooks one bit of the input's address."""
    profile = Catalog().cpu("rv64gc_zbb,misaligned_scalar=trap")
    context = Context.start(TargetSpec(jdk="patched"), tmp_path)
    found = killers(context, "sha3_implCompress", r"\S+ andi t1,t0,7 -> andi t1,t0,[356]", profile)
    assert found == ["misaligned: misaligned ld on input"] * 3


@pytest.mark.slow
def test_jtreg_gets_the_mutant_too(context):
    chosen = groups.ChosenTests(tuple(groups.load(["adler32"])), sources.matching_root(context.target.jdk))
    kills = JavaTrial(context.with_tests(chosen), "jtreg", ADLER).kills(
        mutants_at_entry(context, ADLER, 0xA001, 0x1141)
    )
    assert [killer for _, killer in kills] == ["hang in TestAdler32", ""]


@pytest.mark.slow
def test_a_java_suite_gets_the_mutant_too(context):
    kills = JavaTrial(context, "api", AES).kills(mutants_at_entry(context, AES, 0x0000, 0x1141))
    assert [killer.partition(" ")[0] for _, killer in kills] == ["illegal-instruction", ""]


def outcomes_of(context, mutants, suite="stubs"):
    found = {}
    campaign.Judging(Campaign(context, suite, [PROFILE], 1), mutants, found.__setitem__).run()
    return [found[mutant] for mutant in mutants]


def test_a_harmless_survivor_is_proved_equal_also_at_the_length_that_only_the_original_treats_apart(context):
    """That is 4 bytes: one int, and so no round of the loop."""
    (outcome,) = outcomes_of(context, matching(context, SHIFT, r"\+0x0 beqz a4,\S+ -> nop"))
    assert outcome["against"] == "original"
    assert re.fullmatch(r"it gives the original's results for all data, at lengths 4, .* VLEN 128", outcome["reason"])


def test_a_survivor_that_fails_an_input_from_the_prover_gets_that_case(context, monkeypatch):
    """The suite is made to miss it."""
    monkeypatch.setattr(DirectTrial, "quick_kills", lambda *_: iter(()))
    monkeypatch.setattr(DirectTrial, "thorough_kills", lambda *_: iter(()))
    (mutant,) = matching(context, SHIFT, r"\S+ vor.vv .* -> nop")
    (outcome,) = outcomes_of(context, [mutant])
    assert outcome["fault"].startswith("it fails an input from the prover: wrong-result")
    assert "against" not in outcome
    assert DirectTrial(context, SHIFT).killing_case(mutant, [casefile.load(Path(outcome["case"])).case])


def test_a_proof_whose_calls_never_run_the_change_excuses_nothing(context):
    """The change lies behind the stub's last instruction."""
    (harmless,) = matching(context, SHIFT, r"\+0x0 beqz a4,\S+ -> nop")
    question = survivors.question_about(context, harmless, PROFILE)
    behind = Mutation(question.program, len(harmless.original.code))
    steps = attempt(replace(question, other=question.program, mutation=behind))
    assert [step.obstacle for step in steps if step.obstacle] == [
        "no call that was proved runs the changed instruction"
    ]


def test_a_proof_does_not_excuse_a_fault_of_the_abi_that_a_java_suite_misses(context, monkeypatch):
    monkeypatch.setattr(JavaTrial, "kills", lambda _, mutants: ((mutant, "") for mutant in mutants))
    (harmless,) = matching(context, SHIFT, r"\+0x0 beqz a4,\S+ -> nop")
    li_s2_0 = bytes.fromhex("0149" if len(harmless.change.code) == 2 else "13090000")
    mutant = replace(harmless, change=replace(harmless.change, code=li_s2_0))
    assert isinstance(survivors.examine(context, DirectTrial(context, SHIFT), mutant), survivors.Equal)
    (outcome,) = outcomes_of(context, [mutant], "api")
    assert outcome["fault"] == "direct calls kill it: abi: does not preserve s2"


def mutate(out, *arguments, status=0):
    finished = rvjdk("mutate", "--out", out, *arguments)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished.stdout, json.loads((out / "mutants.json").read_text())["mutants"]


def test_a_run_is_seeded_resumes_and_records_its_reasons(tmp_path):
    _, few = mutate(tmp_path, "--stub", AES, "--count", 4)
    _, more = mutate(tmp_path, "--stub", AES, "--count", 12)
    assert more[:4] == few
    assert all(mutant["reason"] and not mutant["proof"] for mutant in more if mutant["outcome"] == "killed")
    assert 6 < sum(mutant["outcome"] == "killed" for mutant in more) < 12


# Random operands alone miss the carry out of adding one int to a word.
WEAK = """
from pathlib import Path
from rvjdk.intrinsics import Budget
from rvjdk.intrinsics.biginteger import MultiplyToLen

class Weak(MultiplyToLen):
    name = "multiplyToLen"
    lengths = range(8, 41, 4)
    budget = Budget(200)
    case_files = sorted(Path(__file__).parent.glob("kept/*.json"))

    def inputs(self, make):
        xlen, ylen = make.length // 4, make.random.randint(2, 9)
        return make.random.randbytes(4 * xlen), xlen, make.random.randbytes(4 * ylen), ylen, None, xlen + ylen

INTRINSICS = [Weak()]
"""


@pytest.mark.slow
def test_the_solver_finds_the_carry_that_random_input_misses_and_a_user_can_keep_it(tmp_path):
    (tmp_path / "weak.py").write_text(WEAK)
    arguments = ("--carries", "--intrinsics", tmp_path / "weak.py", "--stub", "multiplyToLen")
    text, mutants = mutate(tmp_path / "first", *arguments)
    found = {Path(mutant["case"]) for mutant in mutants if mutant["case"]}
    assert found
    assert all(str(file) in text for file in found)
    (tmp_path / "kept").mkdir()
    for file in found:
        shutil.copy(file, tmp_path / "kept")
    _, again = mutate(tmp_path / "second", *arguments)
    assert {(mutant["outcome"], mutant["case"]) for mutant in again} == {("killed", None)}


@pytest.mark.slow
def test_every_carry_of_poly1305_is_killed_or_proven_impossible(tmp_path):
    text, mutants = mutate(tmp_path, "--jdk", "patched", "--carries", "--stub", "poly1305_processBlocks")
    for mutant in (mutant for mutant in mutants if mutant["change"].endswith("add s4,s4,t2 -> nop")):
        file, _, number = mutant["lines"][0].rpartition(":")
        assert re.search(r"\b(add|adc)\w*\(", Path(file).read_text().splitlines()[int(number) - 1])
        assert mutant["outcome"] == "killed" or f"{Path(file).name}:{number}  " in text
    into_top_word = [(m["outcome"], m["proof"]) for m in mutants if m["change"].endswith("add s4,s4,t2 -> nop")]
    assert into_top_word == [("killed", None)] * 2 + [("equivalent", "solver")] * 2


@pytest.mark.slow
@pytest.mark.parametrize("stub", [ADLER, "counterMode_AESCrypt", "montgomeryMultiply"])
def test_no_mutant_that_is_proven_equivalent_is_killed(tmp_path, stub):
    context, profile = Context.start(TargetSpec(jdk="patched"), tmp_path), Catalog().cpu("max,vlen=256,fill=ones")
    mutants = campaign.chosen(Campaign(context, "stubs", [profile], 1), [stub], 80)
    proven = [mutant for mutant in mutants if proofs.proof_of(mutant)][:8]
    assert proven
    assert [(str(m.change), killer) for m, killer in DirectTrial(context, stub).kills(proven) if killer] == []
