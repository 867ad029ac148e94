"""One booted guest, which runs commands until it is closed or lost."""

import contextlib
import json
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO

from rvjdk.base import process
from rvjdk.base.errors import GuestLost
from rvjdk.base.log import ignoring
from rvjdk.machines.channel import Channel, Request
from rvjdk.machines.peer import Peer, Streams

_CAUSES = {
    r"Out of memory|out of memory|deadlocked on memory": "ran out of memory (--memory gives it more)",
    r"rvjdk init: (.*)": "could not start: {}",
    r"Kernel panic - not syncing: (.*)": "had a kernel panic: {}",
    r"qemu-system\S*: (?!warning|terminating)(.*)": "was refused by QEMU: {}",
}


class Guest(Peer):
    def __init__(self, command: Callable[[int, int, int], Sequence[str]], console: Path, timeout: float) -> None:
        """Boot. `command` gives QEMU's arguments for the descriptors of the channel, the monitor and the trace."""
        self.console = console
        self.is_lost = False
        self._timeout = timeout
        self._trace_position = 0
        with contextlib.ExitStack() as stack:
            ours, theirs = socket.socketpair()
            self._channel = Channel(stack.enter_context(ours))
            self._trace = stack.enter_context(process.memory_file())
            self._monitor, far_monitor = map(stack.enter_context, socket.socketpair())
            descriptors = (theirs.fileno(), far_monitor.fileno(), self._trace.fileno())
            with theirs, far_monitor, console.open("wb") as log:
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                started = process.supervised(
                    command(*descriptors), pass_fds=descriptors, env=process.environment(), **streams
                )
                self._qemu = stack.enter_context(started)
                self._pid = self._qemu.pid
            self._stack = stack.pop_all()
        try:
            self._await_hello()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.is_lost = True
        self._stack.close()

    def execute(self, request: Request, streams: Streams, timeout: float | None = None) -> int | None:
        return self.relay(request.encoded(), streams, timeout)

    def take_trace(self, destination: IO[bytes]) -> None:
        """Move what QEMU has logged since the last call. QEMU writes on at its own position, past a hole."""
        while chunk := os.pread(self._trace.fileno(), 1 << 20, self._trace_position):
            destination.write(chunk)
            self._trace_position += len(chunk)
        self._trace.truncate(0)

    def trace_lines(self) -> Iterable[bytes]:
        """All that QEMU has logged, for a guest whose trace has never been taken."""
        self._trace.seek(0)
        return self._trace

    def tell_qemu(self, command: str) -> str:
        """Run a command of QEMU's human monitor, and wait for what it prints."""
        requests = [
            {"execute": "qmp_capabilities"},
            {"execute": "human-monitor-command", "arguments": {"command-line": command}, "id": command},
        ]
        self._monitor.sendall("".join(map(json.dumps, requests)).encode())
        with self._monitor.makefile() as answers:
            own = (answer for answer in map(json.loads, answers) if answer.get("id") == command)
            return next((str(answer.get("return", "")) for answer in own), "")

    def _await_hello(self) -> None:
        clock = process.Stopwatch()
        while not self._wait([])[0]:
            if clock.read(self._qemu.pid) > self._timeout:
                raise self._lost(f"did not boot within {self._timeout:.0f} s")

    def _lost(self, symptom: str) -> GuestLost:
        with ignoring(subprocess.TimeoutExpired):
            self._qemu.wait(0 if symptom else 5)
        ending = process.Finished(self._qemu.returncode, "", 0).describe()
        self.close()
        text = self.console.read_text(errors="replace")
        causes = [
            cause.format(*found.groups()) for pattern, cause in _CAUSES.items() if (found := re.search(pattern, text))
        ]
        cause = next(iter(causes), symptom or f"was lost: QEMU {ending}")
        return GuestLost(f"the guest {cause.strip()}; its console is in {self.console}")
