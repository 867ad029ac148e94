"""The alignment audit, for profiles whose CPU would trap where QEMU does not. guest/audit.c does the watching."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics.kit import selection
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.execution import BatchRun

_SP = 2


def sites(code: StubCode, profile: Profile) -> dict[int, tuple[int, isa.Access]]:
    """The loads and stores that could trap on this profile."""
    found, instructions = {}, code.flow.instructions
    for offset, word in instructions.items():
        # A mutant can branch into the middle of an instruction, which a breakpoint there would spoil.
        if (access := isa.memory_access(word)) is None or isa.length(instructions.get(offset - 2, 0)) == 4:
            continue
        is_scalar = access.addressing == isa.Addressing.SCALAR
        traps = (profile.misaligned_scalar if is_scalar else profile.misaligned_vector) == "trap"
        is_bytewise = access.width == 1 and access.addressing != isa.Addressing.INDEXED
        # The calling convention keeps sp aligned to 16 bytes.
        is_on_stack = is_scalar and access.base == _SP and access.displacement % access.width == 0
        if traps and not is_bytewise and not is_on_stack:
            found[offset] = (word, access)
    return found


def run(context: Context, profile: Profile, plain: Sequence[BatchRun], folder: Path) -> dict[str, BatchRun]:
    """Audit the stubs that have been run plainly, and add the misaligned accesses to their faults."""
    audited = execution.execute(context, profile, batches(context, profile, plain, folder), folder)
    add_faults(plain, audited)
    return audited


def batches(context: Context, profile: Profile, plain: Sequence[BatchRun], folder: Path) -> list[batch.Batch]:
    if context.target.machine.emulator.is_strict:
        # It has seen every access of every case already.
        return []
    work = []
    for first in plain:
        # A stub that cannot finish a call has failed already.
        if first.code is None or first.deaths or Kind.HANG in first.kinds:
            continue
        if watched := sites(first.code, profile):
            stub, seed = first.batch.stub, context.seed
            if first.batch.answers:
                cases = batch.of_recipes(stub, selection.audit_recipes(stub, seed), seed)
            else:
                cases = [first.batch.case(number) for number in range(first.batch.count)]
            work.append(replace(batch.custom(stub, cases, folder, watched), change=first.batch.change))
    return work


def add_faults(plain: Sequence[BatchRun], audited: Mapping[str, BatchRun]) -> None:
    for first in plain:
        if (second := audited.get(first.batch.name)) is None:
            continue
        for symptom, group in second.faults.items():
            if group.fault.kind == Kind.MISALIGNED:
                first.faults[symptom] = replace(group, audit=second.batch)


def gap(plain: BatchRun, audited: BatchRun | None) -> str:
    """Why the audit of a stub proves nothing; empty if it does."""
    if audited is None:
        return ""
    if new := audited.faults.keys() - plain.faults.keys():
        return f"it goes wrong only under the alignment audit ({', '.join(sorted(new))})"
    return "the alignment audit did not finish" if len(audited.accesses) != len(audited.batch.sites) else ""
