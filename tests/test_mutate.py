"""Mutants of real stubs."""

import json
import re
import struct

import pytest

from checks import rvjdk
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import modelling, selection
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.mutate import operators
from rvjdk.mutate.operators import Change
from rvjdk.mutate.trials import DirectTrial, JavaTrial, Mutant
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources

PROFILE = Catalog().cpu("zvkn,fill=ones")
AES, ADLER, CRC32 = "aescrypt_encryptBlock", "updateBytesAdler32", "updateBytesCRC32"


@pytest.fixture
def context(tmp_path):
    return Context.start(TargetSpec(), tmp_path, timeout=60)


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


def test_a_hang_and_a_crash_are_kills_and_a_known_defect_is_none(context):
    """The last one changes nothing. This stub fails the suite anyway, by its sign extension."""
    jump_to_itself, illegal, unchanged = 0xA001, 0x0000, 0x1141
    kills = DirectTrial(context, ADLER).kills(mutants_at_entry(context, ADLER, jump_to_itself, illegal, unchanged))
    assert [killer.partition(":")[0] for _, killer in kills] == ["hang", "illegal-instruction", ""]


def killers(context, stub, wanted, profile=PROFILE):
    """What kills each mutant whose change matches."""
    variant, original = context.probe(profile).variants[stub], context.probe(profile).stubs[stub]
    changes = [change for own in operators.changes(original.code).values() for change in own]
    mutants = [Mutant(stub, variant, original, c, (profile,)) for c in changes if re.fullmatch(wanted, str(c))]
    return [killer for _, killer in DirectTrial(context, stub).kills(mutants)]


def test_sp_as_a_scratch_register_is_caught_though_the_frame_restores_it(context):
    assert killers(context, CRC32, r"\S+ vsetivli zero,1,e32\S+ -> vsetivli sp,.*") == [
        "abi: uses sp as a scratch register"
    ]


def test_a_load_that_a_cpu_may_cut_short_is_caught(context):
    found = killers(context, ADLER, r"\+0x70 vle8.v \S+ -> vle8ff.v .*")
    assert found == ["abi: never reads the vl that a fault-only-first load leaves"]


def test_a_vector_length_from_a_register_that_was_never_set_is_caught(context):
    found = killers(context, ADLER, r"\S+ vsetvli t3,t6,e8,m2\S+ -> vsetvli t3,s11,.*")
    assert found == ["wrong-result: wrong result"]


def test_the_rarest_carry_in_poly1305_is_reached(context):
    """Of the four carries into the top word, the two in the loop can happen."""
    found = killers(context, "poly1305_processBlocks", r"\S+ add s4,s4,t2 -> nop")
    assert list(map(bool, found)) == [True, True, False, False]


@pytest.mark.parametrize("seed", range(1, 7))
def test_every_seed_reaches_the_rarest_carry_in_poly1305_several_times(seed):
    """The stub folds the product's top back in two additions, once and four times. The first seldom carries."""
    contract, reached = registry.built_in()["poly1305_processBlocks"], 0
    for recipe in (recipe for recipe in selection.recipes(contract, seed) if recipe.length == 16):
        given = modelling.case_of(contract, recipe, seed).memory()
        r, start = (
            sum(limb << 26 * n for n, limb in enumerate(struct.unpack("<5q", given[name])))
            for name in ("r", "accumulator")
        )
        high, low = divmod(start + int.from_bytes(given["input"], "little") + 2**128, 2**64)
        (top, middle), (r1, r0) = divmod(high, 2**64), divmod(r, 2**64)
        product = low * r0 + (middle * (r1 >> 2) + top * (r0 >> 2)) * 5
        product += (low * r1 + middle * r0 + top * (r1 >> 2) * 5 << 64) + (top * (r0 & 3) << 128)
        reached += product % 2**128 + (product >> 130) >= 2**128
    assert reached >= 5


@pytest.mark.slow
def test_keys_lie_at_addresses_that_tell_adding_from_flipping_a_bit(tmp_path):
    context = Context.start(TargetSpec(jdk="patched"), tmp_path)
    assert list(map(bool, killers(context, AES, r"\S+ addi a2,a2,128 -> xori a2,a2,128"))) == [True]


@pytest.mark.slow
def test_the_audit_tries_input_that_starts_anywhere(tmp_path):
    profile = Catalog().cpu("vcrypto,misaligned_vector=trap")
    context = Context.start(TargetSpec(jdk="patched"), tmp_path)
    assert killers(context, CRC32, r"\S+ andi a7,a1,4 -> andi a7,a1,36", profile) == [
        "misaligned: misaligned vle64.v on input"
    ]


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


def test_a_run_is_seeded_resumes_and_records_its_reasons(tmp_path):
    def mutate(out, count, *more):
        finished = rvjdk("mutate", "--stub", AES, "--count", count, "--out", out, *more)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout, json.loads((out / "mutants.json").read_text())["mutants"]

    _, few = mutate(tmp_path, 4)
    text, more = mutate(tmp_path, 12)
    assert more[:4] == few
    survivors = [mutant for mutant in more if mutant["outcome"] == "survived"]
    assert 0 < len(survivors) < 6
    assert all(f"> {mutant['change']}" in text for mutant in survivors)
    (tmp_path / "why.toml").write_text(f"[[equivalent]]\nstubs = '{AES}'\nchange = '.*'\nreason = 'because'\n")
    _, excused = mutate(tmp_path, 12, "--equivalents", tmp_path / "why.toml")
    assert [m["reason"] for m in excused if m["outcome"] != "killed"] == ["because"] * len(survivors)
