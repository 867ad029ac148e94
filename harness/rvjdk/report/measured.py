"""A finding as measured facts alone, for a pull request: no explanation of a defect, no advice and no command."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rvjdk.base.ui import listed, printable
from rvjdk.report import descriptions, source
from rvjdk.report.cpu_words import describe_cpu
from rvjdk.report.findings import Finding
from rvjdk.report.model import Report, results_of
from rvjdk.report.paths import tree_path
from rvjdk.report.traits import TraitIndex
from rvjdk.results import Blame, Verdict


@dataclass(frozen=True)
class Facts:
    """Each of the blames has another innermost line, named from the top of the tree."""

    title: str
    details: Sequence[str] = ()
    blamed: Sequence[Blame] = ()
    changed: Sequence[Blame] = ()
    """Changed lines that the failing case ran."""


def state_facts(finding: Finding, reports: Sequence[Report], *, is_withheld: bool) -> Facts:
    if is_withheld:
        return Facts(descriptions.withheld(finding).title)
    example = finding.example
    cpus = {name: cpu.spec for report in reports for name, cpu in report.profiles.items()}
    details = [line for line in example.detail.splitlines() if line not in example.advice]
    if example.profile in cpus:
        details.append(f"seen in {example.suite} ({example.test}) on {cpus[example.profile]}")
    # Without profiles and defects, a title says only what was seen.
    what = descriptions.described(replace(reports[0], profiles={}, defects={}, defect_titles={}), finding).title
    return Facts(
        ", ".join(filter(None, [what, _where(finding, reports)])),
        list(map(printable, details)),
        _by_line(blame for result in (example, *finding.results) for blame in source.blamed_for_fault(result)),
        _by_line(example.changed),
    )


def _by_line(blames: Iterable[Blame]) -> list[Blame]:
    found: dict[str, Blame] = {}
    for blame in blames:
        if lines := tuple(map(tree_path, blame.lines)):
            found.setdefault(lines[0], replace(blame, lines=lines))
    return list(found.values())


def _where(finding: Finding, reports: Sequence[Report]) -> str:
    tests = {(result.suite, result.routine) for result in finding.results}
    silent = (Verdict.ABSENT, Verdict.UNDECIDED)
    tested = {r.profile for r in results_of(reports) if (r.suite, r.routine) in tests and r.verdict not in silent}
    cpus = {cpu.name: cpu for report in reports for cpu in report.cpus if cpu.name in tested | finding.profiles}
    failing = [name for name in cpus if name in finding.profiles]
    if len(failing) < 2:
        return f"on a CPU with {describe_cpu(cpus[failing[0]])}" if failing else ""
    if len(failing) == len(cpus):
        return f"on all {len(cpus):,} CPUs that were tested"
    shared = TraitIndex(list(cpus.values())).name_cause(failing, suspects=finding.suspects)
    return f"on {len(failing):,} of {len(cpus):,} CPUs" + ("" if shared == listed(failing) else f", {shared}")
