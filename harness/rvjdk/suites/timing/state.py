"""Tells a stub that keeps state between calls from a stepper that changes what the stub does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import Stub
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.batch import Mode
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.judge import Fault
from rvjdk.suites.stubs.wire import Record

UNSTABLE = Fault(
    Kind.WRONG_RESULT,
    "the same call gives different results",
    "they depend on the calls before it: the stub keeps state between calls",
)


def outcomes(stub: Stub, records: Sequence[Record]) -> list[tuple[tuple[int, ...], bytes]]:
    return [(record.values if stub.signature.returns else (), record.outputs) for record in records]


def run_twice(context: Context, profile: Profile, plain: BatchRun, folder: Path) -> BatchRun:
    """The same calls twice over, with no stepper. Each case whose two outcomes differ gets the fault `UNSTABLE`.

    The model cannot say which is right: these cases are cut short, and mix the secrets of others.
    """
    stub, count = plain.batch.stub, plain.batch.count
    doubled = batch.custom(stub, [plain.batch.case(number % count) for number in range(2 * count)], folder)
    run = execution.execute(context, profile, [replace(doubled, mode=Mode.RECORDED)], folder)[stub.name]
    seen = outcomes(stub, run.records)
    for number in range(count) if not run.faults and not run.gap else ():
        if seen[number] != seen[count + number]:
            run.add(UNSTABLE, number, *doubled.case(number))
    return run
