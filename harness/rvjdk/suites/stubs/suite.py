"""Runs the stubs suite on one profile, and turns its faults into results."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from rvjdk.base import cache, ui
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import mistakes, validation
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.jvm import guards, headers
from rvjdk.results import FailingCases, Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, gaps, known
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait
from rvjdk.suites.stubs import aimed, audit, batch, casejson, execution, history, judge, layouts, rounding, shrink
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup
from rvjdk.suites.stubs.large import verdicts as long_calls
from rvjdk.suites.stubs.tables import search as tables

_MOST_SYMPTOMS_SHOWN, _MOST_SITES_SHOWN = 4, 6
_Causes = dict[tuple[Kind, str | None], list[FaultGroup]]
"""A stub's faults by their kind and their known defect, each list with its shortest case first."""


class StubsSuite:
    name: ClassVar[str] = casejson.FORM.suite
    sharing: ClassVar[Sharing] = Sharing.EACH_STUB
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.JUDGES_RESULTS | Trait.CALLS_DIRECTLY | Trait.NEEDS_ONLY_CLOSURES
    cost: ClassVar[int] = 8

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        library = tuple(filter(registry.is_library, stubs))
        others = tuple(stub for stub in stubs if stub not in library)
        modes = ["library"] if headers.are_chosen(context.target) else headers.modes(context.target)
        tests = [SuiteTest("", "", others, others), *(SuiteTest(mode, mode, library, library) for mode in modes)]
        return [test for test in tests if test.stubs]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started, profile, context = time.monotonic(), run.profile, context.with_library(run.stubs)
        context.probe(profile)
        # A case file keeps these flags.
        jvm_args = (*context.target.jvm_args, *headers.flags(context.target, run.test))
        context = replace(context, target=replace(context.target, jvm_args=jvm_args))
        if isinstance(context.replay, LargeCase):
            return long_calls.replay(context, profile, context.present(profile, run.stubs), context.replay, folder)
        work = [_batch(context, stub, folder) for stub in context.present(profile, run.stubs)]
        work = [tables.watched(context, profile, one) for one in work]
        if other := layouts.other_context(context, profile):
            work = [replace(one, tries_other_layout=one.has_movable_arrays) for one in work]
        plain = execution.execute_on_idle_cores(context, profile, work, folder)
        again = layouts.run_again(context, other, profile, plain, folder / "other-headers") if other else []
        aimed.extend_both(context, other, profile, plain, again, folder / "aimed")
        for own in plain:
            tables.extend(context, profile, own, folder / "tables")
        results = []
        for own, found in _examined(context, profile, plain, folder):
            coverage = _coverage(context, profile, own)
            verdicts = long_calls.add_to(_verdicts(context, profile, own, found), context, profile, own, folder)
            results += [replace(result, coverage=coverage) for result in verdicts]
        if other:
            results = _with_other_layout(other, profile, results, again, folder / "other-headers")
        compiled = {own.batch.name: own.code for own in plain if own.code and isinstance(own.batch.stub, Inlined)}
        results = guards.with_unguarded_inlined(results, compiled if context.replay is None else {}, profile)
        for file in folder.rglob(f"*{batch.SUFFIX}"):
            file.unlink()
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


def _batch(context: Context, stub: str, folder: Path) -> batch.Batch:
    if isinstance(context.replay, Case):
        return batch.for_replay(registry.stubs()[stub], context.replay, folder)
    return batch.standard(stub, context.seed)


def _examined(
    context: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path
) -> list[tuple[BatchRun, _Causes]]:
    """Each run with its faults, shrunk and confirmed."""
    shrink.shrink(context, profile, runs, folder)
    causes = [(own, _causes(context, profile, own, folder)) for own in runs]
    # A known defect has been seen to need no earlier call.
    new = [(own, groups[0]) for own, found in causes for (_, defect), groups in found.items() if not defect]
    history.confirm(context, profile, new, folder)
    return causes


def _with_other_layout(
    other: Context, profile: Profile, results: list[Result], again: Sequence[BatchRun], folder: Path
) -> list[Result]:
    """What the second runs found takes the place of a pass, with the coverage and the gaps that this had."""
    remark = f"only with {other.target.jvm_args[-1]}"
    for run, causes in _examined(other, profile, again, folder):
        found = [_fault(other, profile, run, groups, defect) for (_, defect), groups in causes.items()]
        earlier = [result for result in results if result.routine == run.batch.name]
        if (gap := run.gap or run.audit_gap) and not any(result.is_bad for result in (*earlier, *found)):
            found.append(Result(run.batch.name, Verdict.ERROR, detail=gap))
        if not found:
            continue
        first = earlier[0]
        results = [result for result in results if result is not first or first.verdict != Verdict.PASS]
        results += [_in_place_of(first, replace(result, detail=f"{result.detail}\n{remark}")) for result in found]
    return results


def _in_place_of(first: Result, result: Result) -> Result:
    return replace(result, coverage=first.coverage, gap=result.gap or first.gap, reach=first.reach)


def _causes(context: Context, profile: Profile, run: BatchRun, folder: Path) -> _Causes:
    causes: _Causes = {}
    for group in sorted(run.faults.values(), key=lambda group: group.case.length):
        causes.setdefault((group.fault.kind, _defect(context, profile, run, group, folder)), []).append(group)
    return causes


