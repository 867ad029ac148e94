"""What the layers above may ask of a machine."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Protocol

from rvjdk.base import process
from rvjdk.machines.board.description import Board
from rvjdk.riscv.profiles import Profile


class Emulator(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def version(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def is_strict(self) -> bool:
        """Whether misaligned access, hwprobe and half vl are all as a profile says."""

    @property
    def blind_spots(self) -> list[str]:
        """The faults that this version hides."""


class Machine(Protocol):
    """Runs guest commands. With `trace`, it records the code that runs at those addresses, for trace.py to read.

    A strict emulator records a misaligned access there too, and carries it out.
    """

    backend: ClassVar[str]

    @property
    def board(self) -> Board | None:
        """Where the commands run, if not under `emulator`."""

    @property
    def emulator(self) -> Emulator: ...

    @property
    def key(self) -> str:
        """Changes whenever the emulator or the guest's system does."""

    @property
    def user_mode(self) -> "UserMode":
        """For questions to the JDK whose answer needs no kernel."""

    def cpu(self, profile: Profile) -> str:
        """The profile in the emulator's own words."""

    def with_folder(self, folder: Path) -> "Machine":
        """This machine, with a folder of the host's that its commands may read."""

    def run(
        self, profile: Profile, command: process.Command, folder: Path, timeout: float, trace: range | None = None
    ) -> process.Finished:
        """Run a guest command in `folder`, which gets its output and the trace."""

    def launcher(self, profile: Profile, trace: range) -> AbstractContextManager[list[str]]:
        """A host command that runs its further arguments in the guest, and writes the trace to descriptor 9."""


class UserMode(Machine, Protocol):
    """A machine whose guest programs are plain processes of the host."""

    @property
    def sysroot(self) -> Path:
        """The folder with the guest's libraries."""

    def with_sysroot(self, sysroot: Path) -> "UserMode":
        """This machine, with the libraries that another JDK needs."""

    def with_kernel(self, release: str) -> "UserMode":
        """This machine, reporting another release of Linux."""

    def prefix(self, profile: Profile, trace: range | None = None) -> list[str]:
        """The emulator's command line, up to the guest program. If it can trap a misaligned access, it does."""
