"""Makes sure that the case of a fault fails by itself. A stub that keeps state may need earlier calls for that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.intrinsics.kit.case import Case
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.execution import BatchRun, FaultGroup

_MOST_BYTES_KEPT = 32 << 20
_GROWTH = 8
Suspect = tuple[BatchRun, FaultGroup]


def confirm(context: Context, profile: Profile, suspects: Sequence[Suspect], folder: Path) -> None:
    """Give each group a case that fails by itself, or else clear its `is_repeatable`.

    Each round is one process, with one case of each stub.
    """
    doubted = [(run, group) for run, group in suspects if _needs_confirming(run, group)]
    for run, group in suspects:
        if run.batch.count == 1 and not group.source:
            group.ran = run.executed | run.also_ran
    pending = [(run, group, _candidates(run, group, is_replay=context.replay is not None)) for run, group in doubted]
    rounds = 0
    while pending:
        rounds += 1
        here, trials = folder / f"alone-{rounds}", {}
        for entry in list(pending):
            run, group, candidates = entry
            if run.batch.stub.name in trials:
                continue
            if (case := next(candidates, None)) is None:
                group.is_repeatable = False
                pending.remove(entry)
            else:
                trials[run.batch.stub.name] = (entry, case, batch.for_replay(run.batch.stub, case, here))
        try:
            runs = execution.execute(context, profile, [work for _, _, work in trials.values()], here)
        except HarnessError as error:
            # The faults have been seen, and the harness's own trouble must not hide them.
            swallowed(error)
            return
        for entry, case, work in trials.values():
            group = entry[1]
            again = runs[work.name].faults.get(group.fault.symptom)
            if again and len(case.earlier) in again.numbers:
                if case is not group.case:
                    group.fault, group.recipe, group.case = again.fault, None, case
                group.ran = runs[work.name].executed | runs[work.name].also_ran
                pending.remove(entry)


def remark(group: FaultGroup) -> str:
    """For the result's detail. Empty if the case simply fails."""
    if not group.is_repeatable:
        return "it did not fail again in a fresh process, even after the same calls of this stub, so no case is saved"
    if count := len(group.case.earlier):
        earlier = ui.counted(count, "earlier case")
        return f"it fails only after {earlier}, which the case file has too: the stub keeps state between calls"
    return ""


def _needs_confirming(run: BatchRun, group: FaultGroup) -> bool:
    """A JVM that hangs costs its whole time limit."""
    return (group.source or run.batch).count > 1 and not (group.fault.kind == Kind.HANG and run.deaths)


def _candidates(run: BatchRun, group: FaultGroup, *, is_replay: bool) -> Iterator[Case]:
    """The smallest case, and then the first that failed, after more and more of those that ran before it."""
    yield group.case
    source, number = group.source or run.batch, group.numbers[0]
    failing = source.case(number)[1]
    if failing != group.case:
        yield failing
    # A cache mostly holds what the last call left, or the first.
    choices = [range(number - 1, number), range(1)] if number else []
    count = 1
    while count < number:
        count = min(count * _GROWTH, number)
        choices.append(range(number - count, number))
    # A case file's history has been cut down already.
    for numbers in dict.fromkeys(choices[-1:] if is_replay else choices):
        earlier = tuple(source.case(n)[1] for n in numbers)
        if sum(case.length for case in earlier) > _MOST_BYTES_KEPT:
            return
        yield replace(failing, earlier=earlier)
