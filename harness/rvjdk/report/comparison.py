"""What changed between two runs: what broke, what was fixed, and which stubs' code differs."""

from dataclasses import dataclass

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.report import disclosure, grid
from rvjdk.report.markdown import escaped
from rvjdk.report.model import Report
from rvjdk.report.paths import short_path
from rvjdk.results import Kind, Verdict

# Profiles are matched by what they are, since two runs may name one CPU differently.
_Place = tuple[str, str, str]
_SECTIONS = ("Broke", "Not judged, for a harness error", "Fixed", "New", "Code changed")
_BROKE, _UNJUDGED, _FIXED, _NEW, _CHANGED = _SECTIONS


@dataclass(frozen=True)
class Comparison:
    text: str
    exit_status: int


def compare(old: Report, new: Report, *, discloses: bool = False) -> Comparison:
    before, after = _states(old), _states(new)
    names = {cpu.spec: name for name, cpu in new.profiles.items()}
    common = {place[:2] for place in before} & {place[:2] for place in after}
    risks = set() if discloses else _risks(old, new)
    changes: dict[tuple[str, str], set[str]] = {}
    for place in filter(lambda place: place[:2] in common, before | after):
        spec, suite, stub = place
        was, now = before.get(place, set()), after.get(place, set())
        if section := _section(was, now):
            shown = [{disclosure.WITHHELD if (stub, s) in risks else s for s in states} for states in (was, now)]
            where = changes.setdefault(
                (section, f"{stub} in {suite}: {_words(shown[0])}, now {_words(shown[1])}"), set()
            )
            # The CPUs on which a defect showed are a part of its trigger.
            if disclosure.WITHHELD not in shown[0] or section == _BROKE:
                where.add(names[spec])
    old_code = {cpu.spec: cpu.code for cpu in old.profiles.values()}
    for name, cpu in new.profiles.items():
        for stub, key in cpu.code.items():
            first, second = old.code.get(old_code.get(cpu.spec, {}).get(stub, "")), new.code.get(key)
            if first and second and first.shape != second.shape:
                line = f"{stub}: {len(first.listing):,} instructions, now {len(second.listing):,}"
                changes.setdefault((_CHANGED, line), set()).add(name)
    blocks = ["### rvjdk: " + escaped(f"{_title(old)} against {_title(new)}")]
    for section in _SECTIONS:
        lines = [line + _where(new, on) for (own, line), on in sorted(changes.items()) if own == section]
        if lines:
            blocks += [f"**{section}**", "\n".join(f"- {escaped(line)}" for line in lines)]
    if any(disclosure.WITHHELD in line for _, line in changes):
        blocks.append(disclosure.WHY)
    if not changes:
        blocks.append("No verdict and no stub's code changed." if common else "Nothing can be compared.")
    if lone := len(before.keys() ^ after.keys()):
        blocks.append(f"{ui.counted(lone, 'verdict')} (a stub in a suite on a profile) stand in only one of the runs.")
    status = 0
    if doubt := _doubt(new):
        blocks.append(f"The new run {doubt}, so something may have broken unseen.")
        status = HarnessError.exit_status
    if any(section == _BROKE for section, _ in changes):
        status = 1
    return Comparison("\n\n".join(blocks) + "\n", status)


def _doubt(report: Report) -> str | None:
    if any(result.verdict == Verdict.ERROR for result in report.results):
        return "has harness errors"
    return None if report.is_complete else "is unfinished"


def _risks(old: Report, new: Report) -> set[tuple[str, str]]:
    """The stubs and states of the security-relevant faults that the old run has, or that any released JDK has."""
    results = [*old.results, *(result for result in new.results if result.defect)]
    return {(r.routine or grid.NO_STUB, str(r.defect or r.kind)) for r in results if disclosure.is_security_relevant(r)}


def _states(report: Report) -> dict[_Place, set[str]]:
    """A known defect is the same fault with and without --strict."""
    states: dict[_Place, set[str]] = {}
    for result in report.results:
        if cpu := report.profiles.get(result.profile):
            state = result.defect or result.kind or result.verdict
            if state == Kind.MISSING:
                state = Verdict.ABSENT
            states.setdefault((cpu.spec, result.suite, result.routine or grid.NO_STUB), set()).add(str(state))
    return states


def _faults(states: set[str]) -> set[str]:
    return states - {Verdict.PASS, Verdict.ABSENT, Verdict.ERROR}


def _section(was: set[str], now: set[str]) -> str | None:
    if _faults(now) - _faults(was):
        return _BROKE
    if Verdict.ERROR in now:
        return _UNJUDGED
    if now == {Verdict.ABSENT} and was - {Verdict.ABSENT, Verdict.ERROR}:
        return _BROKE
    if now and _faults(was) - _faults(now):
        return _FIXED
    return _NEW if was == {Verdict.ABSENT} and Verdict.PASS in now else None


def _words(states: set[str]) -> str:
    return " and ".join(sorted(_faults(states)) or sorted(states)) or "no verdict"


def _where(report: Report, names: set[str]) -> str:
    if not names:
        return ""
    shared = report.traits.shared_by(names)
    return (
        f", on {len(names):,} of {len(report.profiles):,} profiles ({shared})" if len(names) > 1 else f", on {shared}"
    )


def _title(report: Report) -> str:
    return f"{short_path(report.out)} (JDK {report.environment['jdk']['version']})"
