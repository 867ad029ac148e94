"""The alignment audit, for profiles whose CPU would trap where QEMU does not. guest/audit.c does the watching."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.check.plan import Plan
from rvjdk.results import Kind
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs import batch, execution, selection
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.suites.stubs.execution import Outcome

_SP = 2


def sites(code: bytes, profile: Profile) -> dict[int, tuple[int, isa.Access]]:
    """The loads and stores that could trap on this profile."""
    found, instructions = {}, isa.control_flow(code).instructions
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


def run(plan: Plan, profile: Profile, outcomes: Sequence[Outcome], folder: Path) -> dict[str, Outcome]:
    """Audit the stubs that have been run plainly, and add the misaligned accesses to their findings."""
    work = []
    for outcome in outcomes:
        stub, seed = outcome.batch.stub, plan.options.seed
        # A stub that cannot finish a call has failed already.
        if outcome.stub is None or outcome.deaths or any(f.fault.kind == Kind.HANG for f in outcome.findings.values()):
            continue
        if watched := sites(outcome.stub.code, profile):
            recipes = selection.audit_recipes(contract_of(stub), seed)
            cases = [outcome.batch.case(0)] if plan.options.case else batch.of_recipes(stub, recipes, seed)
            work.append(replace(batch.custom(stub, cases, folder, watched), change=outcome.batch.change))
    audited = execution.execute(plan, profile, work, folder)
    for outcome in outcomes:
        if (watched_run := audited.get(outcome.batch.stub)) is None:
            continue
        kinds = {finding.fault.kind for finding in watched_run.findings.values()} - {Kind.MISALIGNED}
        if not outcome.findings and len(watched_run.accesses) != len(watched_run.batch.sites):
            raise HarnessError(f"the alignment audit of {outcome.batch.stub} did not finish")
        if not outcome.findings and kinds:
            raise HarnessError(f"{outcome.batch.stub} goes wrong only under the alignment audit ({', '.join(kinds)})")
        outcome.findings |= {s: f for s, f in watched_run.findings.items() if f.fault.kind == Kind.MISALIGNED}
    return audited
