"""A target as the user describes it. It holds nothing of this host's cache, so another host can make its own."""

from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.resources import GUEST
from rvjdk.jvm import guestcode
from rvjdk.jvm.target import Target
from rvjdk.machines import shares
from rvjdk.machines.board import connection
from rvjdk.machines.board.machine import BoardMachine
from rvjdk.machines.protocol import Machine
from rvjdk.machines.system import image
from rvjdk.machines.system.machine import BOOT_TIMEOUT, DEFAULT_MEMORY, SystemMachine
from rvjdk.machines.user import UserMachine
from rvjdk.tools import jdk
from rvjdk.tools.jdk_choice import Source
from rvjdk.tools.qemu import find_qemu


@dataclass(frozen=True)
class TargetSpec:
    jdk: str | None = None
    backend: str = "user"
    image: Path | None = None
    memory: int | None = None
    qemu: str | None = None
    jvm_args: tuple[str, ...] = ()
    source: Source | None = None
    """The tree that `jdk` is built from. Until then, `jdk` is None."""
    board: str | None = None
    """ssh's destination, where `backend` is "board"."""

    @property
    def under_qemu(self) -> "TargetSpec":
        """The same JDK in user mode."""
        return replace(self, backend="user", image=None, memory=None, qemu=None, board=None)

    def on_board(self, destination: str) -> "TargetSpec":
        return replace(self.under_qemu, backend="board", board=destination)

    @property
    def jdk_arguments(self) -> list[str]:
        """The options that give this JDK again, or what its tree has become by then."""
        return self.source.arguments if self.source else ["--jdk", str(self.jdk)]

    @property
    def arguments(self) -> list[str]:
        """The options that give this machine again."""
        if self.board:
            return ["--board", self.board]
        backend = self.backend if self.backend != "user" else None
        values = {"--backend": backend, "--image": self.image, "--memory": self.memory, "--qemu": self.qemu}
        return [word for option, value in values.items() if value is not None for word in (option, str(value))]

    def built(self) -> "TargetSpec":
        """Each host builds a tree only once, so that an edit during a check does not change the JDK."""
        if self.source is None or (self.jdk is not None and Path(self.jdk).exists()):
            return self
        if self.board:
            # So that a typing error does not wait for the build.
            connection.connect(self.board)
        return replace(self, jdk=self.source.build())

    def target(self, writable: Path, consoles: Path, timeout: float = BOOT_TIMEOUT) -> Target:
        """A system-mode guest can write to `writable` alone, and its console goes to a file in `consoles`."""
        # What the user gave is looked at first, so that a typing error does not wait for a download.
        own_qemu = None if self.qemu is None else find_qemu(self.qemu, self.backend)
        own_image = self.image and image.from_folder(self.image)
        if self.board:
            connection.connect(self.board)
        argument = self.built().jdk
        chosen = jdk.default() if argument is None else jdk.resolve(argument)
        user_mode = UserMachine((self.backend == "user" and own_qemu) or find_qemu(), jdk.sysroot(chosen))
        machine: Machine = user_mode
        if self.backend == "system":
            machine = SystemMachine(
                own_qemu or find_qemu(backend="system"),
                own_image or image.from_debian(user_mode),
                user_mode,
                writable,
                consoles,
                shared=(cache.root(), GUEST, *shares.with_link_targets(chosen.home)),
                memory=self.memory or DEFAULT_MEMORY,
                boot_timeout=min(timeout, BOOT_TIMEOUT),
            )
        elif self.board:
            machine = BoardMachine.prepared(self.board, user_mode, writable, chosen.home, guestcode.agent())
        return Target(chosen, machine, self.jvm_args)
