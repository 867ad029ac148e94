"""The rules of the flags suite."""

from dataclasses import replace

import pytest

from flagstarts import outcome, symptoms
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.flags import callers, rules, starts, suite
from rvjdk.suites.flags.starts import Start

CRASH = Result(None, Verdict.FAIL, Kind.CRASH, "SIGILL")


def test_a_flag_must_be_off_after_its_warning_or_when_it_is_turned_off():
    warning = "AES instructions are not available on this CPU"
    assert symptoms(outcome(warning, UseAES=True), UseAES=True) == ["UseAES stays on after its warning"]
    assert symptoms(outcome(UseAES=True), UseAES=False) == ["UseAES stays on when it is turned off"]
    assert symptoms(outcome(warning, UseAES=False), UseAES=True) == []
    assert symptoms(outcome(warning, UseAES=True), usual=outcome(warning), UseAES=True) == []


def test_a_parent_flag_governs_its_stubs():
    left_on = outcome(stubs=["aescrypt_encryptBlock"], UseAES=False, UseAESIntrinsics=True)
    assert symptoms(left_on, UseAES=False) == ["UseAESIntrinsics is on while UseAES is off"]
    assert symptoms(outcome(UseAES=False, UseAESIntrinsics=True), UseAES=False) == []


def test_a_jvm_must_start_unless_hotspot_takes_the_user_at_their_word():
    died, locked = outcome(death=CRASH), replace(outcome(), locked=frozenset(["UseZba"]))
    assert symptoms(died, UseAES=True) == ["the JVM does not start with -XX:+UseAES"]
    assert symptoms(died, usual=locked, lacking=["zba"], UseZba=True) == []
    assert symptoms(died, usual=locked, cpu="zba", UseZba=True) != []
    assert symptoms(outcome(death=CRASH, UseZba=False), usual=locked, lacking=["zba"], UseZba=True) != []


def test_an_rva_flag_turns_on_what_it_mandates_or_says_why_not():
    flags = {"UseRVA23U64": True, "UseZvbb": False, "UseZba": True}
    assert symptoms(outcome(**flags), cpu="rva23", UseRVA23U64=True) == ["UseRVA23U64 leaves UseZvbb off"]
    assert symptoms(outcome("Zvbb is not supported on this CPU", **flags), cpu="rva23", UseRVA23U64=True) == []


def test_an_rva_flag_promises_cache_blocks_of_64_bytes():
    found = starts.of_rva_profiles(Catalog().cpu("rva22,cboz_blocksize=128"), outcome(UseRVA22U64=False))
    assert [(start.profile.cboz_blocksize, start.lacking) for start in found] == [(128, {"zic64b"}), (64, set())]


def test_a_jvm_that_dies_on_several_kernels_is_one_fault_in_plain_words():
    cpu = Catalog().cpu("rv64gc,detect=on")
    made = [Start(cpu, kernel=kernel) for kernel in ("5.15.0", "6.6.0")]
    seen = [(start, breach) for start in made for breach in rules.breaches(start, outcome(death=CRASH), outcome())]
    ((start, breach),) = suite.one_for_each_cause(seen)
    assert breach.symptom == "the JVM does not start with detection on Linux 5.15.0 and 6.6.0"
    assert str(start) == "with detection on Linux 5.15.0"


@pytest.mark.parametrize("flag", ["UseRVV", "UseZvbb", "UseZvkn", "UseZvfh", "UseRVA23U64"])
def test_detection_enables_nothing_that_needs_v_on_a_kernel_that_loses_its_state(flag):
    detected, cpu = outcome(UseZba=True, UseRVA22U64=True, **{flag: True}), "max,detect=on"
    for kernel in ("5.15.0", "6.6.20", "6.8.4"):
        assert symptoms(detected, cpu, kernel=kernel) == [f"detection enables {flag}"]
    for kernel in ("6.8.5", "6.10.0", ""):
        assert symptoms(detected, cpu, kernel=kernel) == []


def test_v_on_an_old_kernel_is_one_fault_and_none_if_the_user_asked_for_it():
    detected = outcome(UseRVV=True, UseZvbb=True, UseRVA23U64=True)
    assert symptoms(detected, "rva23", kernel="6.8.4") == ["detection enables UseRVV"]
    assert symptoms(replace(detected, given=frozenset(["UseRVA23U64"])), "rva23", kernel="6.8.4") == []


def test_only_the_user_may_promise_64_byte_blocks_to_a_cpu_with_others():
    assumed, cpu = outcome(UseZic64b=True, UseRVA22U64=True), "rva22,cboz_blocksize=128"
    assert symptoms(assumed, cpu) == ["UseZic64b is on where a cache block does not have 64 bytes"]
    assert symptoms(assumed, "rva22") == symptoms(replace(assumed, given=frozenset(["UseRVA22U64"])), cpu) == []


def test_callers_run_once_for_each_stub_that_any_start_leaves_missing_with_its_flag_on():
    cpu, ghash, adler, ecb = (
        Catalog().cpu("max"),
        "ghash_processBlocks",
        "updateBytesAdler32",
        "electronicCodeBook_encryptAESCrypt",
    )
    on = {"UseAES": True, "UseAESIntrinsics": True, "UseAdler32Intrinsics": True}
    made = [
        (Start(cpu, {"UseAdler32Intrinsics": False}), outcome(**on | {"UseAdler32Intrinsics": False})),
        (Start(cpu, {"UseGHASHIntrinsics": True}), outcome(stubs=[adler], UseGHASHIntrinsics=True, **on)),
        (Start(cpu, {"UseZvbc": False}), outcome(UseGHASHIntrinsics=True, **on)),
    ]
    picked = callers.pick_starts([ghash, adler, ecb], outcome(stubs=[adler], **on), made)
    assert [(start.options, stubs) for start, _, stubs in picked] == [
        (["-XX:+UseGHASHIntrinsics"], [ghash]),
        (["-XX:-UseZvbc"], [adler]),
    ]
