"""The other kind of object header, which moves every whole array by four bytes, and may change a stub's code.

A JVM with those headers costs a start, so it gets only the stubs that may behave differently there.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.jvm import headers
from rvjdk.jvm.probe import Probe
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import aimed, execution
from rvjdk.suites.stubs.execution import BatchRun


def other_context(context: Context, profile: Profile) -> Context | None:
    """None if the JDK has one kind, or if the user or a case file has chosen."""
    if context.replay is not None or headers.are_chosen(context.target):
        return None
    if not (flags := headers.other_flags(context.probe(profile).flags)):
        return None
    return replace(context, target=replace(context.target, jvm_args=(*context.target.jvm_args, *flags)), probes={})


def run_again(
    context: Context, other: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path
) -> list[BatchRun]:
    """A run for each stub that may mind the headers, with only the faults that its first run did not have."""
    firsts = {run.batch.name: run for run in runs if not run.gap and not run.deaths and Kind.HANG not in run.kinds}
    first = context.probe(profile)
    if not any(first.may_vary_with_headers(name) or _may_mind(run, profile) for name, run in firsts.items()):
        return []
    second = other.early_probe(profile)
    # If that JVM does not start, the first batch says why.
    other.probes[profile] = first if second.failure else second
    work = [
        replace(run.batch, tries_other_layout=False)
        for name, run in firsts.items()
        if second.failure
        or (name in second.stubs and (_may_mind(run, profile) or _has_other_code(name, first, second)))
    ]
    again = execution.execute(other, profile, work, folder)
    for name, run in again.items():
        run.faults = {symptom: group for symptom, group in run.faults.items() if symptom not in firsts[name].faults}
    return list(again.values())


def _may_mind(run: BatchRun, profile: Profile) -> bool:
    """The audit has moved its arrays. That says nothing of code that never ran, or of a generated callee."""
    coverage = aimed.coverage_of(run, profile)
    return run.minds_layout or coverage is None or bool(run.also_ran) or bool(coverage.possible)


def _has_other_code(name: str, first: Probe, second: Probe) -> bool:
    return not aimed.are_alike(first.stubs[name], second.stubs[name], (first, second))
