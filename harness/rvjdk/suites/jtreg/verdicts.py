"""From what jtreg and the emulator recorded about one `@run` to its verdicts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.jvm import deaths
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg.jtr import Section

PROVES_NO_STUB = "passed, proves no stub"
# These mean that the test does not fit the JDK, or that the host ran short. They say nothing about a stub.
_NOT_THE_JDKS_FAULT = re.compile(
    r"NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError|ClassNotFoundException|UnsatisfiedLinkError"
    r"|UnsupportedClassVersionError|OutOfMemoryError|No space left on device|rvjdk agent: "
    # The JDK that a test sees has no tool but java, and the host cannot execute a riscv64 program.
    r"|jdk/+bin/+\w+\"?: (not found|No such file)|Cannot run program|Exec format error"
    r"|Failed to find \w+, looked in|Could not find file \S*/bin/"
)
_EXIT_CODE = re.compile(r"exit code:? (\d+)")
_BY_SIGNAL = range(129, 193)


@dataclass(frozen=True)
class Stubs:
    """What is known of the stubs in one `@run`."""

    aimed_at: Sequence[str]
    """Those that a group's rule names for it."""
    chosen: Collection[str]
    existing: Collection[str]
    entered: Collection[str]


def unreached(stubs: Collection[str], existing: Collection[str], reason: str) -> list[Result]:
    return [
        Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, f"the stub exists and never ran: {reason}")
        if stub in existing
        else Result(stub, Verdict.ABSENT)
        for stub in stubs
    ]


def of_pass(section: Section, stubs: Stubs) -> list[Result]:
    judged = [stub for stub in stubs.aimed_at if stub in stubs.chosen]
    missed = [stub for stub in judged if stub not in stubs.entered]
    passes = [Result(stub, Verdict.PASS) for stub in judged if stub not in missed]
    return passes + unreached(missed, stubs.existing, f"jtreg says {section.status}")


def of_failure(failure: Result, stubs: Stubs) -> list[Result]:
    """A stub that was not chosen gets the blame too, since its fault ends the test."""
    suspects = [failure.routine] if failure.routine else [stub for stub in stubs.aimed_at if stub in stubs.entered]
    if failure.kind == Kind.TEST_FAILED and suspects:
        failure = replace(failure, kind=Kind.WRONG_RESULT, symptom="fails an upstream test")
    results = [replace(failure, routine=stub) for stub in suspects] or [failure]
    absent = [stub for stub in stubs.aimed_at if stub in stubs.chosen and stub not in stubs.existing]
    return results + [Result(stub, Verdict.ABSENT) for stub in absent]


def failure_of(section: Section, launches: Sequence[Path]) -> Result:
    """Why a run did not pass, before any stub is blamed."""
    if any((folder / "hung").exists() for folder in launches):
        return deaths.hang("the JVM was killed without finishing")
    for folder in launches:
        if crash := deaths.crash_in(folder):
            return crash
    complaints = [line.strip() for line in section.output.splitlines() if re.search(r"(?i)error|exception", line)]
    detail = "; ".join([section.status, *complaints[:1]])[:400]
    if death := deaths.by_signal(section.output, detail):
        return death
    if (code := _EXIT_CODE.search(section.status)) and int(code[1]) in _BY_SIGNAL:
        return Result(None, Verdict.ERROR, detail=f"the test's JVM was ended by signal {int(code[1]) - 128}: {detail}")
    if not section.status.startswith("Failed") or _NOT_THE_JDKS_FAULT.search(section.status + section.output):
        return Result(None, Verdict.ERROR, detail=detail or "jtreg recorded no result")
    return Result(None, Verdict.FAIL, Kind.TEST_FAILED, detail)
