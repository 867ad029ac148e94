"""Sends files to a board once, by their contents. helper/files.c describes where they lie."""

import functools
import hashlib
import itertools
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import HarnessError
from rvjdk.machines.board.session import Session
from rvjdk.machines.channel import Message, packed

_CHUNK, _SURVEYED_AT_ONCE, _WORTH_A_BAR = 1 << 18, 2000, 10 << 20
_READ_ONLY, _WRITABLE, _EXECUTABLE = 0o400, 0o600, 0o100
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Object:
    """One file's contents."""

    source: Path
    digest: str
    size: int
    is_program: bool

    @property
    def place(self) -> str:
        return f"objects/{self.digest[:32]}{'x' if self.is_program else ''}"

    def mode(self, plain: int) -> int:
        return plain | (_EXECUTABLE if self.is_program else 0)


@dataclass(frozen=True)
class Tree:
    """A folder that no command may change. `files` are by their paths in it."""

    files: Mapping[str, Object]

    @functools.cached_property
    def place(self) -> str:
        return f"trees/{cache.key_of(sorted((name, file.place) for name, file in self.files.items()))}"


def object_of(file: Path) -> Object:
    status = file.stat()
    digest = _digest(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return Object(file, digest, status.st_size, bool(status.st_mode & _EXECUTABLE))


@functools.lru_cache(maxsize=1 << 16)
def _digest(file: Path, version: object) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def provide(session: Session, trees: Iterable[Tree], copies: Mapping[str, Object]) -> None:
    """The trees, and a writable copy at each of these paths on the board."""
    wanted = {tree.place: tree for tree in trees}
    sizes = {place: (len(tree.files), sum(f.size for f in tree.files.values())) for place, tree in wanted.items()}
    missing = [wanted[place] for place in _lacking(session, sizes)]
    needed = itertools.chain(copies.values(), *(tree.files.values() for tree in missing))
    objects = {file.place: file for file in needed}
    lacking = _lacking(session, {place: (1, file.size) for place, file in objects.items()})
    _send_objects(session, [objects[place] for place in lacking])
    for tree in missing:
        side = f"{session.folder}/{tree.place}"
        session.send(Message.FOLDER, packed([side]))
        for name, file in tree.files.items():
            session.send(Message.LINK, packed([file.place, f"{side}/{name}"]))
        session.send(Message.MOVE, packed([side, tree.place]))
    for place, file in copies.items():
        session.send(Message.COPY, packed([file.place, place, file.mode(_WRITABLE)]))


def write(session: Session, place: str, content: bytes) -> None:
    """For a file that is of use to one command alone."""
    _send_file(
        session, place, _WRITABLE | _EXECUTABLE, (content[at : at + _CHUNK] for at in range(0, len(content), _CHUNK))
    )


def _lacking(session: Session, sizes: Mapping[str, tuple[int, int]]) -> Iterator[str]:
    """`sizes` has the number of files and of bytes at each place."""
    places = list(sizes)
    for start in range(0, len(places), _SURVEYED_AT_ONCE):
        some = places[start : start + _SURVEYED_AT_ONCE]
        session.send(Message.SURVEY, packed(word for place in some for word in (place, *sizes[place])))
        yield from (place for place, is_whole in zip(some, session.receive()[1], strict=True) if not is_whole)


def _send_objects(session: Session, objects: Sequence[Object]) -> None:
    if not objects:
        return
    total, done = sum(file.size for file in objects), 0
    _LOG.debug("sending %d bytes: %s", total, ui.listed([os.fsdecode(file.source.name) for file in objects]))
    with ui.progress(f"Copying {total >> 20:,} MiB to the board", total, quiet=total < _WORTH_A_BAR) as update:

        def chunks(file: Object) -> Iterator[bytes]:
            nonlocal done
            digest = hashlib.sha256()
            with file.source.open("rb") as stream:
                while chunk := stream.read(_CHUNK):
                    digest.update(chunk)
                    yield chunk
                    update(done := done + len(chunk))
            if digest.hexdigest() != file.digest:
                raise HarnessError(f"{file.source} was changed while rvjdk copied it")

        for file in objects:
            _send_file(session, f"{session.folder}/{file.place}", file.mode(_READ_ONLY), chunks(file))
        session.send(Message.SYNC)
        for file in objects:
            session.send(Message.MOVE, packed([f"{session.folder}/{file.place}", file.place]))


def _send_file(session: Session, place: str, mode: int, chunks: Iterable[bytes]) -> None:
    session.send(Message.FILE, packed([place, mode]))
    for chunk in itertools.chain(chunks, [b""]):
        session.send(Message.DATA, chunk)
