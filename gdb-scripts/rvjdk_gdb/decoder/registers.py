"""Registers and their names."""

from __future__ import annotations

import enum
from typing import NamedTuple


class File(enum.IntEnum):
    X = 0
    F = 1
    V = 2
    CSR = 3


def _numbered(prefix: str, first: int, last: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, last + 1)]


_X = ["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]
_X += _numbered("a", 0, 7) + _numbered("s", 2, 11) + _numbered("t", 3, 6)
_F = [*_numbered("ft", 0, 7), "fs0", "fs1", *_numbered("fa", 0, 7), *_numbered("fs", 2, 11), *_numbered("ft", 8, 11)]
_CSRS = {0x001: "fflags", 0x002: "frm", 0x003: "fcsr", 0x008: "vstart", 0x009: "vxsat", 0x00A: "vxrm", 0x00F: "vcsr"}
_CSRS |= {0xC00: "cycle", 0xC01: "time", 0xC02: "instret", 0xC20: "vl", 0xC21: "vtype", 0xC22: "vlenb"}
NAMES = {
    File.X: dict(enumerate(_X)),
    File.F: dict(enumerate(_F)),
    File.V: dict(enumerate(_numbered("v", 0, 31))),
    File.CSR: _CSRS,
}


class Register(NamedTuple):
    file: File
    number: int

    def __str__(self) -> str:
        return NAMES[self.file].get(self.number, hex(self.number))


ZERO, RA, SP = Register(File.X, 0), Register(File.X, 1), Register(File.X, 2)
V0 = Register(File.V, 0)
VL, VTYPE = Register(File.CSR, 0xC20), Register(File.CSR, 0xC21)
