"""Counts the instructions of one operation.

That takes the strict QEMU, whose plugin records one thread, or system mode, where QEMU's log can be turned on part-way.
"""

import contextlib
import functools
import itertools
import os
import socket
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.bench import execlog, operations
from rvjdk.bench.execlog import Count, Window
from rvjdk.cycles.trace import Trace
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import caller, mistakes
from rvjdk.jvm import guestcode, stubmap, watched
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.target import Target
from rvjdk.machines.peer import Streams
from rvjdk.machines.system.guest import Guest
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile

_USER_SPACE = range(1 << 16, 1 << 38)
_EMPTY_MEASUREMENTS = 3
_TIMEOUT = 1800
# The sizes that are always warmed up with, so that a count does not depend on which others were asked for.
_WARM_UP_SIZES = (64, 256, 2048, 16384)
_HOT = (
    "rvjdk.*",
    "com.sun.crypto.provider.*",
    "sun.security.*",
    "java.util.zip.*",
    # The ciphers call these. Without a profile of their own, C2 would not inline what they call in turn.
    "java.lang.invoke.VarHandleByteArrayAs*",
    "java.util.Objects",
    "jdk.internal.util.Preconditions",
    "java.nio.Buffer",
    "java.nio.ByteBuffer",
    "java.nio.HeapByteBuffer",
    "jdk.internal.misc.ScopedMemoryAccess",
    "jdk.internal.misc.Unsafe",
    "java.util.Base64*",
    "javax.crypto.Cipher",
    "java.security.MessageDigest*",
)
_FLAGS = [
    *("-Xbatch", "-XX:-TieredCompilation", "-XX:+UseSerialGC", "-Xmn256m", "-XX:CompileCommand=quiet"),
    "-XX:CompileCommand=dontinline,rvjdk.Count::measure*",
    *watched.QUICK_START,
]


@dataclass(frozen=True)
class Measurement:
    """`count` is for one call, and `interpreted` of those ran in the interpreter.

    `in_stub` is how often each of the stub's instructions ran, by offset, in all of the `calls` that were averaged.
    `window` has what those calls ran, in order.
    """

    count: Count
    interpreted: int
    stub: StubCode | None
    in_stub: dict[int, int]
    calls: int
    window: Window | None

    @property
    def in_stub_per_call(self) -> int:
        return round(sum(self.in_stub.values()) / self.calls)

    @functools.cached_property
    def trace(self) -> Trace:
        assert self.window is not None
        return self.window.trace(self.calls)


def measure(
    target: Target, profile: Profile, stub: Stub, sizes: Sequence[int], logs: Path, flags: Sequence[str] = ()
) -> dict[int, Measurement]:
    benchmark, folder = operations.benchmark(stub), Path(tempfile.mkdtemp(prefix=f"{stub.name}-", dir=logs))
    # Another thread may get in while this one waits or is throttled, so the least of several is taken.
    repeats = dict.fromkeys(_WARM_UP_SIZES, 0) | {
        size: (5 if size <= 4096 else 3 if size <= 65536 else 1) * benchmark.period(size) for size in sizes
    }
    # _HOT has all that a built-in benchmark runs.
    named = [] if stub.benchmark and not mistakes.is_users(stub) else caller.packages([stub])
    hot = dict.fromkeys([*_HOT, *(f"{package}.*" for package in named)])
    class_path = os.pathsep.join(map(str, [guestcode.classes(), *operations.own_classes(stub, repeats)]))
    arguments = [*_FLAGS, *(f"-XX:CompileCommand=CompileThresholdScaling,{pattern}::*,0.03" for pattern in hot)]
    arguments += [*operations.flags_on(stub), *flags, "-cp", class_path, "rvjdk.Count", benchmark.operation]
    arguments += [str(number) for pair in repeats.items() for number in pair]
    found = _windows(target, profile, arguments, folder)
    target.require_same_jdk()
    stub_map = stubmap.read(folder)
    if stub_map is None or len(found) != _EMPTY_MEASUREMENTS + sum(repeats.values()):
        raise HarnessError(f"QEMU's log lacks some of the measurements of {stub.name}; see {folder}")
    empty = _least(found[:_EMPTY_MEASUREMENTS])
    if empty.within(stub_map.interpreter):
        raise HarnessError(f"the JVM did not compile the benchmark of {stub.name}, so its own cost is unknown")
    windows, code, measured = iter(found[_EMPTY_MEASUREMENTS:]), stub_map.stubs.get(stub.name), {}
    addresses = code.addresses if code else range(0)
    for size in (size for size, count in repeats.items() if count):
        own, calls = list(itertools.islice(windows, repeats[size])), benchmark.period(size)
        least = [_least(own[call::calls]) for call in range(calls)]
        whole, bare = execlog.joined(least), execlog.joined([window.without_marks(empty) for window in least])
        interpreted = sum(whole.within(stub_map.interpreter).values()) // calls
        measured[size] = Measurement(
            whole.count.per(calls) - empty.count, interpreted, code, whole.within(addresses), calls, bare
        )
    return measured


def _windows(target: Target, profile: Profile, arguments: list[str], folder: Path) -> list[Window]:
    machine = target.machine
    if isinstance(machine, SystemMachine):
        with contextlib.closing(machine.boot(profile, _USER_SPACE, logs_at_once=False)) as guest:
            _run(guest, machine, watched.command(target, profile, arguments), folder)
            return list(execlog.windows(guest.trace_lines()))
    assert isinstance(machine, UserMachine)
    command = watched.command(target, profile, ["-Drvjdk.recorded=true", *arguments])
    finished, recorded = machine.record(profile, command, folder, _TIMEOUT)
    if finished.status != 0:
        raise HarnessError(f"the benchmark's JVM {finished.describe()}: {finished.last_lines()}; see {folder}")
    return execlog.recorded_windows(recorded)


def _least(windows: Sequence[Window]) -> Window:
    return min(windows, key=lambda window: window.count.total)


def _run(guest: Guest, machine: SystemMachine, command: list[str], folder: Path) -> None:
    ours, theirs = socket.socketpair()

    def start_logging_when_ready() -> list[str]:
        lines = []
        for line in ours.makefile(errors="replace"):
            lines.append(line.strip())
            if line == "ready\n":
                guest.tell_qemu("log in_asm,exec,nochain")
                ours.sendall(b"\n")
        return lines

    with ours, ThreadPoolExecutor(1) as pool:
        output = pool.submit(start_logging_when_ready)
        with theirs:
            status = guest.execute(machine.request(command, folder), Streams(*[theirs.fileno()] * 3), _TIMEOUT)
    if status != 0:
        raise HarnessError(f"the benchmark's JVM failed: {' | '.join(output.result()[:4])}; see {folder}")
