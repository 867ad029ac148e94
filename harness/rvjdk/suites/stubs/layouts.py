"""Calls the stubs again with the other kind of object header, which moves every whole array by four bytes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.jvm import headers
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.execution import BatchRun

_SPREAD_CASES = 40


def other_context(context: Context, profile: Profile) -> Context | None:
    """None if the JDK has one kind, or if the user or a case file has chosen."""
    if context.replay is not None or headers.are_chosen(context.target):
        return None
    if not (flags := headers.other_flags(context.probe(profile).flags)):
        return None
    return replace(context, target=replace(context.target, jvm_args=(*context.target.jvm_args, *flags)))


def run_again(other: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path) -> list[BatchRun]:
    """One run for each that got to its end, with only the faults that the first did not have.

    A few cases do if they take the same paths through the same code. Otherwise all are run.
    """
    finished = [run for run in runs if not run.gap and not run.deaths]
    few = execution.execute(other, profile, [batch.part(run.batch, _telling(run), folder) for run in finished], folder)
    whole = [run.batch for run in finished if _differs(run, few[run.batch.name])]
    again = few | execution.execute(other, profile, whole, folder / "all-cases")
    for run in finished:
        second = again[run.batch.name]
        second.faults = {symptom: group for symptom, group in second.faults.items() if symptom not in run.faults}
    return list(again.values())


def _telling(run: BatchRun) -> list[int]:
    """Those that were the first on a path, and others from all over the audit's sample."""
    sample = run.batch.audited_numbers
    return sorted({*run.first_on_a_path, *sample[:: len(sample) // _SPREAD_CASES + 1]})


def _differs(first: BatchRun, second: BatchRun) -> bool:
    if second.deaths or first.code is None or second.code is None:
        return False
    return len(first.code.code) != len(second.code.code) or first.audited != second.audited
