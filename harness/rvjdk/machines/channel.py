"""The messages between the host and system/init/ or board/helper/: a type, a 32-bit size, and that many bytes."""

import enum
import os
import socket
import struct
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

LONGEST_INPUT = 4096
_HEADER = struct.Struct("<cI")


class Message(bytes, enum.Enum):
    RUN = b"R"
    INPUT = b"I"
    """Empty at the end of the input. The next one may follow once this one is ACCEPTED."""
    KILL = b"K"
    WINDOW = b"W"
    HELLO = b"H"
    ACCEPTED = b"A"
    OUTPUT = b"O"
    ERROR_OUTPUT = b"E"
    EXIT = b"X"
    # The rest is for a board. helper/files.c says what each holds.
    PING = b"P"
    SURVEY = b"S"
    FOLDER = b"D"
    FILE = b"F"
    DATA = b"B"
    LINK = b"L"
    COPY = b"C"
    MOVE = b"M"
    SYNC = b"Y"
    DONE = b"Z"
    TROUBLE = b"T"


def packed(words: Iterable[object]) -> bytes:
    return b"".join(os.fsencode(str(word)) + b"\0" for word in words)


def packed_lists(*lists: Sequence[object]) -> bytes:
    """Each after its length."""
    return packed(word for words in lists for word in (len(words), *words))


@dataclass(frozen=True)
class Request:
    """A command for the guest. It gets a terminal if `window` (rows, columns) is not zero."""

    arguments: Sequence[str]
    folder: str
    environment: Mapping[str, str]
    binds: Sequence[tuple[str, str]]
    window: tuple[int, int] = (0, 0)

    def encoded(self) -> bytes:
        return packed_lists(
            [int(time.time()), self.folder, *self.window],
            [path for bind in self.binds for path in bind],
            [f"{name}={value}" for name, value in self.environment.items()],
            self.arguments,
        )


class Channel:
    """Both directions raise OSError once the other end has gone."""

    def __init__(self, connection: socket.socket, start: bytes = b"") -> None:
        """All that arrives up to the end of `start` is dropped."""
        self._connection, self._start = connection, start
        self._received = b""
        self._sending = threading.Lock()

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: Message, content: bytes = b"") -> None:
        with self._sending:
            self._connection.sendall(_HEADER.pack(message.value, len(content)) + content)

    def receive(self) -> list[tuple[Message, bytes]]:
        """The messages that have arrived whole. Call it when the channel is readable."""
        if not (data := self._connection.recv(1 << 16)):
            raise ConnectionResetError
        self._received += data
        if self._start and self._start in self._received:
            self._start, self._received = b"", self._received.partition(self._start)[2]
        messages = []
        while not self._start and len(self._received) >= _HEADER.size:
            letter, size = _HEADER.unpack_from(self._received)
            if len(self._received) < (end := _HEADER.size + size):
                break
            messages.append((Message(letter), self._received[_HEADER.size : end]))
            self._received = self._received[end:]
        return messages
