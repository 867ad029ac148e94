"""What the flags suite finds in real JVMs."""

import re

import pytest

from checks import compiled_from_the_manual, rvjdk
from flagstarts import RET, SH1ADD, outcome, symptoms
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.flags import starts
from rvjdk.suites.flags.suite import FlagsSuite
from rvjdk.suites.protocol import Run

FLAGS = ["--suite", "flags"]


def test_jdk_26_fails_strictly_on_the_forced_poly1305_flag(check):
    checked = check(
        *FLAGS, "--cpu", "visionfive2", "--stub", "poly1305_processBlocks", "--strict", "--", "-k", "intrin"
    )
    (result,) = checked.results()
    assert (checked.status, result["kind"], result["defect"]) == (1, "flags", "poly1305-flag-stays-on")


def test_a_forced_flag_without_its_stub_is_a_fault_only_if_c2_trusts_it(check):
    stubs = "ghash_processBlocks,base64_encodeBlock"
    checked = check(*FLAGS, "--jdk", 21, "--cpu", "rv64gcv", "--stub", stubs, "--", "-k", "intrinsics or kernels")
    assert {(r["routine"], r["verdict"], r["defect"]) for r in checked.results()} == {
        ("ghash_processBlocks", "known", "forced-flag-without-stub"),
        (None, "known", "rvv-on-old-kernels"),
    }, checked.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "release", "cpu", "flags", "wrong", "right"),
    [
        ("ForcedGhash", 26, "rv64gc", ["-XX:+UseGHASHIntrinsics"], "pc=0x0+,", "6f8e5bbdca523edad998c411b1048330"),
        ("DirtyArray", 21, "rv64gc_zicboz,cboz_blocksize=32", ["-Xmx16m"], "^[1-9]", "0"),
        ("DirtyArray", 26, "rv64gc_zicboz,cboz_blocksize=2048", ["-Xmx16m"], "is_simm12", "0"),
    ],
)
def test_plain_java_shows_it_and_the_patched_jdk_does_not(tmp_path, program, release, cpu, flags, wrong, right):
    compiled_from_the_manual(program, tmp_path)
    java = ["--cpu", cpu, "--", "-Xbatch", "-XX:+UnlockDiagnosticVMOptions", *flags, program]
    stock, patched = (rvjdk("java", "--jdk", own, *java, cwd=tmp_path).stdout for own in (release, "patched"))
    assert re.search(wrong, stock)
    assert patched.splitlines()[-1] == right


@pytest.mark.slow
def test_the_series_fixes_all_that_the_suite_finds_in_jdk_26(check):
    stock = check(*FLAGS, "--cpu", "visionfive2", "--", "-k", "rva or extensions")
    assert {(result["verdict"], result["symptom"]) for result in stock.results()} == {
        ("known", "UseRVA22U64 leaves UseZfhmin off"),
        ("known", "UseRVA23U64 leaves UseZvbb off"),
        ("known", "the JVM does not start with -XX:+UseZicboz and 4096-byte cache blocks"),
    }
    patched = check(*FLAGS, "--jdk", "patched", "--strict", "--cpu", "visionfive2")
    assert (patched.verdicts(), len(patched.results())) == ({"pass"}, 4), patched.text


def test_no_stub_uses_what_the_cpu_lacks():
    with_zba = outcome(stubs=["updateBytesCRC32"], code=SH1ADD + RET, UseCRC32Intrinsics=True)
    assert symptoms(with_zba, UseCRC32Intrinsics=True) == ["uses Zba, which the CPU lacks"]
    assert symptoms(with_zba, cpu="zba", UseCRC32Intrinsics=True) == []


def test_one_illegal_instruction_is_one_finding(monkeypatch, target, tmp_path):
    def observed(target, start, folder, timeout):
        flags = {"UseCRC32Intrinsics": True, "UseZbb": False, "UseRVV": False, "UseRVA20U64": False} | start.forced
        return outcome(stubs=["updateBytesCRC32"], code=SH1ADD + RET, **flags)

    monkeypatch.setattr(starts, "observed", observed)
    profile, stubs = Catalog().cpu("rv64gc"), ("updateBytesCRC32",)
    context = Context(TargetSpec("26"), target, tmp_path, probes={profile: Probe(dict.fromkeys(stubs, ""))})
    suite = FlagsSuite()
    runs = [Run(suite.name, test.key, profile, stubs) for test in suite.tests(context, stubs)]
    results = [result for run in runs for result in suite.run(context, run, tmp_path)]
    assert [(r.routine, r.symptom) for r in results] == [(stubs[0], "uses Zba, which the CPU lacks")] * len(runs)
    assert all("sh1add" in result.detail and "Linux" not in result.detail for result in results)


@pytest.mark.slow
def test_a_flag_that_is_on_without_its_stub_is_not_sound(check, late_flag):
    arguments = [*late_flag("UseAdler32Intrinsics"), "--stub", "updateBytesAdler32", "--", "-k", "intrinsics"]
    checked = check(*FLAGS, "--cpu", "rv64gc", *arguments)
    assert "fail crash" in checked.verdicts("updateBytesAdler32")
