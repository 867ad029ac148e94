"""What a check prints at its end: the table, the absent stubs, the findings and a summary."""

import os
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from rvjdk import sharing, ui
from rvjdk.absence import NO_SUCH_STUB
from rvjdk.intrinsics import INTRINSICS
from rvjdk.plan import SUITES, Plan
from rvjdk.report import grouping
from rvjdk.results import Result, Verdict
from rvjdk.session import Session
from rvjdk.stubs import known

_CELLS = {
    Verdict.FAIL: ("FAIL", "bold red"),
    Verdict.ERROR: ("ERROR", "bold magenta"),
    Verdict.KNOWN: ("known", "yellow"),
    Verdict.PASS: ("pass", "green"),
    Verdict.ABSENT: ("-", "dim"),
    None: ("", ""),
}
_MOST_COLUMNS = 12
_NO_STUB = "(no single stub)"


def show(plan: Plan, session: Session) -> None:
    results = session.results
    sections = [_table(plan, results), _absent(results), _coverage(plan, results)]
    sections += [_finding(plan, finding) for finding in grouping.findings(results)]
    for section in (*sections, _summary(plan, session)):
        if lines := list(section):
            ui.output.print()
            for line in lines:
                ui.output.print(line)


def _table(plan: Plan, results: list[Result]) -> Iterator[Text | str]:
    """Each cell has the gravest verdict of all suites."""
    gravest: dict[tuple[str, str], Verdict] = {}
    for result in sorted(results, key=lambda result: -list(Verdict).index(result.verdict)):
        gravest[result.routine or _NO_STUB, result.profile] = result.verdict
    routines = {routine for routine, _ in gravest}
    rows = [name for name in (*INTRINSICS, *sorted(routines - INTRINSICS.keys())) if name in routines]
    if not rows:
        return
    columns: dict[object, list[str]] = {}
    for profile in plan.profiles:
        cells = tuple(gravest.get((row, profile.name)) for row in rows)
        columns.setdefault(cells if len(plan.profiles) > _MOST_COLUMNS else profile.name, []).append(profile.name)
    margin = max(map(len, rows)) + 2
    names = [members[0] for members in columns.values()]
    fits = len(names) == len(plan.profiles) and margin + sum(max(len(n), 5) + 1 for n in names) <= ui.output.width
    titles = names if fits else [str(number) for number in range(1, len(names) + 1)]
    widths = [max(len(title), 5) + 1 for title in titles]
    yield Text("".ljust(margin) + "".join(map(str.ljust, titles, widths)).rstrip(), "bold")
    for row in rows:
        line = Text(row.ljust(margin))
        for name, width in zip(names, widths, strict=True):
            word, style = _CELLS[gravest.get((row, name))]
            line.append(word.ljust(width), style)
        line.rstrip()
        yield line
    yield ""
    for title, members in zip(titles, columns.values(), strict=True) if not fits else ():
        shared = f"{len(members)} profiles: {grouping.what_they_share(members, plan.profiles)}"
        yield f"{title:>3}  {shared if members[1:] else members[0]}"
    yield "pass: right, and proven to have run    known: a listed defect    -: absent"


def _absent(results: list[Result]) -> Iterator[str]:
    reasons: dict[str, dict[str, set[str]]] = {}
    for result in results:
        if result.verdict == Verdict.ABSENT:
            reasons.setdefault(result.routine or result.test, {}).setdefault(result.detail, set()).add(result.profile)
    by_text: dict[str, list[str]] = {}
    for stub, own in reasons.items():
        commonest = sorted(own, key=lambda reason: -len(own[reason]))
        texts = [reason.removesuffix(", which this profile lacks") for reason in commonest[:3]]
        text = "; elsewhere ".join(texts) + (" (report.json has each profile's reason)" if commonest[3:] else "")
        by_text.setdefault(text, []).append(stub)
    for text in sorted(by_text, key=lambda text: text != NO_SUCH_STUB):
        yield from _wrapped(f"absent: {', '.join(by_text[text])}: {text}", "", "        ")


