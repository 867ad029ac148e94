"""What a machine is, and the first of the two: QEMU in user mode."""

import contextlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from rvjdk import cache, process
from rvjdk.debian import parts
from rvjdk.errors import BadInput, HarnessError
from rvjdk.profiles import Profile

TRACE_FILE = "qemu-trace.log"
# The first version with a bare rv64i model, on which profiles are built.
OLDEST_QEMU = (9, 0)
_PROGRAMS = {"user": ("qemu", "qemu-riscv64"), "system": ("qemu-system", "qemu-system-riscv64")}
_BLIND_SPOTS = {
    (9, 2): "it has no rvv_vl_half_avl, so profiles with half vl cannot run",
    (11, 1): "tail fill does not reach vmv.s.x, which hides faults such as JDK-8389312",
}


@dataclass(frozen=True)
class Qemu:
    path: Path
    version: str

    @property
    def number(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")))

    @property
    def key(self) -> str:
        return cache.digest(str(self.path), self.path.stat().st_mtime_ns)

    @property
    def blind_spots(self) -> list[str]:
        """What this version hides."""
        return [text for fixed_in, text in _BLIND_SPOTS.items() if self.number < fixed_in]


def find_qemu(given: str | None = None, backend: str = "user") -> Qemu:
    """The user's `--qemu`, or else Debian's."""
    if given is None:
        part, program = _PROGRAMS[backend]
        return identify_qemu(parts.fetch(part).root / "usr/bin" / program, backend)
    path = shutil.which(Path(given.strip()).expanduser().absolute()) or shutil.which(given.strip())
    if path is None:
        raise BadInput(f"--qemu {given!r}: no such program")
    try:
        return identify_qemu(Path(path).absolute(), backend)
    except HarnessError as error:
        raise BadInput(str(error)) from error


def identify_qemu(path: Path, backend: str = "user") -> Qemu:
    banner = process.run([path, "--version"], timeout=60).output
    name = r"qemu-riscv64\S*" if backend == "user" else "QEMU emulator"
    if not (found := re.match(rf"{name} version (\d+(\.\d+)*)", banner)):
        raise HarnessError(f"{path} is not {_PROGRAMS[backend][1]}, QEMU's {backend}-mode emulator")
    qemu = Qemu(path, found[1])
    if qemu.number < OLDEST_QEMU:
        raise HarnessError(f"{path} is QEMU {qemu.version}, too old for rvjdk's vector-crypto profiles")
    return qemu


def trace_options(trace: range, items: str = "in_asm") -> list[str]:
    return [*["-d", items] * bool(items), "-dfilter", f"{trace.start:#x}..{trace[-1]:#x}"]


class Machine(Protocol):
    """Runs guest commands. With `trace`, QEMU logs the code that runs at those addresses."""

    backend: ClassVar[str]

    @property
    def qemu(self) -> Qemu: ...

    @property
    def key(self) -> str:
        """Changes whenever the emulator or the guest's system does."""

    @property
    def user_mode(self) -> "UserMachine":
        """For questions to the JDK whose answer needs no kernel."""

    def cpu(self, profile: Profile) -> str:
        """QEMU's `-cpu`."""

    def sharing(self, folder: Path) -> "Machine":
        """This machine, with a folder of the host's that its commands may read."""

    def run(
        self, profile: Profile, command: process.Command, folder: Path, timeout: float, trace: range | None = None
    ) -> process.Finished:
        """Run a guest command in `folder`, which gets its output and the trace."""

    def launcher(self, profile: Profile, trace: range) -> contextlib.AbstractContextManager[list[str]]:
        """A host command that runs its further arguments in the guest, and writes the trace to descriptor 9."""


@dataclass(frozen=True)
class UserMachine:
    backend: ClassVar[str] = "user"
    qemu: Qemu
    sysroot: Path

    @property
    def key(self) -> str:
        return cache.digest(self.qemu.key, self.sysroot)

    @property
    def user_mode(self) -> "UserMachine":
        return self

    def cpu(self, profile: Profile) -> str:
        return profile.qemu_cpu

    def sharing(self, folder: Path) -> "UserMachine":
        return self

    def launcher(self, profile: Profile, trace: range) -> contextlib.AbstractContextManager[list[str]]:
        return contextlib.nullcontext([*self.prefix(profile, trace), "-D", "/dev/fd/9"])

    def prefix(self, profile: Profile, trace: range | None = None) -> list[str]:
        """The emulator's command line, up to the guest program."""
        command = [str(self.qemu.path), "-cpu", profile.qemu_cpu, "-L", str(self.sysroot)]
        # The JDK leaves RVV off on kernels before 6.8.5, and would see the host's.
        command += ["-r", "6.12.0"]
        # A reserved address space (Sv39's) puts the code cache in the same place on every run.
        command += ["-R", "256G"]
        return command + (trace_options(trace) if trace is not None else [])

    def run(
        self,
        profile: Profile,
        command: process.Command,
        folder: Path,
        timeout: float,
        trace: range | None = None,
    ) -> process.Finished:
        # A relative name, because QEMU takes a % in this path for a pattern.
        log = ["-D", TRACE_FILE] if trace is not None else []
        full = [*self.prefix(profile, trace), *log, *command]
        return process.run(full, cwd=folder, timeout=timeout, log=folder / "output.log")
