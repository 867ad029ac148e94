"""A review's findings, sorted by what they mean for the change, each with whether its details may be public."""

import enum
from dataclasses import dataclass

from rvjdk.report import disclosure, findings, measured
from rvjdk.report.findings import Finding
from rvjdk.report.measured import Facts
from rvjdk.report.model import Report
from rvjdk.results import Result, Verdict
from rvjdk.review.pipeline import Review
from rvjdk.suites.jtreg.groups import JtregTest


class Standing(enum.StrEnum):
    BROKE = "FAIL"
    ERROR = "ERROR"
    UNJUDGED = "Not judged"
    FIXED = "Fixed"
    ALREADY_BROKEN = "Already broken"
    UNRELATED = "Already broken, outside the change"


NEW = (Standing.BROKE, Standing.ERROR, Standing.UNJUDGED)


@dataclass(frozen=True)
class Entry:
    standing: Standing
    finding: Finding
    reports: list[Report]
    """Those of its side, with its own first."""
    is_withheld: bool

    @property
    def facts(self) -> Facts:
        return measured.state_facts(self.finding, self.reports, is_withheld=self.is_withheld)


def is_related(review: Review, result: Result) -> bool:
    """Whether it is of a stub that the branch changed, or of a stub or a test that the user named."""
    if result.test_name in (JtregTest(path).name for asked in review.asked_tests for path in asked.tests):
        return True
    return result.routine in (*review.places, *review.request.named, *review.subject.with_other_calls)


def list_entries(review: Review, *, discloses: bool) -> list[Entry]:
    """The gravest first."""
    found, heads, entries = review.diff, review.heads, []
    groups = {
        Standing.BROKE: found.broke,
        Standing.ERROR: [result for result in found.unjudged if result.verdict == Verdict.ERROR],
        Standing.UNJUDGED: [result for result in found.unjudged if result.verdict != Verdict.ERROR],
        Standing.FIXED: found.fixed,
        Standing.ALREADY_BROKEN: [result for result in found.already_broken if is_related(review, result)],
        Standing.UNRELATED: [result for result in found.already_broken if not is_related(review, result)],
    }
    for standing, results in groups.items():
        is_risk = disclosure.is_released_risk if standing == Standing.BROKE else disclosure.is_risk
        for finding in findings.group_findings(results):
            is_of_base = standing == Standing.FIXED or not any(_has(report, finding.example) for report in heads)
            side = review.bases if is_of_base else heads
            reports = sorted(side, key=lambda report: not _has(report, finding.example))
            entries.append(Entry(standing, finding, reports or heads, is_risk(finding) and not discloses))
    return entries


def _has(report: Report, result: Result) -> bool:
    place = result.profile, result.routine, result.logs
    return any((other.profile, other.routine, other.logs) == place for other in report.results)
