"""review.md, the page for a pull request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rvjdk.base.ui import all_listed, counted, listed
from rvjdk.cycles import estimate
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.jvm import buffers
from rvjdk.report import descriptions, disclosure, findings, gate, limits, remarks
from rvjdk.report.findings import Finding
from rvjdk.report.markdown import escaped, fenced, finding_blocks
from rvjdk.report.model import Report, results_of
from rvjdk.results import Kind, Result, Verdict
from rvjdk.review import outcome
from rvjdk.review.code_diff import Measure
from rvjdk.review.pipeline import Review
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait, suites_with

# GitHub takes 65,536 characters in a comment.
_MOST_FINDINGS, _MOST_DIFFS, _MOST_DIFF_LINES, _MOST_ROWS = 12, 8, 80, 60
_LEAKS = "leaks"


def headline(review: Review) -> str:
    found, state = review.diff, outcome.decide(review)
    sentences = [review.subject.why_identical.removesuffix(".")]
    if found.broke:
        sentences.append(f"Broke {_subjects(found.broke)}")
    if errors := [result for result in found.unjudged if result.verdict == Verdict.ERROR]:
        sentences.append(f"An error kept {_subjects(errors)} from being judged")
    elif found.unjudged:
        sentences.append(f"The base's cases differ, so it is not known what is new in {_subjects(found.unjudged)}")
    gaps = {
        "Changed but not judged": found.untested,
        "Named but not judged": outcome.unjudged_names(review),
        "Changed but not compiled": review.subject.not_compiled,
    }
    sentences += [f"{title}: {listed(names)}" for title, names in gaps.items() if names]
    if found.doubt and not found.broke:
        sentences.append(f"The check of the new JDK {found.doubt}")
    if review.why_no_upstream_tests:
        sentences.append("Upstream's tests could not be had")
    if review.places:
        sentences.append(f"The code of {counted(len(review.places), 'stub')} changed ({listed(list(review.places))})")
    elif review.compared and not review.unknown:
        sentences.append(
            f"No {'chosen ' if review.request.stubs else ''}stub's code changed, on {review.compared} CPUs"
        )
    if review.outside:
        sentences.append("There are changes outside the stubs")
    for title, results in (("Fixed", found.fixed), ("Already broken", found.already_broken)):
        sentences += [f"{title}: {_subjects(results)}"] if results else []
    sentences += [limits.unseen(report) for report in review.heads if limits.unseen(report)][:1]
    return f"{state.upper().replace('-', ' ')}: {' '.join(f'{sentence}.' for sentence in sentences if sentence)}"


def _subjects(results: Sequence[Result]) -> str:
    """The stubs, and then the tests that blame none."""
    names = outcome.stubs_of(results)
    for result in (result for result in results if result.routine is None):
        if has_trait(result.suite, Trait.JUDGES_FLAGS):
            names.append("the JVM's flags")
        elif has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS):
            names.append(result.test_name)
        else:
            names.append("the JVM outside its stubs")
    return listed(list(dict.fromkeys(names)))


def text(review: Review, *, discloses: bool = False) -> str:
    subject, changes = review.subject, review.diff
    blocks = [f"### rvjdk: {escaped(headline(review))}"]
    blocks.append(escaped(f"This compares {subject.head_title} with the base, {subject.base_title}."))
    sections = [
        ("Broke", changes.broke, review.heads, disclosure.is_released_risk),
        ("Not judged", changes.unjudged, [*review.heads, *review.bases], disclosure.is_risk),
        ("Fixed", changes.fixed, review.bases, disclosure.is_risk),
        ("Already broken", changes.already_broken, review.heads, disclosure.is_risk),
    ]
    found = {
        title: list(_findings(title, results, reports, (lambda _: False) if discloses else is_withheld))
        for title, results, reports, is_withheld in sections
    }
    blocks += _section("Broke", found.pop("Broke"))
    blocks += _section("What changed", _changes(review, discloses))
    for title, body in found.items():
        blocks += _section(title, body)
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
    more = ["", f"review.json has {len(body) - _MOST_ROWS} more."] if len(body) > _MOST_ROWS else []
    return "\n".join([*lines, *more]) if body else ""


def _findings(
    title: str, results: Sequence[Result], reports: Sequence[Report], is_withheld: Callable[[Finding], bool]
) -> Iterator[str]:
    described = []
    for finding in findings.group_findings(results):
        report = next(one for one in reports if _is_from(one, finding.example))
        if is_withheld(finding):
            described.append(descriptions.withheld(finding))
            continue
        shown = descriptions.described(report, finding)
        # The command to repeat it names folders that only this host has.
        details = [line.replace(f"{report.out}/", "") for line in shown.details]
        brief = title in ("Fixed", "Already broken")
        described.append(
            replace(shown, details=[] if brief else details, explanation="" if brief else shown.explanation)
        )
    if title in ("Fixed", "Already broken"):
        yield _bullets(dict.fromkeys(shown.title for shown in described))
        return
    for shown in described[:_MOST_FINDINGS]:
        yield from finding_blocks("ERROR" if shown.verdict == Verdict.ERROR else "FAIL", replace(shown, commands=[]))
    if len(described) > _MOST_FINDINGS:
        yield f"The checks' own reports have {len(described) - _MOST_FINDINGS} more."


def _is_from(report: Report, result: Result) -> bool:
    return any(
        (other.profile, other.routine, other.logs) == (result.profile, result.routine, result.logs)
        for other in report.results
    )


def _changes(review: Review, discloses: bool) -> Iterator[str]:
    yield _bullets(f"Outside the stubs: {line}." for line in review.outside)
    if flags := sorted(review.subject.flags):
        yield _bullets([f"The edit can change {listed(flags)}, which only the stubs and their call sites read."])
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
    if len(shown) > _MOST_DIFFS:
        yield f"stubs.diff has the disassembly of {counted(len(shown) - _MOST_DIFFS, 'more stub')}."


def _cycles(review: Review) -> Iterator[str]:
    rows = [["stub", "core", "estimated cycles in one call", "change"]]
    for one in review.cycles:
        figures = f"{_pair(*map(_number, one.figures))}, for {one.length:,} bytes"
        rows.append([one.stub, one.core.name, figures, one.remark])
    yield _table(rows)
    estimated = dict.fromkeys(one.core for one in review.cycles)
    notes = [estimate.NOT_MODELLED, *(core.caveat for core in estimated)] if estimated else []
    if lacking := [core.name for core in review.without_stubs]:
        notes.append(f"Neither JDK generates a changed stub for the {all_listed(lacking)}.")
    if same := [core.name for core in review.cores if core not in estimated and core not in review.without_stubs]:
        notes.append(f"The code that runs on the {all_listed(same)} did not change.")
    yield escaped(" ".join(filter(None, notes)))


def _diff(measure: Measure) -> str:
    lines = measure.diff[:_MOST_DIFF_LINES]
    if len(measure.diff) > _MOST_DIFF_LINES:
        lines.append(f"@@ stubs.diff has {len(measure.diff) - len(lines):,} more lines @@")
    return f"{escaped(f'{measure.stub} on {measure.profile}')}:\n\n{fenced(lines, 'diff')}"


def _pair(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _number(value: int | None) -> str:
    return "none" if value is None else f"{value:,}"


def covered(reports: Sequence[Report], stub: str) -> str:
    """Over all its variants that were tested."""
    missed: dict[str, tuple[int, set[str]]] = {}
    for report in reports:
        for key, unreached in remarks.never_run(report).items():
            if report.code[key].routine == stub:
                missed[key] = len(report.code[key].listing), unreached & missed.get(key, (0, unreached))[1]
    if not missed:
        return "none"
    total = sum(size for size, _ in missed.values())
    ran = total - sum(len(unreached) for _, unreached in missed.values())
    return f"{ran:,} of {total:,}" + (f" in {len(missed)} variants" if len(missed) > 1 else "")


def timings(bases: Sequence[Report], heads: Sequence[Report], stub: str, *, discloses: bool) -> list[str]:
    """Before and after. A leak that the base or a released JDK has is withheld, as its finding is."""
    states = [_timed(reports, stub) for reports in (bases, heads)]
    is_old = states[0] == _LEAKS or any(result.likeness for result in _timing_results(heads, stub))
    return ["withheld" if is_old and not discloses and state == _LEAKS else state for state in states]


def _timing_results(reports: Sequence[Report], stub: str) -> list[Result]:
    return [r for r in results_of(reports) if r.routine == stub and has_trait(r.suite, Trait.FOLLOWS_SECRETS)]


def _timed(reports: Sequence[Report], stub: str) -> str:
    if not secrets.has_secrets(registry.stubs()[stub]):
        return "no secrets"
    results = _timing_results(reports, stub)
    states = [
        (_LEAKS, any(result.kind == Kind.TIMING_LEAK for result in results)),
        ("not judged", any(result.is_bad for result in results) or all(r.verdict == Verdict.ABSENT for r in results)),
        ("variable, as declared", any(result.declared for result in results)),
    ]
    return next((state for state, holds in states if holds), "no leak")


def _tests(review: Review) -> Iterator[str]:
    for side, reports in (("new JDK", review.heads), ("base", review.bases)):
        results = [result for result in results_of(reports) if result.verdict != Verdict.ABSENT]
        parts = []
        for suite in dict.fromkeys(result.suite for result in results):
            of_suite = [result for result in results if result.suite == suite]
            what = counted(len(outcome.stubs_of(of_suite)), "stub")
            if has_trait(suite, Trait.RUNS_UPSTREAM_TESTS):
                what = listed(sorted({result.test_name for result in of_suite}))
            elif has_trait(suite, Trait.JUDGES_FLAGS):
                what = "each flag"
            parts.append(f"{suite} ({what}, on {counted(len({result.profile for result in of_suite}), 'profile')})")
        if parts:
            yield f"On the {side}: {all_listed(parts)}."
    verdicts = [result for result in results_of([*review.heads, *review.bases]) if result.verdict != Verdict.ABSENT]
    reused = sum(result.reused for result in verdicts)
    advice = " (--fresh reuses none)" if reused else ""
    yield f"Reused from earlier runs: {reused:,} of {counted(len(verdicts), 'result')}{advice}."
    if review.rooms:
        yield f"In the new JDK, {buffers.describe_rooms(review.rooms)}."
    for call in review.huge.made:
        yield f"One huge call of {call.stub} on {call.profile}: {call.length:,} bytes, limited by {call.limit}."
    yield f"{remarks.setting(review.heads[0])}."


def _gaps(review: Review) -> Iterator[str]:
    yield from review.subject.caveats
    if tests := sorted({result.test_name for result in review.unrepeated}):
        yield f"The new JDK also fails {listed(tests)}. The base did not run that, since direct calls show the break."
    if review.subject.not_compiled:
        yield f"rvjdk's build leaves out {listed(review.subject.not_compiled, 12)}, so no compiler saw the edit."
    if review.subject.why_identical:
        yield "No test was run."
        return
    if review.request.stubs:
        yield f"Every stub but {listed(review.request.stubs, 12)}, since --stub was given."
    if review.why_no_upstream_tests:
        yield f"Upstream's tests: {review.why_no_upstream_tests}."
    yield from (f"All of {stub}: {gap}." for stub, gap in gate.partly_tested(results_of(review.heads)).items())
    yield from review.huge.left_out
    if left_out := [
        suite for suite in suites_with(Trait.DEFAULT | Trait.RUNS_UPSTREAM_TESTS) if suite not in review.request.suites
    ]:
        yield f"The suites that --suite left out: {all_listed(left_out)}."
    unknown = sorted(
        {*review.unknown, *(s for one in review.heads for cpu in one.profiles.values() for s in cpu.unchecked)}
    )
    if unknown:
        yield f"{listed(unknown, 12)}: rvjdk cannot judge these without a description in --intrinsics."
    if review.unsurveyed:
        yield f"Stubs into whose generators no edit leads were compared on only {review.compared} varied CPUs."
    yield from _tests_of_unchanged_stubs(review)
    tested = {r.routine for r in results_of(review.heads) if has_trait(r.suite, Trait.RUNS_UPSTREAM_TESTS)}
    untested = [stub for stub in review.places if stub not in tested]
    if untested and review.request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
        yield f"No upstream test was run for {listed(untested)}."
    yield "The base ran only where its code differs or the new JDK has a fault, so a fix elsewhere is not listed."
    if any(map(limits.has_tested_vector_code, review.heads)):
        yield f"{limits.LARGE_VLEN}."
    yield "A real kernel, and real hardware: QEMU shows nothing about real times, caches or memory ordering."


def _tests_of_unchanged_stubs(review: Review) -> Iterator[str]:
    """From the results, since --suite may have left out what the review would have run."""
    results = [r for r in results_of(review.heads) if r.routine and r.routine not in review.places and not r.is_absence]
    if not results:
        yield "Stubs whose code is the same were not tested."
        return
    suites, cpus = (list(dict.fromkeys(names)) for names in zip(*((r.suite, r.profile) for r in results), strict=True))
    yield f"Stubs whose code is the same got only {all_listed(suites)}, on {listed(cpus)}."
    if review.outside:
        yield "Nothing is checked of C2, the interpreter or the class library but their use of these intrinsics."
