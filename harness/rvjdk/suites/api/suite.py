"""Runs the api suite on one profile, and turns what each tier showed into results."""

import functools
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import cache, ui
from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit import mistakes, selection
from rvjdk.jvm import guestcode, headers
from rvjdk.results import FailingCases, Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, gaps, known
from rvjdk.suites.api import cases, execution, history, ungenerated
from rvjdk.suites.api.execution import TIERS, TierRun
from rvjdk.suites.api.judge import Mismatch
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait


class ApiSuite:
    name: ClassVar[str] = "api"
    sharing: ClassVar[Sharing] = Sharing.NOTHING
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.JUDGES_RESULTS | Trait.CALLS_FROM_JAVA
    cost: ClassVar[int] = 15

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        guestcode.classes()
        own = tuple(stub for stub in stubs if not registry.is_library(stub))
        return [SuiteTest(mode, mode, own, own) for mode in headers.modes(context.target) if own]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started = time.monotonic()
        present = context.present(run.profile, run.stubs)
        # Whether C2 calls a stub that is not there does not depend on the object headers.
        is_first_mode = run.test == next(iter(headers.modes(context.target)))
        absent = ungenerated.to_try(context, run.profile, run.stubs) if is_first_mode else []
        flags = headers.flags(context.target, run.test)
        tiers = execution.execute(context, run.profile, [*present, *absent], flags, folder)
        history.add_mismatches(context, run.profile, tiers, flags, folder)
        seconds = (time.monotonic() - started) / max(len(tiers), 1)
        judge = _Judge(context, run, folder)
        doubted = {tier.stub for tier in tiers if tier.mismatches and _is_plain_java(tier)}
        judged = [
            (tier, result)
            for tier in tiers
            if tier.stub not in doubted or tier.tier == TIERS[0] or tier.death
            for result in (judge.results(tier) if tier.stub in present else ungenerated.judge(context, tier, tiers))
        ]
        failed = {tier.stub for tier, result in judged if result.is_bad}
        ran = {stub: _stubs_run(stub, [*tiers, *judge.controls], stub in failed) for stub in [*present, *absent]}
        return [
            replace(result, test=f"{run.test}#{tier.tier}", seconds=seconds, stubs_run=ran[tier.stub])
            for tier, result in judged
        ]


def _stubs_run(stub: str, tiers: Iterable[TierRun], has_failed: bool) -> tuple[str, ...]:
    """A failure may also come of what an earlier stub has left in the JVM."""
    sets = [tier.touched_so_far if has_failed else tier.touched for tier in tiers if tier.stub == stub]
    return tuple(sorted(set[str]().union(*sets)))


def _is_plain_java(tier: TierRun) -> bool:
    """With no stub and no compiler involved, a mismatch may as well be the case's fault."""
    return not tier.entered and tier.tier == TIERS[0]


def _never_reached(stub: Stub) -> Result:
    """Nothing tells a caller that misses the intrinsic from a C2 that does not use the stub."""
    member = "java" if stub.java else "callers"
    problem = (
        f"the stub exists, but C2's code for `{member}` never called it. Call the intrinsic's own Java method, or "
        "list the method that does in `callers`. If you have, C2 does not use the stub: try `rvjdk debug --inline`"
    )
    mistake = mistakes.in_member(stub, member, problem)
    return Result(stub.name, Verdict.ERROR, detail=str(mistake), symptom=mistakes.SYMPTOM)