def _coverage(plan: Plan, results: list[Result]) -> Iterator[str]:
    """Over all profiles, for each variant of a stub's code."""
    never_run: dict[tuple[str, str], set[str]] = {}
    sizes: dict[tuple[str, str], int] = {}
    for result in results:
        if result.coverage and result.routine:
            variant = (result.routine, result.coverage["code"])
            missed = set(result.coverage["unreached"])
            never_run[variant] = never_run.get(variant, missed) & missed
            sizes[variant] = result.coverage["instructions"]
    if sizes and not plan.options.case:
        total, missing = sum(sizes.values()), sum(map(len, never_run.values()))
        yield f"coverage: {total - missing:,} of {total:,} reachable instructions ran, in {len(sizes)} stub variants"
    worst = sorted((variant for variant in sizes if never_run[variant]), key=lambda v: -len(never_run[v]))
    for routine in dict.fromkeys(routine for routine, _ in worst if not plan.options.case):
        lines = sorted(never_run[next(variant for variant in worst if variant[0] == routine)])
        more = f"; and {len(lines) - 2} more in report.json" if lines[2:] else ""
        yield f"  never reached in {routine}: {'; '.join(lines[:2])}{more}"
    if unchecked := sorted({name for profile in plan.profiles for name in plan.probes[profile].unchecked}):
        yield from _wrapped(f"unchecked (rvjdk has no check for them): {', '.join(unchecked)}", "", "  ")


def _finding(plan: Plan, finding: grouping.Finding) -> Iterator[Text | str]:
    example = finding.example
    word, style = _CELLS[example.verdict]
    profile = next((profile for profile in plan.profiles if profile.name == example.profile), None)
    about = profile and (profile.description or profile.spec)
    where = f"on {example.profile}" + (f" ({about})" if about and about != example.profile else "")
    title = [", ".join(finding.routines), example.kind, where if profile else ""]
    yield Text.assemble((word.upper().ljust(6), style), "  ".join(filter(None, title)))
    indent = " " * 6
    for line in f"{example.suite} ({example.test}): {example.detail}".splitlines():
        yield indent + re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line)
    if profile and len(plan.profiles) > 1:
        share = grouping.what_they_share(finding.profiles, plan.profiles)
        yield f"{indent}on {len(finding.profiles)} of {len(plan.profiles)} profiles: {share}"
    if defect := next((defect for defect in known.DEFECTS if defect.name == example.defect), None):
        yield from _wrapped(f"{defect.name}: {defect.explanation}", indent, indent)
    if example.reproduce:
        yield f"{indent}again:  {example.reproduce}"
    if example.case and not plan.options.case:
        arguments = ["--case", _short(example.case), *(["--strict"] if example.defect else [])]
        yield f"{indent}replay: rvjdk check {shlex.join(arguments)}"
    if example.logs and not example.defect:
        yield f"{indent}logs:   {_short(example.logs)}"


def _summary(plan: Plan, session: Session) -> Iterator[str]:
    target, results = plan.target, session.results
    yield f"JDK {target.jdk.version}, QEMU {target.machine.qemu.version} in user mode, seed {plan.options.seed}"
    yield from (f"warning: this QEMU is too old: {text}" for text in target.machine.qemu.blind_spots)
    for suite in SUITES:
        if names := list(dict.fromkeys(result.profile for result in results if result.suite == suite)):
            tests = list(dict.fromkeys(job.title for job in plan.jobs if job.suite == suite and job.title))
            manner = {"jtreg": ", as upstream describes them" if plan.options.upstream else ", shortened"}
            what = f" ({', '.join(tests[:12])}{', ...' if tests[12:] else ''}{manner.get(suite, '')})" if tests else ""
            yield f"ran {suite}{what} on {' '.join(names) if len(names) <= 3 else f'{len(names):,} profiles'}"
    for note in sorted({note for profile in plan.profiles for note in profile.notes}):
        names = [profile.name for profile in plan.profiles if note in profile.notes]
        yield f"note for {grouping.what_they_share(names, plan.profiles) if names[3:] else ' '.join(names)}: {note}"
    if shared := sum(result.shared_with is not None for result in results):
        yield from _wrapped(f"{shared:,} results come from another profile's run. {sharing.RULE}", "", "")
    if session.finished < len(plan.jobs):
        yield f"incomplete: {session.finished} of {len(plan.jobs)} tests ran"
    counts = Counter(result.verdict for result in results)
    if not counts[Verdict.PASS] and not counts[Verdict.KNOWN] and not counts[Verdict.FAIL]:
        yield "warning: no stub was proven to run (--require makes an absent stub a failure)"
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict)
    yield f"{tally} in {session.seconds:.0f} s; report in {_short(str(plan.options.out))}"


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    width = min(max(ui.output.width, 80), 120)
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _short(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") else relative
