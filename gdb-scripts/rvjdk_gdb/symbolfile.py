"""Writes an ELF file that holds only names for ranges of code, for `add-symbol-file`."""

from __future__ import annotations

import struct
from collections.abc import Sequence

_RISCV, _EXECUTABLE, _DOUBLE_FLOAT_AND_RVC = 243, 2, 5
_SYMTAB, _STRTAB, _NOBITS = 2, 3, 8
_ALLOCATED_CODE, _GLOBAL_FUNCTION = 6, 0x12
_HEADER, _SECTION, _SYMBOL = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_FIRST_CODE_SECTION = 3


def content(ranges: Sequence[tuple[str, int, int]]) -> bytes:
    """`ranges` are a name, a start and an end. Each gets a section, since other code may lie between them."""
    strings, symbols, code = b"\0.strtab\0.symtab\0", bytes(_SYMBOL.size), b""
    for index, (name, start, end) in enumerate(ranges, _FIRST_CODE_SECTION):
        code += _SECTION.pack(len(strings), _NOBITS, _ALLOCATED_CODE, start, 0, end - start, 0, 0, 2, 0)
        strings += b".text\0"
        symbols += _SYMBOL.pack(len(strings), _GLOBAL_FUNCTION, 0, index, start, end - start)
        strings += name.encode() + b"\0"
    strings += bytes(-len(strings) % 8)
    symbols_at = _HEADER.size + len(strings)
    sections = bytes(_SECTION.size)
    sections += _SECTION.pack(strings.index(b".strtab"), _STRTAB, 0, 0, _HEADER.size, len(strings), 0, 0, 1, 0)
    sections += _SECTION.pack(strings.index(b".symtab"), _SYMTAB, 0, 0, symbols_at, len(symbols), 1, 1, 8, _SYMBOL.size)
    layout = (symbols_at + len(symbols), _DOUBLE_FLOAT_AND_RVC, _HEADER.size, 0, 0, _SECTION.size)
    header = _HEADER.pack(b"\x7fELF\2\1\1", _EXECUTABLE, _RISCV, 1, 0, 0, *layout, _FIRST_CODE_SECTION + len(ranges), 1)
    return header + strings + symbols + sections + code
