"""`--matrix auto`, and the probes that a large matrix is spared."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from rvjdk.check import probe_pool
from rvjdk.check.auto import call_sites, choice, cover
from rvjdk.check.auto.answers import Variant
from rvjdk.riscv.profiles import Catalog
from surveys import SPACE, aes, crc, surveyed

FULL = Catalog().select([], ["full"])


def profiles_for(stub, survey, is_strict=False):
    selections = choice.select_tests(
        cover.pick_profiles(survey, survey.regions, is_strict=is_strict), list(survey.regions)
    )
    return [profile for profile, pairs in selections.items() if ("stubs", stub) in pairs]


def test_a_survey_predicts_every_cpu_from_few_probes():
    survey = surveyed(crc=crc, aes=aes)
    for point in range(SPACE.everything + 1):
        cpu = SPACE.profile(point)
        assert (survey.variant("crc", point), survey.variant("aes", point)) == (crc(cpu), aes(cpu))
    assert len(survey.answers) < 78
    assert SPACE.titles(survey.features["crc"]) == ["V", "Zba", "Zvbc", "VLEN", "misaligned scalar access"]


@settings(max_examples=25)
@given(st.sets(st.sampled_from(["zba", "zbb", "zbs", "zicond", "zvbb", "zvbc", "zvkg"]), min_size=1))
def test_code_that_needs_any_set_of_extensions_is_tested_on_just_those(needed):
    survey = surveyed(stub=lambda cpu: Variant("special" if needed <= cpu.extensions else "plain"))
    least = Catalog().cpu("_".join(["rv64gcv" if any(n.startswith("zv") for n in needed) else "rv64gc", *needed]))
    assert {cpu.extensions for cpu in profiles_for("stub", survey)} == {least.extensions, frozenset({"c"})}


def test_each_variant_meets_each_hostile_setting_that_applies():
    survey = surveyed(crc=crc, aes=aes)
    chosen = profiles_for("crc", survey)
    assert {crc(cpu) for cpu in chosen} >= {crc(cpu) for cpu in FULL} - {None}
    for variant, cpus in itertools.groupby(sorted(chosen, key=lambda cpu: crc(cpu).key), crc):
        cpus = list(cpus)
        if variant.vector_part:
            assert all(cpu.tail_ones and cpu.mask_ones for cpu in cpus)
            assert any(cpu.halves_vl for cpu in cpus)
            assert any(cpu.misaligned_vector == "trap" for cpu in cpus)
        assert any(cpu.misaligned_scalar == "trap" for cpu in cpus) == (variant.key != "scalar")
    assert {cpu.vlen for cpu in chosen if "zvbc" in cpu.extensions} == {128, 256, 512, 1024}
    assert len(chosen) <= 14
    # Half vl is legal with element groups only on the strict QEMU.
    assert not any(cpu.half_vl for cpu in profiles_for("aes", survey))
    assert {cpu.half_vl for cpu in profiles_for("aes", survey, is_strict=True)} == {False, True}


def test_code_that_differs_on_every_cpu_ends_the_survey_of_that_stub_alone():
    survey = surveyed(moving=lambda cpu: Variant(cpu.spec), aes=aes)
    assert (survey.unstable, list(survey.regions)) == (["moving"], ["aes"])


def test_the_sample_of_a_large_matrix_has_every_three_traits():
    sample = probe_pool.sample(FULL, [])
    assert len(sample) < 100
    for traits in itertools.combinations(["Zba", "Zbb", "Zbc", "Zvbb", "Zvbc", "Zvkned", "Zvkg", "VLEN 512"], 3):
        assert len({tuple(trait in cpu.traits for trait in traits) for cpu in sample}) == 8
    assert probe_pool.sample(FULL[:9], FULL[:4]) == FULL[4:9]


def call_sites_over_quick(**rules):
    usual, rare = choice.usual_profiles(), Catalog().cpu("rv64gc_zicond")
    present = {cpu: [stub for stub, rule in rules.items() if rule(cpu)] for cpu in (*usual, rare)}
    return call_sites.choose_call_sites(present, rules, usual)


def cpus_of(stub, calls):
    return {cpu.name for cpu, stubs in calls.items() if stub in stubs}


def test_callers_run_on_the_poorest_the_richest_and_a_trapping_cpu():
    sites = call_sites_over_quick(
        md5=lambda cpu: True,
        aes=aes,
        poly=lambda cpu: cpu.misaligned_scalar == "fast",
        rare=lambda cpu: "zicond" in cpu.extensions,
    )
    assert cpus_of("md5", sites.standard) == cpus_of("poly", sites.standard) == {"rv64gc", "v1024-ones"}
    assert cpus_of("aes", sites.standard) == {"v512-norvc", "v1024-ones"}
    assert cpus_of("md5", sites.compact) == cpus_of("aes", sites.compact) == {"v256-strict"}
    assert cpus_of("poly", sites.compact) == {"detect"}
    assert cpus_of("rare", sites.standard) == cpus_of("rare", sites.compact) == {"rv64gc_zicond"}


def test_a_cpu_is_chosen_on_which_a_flag_is_on_without_its_stub():
    sites, cpu = call_sites_over_quick(md5=lambda cpu: True), Catalog().cpu
    flags_only = {cpu("zbc"): ["adler"], cpu("max"): ["adler", "cbc"], cpu("v1024-ones"): ["cbc"]}
    call_sites.add_flags_without_stubs(sites, flags_only)
    assert (cpus_of("adler", sites.standard), cpus_of("cbc", sites.standard)) == ({"zbc"}, {"v1024-ones"})


def test_what_the_usual_profiles_show_is_not_chosen_again_and_nothing_else_is_lost():
    survey = surveyed(crc=crc, aes=aes)
    usual = {cpu: {"crc": found} for cpu in choice.usual_profiles() if (found := crc(cpu))}
    picks = cover.pick_profiles(survey, ["crc"], is_strict=True, given=usual)
    selections = choice.select_tests(picks, ["crc"], usual.values())
    timed = [crc(cpu) for cpu, pairs in selections.items() if ("timing", "crc") in pairs]
    assert sorted(variant.key for variant in timed) == sorted(
        {crc(cpu).key for cpu in FULL if crc(cpu)} - {answer["crc"].key for answer in usual.values()}
    )
    for variant in {crc(cpu) for cpu in FULL if cpu.has_vector}:
        cpus = [cpu for cpu in (*usual, *selections) if crc(cpu) == variant]
        assert any(cpu.half_vl and cpu.tail_ones for cpu in cpus)
        assert any(cpu.misaligned_scalar == "trap" for cpu in cpus)
        assert any(cpu.misaligned_vector == "trap" for cpu in cpus)
