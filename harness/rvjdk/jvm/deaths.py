"""Whose fault it is when a JVM ends badly."""

import re
import signal
from pathlib import Path

from rvjdk.base import process
from rvjdk.jvm import stubmap
from rvjdk.results import Kind, Result, Verdict

UNEXPLAINED = "dies of a signal and leaves no report"
"""The symptom of a death that another process could have caused, so that only a second one shows a fault."""
CALLS_NULL = "jumps to address 0"
_AGENT_GAVE_UP, _JAVA_CALL_HUNG = 97, 98
_FATAL_SIGNALS = (signal.SIGILL, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGTRAP, signal.SIGFPE)
_HEADLINES = re.compile(r"SIG[A-Z]+ |Internal Error|fatal error:|guarantee\(|assert\(|[vVJjC] +\S")


def cause_of_death(finished: process.Finished, folder: Path) -> Result | None:
    """The verdict on the end of the JVM that ran in `folder`; None if it exited with status 0."""
    if finished.status == 0:
        return None
    if crash := crash_in(folder):
        return crash
    detail = f"the JVM {finished.describe()}"
    if finished.status is None:
        return hang(detail)
    if finished.status == _JAVA_CALL_HUNG:
        return Result(None, Verdict.FAIL, Kind.HANG, "C2's code never returned", symptom="never returns")
    if finished.status < 0 and (death := by_signal(finished.output, detail)):
        return death
    if finished.status == _AGENT_GAVE_UP:
        return Result(None, Verdict.ERROR, detail=finished.last_lines(1))
    return Result(None, Verdict.ERROR, detail=f"{detail}: {finished.last_lines()}".removesuffix(": "))


def hang(detail: str) -> Result:
    return Result(None, Verdict.FAIL, Kind.HANG, f"{detail}; --timeout sets the limit", symptom="never finishes")


def by_signal(output: str, detail: str) -> Result | None:
    """QEMU passes on the guest's fatal signal and says so. Any other signal hit the emulator itself."""
    found = re.search(r"uncaught target signal (\d+)", output)
    if found is None or int(found[1]) not in _FATAL_SIGNALS:
        return None
    kind = Kind.ILLEGAL_INSTRUCTION if int(found[1]) == signal.SIGILL else Kind.CRASH
    return Result(None, Verdict.FAIL, kind, detail, symptom=UNEXPLAINED)


def crash_in(folder: Path) -> Result | None:
    """What an hs_err file in `folder` says, naming the stub if the crash was in one."""
    file = next(folder.glob("hs_err*.log"), None)
    if file is None:
        return None
    text = file.read_text(errors="replace")
    header = [line.lstrip("# ") for line in text.partition("\n---")[0].splitlines()]
    summary = "; ".join(re.sub(r",? pid=.*", "", line) for line in header if _HEADLINES.match(line))
    if excuse := _not_the_jdks_fault(text, summary):
        return Result(None, Verdict.ERROR, detail=f"{excuse}; see {file.name}")
    stub_map, pc = stubmap.read(folder), re.search(r"pc=0x([0-9a-f]+)", summary)
    routine = stub_map.stub_at(int(pc[1], 16)) if stub_map and pc else None
    kind = Kind.ILLEGAL_INSTRUCTION if "SIGILL" in summary else Kind.CRASH
    symptom = _crash_symptom(summary, routine) if re.search(r"siginfo:|Internal Error", text) else UNEXPLAINED
    detail = f"the JVM crashed: {summary}; see {file.name}"
    if stub_map and pc and routine:
        code = stub_map.stubs[routine]
        site = code.instruction(int(pc[1], 16) - code.address)
        detail += f"\nat {site}"
        if "(BUS_ADRALN)" in text:
            return Result(routine, Verdict.FAIL, Kind.MISALIGNED, detail, symptom=symptom, sites=(site,))
    return Result(routine, Verdict.FAIL, kind, detail, symptom=symptom)


def _crash_symptom(summary: str, routine: str | None) -> str:
    """Where it crashed, without what differs between two builds: addresses, paths, lines, symbols, compilations."""
    if re.search(r"pc=0x0+\b", summary):
        return CALLS_NULL
    if check := re.search(r"\b(?:assert|guarantee)\(.*?\) failed", summary):
        return f"crashes the JVM: {check[0]}"
    places = (r"Internal Error \((?:[^)]*/)?([\w.]+):", r"; [jJ] .*?([\w.$<>]+)\(", r"; [VC] +\[([\w.-]+)\+")
    place = next((found[1] for pattern in places if (found := re.search(pattern, summary))), None)
    return f"crashes the JVM in {place}" if place and not routine else "crashes the JVM"


def _not_the_jdks_fault(report: str, summary: str) -> str:
    if re.search(r"(?m)^# There is insufficient memory", report):
        return "the JVM ran out of native memory"
    own, sender = re.search(r" pid=(\d+)", report), re.search(r"\(SI_(?:USER|QUEUE|TKILL)\), si_pid: (\d+)", report)
    if own and sender and own[1] != sender[1]:
        return "another process sent the JVM a fatal signal"
    if "librvjdk.so" in summary or ("libc.so" in summary and re.search(r"\(ra\) *=.*librvjdk\.so", report)):
        return f"rvjdk's agent crashed: {summary}"
    return ""


def unconfirmed(death: Result) -> Result:
    detail = f"{death.detail}; that did not happen again in a second run, so the cause may lie in the host"
    return Result(death.routine, Verdict.ERROR, detail=detail, test=death.test)
