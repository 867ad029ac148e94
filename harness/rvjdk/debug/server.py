"""The debuggee's side: a JVM that waits for GDB behind a listening socket, on either machine."""

import contextlib
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError, RvjdkError
from rvjdk.base.log import ignoring
from rvjdk.debug.relay import Relay
from rvjdk.machines.peer import Streams
from rvjdk.machines.protocol import Machine, UserMode
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.riscv.profiles import Profile

_ENVIRONMENT = {"RVJDK_NO_WATCHDOG": "1"}
_STDERR = 2
_PARTING_SECONDS = 1
_HANG_UP_SECONDS = 30
_LIBRARIES = (
    "ld-linux-riscv64-lp64d.so.1",
    "libc.so.6",
    "libm.so.6",
    "libstdc++.so.6",
    "libgcc_s.so.1",
    "libz.so.1",
    "libdl.so.2",
    "libpthread.so.0",
    "librt.so.1",
)


@dataclass(frozen=True)
class Debuggee:
    command: list[str]
    folder: Path


@contextlib.contextmanager
def serving(
    machine: Machine, profile: Profile, debuggee: Debuggee, listener: socket.socket, libraries: Path
) -> Iterator[threading.Thread]:
    """Serve one GDB, in the thread that is yielded. `libraries` becomes a folder with the guest's C libraries."""
    failures: list[RvjdkError] = []

    def serve(talk: Callable[[socket.socket], None]) -> None:
        with ignoring(OSError), listener.accept()[0] as connection:
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                talk(connection)
            except RvjdkError as error:
                failures.append(error)
            finally:
                _let_gdb_hang_up(connection)

    if isinstance(machine, SystemMachine):
        started = _in_system_mode(machine, profile, debuggee, libraries)
    else:
        started = _in_user_mode(machine.user_mode, profile, debuggee, libraries)
    with started as talk:
        thread = threading.Thread(target=serve, args=[talk], daemon=True)
        thread.start()
        yield thread
        thread.join(_PARTING_SECONDS)
        if failures:
            raise failures[0]


def _let_gdb_hang_up(connection: socket.socket) -> None:
    """GDB acknowledges even the last packet, and fails if the connection is closed by then."""
    connection.shutdown(socket.SHUT_WR)
    connection.settimeout(_HANG_UP_SECONDS)
    while connection.recv(1 << 16):
        pass


@contextlib.contextmanager
def _in_user_mode(
    machine: UserMode, profile: Profile, debuggee: Debuggee, libraries: Path
) -> Iterator[Callable[[socket.socket], None]]:
    """QEMU's own port would be open to the network, and it ignores GDB's Ctrl-C, so a relay stands between."""
    libraries.symlink_to(machine.sysroot / "usr/lib/riscv64-linux-gnu")
    address = str(libraries.with_name("qemu-socket"))
    command = [*machine.prefix(profile), "-g", address, *debuggee.command]
    settings = {"cwd": debuggee.folder, "env": process.environment(_ENVIRONMENT), "stdin": subprocess.DEVNULL}
    with process.supervised(command, **settings) as qemu, socket.socket(socket.AF_UNIX) as inner:
        while inner.connect_ex(address) != 0:
            if qemu.poll() is not None:
                raise HarnessError(f"QEMU exited with status {qemu.returncode} before GDB could connect")
            time.sleep(0.02)

        def relay(outer: socket.socket) -> None:
            with ignoring(ValueError):
                Relay(outer, inner, qemu).run()

        yield relay


@contextlib.contextmanager
def _in_system_mode(
    machine: SystemMachine, profile: Profile, debuggee: Debuggee, libraries: Path
) -> Iterator[Callable[[socket.socket], None]]:
    """gdbserver talks through its standard streams, so the guest still needs no network."""
    with contextlib.closing(machine.boot(profile)) as guest, open(os.devnull, "wb") as nowhere:  # noqa: PTH123

        def run(script: str, argument: str, output: int) -> int | None:
            request = machine.request(["sh", "-c", script, argument], machine.writable)
            return guest.execute(request, Streams(output, nowhere.fileno()), machine.boot_timeout)

        if run('command -v "$0"', "gdbserver", nowhere.fileno()) != 0:
            raise HarnessError("this image has no gdbserver")
        libraries.mkdir()
        for name in _LIBRARIES:
            with (libraries / name).open("wb") as copy:
                run('cat "/lib/$0" || cat "/usr/lib/$0"', name, copy.fileno())

        def talk(connection: socket.socket) -> None:
            command = ["gdbserver", "--no-startup-with-shell", "-", *debuggee.command]
            request = machine.request(command, debuggee.folder, _ENVIRONMENT)
            guest.execute(request, Streams(connection.fileno(), _STDERR, connection.fileno()))

        yield talk
    guest.console.unlink()
