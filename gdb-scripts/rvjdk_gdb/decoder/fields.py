"""Where each operand lies in an encoding, and how it is written. The tables use these names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .registers import File
from .vtype import Vtype

Slices = tuple[tuple[int, int, int], ...]
"""Each has a high bit and a low bit in the encoding, and the low bit's position in the value."""


@dataclass(frozen=True)
class Field:
    role: str
    slices: Slices
    file: File | None = None
    """None for an immediate."""
    bias: int = 0
    is_signed: bool = False
    show: Callable[[int], str] = str
    reserved: tuple[int, ...] = ()

    @property
    def mask(self) -> int:
        return sum((2 << high) - (1 << low) for high, low, _ in self.slices)

    def value(self, word: int) -> int:
        value = sum((word & (2 << high) - 1) >> low << position for high, low, position in self.slices)
        if self.is_signed:
            sign = 1 << max(position + high - low for high, low, position in self.slices)
            value = (value ^ sign) - sign
        return value + self.bias

    def encoded(self, value: int) -> int:
        return sum((value - self.bias) >> position << low & (2 << high) - 1 for high, low, position in self.slices)


def _register(role: str, file: File, low: int) -> Field:
    return Field(role, ((low + 4, low, 0),), file)


def _short_register(role: str, file: File, low: int) -> Field:
    return Field(role, ((low + 2, low, 0),), file, bias=8)


def _target(*slices: tuple[int, int, int]) -> Field:
    return Field("target", slices, is_signed=True, show=".{:+d}".format)


def _upper(value: int) -> str:
    return hex(value >> 12 & 0xFFFFF)


def _vtype(value: int) -> str:
    if Vtype(value).is_reserved:
        return str(value)
    return str(Vtype(value)).replace(" ", "")


def _ordering(value: int) -> str:
    return "".join(letter for place, letter in enumerate("iorw") if value & 8 >> place) or "0"


_ROUNDING = {0: "rne", 1: "rtz", 2: "rdn", 3: "rup", 4: "rmm", 7: ""}
_FLI = ["-0x1p+0", "min", "0x1p-16", "0x1p-15", "0x1p-8", "0x1p-7", "0x1p-4", "0x1p-3"]
_FLI += [f"0x1{fraction}p{power:+d}" for power in (-2, -1, 0) for fraction in ("", ".4", ".8", ".c")]
_FLI += ["0x1p+1", "0x1.4p+1", "0x1.8p+1", *(f"0x1p+{power}" for power in (2, 3, 4, 7, 8, 15, 16)), "inf", "nan"]

