"""What a review comes to: its outcome, its lists of stubs, and its exit status."""

import enum
from collections.abc import Iterable

from rvjdk.base.errors import HarnessError
from rvjdk.report import grid
from rvjdk.report.model import results_of
from rvjdk.report.outcome import is_proof
from rvjdk.results import Result
from rvjdk.review.pipeline import Review


class Outcome(enum.StrEnum):
    BROKE = "broke"
    ERROR = "error"
    INCOMPLETE = "incomplete"
    NO_CHANGE = "no-change"
    NOTHING_BROKE = "nothing-broke"


def of(review: Review) -> Outcome:
    gravest_first = [
        (Outcome.BROKE, review.judgement.broke),
        (Outcome.ERROR, review.judgement.unjudged),
        (Outcome.INCOMPLETE, review.unknown or unproven(review)),
        (Outcome.NO_CHANGE, review.subject.why_identical),
        (Outcome.NOTHING_BROKE, review.places or review.outside or review.settings.stubs),
    ]
    return next((outcome for outcome, holds in gravest_first if holds), Outcome.NO_CHANGE)


def exit_status(review: Review) -> int:
    return {Outcome.BROKE: 1, Outcome.ERROR: HarnessError.exit_status}.get(of(review), 0)


def unproven(review: Review) -> list[str]:
    """The changed stubs that the new JDK has, and whose results no test judged."""
    results = [result for result in results_of(review.heads) if result.suite in ("stubs", "api", "jtreg")]
    judged = {result.routine for result in results if is_proof(result) or result.is_bad}
    gone = {result.routine for result in results} - {stub for report in review.heads for stub in report.generated}
    return [stub for stub in review.places if stub not in judged and stub not in gone]


def stubs_of(results: Iterable[Result]) -> list[str]:
    return grid.in_row_order({result.routine for result in results if result.routine})
