"""What is said of each changed stub: its variants and CPUs, proof, coverage, timing and speed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rvjdk.base.ui import counted
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.report import cpu_words, gate, remarks
from rvjdk.report.model import Report, results_of
from rvjdk.results import Kind, Result, Verdict
from rvjdk.review import outcome, proof_table
from rvjdk.review.pipeline import Review
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

TITLES = ("stub", "variants and CPUs", "proof", "coverage", "timing", "speed")
_LEAKS, _NOT_JUDGED = "leaks", "not judged"


class Row(NamedTuple):
    """Each cell is a few short lines of plain text."""

    stub: str
    states: list[str]
    variants: list[str]
    proof: list[str]
    coverage: list[str]
    timing: list[str]
    speed: list[str]


def build_rows(review: Review, *, discloses: bool) -> list[Row]:
    """Those that broke come first, and then those that were not judged."""
    broke, unjudged = outcome.stubs_of(review.diff.broke), _unjudged(review)
    rows = [_row(review, stub, discloses) for stub in review.places]
    rows += [Row(stub, ["changed", _NOT_JUDGED], ["unknown to rvjdk"], [], [], [], []) for stub in review.unknown]
    return sorted(rows, key=lambda row: (row.stub not in broke, row.stub not in unjudged))


def _unjudged(review: Review) -> list[str]:
    return [*outcome.stubs_of(review.diff.unjudged), *review.diff.untested, *review.unknown]


def _row(review: Review, stub: str, discloses: bool) -> Row:
    sizes = [one.sizes for one in review.measures if one.stub == stub]
    is_new, is_gone = (
        bool(sizes) and all(pair[side] is None for pair in sizes) and not _count_coverage(reports, stub).variants
        for side, reports in enumerate((review.bases, review.heads))
    )
    found = review.diff
    holding = {
        "new": is_new,
        "removed": is_gone,
        "changed": not is_new and not is_gone,
        "BROKE": stub in outcome.stubs_of(found.broke),
        _NOT_JUDGED: stub in _unjudged(review),
        "fixed": stub in outcome.stubs_of(found.fixed),
        "already broken": stub in outcome.stubs_of(found.already_broken),
    }
    states = [state for state, holds in holding.items() if holds]
    if is_gone:
        return Row(stub, states, list(filter(None, [review.audiences.get(stub)])), [], [], [], [])
    coverage = _count_coverage(review.heads, stub)
    before, after = timings(review.bases, review.heads, stub, discloses=discloses)
    return Row(
        stub,
        states,
        list(_variants(review, stub, coverage.variants)),
        proof_table.describe_proofs(review, stub),
        [f"{coverage.ran:,} of {coverage.total:,} instructions" if coverage.variants else "not measured"],
        _timing_cell(review, stub, after if is_new or before == _NOT_JUDGED else pair(before, after)),
        list(_speed(review, stub)) or ["not measured"],
    )


def _variants(review: Review, stub: str, count: int) -> Iterator[str]:
    if audience := review.audiences.get(stub):
        yield f"for {audience}"
    own = [r for r in results_of(review.heads) if r.routine == stub and not has_trait(r.suite, Trait.JUDGES_FLAGS)]
    names = {result.profile for result in own if result.verdict not in (Verdict.ABSENT, Verdict.UNDECIDED)}
    cpus = {cpu for report in review.heads for cpu in report.cpus if cpu.name in names}
    if cpus:
        yield f"{counted(count, 'variant') + ' ' if count else ''}tested on {cpu_words.count_cpus(cpus)}"
    else:
        yield "not tested"


def _timing_cell(review: Review, stub: str, state: str) -> list[str]:
    """Another fault may have kept only some CPUs from being judged."""
    results = [result for result in _timing_results(review.heads, stub) if gate.is_judged(result) or result.is_bad]
    clean = {r.profile for r in results if r.verdict == Verdict.PASS and not r.declared}
    others = {result.profile for result in results} - clean
    if state.endswith(_NOT_JUDGED) and clean and others:
        return [f"no leak on {counted(len(clean), 'CPU')}", f"{_NOT_JUDGED} on {len(others)}"]
    return [state]


def _speed(review: Review, stub: str) -> Iterator[str]:
    measures = [one for one in review.measures if one.stub == stub]
    counts = [(old, new) for old, new in (one.executed for one in measures) if old and new]
    counts.sort(key=lambda count: count[1] / count[0])
    changes = list(dict.fromkeys(_change(*count) for count in counts))
    if len(changes) > 1:
        yield f"instructions: {changes[0]} to {changes[-1]}"
    elif changes:
        yield f"instructions: {counts[0][0]:,} → {counts[0][1]:,} ({changes[0]})"
    cycles = [(one.core.name, one.figures) for one in review.cycles if one.stub == stub]
    if estimates := [f"{_change(old, new)} on {core}" for core, (old, new) in cycles if old and new]:
        yield f"cycles: {', '.join(estimates)}"
    if java := review.beside_java.get(stub):
        ratio = java.java / java.with_stub
        factor = f"{ratio:.1f}x fewer" if ratio >= 1 else f"{1 / ratio:.1f}x more"
        yield f"{factor} instructions than Java"
        yield f"{java.java:,} → {java.with_stub:,}, for {java.length:,} bytes"
    elif counts:
        yield f"for {measures[0].length:,} bytes"
    elif alone := [one for one in measures if one.executed[1]]:
        yield f"{alone[-1].executed[1]:,} instructions for {alone[-1].length:,} bytes"
        yield "nothing to compare with"


def _change(before: int, after: int) -> str:
    return f"{after / before - 1:+.1%}"


def pair(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


class _Coverage(NamedTuple):
    ran: int
    total: int
    variants: int


def _count_coverage(reports: Sequence[Report], stub: str) -> _Coverage:
    missed: dict[str, tuple[int, set[str]]] = {}
    for report in reports:
        for key, unreached in remarks.never_run(report).items():
            if report.code[key].routine == stub:
                missed[key] = len(report.code[key].listing), unreached & missed.get(key, (0, unreached))[1]
    total = sum(size for size, _ in missed.values())
    return _Coverage(total - sum(len(unreached) for _, unreached in missed.values()), total, len(missed))


def covered(reports: Sequence[Report], stub: str) -> str:
    """Over all its variants that were tested."""
    ran, total, variants = _count_coverage(reports, stub)
    if not variants:
        return "none"
    return f"{ran:,} of {total:,}" + (f" in {variants} variants" if variants > 1 else "")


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
        (_NOT_JUDGED, any(result.is_bad for result in results) or all(r.verdict == Verdict.ABSENT for r in results)),
        ("variable, as declared", any(result.declared for result in results)),
    ]
    return next((state for state, holds in states if holds), "no leak")
