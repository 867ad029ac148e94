"""One booted guest, which runs commands until it is closed or lost."""

import contextlib
import json
import math
import os
import re
import select
import signal
import socket
import struct
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rvjdk.base import process
from rvjdk.base.errors import GuestLost
from rvjdk.base.log import ignoring, swallowed
from rvjdk.machines.system.channel import LONGEST_INPUT, Channel, Message, Request

_ANSWER_TIMEOUT = 30
_POLL_SECONDS = 0.2
_CAUSES = {
    r"Out of memory|out of memory|deadlocked on memory": "ran out of memory (--memory gives it more)",
    r"rvjdk init: (.*)": "could not start: {}",
    r"Kernel panic - not syncing: (.*)": "had a kernel panic: {}",
    r"qemu-system\S*: (?!warning|terminating)(.*)": "was refused by QEMU: {}",
}


@dataclass(frozen=True)
class Streams:
    """The host's descriptors for a command. It is killed when `lifeline` becomes readable."""

    output: int
    error_output: int
    input: int | None = None
    lifeline: int | None = None


class Guest:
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
            self._stack = stack.pop_all()
        try:
            self._await_hello()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.is_lost = True
        self._stack.close()

    def send(self, message: Message, content: bytes = b"") -> None:
        try:
            self._channel.send(message, content)
        except OSError:
            raise self._lost("") from None

    def execute(self, request: Request, streams: Streams, timeout: float | None = None) -> int | None:
        """Run a command. Its status is negative for a signal, and None if it had to be killed."""
        self.send(Message.RUN, request.encoded())
        if streams.input is None:
            self.send(Message.INPUT)
        source, may_send = streams.input, True
        clock, deadline, is_killed = process.Stopwatch(), timeout or math.inf, False
        while True:
            watched = [source if may_send else None, None if is_killed else streams.lifeline]
            messages, ready = self._wait([descriptor for descriptor in watched if descriptor is not None])
            for message, content in messages:
                if message == Message.EXIT:
                    return None if is_killed else os.waitstatus_to_exitcode(struct.unpack("<i", content)[0])
                may_send |= message == Message.ACCEPTED
                if content and not _write(
                    streams.output if message == Message.OUTPUT else streams.error_output, content
                ):
                    self.send(Message.KILL, bytes([signal.SIGPIPE]))
                    deadline = min(deadline, clock.read() + 1)
            if source is not None and source in ready:
                self.send(Message.INPUT, data := _read(source))
                source, may_send = source if data else None, False
            if clock.read(self._qemu.pid) > deadline or streams.lifeline in ready:
                if is_killed:
                    raise self._lost("stopped answering")
                self.send(Message.KILL, bytes([signal.SIGKILL]))
                deadline, is_killed = clock.read() + _ANSWER_TIMEOUT, True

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

    def tell_qemu(self, command: str) -> None:
        """Run a command of QEMU's human monitor, and wait until it is done."""
        requests = [
            {"execute": "qmp_capabilities"},
            {"execute": "human-monitor-command", "arguments": {"command-line": command}, "id": command},
        ]
        self._monitor.sendall("".join(map(json.dumps, requests)).encode())
        with self._monitor.makefile() as answers:
            next((answer for answer in answers if json.loads(answer).get("id") == command), None)

    def _await_hello(self) -> None:
        clock = process.Stopwatch()
        while not self._wait([])[0]:
            if clock.read(self._qemu.pid) > self._timeout:
                raise self._lost(f"did not boot within {self._timeout:.0f} s")

    def _wait(self, others: list[int]) -> tuple[list[tuple[Message, bytes]], list[int]]:
        try:
            ready = select.select([self._channel.fileno(), *others], [], [], _POLL_SECONDS)[0]
            return self._channel.receive() if self._channel.fileno() in ready else [], ready
        except (OSError, ValueError):
            raise self._lost("") from None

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


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, LONGEST_INPUT)
    except OSError as error:
        swallowed(error)
        return b""


def _write(descriptor: int, data: bytes) -> bool:
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except (BrokenPipeError, ConnectionResetError) as error:
        swallowed(error)
        return False
    return True
