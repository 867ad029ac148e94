"""Which lines of the generator a JDK's branch, or its user's patches, changed."""

import difflib
import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from rvjdk.base.errors import RvjdkError
from rvjdk.base.log import swallowed
from rvjdk.jvm.lines import Line
from rvjdk.tools.build import git, line_tables, mainline
from rvjdk.tools.build.history import History
from rvjdk.tools.jdk import Jdk

_Reader = Callable[[str], bytes]
"""Gives the base's version of a file, which is empty for a new one."""
_COMMENT_OR_SPACE = re.compile(rb"//.*|\s+")


class Changes:
    def __init__(self, jdk: Jdk, base_jdk: Path | None) -> None:
        self._jdk, self._base_jdk = jdk, base_jdk
        self._by_file: dict[str, set[int]] = {}

    @property
    def exist(self) -> bool:
        """Whether there is a base to compare with."""
        return self._read_base is not None

    def has(self, line: Line) -> bool:
        if self._read_base is None or not line.file.is_absolute():
            return False
        if line.name not in self._by_file:
            self._by_file[line.name] = find_changed_lines(self._read_base(line.name), line.file.read_bytes())
        return line.number in self._by_file[line.name]

    @functools.cached_property
    def _read_base(self) -> _Reader | None:
        entry = self._jdk.home.parent
        if self._base_jdk:
            source = self._base_jdk.parent / line_tables.SOURCE
            return _from_folders([source]) if source.is_dir() else None
        if tree := self._jdk.own_tests:
            return _from_history(tree)
        if self._jdk.build_record and (entry / line_tables.UNPATCHED).is_dir():
            return _from_folders([entry / line_tables.UNPATCHED, entry / line_tables.SOURCE])
        return None


def _from_folders(folders: Sequence[Path]) -> _Reader:
    return lambda name: next((file.read_bytes() for folder in folders if (file := folder / name).is_file()), b"")


def _from_history(tree: Path) -> _Reader | None:
    try:
        history = History(tree)
        commit = mainline.find_base(history, history.head()).commit
    except RvjdkError as error:
        swallowed(error)
        return None

    def read(name: str) -> bytes:
        try:
            is_new = not git.raw(tree, "ls-tree", commit, "--", name)
            return b"" if is_new else git.raw(tree, "cat-file", "blob", f"{commit}:{name}")
        except RvjdkError as error:
            swallowed(error)
            return (tree / name).read_bytes()

    return read


def find_changed_lines(old: bytes, new: bytes) -> set[int]:
    """Numbers in `new`: all lines of each statement that is new or changed, and of one that follows a deletion."""
    before, after = _statements(old), _statements(new)
    matcher = difflib.SequenceMatcher(None, [text for text, _ in before], [text for text, _ in after])
    changed: set[int] = set()
    for action, _, _, first, end in matcher.get_opcodes():
        if action != "equal":
            changed.update(number for _, numbers in after[first : max(end, first + 1)] for number in numbers)
    return changed


def _statements(source: bytes) -> list[tuple[bytes, list[int]]]:
    """The tables may give any line of a statement that has several."""
    statements: list[tuple[bytes, list[int]]] = []
    is_open = False
    for number, line in enumerate(source.splitlines(), 1):
        if text := _COMMENT_OR_SPACE.sub(b"", line):
            earlier, numbers = statements.pop() if is_open else (b"", [])
            statements.append((earlier + text, [*numbers, number]))
            is_open = not text.endswith((b";", b"{", b"}", b":", b"*/", b"\\")) and not text.startswith(b"#")
    return statements
