"""Child processes that have a time limit and never outlive rvjdk."""

import contextlib
import logging
import math
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed

Command = Sequence[str | Path]
_LOG = logging.getLogger(__name__)

# Leads the child's process group and kills the group when its stdin closes. That happens however rvjdk
# ends, even by SIGKILL, and it reaches grandchildren, such as the QEMUs that jtreg starts.
_REAPER = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]

# A JVM would take options from these behind the report's back; QEMU does the same with QEMU_*.
_HIDDEN_OPTIONS = ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH", "LD_LIBRARY_PATH")
_LONGEST_STEP, _LONGEST_STOP = 1.0, 1800


@dataclass(frozen=True)
class Finished:
    """`status` is negative for a signal, and None if the process was killed at its time limit."""

    status: int | None
    output: str
    seconds: float

    def describe(self) -> str:
        if self.status is None:
            return f"was killed after {self.seconds:.0f} s without finishing"
        if self.status < 0:
            return f"died of signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"

    def last_lines(self, count: int = 3) -> str:
        return " | ".join([line.strip() for line in self.output.splitlines() if line.strip()][-count:])


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """The host's environment, less what would change a run unseen."""
    kept = {k: v for k, v in os.environ.items() if k not in _HIDDEN_OPTIONS and not k.startswith("QEMU_")}
    # Java reads file names in the locale's encoding, and the tools' messages are parsed in English.
    return {**kept, "LC_ALL": "C.UTF-8", "LANGUAGE": "", **(extra or {})}


class Stopwatch:
    """Counts the time in which a child could run. It must be read several times a second.

    A longer gap means that this process was stopped, or that the host slept, and then so did the child.
    """

    def __init__(self) -> None:
        self._seconds, self._stopped_seconds, self._last = 0.0, 0.0, time.monotonic()

    def read(self, pid: int | None = None) -> float:
        """The time for which the process `pid` alone is stopped does not count either."""
        now = time.monotonic()
        step, self._last = min(now - self._last, _LONGEST_STEP), now
        if pid is None or not _is_stopped(pid):
            self._seconds += step
        elif self._stopped_seconds < _LONGEST_STOP:
            self._stopped_seconds += step
        else:
            raise HarnessError(f"process {pid} was stopped from outside, and not continued in {_LONGEST_STOP} s")
        return self._seconds


def _is_stopped(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] in (b"T", b"t")
    except OSError as error:
        swallowed(error)
        return False


def memory_file() -> IO[bytes]:
    """For what a child writes without noticing a full disk."""
    return os.fdopen(os.memfd_create("rvjdk"), "w+b")


def log_command(command: Command) -> None:
    _LOG.debug("running %s", shlex.join(map(str, command)))


@contextlib.contextmanager
def supervised(command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """`subprocess.Popen`, except that the child and all its descendants end with the `with` block."""
    log_command(command)
    with subprocess.Popen(_REAPER, stdin=subprocess.PIPE, process_group=0) as reaper:
        try:
            child = subprocess.Popen(list(command), process_group=reaper.pid, **options)
        except OSError as error:
            raise HarnessError(f"cannot start {command[0]}: {error.strerror}") from error
        with child:
            try:
                yield child
            finally:
                os.killpg(reaper.pid, signal.SIGKILL)


def run(
    command: Command,
    *,
    timeout: float | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    log: Path | None = None,
    tick: Callable[[], None] | None = None,
    pass_fds: Sequence[int] = (),
) -> Finished:
    """Run to the end. stdout and stderr go together to `log`; `tick` is called five times a second."""
    clock = Stopwatch()
    with log.open("w+b") if log else memory_file() as sink:
        streams = {"stdin": subprocess.DEVNULL, "stdout": sink, "stderr": subprocess.STDOUT}
        with supervised(command, cwd=cwd, env=environment(env), pass_fds=pass_fds, **streams) as child:
            # `child.wait` with a timeout polls, and would notice the end up to 50 ms late.
            status, waiter = None, threading.Thread(target=child.wait, daemon=True)
            waiter.start()
            while status is None and clock.read(child.pid) < (math.inf if timeout is None else timeout):
                waiter.join(0.2)
                status = child.returncode
                if tick:
                    tick()
        return Finished(status, tail(sink), clock.read())


def check(command: Command, **options: Any) -> str:
    """`run`, for a tool that is expected to succeed. Returns its output."""
    finished = run(command, **options)
    if finished.status != 0:
        raise HarnessError(f"{Path(command[0]).name} {finished.describe()}: {finished.last_lines()}")
    return finished.output


def shell_status(status: int) -> int:
    return status if status >= 0 else 128 - status


@contextlib.contextmanager
def private_listener() -> Iterator[socket.socket]:
    """A listening Unix socket in a folder that only this user can enter."""
    with private_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        yield listener


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """For sockets, whose paths must be short. GDB and QEMU also give some characters a meaning."""
    is_usable = re.fullmatch(r"[\w/.-]{1,70}", tempfile.gettempdir(), re.ASCII)
    with tempfile.TemporaryDirectory(prefix="rvjdk-", dir=None if is_usable else "/tmp") as name:
        yield Path(name)


@contextlib.contextmanager
def on_sigint(handler: Callable[[int, Any], object]) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def exit_on_sigterm() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that results get written."""

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def tail(stream: IO[bytes], limit: int = 16 << 20) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - limit))
    return stream.read().decode(sys.getfilesystemencoding(), errors="replace")
