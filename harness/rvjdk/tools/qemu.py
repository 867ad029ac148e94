"""Finding QEMU, which CPU properties it has, and what it hides."""

import functools
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.tools.debian import parts

# The first version with a bare rv64i model, on which profiles are built.
OLDEST_QEMU = (9, 0)
KERNEL = "6.12.0"
"""The release that user mode reports. The JDK leaves RVV off on kernels before 6.8.5, and would see the host's."""
STRICT_PROPERTY = "x-misaligned-log"
"""Only a QEMU with the series in qemu/patches/ has it."""
PLUGIN, STORES_PLUGIN = "libblocks.so", "libstores.so"
"""They lie beside the strict QEMU."""
_PROGRAMS = {"user": ("qemu", "qemu-riscv64"), "system": ("qemu-system", "qemu-system-riscv64")}
_BLIND_SPOTS = {
    (11, 1): "tail fill does not reach vmv.s.x, which hides faults such as JDK-8389312",
}
_BLIND_WITHOUT = {
    "rvv_ta_all_1s": "tails are never filled with ones",
    "rvv_ma_all_1s": "masked-off elements are never filled with ones",
    "rvv_vl_half_avl": "vl is never halved",
    "rvv_vsetvl_x0_vill": "a reserved `vsetvli x0, x0` goes unnoticed",
}
# The CPU properties that only some QEMUs have. Zicclsm came after 11.1.
_OPTIONAL_PROPERTIES = (*_BLIND_WITHOUT, "zicclsm", STRICT_PROPERTY)


@dataclass(frozen=True)
class Qemu:
    path: Path
    version: str
    backend: str = "user"

    @property
    def number(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")))

    @property
    def key(self) -> str:
        return cache.key_of(str(self.path), self.path.stat().st_mtime_ns)

    @property
    def properties(self) -> frozenset[str]:
        """Those of the optional CPU properties that this binary has."""
        return _properties(self)

    @property
    def is_strict(self) -> bool:
        return STRICT_PROPERTY in self.properties

    @property
    def title(self) -> str:
        """Runs on two emulators belong together only if this is the same."""
        return f"{self.version} (strict)" if self.is_strict else self.version

    @property
    def blind_spots(self) -> list[str]:
        """What this binary hides."""
        lacking = [
            f"it has no {name}, so {text}" for name, text in _BLIND_WITHOUT.items() if name not in self.properties
        ]
        return lacking + [text for fixed_in, text in _BLIND_SPOTS.items() if self.number < fixed_in]

    def user_mode_command(self, cpu: str, sysroot: Path, kernel: str = KERNEL) -> list[str]:
        """The command line up to the guest program."""
        command = [str(self.path), "-cpu", cpu, "-L", str(sysroot)]
        command += ["-r", kernel]
        # A reserved address space (Sv39's) puts the code cache in the same place on every run.
        return [*command, "-R", "256G"]


def find_qemu(given: str | None = None, backend: str = "user") -> Qemu:
    """The user's `--qemu`, which is a program, `strict` or `debian`, or else Debian's."""
    if given is None or given.strip().lower() == "debian":
        part, program = _PROGRAMS[backend]
        return identify_qemu(parts.fetch(part).root / "usr/bin" / program, backend)
    if given.strip().lower() == "strict":
        if backend != "user":
            raise BadInput("--qemu strict is for user mode: leave out --backend system, --image and --memory")
        from rvjdk.tools import strict_qemu

        return identify_qemu(strict_qemu.build())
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
    qemu = Qemu(path, found[1], backend)
    if qemu.number < OLDEST_QEMU:
        raise HarnessError(f"{path} is QEMU {qemu.version}, too old for rvjdk's vector-crypto profiles")
    return qemu


@functools.cache
def _properties(qemu: Qemu) -> frozenset[str]:
    def ask(folder: Path) -> None:
        (folder / "properties").write_text(" ".join(name for name in _OPTIONAL_PROPERTIES if _has_property(qemu, name)))

    entry = cache.root() / "probes" / f"qemu-{cache.key_of(qemu.key, qemu.version, _OPTIONAL_PROPERTIES)}"
    return frozenset((cache.build_once(entry, ask, quiet=True) / "properties").read_text().split())


def _has_property(qemu: Qemu, name: str) -> bool:
    """QEMU lists no extensions in its help, and user mode has no such help, so make a CPU with the property."""
    # Each ends after making its CPU: user mode for want of a program, and system mode once it has a device tree.
    if qemu.backend == "user":
        rest = ["/dev/null"]
    else:
        rest = ["-machine", "virt,dumpdtb=tree", "-bios", "none", "-nodefaults", "-no-user-config", "-display", "none"]
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as folder:
        finished = process.run([qemu.path, "-cpu", f"rv64i,{name}=true", *rest], cwd=Path(folder), timeout=60)
    if finished.status is None or finished.status < 0:
        raise HarnessError(f"{qemu.path} {finished.describe()} when asked for its CPU properties")
    return not re.search(rf"{name}\W* not found", finished.output)
