"""Carries GDB's packets to QEMU's user mode and back, and makes Ctrl-C work, which QEMU ignores.

A signal stops the guest, but is safe only while it runs. QEMU stops no thread but the one with the event, and two
stopped threads take each other's packets, which hangs the session.
"""

import re
import select
import signal
import socket
import subprocess
import time

_INTERRUPT = b"\x03"
_TOKEN = re.compile(rb"\$[^#]*#..|[^$]", re.S)
# SIGINT would kill a guest that has no handler for it. QEMU always catches this one, and RISC-V never raises it.
_SIGNAL = signal.SIGFPE
_STOP = re.compile(rb"\$T..thread:([^;]+);")
_RESUME = re.compile(rb"\$vCont;")
_RESUME_WITH_SIGNAL = re.compile(rb"\$vCont.*;[CS]")
# A guest that GDB stops and resumes all the time, as for a condition, stops by itself within this time.
_QUIET_SECONDS = 0.2


def packet(content: bytes) -> bytes:
    return b"$%s#%02x" % (content, sum(content) % 256)


class Relay:
    def __init__(self, gdb: socket.socket, stub: socket.socket, qemu: subprocess.Popen[bytes]) -> None:
        self._gdb, self._stub, self._qemu = gdb, stub, qemu
        self._unread = {gdb: b"", stub: b""}
        self._stopped_thread = b""
        self._running_since: float | None = None
        self._interrupt_is_wanted = False
        self._owes_stop = False
        self._has_signalled = False

    def run(self) -> None:
        """Until either side hangs up."""
        while True:
            ready = select.select([self._stub, self._gdb], [], [], self._seconds_to_signal())[0]
            if not ready:
                self._interrupt_is_wanted, self._has_signalled = False, True
                self._qemu.send_signal(_SIGNAL)
            for source in ready:
                if not (data := source.recv(1 << 16)):
                    return
                unread = self._unread[source] + data
                while token := _TOKEN.match(unread):
                    (self._from_gdb if source is self._gdb else self._from_qemu)(token[0])
                    unread = unread[token.end() :]
                self._unread[source] = unread

    def _seconds_to_signal(self) -> float | None:
        if not self._interrupt_is_wanted or self._running_since is None:
            return None
        return max(0, self._running_since + _QUIET_SECONDS - time.monotonic())

    def _from_gdb(self, token: bytes) -> None:
        if token == _INTERRUPT:
            self._interrupt_is_wanted = True
        elif token.startswith(b"$vKill"):
            # QEMU would complain on the user's terminal.
            self._qemu.kill()
            self._gdb.sendall(b"+" + packet(b"OK"))
        elif not _RESUME.match(token):
            self._stub.sendall(token)
        elif self._interrupt_is_wanted and self._stopped_thread and not _RESUME_WITH_SIGNAL.match(token):
            # The thread stays where it is. GDB expects a stop to select it, so QEMU's answer to that becomes the stop.
            self._interrupt_is_wanted, self._owes_stop = False, True
            self._stub.sendall(packet(b"Hg" + self._stopped_thread))
        else:
            self._running_since = time.monotonic()
            self._stub.sendall(token)

    def _from_qemu(self, token: bytes) -> None:
        if self._owes_stop and token.startswith(b"$"):
            self._owes_stop = False
            token = packet(b"T%02xthread:%s;" % (signal.SIGINT, self._stopped_thread))
        elif self._has_signalled and token.startswith(b"$T%02x" % _SIGNAL):
            token = packet(b"T%02x%s" % (signal.SIGINT, token[4:-3]))
        if stop := _STOP.match(token):
            self._stopped_thread, self._running_since = stop[1], None
        self._gdb.sendall(token)
