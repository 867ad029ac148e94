"""The headline: what a run proved and what it did not. Every form of a report shows this same text."""

from collections.abc import Iterator

from rvjdk.base.ui import counted, listed
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import findings, outcome
from rvjdk.report.model import Report
from rvjdk.results import Kind, Verdict

_OF_NO_RESULT = {"timing", "flags"}
"""The suites that do not look at what a stub computes."""


def of(report: Report) -> str:
    return f"{state(report)}: {facts(report)}"


def state(report: Report) -> str:
    return outcome.of(report).upper().replace("-", " ")


def facts(report: Report) -> str:
    sentences = [", ".join(_findings(report)), _proof(report), _timing(report), _flags(report), *_gaps(report)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def untested_stubs(report: Report) -> list[str]:
    """Those that the JDK generates and rvjdk could judge, but that no test of this run did."""
    return sorted(report.generated.keys() - _attempted(report) - set(outcome.unchecked_stubs(report)))


def _attempted(report: Report) -> set[str | None]:
    return {r.routine for r in report.results if r.verdict != Verdict.ABSENT and r.kind != Kind.MISSING}


def _findings(report: Report) -> Iterator[str]:
    found = findings.among(report.results)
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


def _proof(report: Report) -> str:
    """A stub that is wrong on one profile is not proven by being right on another."""
    faulty = {r.routine for r in report.results if r.verdict == Verdict.FAIL and r.kind != Kind.MISSING}
    proofs = [
        r for r in report.results if outcome.is_proof(r) and r.routine not in faulty and r.suite not in _OF_NO_RESULT
    ]
    if not proofs:
        return (
            "No result checked" if report.run.tests.keys() <= _OF_NO_RESULT and report.run.tests else "No stub proven"
        )
    stubs, profiles = len({proof.routine for proof in proofs}), len({proof.profile for proof in proofs})
    where = counted(len(report.profiles), "profile")
    if profiles < len(report.profiles):
        where = f"{profiles:,} of {where}"
    return f"{counted(stubs, 'stub')} proven on {where}"


def _timing(report: Report) -> str:
    own = [result for result in report.results if result.suite == "timing" and result.verdict != Verdict.ABSENT]
    declared = sorted({str(result.routine) for result in own if result.declared})
    clean = {r.routine for r in own} - {r.routine for r in own if r.verdict != Verdict.PASS or r.declared}
    parts = [f"No timing leak in {counted(len(clean), 'stub')}"] if clean else []
    if declared:
        parts.append(f"{counted(len(declared), 'stub')} not constant-time, as declared ({listed(declared)})")
    return "; ".join(parts)


def _flags(report: Report) -> str:
    own = [result for result in report.results if result.suite == "flags" and result.verdict != Verdict.ABSENT]
    sound = {result.profile for result in own} - {result.profile for result in own if result.verdict != Verdict.PASS}
    return f"The JVM's flags are sound on {counted(len(sound), 'profile')}" if sound else ""


def _gaps(report: Report) -> Iterator[str]:
    if not report.is_complete:
        yield f"Only {report.run.finished:,} of {counted(report.run.planned, 'test')} ran"
    failed = {result.routine for result in report.results if result.verdict == Verdict.FAIL}
    if unmet := [stub for stub in outcome.unmet_expectations(report) if stub not in failed]:
        yield f"Expected but not judged: {listed(unmet)}"
    if unchecked := outcome.unchecked_stubs(report):
        yield f"The JDK generates {counted(len(unchecked), 'stub')} that rvjdk cannot judge ({listed(unchecked)})"
    if untested := untested_stubs(report):
        # A user who chose the stubs needs no list of the others.
        names = "" if report.is_narrowed else f" ({listed(untested)})"
        yield f"{counted(len(untested), 'stub')} generated but not tested{names}"
    named = {result.routine for result in report.results if result.routine}
    if absent := named - _attempted(report) - report.generated.keys():
        yield f"{counted(len(absent), 'stub')} absent everywhere"
    if passed := findings.plainly_passed([result for result in report.results if result.suite == "jtreg"]):
        yield f"{counted(len(passed), 'upstream test')} passed without proving a stub"
    if report.run.shard:
        yield "This is shard {} of {}".format(*report.run.shard)
