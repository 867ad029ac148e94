"""`--matrix auto`, and the probes that a large matrix is spared."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from checks import assert_refused, rvjdk
from rvjdk.check import planner, probe_pool
from rvjdk.check.auto import questions
from rvjdk.check.auto.answers import Variant
from rvjdk.jvm.closure import Closure
from rvjdk.jvm.probe import DOES_NOT_START, Probe, probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.request import Request
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context

FULL = Catalog().select([], ["full"])
DEATH = Probe(failure=Result(None, Verdict.FAIL, Kind.CRASH, symptom=DOES_NOT_START))
QUICK = {profile.name for profile in Catalog().select([], ["quick"])}


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """Plans `stubs` over `full` for JDK 26's flags, with a made-up JVM. Gives the plan and the starts."""

    def plan_with(jvm):
        starts = []

        def ask(target, profile, logs, timeout, *, is_early=False):
            starts.append((profile, is_early))
            return jvm(profile, is_early)

        monkeypatch.setattr(probe_pool, "probe", ask)
        request = Request(TargetSpec("26", qemu="debian"), ("stubs",), tuple(FULL), stubs=("mulAdd",), is_quiet=True)
        return planner.make_plan(request, planner.start_context(request, tmp_path)), starts

    return plan_with


def answer(code):
    flags = ["AvoidUnalignedAccesses", "UseUnalignedAccesses", "UseAES", "UseSHA", "UseCompactObjectHeaders"]
    found = Probe({"mulAdd": code}, flags=dict.fromkeys([*flags, "UseMulAddIntrinsic"], "true"))
    return replace(found, closures={"mulAdd": Closure((), code)}, demands={"mulAdd": ()})


def test_profiles_with_the_same_flags_share_a_probe_unless_the_jdk_tells_them_apart(planned):
    _, starts = planned(lambda cpu, _: answer("same"))
    assert len(starts) < 0.6 * len(FULL)
    # JDK 26 has no flag for Zbc.
    plan, _ = planned(lambda cpu, _: answer(str("zbc" in cpu.extensions)))
    assert all(plan.context.probes[cpu].variants["mulAdd"] == str("zbc" in cpu.extensions) for cpu in FULL)


def test_a_jvm_that_dies_late_in_its_start_is_found_on_every_such_profile(planned):
    def dies(cpu):
        return {"zbb", "zvkg"} <= cpu.extensions and cpu.vlen == 512

    plan, _ = planned(lambda cpu, is_early: DEATH if dies(cpu) and not is_early else answer("same"))
    assert [cpu for cpu in FULL if plan.context.probes[cpu].failure] == list(filter(dies, FULL))


def test_auto_calls_a_stub_from_java_on_few_cpus_and_on_each_that_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(probe_pool, "probe", lambda *_, **__: answer("same"))
    request = Request(
        TargetSpec("26", qemu="debian"), ("api",), (Catalog().cpu("zbc"),), stubs=("mulAdd",), auto=True, is_quiet=True
    )
    plan = planner.make_plan(request, planner.start_context(request, tmp_path))
    assert {(job.profile.name, job.test.key) for job in plan.jobs if job.profile.name in QUICK} == {
        ("rv64gc", "standard-headers"),
        ("v1024-ones", "standard-headers"),
        ("v256-strict", "compact-headers"),
        ("zbc", "standard-headers"),
        ("zbc", "compact-headers"),
    }


def test_auto_starts_few_jvms_and_finds_one_that_dies_with_one_extension_and_without_another(tmp_path, monkeypatch):
    def plan_with(dies):
        starts = set()

        def ask(target, cpu, logs, timeout, *, is_early=False):
            starts.update([] if is_early else [cpu])
            code = str([name in cpu.extensions for name in ("zba", "zbb", "zbs", "zvbc")])
            found = replace(answer(code), stubs={"mulAdd": StubCode("mulAdd", 0, code.encode())})
            return DEATH if dies(cpu) and not is_early else found

        monkeypatch.setattr(probe_pool, "probe", ask)
        monkeypatch.setattr(questions, "_variant", lambda stub, _: Variant(stub.code.decode()))
        request = Request(TargetSpec("26", qemu="debian"), ("stubs",), (), stubs=("mulAdd",), auto=True, is_quiet=True)
        return planner.make_plan(request, planner.start_context(request, tmp_path)), starts

    plan, starts = plan_with(lambda cpu: False)
    assert len(starts) < 0.7 * len(plan.profiles)
    assert not all("c" in cpu.extensions for cpu in starts)

    def dies(cpu):
        return "zbs" in cpu.extensions and "zbb" not in cpu.extensions

    plan, _ = plan_with(dies)
    assert [cpu for cpu in plan.profiles if plan.context.probes[cpu].failure] == list(filter(dies, plan.profiles)) != []


