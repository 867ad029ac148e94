"""Writes an ELF file that holds no code, only names and debug information for ranges of it, for `add-symbol-file`."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence

_RISCV, _EXECUTABLE, _DOUBLE_FLOAT_AND_RVC = 243, 2, 5
_PROGBITS, _SYMTAB, _STRTAB, _NOBITS = 1, 2, 3, 8
_ALLOCATED_CODE, _GLOBAL_FUNCTION = 6, 0x12
_HEADER, _SECTION, _SYMBOL = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_FIRST_CODE_SECTION = 3


def content(ranges: Sequence[tuple[str, int, int]], debug: Mapping[str, bytes]) -> bytes:
    """`ranges` are a name, a start and an end. Each gets a section, since other code may lie between them."""
    strings, symbols, code = b"\0.strtab\0.symtab\0", bytes(_SYMBOL.size), b""
    for index, (name, start, end) in enumerate(ranges, _FIRST_CODE_SECTION):
        code += _SECTION.pack(len(strings), _NOBITS, _ALLOCATED_CODE, start, 0, end - start, 0, 0, 2, 0)
        strings += b".text\0"
        symbols += _SYMBOL.pack(len(strings), _GLOBAL_FUNCTION, 0, index, start, end - start)
        strings += name.encode() + b"\0"
    data = b""
    for name, own in debug.items():
        code += _SECTION.pack(len(strings), _PROGBITS, 0, 0, _HEADER.size + len(data), len(own), 0, 0, 1, 0)
        strings += name.encode() + b"\0"
        data += own
    strings_at = _HEADER.size + len(data)
    strings += bytes(-(strings_at + len(strings)) % 8)
    symbols_at = strings_at + len(strings)
    sections = bytes(_SECTION.size)
    sections += _SECTION.pack(strings.index(b".strtab"), _STRTAB, 0, 0, strings_at, len(strings), 0, 0, 1, 0)
    sections += _SECTION.pack(strings.index(b".symtab"), _SYMTAB, 0, 0, symbols_at, len(symbols), 1, 1, 8, _SYMBOL.size)
    layout = (symbols_at + len(symbols), _DOUBLE_FLOAT_AND_RVC, _HEADER.size, 0, 0, _SECTION.size)
    count = _FIRST_CODE_SECTION + len(ranges) + len(debug)
    header = _HEADER.pack(b"\x7fELF\2\1\1", _EXECUTABLE, _RISCV, 1, 0, 0, *layout, count, 1)
    return header + data + strings + symbols + sections + code
