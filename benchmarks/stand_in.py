"""`rvjdk shell --ssh` as a board, and a cable to it that can be cut. The tests use them too."""

import contextlib
import os
import re
import select
import shlex
import socket
import subprocess
import threading
import time
from pathlib import Path

from stopwatch import RVJDK

HOST = "rvjdk-guest"


class StandIn:
    def __init__(self, folder: Path, cpu: str) -> None:
        self.config, self._command = folder / "ssh_config", [*RVJDK, "shell", "--ssh", str(folder), "--cpu", cpu]
        self.boot()

    def boot(self) -> None:
        self.config.unlink(missing_ok=True)
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        while not self.config.exists():
            if self.process.poll() is not None:
                raise RuntimeError(f"`{shlex.join(self._command)}` ended with status {self.process.returncode}")
            time.sleep(0.1)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    @property
    def port(self) -> int:
        return int(re.findall(r"Port (\d+)", self.config.read_text())[0])

    def environment(self, *ssh_options: str, **more: str) -> dict[str, str]:
        return {**os.environ, "RVJDK_SSH": shlex.join(["ssh", "-F", str(self.config), *ssh_options]), **more}

    def as_root(self, script: str, *, check: bool = True) -> str:
        command = ["ssh", "-F", str(self.config), f"root@{HOST}", script]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=check).stdout

    def leftovers(self, patience: float) -> list[str]:
        """The processes of the user `board`, and the folders of runs, that are still there after this long."""
        deadline, script = time.monotonic() + patience, "ps | grep ' [b]oard '; ls /home/board/.cache/rvjdk/*/runs"
        while (left := self.as_root(script, check=False).splitlines()) and time.monotonic() < deadline:
            time.sleep(0.3)
        return left


class Cable:
    """Relays the connections to one port of 127.0.0.1."""

    def __init__(self, port: int) -> None:
        self._listener, self._far = socket.create_server(("127.0.0.1", 0)), ("127.0.0.1", port)
        self.port: int = self._listener.getsockname()[1]
        self.connections = self.sent = self.fetched = 0
        """The bytes include ssh's own."""
        self._ends: list[socket.socket] = []
        self._is_silent = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Both ends learn of it at once."""
        for end in (self._listener, *self._ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def go_silent(self) -> None:
        """Neither end is told."""
        self._is_silent = True

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(self._far)
                self._ends += [near, far]
                self.connections += 1
                threading.Thread(target=self._relay, args=(near, far), daemon=True).start()

    def _relay(self, near: socket.socket, far: socket.socket) -> None:
        with contextlib.suppress(OSError, ValueError):
            while (ready := select.select([near, far], [], [])[0][0]) and (data := ready.recv(1 << 16)):
                self.sent += len(data) if ready is near else 0
                self.fetched += len(data) if ready is far else 0
                if not self._is_silent:
                    (far if ready is near else near).sendall(data)
        for end in () if self._is_silent else (near, far):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
