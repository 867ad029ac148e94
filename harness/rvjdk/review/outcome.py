"""What a review comes to."""

from collections.abc import Iterable

from rvjdk.report import gate, grid
from rvjdk.report.diff import Outcome
from rvjdk.report.model import results_of
from rvjdk.results import Result
from rvjdk.review.pipeline import Review


def decide(review: Review) -> Outcome:
    """That of the diff, unless the review knows of something that the checks could not see."""
    if review.subject.why_identical:
        return Outcome.INCOMPLETE if review.subject.not_compiled else Outcome.NO_CHANGE
    if review.diff.outcome != Outcome.NOTHING_BROKE:
        return review.diff.outcome
    if review.subject.not_compiled or review.why_no_upstream_tests or unjudged_names(review):
        return Outcome.INCOMPLETE
    has_changed = review.places or review.outside or review.subject.flags
    return Outcome.NOTHING_BROKE if has_changed or review.request.stubs else Outcome.NO_CHANGE


def unjudged_names(review: Review) -> list[str]:
    """The stubs that the user named one by one, and of which the review has nothing to say."""
    if review.subject.why_identical:
        return []
    mentioned = {*review.diff.untested, *stubs_of([*review.diff.broke, *review.diff.unjudged])}
    return [s for s in gate.without_evidence(review.request.named, results_of(review.heads)) if s not in mentioned]


def stubs_of(results: Iterable[Result]) -> list[str]:
    return grid.in_row_order({result.routine for result in results if result.routine})
