"""What a review comes to."""

from collections.abc import Iterable, Iterator

from rvjdk.base.ui import listed
from rvjdk.report import gate, grid
from rvjdk.report.diff import Outcome
from rvjdk.report.model import results_of
from rvjdk.results import Result
from rvjdk.review.pipeline import Review
from rvjdk.tools.build.upstream_gate.model import GateResult


def decide(review: Review) -> Outcome:
    """That of the diff, unless the review knows of something that the checks could not see."""
    compiler = review.gate or GateResult()
    if compiler.diagnostics or review.diff.outcome == Outcome.BROKE:
        return Outcome.BROKE
    if compiler.error or (review.board and review.board.error):
        return Outcome.ERROR
    if review.diff.outcome != Outcome.NOTHING_BROKE:
        return review.diff.outcome
    gaps = review.subject.not_compiled, review.why_no_upstream_tests, unjudged_names(review), tests_not_run(review)
    if any(gaps) or compiler.is_blinded or (review.board and review.board.is_incomplete):
        return Outcome.INCOMPLETE
    if review.subject.why_identical:
        return Outcome.NO_CHANGE
    has_changed = review.places or review.outside or review.subject.flags
    return Outcome.NOTHING_BROKE if has_changed or review.request.stubs else Outcome.NO_CHANGE


def unjudged_names(review: Review) -> list[str]:
    """The stubs that the user named one by one, and of which the review has nothing to say."""
    if review.subject.why_identical:
        return []
    mentioned = {*review.diff.untested, *stubs_of([*review.diff.broke, *review.diff.unjudged])}
    return [s for s in gate.without_evidence(review.request.named, results_of(review.heads)) if s not in mentioned]


def tests_not_run(review: Review) -> list[str]:
    """The values of --test of which no test gave a verdict."""
    return [asked.name for asked in review.asked_tests if not asked.profiles]


def describe_gaps_upstream(review: Review) -> Iterator[str]:
    """For the headline: what the gate and --test add to the outcome."""
    if review.gate and review.gate.diagnostics:
        places = [one.place.rpartition("/")[2] for one in review.gate.diagnostics]
        yield f"Upstream's gate would fail, at {listed(list(dict.fromkeys(places)), 3)}"
    elif review.gate and review.gate.error:
        yield "Upstream's gate could not be run"
    elif review.gate and review.gate.is_blinded:
        yield "Upstream's gate fails on the base too, which may hide a new error"
    if names := tests_not_run(review):
        yield f"Named with --test but not run: {listed(names)}"


def stubs_of(results: Iterable[Result]) -> list[str]:
    return grid.in_row_order({result.routine for result in results if result.routine})
