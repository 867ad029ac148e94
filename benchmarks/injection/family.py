"""The descendants of this process. They are the only processes that a fault may signal."""

import contextlib
import ctypes
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_TICKS = os.sysconf("SC_CLK_TCK")
_PARENT, _USER_TIME, _SYSTEM_TIME = 1, 11, 12


@dataclass(frozen=True)
class Member:
    pid: int
    role: str
    cpu_seconds: float

    def send(self, number: int) -> bool:
        """False if it has ended."""
        try:
            os.kill(self.pid, number)
        except ProcessLookupError:
            return False
        return True


class Family:
    def __init__(self) -> None:
        # Orphans then become this process's children, so none escapes the count.
        if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
            raise OSError("cannot adopt orphans")
        self._strangers: set[int] = set()

    def members(self) -> list[Member]:
        """Those that are alive."""
        pids = {int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()}
        self._strangers &= pids
        facts = {pid: fields for pid in pids - self._strangers - {os.getpid()} if (fields := _stat(pid))}
        parents = {pid: int(fields[_PARENT]) for pid, fields in facts.items()}
        ours = {os.getpid()}
        while children := {pid for pid, parent in parents.items() if parent in ours} - ours:
            ours |= children
        self._strangers |= {pid for pid, parent in parents.items() if parent == 0 or parent in self._strangers}
        self._strangers -= ours
        alive = [pid for pid in sorted(ours & facts.keys()) if facts[pid][0] != b"Z"]
        return [
            Member(pid, _role(pid), (int(facts[pid][_USER_TIME]) + int(facts[pid][_SYSTEM_TIME])) / _TICKS)
            for pid in alive
        ]

    def leftovers(self, patience: float = 20) -> list[Member]:
        """Call it when the check has ended. Those that do not follow in time are returned, and killed."""
        deadline = time.monotonic() + patience
        while (left := self.members()) and time.monotonic() < deadline:
            time.sleep(0.05)
        for member in left:
            member.send(signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return left


def _read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def _stat(pid: int) -> list[bytes]:
    return _read(pid, "stat").rpartition(b") ")[2].split()


def _role(pid: int) -> str:
    words = _read(pid, "cmdline").split(b"\0")
    program = words[0].rpartition(b"/")[2]
    if program.startswith(b"qemu-riscv64"):
        return "QEMU"
    if program == b"javac":
        return "javac"
    if program == b"java":
        return "jtreg"
    if b"pytest" in words:
        return "pytest"
    if b"rvjdk" in words:
        return "rvjdk"
    return "worker" if program.startswith(b"python") else "other"
