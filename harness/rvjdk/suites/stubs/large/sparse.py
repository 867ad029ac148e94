"""Real calls on sparse memory, which guest/sparse.c makes.

Its file is 64-bit words: the calls, each after its own size, and a zero. A call is the stub's name and entry, its time
limit, whether it is exact, its buffers (storage, place, writable, size, hole, runs), the result's register, and the
arguments (register, buffer, value). For each call the guest writes a file with an `Outcome`.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit.case import Pointer
from rvjdk.intrinsics.kit.large import LargeCase, SparseCall
from rvjdk.jvm import inlining, isolated, stubmap, watched
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.wire import HANG

MOST_SECONDS = 90
"""Of CPU time, for one call."""
_FILE = "sparse"
_HEAD = struct.Struct("<7q")
_NUMBER = -1


class Outcome(NamedTuple):
    """`where` is relative to `buffer`, unless that is -1. `outputs` has the writable buffers of an exact call."""

    signal: int
    pc: int
    buffer: int
    where: int
    value: int
    nanoseconds: int
    is_hole_written: bool
    outputs: dict[str, bytearray]


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)


def _bytes(content: bytes) -> bytes:
    return _words(len(content)) + content + bytes(-len(content) % 8)


def _encode(stub: Stub, code: StubCode, case: LargeCase, call: SparseCall) -> bytes:
    parts = [_bytes(f"{code.blob}\0".encode()), _words(code.entry, MOST_SECONDS, case.is_exact, len(call.buffers))]
    for buffer in call.buffers:
        hole = case.hole[1:] if case.hole and case.hole[0] == buffer.name else (0, 0)
        parts.append(
            _words(buffer.storage, max(buffer.place, 0), buffer.writable, buffer.size, *hole, len(buffer.runs))
        )
        parts += (_words(run.size) + _bytes(run.unit) for run in buffer.runs)
    names, convention = [buffer.name for buffer in call.buffers], stub.convention
    parts.append(_words(convention.number(convention.result), len(call.arguments)))
    for register, value in zip(convention.arguments.split(), call.arguments, strict=False):
        source = (names.index(value.buffer), value.offset) if isinstance(value, Pointer) else (_NUMBER, int(value))
        parts.append(_words(convention.number(register), *source))
    return b"".join([_words(sum(map(len, parts)) // 8 + 1), *parts])


def write_calls(
    context: Context, profile: Profile, stub: Stub, calls: Sequence[tuple[LargeCase, SparseCall]], folder: Path
) -> list[str]:
    """Tell the agent of a JVM that starts in `folder` to make them. Returns that JVM's arguments."""
    # The agent lists a compiled caller under the intrinsic's name.
    code = context.probe(profile).stubs.get(stub.name) or StubCode(stub.name, 0, b"")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _FILE).write_bytes(b"".join([*(_encode(stub, code, *pair) for pair in calls), _words(0)]))
    return [*inlining.compiling_flags(inlining.find_inlined([stub.name])), "-version"]


def execute(
    context: Context, profile: Profile, stub: Stub, calls: Sequence[tuple[LargeCase, SparseCall]], folder: Path
) -> tuple[StubCode, list[Outcome]]:
    """Also returns the code that was called. A call whose process ended without a word counts as out of time."""
    arguments = write_calls(context, profile, stub, calls, folder)
    files = [folder / f"{_FILE}.{number}" for number in range(len(calls))]
    target, timeout = context.target, context.timeout + MOST_SECONDS * len(calls)
    try:
        if context.is_isolated:
            found = context.probe(profile)
            isolated.run(target, profile, found, stub.name, folder, timeout, is_traced=False)
            return found.stubs[stub.name], [_read(file, *pair) for file, pair in zip(files, calls, strict=True)]
        jvm, stub_map = watched.run(target, profile, arguments, folder, timeout, None), stubmap.read(folder)
        if jvm.death or stub_map is None or not all(file.exists() for file in files):
            raise watched.unexplained_end(jvm)
        return stub_map.stubs[stub.name], [_read(file, *pair) for file, pair in zip(files, calls, strict=True)]
    finally:
        for file in folder.glob(f"{_FILE}*"):
            file.unlink()


def _read(file: Path, case: LargeCase, call: SparseCall) -> Outcome:
    with file.open("rb") as stream:
        head = stream.read(_HEAD.size)
        signal, pc, buffer, where, value, time, is_written = _HEAD.unpack(head) if head else (HANG, 0, -1, 0, 0, 0, 0)
        outputs = {b.name: bytearray(b.size) for b in call.buffers if b.writable and case.is_exact and not signal}
        if any(stream.readinto(content) < len(content) for content in outputs.values()):
            raise HarnessError("the outputs of a long call were not written (is the disk full?)")
    return Outcome(signal, pc, buffer, where, value, time, bool(is_written), outputs)
