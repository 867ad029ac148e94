"""The functions and variables of a libjvm.so, by their place in it."""

import bisect
import struct
from dataclasses import dataclass
from pathlib import Path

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
            wanted = (".strtab", ".symtab", ".rela.dyn")
            data = {section.name: section.data() for section in sections if section.name in wanted}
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
