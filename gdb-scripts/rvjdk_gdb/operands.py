"""Which registers, and which of their bytes, an instruction reads and writes. This module does not need GDB."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rvjdk_gdb.tracefile import INTEGER_REGISTERS
from rvjdk_gdb.vtype import Vtype

_STORE = re.compile(r"(c\.)?f?s[bhwd]$|vs(e|se|[uo]xei|s?seg|[uo]xseg|\dr|m\.)\d*")
_BRANCH = re.compile(r"b(eq|ne|lt|ge|gt|le)[uz]?$|jr$|ret$")
_MASK_RESULT = re.compile(r"vm(f?(s?(eq|ne|lt|le|gt|ge))|adc|sbc|s[bio]f)|vlm\.|vm\w+\.mm?$")
_READS_TARGET = re.compile(r"vaes|vgh|vgmul|vsha2|vsm|v\w*(macc|madd|msac|msub)|vslideup")
_READS_ANYWHERE = re.compile(r"vrgather|vslide1?down|vcompress")


@dataclass(frozen=True)
class Part:
    """A register and, for a vector, the bytes of its group that count. The rest of `span` is tail or masked off."""

    register: str
    positions: frozenset[int] = frozenset()
    span: int = 0
    last_bits: int = 0xFF

    @property
    def is_vector(self) -> bool:
        return self.register[1:].isdigit() and self.register[0] == "v"


@dataclass(frozen=True)
class Operands:
    reads: list[Part]
    writes: list[Part]
    is_store: bool = False
    is_branch: bool = False


def of(instruction: str, state: dict[str, str]) -> Operands:
    """`state` has the registers before the instruction."""
    name, _, rest = instruction.partition(" ")
    words = re.findall(r"\b[a-z]\w*(?:\.t)?", rest)
    registers = [word for word in words if word in (*INTEGER_REGISTERS, "zero") or re.fullmatch(r"v\d+", word)]
    is_store, is_branch = bool(_STORE.match(name)), bool(_BRANCH.match(name))
    has_target = bool(registers) and words[0] == registers[0] and not (is_store or is_branch)
    parts = [Part(register) for register in registers]
    implicit = []
    if name.startswith("vset"):
        return Operands(_real(parts[1:]), _real([parts[0], Part("vl"), Part("vtype")]))
    if name.startswith("v") and "v0" in state:
        shape = _Shape(name, state, masked="v0.t" in words)
        parts = [shape.part(part.register, place) if part.is_vector else part for place, part in enumerate(parts)]
        parts[:1] = parts[:1] + shape.other_fields(parts[0])
        implicit = [Part("vl"), *([shape.mask("v0")] if "v0.t" in words else [])]
        implicit += parts[:1] if _READS_TARGET.match(name) else []
        targets = shape.fields if has_target else 0
    else:
        parts, targets = [Part("zero") if part.is_vector else part for part in parts], int(has_target)
    return Operands(_real(parts[targets:] + implicit), _real(parts[:targets]), is_store, is_branch)


def _real(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.register != "zero"]


class _Shape:
    """The extent of a vector instruction's operands."""

    def __init__(self, name: str, state: dict[str, str], masked: bool) -> None:
        self._name, self._vl, self._vtype = name, int(state["vl"], 16), Vtype(int(state["vtype"], 16))
        self._vlenb = len(state["v0"]) // 2
        mask = int.from_bytes(bytes.fromhex(state["v0"]), "little")
        self._active = [index for index in range(self._vl) if not masked or mask >> index & 1]
        self.fields = int(found[1]) if (found := re.search(r"seg(\d)", name)) else 1

    def part(self, register: str, place: int) -> Part:
        name, width = self._name, self._width(place)
        if whole := re.match(r"v(?:mv|l|s)(\d)r", name):
            return self._bytes(register, int(whole[1]) * self._vlenb)
        reads_mask = re.search(r"\.mm?$", name) or (register == "v0" and place == 3) or name.startswith("vsm.")
        if (_MASK_RESULT.match(name) if place == 0 and name != "vsm.v" else reads_mask) or (name, place) == (
            "vcompress.vm",
            2,
        ):
            return self.mask(register)
        if (name, place) in (("vmv.s.x", 0), ("vmv.x.s", 1)) or ("red" in name and place != 1):
            return Part(register, frozenset(range(width)), self._vlenb)
        if name.endswith(".vs") and "red" not in name and place == 1:
            return self._bytes(register, 16)
        span = max(int(self._vtype.multiplier * width / self._vtype.width), 1) * self._vlenb
        if _READS_ANYWHERE.match(name) and place == 1:
            return self._bytes(register, span)
        return Part(register, frozenset(index * width + at for index in self._active for at in range(width)), span)

    def other_fields(self, first: Part) -> list[Part]:
        step = first.span // self._vlenb
        return [
            Part(f"v{int(first.register[1:]) + n * step}", first.positions, first.span) for n in range(1, self.fields)
        ]

    def mask(self, register: str) -> Part:
        return Part(register, frozenset(range(-(-self._vl // 8))), self._vlenb, 0xFF >> -self._vl % 8)

    def _bytes(self, register: str, count: int) -> Part:
        return Part(register, frozenset(range(count)), count)

    def _width(self, place: int) -> int:
        name, usual = self._name, self._vtype.width
        if (given := re.search(r"e(i?)(\d+)(ff)?\.v", name)) and bool(given[1]) == (place == 2):
            return int(given[2]) // 8
        if (fraction := re.search(r"ext\.vf(\d)", name)) and place == 1:
            return usual // int(fraction[1])
        is_wide = re.match(r"vf?w", name) if place == 0 else place == 1 and re.search(r"\.w", name)
        return usual * 2 if is_wide else usual
