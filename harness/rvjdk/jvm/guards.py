"""The verdict on a stub with an instruction that its CPU cannot run, whether a call reaches it or not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rvjdk.base import ui
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import demands, disassembly
from rvjdk.riscv.demands import Demand, Memory
from rvjdk.riscv.profiles import Profile


def find_unguarded(probe: Probe, stub: str, profile: Profile) -> dict[str, Demand]:
    """By the reason why the CPU refuses them."""
    reasons = ((demands.why_unmet(demand, profile), demand) for demand in probe.demands.get(stub, ()))
    return {reason: demand for reason, demand in reversed(list(reasons)) if reason}


def with_unguarded(results: Sequence[Result], probe: Probe, stubs: Sequence[str], profile: Profile) -> list[Result]:
    """Each such stub fails. If a call has trapped in it, that finding stands alone, since it has a case."""
    trapped = {result.routine for result in results if result.kind == Kind.ILLEGAL_INSTRUCTION}
    faults = {stub: fault for stub in stubs if stub not in trapped for fault in _faults(probe, stub, profile)}
    kept = [result for result in results if result.verdict != Verdict.PASS or result.routine not in faults]
    for result in (result for result in results if result.routine in faults):
        stub = str(result.routine)
        faults[stub] = replace(faults[stub], coverage=result.coverage, logs=result.logs, test=result.test)
    return [*kept, *faults.values()]


def with_unguarded_inlined(
    results: Sequence[Result], compiled: Mapping[str, StubCode], profile: Profile
) -> list[Result]:
    """For C2's code, which no probe has. What it calls is the runtime's, or a stub that is checked by itself."""
    needs = {name: demands.find_demands(own.code, own.address, own.entry, Memory()) for name, own in compiled.items()}
    return with_unguarded(results, Probe(stubs=dict(compiled), demands=needs), list(compiled), profile)


def _faults(probe: Probe, stub: str, profile: Profile) -> Iterator[Result]:
    found = sorted(find_unguarded(probe, stub, profile).items(), key=lambda item: item[1].offset)
    if not found:
        return
    code, lines, sites = probe.stubs[stub], [], []
    for reason, demand in found:
        site, where = f"{demand.offset:+#x} {disassembly.of_word(demand.word)}", ", in code that it calls"
        if 0 <= demand.offset < len(code.code):
            where = ""
        others = f" (and {ui.counted(demand.count - 1, 'more instruction')})" if demand.count > 1 else ""
        lines.append(f"{site}{where}: {reason}{others}")
        sites.append(site)
    lines.append("read from the code that the JDK generates for this CPU, so a guard in its generator is too weak")
    detail = "\n".join(lines)
    yield Result(stub, Verdict.FAIL, Kind.ILLEGAL_INSTRUCTION, detail, symptom=found[0][0], sites=tuple(sites))
