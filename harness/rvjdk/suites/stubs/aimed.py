"""A further round for the stubs with code that their cases did not reach, with cases aimed at that code."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import headers
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import aim
from rvjdk.suites.context import Context
from rvjdk.suites.coverage import Coverage
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.execution import BatchRun


def coverage_of(run: BatchRun, profile: Profile) -> Coverage | None:
    # C2's code has paths that no legal call takes, and differs from run to run.
    if run.code is None or isinstance(run.batch.stub, Inlined):
        return None
    return Coverage(run.batch.stub, run.code, run.surroundings, frozenset(run.executed | run.also_ran), profile.vlen)


def extend_both(
    context: Context,
    other: Context | None,
    profile: Profile,
    plain: Sequence[BatchRun],
    again: Sequence[BatchRun],
    folder: Path,
) -> None:
    """`again` has the runs under the `other` layout of headers. A path may need the alignment of either."""
    firsts = {run.batch.name: run for run in plain}
    pairs = [(firsts[run.batch.name], run) for run in again if not run.gap]
    _share_coverage(pairs)
    extend(context, profile, plain, folder)
    if other:
        extend(other, profile, again, folder / "other-headers")
    _share_coverage(pairs)
    for first, second in pairs:
        second.faults = {symptom: group for symptom, group in second.faults.items() if symptom not in first.faults}
        if not _has_same_code(first, second):
            first.other_variant = coverage_of(second, profile)


def _share_coverage(pairs: Sequence[tuple[BatchRun, BatchRun]]) -> None:
    for first, second in pairs:
        if _has_same_code(first, second):
            first.also_ran |= second.executed | second.also_ran
            second.also_ran |= first.executed | first.also_ran


def _has_same_code(first: BatchRun, second: BatchRun) -> bool:
    """Addresses aside, which another JVM may have moved."""
    assert first.code and second.code
    return first.code.flow.instructions.keys() == second.code.flow.instructions.keys()


def extend(context: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path) -> None:
    """Add the aimed cases' coverage and faults to each run."""
    header, work = headers.size(context.target, context.probe(profile).flags), []
    for run in runs if context.replay is None else ():
        if run.gap or run.deaths or (coverage := coverage_of(run, profile)) is None:
            continue
        # With the assertions, since a legal call that fails one brings down the JVM.
        if recipes := aim.find_recipes(coverage, coverage.possible, context.seed, header):
            stub = run.batch.stub
            cases = batch.of_recipes(stub, aim.with_neighbours(stub, recipes, context.seed), context.seed)
            work.append(batch.custom(stub, cases, folder))
    aimed = execution.execute(context, profile, work, folder)
    for run in runs:
        if (more := aimed.get(run.batch.name)) is None:
            continue
        run.aimed, run.deaths, run.aimed_batch = more.done, more.deaths, more.batch
        run.audit_trouble = run.audit_trouble or more.audit_gap
        # Code that ran in a round which is cut short has not been judged in full.
        run.also_ran |= set() if more.gap else more.executed | more.also_ran
        for symptom, group in more.faults.items():
            run.faults.setdefault(symptom, replace(group, source=more.batch))
