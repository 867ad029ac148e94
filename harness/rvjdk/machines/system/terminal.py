"""Runs one guest command on the user's own streams, with a real terminal if they have one."""

import contextlib
import os
import signal
import struct
import termios
import tty
from collections.abc import Iterator
from dataclasses import replace

from rvjdk.base import process
from rvjdk.base.log import ignoring
from rvjdk.machines.channel import Message
from rvjdk.machines.peer import Streams
from rvjdk.machines.system.guest import Guest
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.riscv.profiles import Profile

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_USUAL_WINDOW = (24, 80)


def attach(machine: SystemMachine, profile: Profile, command: process.Command) -> int:
    """Returns the command's exit status, as a shell gives it."""
    request = machine.request(command, machine.writable, {"TERM": os.environ.get("TERM", "vt100")})
    with contextlib.closing(machine.boot(profile)) as guest, contextlib.ExitStack() as stack:
        if all(map(os.isatty, (_STDIN, _STDOUT, _STDERR))):
            request = replace(request, window=_window())
            stack.enter_context(_raw_terminal(guest))
        status = guest.execute(request, Streams(_STDOUT, _STDERR, _STDIN))
    guest.console.unlink()
    return process.shell_status(-signal.SIGPIPE if status is None else status)


def _window() -> tuple[int, int]:
    size = os.get_terminal_size(_STDOUT)
    return (size.lines, size.columns) if size.lines else _USUAL_WINDOW


@contextlib.contextmanager
def _raw_terminal(guest: Guest) -> Iterator[None]:
    """Keys such as Ctrl-C go to the guest, and so does a change of the window's size."""
    settings = termios.tcgetattr(_STDIN)
    handler = signal.signal(
        signal.SIGWINCH, lambda *_: guest.send(Message.WINDOW, struct.pack("<4H", *_window(), 0, 0))
    )
    try:
        tty.setraw(_STDIN, termios.TCSANOW)
        yield
    finally:
        signal.signal(signal.SIGWINCH, handler)
        with ignoring(termios.error):
            termios.tcsetattr(_STDIN, termios.TCSADRAIN, settings)
