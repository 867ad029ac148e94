"""What a report comes to: its outcome, its exit status, and whether --expect was met."""

import enum
from collections import Counter
from dataclasses import replace

from rvjdk.base.errors import HarnessError
from rvjdk.report.model import Report
from rvjdk.results import Kind, Result, Verdict


class Outcome(enum.StrEnum):
    FAILED = "failed"
    ERROR = "error"
    INCOMPLETE = "incomplete"
    NOTHING_PROVEN = "nothing-proven"
    NO_NEW_FAULT = "no-new-fault"
    PASSED = "passed"


def of(report: Report) -> Outcome:
    verdicts = {result.verdict for result in report.results}
    gravest_first = [
        (Outcome.FAILED, Verdict.FAIL in verdicts),
        (Outcome.ERROR, Verdict.ERROR in verdicts),
        (Outcome.INCOMPLETE, not report.is_complete),
        (Outcome.NOTHING_PROVEN, not any(map(is_proof, report.results))),
        (Outcome.INCOMPLETE, bool(unchecked_stubs(report)) and not report.is_narrowed),
        (Outcome.NO_NEW_FAULT, Verdict.KNOWN in verdicts),
    ]
    return next((outcome for outcome, holds in gravest_first if holds), Outcome.PASSED)


def exit_status(report: Report) -> int:
    outcome = of(report)
    if outcome == Outcome.FAILED:
        return 1
    if outcome == Outcome.ERROR or unmet_expectations(report):
        return HarnessError.exit_status
    if not report.is_complete and (report.run.merged or report.environment["strict"]):
        return HarnessError.exit_status
    # Another shard may prove what this one did not, so the merge judges that.
    if report.run.shard or not report.environment["strict"]:
        return 0
    return HarnessError.exit_status if outcome in (Outcome.INCOMPLETE, Outcome.NOTHING_PROVEN) else 0


def is_proof(result: Result) -> bool:
    """A pass that names no stub, such as that of an upstream test that ran none, proves none.

    Nor does one of a stub that is declared not to be constant-time.
    """
    is_about_something = result.routine is not None or result.suite == "flags"
    return is_about_something and result.verdict in (Verdict.PASS, Verdict.KNOWN) and not result.declared


def unchecked_stubs(report: Report) -> list[str]:
    """The crypto stubs that the JDK generates and rvjdk cannot judge."""
    return sorted({stub for cpu in report.profiles.values() for stub in cpu.unchecked})


def unmet_expectations(report: Report) -> list[str]:
    """The stubs of --expect that no result judged. A shard has none, since it sees only some profiles."""
    if report.run.shard:
        return []
    judged = {result.routine for result in report.results if _judges(result)}
    return [stub for stub in dict.fromkeys(report.environment.get("expected", ())) if stub not in judged]


def with_expectations(report: Report) -> Report:
    """With a `missing` failure for each stub of --expect that had its chance to be judged and was not."""
    if not report.is_complete:
        return report
    failures = []
    for stub in unmet_expectations(report):
        own = [result for result in report.results if result.routine == stub]
        if not any(result.kind == Kind.MISSING for result in own) and not _may_be_lost_to_an_error(report, stub):
            failures.append(_missing(stub, own))
    return replace(report, results=[*report.results, *failures])


def _judges(result: Result) -> bool:
    return is_proof(result) or (result.verdict == Verdict.FAIL and result.kind != Kind.MISSING)


def _may_be_lost_to_an_error(report: Report, stub: str) -> bool:
    absent_on = {r.profile for r in report.results if r.routine == stub and r.verdict == Verdict.ABSENT}
    return any(
        result.routine == stub or (result.routine is None and result.profile not in absent_on)
        for result in report.results
        if result.verdict == Verdict.ERROR
    )


def _missing(stub: str, absences: list[Result]) -> Result:
    reasons = Counter(result.detail for result in absences if result.detail)
    reason = max(reasons, key=reasons.__getitem__, default="no test of this run reaches it")
    detail = f"--expect names it, but it was judged on no profile: {reason}"
    return Result(stub, Verdict.FAIL, Kind.MISSING, detail, test="--expect")
