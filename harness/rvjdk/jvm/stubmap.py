"""Where a JVM's stubs lie and where each is entered, as guest/stubs.c wrote it down."""

import functools
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile

from rvjdk.intrinsics import registry
from rvjdk.riscv import disassembly, isa

FILE = "stubs.txt"
_FIELD = re.compile(rb"_ZN12StubRoutines\d+_(\w+)E\0")
_SYMBOL = struct.Struct("<I4xQ8x")


@dataclass(frozen=True)
class StubCode:
    """Offsets count from the start of the code. Some stubs have constants or padding before their `entry`."""

    blob: str
    address: int
    code: bytes
    entry: int = 0

    @property
    def addresses(self) -> range:
        return range(self.address, self.address + len(self.code))

    @property
    def flow(self) -> isa.Flow:
        return isa.control_flow(self.code, self.entry)

    def instruction(self, offset: int) -> str:
        return disassembly.instruction(self.code, offset, self.entry)

    def has(self, offset: int, encoding: int) -> bool:
        """Under a real kernel, another process may run other code at the same address."""
        return isa.encoding_at(self.code, offset) == encoding


@dataclass(frozen=True)
class Area:
    """One mapping of the JVM's process."""

    addresses: range
    is_readable: bool


@dataclass(frozen=True)
class StubMap:
    code_cache: int
    libjvm: int
    stubs: dict[str, StubCode]
    interpreter: range = range(0)
    switches: dict[str, str] = field(default_factory=dict)
    """The flags that the agent was asked for."""
    libjvm_file: Path | None = None
    mappings: tuple[Area, ...] = ()
    """Only from an agent that lists all code."""
    other_blobs: tuple[str, ...] = ()
    """The names of all other generated code."""

    @property
    def trace_range(self) -> range:
        """The code cache wherever a test's flags may move it, without libjvm, which is costly to log."""
        # Linux hands out addresses downwards, and QEMU's user mode upwards.
        if self.libjvm > self.code_cache:
            return range(self.code_cache - (4 << 30), self.libjvm)
        return range(self.code_cache - (200 << 20), self.code_cache + (4 << 30))

    def stub_at(self, address: int) -> str | None:
        return next((name for name, stub in self.stubs.items() if address in stub.addresses), None)


def read(folder: Path) -> StubMap | None:
    """None if the JVM did not get as far as writing all of it."""
    file = folder / FILE
    lines = file.read_text(errors="surrogateescape").splitlines() if file.is_file() else []
    if lines[-1:] != ["end"]:
        return None
    rows: dict[str, list[str]] = {"stub": [], "pointer": [], "library": [], "switch": [], "mapping": [], "other": []}
    for kind, _, rest in (line.partition(" ") for line in lines[1:-1]):
        rows.setdefault(kind, []).append(rest)
    pointers = {int(place, 16): int(value, 16) for place, value in map(str.split, rows["pointer"])}
    stubs, libjvm_file = {}, Path(rows["library"][0])
    for start, code, blob in (row.split(" ", 2) for row in rows["stub"]):
        name, address = registry.routine_name(blob), int(start, 16)
        inside = {place: value - address for place, value in pointers.items() if 0 <= value - address < len(code) // 2}
        stubs[name] = StubCode(blob, address, bytes.fromhex(code), _entry(name, inside, libjvm_file))
    code_cache, libjvm, interpreter, size = (int(word, 16) for word in lines[0].split()[1::2])
    switches = dict(map(str.split, rows["switch"]))
    mappings = tuple(map(_area, rows["mapping"]))
    interpreted, others = range(interpreter, interpreter + size), tuple(rows["other"])
    return StubMap(code_cache, libjvm, stubs, interpreted, switches, libjvm_file, mappings, others)


def _area(line: str) -> Area:
    """From a line of /proc/self/maps."""
    addresses, permissions = line.split()[:2]
    start, end = (int(word, 16) for word in addresses.split("-"))
    return Area(range(start, end), permissions.startswith("r"))


def _entry(name: str, pointers: Mapping[int, int], libjvm: Path) -> int:
    """`pointers` are libjvm's static fields that point into the stub: by their place, the offset that they hold."""
    if len(set(pointers.values())) > 1 and (place := stub_routines_fields(libjvm).get(name, 0)) in pointers:
        return pointers[place]
    return min(pointers.values(), default=0)


@functools.cache
def stub_routines_fields(libjvm: Path) -> dict[str, int]:
    """By name: the place of each `StubRoutines::_name`. pyelftools would take seconds over the symbols."""
    with libjvm.open("rb") as stream:
        elf = ELFFile(stream)
        names, symbols = (elf.get_section_by_name(section) for section in (".strtab", ".symtab"))
        if names is None or symbols is None:
            return {}
        fields = {found.start(): found[1].decode() for found in _FIELD.finditer(names.data())}
        return {fields[name]: int(value) for name, value in _SYMBOL.iter_unpack(symbols.data()) if name in fields}
