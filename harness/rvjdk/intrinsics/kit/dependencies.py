"""The other files that a user's code depends on: those that its text imports, and those that it is seen to read."""

import ast
import functools
import hashlib
import importlib.util
import os
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rvjdk.base import cache, resources
from rvjdk.base.log import ignoring

# Python's audit events that name a file, with the place of that argument.
_FILE_EVENTS = {"open": 0, "import": 1, "ctypes.dlopen": 0, "subprocess.Popen": 0}
_thread = threading.local()
_written: set[Path] = set()


class Dependencies:
    """Those of one file of `--intrinsics`. Each counts as it was when this process first met it."""

    def __init__(self, module: str) -> None:
        self._at_load: dict[Path, str] = {}
        self._is_loaded = False
        # A key is needed before the methods run, so the cache remembers what they read.
        self._later = cache.root() / "user-reads" / module
        self._digest = functools.cache(_digest)

    def note(self, file: Path) -> None:
        if not self._is_loaded:
            self._at_load[file] = self._digest(file)
        elif file not in self._at_load and file not in self._read_later():
            self._later.parent.mkdir(parents=True, exist_ok=True)
            with self._later.open("ab") as stream:
                stream.write(os.fsencode(file) + b"\0")

    def finish_load(self, source: str) -> None:
        """The source may have changed `sys.path`, so its imports are looked up only after it has run."""
        for file in _imported_by(source):
            self.note(file)
        self._is_loaded = True

    def digests(self) -> list[tuple[str, str]]:
        """They name no folder, so that they are the same on every host."""
        files = {*self._at_load, *self._read_later()}
        return sorted((file.name, self._digest(file)) for file in files if self._digest(file))

    def _read_later(self) -> list[Path]:
        names = self._later.read_bytes().split(b"\0")[:-1] if self._later.exists() else []
        return [Path(os.fsdecode(name)) for name in names]


BY_MODULE: dict[str, Dependencies] = {}


def _digest(file: Path) -> str:
    """Empty for a file that is gone."""
    with ignoring(OSError), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def _imported_by(source: str | bytes) -> set[Path]:
    """The sources of each package that an import names, in a function too, and of all that those import."""
    found: set[Path] = set()
    pending, names = [source], {"rvjdk", *sys.stdlib_module_names}
    while pending:
        new_names = _top_level_imports(pending.pop()) - names
        names |= new_names
        files = {file for name in new_names for file in _sources(name)}
        # An installed package changes as a whole, and its optional imports differ between hosts.
        pending += [file.read_bytes() for file in files - found if not _is_installed(file)]
        found |= files
    return found


def _top_level_imports(source: str | bytes) -> set[str]:
    names: list[str] = []
    # A broken module is reported when it is imported, if it ever is.
    with ignoring(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _sources(name: str) -> list[Path]:
    files: list[Path] = []
    with ignoring(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        if spec and spec.submodule_search_locations:
            files = [file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py")]
        elif spec and spec.origin and spec.origin.endswith(".py"):
            files = [Path(spec.origin)]
    return [file.resolve() for file in files if file.is_file()]


@contextmanager
def noting_reads(module: str) -> Iterator[None]:
    """Each file of the user's that this thread reads, imports, links or runs becomes a dependency of `module`."""
    _add_audit_hook()
    before, _thread.note = getattr(_thread, "note", None), BY_MODULE[module].note
    try:
        yield
    finally:
        _thread.note = before


@functools.cache
def _add_audit_hook() -> None:
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _FILE_EVENTS or (note := getattr(_thread, "note", None)) is None:
        return
    if not isinstance(name := arguments[_FILE_EVENTS[event]], str | bytes | os.PathLike):
        return
    # What `note` opens is not the user's doing.
    _thread.note = None
    try:
        file = Path(os.fsdecode(name)).resolve()
        if file.parent.name == "__pycache__":
            file = file.parent.parent / f"{file.name.partition('.')[0]}.py"
        elif event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY:
            _written.add(file)
        if file not in _written and not _is_installed(file) and file.is_file():
            note(file)
    finally:
        _thread.note = note


def _is_installed(file: Path) -> bool:
    return any(map(file.is_relative_to, _installed_folders()))


@functools.cache
def _installed_folders() -> list[Path]:
    """What is read from these depends on what the process has loaded before, or changes by itself."""
    python: list[Path | str] = [Path(os.__file__).parent, *site.getsitepackages(), site.getusersitepackages()]
    ours = [resources.PACKAGE, resources.data_folder("qemu"), cache.root()]
    return [Path(folder).resolve() for folder in (*python, *ours, "/proc", "/sys")]
