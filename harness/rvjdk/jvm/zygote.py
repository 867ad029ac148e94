"""Starts JVMs, up to the agent's early stop, in forks of one emulator that has already translated libjvm.so.

Translation is most of a start. One zygote serves every CPU and every process of a check. Its code is in guest/zygote/.
"""

import atexit
import contextlib
import functools
import os
import socket
import struct
import subprocess
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.contents import Damaged
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring, swallowed
from rvjdk.base.resources import GUEST
from rvjdk.jvm import guestcode, packed, watched
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target
from rvjdk.riscv.profiles import Profile
from rvjdk.tools import toolchain

_POOREST = Profile(misaligned_scalar="trap")
"""What runs on this CPU does the same on all others."""
_FROM_THE_LAUNCHER = ("-Djava.class.path=.", "-Dsun.java.launcher=SUN_STANDARD")
_CPU_FILE = "cpu.bin"
_CREDENTIALS = struct.Struct("3I")
_MOST_KEPT, _SECONDS_TO_END = 3, 2

_kept: dict[str, contextlib.ExitStack] = {}
"""By address: the zygotes of this process, the oldest first."""
_lock = threading.Lock()


@functools.cache
def key() -> str:
    return cache.key_of(cache.key_of_files([*(GUEST / "zygote").iterdir(), GUEST / "fail.c"]), toolchain.C_FLAGS)


def address_for(target: Target, logs: Path) -> str:
    """The same in all processes that share `logs`. Such a socket has no file, so a kill leaves none behind."""
    logs.mkdir(parents=True, exist_ok=True)
    status = logs.stat()
    return f"\0rvjdk-{cache.key_of(target.key, key(), guestcode.agent(), logs, status.st_dev, status.st_ino)}"


def is_running(address: str) -> bool:
    with ignoring(OSError), _connected(address):
        return True
    return False


def start(target: Target, address: str, libjvm: int) -> None:
    """Unless another process has done so. `libjvm` is where the launcher loads that library."""
    home = target.jdk.home
    libraries = [target.jdk.libjvm, home / "lib/libjimage.so", guestcode.agent(), home / "lib/libjava.so"]
    program = [str(_programs() / "zygote"), f"{libjvm:x}", *map(str, libraries)]
    command = [*target.machine.user_mode.prefix(_POOREST), *program]
    with _lock, socket.socket(socket.AF_UNIX) as listener, ignoring(OSError):
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        for old in [address, *list(_kept)[: 1 - _MOST_KEPT]]:
            _kept.pop(old, contextlib.ExitStack()).close()
        _kept[address] = contextlib.ExitStack()
        _kept[address].enter_context(_serving(command, listener, address))


@atexit.register
def stop_all() -> None:
    with _lock:
        while _kept:
            _kept.popitem()[1].close()


def run(target: Target, profile: Profile, arguments: Sequence[str], folder: Path, address: str) -> bool:
    """Like `watched.run` with STOP_EARLY among the JVM's options. False for any other end than the agent's."""
    folder.mkdir(parents=True, exist_ok=True)
    options = [*_FROM_THE_LAUNCHER, *watched.command(target, profile, arguments)[1:]]
    request = b"".join(os.fsencode(word) + b"\0" for word in (str(folder.absolute()), _CPU_FILE, *options))
    try:
        (folder / _CPU_FILE).write_bytes(_describe(target, profile, folder))
        with _connected(address) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            has_stopped = bool(connection.recv(1))
    except (OSError, HarnessError) as error:
        swallowed(error)
        return False
    target.require_same_jdk()
    return has_stopped


@contextlib.contextmanager
def _serving(command: process.Command, listener: socket.socket, address: str) -> Iterator[None]:
    streams = {"stdin": listener, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with process.supervised(command, cwd="/", env=process.environment(), **streams) as child:
        yield
        # It would be killed anyway, but then `time` would not count its forks.
        with ignoring(OSError, subprocess.TimeoutExpired):
            if child.poll() is None:
                with _connected(address) as connection:
                    connection.sendall(b"\0")
                child.wait(_SECONDS_TO_END)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(STARTUP_TIMEOUT)
        connection.connect(address)
        _, user, _ = _CREDENTIALS.unpack(
            connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        )
        if user != os.geteuid():
            raise PermissionError("another user has the zygote's socket")
        yield connection


def _describe(target: Target, profile: Profile, folder: Path) -> bytes:
    """What the profile's own emulator tells a program. That holds for every JDK."""
    machine = target.machine.user_mode
    name = cache.key_of(machine.prefix(profile))
    file = cache.root() / "probes" / f"cpus-{cache.key_of(machine.key, key())}" / f"{name}.cpu"
    cache.hold(file.parent)
    with ignoring(Damaged):
        if description := packed.read(file):
            return description
    process.check([*machine.prefix(profile), _programs() / "describe", _CPU_FILE], cwd=folder, timeout=STARTUP_TIMEOUT)
    description = (folder / _CPU_FILE).read_bytes()
    packed.write(file, description)
    return description


@functools.cache
def _programs() -> Path:
    def build(folder: Path) -> None:
        compiler = [*toolchain.cross_gcc(), *toolchain.C_FLAGS]
        sources = [GUEST / f"{name}.c" for name in ("zygote/zygote", "zygote/cpu", "zygote/snapshot", "zygote/threads")]
        # Lazy binding would run the loader while its variables are being restored.
        options = ["-rdynamic", "-Wl,-z,now"]
        process.check([*compiler, *options, *sources, GUEST / "fail.c", "-o", folder / "zygote"])
        process.check([*compiler, "-static", GUEST / "zygote/describe.c", "-o", folder / "describe"])

    return cache.build_once(cache.root() / "guest" / f"zygote-{key()}", build, quiet=True)
