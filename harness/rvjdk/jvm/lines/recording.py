"""One early start of a JVM under qemu/plugin/stores.c: the stubs, and the call stack that emitted each instruction."""

import bisect
import functools
import struct
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import HarnessError
from rvjdk.jvm import guestcode, stubmap, watched
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.symbols import Symbols
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target
from rvjdk.machines.user import UserMachine
from rvjdk.riscv import isa
from rvjdk.riscv.analysis.routine import find_routine
from rvjdk.riscv.profiles import Profile
from rvjdk.tools import strict_qemu
from rvjdk.tools.qemu import STORES_PLUGIN, Qemu, identify_qemu

_FORMAT = 1
_STORES, _CODE_CACHE = "stores.bin", "code-cache.bin"
_RECORD = struct.Struct("<QIII4x")
_WIDEST_STORE = 8


class NoStart(HarnessError):
    """The JVM ended before it had made all its stubs."""


class Stores:
    """A record has an address, a size, a place in libjvm.so and its caller's number, from 1. A call has size 0."""

    def __init__(self, records: Sequence[tuple[int, int, int, int]]) -> None:
        self._records = records
        self._order = sorted((record[0], time) for time, record in enumerate(records) if record[1])

    def find_emitters(self, certain: Sequence[int], others: Iterable[int] = ()) -> dict[int, tuple[int, ...]]:
        """For the instructions of one piece of code: the place of each one's store, then those of its callers.

        Memory may have held other code before, and a branch is patched later. But code is emitted in the order of its
        addresses, so going backwards through `certain` gives the time at which this piece began.
        """
        began = len(self._records)
        for address in sorted(certain, reverse=True):
            began = max((time for time in self._times(address) if time <= began), default=began)
        times = {address: [time for time in self._times(address) if time >= began] for address in (*certain, *others)}
        return {address: self._stack(min(own)) for address, own in times.items() if own}

    def find_places(self, areas: Iterable[range]) -> set[int]:
        numbers: set[int] = set()
        for area in areas:
            first, end = (bisect.bisect_left(self._order, (at, 0)) for at in (area.start, area.stop))
            numbers.update(time + 1 for _, time in self._order[first:end])
        places: set[int] = set()
        while numbers:
            places.update(self._records[number - 1][2] for number in numbers)
            numbers = {self._records[number - 1][3] for number in numbers} - {0}
        return places

    def _times(self, address: int) -> list[int]:
        first, end = (bisect.bisect_left(self._order, (at, 0)) for at in (address - _WIDEST_STORE + 1, address + 1))
        return [time for start, time in self._order[first:end] if address < start + self._records[time][1]]

    def _stack(self, time: int) -> tuple[int, ...]:
        places, number = [], time + 1
        while number:
            _, _, place, number = self._records[number - 1]
            places.append(place)
        return tuple(places)


class Recording:
    def __init__(self, folder: Path) -> None:
        stub_map, content = stubmap.read(folder), (folder / _CODE_CACHE).read_bytes()
        assert stub_map is not None
        self.stubs = stub_map.stubs
        self._code_cache = int.from_bytes(content[:8], "little"), content[8:]
        self._stores = Stores(list(_RECORD.iter_unpack((folder / _STORES).read_bytes())))

    @functools.cached_property
    def places(self) -> set[int]:
        """Those on the way to a store into a stub. The interpreter and the like have many more."""
        return self._stores.find_places([stub.addresses for stub in self.stubs.values()])

    def find_callees(self, stub: StubCode) -> dict[int, int]:
        """By offset from the stub: the encoding of each instruction outside it that a call can run."""
        if not stub.flow.leaves_stub:
            return {}
        start, content = self._code_cache
        words = find_routine(stub.address, stub.entry, [(0, stub.code), (start - stub.address, content)]).words
        return {offset: word for offset, word in words.items() if stub.address + offset not in stub.addresses}

    def find_stacks(self, stub: StubCode, callees: Mapping[int, int]) -> dict[int, tuple[int, ...]]:
        """By offset."""
        own = [stub.address + offset for offset in stub.flow.instructions]
        stacks = self._stores.find_emitters(own, (stub.address + offset for offset in _swept(stub)))
        runs: list[list[int]] = []
        for offset in sorted(callees):
            if not runs or runs[-1][-1] + isa.length(callees[runs[-1][-1]]) != offset:
                runs.append([])
            runs[-1].append(offset)
        for run in runs:
            stacks |= self._stores.find_emitters([stub.address + offset for offset in run])
        return {address - stub.address: stack for address, stack in sorted(stacks.items())}


def _swept(stub: StubCode) -> Iterable[int]:
    """Also what only a computed jump leads to."""
    offset = stub.entry
    while offset < len(stub.code):
        yield offset
        after = offset + isa.length(isa.encoding_at(stub.code, offset))
        offset = offset + 2 if offset + 2 in stub.flow.instructions else after


def record(target: Target, profile: Profile, tables: Path) -> Recording:
    """On the strict QEMU in user mode, whatever the target's machine. A user's agents stay out."""
    flags = tuple(word for word in target.jvm_args if word not in target.without_users_flags.jvm_args)
    machine = UserMachine(_strict_qemu(), target.machine.user_mode.sysroot)
    target = replace(target, machine=machine, jvm_args=flags)
    options = [f"-Drvjdk.copy={_CODE_CACHE}", watched.STOP_EARLY, *watched.fixed_archive(target), "-version"]
    command = watched.command(target, profile, options)

    def start(folder: Path) -> None:
        with process.private_folder() as work:
            given = _function_starts(tables)
            finished, records = machine.record(profile, command, work, STARTUP_TIMEOUT, STORES_PLUGIN, given)
            target.require_same_jdk()
            stub_map = stubmap.read(work)
            if stub_map is None or not records.endswith(_RECORD.pack(stub_map.libjvm, 0, 0, 0)):
                raise NoStart(f"the JVM that was to show them {finished.describe()}: {finished.last_lines(1)}")
            for name in (stubmap.FILE, _CODE_CACHE):
                (folder / name).write_bytes((work / name).read_bytes())
            (folder / _STORES).write_bytes(records)

    key = cache.key_of(_FORMAT, machine.cpu(profile), command, guestcode.agent())
    store = cache.root() / "probes" / target.key
    cache.hold(store)
    return _load(cache.build_once(store / f"lines-{key}", start, quiet=True))


_load = functools.lru_cache(maxsize=4)(Recording)


@functools.cache
def _strict_qemu() -> Qemu:
    return identify_qemu(strict_qemu.build_unless_hopeless("Source lines need the strict QEMU."))


@functools.cache
def _function_starts(tables: Path) -> bytes:
    return array("I", Symbols(tables).function_starts).tobytes()
