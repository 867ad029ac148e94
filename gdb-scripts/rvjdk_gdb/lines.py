"""Keeps a breakpoint on a generator's line in the code that the line emitted, and names the lines at a stop there.

By itself GDB would also stop in the C++ generator, and move a breakpoint on a line without code to any later stub.
"""

from __future__ import annotations

import codecs
import contextlib
import locale
import re

import gdb

from rvjdk_gdb import breakpoints, calls, stubs, target
from rvjdk_gdb.linetable import Chain

_SOURCE_LINE = re.compile(r"""(?:-\w+ )*?(?:-source )?['"]?(?!-)(.+?)['"]?(?::| -line )(\d+)['"]?\s*""", re.S)

Stops = set[tuple[str, int]]

_stops: dict[int, Stops] = {}
"""By the number of each breakpoint on a file of the generator."""
_settled: set[tuple[int, int]] = set()
"""Numbers and addresses. From then on it is for the user to enable a location."""
_told: set[tuple[int, str]] = set()
_entries: dict[stubs.Stub, gdb.Breakpoint] = {}


class _EntryWatcher(gdb.Breakpoint):
    """Notes the arguments, for `rvjdk args` and `rvjdk finish` at a stop further on."""

    def stop(self) -> bool:
        calls.current()
        return False


def describe_chain(chain: Chain) -> list[str]:
    return [f"  {'called from' if depth else 'emitted by '} {line}" for depth, line in enumerate(chain)]


def describe_place() -> str:
    pc = target.register("pc")
    stub = stubs.at(pc)
    assert stub is not None
    head = f"At {stub.name}{pc - stub.start:+#x} {target.instruction(pc)}"
    return "\n".join([head, *describe_chain(stubs.chain_at(pc))])


def _find_stops(point: gdb.Breakpoint) -> Stops | None:
    if stubs.line_table.stops and point.visible and point.number not in _stops:
        asked = _SOURCE_LINE.fullmatch(_location_of(point))
        stops = stubs.line_table.find_stops(asked[1], int(asked[2])) if asked else None
        if asked and stops is not None:
            _stops[point.number] = stops
            if not stops:
                print(
                    f"rvjdk: line {asked[2]} emitted no code on this CPU, so breakpoint {point.number} is in no stub."
                )
    return _stops.get(point.number)


def _location_of(point: gdb.Breakpoint) -> str:
    """Python decodes it with the host's character set, which a path need not be in."""
    try:
        return point.location or ""
    except UnicodeDecodeError as error:
        return error.object.decode(errors="surrogateescape")


def _depth_of(stops: Stops, address: int) -> int | None:
    return next((depth for depth, line in enumerate(stubs.chain_at(address)) if line[:2] in stops), None)


def _settle(point: gdb.Breakpoint) -> None:
    if not point.is_valid() or (stops := _find_stops(point)) is None:
        return
    _tell_of_other_code(point.number, stops)
    fresh = [own for own in point.locations if own.address and (point.number, own.address) not in _settled]
    # First, since each change is told to this function again.
    _settled.update((point.number, own.address) for own in fresh)
    for location in fresh:
        is_wanted = _depth_of(stops, location.address) is not None if stubs.at(location.address) else not stops
        if location.enabled != is_wanted:
            location.enabled = is_wanted


def _tell_of_other_code(number: int, stops: Stops) -> None:
    for stub in stubs.known:
        recorded = stubs.line_table.stubs.get(stub.name)
        if recorded and not stubs.chains_of(stub) and (number, stub.name) not in _told:
            _told.add((number, stub.name))
            if any(line[:2] in stops for chain in recorded.chains.values() for line in chain):
                print(f"rvjdk: breakpoint {number} cannot stop in {stub.name}, whose code is not the recorded code.")


def _on_new_symbols() -> None:
    _settled.difference_update([entry for entry in _settled if stubs.at(entry[1])])
    for point in gdb.breakpoints():
        _settle(point)
    _watch_entries()


def _on_created(point: gdb.Breakpoint) -> None:
    _settle(point)
    if point.number in _stops:
        _watch_entries()


def _watch_entries() -> None:
    wanted = {stubs.at(address) for number, address in _settled if _depth_of(_stops[number], address) is not None}
    for stub in _entries.keys() - wanted:
        _entries.pop(stub).delete()
    for new in wanted:
        if new and new not in _entries:
            _entries[new] = _EntryWatcher(f"*{new.entry:#x}", internal=True)


def _on_deleted(point: gdb.Breakpoint) -> None:
    if _stops.pop(point.number, None) is not None:
        _settled.difference_update([entry for entry in _settled if entry[0] == point.number])


def _on_stop(event: gdb.StopEvent) -> None:
    hits = [hit for hit in getattr(event, "breakpoints", ()) if not isinstance(hit, breakpoints.Stop)]
    if not (hits or isinstance(event, gdb.SignalEvent)) or gdb.selected_thread() is None:
        return
    pc = target.register("pc")
    if stubs.chain_at(pc):
        print(describe_place())
        depths = [_depth_of(_stops.get(hit.number, set()), pc) for hit in hits if hit.is_valid()]
        # GDB stops in the innermost helper that begins here, also for a breakpoint on a line that calls it.
        if depth := min((depth for depth in depths if depth is not None), default=0):
            gdb.execute(f"frame {depth}")


def before_next() -> None:
    """Let `next` go over the selected frame's line if its helper has only just begun. GDB would step in the helper.

    GDB hides such helpers at any stop but that of a user's breakpoint, so the thread stops again where it is.
    """
    thread = gdb.selected_thread()
    if thread is None or not (chain := stubs.chain_at(pc := target.register("pc"))):
        return
    depth = gdb.selected_frame().level()
    here = [own for point in gdb.breakpoints() if point.visible for own in point.locations if own.address == pc]
    if not 0 < depth < len(chain) or _frames_in_stub() != len(chain):
        return
    with contextlib.ExitStack() as stack:
        for location in filter(lambda own: own.enabled, here):
            location.enabled = False
            stack.callback(setattr, location, "enabled", True)
        again = gdb.Breakpoint(f"*{pc:#x}", internal=True)
        again.thread, again.silent = thread.global_num, True
        stack.callback(again.delete)
        gdb.execute(f"with confirm off -- jump *{pc:#x}", to_string=True)
    for _ in range(len(chain) - depth - _frames_in_stub()):
        gdb.execute("with suppress-cli-notifications -- step", to_string=True)


def _frames_in_stub() -> int:
    count, frame = 1, gdb.newest_frame()
    while frame.type() == gdb.INLINE_FRAME and (older := frame.older()):
        count, frame = count + 1, older
    return count


def _hook_next() -> None:
    """A hook of the user's stays."""
    try:
        gdb.execute("help hook-next", to_string=True)
    except gdb.error:
        gdb.execute("define hook-next\npython __import__('rvjdk_gdb.lines').lines.before_next()\nend")


def install() -> None:
    gdb.execute("set breakpoint pending on")
    # In the C locale, no path outside ASCII could be read from GDB.
    if codecs.lookup(locale.nl_langinfo(locale.CODESET)).name == "ascii":
        gdb.execute("set host-charset UTF-8")
    _hook_next()
    stubs.on_new_symbols.append(_on_new_symbols)
    gdb.events.breakpoint_created.connect(_on_created)
    gdb.events.breakpoint_modified.connect(_settle)
    gdb.events.breakpoint_deleted.connect(_on_deleted)
    gdb.events.stop.connect(_on_stop)
