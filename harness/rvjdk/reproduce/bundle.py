"""The folder that a reproducer is: its Java file and class, run.sh, and what makes it a jtreg suite."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import caller
from rvjdk.jvm.target import Target
from rvjdk.reproduce.candidates import Candidate
from rvjdk.reproduce.program import NAME, WRONG, Program
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.tools.jdk import OLDEST_RELEASE
from rvjdk.tools.qemu import KERNEL

SCRIPT = "run.sh"
# C2 then takes a method after about a hundred calls.
_SCALING = 0.02
_SCRIPT = """\
#!/bin/sh
# Runs {name}.java, which exits with 0 if the JDK is right. Give the command that starts java:
#   ./run.sh qemu-riscv64 -L /usr/riscv64-linux-gnu /path/to/jdk/bin/java
#   ./run.sh /path/to/jdk/bin/java        (on a board, or with qemu-riscv64 on the PATH and QEMU_LD_PREFIX set)
[ $# -gt 0 ] || {{ echo "usage: $0 [QEMU AND ITS OPTIONS] JAVA" >&2; exit 2; }}
here=$(dirname -- "$0")

# QEMU reads these as its options -cpu and -r. The JDK uses vector instructions only on a recent kernel.
export QEMU_CPU={cpu}
export QEMU_UNAME={kernel}

# Byte 18 of an ELF file is 243 for RISC-V.
if [ "$(uname -m)" != riscv64 ] && [ "$(od -An -tu1 -j18 -N1 -- "$1" 2>/dev/null | tr -d ' ')" = 243 ]; then
    set -- qemu-riscv64 "$@"
fi
# A QEMU after 11.1 traps every misaligned access unless it is given Zicclsm, and an earlier one refuses that name.
if QEMU_CPU=$QEMU_CPU,{zicclsm} "$@" -fullversion >/dev/null 2>&1; then
    QEMU_CPU=$QEMU_CPU,{zicclsm}
fi
# java compiles the source itself if that is newer, which takes a while under emulation.
main={name}
[ ! -f "$here/{name}.class" ] || [ "$here/{name}.java" -nt "$here/{name}.class" ] && main=$here/{name}.java

exec "$@" \\
    {flags} \\
    -Dtest.src="$here" -cp "$here" "$main"
"""


@dataclass(frozen=True)
class Ending:
    """Of one run of run.sh."""

    finished: process.Finished

    @property
    def passed(self) -> bool:
        return self.finished.status == 0 and "passed" in self.finished.output.split()

    @property
    def wrong_result(self) -> str:
        return next((line for line in self.finished.output.splitlines() if WRONG in line), "")

    @property
    def death(self) -> str:
        if self.finished.status is None or self.finished.status < 0:
            return f"the JVM {self.finished.describe()}"
        return next((line.strip("# ") for line in self.finished.output.splitlines() if line.startswith("#  SIG")), "")


def jvm_flags(target: Target, profile: Profile, stub: Stub, candidate: Candidate) -> list[str]:
    """Another JDK, such as one with the fix, may lack some of the profile's flags."""
    callers = [name for name in (*stub.callers, *stub.hot_methods) if not name.startswith("rvjdk.")]
    hot = [f"-XX:CompileCommand=CompileThresholdScaling,{name},{_SCALING}" for name in (f"{NAME}::*", *callers)]
    own = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet", *hot]
    if candidate.program.heap:
        own.append(f"-Xmx{(candidate.program.heap >> 20) + 256}m")
    own += [
        f"-XX:CompileCommand=dontinline,{NAME}::{name}"
        for name in ("call", "is")
        if f" {name}(" in candidate.program.members
    ]
    return list(
        dict.fromkeys(
            ["-XX:+IgnoreUnrecognizedVMOptions", *UNLOCK_FLAGS, *target.flags(profile), *candidate.flags, *own]
        )
    )


def script(cpu: str, flags: Sequence[str]) -> str:
    """run.sh, for QEMUs with and without Zicclsm, whichever of them `cpu` was made for."""
    properties = cpu.split(",")
    zicclsm = next((one for one in properties if one.startswith("zicclsm=")), "zicclsm=true")
    common = shlex.quote(",".join(one for one in properties if one != zicclsm))
    words = " \\\n    ".join(map(shlex.quote, flags))
    return _SCRIPT.format(name=NAME, cpu=common, zicclsm=zicclsm, kernel=KERNEL, flags=words)


def write(folder: Path, target: Target, profile: Profile, stub: Stub, program: Program, flags: Sequence[str]) -> None:
    folder.mkdir()
    (folder / f"{NAME}.java").write_text(program.source(flags), encoding="utf-8")
    (folder / "TEST.ROOT").write_text("# This file makes the folder a jtreg suite.\n")
    for name, data in program.data_files.items():
        (folder / name).write_bytes(data)
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in program.opened]
    (folder / SCRIPT).write_text(
        script(target.machine.user_mode.cpu(profile), [*flags, *opens]), errors="surrogateescape"
    )
    (folder / SCRIPT).chmod(0o755)
    options = ["-source", str(OLDEST_RELEASE), "-target", str(OLDEST_RELEASE), "-nowarn", "-XDstringConcat=inline"]
    options += [word.replace("opens", "exports", 1) for word in opens]
    compiled = process.run([caller.host_jdk(stub) / "bin/javac", *options, f"{NAME}.java"], cwd=folder)
    if compiled.status != 0:
        raise HarnessError(f"the reproducer does not compile: {compiled.last_lines(4)}")


def run(folder: Path, target: Target, scratch: Path, timeout: float, extra: Sequence[str] = ()) -> Ending:
    """As a reader would, with QEMU's plain command line. A crash's files go to `scratch`."""
    machine = target.machine.user_mode
    java: process.Command = [machine.emulator.path, "-L", machine.sysroot, target.jdk.java, *extra]
    return Ending(process.run(["/bin/sh", folder / SCRIPT, *java], cwd=scratch, timeout=timeout))
