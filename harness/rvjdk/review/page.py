"""review.md, the page for a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rvjdk.base.ui import all_listed, counted, listed
from rvjdk.cycles import estimate
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.report import descriptions, disclosure, findings, remarks
from rvjdk.report.markdown import escaped, fenced, finding_blocks
from rvjdk.report.model import Report, results_of
from rvjdk.results import Kind, Result, Verdict
from rvjdk.review import outcome, scope
from rvjdk.review.code_diff import Measure
from rvjdk.review.pipeline import Review

# GitHub takes 65,536 characters in a comment.
_MOST_FINDINGS, _MOST_DIFFS, _MOST_DIFF_LINES, _MOST_ROWS = 12, 8, 80, 60
_LEAKS = "leaks"


def headline(review: Review) -> str:
    judgement, state = review.judgement, outcome.of(review)
    sentences = [review.subject.why_identical.removesuffix(".")]
    if judgement.broke:
        sentences.append(f"Broke {listed(outcome.stubs_of(judgement.broke)) or 'a test that blames no single stub'}")
    if judgement.unjudged:
        sentences.append(f"An error kept {listed(outcome.stubs_of(judgement.unjudged)) or 'a test'} from being judged")
    if unjudged := [*review.unknown, *outcome.unproven(review)]:
        sentences.append(f"Changed but not judged: {listed(unjudged)}")
    if review.places:
        sentences.append(f"The code of {counted(len(review.places), 'stub')} changed ({listed(list(review.places))})")
    elif review.compared and not review.unknown:
        sentences.append(
            f"No {'chosen ' if review.settings.stubs else ''}stub's code changed, on {review.compared} CPUs"
        )
    if review.outside:
        sentences.append("There are changes outside the stubs")
    for title, results in (("Fixed", judgement.fixed), ("Already broken", judgement.already_broken)):
        sentences += [f"{title}: {listed(outcome.stubs_of(results)) or 'a test'}"] if results else []
    return f"{state.upper().replace('-', ' ')}: {' '.join(f'{sentence}.' for sentence in sentences if sentence)}"


def text(review: Review, *, discloses: bool = False) -> str:
    subject, judgement = review.subject, review.judgement
    blocks = [f"### rvjdk: {escaped(headline(review))}"]
    blocks.append(escaped(f"This compares {subject.head_title} with the base, {subject.base_title}."))
    sections = [
        ("Broke", judgement.broke, review.heads, True),
        ("Not judged", judgement.unjudged, [*review.heads, *review.bases], discloses),
        ("Fixed", judgement.fixed, review.bases, discloses),
        ("Already broken", judgement.already_broken, review.heads, discloses),
    ]
    found = {title: list(_findings(title, results, reports, is_open)) for title, results, reports, is_open in sections}
    blocks += _section("Broke", found.pop("Broke"))
    blocks += _section("What changed", _changes(review, discloses))
    for title, own in found.items():
        blocks += _section(title, own)
    if any(disclosure.WITHHELD in block for block in blocks):
        blocks.append(disclosure.WHY)
    if review.heads:
        blocks += _section("What ran", [_bullets(_tests(review))])
    blocks += _section("Not checked", [_bullets(_gaps(review))])
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    body = list(filter(None, blocks))
    return [f"#### {title}", *body] if body else []


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _table(rows: Sequence[Sequence[str]]) -> str:
    head, *body = ([escaped(cell) for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body[:_MOST_ROWS])]
    more = ["", f"review.json has {len(body) - _MOST_ROWS} more."] if body[_MOST_ROWS:] else []
    return "\n".join([*lines, *more]) if body else ""


def _findings(title: str, results: Sequence[Result], reports: Sequence[Report], is_open: bool) -> Iterator[str]:
    described = []
    for finding in findings.among(results):
        report = next(one for one in reports if any(_is_from(one, result) for result in [finding.example]))
        if not is_open and disclosure.is_risk(finding):
            described.append(descriptions.withheld(finding))
            continue
        own = descriptions.described(report, finding)
        # The command to repeat it names folders that only this host has.
        details = [line.replace(f"{report.out}/", "") for line in own.details]
        brief = title in ("Fixed", "Already broken")
        described.append(replace(own, details=[] if brief else details, explanation="" if brief else own.explanation))
    if title in ("Fixed", "Already broken"):
        yield _bullets(dict.fromkeys(own.title for own in described))
        return
    for own in described[:_MOST_FINDINGS]:
        yield from finding_blocks("ERROR" if own.verdict == Verdict.ERROR else "FAIL", replace(own, commands=[]))
    if described[_MOST_FINDINGS:]:
        yield f"The checks' own reports have {len(described) - _MOST_FINDINGS} more."


def _is_from(report: Report, result: Result) -> bool:
    return any(
        (own.profile, own.routine, own.logs) == (result.profile, result.routine, result.logs) for own in report.results
    )


def _changes(review: Review, discloses: bool) -> Iterator[str]:
    yield _bullets(f"Outside the stubs: {line}." for line in review.outside)
    rows = [["stub", "profiles where it differs", "instructions covered", "timing"]]
    for stub, places in review.places.items():
        coverage = [covered(reports, stub) for reports in (review.bases, review.heads)]
        timing = timings(review.bases, review.heads, stub, discloses=discloses)
        rows.append([stub, listed([profile.name for profile in places], 3), _pair(*coverage), _pair(*timing)])
    yield _table(rows)
    rows = [["stub", "profile", "instructions in the stub", "executed in one call"]]
    for one in review.measures:
        executed = f"{_pair(*map(_number, one.executed))}, for {one.length:,} bytes" if one.length else "not counted"
        rows.append([one.stub, one.profile, _pair(*map(_number, one.sizes)), executed])
    yield _table(rows)
    yield from _cycles(review)
    shown = list({measure.stub: measure for measure in review.measures}.values())
    yield from map(_diff, shown[:_MOST_DIFFS])
    if shown[_MOST_DIFFS:]:
        yield f"stubs.diff has the disassembly of {counted(len(shown) - _MOST_DIFFS, 'more stub')}."


def _cycles(review: Review) -> Iterator[str]:
    rows = [["stub", "core", "estimated cycles in one call", "change"]]
    for one in review.cycles:
        figures = f"{_pair(*map(_number, one.figures))}, for {one.length:,} bytes"
        rows.append([one.stub, one.core.name, figures, one.remark])
    yield _table(rows)
    estimated = dict.fromkeys(one.core for one in review.cycles)
    notes = [estimate.NOT_MODELLED, *(core.caveat for core in estimated)] if estimated else []
    if same := [core.name for core in review.cores if core not in estimated]:
        notes.append(f"The code that runs on the {all_listed(same)} did not change.")
    yield escaped(" ".join(filter(None, notes)))


def _diff(measure: Measure) -> str:
    lines = measure.diff[:_MOST_DIFF_LINES]
    if measure.diff[_MOST_DIFF_LINES:]:
        lines.append(f"@@ stubs.diff has {len(measure.diff) - len(lines):,} more lines @@")
    return f"{escaped(f'{measure.stub} on {measure.profile}')}:\n\n{fenced(lines, 'diff')}"


def _pair(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _number(value: int | None) -> str:
    return "none" if value is None else f"{value:,}"


def covered(reports: Sequence[Report], stub: str) -> str:
    """Over all its variants that were tested."""
    total = missed = 0
    for report in reports:
        for key, unreached in remarks.never_run(report).items():
            if report.code[key].routine == stub:
                total, missed = total + len(report.code[key].listing), missed + len(unreached)
    return f"{total - missed:,} of {total:,}" if total else "none"


def timings(bases: Sequence[Report], heads: Sequence[Report], stub: str, *, discloses: bool) -> list[str]:
    """Before and after. A leak that the base has is withheld, as its finding is."""
    states = [_timed(reports, stub) for reports in (bases, heads)]
    is_withheld = states[0] == _LEAKS and not discloses
    return ["withheld" if is_withheld and state == _LEAKS else state for state in states]


def _timed(reports: Sequence[Report], stub: str) -> str:
    if not secrets.has_secrets(registry.stubs()[stub]):
        return "no secrets"
    own = [result for result in results_of(reports) if (result.suite, result.routine) == ("timing", stub)]
    states = [
        (_LEAKS, any(result.kind == Kind.TIMING_LEAK for result in own)),
        ("not judged", any(result.is_bad for result in own) or all(r.verdict == Verdict.ABSENT for r in own)),
        ("variable, as declared", any(result.declared for result in own)),
    ]
    return next((state for state, holds in states if holds), "no leak")


def _tests(review: Review) -> Iterator[str]:
    for side, reports in (("new JDK", review.heads), ("base", review.bases)):
        results = [result for result in results_of(reports) if result.verdict != Verdict.ABSENT]
        parts = []
        for suite in dict.fromkeys(result.suite for result in results):
            own = [result for result in results if result.suite == suite]
            what = listed(sorted({findings.test_name(r) for r in own})) if suite == "jtreg" else ""
            what = what or (counted(len(outcome.stubs_of(own)), "stub") if suite != "flags" else "each flag")
            parts.append(f"{suite} ({what}, on {counted(len({result.profile for result in own}), 'profile')})")
        if parts:
            yield f"On the {side}: {all_listed(parts)}."
    yield f"{remarks.setting(review.heads[0])}."


def _gaps(review: Review) -> Iterator[str]:
    yield from review.subject.caveats
    if tests := sorted(set(map(findings.test_name, review.unrepeated))):
        yield f"The new JDK also fails {listed(tests)}. The base did not run that, since direct calls show the break."
    if review.subject.why_identical:
        yield "No test was run."
        return
    if review.settings.stubs:
        yield f"Every stub but {listed(review.settings.stubs, 12)}, since --stub was given."
    if left_out := [suite for suite in ("stubs", "api", "timing", "jtreg") if suite not in review.settings.suites]:
        yield f"The suites that --suite left out: {all_listed(left_out)}."
    unknown = sorted(
        {*review.unknown, *(s for one in review.heads for cpu in one.profiles.values() for s in cpu.unchecked)}
    )
    if unknown:
        yield f"{listed(unknown, 12)}: rvjdk cannot judge these without a description in --intrinsics."
    if review.sampled:
        yield f"The edit lies in one spot, so the other stubs' code was compared on only {review.sampled} varied CPUs."
    if review.outside:
        yield (
            f"Stubs whose code is the same ran only on {all_listed(scope.SPREAD)}, and not under jtreg. "
            "Nothing is checked of C2, the interpreter or the class library but their use of these intrinsics."
        )
    else:
        cpus = scope.SAFETY_NET if review.places else scope.SPREAD
        yield f"Stubs whose code is the same were only called directly, on {all_listed(cpus)}."
    tested = {result.routine for result in results_of(review.heads) if result.suite == "jtreg"}
    if "jtreg" in review.settings.suites and (untested := [stub for stub in review.places if stub not in tested]):
        yield f"No upstream test was run for {listed(untested)}."
    yield "The base ran only where its code differs or the new JDK has a fault, so a fix elsewhere is not listed."
    yield "A real kernel, and real hardware: QEMU shows nothing about real times, caches or memory ordering."
