"""The host's files at their places on a board, for one command, and the way back for those that it writes."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.machines.board import files, store
from rvjdk.machines.board.session import Session
from rvjdk.machines.board.store import Tree
from rvjdk.machines.channel import Message, packed

_TEMPORARY = "/rvjdk-board-tmp"
TEMPORARY_FLAG = f"-Djava.io.tmpdir={_TEMPORARY}"
"""It keeps a JVM's temporary files in rvjdk's folder."""
# Files that hold paths. What those of the first kind name is sent too.
_NAMING, _WITH_PATHS, _RETURNED_WITH_PATHS = ("batches.txt",), ("*.jta", "jdk/bin/java"), ("stubs.txt",)
_KEPT_APART = ".from-board"


class Mirror:
    """What lies in `writable` is copied for this command alone. All else is in trees, which stay on the board."""

    def __init__(self, writable: Path, trees: Mapping[Path, Tree]) -> None:
        self._writable, self._trees = writable, dict(trees)
        self._copies: set[Path] = set()
        self._folders: set[Path] = set()
        self._spellings: dict[str, Path] = {}
        self._places: dict[str, str] = {}

    def add_named(self, arguments: Sequence[str], folder: Path) -> None:
        self._folders.add(folder)
        for text, path in sorted(files.named(arguments, folder).items(), key=lambda item: len(item[1].parts)):
            if path.is_relative_to(self._writable):
                self._folders.update([path] if path.is_dir() else ())
                self.add_files(files.below(path) if path.is_dir() else [path])
            elif not self._is_in_a_tree(path):
                own = files.below(path) if path.is_dir() else [path]
                top = path if path.is_dir() else path.parent
                self._trees[path] = Tree({str(file.relative_to(top)): store.object_of(file) for file in own})
            if text.startswith(("/", "..")):
                self._spellings[text] = path

    def add_files(self, own: Iterable[Path]) -> None:
        """Files in the writable folder."""
        new = {file for file in own if file.is_file()} - self._copies
        self._copies |= new
        for file in (file for file in new if any(map(file.match, _NAMING))):
            lines = file.read_text(errors="surrogateescape").splitlines()
            self.add_named([line for line in lines if line.startswith("/")], file.parent)

    def _is_in_a_tree(self, path: Path) -> bool:
        inner = {str(path.relative_to(top)): tree for top, tree in self._trees.items() if path.is_relative_to(top)}
        return "." in inner or any(
            own == name or own.startswith(f"{name}/") for name, tree in inner.items() for own in tree.files
        )

    def send(self, session: Session, root: str) -> None:
        """`root` is rvjdk's folder on the board."""
        self._run = f"{session.folder}/w"
        self._places = {str(self._writable): f"{root}/{self._run}", _TEMPORARY: f"{root}/{session.folder}/tmp"}
        for path, tree in self._trees.items():
            self._places[str(path)] = f"{root}/{tree.place}" + ("" if path.is_dir() else f"/{path.name}")
        for text, path in self._spellings.items():
            is_copied = path.is_relative_to(self._writable) and not self._is_in_a_tree(path)
            self._places[text] = f"{root}/{self._place_of(path)}" if is_copied else self.there(str(path))
        for folder in (f"{session.folder}/tmp", *map(self._place_of, self._folders)):
            session.send(Message.FOLDER, packed([folder]))
        rewritten = {file for file in self._copies if any(map(file.match, (*_NAMING, *_WITH_PATHS)))}
        copies = {self._place_of(file): store.object_of(file) for file in self._copies - rewritten}
        store.provide(session, self._trees.values(), copies)
        for file in rewritten:
            store.write(session, self._place_of(file), os.fsencode(self.there(os.fsdecode(file.read_bytes()))))

    def _place_of(self, path: Path) -> str:
        return f"{self._run}/{path.relative_to(self._writable)}"

    @property
    def temporary(self) -> str:
        return self._places[_TEMPORARY]

    def there(self, text: str) -> str:
        """With the board's paths. A script quotes a path, and an option of the JVM may double its %."""
        forms: dict[str, str] = {}
        for path, place in self._places.items():
            for spelled in (path.replace("%", "%%"), path):
                forms |= {shlex.quote(spelled).removeprefix("'").removesuffix("'"): place, spelled: place}
        return _replaced(text, forms)

    def here(self, text: str) -> str:
        return _replaced(text, {place: path for path, place in reversed(self._places.items())})

    def fetch(self, session: Session, scope: Path, *, spares_unsent: bool = False) -> None:
        """The files that the command wrote. Only those in `scope` are taken, and none through a link."""
        while (first := session.receive())[0] != Message.DONE:
            name = PurePosixPath(os.fsdecode(first[1]))
            if first[0] != Message.FILE or not name.is_relative_to(self._run) or ".." in name.parts:
                raise HarnessError(f"the board sent a file that rvjdk did not expect: {ui.printable(str(name))}")
            file, chunks = self._writable / name.relative_to(self._run), iter(lambda: session.receive()[1], b"")
            is_hidden = any(part.startswith(".") for part in name.parts)
            if is_hidden or not file.parent.resolve().is_relative_to(scope.resolve()):
                sum(map(len, chunks))
                continue
            if spares_unsent and file not in self._copies and os.path.lexists(file):
                ui.notice(f"The board never had your {file.name}, so its own is kept as {file.name}{_KEPT_APART}.")
                file = file.with_name(file.name + _KEPT_APART)
            if file.name in _RETURNED_WITH_PATHS:
                chunks = iter([os.fsencode(self.here(os.fsdecode(b"".join(chunks))))])
            _replace(file, chunks)


def _replace(file: Path, chunks: Iterable[bytes]) -> None:
    """A lost connection leaves the old file, and no part of the new one."""
    side = file.with_name(f".{file.name}.partial")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with side.open("wb") as stream:
            stream.writelines(chunks)
        side.replace(file)
    finally:
        side.unlink(missing_ok=True)


def _replaced(text: str, paths: Mapping[str, str]) -> str:
    """Each whole path, or its first folders; the longest that fits."""
    choices = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./-])(?:{choices})(?![\w.-])", lambda found: paths[found[0]], text)
