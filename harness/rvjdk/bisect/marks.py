"""From the diff between the good end and one commit to what git is told of that commit."""

import enum
from dataclasses import dataclass

from rvjdk.base import ui
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report.diff import Diff
from rvjdk.report.model import Report
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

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


def fault_of(result: Result) -> Fault:
    """Every stub fails where the JVM does not start, which says nothing of any of them."""
    if result.symptom == DOES_NOT_START:
        return Fault(NO_STUB, DOES_NOT_START)
    return Fault(result.routine or NO_STUB, result.likeness or result.kind or Kind.CRASH)


def new_faults(found: Diff) -> set[Fault]:
    return set(map(fault_of, found.broke))


def in_words(faults: set[Fault]) -> str:
    return ui.listed(sorted(map(str, faults)))


def trouble_of(report: Report) -> str:
    """Why a check shows less than it should have; empty if it does not."""
    if error := next((result for result in report.results if result.verdict == Verdict.ERROR), None):
        return "the check had an error: " + error.detail.partition("\n")[0]
    is_cut_short = not report.is_complete and not any(result.is_bad for result in report.results)
    return "the check did not finish" if is_cut_short else ""


def left_undecided(ends: Diff, report: Report) -> str:
    """Why a commit's passing tests say nothing: only a proof tells the two `ends` apart, and it is undecided here."""
    shown_by_tests = {fault_of(result) for result in ends.broke if not has_trait(result.suite, Trait.PROVES)}
    stubs = {fault.stub for fault in new_faults(ends) - shown_by_tests}
    undecided = stubs & {result.routine for result in report.results if result.is_undecided}
    return f"the proof of {ui.listed(sorted(undecided))} is undecided" if undecided else ""


def mark(found: Diff, trouble: str, sought: set[Fault]) -> tuple[Mark, str]:
    """With its reason. Only the faults that tell the two ends apart make a commit bad."""
    faults = new_faults(found)
    if faults & sought:
        return Mark.BAD, in_words(faults & sought)
    if trouble:
        return Mark.SKIP, trouble
    stubs = {fault.stub for fault in sought}
    if hiding := {fault for fault in faults if fault.stub in stubs or fault.stub == NO_STUB}:
        return Mark.SKIP, f"it fails in another way: {in_words(hiding)}"
    if unsure := stubs & {*found.untested, *(result.routine or NO_STUB for result in found.unjudged)}:
        return Mark.SKIP, f"nothing sure is known of {ui.listed(sorted(stub or 'the tests' for stub in unsure))}"
    # A check that tested nothing is good: the stub that the good end lacks too has just not been written yet.
    return Mark.GOOD, ""
