"""Serves client.py, through which a tool on the host, such as jtreg, starts programs on another kernel."""

import contextlib
import json
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rvjdk.base import process
from rvjdk.base.log import swallowed
from rvjdk.machines.peer import Streams, note_signal


@dataclass(frozen=True)
class Call:
    arguments: list[str]
    folder: Path
    environment: dict[str, str]
    streams: Streams
    trace: IO[bytes]


Serve = Callable[[Call], int | None]
"""Runs the command, and gives its status as `Peer.relay` does."""


@contextlib.contextmanager
def serving(serve: Serve) -> Iterator[list[str]]:
    """Gives the client's command line. After one failure no client is served, and the block ends by raising it."""
    failures: list[Exception] = []

    def serve_all() -> None:
        while connection := _accept(listener):
            with connection:
                try:
                    if not failures:
                        _serve_client(serve, connection)
                except Exception as error:
                    failures.append(error)

    with process.private_listener() as listener:
        server = threading.Thread(target=serve_all, daemon=True)
        server.start()
        try:
            yield [sys.executable, "-I", "-S", str(Path(__file__).with_name("client.py")), listener.getsockname()]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()
    if failures:
        raise failures[0]


def _serve_client(serve: Serve, connection: socket.socket) -> None:
    output, error_output, trace = socket.recv_fds(connection, 1, 3)[1]
    with open(output, "wb"), open(error_output, "wb"), open(trace, "wb") as destination:  # noqa: PTH123
        asked = json.loads(connection.makefile("rb").readline())
        streams = Streams(output, error_output, lifeline=connection.fileno())
        status = serve(Call(asked["arguments"], Path(asked["folder"]), asked["environment"], streams, destination))
        note_signal(status, error_output)
    if status is not None:
        connection.sendall(bytes([process.shell_status(status)]))


def _accept(listener: socket.socket) -> socket.socket | None:
    try:
        return listener.accept()[0]
    except OSError as error:
        swallowed(error)
        return None