def test_workers_take_probes_and_one_that_is_lost_costs_none(tmp_path, monkeypatch):
    monkeypatch.setattr(probe_pool, "FEW", 0)
    here, real = [], probe_pool.probe
    monkeypatch.setattr(probe_pool, "probe", lambda *a, **k: here.append(a[1]) or real(*a, **k))
    # With a JVM argument nothing comes from the cache.
    context = Context.start(TargetSpec("26", jvm_args=("-Dfresh",)), tmp_path)
    cpus = Catalog().select(["rv64gc", "zba", "zbc", "rv64gcv"], [])
    with probe_pool.Prober(Request(remote=("2*popen", "popen//python=/no/python")), context) as prober:
        found = prober.ask_all(cpus, "Asking", is_early=True)
    assert ["updateBytesCRC32" in found[cpu].variants for cpu in cpus] == [False, True, True, True]
    assert len(here) < len(cpus)


@pytest.mark.xdist_group("auto")
@pytest.mark.slow
def test_auto_finds_known_defects_and_says_what_it_chose(check):
    checked = check("--suite", "stubs", "--stub", "poly1305_processBlocks,aescrypt_encryptBlock")
    assert checked.status == 0, checked.text
    assert set(checked.report["defects"]) == {"poly1305-lost-carry", "aes-misaligned-elements"}
    summary, *dependencies = checked.report["environment"]["auto"]
    assert "--matrix auto chose" in summary
    assert summary in " ".join(checked.text.split())
    assert sorted(dependencies) == [
        "aescrypt_encryptBlock: 1 variant, depending on V and Zvkn",
        "poly1305_processBlocks: 2 variants, depending on Zba and misaligned scalar access",
    ]
    profiles = checked.report["profiles"]
    assert profiles.keys() > QUICK
    assert checked.verdicts("aescrypt_encryptBlock", profile="rv64gc_zba") == set()
    room = checked.report["stub_buffers"]["compiler"]
    assert 0 < room["free"] <= 0.05 * room["size"]
    assert "-XX:-UseRVC" in profiles[room["cpu"]]["jvm_flags"]


@pytest.mark.slow
def test_auto_finds_planted_faults_that_need_one_setting_each(check, plant):
    faults = {"aescrypt_encryptBlock": "tail", "aescrypt_decryptBlock": "one_vlen", "sha256_implCompress": "mask"}
    checked = check("--matrix", "auto", "--suite", "stubs", *plant(**faults))
    assert {stub for stub in faults if "fail wrong-result" in checked.verdicts(stub)} == set(faults)


def test_a_users_own_matrix_called_auto_goes_on_working(tmp_path):
    Path(file := tmp_path / "mine.toml").write_text('format = 1\n[matrix.auto]\nprofiles = ["zba"]\n')
    listed = rvjdk("profiles", "--profiles", file, "--matrix", "auto", "--json")
    assert [profile["name"] for profile in json.loads(listed.stdout)["profiles"]] == ["zba"]
    assert_refused(rvjdk("mutate", "--matrix", "auto", "--out", tmp_path), "--matrix auto is for `rvjdk check`")


@pytest.mark.parametrize("release", ["21", "26", pytest.param("28", marks=pytest.mark.slow)])
def test_an_early_probe_sees_what_a_whole_start_does(tmp_path, release):
    target, cpu = Context.start(TargetSpec(release), tmp_path).target, Catalog().cpu("v256-strict")
    early, whole = (probe(target, cpu, tmp_path, 120, is_early=is_early) for is_early in (True, False))
    assert (early.variants, early.flags) == (whole.variants, whole.flags)
    assert {"true", "false"} <= set(early.flags.values())
    assert early.reads.by_stub.keys() >= early.stubs.keys()
    assert {"UseRVV", "UseZba"} <= {flag for flags in early.reads.by_stub.values() for flag in flags}
    assert "UseZba" in early.reads.by_stub["bigIntegerRightShiftWorker"]
    assert "UseZbb" not in early.reads.by_stub["bigIntegerRightShiftWorker"]
    assert (early.reads.values["MaxVectorSize"], early.reads.values["UseZbs"]) == (32, 0)
