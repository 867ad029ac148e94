"""The functions and variables of a libjvm.so, by their place in it."""

import bisect
import struct
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

# pyelftools would take seconds over the symbols.
_SYMBOL = struct.Struct("<IBxHQQ")
_RELOCATION = struct.Struct("<Q16x")
_OBJECT, _FUNCTION = 1, 2


@dataclass(frozen=True)
class Symbol:
    """`contents` are those of a table as the file has it, unless it holds pointers."""

    name: str
    offset: int
    contents: bytes


class Symbols:
    """A stripped library has none."""

    def __init__(self, library: Path) -> None:
        self._library = library
        with library.open("rb") as stream:
            elf = ELFFile(stream)
            sections = list(elf.iter_sections())
            loads = list(elf.iter_segments("PT_LOAD"))
            wanted = (".strtab", ".symtab", ".rela.dyn")
            data = {section.name: section.data() for section in sections if section.name in wanted}
        self._loads = [(load["p_vaddr"], load["p_filesz"], load["p_offset"]) for load in loads]
        self._code = [
            range(section["sh_addr"], section["sh_addr"] + section["sh_size"])
            for section in sections
            if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        ]
        self._names = data.get(".strtab", b"")
        self._pointers = sorted(place for (place,) in _RELOCATION.iter_unpack(data.get(".rela.dyn", b"")))
        self._file_shifts = {
            number: section["sh_offset"] - section["sh_addr"]
            for number, section in enumerate(sections)
            if section["sh_type"] == "SHT_PROGBITS"
        }
        self._rows = sorted(
            (start, size, name, kind & 15, section)
            for name, kind, section, start, size in _SYMBOL.iter_unpack(data.get(".symtab", b""))
            if size and kind & 15 in (_OBJECT, _FUNCTION)
        )

    def __bool__(self) -> bool:
        return bool(self._rows)

    @property
    def function_starts(self) -> list[int]:
        return sorted({start for start, _, _, kind, _ in self._rows if kind == _FUNCTION})

    def at(self, place: int) -> Symbol | None:
        after = bisect.bisect_right(self._rows, place, key=lambda row: row[0])
        if after == 0:
            return None
        start, size, _, kind, section = self._rows[after - 1]
        if place >= start + size:
            return None
        aliases = self._rows[bisect.bisect_left(self._rows, start, key=lambda row: row[0]) : after]
        name = min(self._name(row[2]) for row in aliases)
        return Symbol(name, place - start, self._contents(start, size, section) if kind == _OBJECT else b"")

    def find_data(self, place: int, longest_unnamed: int) -> range | None:
        """The variable at `place` or, if it has no name, what lies between there and the next. None in code."""
        if any(place in section for section in self._code):
            return None
        after = bisect.bisect_right(self._rows, place, key=lambda row: row[0])
        start, size = self._rows[after - 1][:2] if after else (0, 0)
        if place < start + size:
            return range(start, start + size)
        return range(place, min([place + longest_unnamed, *(row[0] for row in self._rows[after : after + 1])]))

    def read_constant(self, places: range) -> bytes:
        """As much of it as the file has."""
        for start, size, offset in self._loads:
            if start <= places.start < start + size:
                with self._library.open("rb") as stream:
                    stream.seek(places.start - start + offset)
                    return stream.read(min(places.stop, start + size) - places.start)
        return b""

    def _name(self, start: int) -> str:
        """Without a suffix such as `.constprop.0`, which is the compiler's choice."""
        return self._names[start : self._names.index(0, start)].decode(errors="replace").partition(".")[0]

    def _contents(self, start: int, size: int, section: int) -> bytes:
        has_pointers = bisect.bisect_left(self._pointers, start) != bisect.bisect_left(self._pointers, start + size)
        if has_pointers or section not in self._file_shifts:
            return b""
        with self._library.open("rb") as stream:
            stream.seek(start + self._file_shifts[section])
            return stream.read(size)
