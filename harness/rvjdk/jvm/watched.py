"""The one way to start a JVM and prove what ran in it. launcher.py serves tools that start JVMs themselves."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import remove_tree
from rvjdk.base.resources import GUEST
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import buffers, deaths, evidence, guestcode, inputs, stubmap
from rvjdk.jvm.evidence import Evidence
from rvjdk.jvm.target import Target, known_flags
from rvjdk.machines.board.mirror import TEMPORARY_FLAG
from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS

QUICK_START = [f"-Djava.security.properties={GUEST / 'providers.security'}"]
STOP_EARLY = "-Drvjdk.stopEarly=true"
_NEVER = 1_000_000_000
_QEMU_CRASHED = "QEMU internal SIG"
COMPILES_ON_REQUEST = [
    "-XX:+WhiteBoxAPI",
    "-Xbatch",
    # Only what the guest asks for is compiled, so the tier that calls a stub is known.
    *(f"-XX:Tier3{name}Threshold={_NEVER}" for name in ("Invocation", "MinInvocation", "Compile", "BackEdge")),
    "-XX:CompileCommand=quiet",
]


@dataclass(frozen=True)
class Watched:
    """`death` is the verdict on a bad end. There is no `evidence` without a trace, or if the JVM did not start."""

    finished: process.Finished
    death: Result | None
    evidence: Evidence | None


def base_flags(target: Target, profile: Profile) -> list[str]:
    """What every JVM of a check gets, before its agent."""
    # Without the delay, every stub exists when the agent looks. No PerfData, because it writes to /tmp.
    wanted = ["DelayCompilerStubsGeneration", "UsePerfData", "CreateCoredumpOnCrash"]
    flags = [*UNLOCK_FLAGS, *(f"-XX:-{name}" for name in wanted if name in known_flags(target)), "-Xmx1g"]
    flags += [flag for flag in target.profile_flags(profile) if flag not in UNLOCK_FLAGS]
    if words := ["*"] if target.watches_all_code else registry.blob_words(target.library):
        flags.append(f"-Drvjdk.stubs={','.join(words)}")
    if target.machine.emulator.is_strict and "trap" in (profile.misaligned_scalar, profile.misaligned_vector):
        flags.append("-Drvjdk.codemap=true")
    if target.machine.board:
        flags += [_trapped_stubs(target), TEMPORARY_FLAG]
    return [*flags, *target.jvm_args]


def _trapped_stubs(target: Target) -> str:
    """For guest/traps.c."""
    fields = stubmap.stub_routines_fields(target.jdk.libjvm)
    stubs = [stub for stub in registry.stubs().values() if not isinstance(stub, Inlined)]
    pairs = {name: fields.get(stub.name, 0) for stub in stubs for name in (stub.name, *stub.blob_names)}
    return "-Drvjdk.traps=" + ",".join(f"{name}={field:x}" for name, field in pairs.items())


def fixed_archive(target: Target) -> list[str]:
    """Moving the CDS archive is a tenth of a start, and changes only code that looks at an object's class."""
    return ["-XX:ArchiveRelocationMode=0"] if "ArchiveRelocationMode" in known_flags(target) else []


def command(target: Target, profile: Profile, arguments: Sequence[str]) -> list[str]:
    return [str(target.jdk.java), *base_flags(target, profile), f"-agentpath:{guestcode.agent()}=.", *arguments]


def run(
    target: Target, profile: Profile, arguments: Sequence[str], folder: Path, timeout: float, traced: range | None
) -> Watched:
    """Run a JVM with the agent, in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    java = command(target, profile, [buffers.LOG_OPTION, *arguments])
    line = shlex.join([*target.machine.user_mode.prefix(profile), *java])
    (folder / "command.txt").write_text(f"{line}\n", errors="surrogateescape")
    given = set(folder.iterdir())
    first = _once(target, profile, java, folder, timeout, traced)
    if first.death and _QEMU_CRASHED in first.finished.output:
        _remove(set(folder.iterdir()) - given)
        first = _once(target, profile, java, folder, timeout, traced)
    if first.death is None or first.death.symptom != deaths.UNEXPLAINED:
        return first
    again = folder / "again"
    again.mkdir()
    for entry in given:
        (again / entry.name).symlink_to(f"../{entry.name}")
    second = _once(target, profile, java, again, timeout, traced).death
    return (
        first if second and second.kind == first.death.kind else replace(first, death=deaths.unconfirmed(first.death))
    )


def _remove(entries: set[Path]) -> None:
    for entry in entries:
        if entry.is_dir():
            remove_tree(entry)
        else:
            entry.unlink()


def _once(
    target: Target, profile: Profile, java: list[str], folder: Path, timeout: float, traced: range | None
) -> Watched:
    with inputs.guarded(java):
        finished = target.machine.run(profile, java, folder, timeout, traced)
    for dump in folder.glob("*.core"):
        dump.unlink()
    target.require_same_jdk()
    if death := deaths.cause_of_death(finished, folder):
        death = buffers.with_overflow(death, folder, target.jdk.release)
    return Watched(finished, death, None if traced is None else evidence.read(folder, traced))


def unexplained_end(watched: Watched) -> HarnessError:
    """For a JVM that did not do its work, and shows no fault of the JDK's."""
    return HarnessError(watched.death.detail if watched.death else "the JVM ended before it had done its work")