FIELDS = {
    "rd": _register("rd", File.X, 7),
    "rs1": _register("rs1", File.X, 15),
    "rs2": _register("rs2", File.X, 20),
    "fd": _register("rd", File.F, 7),
    "fs1": _register("rs1", File.F, 15),
    "fs2": _register("rs2", File.F, 20),
    "fs3": _register("rs3", File.F, 27),
    "vd": _register("vd", File.V, 7),
    "vs1": _register("vs1", File.V, 15),
    "vs2": _register("vs2", File.V, 20),
    "vs3": _register("vs3", File.V, 7),
    # The bit is clear in a masked instruction, so its value is also the mask register's number.
    "vm": Field("vm", ((25, 25, 0),), File.V),
    "v0": Field("v0", (), File.V),
    "csr": Field("csr", ((31, 20, 0),), File.CSR),
    "imm12": Field("imm", ((31, 20, 0),), is_signed=True),
    "imm20": Field("imm", ((31, 12, 12),), is_signed=True, show=_upper),
    "simm5": Field("imm", ((19, 15, 0),), is_signed=True),
    "uimm5": Field("imm", ((19, 15, 0),)),
    "uimm6": Field("imm", ((26, 26, 5), (19, 15, 0))),
    "shamt5": Field("imm", ((24, 20, 0),), show=hex),
    "shamt6": Field("imm", ((25, 20, 0),), show=hex),
    "bs": Field("imm", ((31, 30, 0),), show=hex),
    "rnum": Field("imm", ((23, 20, 0),), show=hex, reserved=(11, 12, 13, 14, 15)),
    "constant": Field("imm", ((19, 15, 0),), show=_FLI.__getitem__),
    "load": Field("offset", ((31, 20, 0),), is_signed=True),
    "store": Field("offset", ((31, 25, 5), (11, 7, 0)), is_signed=True),
    "branch": _target((31, 31, 12), (7, 7, 11), (30, 25, 5), (11, 8, 1)),
    "jump": _target((31, 31, 20), (19, 12, 12), (20, 20, 11), (30, 21, 1)),
    "rm": Field("rm", ((14, 12, 0),), show=_ROUNDING.__getitem__, reserved=(5, 6)),
    "rtz": Field("rm", (), bias=1, show=_ROUNDING.__getitem__),
    # A conversion that is always exact has the field, but assemblers leave it at 0 and do not write it.
    "exact": Field("rm", ((14, 12, 0),), show=lambda _: "", reserved=(5, 6)),
    "pred": Field("pred", ((27, 24, 0),), show=_ordering),
    "succ": Field("succ", ((23, 20, 0),), show=_ordering),
    "vtype10": Field("vtype", ((29, 20, 0),), show=_vtype),
    "vtype11": Field("vtype", ((30, 20, 0),), show=_vtype),
    # The rest are for compressed instructions. A name with a 3 is of a three-bit register field.
    "c_rs1": _register("rs1", File.X, 7),
    "c_rs2": _register("rs2", File.X, 2),
    "c_fs2": _register("rs2", File.F, 2),
    "c3_rd": _short_register("rd", File.X, 2),
    "c3_fd": _short_register("rd", File.F, 2),
    "c3_rd_rs1": _short_register("rd", File.X, 7),
    "c3_rs1": _short_register("rs1", File.X, 7),
    "c3_rs2": _short_register("rs2", File.X, 2),
    "c3_fs2": _short_register("rs2", File.F, 2),
    "sp": Field("rs1", (), File.X, bias=2),
    "rd_sp": Field("rd", (), File.X, bias=2),
    "rd_ra": Field("rd", (), File.X, bias=1),
    "c_imm": Field("imm", ((12, 12, 5), (6, 2, 0)), is_signed=True),
    "c_shamt": Field("imm", ((12, 12, 5), (6, 2, 0)), show=hex),
    "c_upper": Field("imm", ((12, 12, 17), (6, 2, 12)), is_signed=True, show=_upper),
    "c_imm4": Field("imm", ((12, 11, 4), (10, 7, 6), (6, 6, 2), (5, 5, 3))),
    "c_imm16": Field("imm", ((12, 12, 9), (6, 6, 4), (5, 5, 6), (4, 3, 7), (2, 2, 5)), is_signed=True),
    "c_byte": Field("offset", ((5, 5, 1), (6, 6, 0))),
    "c_half": Field("offset", ((5, 5, 1),)),
    "c_word": Field("offset", ((12, 10, 3), (6, 6, 2), (5, 5, 6))),
    "c_double": Field("offset", ((12, 10, 3), (6, 5, 6))),
    "c_lwsp": Field("offset", ((12, 12, 5), (6, 4, 2), (3, 2, 6))),
    "c_ldsp": Field("offset", ((12, 12, 5), (6, 5, 3), (4, 2, 6))),
    "c_swsp": Field("offset", ((12, 9, 2), (8, 7, 6))),
    "c_sdsp": Field("offset", ((12, 10, 3), (9, 7, 6))),
    "c_branch": _target((12, 12, 8), (6, 5, 6), (2, 2, 5), (11, 10, 3), (4, 3, 1)),
    "c_jump": _target((12, 12, 11), (8, 8, 10), (10, 9, 8), (6, 6, 7), (7, 7, 6), (2, 2, 5), (11, 11, 4), (5, 3, 1)),
}
