"""Runs the stubs suite on one profile, and turns its faults into results."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from rvjdk.base import cache, ui
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import mistakes, validation
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import headers
from rvjdk.results import FailingCases, Kind, Result, Verdict
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, known
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait
from rvjdk.suites.stubs import audit, batch, execution, shrink
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup

_MOST_SYMPTOMS_SHOWN, _MOST_SITES_SHOWN = 4, 6


class StubsSuite:
    name: ClassVar[str] = "stubs"
    sharing: ClassVar[Sharing] = Sharing.EACH_STUB
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.JUDGES_RESULTS | Trait.CALLS_DIRECTLY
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
        work = [_batch(context, stub, folder) for stub in context.present(profile, run.stubs)]
        plain = execution.execute_on_idle_cores(context, profile, work, folder)
        audits = audit.batches(context, profile, plain, folder / "audit")
        audited = shrink.shrink(context, profile, plain, folder, audits)
        audit.add_faults(plain, audited)
        results = []
        for own in plain:
            verdicts = _verdicts(context, profile, own, audit.gap(own, audited.get(own.batch.name)), folder)
            coverage = _coverage(context, profile, own, audited.get(own.batch.name))
            results += [replace(result, coverage=coverage) for result in verdicts]
        for file in folder.rglob(f"*{batch.SUFFIX}"):
            file.unlink()
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


def _batch(context: Context, stub: str, folder: Path) -> batch.Batch:
    if isinstance(context.replay, Case):
        return batch.custom(registry.stubs()[stub], [(None, context.replay)], folder)
    return batch.standard(stub, context.seed)


def _verdicts(context: Context, profile: Profile, run: BatchRun, audit_gap: str, folder: Path) -> list[Result]:
    by_cause: dict[tuple[Kind, str | None], list[FaultGroup]] = {}
    for group in sorted(run.faults.values(), key=lambda group: group.case.length):
        by_cause.setdefault((group.fault.kind, _defect(context, profile, run, group, folder)), []).append(group)
    results = [_fault(context, profile, run, groups, defect) for (_, defect), groups in by_cause.items()]
    # A known defect must not hide that the rest went unchecked.
    if (gap := run.gap or audit_gap) and not any(result.is_bad for result in results):
        return [*results, Result(run.batch.name, Verdict.ERROR, detail=gap)]
    detail = ui.counted(run.batch.count, "case")
    if isinstance(run.batch.stub, Inlined):
        detail += f", through {ui.counted(len(run.executed), 'instruction')} of C2's code"
    return results or [Result(run.batch.name, Verdict.PASS, detail=detail)]


def _fault(context: Context, profile: Profile, run: BatchRun, groups: list[FaultGroup], defect: str | None) -> Result:
    stub, fault, case = run.batch.name, groups[0].fault, groups[0].case
    if fault.kind == Kind.WRONG_RESULT and mistakes.is_users(run.batch.stub):
        validation.require_right_model(run.batch.stub, case)
    counts = [f"{g.fault.symptom}, in {ui.counted(g.count, 'case')}" for g in groups[:_MOST_SYMPTOMS_SHOWN]]
    lines = ["; ".join(counts), f"smallest case: {case.label}", fault.detail]
    sites = tuple(dict.fromkeys(site for group in groups for site in group.sites))
    if others := [site for site in sites if site not in fault.detail]:
        lines.append(f"also at {ui.listed(others, _MOST_SITES_SHOWN)}")
    if run.done < run.batch.count:
        lines.append(f"gave up after {run.done:,} of {run.batch.count:,} cases")
    file = casefile.save(context.out, context.origin(profile), stub, case, f"{fault.kind}: {fault.symptom}")
    verdict, detail = Verdict.KNOWN if defect else Verdict.FAIL, "\n".join(filter(None, lines))
    result = Result(
        stub, verdict, fault.kind, detail, defect=defect, case=str(file), symptom=fault.symptom, sites=sites
    )
    return replace(result, failing_cases=_failing_cases(context, run, groups))


def _failing_cases(context: Context, run: BatchRun, groups: list[FaultGroup]) -> FailingCases:
    cases = (context.seed, run.batch.answers) if run.batch.answers else groups[0].case
    return FailingCases.numbered(cache.key_of(cases), {group.fault.symptom: group.numbers for group in groups})


def _defect(context: Context, profile: Profile, run: BatchRun, group: FaultGroup, folder: Path) -> str | None:
    stub, fault = run.batch.name, group.fault

    def control(other: Profile, flags: list[str]) -> bool:
        # The run itself starts a whole JVM, and the early answer is mostly at hand.
        found = context.probes.get(other) or context.early_probe(other)
        if found.failure:
            raise HarnessError(f"the control run of {stub} did not start: {found.failure.detail}")
        if stub not in found.variants:
            return False
        there = replace(context, probes={other: found})
        again = execution.execute(there, other, [run.batch], folder / f"control-{stub}")[stub]
        return not again.gap and not again.deaths and fault.kind not in again.kinds

    seen = known.Sighting(
        "stubs", profile, stub, fault.kind, fault.symptom, group.case.length, is_direct=True, is_shrunk=True
    )
    return known.defect_behind(context, seen, control)


def _coverage(context: Context, profile: Profile, run: BatchRun, audited: BatchRun | None) -> dict[str, Any] | None:
    # C2's code has paths that no legal call takes, and differs from run to run.
    if (code := run.code) is None or isinstance(run.batch.stub, Inlined):
        return None
    # No legal call reaches a failed assertion.
    reachable = {offset for offset, word in code.flow.instructions.items() if not isa.is_stop(word)} | run.executed
    coverage = {
        "code": context.probe(profile).variants[run.batch.name],
        "instructions": len(reachable),
        "unreached": [code.instruction(offset) for offset in sorted(reachable - run.executed)],
    }
    if audited:
        counts = zip(audited.batch.sites, audited.accesses, strict=False)
        unseen = [code.instruction(offset) for offset, count in counts if count == 0]
        coverage |= {"audited": len(audited.batch.sites), "unaudited": unseen}
    return coverage
