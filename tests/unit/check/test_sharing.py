from collections import defaultdict
from dataclasses import replace

from rvjdk.check import shared_runs
from rvjdk.jvm.closure import Closure
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.report.traits import TraitIndex
from rvjdk.riscv.demands import Demand
from rvjdk.riscv.profiles import Catalog

CATALOG = Catalog()
STUB = "updateBytesCRC32"


def leaders(codes, flags=None):
    probes = {
        CATALOG.cpu(cpu): Probe({STUB: code}, flags=defaultdict(str, (flags or {}).get(cpu, {})))
        for cpu, code in codes.items()
    }
    return {profile.name: leader.name for profile, leader in shared_runs.leaders(list(probes), probes, [STUB]).items()}


def test_a_run_serves_only_cpus_that_have_all_its_extensions():
    found = leaders({"rv64gc_zba_zbb": "a", "rv64gc_zba": "a", "rv64gc_zbs": "a"})
    assert found == {"rv64gc_zba_zbb": "rv64gc_zba", "rv64gc_zba": "rv64gc_zba", "rv64gc_zbs": "rv64gc_zbs"}


def test_other_code_flags_or_vector_settings_need_their_own_run():
    settings = ["vlen=256", "tail_fill=ones", "mask_fill=ones", "half_vl=on", "misaligned_vector=trap"]
    codes = {"rv64gcv": "a", "rv64gcv_zba": "b", "rv64gcv_zbb": "a", **{f"rv64gcv,{s}": "a" for s in settings}}
    found = leaders(codes, {"rv64gcv_zbb": {"UseCRC32Intrinsics": "false"}})
    assert found == {cpu: cpu for cpu in codes}


def test_a_scalar_closure_does_not_see_the_vector_unit_and_none_sees_detection():
    def led_by(word, cpus):
        found = Probe({STUB: ""}, flags=defaultdict(str), demands={STUB: (Demand(0, word),)})
        probes = {CATALOG.cpu(cpu): replace(found, closures={STUB: Closure((), key)}) for cpu, key in cpus.items()}
        return [cpu.name for cpu in shared_runs.leaders(list(probes), probes, [STUB], by_closure=True).values()]

    add, vadd = 0x00B50533, 0x022180D7
    trapping, long = "rv64gcv,misaligned_scalar=trap", "rv64gcv,vlen=256"
    cpus = {"rv64gcv": "a", long: "a", trapping: "a", "rv64gcv,detect=on": "a", "rv64gcv_zba": "b"}
    assert led_by(add, cpus) == ["rv64gcv", "rv64gcv", trapping, "rv64gcv", "rv64gcv_zba"]
    assert led_by(vadd, cpus) == ["rv64gcv", long, trapping, "rv64gcv", "rv64gcv_zba"]


def test_what_profiles_share():
    core = CATALOG.matrix("core").profiles
    names = {p.name for p in core if p.has_vector and "zvbc" not in p.extensions}
    assert TraitIndex(core).shared_by(names) == "all with V and without Zvbc"
    assert TraitIndex(core).shared_by({"rv64gc_zba", "rv64gcv"}) == "rv64gcv and rv64gc_zba"


def test_code_that_differs_only_under_the_other_object_headers_needs_its_own_run():
    code = StubCode(STUB, 0, b"")
    others = {"rv64gc": "a", "rv64gc_zba": "a", "rv64gc_zbb": "b"}
    probes = {CATALOG.cpu(cpu): Probe({STUB: "same"}, {STUB: code}, defaultdict(str)) for cpu in others}
    found = shared_runs.leaders(
        list(probes), probes, [STUB], with_other_headers=lambda cpu: Probe({STUB: others[cpu.name]})
    )
    assert [cpu.name for cpu in found.values()] == ["rv64gc", "rv64gc", "rv64gc_zbb"]
