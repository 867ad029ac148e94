"""From what jtreg and QEMU recorded about one run to its verdicts."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm import evidence, watched
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.jtr import Section

# These mean that the test does not fit the JDK, or that the host ran short. They say nothing about a stub.
_NOT_THE_JDKS_FAULT = re.compile(
    r"NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError|ClassNotFoundException|UnsatisfiedLinkError"
    r"|UnsupportedClassVersionError|OutOfMemoryError|No space left on device|rvjdk agent: |exit code: 137"
)


def stubs_entered(launches: list[Path], traced: range) -> set[str]:
    """The stubs that ran in any of these JVMs."""
    return {stub for stubs in stubs_by_window(launches, traced).values() for stub in stubs}


def stubs_by_window(launches: list[Path], traced: range) -> dict[int, set[str]]:
    entered: dict[int, set[str]] = {}
    for folder in launches:
        if stub_map := evidence.read_stub_map(folder):
            evidence.require_traced(stub_map, traced)
            for number, window in evidence.executed(folder, stub_map).items():
                entered.setdefault(number, set()).update(evidence.entered(window) & INTRINSICS.keys())
    return entered


def unreached(stubs: Collection[str], existing: Collection[str], reason: str) -> list[Result]:
    return [
        Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, f"the stub exists and never ran: {reason}")
        if stub in existing
        else Result(stub, Verdict.ABSENT)
        for stub in stubs
    ]


def of_run(
    action: Action,
    section: Section,
    launches: list[Path],
    entered: set[str],
    expected: Collection[str],
    existing: Collection[str],
) -> list[Result]:
    """`expected` are the stubs that this run is judged on."""
    ran = [stub for stub in expected if stub in entered]
    if section.passed:
        missed = [stub for stub in expected if stub not in entered]
        results = [Result(stub, Verdict.PASS) for stub in ran]
        results += unreached(missed, existing, f"jtreg says {section.status}")
    else:
        failure = _failure(section, launches, any_stub_ran=bool(entered))
        failure = replace(failure, detail=f"{failure.detail} (jtreg leaves out the test's later runs)")
        blamed: list[str | None] = [failure.routine] if failure.routine else [*(ran or sorted(entered))] or [None]
        results = [replace(failure, routine=stub) for stub in blamed]
        results += [Result(stub, Verdict.ABSENT) for stub in expected if stub not in existing]
    return [replace(result, test=action.name, seconds=section.seconds) for result in results]


def _failure(section: Section, launches: list[Path], *, any_stub_ran: bool) -> Result:
    if any((folder / "hung").exists() for folder in launches):
        return Result(None, Verdict.FAIL, Kind.HANG, "the JVM was killed without finishing; --timeout sets the limit")
    for folder in launches:
        if crash := watched.crash_in(folder):
            return crash
    complaints = [line.strip() for line in section.output.splitlines() if re.search(r"(?i)error|exception", line)]
    detail = "; ".join([section.status, *complaints[:1]])[:400]
    if signal := re.search(r"uncaught target signal (\d+)", section.output):
        return Result(None, Verdict.FAIL, Kind.ILLEGAL_INSTRUCTION if signal[1] == "4" else Kind.CRASH, detail)
    if section.status.startswith("Error") or _NOT_THE_JDKS_FAULT.search(section.status + section.output):
        return Result(None, Verdict.ERROR, detail=detail)
    if not any_stub_ran:
        return Result(None, Verdict.ERROR, detail=f"the test failed before any stub had run: {detail}")
    return Result(None, Verdict.FAIL, Kind.WRONG_RESULT, detail)
