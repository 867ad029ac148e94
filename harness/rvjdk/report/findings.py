"""Gathers the results that show one fault, defect or error into one finding."""

from collections.abc import Sequence
from dataclasses import dataclass

from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.results import Kind, Result, Verdict


@dataclass(frozen=True)
class Finding:
    results: list[Result]

    @property
    def verdict(self) -> Verdict:
        return self.results[0].verdict

    @property
    def example(self) -> Result:
        """The result that shows the fault best: from a direct call, on the profile that really ran it."""
        return min(self.results, key=lambda result: (result.suite != "stubs", result.shared_with is not None))

    @property
    def stubs(self) -> list[str]:
        return sorted({result.routine for result in self.results if result.routine})

    @property
    def profiles(self) -> set[str]:
        return {result.profile for result in self.results}

    @property
    def suspects(self) -> tuple[str, ...]:
        """The traits that this kind of fault needs in order to show."""
        return ("trapping vector access", "trapping scalar access") if self.example.kind == Kind.MISALIGNED else ()


def among(results: Sequence[Result]) -> list[Finding]:
    """The gravest first."""
    groups: dict[tuple[Verdict, object], list[Result]] = {}
    for result in results:
        if result.verdict not in (Verdict.PASS, Verdict.ABSENT):
            groups.setdefault((result.verdict, _cause(result)), []).append(result)
    return sorted(map(Finding, groups.values()), key=lambda finding: list(Verdict).index(finding.verdict))


def test_name(result: Result) -> str:
    """Without the number of the run within the test."""
    return result.test.partition("#")[0]


def plainly_passed(results: Sequence[Result]) -> list[str]:
    """The tests that passed without naming a stub, and went wrong nowhere."""
    wrong = {test_name(result) for result in results if result.is_bad and result.kind != Kind.MISSING}
    passed = (test_name(result) for result in results if result.routine is None and result.verdict == Verdict.PASS)
    return [name for name in dict.fromkeys(passed) if name not in wrong]


def _cause(result: Result) -> object:
    if result.verdict == Verdict.ERROR:
        return result.detail
    if result.symptom == DOES_NOT_START:
        return result.symptom, result.kind
    if result.kind == Kind.TEST_FAILED:
        return test_name(result), result.kind
    if result.kind == Kind.FLAGS:
        return result.defect or result.symptom
    if result.kind == Kind.MISALIGNED and result.routine is None:
        return result.symptom.partition(" in ")[2], result.kind
    return result.defect or (result.routine, result.kind)