class _Judge:
    def __init__(self, context: Context, run: Run, folder: Path) -> None:
        self._context, self._run, self._folder = context, run, folder
        self._control = functools.cache(self._run_again)
        self.controls: list[TierRun] = []

    def results(self, tier: TierRun) -> list[Result]:
        groups: dict[tuple[Kind, str | None], dict[int, Mismatch]] = {}
        for number, mismatch in tier.mismatches.items():
            groups.setdefault((mismatch.kind, self._defect(tier, mismatch)), {})[number] = mismatch
        results = [self._fault(tier, mismatches, defect) for (_, defect), mismatches in groups.items()]
        if tier.death:
            return [*results, self._death(tier, tier.death)]
        if results:
            return [replace(result, gap=self._missed_entries(tier)) for result in results]
        if tier.stub in tier.entered and tier.in_tier:
            detail = ui.counted(tier.made or 0, "case")
            if tier.has_smaller_offsets:
                detail += "; with this JVM's heap, offsets into arrays end at 16 MiB"
            return [Result(tier.stub, Verdict.PASS, detail=detail, gap=self._gap(tier))]
        # C2 must use every stub; the lower tiers may leave it to Java.
        if tier.tier != TIERS[-1]:
            return []
        if tier.in_tier and mistakes.is_users(stub := registry.stubs()[tier.stub]):
            return [_never_reached(stub)]
        reason = "its callers did not call it" if tier.in_tier else "the JVM did not compile its callers"
        return [Result(tier.stub, Verdict.FAIL, Kind.NOT_EXECUTED, f"the stub exists and never ran in C2: {reason}")]

    def _gap(self, tier: TierRun) -> str:
        context, stub = self._context, registry.stubs()[tier.stub]
        if tier.missed_entries or context.replay is not None or not mistakes.is_users(stub):
            return self._missed_entries(tier)
        # The lower tiers get only the shortest cases.
        recipes = selection.for_java(stub, context.seed) if stub.java and tier.tier == TIERS[-1] else []
        code = context.probe(self._run.profile).stubs.get(tier.stub) if recipes else None
        return gaps.find_gap_in_sample(stub, context.seed, code, tier.executed, [recipe.length for recipe in recipes])

    def _missed_entries(self, tier: TierRun) -> str:
        """One case alone may not load the classes that the other entries need."""
        entries = tier.missed_entries if tier.in_tier and self._context.replay is None else []
        return "\n".join(f"{entry} is an intrinsic in {tier.tier}, and no caller had it inlined" for entry in entries)

    def _death(self, tier: TierRun, death: Result) -> Result:
        """It fails the cases that it kept from running too, so that a JDK which gets further fails no new one."""
        death = replace(death, routine=death.routine or tier.stub)
        if death.verdict != Verdict.FAIL:
            return death
        lost = range(tier.last_case, len(cases.chosen(self._context, tier.stub)))
        return replace(death, failing_cases=self._failing_cases(tier.stub, {death.symptom: lost}))

    def _fault(self, tier: TierRun, mismatches: dict[int, Mismatch], defect: str | None) -> Result:
        first, context = mismatches[min(mismatches)], self._context
        lines = [
            f"{first.symptom}, in {ui.counted(len(mismatches), 'case')}",
            f"smallest case: {first.case.label}",
            first.detail,
        ]
        detail = "\n".join(filter(None, lines))
        if _is_plain_java(tier):
            return Result(tier.stub, Verdict.ERROR, detail=f"plain Java disagrees with the host: {detail}")
        failure = f"{first.kind}: {first.symptom}"
        file = casefile.save(context.out, context.origin(self._run.profile), tier.stub, first.case, failure)
        verdict = Verdict.KNOWN if defect else Verdict.FAIL
        result = Result(tier.stub, verdict, first.kind, detail, defect=defect, case=str(file), symptom=first.symptom)
        numbers: dict[str, list[int]] = {}
        for number, mismatch in mismatches.items():
            numbers.setdefault(mismatch.symptom, []).append(number)
        return replace(result, failing_cases=self._failing_cases(tier.stub, numbers))

    def _failing_cases(self, stub: str, numbers: Mapping[str, Iterable[int]]) -> FailingCases:
        return FailingCases.numbered(cache.key_of_files([cases.file_of(self._context, stub, self._folder)]), numbers)

    def _defect(self, tier: TierRun, mismatch: Mismatch) -> str | None:
        def control(profile: Profile, flags: list[str]) -> bool:
            again = self._control(profile, tier.stub)
            has_finished = len(again) == len(TIERS) and not any(other.death for other in again)
            same = [other for other in again if other.tier == tier.tier and tier.stub in other.entered]
            symptoms = {found.symptom for other in same for found in other.mismatches.values()}
            return has_finished and bool(same) and mismatch.symptom not in symptoms

        if tier.stub not in tier.entered:
            return None
        seen = known.Sighting(
            "api", self._run.profile, tier.stub, mismatch.kind, mismatch.symptom, mismatch.case.length
        )
        return known.defect_behind(self._context, seen, control)

    def _run_again(self, profile: Profile, stub: str) -> list[TierRun]:
        folder = self._folder / f"control-{stub}-{self._control.cache_info().currsize + 1}"
        flags = headers.flags(self._context.target, self._run.test)
        # The control itself shows whether a JVM gets through its start on that CPU.
        found = self._context.early_probe(profile)
        tiers = execution.execute(replace(self._context, probes={profile: found}), profile, [stub], flags, folder)
        self.controls += tiers
        return tiers
