"""Finding QEMU, and what its version hides."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.tools.debian import parts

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
        return cache.key_of(str(self.path), self.path.stat().st_mtime_ns)

    @property
    def blind_spots(self) -> list[str]:
        """What this version hides."""
        return [text for fixed_in, text in _BLIND_SPOTS.items() if self.number < fixed_in]

    def user_mode_command(self, cpu: str, sysroot: Path) -> list[str]:
        """The command line up to the guest program."""
        command = [str(self.path), "-cpu", cpu, "-L", str(sysroot)]
        # The JDK leaves RVV off on kernels before 6.8.5, and would see the host's.
        command += ["-r", "6.12.0"]
        # A reserved address space (Sv39's) puts the code cache in the same place on every run.
        return [*command, "-R", "256G"]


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
