"""Calls a stub with no JVM: guest/isolated/main.c maps its closure, and runs what the agent would.

Its file is 64-bit words: the size of an array's header, the address for the trace's marker, the number of pieces, and
each piece's address, size and whether it is code. The pieces' bytes follow.
"""

import shlex
import struct
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.jvm import evidence, guestcode, headers, inputs, misaligned, watched
from rvjdk.jvm.closure import Closure
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubMap
from rvjdk.jvm.target import Target
from rvjdk.machines import trace
from rvjdk.riscv.profiles import Profile

_FILE = "closure.bin"
_ESCAPED, _HOST_PAGE = 96, 64 << 10


class Escape(Exception):
    """Only a live JVM can judge this stub. It is no HarnessError, so that nothing on its way takes it for one."""


def stub_map(probe: Probe, name: str) -> StubMap:
    """The stub, and those that it calls."""
    if name not in probe.closures:
        raise Escape("it has no closure in one of the JVMs that its verdict needs")
    starts = {piece.address for piece in probe.closures[name].pieces}
    stubs = {other: code for other, code in probe.stubs.items() if code.address in starts}
    return StubMap(probe.code_cache, probe.libjvm, stubs)


def run(
    target: Target, profile: Profile, probe: Probe, name: str, folder: Path, timeout: float, *, is_traced: bool
) -> watched.Watched:
    """In place of `watched.run`, for the batches or long calls in `folder`. Any bad end is an `Escape`."""
    stubs, closure = stub_map(probe, name), probe.closures[name]
    if (header := headers.size(target, probe.flags)) != headers.size(target.plain, probe.flags):
        raise Escape("the JVM with the other object headers does not start")
    traced = _traced_range(closure)
    (folder / _FILE).write_bytes(_encode(closure, header, traced.stop - _HOST_PAGE))
    command = [str(guestcode.isolated_program())]
    line = shlex.join([*target.machine.user_mode.prefix(profile), *command])
    remark = f"# With no JVM: {_FILE} has the code and tables of {name}, as the JVM generated them."
    (folder / "command.txt").write_text(f"{remark}\n{line}\n", errors="surrogateescape")
    try:
        with inputs.guarded(command):
            finished = target.machine.run(profile, command, folder, timeout, traced if is_traced else None)
        if finished.status != 0:
            raise Escape(finished.last_lines(1) if finished.status == _ESCAPED else _describe_end(finished))
        _keep_misaligned(folder, stubs, name)
        blobs = {piece.address: piece.content for piece in closure.pieces if piece.is_code}
        return watched.Watched(finished, None, evidence.read_trace(folder, stubs, blobs) if is_traced else None)
    except HarnessError as error:
        raise Escape(str(error)) from error
    finally:
        for file in (folder / trace.TRACE_FILE, *folder.glob("*.core")):
            file.unlink(missing_ok=True)


def _describe_end(finished: process.Finished) -> str:
    return f"the program {finished.describe()}: {finished.last_lines(1)}"


def _traced_range(closure: Closure) -> range:
    """The code, and after it a page for the marker."""
    code = [piece.addresses for piece in closure.pieces if piece.is_code]
    last_page = max(addresses.stop for addresses in code) // _HOST_PAGE
    return range(min(addresses.start for addresses in code), (last_page + 3) * _HOST_PAGE)


def _encode(closure: Closure, header: int, marker: int) -> bytes:
    words = [header, marker, len(closure.pieces)]
    for piece in closure.pieces:
        words += [piece.address, len(piece.content), piece.is_code]
    return b"".join([struct.pack(f"<{len(words)}Q", *words), *(piece.content for piece in closure.pieces)])


def _keep_misaligned(folder: Path, stubs: StubMap, name: str) -> None:
    for access in trace.misaligned_accesses(folder / trace.TRACE_FILE):
        if access.pc not in stubs.stubs[name].addresses:
            raise Escape("code that it calls is misaligned, and only a JVM has that code's name")
    misaligned.keep(folder, stubs)
