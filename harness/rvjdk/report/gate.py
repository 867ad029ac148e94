"""The gate: the one place where what was asked changes a verdict, and where results become an exit status."""

import enum
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from rvjdk.base.errors import HarnessError, RvjdkError
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import source
from rvjdk.report.model import Report, find_unexamined
from rvjdk.request import Request
from rvjdk.results import Blame, Kind, Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

_MOST_REASONS = 3


class Outcome(enum.StrEnum):
    FAILED = "failed"
    ERROR = "error"
    INCOMPLETE = "incomplete"
    NOTHING_TESTED = "nothing-proven"
    NO_NEW_FAULT = "no-new-fault"
    PASSED = "passed"


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    exit_status: int


def final_verdict(result: Result, request: Request, is_released: Callable[[], bool]) -> Result:
    """This applies --require and --strict, and lets a known defect excuse released code only."""
    if result.verdict == Verdict.ABSENT and result.routine in request.required:
        return replace(result, verdict=Verdict.FAIL, kind=Kind.MISSING)
    if result.verdict != Verdict.KNOWN:
        return result
    try:
        if not is_released():
            return replace(result, verdict=Verdict.FAIL, defect=None, resembles=result.defect)
    except RvjdkError as error:
        if not request.strict:
            detail = f"it has a known defect, and rvjdk cannot tell whether its code is a released JDK's: {error}"
            return replace(result, verdict=Verdict.ERROR, detail=detail, kind=None, defect=None, failing_cases=None)
    return replace(result, verdict=Verdict.FAIL) if request.strict else result


def decide(report: Report) -> Decision:
    verdicts = {result.verdict for result in report.results}
    if Verdict.FAIL in verdicts:
        return Decision(Outcome.FAILED, 1)
    if Verdict.ERROR in verdicts:
        return Decision(Outcome.ERROR, HarnessError.exit_status)
    # Another shard may run code that needs another vl, so the merge judges that.
    results = map(_less_what_depends_on_vl, report.results) if report.run.shard else report.results
    has_hole = bool(any(result.gap for result in results) or (report.unchecked and not report.is_narrowed))
    if undecided_alone(report.results):
        return Decision(Outcome.INCOMPLETE, HarnessError.exit_status)
    if report.is_complete and not any(map(is_evidence, report.results)):
        # Another shard may test what this one did not, so the merge judges that.
        return Decision(Outcome.NOTHING_TESTED, 0 if report.run.shard and not has_hole else HarnessError.exit_status)
    if not report.is_complete or has_hole or unjudged_names(report) or unmet_expectations(report):
        return Decision(Outcome.INCOMPLETE, HarnessError.exit_status)
    return Decision(Outcome.NO_NEW_FAULT if Verdict.KNOWN in verdicts else Outcome.PASSED, 0)


def _less_what_depends_on_vl(result: Result) -> Result:
    return result.with_reach(None) if result.reach and result.reach.depends_on_vl else result


def is_judged(result: Result) -> bool:
    """A JVM that does not start fails every test, and shows nothing of any stub."""
    return result.verdict == Verdict.PASS or (result.is_fault and result.symptom != DOES_NOT_START)


def is_evidence(result: Result) -> bool:
    """Whether something was really put to the test.

    An upstream test that ran no stub is none. Nor is the timing of a stub that is declared not to be constant-time.
    """
    is_about_something = result.routine is not None or has_trait(result.suite, Trait.JUDGES_FLAGS)
    return is_about_something and is_judged(result) and not result.declared


def judges_results(result: Result) -> bool:
    """Whether it says that what a stub computes is right, or wrong."""
    return is_evidence(result) and looks_at_results(result.suite)


def looks_at_results(suite: str) -> bool:
    return has_trait(suite, Trait.JUDGES_RESULTS | Trait.PROVES)


def undecided_alone(results: Sequence[Result]) -> list[Result]:
    """The undecided proofs of stubs whose results nothing else judged on that profile.

    Another proof's pass does not count, since it is not of the code that was left undecided.
    """
    judged = {
        (result.routine, result.profile)
        for result in results
        if judges_results(result) and (result.is_fault or not has_trait(result.suite, Trait.PROVES))
    }
    return [result for result in results if result.is_undecided and (result.routine, result.profile) not in judged]


def partly_tested(results: Iterable[Result]) -> dict[str, str]:
    """By stub: why its pass does not cover it."""
    return {stub: source.cite_in_tree(*join_reasons(reasons)) for stub, reasons in find_unexamined(results).items()}


def join_reasons(reasons: dict[str, list[Blame]]) -> tuple[str, list[Blame]]:
    """Each variant of a stub has its own."""
    shown, more = list(reasons)[:_MOST_REASONS], len(reasons) - _MOST_REASONS
    text = ". Also, ".join(shown) + (f". report.json has {more} more" if more > 0 else "")
    return text, [blame for reason in shown for blame in reasons[reason]]


def unjudged_names(report: Report) -> list[str]:
    """The stubs that the user named one by one, and that no test judged. A shard sees too few profiles to say."""
    # A pass of the flags names no stub.
    if report.run.shard or all(has_trait(suite, Trait.JUDGES_FLAGS) for suite in report.run.tests):
        return []
    return without_evidence(report.environment.named, report.results)


def without_evidence(names: Iterable[str], results: Iterable[Result]) -> list[str]:
    judged = {name for result in results if is_evidence(result) for name in (result.routine, result.stub)}
    return [name for name in names if name not in judged]


def unmet_expectations(report: Report) -> list[str]:
    """The stubs of --expect whose results no test judged. A shard sees too few profiles to say."""
    if report.run.shard:
        return []
    judged = {r.routine for r in report.results if judges_results(r) or (r.is_fault and r.verdict == Verdict.FAIL)}
    return [stub for stub in dict.fromkeys(report.environment.expected) if stub not in judged]


def with_expectations(report: Report) -> Report:
    """With a `missing` failure for each stub of --expect that had its chance to be judged and was not."""
    if not report.is_complete:
        return report
    failures = []
    for stub in unmet_expectations(report):
        of_stub = [result for result in report.results if result.routine == stub]
        # An undecided proof is never a fail. The check is incomplete instead.
        is_explained = any(result.kind == Kind.MISSING or result.is_undecided for result in of_stub)
        if not is_explained and not _may_be_lost_to_an_error(report, stub):
            failures.append(_missing(stub, of_stub))
    return replace(report, results=[*report.results, *failures])


def _may_be_lost_to_an_error(report: Report, stub: str) -> bool:
    absent_on = {r.profile for r in report.results if r.routine == stub and r.verdict == Verdict.ABSENT}
    return any(
        result.routine == stub or (result.routine is None and result.profile not in absent_on)
        for result in report.results
        if result.verdict == Verdict.ERROR
    )


def _missing(stub: str, results: list[Result]) -> Result:
    reasons = Counter(result.detail for result in results if result.detail)
    reason = max(reasons, key=reasons.__getitem__, default="no test of this run reaches it")
    if not all(result.is_absence for result in results):
        reason = "no suite of this run looks at what it computes"
    detail = f"--expect names it, but it was judged on no profile: {reason}"
    return Result(stub, Verdict.FAIL, Kind.MISSING, detail, test="--expect")
