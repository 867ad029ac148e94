"""The board as a machine. Each command gets its files there, runs under the helper, and has its files fetched."""

import contextlib
import os
import signal
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import cache, process
from rvjdk.machines.board import connection, files, libraries, session, store
from rvjdk.machines.board.connection import Link
from rvjdk.machines.board.description import Board
from rvjdk.machines.board.mirror import Mirror
from rvjdk.machines.board.store import Tree
from rvjdk.machines.channel import packed_lists
from rvjdk.machines.peer import Streams, note_signal
from rvjdk.machines.server import Call, serving
from rvjdk.machines.trace import TRAPS_VARIABLE
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.qemu import Qemu

_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
_RECORDS = ("*.log", "command.txt")
_LOADED_BY_ANY_JVM = ("lib/server/libjvm.so", "lib/libjava.so", "lib/libzip.so")
_LOADER_TIMEOUT = 120


@dataclass(frozen=True)
class BoardMachine:
    """A profile that the board cannot run goes to `user_mode`. A check has those only in its control runs."""

    backend: ClassVar[str] = "board"
    board: Board
    link: Link
    user_mode: UserMachine
    writable: Path
    trees: Mapping[Path, Tree] = field(compare=False)
    """What every command gets: the JDK, the agent, and any C libraries."""
    has_own_libraries: bool = True

    @classmethod
    def prepared(
        cls, destination: str, user_mode: UserMachine, writable: Path, home: Path, agent: Path
    ) -> "BoardMachine":
        """With the JDK at `home` copied there."""
        link, board = connection.connect(destination)
        jdk = Tree({str(file.relative_to(home)): store.object_of(file) for file in files.of_jdk(home)})
        machine = cls(board, link, user_mode, writable, {home: jdk, agent: Tree({agent.name: store.object_of(agent)})})
        if machine._can_load(home, agent):
            return machine
        folder, own = libraries.of_sysroot(user_mode.sysroot)
        trees = {**machine.trees, folder: own, home: libraries.relinked(jdk, own, link.root)}
        return replace(machine, trees=trees, has_own_libraries=False)

    def _can_load(self, home: Path, agent: Path) -> bool:
        """The board's loader says so, without running any of the JDK."""
        loaded = " ".join(map(str, [*(home / name for name in _LOADED_BY_ANY_JVM), agent]))
        asking = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": loaded}
        finished = self._finish([str(home / "bin/java")], self.writable, (), asking, _LOADER_TIMEOUT)
        return finished.status == 0 and "libc.so" in finished.output and "not found" not in finished.output

    @property
    def emulator(self) -> Qemu:
        return self.user_mode.emulator

    @property
    def key(self) -> str:
        return cache.key_of(self.link.destination, self.board.key, self.has_own_libraries, self.user_mode.key)

    def cpu(self, profile: Profile) -> str:
        return self.user_mode.cpu(profile)

    def with_folder(self, folder: Path) -> "BoardMachine":
        return self

    def run(
        self, profile: Profile, command: process.Command, folder: Path, timeout: float, trace: range | None = None
    ) -> process.Finished:
        if not self.board.can_run(profile):
            return self.user_mode.run(profile, command, folder, timeout, trace)
        given = [file for file in folder.iterdir() if not any(map(file.match, _RECORDS))]
        traps = {} if trace is None else {TRAPS_VARIABLE: "on"}
        finished = self._finish(list(map(str, command)), folder, given, traps, timeout)
        (folder / "output.log").write_text(finished.output, errors="replace")
        return finished

    def _finish(
        self, arguments: list[str], folder: Path, given: Iterable[Path], environment: Mapping[str, str], timeout: float
    ) -> process.Finished:
        mirror = self._mirror(arguments, folder, given)
        with process.memory_file() as log, session.opened(self.link) as own:
            request = self._request(own, mirror, arguments, folder, environment)
            started = time.monotonic()
            status = own.relay(request, Streams(log.fileno(), log.fileno()), timeout)
            seconds = time.monotonic() - started
            mirror.fetch(own, folder)
            note_signal(status, log.fileno())
            return process.Finished(status, mirror.here(process.tail(log)), seconds)

    @contextlib.contextmanager
    def launcher(self, profile: Profile, trace: range) -> Iterator[list[str]]:
        with (
            serving(self._serve) if self.board.can_run(profile) else self.user_mode.launcher(profile, trace) as command
        ):
            yield command

    def _serve(self, call: Call) -> int | None:
        # What the tool has set. The rest is the user's, and may hold secrets.
        environment = {name: text for name, text in call.environment.items() if os.environ.get(name) != text}
        named = [*call.arguments, environment.get("CLASSPATH", "")]
        mirror = self._mirror(named, call.folder, files.below(call.folder))
        with session.opened(self.link) as own:
            request = self._request(own, mirror, call.arguments, call.folder, {**environment, TRAPS_VARIABLE: "on"})
            status = own.relay(request, call.streams)
            mirror.fetch(own, self.writable.joinpath(*call.folder.relative_to(self.writable).parts[:1]))
        return status

    def attach(self, command: process.Command) -> int:
        """Runs it in the writable folder, on the user's own streams. Returns its status, as a shell gives it."""
        arguments, folder = list(map(str, command)), self.writable
        mirror = self._mirror(arguments, folder, files.for_main_class(arguments, folder))
        with session.opened(self.link) as own:
            status = own.relay(self._request(own, mirror, arguments, folder, {}), Streams(1, 2, 0))
            mirror.fetch(own, folder, spares_unsent=True)
        return process.shell_status(-signal.SIGPIPE if status is None else status)

    def _mirror(self, named: Sequence[str], folder: Path, given: Iterable[Path]) -> Mirror:
        mirror = Mirror(self.writable, self.trees)
        mirror.add_named(named, folder)
        mirror.add_files(given)
        return mirror

    def _request(
        self, own: session.Session, mirror: Mirror, arguments: list[str], folder: Path, environment: Mapping[str, str]
    ) -> bytes:
        """After sending the files."""
        mirror.send(own, self.link.root)
        variables = {TRAPS_VARIABLE: "off", **environment, **_ENVIRONMENT}
        variables |= {} if self.board.profile.has_vector else {"RVJDK_NO_VECTORS": "1"}
        variables |= dict.fromkeys(["HOME", "TMPDIR"], mirror.temporary)
        settings = [f"{name}={mirror.there(text)}" for name, text in variables.items()]
        return packed_lists([mirror.there(str(folder))], self.board.cores, settings, list(map(mirror.there, arguments)))
