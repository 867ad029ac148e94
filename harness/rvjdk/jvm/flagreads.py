"""Which flags a JVM read while it generated each stub, as guest/flagreads.c saw it.

It watches every variable that the code of VM_Version names, since that is where a CPU becomes flags, and the kind
of object header.
"""

import functools
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile

from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm.target import Target, known_flags
from rvjdk.riscv import isa

HEADERS = "UseCompactObjectHeaders"
_FILE = "reads.txt"
_VM_VERSION = (b"_ZN10VM_Version", b"_ZN19Abstract_VM_Version")
_FEATURE = "VM_Version"
"""Stands for any of its own variables that may be more than a number. The others count as flags."""
_LARGEST_NUMBER = 4
_ENCODINGS = ("UseRVC", "UseZcb")
"""Read for nearly every instruction."""
_SECTIONS = (".strtab", ".symtab", ".rela.dyn", ".got", ".text")
# pyelftools would take seconds over these.
_SYMBOL, _RELOCATION = struct.Struct("<IB3xQQ"), struct.Struct("<QQq")
_OBJECT, _FUNCTION, _RELATIVE = 1, 2, 3
_AUIPC, _LD, _OPCODE, _OPCODE_AND_WIDTH = 0x17, 0x3003, 0x7F, 0x707F


@dataclass(frozen=True)
class FlagReads:
    by_stub: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """A stub is left out if its generator asked VM_Version what it has detected."""
    values: dict[str, int] = field(default_factory=dict)
    """The final value of each watched flag."""


@dataclass(frozen=True)
class _Variable:
    slot: int
    size: int
    name: str


def asking_arguments(target: Target) -> list[str]:
    """For an early probe. There are none if libjvm.so has no symbols, or does not find its flags through the GOT."""
    words = [f"{variable.slot:x}:{variable.size:x}" for variable in _watched(target)]
    return [f"-Drvjdk.reads={','.join(words)}"] if words else []


def read_flag_reads(target: Target, folder: Path) -> FlagReads:
    """A stub's reads are all since the stub before it, so they include those that chose its generator."""
    file = folder / _FILE
    if not file.is_file():
        return FlagReads()
    names = [variable.name for variable in _watched(target)]
    *rows, last = file.read_text(errors="surrogateescape").splitlines()
    by_stub: dict[str, tuple[str, ...]] = {}
    since: set[str] = set()
    for numbers, _, blob in (row.partition(" ") for row in rows):
        since.update(names[int(number)] for number in numbers.split(",")[:-1])
        routine = _routine_in(blob)
        if routine in registry.stubs():
            by_stub.setdefault(routine, tuple(sorted(since)))
        # Code that rvjdk does not know may be a table or a callee of the next stub.
        if routine in registry.stubs() or not routine:
            since = set()
    values = {name: int(word, 16) for name, word in zip(names, last.split(), strict=True) if name != _FEATURE}
    by_stub = {stub: flags for stub, flags in by_stub.items() if _FEATURE not in flags}
    return FlagReads(by_stub, values)


@functools.cache
def _routine_in(blob: str) -> str:
    """Empty for the JVM's plumbing."""
    name = registry.routine_name(blob)
    return (
        name if name in registry.stubs() or (unchecked.is_generated_stub(blob) and unchecked.needs_check(name)) else ""
    )


@functools.cache
def _watched(target: Target) -> list[_Variable]:
    """In the order of their slots."""
    with target.jdk.libjvm.open("rb") as stream:
        elf = ELFFile(stream)
        sections = [found for name in _SECTIONS if (found := elf.get_section_by_name(name)) is not None]
        if len(sections) < len(_SECTIONS):
            return []
        names, symbols, relocations = (section.data() for section in sections[:3])
        got, text = sections[3:]
        slots = range(got["sh_addr"], got["sh_addr"] + got["sh_size"])
        targets = {at: to for at, kind, to in _RELOCATION.iter_unpack(relocations) if kind == _RELATIVE and at in slots}
        objects: dict[int, tuple[bytes, int]] = {}
        named: set[int] = set()
        for spelling, kind, start, size in _SYMBOL.iter_unpack(symbols):
            if kind & 15 == _OBJECT and size:
                objects[start] = names[spelling : names.index(0, spelling)], size
            elif kind & 15 == _FUNCTION and names.startswith(_VM_VERSION, spelling):
                stream.seek(start - text["sh_addr"] + text["sh_offset"])
                named.update(_loaded_places(stream.read(size), start))
    return _choose_variables(
        known_flags(target), {at: objects[to] for at, to in targets.items() if to in objects}, named
    )


def _choose_variables(flags: frozenset[str], got: Mapping[int, tuple[bytes, int]], named: set[int]) -> list[_Variable]:
    chosen = []
    for slot, (symbol, size) in sorted(got.items()):
        name = symbol.decode(errors="replace")
        if symbol.startswith(_VM_VERSION):
            chosen.append(_Variable(slot, size, name if size <= _LARGEST_NUMBER else _FEATURE))
        elif name in flags and name not in _ENCODINGS and (slot in named or name == HEADERS):
            chosen.append(_Variable(slot, size, name))
    return chosen if any(variable.name == "UseRVV" for variable in chosen) else []


def _loaded_places(code: bytes, address: int) -> Iterator[int]:
    """What each pair of `auipc` and `ld` reads."""
    uppers: dict[int, int] = {}
    offset = 0
    while offset < len(code):
        word = isa.encoding_at(code, offset)
        signed = word - (word >> 31 << 32)
        if word & _OPCODE == _AUIPC:
            uppers[word >> 7 & 31] = address + offset + (signed & ~0xFFF)
        elif word & _OPCODE_AND_WIDTH == _LD and (base := word >> 15 & 31) in uppers:
            yield uppers[base] + (signed >> 20)
        offset += isa.length(word)
