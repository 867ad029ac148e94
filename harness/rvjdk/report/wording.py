"""What a reader is told about a report, as plain text. The terminal, Markdown and HTML all show these."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rvjdk.base import ui
from rvjdk.check import sharing
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm.absence import NO_SUCH_STUB
from rvjdk.report import grouping
from rvjdk.report.model import Report
from rvjdk.results import Kind, Verdict

NO_STUB = "(no single stub)"
WORDS = {
    Verdict.FAIL: "FAIL",
    Verdict.ERROR: "ERROR",
    Verdict.KNOWN: "known",
    Verdict.PASS: "pass",
    Verdict.ABSENT: "-",
}
LEGEND = "pass: right, and proven to have run    known: a listed defect    -: absent"
_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Grid:
    """Each cell has the gravest verdict of all suites. In a large matrix, profiles with equal cells share a column."""

    rows: list[str]
    columns: list[list[str]]
    cells: dict[tuple[str, str], Verdict]


@dataclass(frozen=True)
class Story:
    """One finding. `commands` are pairs such as `again` and the command."""

    verdict: Verdict
    title: str
    details: list[str]
    explanation: str
    commands: list[tuple[str, str]]


def grid(report: Report) -> Grid:
    cells: dict[tuple[str, str], Verdict] = {}
    for result in sorted(report.results, key=lambda result: -list(Verdict).index(result.verdict)):
        cells[result.routine or NO_STUB, result.profile] = result.verdict
    routines = {routine for routine, _ in cells}
    rows = [name for name in (*INTRINSICS, *sorted(routines - INTRINSICS.keys())) if name in routines]
    columns: dict[object, list[str]] = {}
    for name in report.profiles:
        key = tuple(cells.get((row, name)) for row in rows) if len(report.profiles) > _MOST_COLUMNS else name
        columns.setdefault(key, []).append(name)
    return Grid(rows, list(columns.values()), cells)


def column_title(report: Report, members: list[str]) -> str:
    return f"{len(members)} profiles: {grouping.what_they_share(members, report.cpus)}" if members[1:] else members[0]


def headline(report: Report) -> str:
    """The one sentence for a reviewer."""
    findings = Counter(finding.example.verdict for finding in grouping.findings(report.results))
    nouns = {Verdict.FAIL: "fault", Verdict.ERROR: "harness error", Verdict.KNOWN: "known defect"}
    facts = [ui.counted(findings[verdict], noun) for verdict, noun in nouns.items() if findings[verdict]]
    proven = _proven(report)
    facts.append(
        f"{ui.counted(len(proven), 'stub')} proven to run on {ui.counted(len(report.profiles), 'CPU profile')}"
    )
    states = {
        "FAILED": findings[Verdict.FAIL],
        "INCOMPLETE": findings[Verdict.ERROR] or not report.is_complete,
        "NOTHING PROVEN": not proven,
        "NO NEW FAULT": findings[Verdict.KNOWN],
        "PASSED": True,
    }
    return f"{next(state for state, holds in states.items() if holds)}: {', '.join(facts)}"


def _proven(report: Report) -> set[str]:
    ran = (r for r in report.results if r.verdict not in (Verdict.ABSENT, Verdict.ERROR))
    return {r.routine for r in ran if r.routine and r.kind not in (Kind.MISSING, Kind.NOT_EXECUTED)}


def absences(report: Report) -> Iterator[str]:
    reasons: dict[str, dict[str, set[str]]] = {}
    for result in report.results:
        if result.verdict == Verdict.ABSENT:
            reasons.setdefault(result.routine or result.test, {}).setdefault(result.detail, set()).add(result.profile)
    by_text: dict[str, list[str]] = {}
    for stub, own in reasons.items():
        commonest = sorted(own, key=lambda reason: -len(own[reason]))
        texts = [reason.removesuffix(", which this profile lacks") for reason in commonest[:3]]
        text = "; elsewhere ".join(texts) + (" (report.json has each profile's reason)" if commonest[3:] else "")
        by_text.setdefault(text, []).append(stub)
    for text in sorted(by_text, key=lambda text: text != NO_SUCH_STUB):
        yield f"absent: {', '.join(by_text[text])}: {text}"


def never_run(report: Report) -> dict[str, set[str]]:
    """For each variant that the stubs suite called: the instructions that it reached on no profile."""
    missed: dict[str, set[str]] = {}
    for result in report.results:
        if result.coverage and result.coverage["code"] in report.code and not report.environment["case"]:
            unreached = set(result.coverage["unreached"])
            missed[result.coverage["code"]] = missed.get(result.coverage["code"], unreached) & unreached
    return missed


def coverage(report: Report) -> Iterator[str]:
    if missed := never_run(report):
        total = sum(len(report.code[key].listing) for key in missed)
        ran = total - sum(map(len, missed.values()))
        yield f"coverage: {ran:,} of {total:,} reachable instructions ran, in {ui.counted(len(missed), 'stub variant')}"
    worst = {report.code[key].routine: sorted(missed[key]) for key in sorted(missed, key=lambda key: len(missed[key]))}
    for routine, lines in worst.items():
        if lines:
            more = f"; and {len(lines) - 2} more in report.html" if lines[2:] else ""
            yield f"never reached in {routine}: {'; '.join(lines[:2])}{more}"
    if unchecked := sorted({name for cpu in report.profiles.values() for name in cpu.unchecked}):
        yield f"unchecked (rvjdk has no check for them): {', '.join(unchecked)}"


def stories(report: Report) -> list[Story]:
    return [_story(report, finding) for finding in grouping.findings(report.results)]


def _story(report: Report, finding: grouping.Finding) -> Story:
    example = finding.example
    cpu = report.profiles.get(example.profile)
    about = cpu and (cpu.description or cpu.spec)
    where = f"on {example.profile}" + (f" ({about})" if about and about != example.profile else "")
    title = "  ".join(filter(None, [", ".join(finding.routines), example.kind, where if cpu else ""]))
    lines = (f"{example.suite} ({example.test}): " * bool(example.suite) + example.detail).splitlines()
    details = [re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", line) for line in lines]
    if cpu and len(report.profiles) > 1:
        # A profile without the stub says nothing about what brings the fault out.
        names = {name for name, other in report.profiles.items() if other.code.keys() & finding.routines}
        rivals = [p for p in report.cpus if p.name in names] if names >= finding.profiles else report.cpus
        share = grouping.what_they_share(finding.profiles, rivals, finding.suspects)
        share += " that have the stub" * (share == "all" and len(rivals) < len(report.cpus))
        details.append(f"on {len(finding.profiles):,} of {len(report.profiles):,} profiles: {share}")
    commands = [("again", example.reproduce)] if example.reproduce else []
    if example.case:
        case = shlex.quote(short(example.case))
        if not report.environment["case"]:
            commands.append(("replay", f"rvjdk check --case {case}{' --strict' * bool(example.defect)}"))
        commands.append(("debug", f"rvjdk debug --case {case}"))
    if example.logs and not example.defect:
        commands.append(("logs", short(example.logs)))
    explanation = f"{example.defect}: {report.defects[example.defect]}" if example.defect in report.defects else ""
    return Story(example.verdict, title, details, explanation, commands)


def circumstances(report: Report) -> Iterator[str]:
    """What ran, on what, and what limits the verdicts."""
    environment, results = report.environment, report.results
    image = f" on {environment['image']} image" if environment["image"] == "Debian's" else ""
    image = image or (f" on the image {environment['image']}" if environment["image"] else "")
    emulator = f"QEMU {environment['qemu']['version']} in {environment['backend']} mode{image}"
    yield f"JDK {environment['jdk']['version']}, {emulator}, seed {environment['seed']}"
    if environment["jvm_args"]:
        yield f"with JVM arguments {shlex.join(environment['jvm_args'])}"
    yield from (f"warning: this QEMU is too old: {text}" for text in environment["qemu"]["blind_spots"])
    for suite, tests in report.run.tests.items():
        if names := list(dict.fromkeys(result.profile for result in results if result.suite == suite)):
            manner = {"jtreg": ", as upstream describes them" if environment["upstream"] else ", shortened"}
            what = f" ({', '.join(tests[:12])}{', ...' if tests[12:] else ''}{manner.get(suite, '')})" if tests else ""
            yield f"ran {suite}{what} on {' '.join(names) if len(names) <= 3 else f'{len(names):,} profiles'}"
    for note in dict.fromkeys(note for cpu in report.profiles.values() for note in cpu.notes):
        names = [name for name, cpu in report.profiles.items() if note in cpu.notes]
        yield f"note for {grouping.what_they_share(names, report.cpus) if names[3:] else ' '.join(names)}: {note}"
    if shared := sum(result.shared_with is not None for result in results):
        yield f"{shared:,} results come from another profile's run. {sharing.RULE}"
    judged = {result.routine for result in results}
    if results and (untested := [stub for stub in environment["required"] if stub not in judged]):
        yield f"warning: required, but no test that ran has a verdict on it: {', '.join(untested)}"
    if report.run.shard:
        yield "this is shard {} of {}; `rvjdk report --merge` joins them".format(*report.run.shard)
    if not report.is_complete:
        yield f"incomplete: {report.run.finished} of {report.run.planned} tests ran; --resume runs the rest"
    if not _proven(report) and not any(result.verdict == Verdict.FAIL for result in results):
        yield "warning: no stub was proven to run (--require makes an absent stub a failure)"


def tally(report: Report) -> str:
    counts = Counter(result.verdict for result in report.results)
    return f"{', '.join(f'{counts[verdict]:,} {verdict}' for verdict in Verdict)} in {report.run.seconds:.0f} s"


def short(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") else relative
