"""The headline: what a run tested and what it did not. Every form of a report shows this same text."""

from collections.abc import Iterator, Mapping

from rvjdk.base.ui import counted, listed, printable
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import findings, gate, limits
from rvjdk.report.model import Report
from rvjdk.report.proved import proved_stubs
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait


def compose(report: Report) -> str:
    return f"{state(report)}: {facts(report)}"


def state(report: Report) -> str:
    return gate.decide(report).outcome.name.replace("_", " ")


def facts(report: Report) -> str:
    sentences = [", ".join(_findings(report)), _tested(report), _timing(report), _flags(report), *_gaps(report)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def untested_stubs(report: Report) -> list[str]:
    """Those that the JDK generates and rvjdk could judge, but that no test of this run did."""
    return sorted(report.generated.keys() - _attempted(report) - set(report.unchecked))


def _attempted(report: Report) -> set[str | None]:
    return {r.routine for r in report.results if r.verdict != Verdict.ABSENT and r.kind != Kind.MISSING}


def _findings(report: Report) -> Iterator[str]:
    found = findings.group_findings(report.results)
    failures = [finding for finding in found if finding.verdict == Verdict.FAIL]
    faults = [finding for finding in failures if finding.example.kind != Kind.TEST_FAILED]
    if faults:
        stubs = sorted({stub for fault in faults if fault.example.symptom != DOES_NOT_START for stub in fault.stubs})
        yield counted(len(faults), "fault") + (f" ({listed(stubs)})" if stubs else "")
    if failed_tests := len(failures) - len(faults):
        yield counted(failed_tests, "failed upstream test")
    for verdict, noun in ((Verdict.ERROR, "harness error"), (Verdict.KNOWN, "known defect")):
        if count := sum(finding.verdict == verdict for finding in found):
            yield counted(count, noun)


def _tested(report: Report) -> str:
    """A stub that is wrong on one profile, or in one suite, is not right."""
    tests = list(filter(gate.judges_results, report.results))
    if not tests:
        could_test = any(map(gate.looks_at_results, report.run.tests))
        return "No result checked" if report.run.tests and not could_test else "No stub tested"
    stubs, profiles = {test.routine for test in tests}, {test.profile for test in tests}
    wrong = stubs & {r.routine for r in report.results if r.is_fault and r.symptom != DOES_NOT_START}
    unsure = {r.routine for r in report.results if r.gap or (r.is_bad and not r.is_absence)}
    unsure = stubs & (unsure | {r.routine for r in gate.undecided_alone(report.results)}) - wrong
    right = stubs - wrong - unsure
    proved = len(right & proved_stubs(report))
    right_words = f"right ({proved:,} of them proved for all data at chosen lengths)" if proved else "right"
    counts = {right_words: len(right), "wrong": len(wrong), "not fully judged": len(unsure)}
    where = counted(len(report.profiles), "profile")
    if len(profiles) < len(report.profiles):
        where = f"{len(profiles):,} of {where}"
    tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{counted(len(stubs), 'stub')} tested on {where}: {tally}"


def _judged_by(report: Report, trait: Trait) -> list[Result]:
    return [result for result in report.results if has_trait(result.suite, trait) and result.verdict != Verdict.ABSENT]


def _timing(report: Report) -> str:
    own = _judged_by(report, Trait.FOLLOWS_SECRETS)
    declared = sorted({str(result.routine) for result in own if result.declared})
    clean = {r.routine for r in own} - {r.routine for r in own if r.verdict != Verdict.PASS or r.declared}
    parts = [f"No timing leak in {counted(len(clean), 'stub')}"] if clean else []
    if declared:
        parts.append(f"{counted(len(declared), 'stub')} not constant-time, as declared ({listed(declared)})")
    return "; ".join(parts)


def _flags(report: Report) -> str:
    own = _judged_by(report, Trait.JUDGES_FLAGS)
    sound = {result.profile for result in own} - {result.profile for result in own if result.verdict != Verdict.PASS}
    return f"The JVM's flags are sound on {counted(len(sound), 'profile')}" if sound else ""


def _undecided(by_stub: Mapping[str, Result]) -> str:
    stubs = sorted(by_stub)
    reason = printable(by_stub[stubs[0]].detail.partition("\n")[0])
    if len(stubs) == 1:
        return f"The proof of {stubs[0]} is undecided, and nothing else judged it there: {reason}"
    return f"The proofs of {listed(stubs)} are undecided, and nothing else judged them there ({stubs[0]}: {reason})"


def _gaps(report: Report) -> Iterator[str]:
    if not report.is_complete:
        yield f"Only {report.run.finished:,} of {counted(report.run.planned, 'test')} ran"
    if report.run.left_out:
        yield f"pytest's arguments left out {counted(report.run.left_out, 'test')}"
    failed = {result.routine for result in report.results if result.verdict == Verdict.FAIL}
    undecided = {str(result.routine): result for result in gate.undecided_alone(report.results)}
    if undecided:
        yield _undecided(undecided)
    if unmet := [stub for stub in gate.unmet_expectations(report) if stub not in failed]:
        yield f"Expected but not judged: {listed(unmet)}"
    if unjudged := [name for name in gate.unjudged_names(report) if name not in {*failed, *unmet, *undecided}]:
        yield f"Named but not judged: {listed(unjudged)}"
    if partly := [stub for stub in gate.partly_tested(report.results) if stub not in failed]:
        yield f"The cases cover too little of {listed(partly)}"
    if unchecked := report.unchecked:
        yield f"The JDK generates {counted(len(unchecked), 'stub')} that rvjdk cannot judge ({listed(unchecked)})"
    if untested := untested_stubs(report):
        # A user who chose the stubs needs no list of the others.
        names = "" if report.is_narrowed else f" ({listed(untested)})"
        yield f"{counted(len(untested), 'stub')} generated but not tested{names}"
    named = {result.routine for result in report.results if result.routine}
    if absent := named - _attempted(report) - report.generated.keys():
        yield f"{counted(len(absent), 'stub')} absent everywhere"
    if passed := findings.plainly_passed(_judged_by(report, Trait.RUNS_UPSTREAM_TESTS)):
        yield f"{counted(len(passed), 'upstream test')} passed without testing a stub"
    yield limits.unseen(report)
    if differing := sorted({str(result.routine) for result in report.results if result.disagreement}):
        yield f"The board and QEMU disagree on a case of {listed(differing)}"
    if board := report.environment.board:
        yield f"This ran on {board.title}"
    if report.run.shard:
        yield "This is shard {} of {}".format(*report.run.shard)
