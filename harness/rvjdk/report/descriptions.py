"""Each finding in words: what is wrong and where, the evidence, and the commands that lead to it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from rvjdk.base.ui import listed, printable
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import disclosure, findings, pasting, source
from rvjdk.report.findings import Finding
from rvjdk.report.model import Report
from rvjdk.report.paths import short_path
from rvjdk.results import Blame, Kind, Result, Verdict

# For a result without a symptom. Any other kind reads well without its hyphens.
_KINDS_IN_WORDS: dict[str, str] = {
    Kind.OUT_OF_BOUNDS: "access out of bounds",
    Kind.ABI: "breaks the calling convention",
    Kind.MISALIGNED: "misaligned access",
    Kind.NOT_EXECUTED: "generated but never run",
}


@dataclass(frozen=True)
class Description:
    """`commands` are pairs such as `again` and the command."""

    verdict: Verdict
    title: str
    details: list[str]
    explanation: str
    commands: list[tuple[str, str]]
    resembles: str | None = None
    """The known defect that a new fault looks like."""
    blamed: tuple[Blame, ...] = ()
    changed: tuple[Blame, ...] = ()


def describe_findings(report: Report, *, is_public: bool = False) -> list[Description]:
    """The gravest first."""
    return [
        withheld(finding) if is_public and disclosure.is_released_risk(finding) else described(report, finding)
        for finding in findings.group_findings(report.results)
    ]


def withheld(finding: Finding) -> Description:
    return Description(finding.verdict, f"{listed(finding.stubs) or 'the JVM'}: {disclosure.WITHHELD}", [], "", [])


def described(report: Report, finding: Finding) -> Description:
    example = finding.example
    title = ", ".join(filter(None, [_what(report, finding), _where(report, finding)]))
    details = [printable(line) for line in (*_origin(report, example), *example.detail.splitlines())]
    commands = list(_commands(report, example))
    explanation = _explanation(report, example)
    blamed = tuple(source.blamed_for_fault(example))
    return Description(
        finding.verdict, printable(title), details, explanation, commands, example.resembles, blamed, example.changed
    )


def _explanation(report: Report, example: Result) -> str:
    if (name := example.likeness) is None or name not in report.defects:
        return ""
    known = f"{name}: {report.defects[name]}"
    return known if example.defect else f"This code is in no released JDK, but its fault looks like {known}"


def _what(report: Report, finding: Finding) -> str:
    example = finding.example
    if example.kind == Kind.TEST_FAILED:
        return f"{example.test_name} failed with no single stub to blame"
    if finding.verdict == Verdict.ERROR:
        return f"rvjdk could not judge {listed(finding.stubs)}" if finding.stubs else "rvjdk could not finish a test"
    if example.symptom == DOES_NOT_START:
        return example.symptom
    kind = example.kind or ""
    symptom = report.defect_titles.get(example.defect or "") or example.symptom
    symptom = symptom or _KINDS_IN_WORDS.get(kind, kind.replace("-", " "))
    return ": ".join(filter(None, [listed(finding.stubs), symptom]))


def _where(report: Report, finding: Finding) -> str:
    names = [name for name in finding.profiles if name in report.profiles]
    if len(names) < 2:
        return f"on {names[0]}" if names else ""
    if len(names) == len(report.profiles):
        return f"on {_all(len(names))} profiles"
    # A profile without the stub says nothing about what brings the fault out.
    affected, candidates = report.traits.set_of(names), 0
    for stub in finding.stubs:
        candidates |= report.generated.get(stub, 0)
    suites, stubs = {result.suite for result in finding.results}, finding.stubs
    attempts = [result for result in report.results if result.routine in stubs and result.suite in suites]
    if report.environment.auto or any(result.is_undecided for result in attempts):
        # Nor does one on which it was not tested, or only left undecided.
        tested = {result.profile for result in attempts if not result.is_undecided}
        candidates &= report.traits.set_of(tested & report.profiles.keys())
        if candidates == affected:
            return f"on {_all(len(names))} profiles that tested {'it' if len(finding.stubs) == 1 else 'them'}"
    if candidates == affected:
        return f"on {_all(len(names))} profiles that have {'it' if len(finding.stubs) == 1 else 'them'}"
    if affected & ~candidates:
        candidates = report.traits.everyone
    shared = report.traits.name_cause(names, candidates, finding.suspects)
    return f"on {len(names):,} of {len(report.profiles):,} profiles: {shared}"


def _all(count: int) -> str:
    return "both" if count == 2 else f"all {count:,}"


def _origin(report: Report, example: Result) -> Iterator[str]:
    if cpu := report.profiles.get(example.profile):
        about = cpu.description or cpu.spec
        profile = example.profile if about == example.profile else f"{example.profile} ({about})"
        yield f"seen in {example.suite} ({example.test}) on {profile}" + (
            ", by an earlier check" if example.reused else ""
        )


def _commands(report: Report, example: Result) -> Iterator[tuple[str, str]]:
    if example.reproduce:
        yield "again", pasting.repeat_command(example.reproduce) + (" --fresh" if example.reused else "")
    if example.case:
        case = pasting.case_arguments(example.case, report.environment.jdk)
        if not report.environment.case:
            board = report.environment.board
            options = [*(["--board", board.host] if board else []), *(["--strict"] if example.defect else [])]
            yield "replay", f"rvjdk check {case} {shlex.join(options)}".rstrip()
        yield "debug", f"rvjdk debug {case}"
    if example.logs and not example.defect:
        yield "logs", short_path(example.logs)
