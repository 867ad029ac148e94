"""Shrinks each failure to a shorter and plainer case that fails in the same way."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import selection
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution, judge
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup

# A round at least halves the distance to the shortest failing length.
_MOST_ROUNDS = 24
_SHORT_ENOUGH = 16


def shrink(context: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path) -> None:
    """Each round tries the candidates of all faults in one JVM. Hangs and dead JVMs cost too much to repeat."""
    shrinking = [
        (run.batch.stub, group)
        for run in runs
        for group in run.faults.values()
        if group.fault.kind not in (Kind.HANG, Kind.MISALIGNED) and not run.deaths
        if group.case.length > max(_SHORT_ENOUGH, run.batch.stub.lengths.start)
    ]
    for number in range(1, _MOST_ROUNDS + 1):
        if not shrinking:
            return
        candidates: dict[Stub, list[Recipe]] = {}
        for stub, group in shrinking:
            if group.recipe and (simpler := selection.simpler(stub, group.recipe)):
                candidates.setdefault(stub, []).extend(simpler)
        here = folder / f"shrink-{number}"
        work = {s: _batch(s, recipes, context.seed, here) for s, recipes in candidates.items()}
        audited = {stub for stub, group in shrinking if group.fault.kind in judge.AUDITED_KINDS}
        work = {stub: one if stub in audited else replace(one, audited=()) for stub, one in work.items()}
        tried = execution.execute(context, profile, list(work.values()), here)
        shrinking = [(s, group) for s, group in shrinking if s in work and _improve(group, tried[work[s].name])]


def _batch(stub: Stub, recipes: Sequence[Recipe], seed: int, folder: Path) -> batch.Batch:
    return replace(batch.custom(stub, batch.of_recipes(stub, recipes, seed), folder), label=f"{stub.name}-shrunk")


def _improve(group: FaultGroup, tried: BatchRun) -> bool:
    stub, best = tried.batch.stub, tried.faults.get(group.fault.symptom)
    if not best or not best.recipe or not group.recipe:
        return False
    if group.fault.hits_guard_page and not best.fault.hits_guard_page:
        return False
    if not selection.is_simpler(stub, best.recipe, group.recipe):
        return False
    group.fault, group.recipe, group.case = best.fault, best.recipe, best.case
    return True
