"""Runs the api suite on one profile, and turns what each tier showed into results."""

import re
import time
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.check.plan import Plan, Run
from rvjdk.intrinsics.defects import Defect
from rvjdk.jvm.target import Target, known_flags
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites import casefile
from rvjdk.suites.api import execution
from rvjdk.suites.api.execution import Mismatch, TierOutcome
from rvjdk.suites.stubs import suite as stubs_suite

_COMPACT = "UseCompactObjectHeaders"
_HEADER_FLAGS = {"standard-headers": f"-XX:-{_COMPACT}", "compact-headers": f"-XX:+{_COMPACT}"}


def header_modes(target: Target) -> list[str]:
    return list(_HEADER_FLAGS)[: 2 if _COMPACT in known_flags(target) else 1]


def _flags(plan: Plan, run: Run) -> list[str]:
    return [_HEADER_FLAGS[run.test]] if _COMPACT in known_flags(plan.target) else []


def perform(plan: Plan, run: Run, folder: Path) -> list[Result]:
    started = time.monotonic()
    existing = [stub for stub in run.stubs if stub in plan.probe(run.profile).variants]
    outcomes = execution.execute(plan, run.profile, existing, _flags(plan, run), folder)
    seconds = (time.monotonic() - started) / max(len(outcomes), 1)
    explainer = _Explainer(plan, run, folder)
    doubted = {outcome.stub for outcome in outcomes if outcome.mismatches and _is_plain_java(outcome)}
    results = [
        replace(result, test=f"{run.test}#{outcome.tier}", seconds=seconds)
        for outcome in outcomes
        if outcome.stub not in doubted or outcome.tier == execution.TIERS[0]
        for result in _results(plan, run, outcome, explainer)
    ]
    return results + [Result(stub, Verdict.ABSENT) for stub in run.stubs if stub not in existing]


class _Explainer:
    """A mismatch is known only if direct calls find that defect on this profile and it looks the same here."""

    def __init__(self, plan: Plan, run: Run, folder: Path) -> None:
        self._plan, self._run, self._folder = plan, run, folder
        self._found: dict[str, list[Defect]] = {}
        self._controls: dict[tuple[str, str], set[tuple[str, str]]] = {}

    def defect(self, outcome: TierOutcome, mismatch: Mismatch) -> str | None:
        stub, profile = outcome.stub, self._run.profile
        if stub not in self._found:
            self._found[stub] = stubs_suite.explaining_defects(self._plan, profile, stub)
        for defect in self._found[stub]:
            fits = re.fullmatch(defect.api_symptom, mismatch.symptom) and mismatch.case.length >= defect.shortest_on(
                profile
            )
            if fits and (outcome.tier, mismatch.symptom) not in self._on_control(defect, stub):
                return defect.name
        return None

    def _on_control(self, defect: Defect, stub: str) -> set[tuple[str, str]]:
        """The tiers and symptoms that remain on the profile on which the defect must vanish."""
        if (control := defect.control(self._run.profile)) is None:
            return set()
        if (defect.name, stub) not in self._controls:
            folder = self._folder / f"control-{defect.name}"
            outcomes = execution.execute(self._plan, control, [stub], _flags(self._plan, self._run), folder)
            self._controls[defect.name, stub] = {(o.tier, m.symptom) for o in outcomes for m in o.mismatches}
        return self._controls[defect.name, stub]


def _is_plain_java(outcome: TierOutcome) -> bool:
    """With no stub and no compiler involved, a mismatch may as well be the case's fault."""
    return not outcome.entered and outcome.tier == execution.TIERS[0]


def _results(plan: Plan, run: Run, outcome: TierOutcome, explainer: _Explainer) -> list[Result]:
    stub, ran = outcome.stub, outcome.stub in outcome.entered
    groups: dict[tuple[Kind, str | None], list[Mismatch]] = {}
    for mismatch in outcome.mismatches:
        groups.setdefault((mismatch.kind, explainer.defect(outcome, mismatch) if ran else None), []).append(mismatch)
    results = []
    for (kind, defect), (first, *others) in groups.items():
        lines = [
            f"{first.symptom} in {len(others) + 1} of the cases",
            f"smallest case: {first.case.label}",
            first.detail,
        ]
        detail = "\n".join(filter(None, lines))
        if _is_plain_java(outcome):
            results.append(Result(stub, Verdict.ERROR, detail=f"plain Java disagrees with the host: {detail}"))
            continue
        file = casefile.save(plan, run.profile, stub, first.case, f"{kind}: {first.symptom}")
        results.append(
            Result(stub, Verdict.KNOWN if defect else Verdict.FAIL, kind, detail, defect=defect, case=str(file))
        )
    if outcome.death:
        return [*results, replace(outcome.death, routine=outcome.death.routine or stub)]
    if results:
        return results
    if ran and outcome.in_tier:
        return [Result(stub, Verdict.PASS, detail=ui.counted(outcome.made or 0, "case"))]
    # C2 must use every stub; the lower tiers may leave it to Java.
    if outcome.tier == execution.TIERS[-1]:
        reason = "its callers did not call it" if outcome.in_tier else "the JVM did not compile its callers"
        return [Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, f"the stub exists and never ran in C2: {reason}")]
    return []
