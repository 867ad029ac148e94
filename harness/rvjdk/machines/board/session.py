"""One command's session with the helper on a board."""

import contextlib
import select
import socket
import subprocess
import threading
from collections import deque
from collections.abc import Iterator
from typing import IO

from rvjdk.base import process, ui
from rvjdk.base.errors import RvjdkError
from rvjdk.base.log import ignoring
from rvjdk.machines.board.connection import Link
from rvjdk.machines.channel import Channel, Message
from rvjdk.machines.peer import Peer

_START = b"\0rvjdk\0"
_PING_SECONDS = 3
# A slow card may take minutes to write a JDK.
_LONGEST_WAIT = 600


class Session(Peer):
    """`folder` is this session's own in the board's, and goes when it ends."""

    def __init__(self, link: Link, ssh: "subprocess.Popen[bytes]", channel: Channel, log: IO[bytes]) -> None:
        self._link, self._channel, self._pid, self._ssh, self._log = link, channel, ssh.pid, ssh, log
        self._unread: deque[tuple[Message, bytes]] = deque()
        self.folder = self.receive()[1].decode()

    def receive(self) -> tuple[Message, bytes]:
        clock = process.Stopwatch()
        while not (messages := self._wait([])[0]):
            if clock.read(self._pid) > _LONGEST_WAIT:
                raise self._lost("stopped answering")
        return messages[0]

    def _wait(self, others: list[int]) -> tuple[list[tuple[Message, bytes]], list[int]]:
        """One message at a time, since files follow the end of a command."""
        ready: list[int] = []
        if not self._unread:
            messages, ready = super()._wait(others)
            self._unread += messages
        if self._unread and self._unread[0][0] == Message.TROUBLE:
            raise self._lost("")
        return [self._unread.popleft()] if self._unread else [], ready

    def _lost(self, symptom: str) -> RvjdkError:
        # The helper's last words may still be on their way.
        with ignoring(OSError, ValueError):
            while not symptom and select.select([self._channel.fileno()], [], [], 5)[0]:
                self._unread += self._channel.receive()
        for message, content in self._unread:
            if message == Message.TROUBLE:
                return self._link.trouble(ui.printable(content.decode(errors="replace")))
        with ignoring(subprocess.TimeoutExpired):
            self._ssh.wait(0 if symptom else 2)
        if symptom or self._ssh.returncode not in (None, 255):
            return self._link.lost(f"it {symptom}" if symptom else "rvjdk's helper there was ended, as by a reboot")
        said = ui.printable(process.Finished(None, process.tail(self._log), 0).last_lines(1))
        cause = f"it refuses another session ({said})" if "refused" in process.tail(self._log) else ""
        return self._link.lost(cause or "the connection was dropped, or the board has gone down")


@contextlib.contextmanager
def opened(link: Link) -> Iterator[Session]:
    """When the block ends, or this process, the helper kills what it has started and removes its folder."""
    ours, theirs = socket.socketpair()
    ours.settimeout(_LONGEST_WAIT)
    channel, is_over = Channel(ours, _START), threading.Event()

    def ping() -> None:
        with ignoring(OSError):
            while not is_over.wait(_PING_SECONDS):
                channel.send(Message.PING)

    command = link.command(f"{link.helper} serve {link.root}")
    streams = {"stdin": theirs, "stdout": theirs}
    with ours, theirs, process.memory_file() as log, process.supervised(command, stderr=log, **streams) as ssh:
        theirs.close()
        threading.Thread(target=ping, daemon=True).start()
        try:
            yield Session(link, ssh, channel, log)
        finally:
            is_over.set()
