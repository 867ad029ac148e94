"""The user-mode machine: QEMU runs each guest program on the host's kernel."""

import contextlib
import functools
import shutil
import signal
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import cache, process
from rvjdk.base.errors import HarnessError
from rvjdk.machines import children
from rvjdk.machines.trace import TRACE_FILE, trace_options
from rvjdk.riscv.profiles import Profile
from rvjdk.tools import toolchain
from rvjdk.tools.qemu import KERNEL, PLUGIN, STRICT_PROPERTY, Qemu


@dataclass(frozen=True)
class UserMachine:
    backend: ClassVar[str] = "user"
    board: ClassVar[None] = None
    emulator: Qemu
    sysroot: Path
    kernel: str = KERNEL

    @property
    def key(self) -> str:
        return cache.key_of(self.emulator.key, self.sysroot)

    @property
    def user_mode(self) -> "UserMachine":
        return self

    def cpu(self, profile: Profile) -> str:
        offered = self.emulator.properties
        would_trap = "zicclsm" in offered and not self.emulator.is_strict and profile.traps_all_misaligned
        return profile.qemu_cpu_with(offered, can_trap=would_trap and _c_library_survives_traps(self))

    def with_folder(self, folder: Path) -> "UserMachine":
        return self

    def with_sysroot(self, sysroot: Path) -> "UserMachine":
        return replace(self, sysroot=sysroot)

    def with_kernel(self, release: str) -> "UserMachine":
        return replace(self, kernel=release)

    def launcher(self, profile: Profile, trace: range) -> contextlib.AbstractContextManager[list[str]]:
        return contextlib.nullcontext([*self.watching(profile, trace), "-D", "/dev/fd/9"])

    def prefix(self, profile: Profile, trace: range | None = None) -> list[str]:
        """The emulator's command line, up to the guest program."""
        return self._command(self.cpu(profile), trace)

    def watching(self, profile: Profile, trace: range | None = None) -> list[str]:
        """Likewise, but a strict emulator logs a misaligned access and goes on."""
        logs = f",{STRICT_PROPERTY}=true" if self.emulator.is_strict else ""
        return self._command(self.cpu(profile) + logs, trace)

    def _command(self, cpu: str, trace: range | None) -> list[str]:
        command = self.emulator.user_mode_command(cpu, self.sysroot, self.kernel)
        return command + (trace_options(trace) if trace is not None else [])

    def java_home(self, profile: Profile, home: Path, flags: list[str]) -> children.JavaHome:
        """A stand-in for the JDK at `home`, from which a JVM can start others on this CPU and with these flags."""
        # The JDK's own way to start a process takes a second emulator, for its helper.
        return children.java_home(home, self.prefix(profile), [*flags, "-Djdk.lang.Process.launchMechanism=FORK"])

    def run(
        self,
        profile: Profile,
        command: process.Command,
        folder: Path,
        timeout: float,
        trace: range | None = None,
    ) -> process.Finished:
        # QEMU and the JVM write on past a full disk, and a hole in the trace would look like code that never ran.
        with process.memory_file() as recorded:
            log = ["-D", f"/dev/fd/{recorded.fileno()}"] if trace is not None else []
            full = [*self.watching(profile, trace), *log, *command]
            finished = process.run(full, cwd=folder, timeout=timeout, pass_fds=[recorded.fileno()])
            (folder / "output.log").write_text(finished.output, errors="replace")
            if trace is not None:
                with (folder / TRACE_FILE).open("wb") as destination:
                    shutil.copyfileobj(recorded, destination)
        return finished

    def record(
        self,
        profile: Profile,
        command: process.Command,
        folder: Path,
        timeout: float,
        name: str = PLUGIN,
        given: bytes = b"",
    ) -> tuple[process.Finished, bytes]:
        """Run a command with one of the strict QEMU's plugins, whose file starts as `given`. Returns how that ends."""
        with process.memory_file() as recorded:
            recorded.write(given)
            recorded.flush()
            # QEMU would take a comma in the path for the end of it.
            plugin = str(self.emulator.path.with_name(name)).replace(",", ",,")
            full = [*self.watching(profile), "-plugin", f"file={plugin},fd={recorded.fileno()}", *command]
            finished = process.run(full, cwd=folder, timeout=timeout, pass_fds=[recorded.fileno()])
            recorded.seek(0)
            return finished, recorded.read()


@functools.cache
def _c_library_survives_traps(machine: UserMachine) -> bool:
    """glibc's memcpy is misaligned on purpose where hwprobe calls that fast, as QEMU may on a CPU that traps.

    No real CPU does both, so the SIGBUS would not be the JDK's fault.
    """
    source = Path(__file__).with_name("odd_copies.c")

    def build(folder: Path) -> None:
        process.check([*toolchain.cross_gcc(), *toolchain.C_FLAGS, "-fno-builtin", source, "-o", folder / "odd-copies"])

    key = cache.key_of(cache.key_of_files([source]), toolchain.C_FLAGS)
    program = cache.build_once(cache.root() / "guest" / f"odd-copies-{key}", build) / "odd-copies"
    cpu = Profile(misaligned_scalar="trap").qemu_cpu_with(machine.emulator.properties)
    with process.private_folder() as folder:
        # In a folder of its own, for QEMU's core file.
        command = [*machine.emulator.user_mode_command(cpu, machine.sysroot), str(program)]
        finished = process.run(command, cwd=folder, timeout=60)
    if finished.status not in (0, -signal.SIGBUS):
        raise HarnessError(f"a test of misaligned access {finished.describe()}: {finished.last_lines()}")
    return finished.status == 0
