"""Runs the stubs suite on one profile, and turns its findings into results."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.check import runs
from rvjdk.check.plan import Plan, Run
from rvjdk.intrinsics import defects
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import disassembly, isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile
from rvjdk.suites.stubs import audit, batch, execution, shrink
from rvjdk.suites.stubs.case import Case
from rvjdk.suites.stubs.execution import Finding, Outcome

_MOST_SYMPTOMS_SHOWN = 4


def perform(plan: Plan, run: Run, folder: Path) -> list[Result]:
    started = time.monotonic()
    work = [_batch(plan, stub, folder) for stub in run.stubs]
    outcomes = list(execution.execute(plan, run.profile, work, folder).values())
    shrink.shrink(plan, run.profile, outcomes, folder)
    audited = audit.run(plan, run.profile, outcomes, folder / "audit")
    results = []
    for outcome in outcomes:
        coverage = _coverage(plan, run.profile, outcome, audited.get(outcome.batch.stub))
        results += [replace(result, coverage=coverage) for result in _results(plan, run.profile, outcome, folder)]
    for file in folder.rglob("*.plan"):
        file.unlink()
    return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


def explaining_defects(plan: Plan, profile: Profile, stub: str) -> list[defects.Defect]:
    """The known defects that direct calls find in a stub and that a Java program can see; none if it has others."""
    if stub not in plan.probe(profile).variants or not any(stub in d.stubs and d.api_symptom for d in defects.DEFECTS):
        return []
    jobs = [job for job in plan.jobs if job.suite == "stubs" and job.profile == profile]
    planned = (run for job in jobs for run, stubs in job.runs.items() if stub in stubs)
    run = next(planned, Run("stubs", "", profile, (stub,)))
    results = [result for result in runs.once(plan, run, perform) if result.routine in (stub, None)]
    if any(result.verdict in (Verdict.FAIL, Verdict.ERROR) for result in results):
        return []
    return [defect for defect in defects.DEFECTS if defect.api_symptom and defect.name in {r.defect for r in results}]


def _batch(plan: Plan, stub: str, folder: Path) -> batch.Batch:
    if plan.options.case:
        case = casefile.load(plan.options.case).case
        if isinstance(case, Case):
            return batch.custom(stub, [(None, case)], folder)
    return batch.standard(stub, plan.options.seed)


def _results(plan: Plan, profile: Profile, outcome: Outcome, folder: Path) -> list[Result]:
    stub, total = outcome.batch.stub, outcome.batch.count
    if not outcome.findings:
        if outcome.done != total:
            return [Result(stub, Verdict.ERROR, detail=f"only {outcome.done} of {total} cases ran")]
        if 0 not in outcome.executed:
            return [Result(stub, Verdict.ERROR, detail="the stub was called, but QEMU's trace does not show it")]
        return [Result(stub, Verdict.PASS, detail=ui.counted(total, "case"))]
    groups: dict[tuple[Kind, str | None], list[Finding]] = {}
    for finding in sorted(outcome.findings.values(), key=lambda finding: finding.case.length):
        groups.setdefault((finding.fault.kind, _defect(plan, profile, stub, finding, folder)), []).append(finding)
    results = []
    for (kind, defect), findings in groups.items():
        first = findings[0]
        lines = [f"{f.fault.symptom} in {ui.counted(f.count, 'case')}" for f in findings[:_MOST_SYMPTOMS_SHOWN]]
        lines = [
            "; ".join(lines),
            f"smallest case: {first.case.label}",
            first.fault.detail,
        ]
        lines += [f"gave up after {outcome.done:,} of {total:,} cases"] if outcome.done < total else []
        detail = "\n".join(filter(None, lines))
        file = casefile.save(plan, profile, stub, first.case, f"{kind}: {first.fault.symptom}")
        verdict = Verdict.KNOWN if defect else Verdict.FAIL
        results.append(Result(stub, verdict, kind, detail, defect=defect, case=str(file)))
    return results


def _defect(plan: Plan, profile: Profile, stub: str, finding: Finding, folder: Path) -> str | None:
    fault = finding.fault
    for defect in defects.DEFECTS:
        if not defect.could_be(stub, fault.kind, fault.symptom, finding.case.length, profile):
            continue
        if control := defect.control(profile):
            here = folder / f"control-{defect.name}"
            if failure := plan.probe(control).failure:
                raise HarnessError(f"the control run for {defect.name} did not start: {failure.detail}")
            if stub not in plan.probe(control).variants:
                continue
            again = execution.execute(plan, control, [_batch(plan, stub, here)], here)[stub]
            if again.done < again.batch.count or any(f.fault.kind == fault.kind for f in again.findings.values()):
                continue
        return defect.name
    return None


def _coverage(plan: Plan, profile: Profile, outcome: Outcome, audited: Outcome | None) -> dict[str, Any] | None:
    if outcome.stub is None:
        return None
    code = outcome.stub.code
    reachable = isa.control_flow(code).instructions.keys() | outcome.executed
    coverage = {
        "code": plan.probe(profile).variants[outcome.batch.stub],
        "instructions": len(reachable),
        "unreached": [disassembly.instruction(code, offset) for offset in sorted(reachable - outcome.executed)],
    }
    if audited:
        counts = zip(audited.batch.sites, audited.accesses, strict=False)
        unseen = [disassembly.instruction(code, offset) for offset, count in counts if count == 0]
        coverage |= {"audited": len(audited.batch.sites), "unaudited": unseen}
    return coverage
