"""Gathers the results that show one fault, defect or error into one finding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait


@dataclass(frozen=True)
class Finding:
    results: list[Result]

    @property
    def verdict(self) -> Verdict:
        return self.results[0].verdict

    @property
    def example(self) -> Result:
        """The result that shows the fault best: from a direct call, on the profile that really ran it."""
        return min(self.results, key=lambda result: (not _is_direct(result), result.shared_with is not None))

    @property
    def stubs(self) -> list[str]:
        return sorted({result.routine for result in self.results if result.routine})

    @property
    def profiles(self) -> set[str]:
        return {result.profile for result in self.results}

    @property
    def suspects(self) -> tuple[str, ...]:
        """The traits that this kind of fault needs in order to show."""
        if self.example.kind != Kind.MISALIGNED:
            return ()
        mnemonics = {match for result in self.results for match in re.findall(r"^misaligned (\S+)", result.symptom)}
        mnemonics |= {site.split()[1] for result in self.results for site in result.sites}
        return tuple({f"trapping {'vector' if name.startswith('v') else 'scalar'} access" for name in mnemonics})


def _is_direct(result: Result) -> bool:
    return has_trait(result.suite, Trait.CALLS_DIRECTLY)


def group_findings(results: Sequence[Result]) -> list[Finding]:
    """The gravest first."""
    groups: dict[tuple[Verdict, object], list[Result]] = {}
    for result in results:
        if result.is_finding:
            groups.setdefault((result.verdict, cause_of(result)), []).append(result)
    return sorted(map(Finding, groups.values()), key=lambda finding: list(Verdict).index(finding.verdict))


def plainly_passed(results: Sequence[Result]) -> list[str]:
    """The tests that passed without naming a stub, and went wrong nowhere."""
    wrong = {result.test_name for result in results if result.is_bad and result.kind != Kind.MISSING}
    passed = (result.test_name for result in results if result.routine is None and result.verdict == Verdict.PASS)
    return [name for name in dict.fromkeys(passed) if name not in wrong]


def cause_of(result: Result) -> object:
    if result.verdict == Verdict.ERROR:
        return result.detail
    if result.symptom == DOES_NOT_START:
        return result.symptom, result.kind
    if result.kind == Kind.TEST_FAILED:
        return result.test_name, result.kind
    if result.kind == Kind.FLAGS:
        return result.likeness or result.symptom
    if result.kind == Kind.MISALIGNED and result.routine is None:
        return result.symptom.partition(" in ")[2], result.kind
    return result.defect or (result.routine, result.kind, result.resembles)
