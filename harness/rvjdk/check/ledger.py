"""Every result that a plan makes due ends in the verdicts that its run earned, or in `error`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.results import Result, Verdict

NO_VERDICT = "the test ended before it had a verdict on this stub"


def share_of(results: Iterable[Result], own: Collection[str], ran: Collection[str]) -> list[Result]:
    """What a job takes from a run of the stubs `ran`. The results of those that are not its `own` are other jobs'."""

    def is_ours(result: Result) -> bool:
        if result.routine is None or result.routine in own:
            return True
        # A crash may lie in a stub that nobody chose.
        return result.routine not in ran and result.is_finding

    return list(filter(is_ours, results))


def settled(results: Sequence[Result], due: Sequence[str], absent: Collection[str]) -> list[Result]:
    """With a verdict for each due stub. What stopped the whole run is the verdict of each stub that it cost."""
    judged = {result.routine for result in results}
    missing = [Result(stub, Verdict.ABSENT) for stub in due if stub not in judged and stub in absent]
    lost = [stub for stub in due if stub not in judged and stub not in absent]
    if not lost:
        return [*results, *missing]
    kept = list(results)
    cause = next(filter(_stops_the_run, results), None)
    if cause is None:
        logs = next((result.logs for result in results if result.logs), None)
        cause = Result(None, Verdict.ERROR, detail=NO_VERDICT, logs=logs)
    else:
        kept.remove(cause)
    return [*kept, *(replace(cause, routine=stub) for stub in lost), *missing]


def _stops_the_run(result: Result) -> bool:
    return result.routine is None and (result.verdict == Verdict.ERROR or result.symptom == DOES_NOT_START)


def is_final(results: Sequence[Result], due: Iterable[str]) -> bool:
    """Whether --resume may keep these results."""
    judged = {result.routine for result in results}
    return judged.issuperset(due) and all(result.verdict != Verdict.ERROR for result in results)