def _verdicts(context: Context, profile: Profile, run: BatchRun, causes: _Causes) -> list[Result]:
    results = [_fault(context, profile, run, groups, defect) for (_, defect), groups in causes.items()]
    if any(result.is_bad for result in results):
        # Two JDKs that both stop here may differ in the cases that never ran.
        return [replace(result, gap=run.gap if run.done < run.batch.count else "") for result in results]
    # A known defect must not hide that the rest went unchecked.
    if gap := run.gap or run.audit_trouble:
        return [*results, Result(run.batch.name, Verdict.ERROR, detail=gap)]
    stub, detail, reach = run.batch.stub, ui.counted(run.batch.count, "case"), None
    if run.aimed:
        detail += f", and {run.aimed:,} aimed at code which those did not reach"
    detail += run.table_remark
    if isinstance(stub, Inlined):
        detail += f", through {ui.counted(len(run.executed), 'instruction')} of C2's code"
    elif context.replay is None:
        gap, coverage = gaps.find_gap(stub, context.seed), aimed.coverage_of(run, profile)
        reach = coverage.reach(StubsSuite.name) if coverage else None
        if run.other_variant and (reason := run.other_variant.reach(StubsSuite.name).reason):
            gap += f"\nwith the other layout of object headers, {reason}"
    gap = "\n".join(filter(None, [*gap.splitlines(), run.audit_gap, run.table_gap]))
    results = results or [Result(stub.name, Verdict.PASS, detail=detail)]
    return [replace(result, gap=gap).with_reach(reach) for result in results]


def _fault(context: Context, profile: Profile, run: BatchRun, groups: list[FaultGroup], defect: str | None) -> Result:
    stub, fault, case = run.batch.name, groups[0].fault, groups[0].case
    if fault.kind == Kind.WRONG_RESULT and mistakes.is_users(run.batch.stub):
        validation.require_right_model(run.batch.stub, case)
    counts = [f"{g.fault.symptom}, in {ui.counted(g.count, 'case')}" for g in groups[:_MOST_SYMPTOMS_SHOWN]]
    lines = ["; ".join(counts), f"smallest case: {case.label}", fault.detail, history.remark(groups[0])]
    if fault.kind == Kind.WRONG_RESULT and run.code:
        lines += rounding.find_unset_modes(run.code)
    sites = tuple(dict.fromkeys(site for group in groups for site in group.sites))
    if others := [site for site in sites if site not in fault.detail]:
        lines.append(f"also at {ui.listed(others, _MOST_SITES_SHOWN)}")
    if run.done < run.batch.count:
        lines.append(f"gave up after {run.done:,} of {run.batch.count:,} cases")
    file = _save_case(context, profile, stub, groups[0])
    verdict, detail = Verdict.KNOWN if defect else Verdict.FAIL, "\n".join(filter(None, lines))
    result = Result(stub, verdict, fault.kind, detail, defect=defect, case=file, symptom=fault.symptom, sites=sites)
    ran = tuple(sorted(groups[0].ran)) if fault.kind == Kind.WRONG_RESULT else ()
    return replace(result, failing_cases=failing_cases(context, run, groups), case_ran=ran)


def _save_case(context: Context, profile: Profile, stub: str, group: FaultGroup) -> str | None:
    """Its file, unless replaying it would pass."""
    if not group.is_repeatable:
        return None
    failure = f"{group.fault.kind}: {group.fault.symptom}"
    return str(casefile.save(context.out, context.origin(profile), stub, group.case, failure))


def failing_cases(context: Context, run: BatchRun, groups: Sequence[FaultGroup]) -> FailingCases:
    """The list of cases is the batch's, followed by any other's that a group counts in."""
    among: list[object] = [context.seed, cache.key_of_files([run.batch.file]), run.batch.answers]
    # The strict QEMU sees such a fault in every case, and the audit only in its own.
    if context.target.machine.emulator.is_strict and any(group.fault.kind == Kind.MISALIGNED for group in groups):
        among.append("strict")
    among += sorted({group.among for group in groups} - {0})
    numbers = {}
    for group in groups:
        first = run.batch.count if group.source else 0
        numbers[group.fault.symptom] = [first + number for number in group.numbers]
    return FailingCases.numbered(cache.key_of(among), numbers)


def _defect(context: Context, profile: Profile, run: BatchRun, group: FaultGroup, folder: Path) -> str | None:
    stub, fault = run.batch.name, group.fault

    def control(other: Profile, flags: list[str]) -> bool:
        # The early answer is mostly at hand, since it is the same for every fill.
        found = context.early_probe(other)
        if found.failure:
            raise HarnessError(f"the control run of {stub} did not start: {found.failure.detail}")
        if stub not in found.variants:
            return False
        there = replace(context, probes={other: found})
        is_audited = found.variants[stub] == context.probe(profile).variants[stub]
        work = replace(run.batch, audited=()) if is_audited and fault.kind not in judge.AUDITED_KINDS else run.batch
        again = execution.execute(there, other, [work], folder / f"control-{stub}")[stub]
        return not again.gap and not again.deaths and fault.kind not in again.kinds

    seen = known.Sighting(
        StubsSuite.name, profile, stub, fault.kind, fault.symptom, group.case.length, is_direct=True, is_shrunk=True
    )
    return known.defect_behind(context, seen, control)


def _coverage(context: Context, profile: Profile, run: BatchRun) -> dict[str, Any] | None:
    # C2's code has paths that no legal call takes, and differs from run to run.
    if (code := run.code) is None or isinstance(run.batch.stub, Inlined):
        return None
    reachable = gaps.reachable_offsets(code) | run.executed
    coverage = {
        "code": context.probe(profile).variants[run.batch.name],
        "instructions": len(reachable),
        "unreached": [code.instruction(offset) for offset in sorted(reachable - run.executed - run.also_ran)],
    }
    accesses = {offset for offset in reachable if audit.is_access(code, offset)}
    unseen = [code.instruction(offset) for offset in sorted(accesses - run.audited - (run.also_ran - run.executed))]
    return {**coverage, "audited": len(accesses), "unaudited": unseen}
