"""The user-mode machine: QEMU runs each guest program on the host's kernel."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rvjdk.base import cache, process
from rvjdk.machines.trace import TRACE_FILE, trace_options
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.qemu import Qemu


@dataclass(frozen=True)
class UserMachine:
    backend: ClassVar[str] = "user"
    emulator: Qemu
    sysroot: Path

    @property
    def key(self) -> str:
        return cache.key_of(self.emulator.key, self.sysroot)

    @property
    def user_mode(self) -> "UserMachine":
        return self

    def cpu(self, profile: Profile) -> str:
        return profile.qemu_cpu

    def with_folder(self, folder: Path) -> "UserMachine":
        return self

    def launcher(self, profile: Profile, trace: range) -> contextlib.AbstractContextManager[list[str]]:
        return contextlib.nullcontext([*self.prefix(profile, trace), "-D", "/dev/fd/9"])

    def prefix(self, profile: Profile, trace: range | None = None) -> list[str]:
        """The emulator's command line, up to the guest program."""
        command = self.emulator.user_mode_command(self.cpu(profile), self.sysroot)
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
