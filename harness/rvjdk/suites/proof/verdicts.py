"""From the steps of a proof to results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from rvjdk.base import cache, resources, ui
from rvjdk.intrinsics import Stub, registry
from rvjdk.jvm import headers, lines
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import AT_LIMIT, Result, Verdict
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.proof import replay
from rvjdk.suites.proof.attempt import Question, Step, attempt
from rvjdk.suites.proof.programs import program_of

_LOG = "proof.txt"


def results_for(context: Context, profile: Profile, stub: Stub, folder: Path) -> list[Result]:
    found = _with_closure(context, profile, stub.name)
    header = headers.size(context.target, found.flags)
    question = Question(stub, program_of(found, stub.name, profile), header, context.proves_every_path)
    if not _is_code_known(context):
        steps = [Step(None, "", "an agent or a file of options may change its code after rvjdk has read it")]
    else:
        steps = _once(question, found, context.logs / "proofs")
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{step.shape or stub.name}: {step.obstacle or 'proved'}\n" for step in steps if not step.unreached]
    (folder / _LOG).write_text("".join(lines))
    faults: dict[tuple[object, ...], Result] = {}
    for number, step in enumerate(steps):
        if step.case and (result := replay.confirm(context, profile, stub, step, folder / f"replay-{number}")):
            faults.setdefault((result.kind, result.defect), result)
    vlen = profile.vlen if uses_vectors(found, stub.name) else None
    return list(faults.values()) or [verdict_without_fault(stub, steps, found.stubs[stub.name], vlen)]


def _with_closure(context: Context, profile: Profile, name: str) -> Probe:
    """Only user mode finds a stub's tables and callees. Its probe stands in if the stub's own code is the same."""
    found, target = context.probe(profile), context.target
    if target.machine is target.machine.user_mode or not _is_code_known(context):
        return found
    twin = replace(context, target=replace(target, machine=target.machine.user_mode)).early_probe(profile)
    return twin if name in twin.closures and lines.is_same_code(twin.stubs[name], found.stubs[name]) else found


def _is_code_known(context: Context) -> bool:
    return not context.target.without_users_flags.jvm_args


def uses_vectors(found: Probe, name: str) -> bool:
    words = [*found.stubs[name].flow.instructions.values(), *(demand.word for demand in found.demands.get(name, ()))]
    return any(isa.is_vector(word) or isa.depends_on_vlen(word) for word in words)


def _once(question: Question, found: Probe, folder: Path) -> list[Step]:
    """CPUs that differ only in what a proof leaves unknown, such as their fill, share one within a check."""
    name, program = question.stub.name, question.program
    code = found.closures[name].key if name in found.closures else program.pieces
    vector_unit = (program.vlen, program.halves_vl) if uses_vectors(found, name) else None
    asked = registry.key_of(name), question.header, question.is_thorough, resources.source_key()
    file = folder / f"{name}-{cache.key_of(code, vector_unit, program.cache_block, asked)}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with cache.locked(file, quiet=True):
        if not file.exists():
            cache.write_atomically(file, msgspec.json.encode(attempt(question)))
        return msgspec.json.decode(file.read_bytes(), type=list[Step])


def verdict_without_fault(stub: Stub, steps: Sequence[Step], code: StubCode, vlen: int | None) -> Result:
    """For steps none of whose counterexamples has failed under QEMU. `vlen` is None for scalar code."""
    if setback := next((step for step in steps if step.obstacle), None):
        detail = setback.obstacle
        if setback.case:
            detail += ", but the stub passes it under QEMU: it may depend on a register that it has not set"
        if setback.offset is not None and 0 <= setback.offset < len(code.code):
            detail += f" ({code.instruction(setback.offset)})"
        if setback.length is not None and len(stub.lengths) > 1:
            detail = f"at length {setback.length:,}, {detail}"
        return Result(stub.name, Verdict.UNDECIDED, detail=detail, symptom=AT_LIMIT if setback.is_limit else "")
    extent = describe_extent(stub, steps, vlen)
    return Result(stub.name, Verdict.PASS, detail=f"proved {extent}", proved=extent)


def describe_extent(stub: Stub, steps: Sequence[Step], vlen: int | None) -> str:
    lengths = sorted({step.length for step in steps if step.length is not None})
    places = [f"VLEN {vlen}"] if vlen else []
    if len(stub.lengths) > 1:
        places.insert(0, f"length{'s' if len(lengths) > 1 else ''} {ui.all_listed(list(map(str, lengths)))}")
    extent = f"for all data, at {', and '.join(places)}" if places else "for all data"
    if unreached := sum(step.unreached for step in steps):
        extent += f"; these calls leave out {ui.counted(unreached, 'instruction')}"
    return extent
