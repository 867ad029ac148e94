"""The far end of a channel, which runs commands on the host's streams: a guest's init, or the helper on a board."""

import abc
import functools
import math
import os
import select
import signal
import struct
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import RvjdkError
from rvjdk.base.log import swallowed
from rvjdk.machines.channel import LONGEST_INPUT, Channel, Message
from rvjdk.tools import toolchain

_ANSWER_TIMEOUT = 30
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Streams:
    """The host's descriptors for a command. It is killed when `lifeline` becomes readable."""

    output: int
    error_output: int
    input: int | None = None
    lifeline: int | None = None


class Peer(abc.ABC):
    _channel: Channel
    _pid: int
    """The host's process behind the channel. A time limit does not run while that is stopped."""

    def send(self, message: Message, content: bytes = b"") -> None:
        try:
            self._channel.send(message, content)
        except OSError:
            raise self._lost("") from None

    def relay(self, request: bytes, streams: Streams, timeout: float | None = None) -> int | None:
        """Run a command. Its status is negative for a signal, and None if it had to be killed."""
        self.send(Message.RUN, request)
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
            if clock.read(self._pid) > deadline or streams.lifeline in ready:
                if is_killed:
                    raise self._lost("stopped answering")
                self.send(Message.KILL, bytes([signal.SIGKILL]))
                deadline, is_killed = clock.read() + _ANSWER_TIMEOUT, True

    def _wait(self, others: list[int]) -> tuple[list[tuple[Message, bytes]], list[int]]:
        try:
            ready = select.select([self._channel.fileno(), *others], [], [], _POLL_SECONDS)[0]
            return self._channel.receive() if self._channel.fileno() in ready else [], ready
        except (OSError, ValueError):
            raise self._lost("") from None

    @abc.abstractmethod
    def _lost(self, symptom: str) -> RvjdkError:
        """The error that names the cause. There is no `symptom` if the channel was closed."""


def note_signal(status: int | None, descriptor: int) -> None:
    """In the words of QEMU's user mode, so that one rule tells a guest's fatal signal from the emulator's."""
    if status is not None and status < 0:
        os.write(descriptor, f"guest: uncaught target signal {-status} ({signal.strsignal(-status)})\n".encode())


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


@functools.cache
def build_peer(sources: Path) -> Path:
    """The one that is named after this folder of C. It is static, so that it runs on any riscv64 Linux."""
    files = sorted([*sources.iterdir(), *Path(__file__).with_name("relay").iterdir()])

    def build(folder: Path) -> None:
        own = [file for file in files if file.suffix == ".c"]
        process.check([*toolchain.cross_gcc(), *toolchain.C_FLAGS, "-static", "-s", *own, "-o", folder / sources.name])

    key = cache.key_of(cache.key_of_files(files), toolchain.C_FLAGS)
    return cache.build_once(cache.root() / "guest" / f"{sources.name}-{key}", build) / sources.name
