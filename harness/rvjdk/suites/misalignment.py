"""The verdicts on misaligned accesses in a run of any suite: those that the strict QEMU saw, or that a CPU trapped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.intrinsics import registry
from rvjdk.jvm import misaligned
from rvjdk.jvm.misaligned import Site
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import isolation
from rvjdk.suites.context import Context

_MOST_SITES_SHOWN = 12


def with_misaligned(context: Context, profile: Profile, results: Sequence[Result], folder: Path) -> list[Result]:
    """QEMU carried each access out, so that one run finds them all. On the CPU, the first would end the JVM."""
    by_routine: dict[str, list[Site]] = {}
    for site in misaligned.below(folder, but=folder / isolation.FOLDER):
        by_routine.setdefault(site.routine, []).append(site)
    faults = [fault for routine, sites in by_routine.items() for fault in _faults(context, profile, routine, sites)]
    # They stand in for passes, which were all that said how the test was shortened.
    shortened = next((result.shortened for result in results if result.shortened), ())
    faults = [replace(fault, shortened=shortened) for fault in faults]
    return [*(r for r in results if r.verdict != Verdict.PASS or r.routine not in by_routine), *faults]


def with_known_trap(context: Context, profile: Profile, result: Result) -> Result:
    """A board does not carry a trapped access out, so the test ends there, also where the defect is a known one."""
    if result.kind != Kind.MISALIGNED or result.verdict != Verdict.FAIL or result.routine not in registry.stubs():
        return result
    known = _known_sites(context, profile, str(result.routine))
    defects = {known.get(site) for site in result.sites}
    if len(defects) != 1 or None in defects:
        return result
    gap = "this CPU traps its misaligned access, which kept the test from its end"
    return replace(result, verdict=Verdict.KNOWN, defect=defects.pop(), gap=gap)


def _faults(context: Context, profile: Profile, routine: str, sites: list[Site]) -> Iterator[Result]:
    is_stub = routine in registry.stubs()
    defects = _known_sites(context, profile, routine) if is_stub else {}
    for defect in dict.fromkeys(defects.get(site.instruction) for site in sites):
        own = [site for site in sites if defects.get(site.instruction) == defect]
        symptom = f"misaligned {own[0].instruction.split()[1]}" + ("" if is_stub else f" in {routine}")
        lines = [f"{ui.counted(len(own), 'misaligned instruction')} in {routine}"]
        lines += [f"{site.instruction} touches address {site.address:#x}" for site in own[:_MOST_SITES_SHOWN]]
        if own[_MOST_SITES_SHOWN:]:
            lines.append("misaligned.json among the logs has the others")
        verdict = Verdict.KNOWN if defect else Verdict.FAIL
        yield Result(
            routine if is_stub else None, verdict, Kind.MISALIGNED, "\n".join(lines), defect=defect, symptom=symptom
        )


def _known_sites(context: Context, profile: Profile, stub: str) -> dict[str, str | None]:
    """The instructions at which direct calls find a known defect, if they find no other fault."""
    results = context.direct_calls(profile, stub) if context.direct_calls and registry.stubs()[stub].defects else []
    if any(result.is_bad for result in results):
        return {}
    return {site: result.defect for result in results if result.kind == Kind.MISALIGNED for site in result.sites}
