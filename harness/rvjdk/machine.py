"""The machine that runs guest commands: QEMU in user mode."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from rvjdk import process
from rvjdk.debian import parts
from rvjdk.errors import BadInput, HarnessError
from rvjdk.profiles import Profile

TRACE_FILE = "qemu-trace.log"
# The first version with a bare rv64i model, on which profiles are built.
OLDEST_QEMU = (9, 0)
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
    def blind_spots(self) -> list[str]:
        """What this version hides."""
        return [text for fixed_in, text in _BLIND_SPOTS.items() if self.number < fixed_in]


def find_qemu(given: str | None = None) -> Qemu:
    """The user's `--qemu`, or else Debian's."""
    if given is None:
        return identify_qemu(parts.fetch("qemu").root / "usr/bin/qemu-riscv64")
    path = shutil.which(Path(given.strip()).expanduser().absolute()) or shutil.which(given.strip())
    if path is None:
        raise BadInput(f"--qemu {given!r}: no such program")
    try:
        return identify_qemu(Path(path).absolute())
    except HarnessError as error:
        raise BadInput(str(error)) from error


def identify_qemu(path: Path) -> Qemu:
    banner = process.run([path, "--version"], timeout=60).output
    if not (found := re.match(r"qemu-riscv64\S* version (\d+(\.\d+)*)", banner)):
        raise HarnessError(f"{path} is not qemu-riscv64, QEMU's user-mode emulator")
    qemu = Qemu(path, found[1])
    if qemu.number < OLDEST_QEMU:
        raise HarnessError(f"{path} is QEMU {qemu.version}, too old for rvjdk's vector-crypto profiles")
    return qemu


@dataclass(frozen=True)
class UserMachine:
    qemu: Qemu
    sysroot: Path

    def prefix(self, profile: Profile, trace: range | None = None) -> list[str]:
        """The emulator's command line, up to the guest program. It logs the code that runs within `trace`."""
        command = [str(self.qemu.path), "-cpu", profile.qemu_cpu, "-L", str(self.sysroot)]
        # The JDK leaves RVV off on kernels before 6.8.5, and would see the host's.
        command += ["-r", "6.12.0"]
        # A reserved address space (Sv39's) puts the code cache in the same place on every run.
        command += ["-R", "256G"]
        if trace is not None:
            command += ["-d", "in_asm", "-dfilter", f"{trace.start:#x}..{trace[-1]:#x}"]
        return command

    def run(
        self,
        profile: Profile,
        command: process.Command,
        folder: Path,
        timeout: float,
        trace: range | None = None,
    ) -> process.Finished:
        """Run a guest command in `folder`, which gets its output and the trace."""
        # A relative name, because QEMU takes a % in this path for a pattern.
        log = ["-D", TRACE_FILE] if trace is not None else []
        full = [*self.prefix(profile, trace), *log, *command]
        return process.run(full, cwd=folder, timeout=timeout, log=folder / "output.log")
