"""Follows HotSpot's list of stubs as it grows, and gives each of them a symbol and its lines."""

from __future__ import annotations

import contextlib
import functools
import itertools
import struct
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import gdb

from rvjdk_gdb import dwarf, routines, symbolfile, target
from rvjdk_gdb.dwarf import PlacedStub
from rvjdk_gdb.linetable import Chain, LineTable
from rvjdk_gdb.samecode import Code

# StubCodeDesc: the next one, its group, its name, its start and its end.
_DESCRIPTOR = struct.Struct("<5Q")
_NO_DEBUG_SYMBOLS = """\
rvjdk: libjvm.so has no debug symbols. Every rvjdk command works without them; they would add the lines,
       arguments and variables of C++ frames. `rvjdk debug --symbols` fetches Debian's, and
       `rvjdk build-jdk --debug` builds a JDK with them."""


@dataclass(frozen=True)
class Stub:
    name: str
    start: int
    end: int

    @functools.cached_property
    def entry(self) -> int:
        """Some stubs have constants or padding first."""
        field = target.address_of(f"StubRoutines::_{self.name}")
        address = target.number(field) if field else 0
        return address if self.start <= address < self.end else self.start


known: list[Stub] = []
on_libjvm: list[Callable[[], None]] = []
"""Each is called when libjvm.so has been loaded."""
on_new_stub: list[Callable[[Stub], None]] = []
on_new_symbols: list[Callable[[], None]] = []
line_table = LineTable()
_with_lines: dict[Stub, PlacedStub] = {}
_descriptors: set[int] = set()
_symbol_file: Path | None = None
_versions = itertools.count()
_watchers: list[gdb.Breakpoint] = []
_folder = tempfile.TemporaryDirectory(prefix="rvjdk-gdb-")


def has_libjvm() -> bool:
    return bool(_watchers)


def named(name: str) -> Stub | None:
    return next((stub for stub in known if stub.name == name), None)


def at(address: int) -> Stub | None:
    return next((stub for stub in known if stub.start <= address < stub.end), None)


def chains_of(stub: Stub) -> dict[int, Chain]:
    """By offset."""
    return _with_lines[stub].chains if stub in _with_lines else {}


def chain_at(address: int) -> Chain:
    stub = at(address)
    return chains_of(stub).get(address - stub.start, ()) if stub else ()


def use_lines(table: LineTable) -> None:
    global line_table
    line_table = table
    _with_lines.clear()
    _place_lines(known)
    _load_symbols()


def refresh() -> None:
    """Read the stubs that are new. HotSpot adds each at the head of its list."""
    head, new, seen = target.address_of("StubCodeDesc::_list"), [], set()
    descriptor = target.number(head) if head else 0
    while descriptor and descriptor not in _descriptors:
        following, _, name, start, end = _DESCRIPTOR.unpack(target.read(descriptor, _DESCRIPTOR.size))
        if end > start:
            seen.add(descriptor)
            new.append(Stub(routines.plain_name(target.text(name)), start, end))
        descriptor = following
    # Only now, so that a Ctrl-C during the reads loses no stub.
    _descriptors.update(seen)
    _add(new)


def _add(new: list[Stub]) -> None:
    if new:
        known.extend(reversed(new))
        _place_lines(new)
        _load_symbols()
        for stub in new:
            for listener in on_new_stub:
                listener(stub)


def _place_lines(new: list[Stub]) -> None:
    others = []
    for stub in new:
        if recorded := line_table.stubs.get(stub.name):
            code = Code(target.read(stub.start, stub.end - stub.start), stub.entry - stub.start)
            if chains := recorded.find_chains(code):
                _with_lines[stub] = PlacedStub(stub.name, stub.start, code, chains)
            elif routines.is_crypto(stub.name):
                others.append(stub.name)
    if others:
        print(f"rvjdk: no lines for {', '.join(others)}: they were recorded for other code, as on another CPU or JDK.")


def _load_symbols() -> None:
    """One file takes the place of the last, since `info line` answers once for each."""
    global _symbol_file
    debug = dwarf.write_sections(line_table, list(_with_lines.values())) if line_table.stops else {}
    if _symbol_file:
        old, _symbol_file = _symbol_file, None
        gdb.execute(f"remove-symbol-file {_quoted(old)}", to_string=True)
        old.unlink()
    if known or debug:
        file = Path(_folder.name, f"stubs-{next(_versions)}").resolve()
        file.write_bytes(symbolfile.content([(stub.name, stub.start, stub.end) for stub in known], debug))
        gdb.execute(f"add-symbol-file {_quoted(file)}", to_string=True)
        _symbol_file = file
    for listener in on_new_symbols:
        listener()


def _quoted(file: Path) -> str:
    return '"' + str(file).replace("\\", "\\\\").replace('"', '\\"') + '"'


class _Watcher(gdb.Breakpoint):
    """A generator ends when its stubs are whole and before any of them has run."""

    def stop(self) -> bool:
        refresh()
        return False


class _CallerWatcher(gdb.Breakpoint):
    """rvjdk's agent tells of each Java method that it has had compiled around an inlined intrinsic."""

    def stop(self) -> bool:
        name, start, size = (target.register(f"a{n}") for n in range(3))
        _add([Stub(target.text(name), start, start + size)])
        return False


def _on_objfile(objfile: gdb.Objfile) -> None:
    if (objfile.filename or "").endswith("/librvjdk.so") and (hook := target.address_of("rvjdk_compiled")):
        _watchers.append(_CallerWatcher(f"*{hook:#x}", internal=True))
    if not (objfile.filename or "").endswith("/libjvm.so") or _watchers or gdb.selected_thread() is None:
        return
    address = target.address_of("StubCodeGenerator::~StubCodeGenerator()")
    if address is None:
        print("rvjdk: libjvm.so has no symbol table, so its stubs cannot be found. Install its debug symbols.")
        return
    # The last run's symbols go only now: GDB crashes if a symbol file goes while it handles a lost connection.
    _load_symbols()
    _watchers.append(_Watcher(f"*{address:#x}", internal=True))
    if gdb.find_pc_line(address).symtab is None and not line_table.stubs:
        print(_NO_DEBUG_SYMBOLS)
    # After an attach there are stubs already. While the library is still being loaded, the list is empty.
    with contextlib.suppress(gdb.MemoryError):
        refresh()
    for listener in on_libjvm:
        listener()


def _forget(_: object) -> None:
    """The next run has other addresses."""
    for watcher in _watchers:
        watcher.delete()
    for collection in (_watchers, known, _descriptors, _with_lines):
        collection.clear()


def install() -> None:
    gdb.events.new_objfile.connect(lambda event: _on_objfile(event.new_objfile))
    gdb.events.exited.connect(_forget)
    for objfile in gdb.objfiles():
        _on_objfile(objfile)
