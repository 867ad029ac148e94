"""From a check of one commit to what git is told of it."""

import enum
from dataclasses import dataclass

from rvjdk.base import ui
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import outcome
from rvjdk.report.model import Report
from rvjdk.results import Result, Verdict

NO_STUB = ""


class Mark(enum.StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


@dataclass(frozen=True, order=True)
class Fault:
    stub: str
    kind: str

    def __str__(self) -> str:
        return f"{self.stub} ({self.kind})" if self.stub else self.kind


@dataclass(frozen=True)
class Trial:
    """What one commit showed. `trouble` is why it showed less than it should have."""

    faults: frozenset[Fault] = frozenset()
    proven: frozenset[str] = frozenset()
    trouble: str = ""
    may_pass_later: bool = False
    """Whether the trouble may lie with the host, so that it is worth another try."""


def fault_of(result: Result) -> Fault:
    """Every stub fails where the JVM does not start, which says nothing of any of them."""
    if result.symptom == DOES_NOT_START:
        return Fault(NO_STUB, DOES_NOT_START)
    return Fault(result.routine or NO_STUB, str(result.defect or result.kind))


def trial_of(report: Report) -> Trial:
    faults = frozenset(fault_of(result) for result in report.results if result.verdict == Verdict.FAIL)
    passes = (result for result in report.results if outcome.is_proof(result) or result.verdict == Verdict.PASS)
    errors = [result.detail.partition("\n")[0] for result in report.results if result.verdict == Verdict.ERROR]
    trouble = f"the check had an error: {errors[0]}" if errors else ""
    if not errors and not report.is_complete and not faults:
        trouble = "the check did not finish"
    return Trial(faults, frozenset(result.routine or NO_STUB for result in passes), trouble, bool(trouble))


def mark(trial: Trial, good: Trial, bad: Trial) -> tuple[Mark, str]:
    """With its reason. Only the faults that tell the two ends apart make a commit bad."""
    sought = bad.faults - good.faults
    if found := trial.faults & sought:
        return Mark.BAD, ui.listed(sorted(map(str, found)))
    if trial.trouble:
        return Mark.SKIP, trial.trouble
    stubs = {fault.stub for fault in sought}
    if hiding := [fault for fault in trial.faults - good.faults if fault.stub in (*stubs, NO_STUB)]:
        return Mark.SKIP, f"it fails in another way: {ui.listed(sorted(map(str, hiding)))}"
    # A stub that the good end lacks too has just not been written yet.
    if unseen := sorted(stubs.intersection(good.proven) - trial.proven - {fault.stub for fault in trial.faults}):
        return Mark.SKIP, f"nothing is proven of {ui.listed([stub or 'the tests' for stub in unseen])}"
    return Mark.GOOD, ""
