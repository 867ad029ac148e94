"""Starting a watched JVM, and telling whose fault it is when one ends badly."""

import re
import shlex
import signal
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.resources import GUEST
from rvjdk.jvm import evidence, guestcode
from rvjdk.jvm.target import Target, known_flags
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS

QUICK_START = [f"-Djava.security.properties={GUEST / 'providers.security'}"]
_AGENT_GAVE_UP = 97
_FATAL_SIGNALS = (signal.SIGILL, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGTRAP, signal.SIGFPE)


def base_flags(target: Target, profile: Profile) -> list[str]:
    """What every JVM of a check gets, before its agent."""
    # Without the delay, every stub exists when the agent looks. No PerfData, because it writes to /tmp.
    wanted = ["DelayCompilerStubsGeneration", "UsePerfData", "CreateCoredumpOnCrash"]
    off = [f"-XX:-{name}" for name in wanted if name in known_flags(target)]
    own = [flag for flag in profile.jvm_flags(known_flags(target)) if flag not in UNLOCK_FLAGS]
    return [*UNLOCK_FLAGS, *off, "-Xmx1g", *own, *target.jvm_args]


def command(target: Target, profile: Profile, arguments: Sequence[str]) -> list[str]:
    return [str(target.jdk.java), *base_flags(target, profile), f"-agentpath:{guestcode.agent()}=.", *arguments]


def run(
    target: Target,
    profile: Profile,
    arguments: Sequence[str],
    folder: Path,
    timeout: float,
    trace: range | None,
) -> process.Finished:
    """Run a JVM with the agent, in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    java = command(target, profile, arguments)
    (folder / "command.txt").write_text(shlex.join([*target.machine.user_mode.prefix(profile), *java]) + "\n")
    return target.machine.run(profile, java, folder, timeout, trace)


def crash_in(folder: Path) -> Result | None:
    """What an hs_err file in `folder` says, naming the stub if the crash was in one."""
    file = next(folder.glob("hs_err*.log"), None)
    if file is None:
        return None
    text = file.read_text(errors="replace")
    if "There is insufficient memory" in text:
        return Result(None, Verdict.ERROR, detail=f"the JVM ran out of native memory; see {file.name}")
    header = [line.lstrip("# ") for line in text.partition("\n---")[0].splitlines()]
    wanted = re.compile(r"SIG[A-Z]+ |Internal Error|fatal error:|guarantee\(|assert\(|[vVJjC] +\S")
    summary = "; ".join(re.sub(r",? pid=.*", "", line) for line in header if wanted.match(line))
    if "librvjdk.so" in summary or ("libc.so" in summary and re.search(r"\(ra\) *=.*librvjdk\.so", text)):
        return Result(None, Verdict.ERROR, detail=f"rvjdk's agent crashed: {summary}")
    stub_map, pc = evidence.read_stub_map(folder), re.search(r"pc=0x([0-9a-f]+)", summary)
    stubs = stub_map.stubs.items() if stub_map and pc else ()
    routine = next((name for name, stub in stubs if pc and stub.holds(int(pc[1], 16))), None)
    kind = Kind.ILLEGAL_INSTRUCTION if "SIGILL" in summary else Kind.CRASH
    return Result(routine, Verdict.FAIL, kind, f"the JVM crashed: {summary}; see {file.name}")


def bad_end(finished: process.Finished, folder: Path) -> Result:
    """The verdict on a JVM that did not exit with status 0."""
    if crash := crash_in(folder):
        return crash
    detail = f"the JVM {finished.describe()}"
    if finished.status is None:
        return Result(None, Verdict.FAIL, Kind.HANG, f"{detail}; --timeout sets the limit")
    # QEMU passes on the guest's fatal signal and says so. Any other signal hit the emulator itself.
    if -finished.status in _FATAL_SIGNALS and "uncaught target signal" in finished.output:
        kind = Kind.ILLEGAL_INSTRUCTION if -finished.status == signal.SIGILL else Kind.CRASH
        return Result(None, Verdict.FAIL, kind, detail)
    if finished.status == _AGENT_GAVE_UP:
        return Result(None, Verdict.ERROR, detail=finished.last_lines(1))
    return Result(None, Verdict.ERROR, detail=f"{detail}: {finished.last_lines()}")
