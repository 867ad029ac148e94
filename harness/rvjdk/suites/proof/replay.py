"""A counterexample counts only once the stub has failed it under QEMU."""

from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import mistakes, validation
from rvjdk.intrinsics.kit.case import Case
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, known
from rvjdk.suites.context import Context
from rvjdk.suites.proof.attempt import Step
from rvjdk.suites.stubs import batch, casejson, execution
from rvjdk.suites.stubs.execution import FaultGroup

# What a proof is about, the most telling first. A fault of the ABI or of alignment confirms nothing.
_KINDS = (Kind.WRONG_RESULT, Kind.OUT_OF_BOUNDS, Kind.ILLEGAL_INSTRUCTION, Kind.CRASH, Kind.HANG)


def confirm(context: Context, profile: Profile, stub: Stub, step: Step, folder: Path) -> Result | None:
    """None if it passes. Agnostic elements are unknown to a proof, so the same CPU may also fill them with ones."""
    case = replace(casejson.from_json(stub, step.case, "a counterexample"), seed=context.seed)
    for number, cpu in enumerate(dict.fromkeys([profile, profile.filled])):
        if group := _fault(context, cpu, stub, case, folder / str(number)):
            result = _result(context, cpu, stub, group, folder)
            lines = [result.detail]
            code = context.probe(profile).stubs[stub.name]
            if step.offset is not None and 0 <= step.offset < len(code.code):
                lines.append(f"the code parts from the specification at {code.instruction(step.offset)}")
            if cpu != profile:
                lines.append("only on a CPU that fills agnostic elements with ones, as any may")
            return replace(result, detail="\n".join(lines))
    return None


def _fault(context: Context, profile: Profile, stub: Stub, case: Case, folder: Path) -> FaultGroup | None:
    found = context.probes.get(profile) or context.early_probe(profile)
    if found.failure:
        raise HarnessError(f"the JVM for a counterexample to {stub.name} did not start: {found.failure.detail}")
    work = batch.for_replay(stub, case, folder)
    run = execution.execute(replace(context, probes={profile: found}), profile, [work], folder)[stub.name]
    work.file.unlink()
    groups = [group for kind in _KINDS for group in run.faults.values() if group.fault.kind == kind]
    if not groups and run.gap:
        raise HarnessError(f"a counterexample to {stub.name} could not be tried: {run.gap}")
    return groups[0] if groups else None


def _result(context: Context, profile: Profile, stub: Stub, group: FaultGroup, folder: Path) -> Result:
    fault, case = group.fault, group.case
    if fault.kind == Kind.WRONG_RESULT and mistakes.is_users(stub):
        validation.require_right_model(stub, case)

    def control(other: Profile, flags: list[str]) -> bool:
        return _fault(context, other, stub, case, folder / "control") is None

    seen = known.Sighting(
        casejson.FORM.suite, profile, stub.name, fault.kind, fault.symptom, case.length, is_direct=True
    )
    defect = known.defect_behind(context, seen, control)
    file = casefile.save(context.out, context.origin(profile), stub.name, case, f"{fault.kind}: {fault.symptom}")
    detail = "\n".join(filter(None, [fault.symptom, f"counterexample: {case.label}", fault.detail]))
    verdict = Verdict.KNOWN if defect else Verdict.FAIL
    return Result(stub.name, verdict, fault.kind, detail, defect=defect, case=str(file), symptom=fault.symptom)
