"""The CPUs that `auto` adds for the largest code and for instructions outside their guard."""

import pytest

from rvjdk.check.auto import extremes
from rvjdk.check.auto.answers import Variant
from rvjdk.check.auto.survey import Survey
from rvjdk.jvm.buffers import Room
from rvjdk.jvm.probe import Probe
from rvjdk.results import Result, Verdict
from rvjdk.riscv.demands import Demand
from surveys import SPACE

SH1ADD, C_ADDI = 0x20B52533, 0x0505


def found_with(size=1000, words=lambda cpu: ()):
    def probe(cpu):
        has = cpu.extensions.__contains__
        used = 500 + 200 * has("zvkned") + 40 * (has("zvkg") and has("zvbb")) + 9 * (cpu.vlen == 512)
        used += 30 * (not has("zba") and not has("zbb")) + 7 * (cpu.misaligned_scalar != "fast") + 100 * (not has("c"))
        rooms = {"compiler": Room(size, size - used), "final": Room(900, 800 if cpu.has_vector else 700)}
        failure = Result(None, Verdict.FAIL) if used > size else None
        return Probe(failure=failure, rooms=rooms, demands={"stub": tuple(Demand(0, word) for word in words(cpu))})

    def ask(profiles):
        probes.update({cpu: probe(cpu) for cpu in profiles})
        return {cpu: {"stub": Variant(str([*words(cpu), "zbs" in cpu.extensions]))} for cpu in profiles}

    probes = {}
    return extremes.find_extremes(Survey(SPACE, ["stub"], ask), ["stub"], ask, probes)


@pytest.mark.parametrize("size", [1000, 885, 850])
def test_the_cpu_with_the_largest_code_is_found_and_started(size):
    found = found_with(size)
    (cpu,) = found.to_start
    assert cpu.spec == "rv64gv_zvbb_zvkg_zvkned_zvknhb_zvkt,vlen=512,misaligned_scalar=trap"
    assert found.rooms["compiler"] == Room(size, size - 886, cpu.spec)
    assert (found.rooms["final"].free, found.unguarded) == (700, {})


@pytest.mark.parametrize("word", [SH1ADD, C_ADDI])
def test_the_poorest_cpu_that_shows_a_weak_guard_is_added(word):
    found = found_with(words=lambda cpu: [word] if "zbs" in cpu.extensions else [])
    assert {cpu.isa: stubs for cpu, stubs in found.unguarded.items()} == {"rv64g_zbs": ["stub"]}
