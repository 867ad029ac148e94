"""A row of the tables: what all encodings of one mnemonic share.

A row's `syntax` lists its operands as an assembler takes them, by their names in fields.py. Those after a semicolon
are implied. Every bit outside these fields must be as in `match`. An operand may be marked:

    +vd       a destination that is also read
    rd!       zero is reserved
    vd:wide   a vector operand's layout, from `_LAYOUTS`; `e16` is a fixed EEW, and `x3` a count
"""

from __future__ import annotations

import enum
import functools
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from .fields import FIELDS, Field
from .operands import Extent, Layout
from .registers import File

OPERAND = re.compile(r"(\+?)(\w+)(!?)((?::\w+)*)")
_LAYOUTS = {
    "wide": Layout(scale=Fraction(2)),
    "half": Layout(scale=Fraction(1, 2)),
    "quarter": Layout(scale=Fraction(1, 4)),
    "eighth": Layout(scale=Fraction(1, 8)),
    "any": Layout(Extent.ANY),
    "mask": Layout(Extent.MASK),
    "first": Layout(Extent.FIRST),
    "wide_first": Layout(Extent.FIRST, Fraction(2)),
    "first_group": Layout(Extent.FIRST_GROUP),
    "whole": Layout(Extent.WHOLE),
}


class Control(enum.Enum):
    NEXT = enum.auto()
    BRANCH = enum.auto()
    JUMP = enum.auto()
    CALL = enum.auto()
    RETURN = enum.auto()
    TRAP = enum.auto()


class Addressing(enum.IntEnum):
    SCALAR = 0
    UNIT_STRIDE = 1
    STRIDED = 2
    INDEXED = 3
    WHOLE_REGISTER = 4
    CACHE_BLOCK = 5


class Memory(NamedTuple):
    loads: bool
    stores: bool
    width: int
    addressing: Addressing = Addressing.SCALAR


class Slot(NamedTuple):
    """An operand of a form."""

    field: Field
    is_read: bool
    is_written: bool
    is_nonzero: bool
    layout: Layout | None


@dataclass(frozen=True)
class Form:
    mnemonic: str
    match: int
    syntax: str
    extensions: tuple[str, ...]
    """A CPU needs any one of these."""
    also_needs: str = ""
    control: Control = Control.NEXT
    memory: Memory | None = None
    is_vector: bool = False
    sews: tuple[int, ...] = (8, 16, 32, 64)
    group_elements: int = 1
    """EGS: vector crypto works on groups of this many elements."""
    float_scale: int = 0
    """The width of a vector instruction's narrowest floating-point operand, in SEWs. 0 if it has none."""
    apart: tuple[str, ...] = ()
    """The roles of the sources that the destination may not overlap at all."""
    needs_vstart_zero: bool = False
    is_fault_only_first: bool = False

    @property
    def slots(self) -> tuple[Slot, ...]:
        return _slots(self.syntax)

    @property
    def mask(self) -> int:
        """The bits that are fixed."""
        return _fixed_bits(self.syntax)


@functools.cache
def _fixed_bits(syntax: str) -> int:
    return 0xFFFFFFFF - sum(FIELDS[name].mask for _, name, _, _ in OPERAND.findall(syntax))


@functools.cache
def _slots(syntax: str) -> tuple[Slot, ...]:
    slots = []
    for also_read, name, nonzero, marks in OPERAND.findall(syntax):
        field = FIELDS[name]
        is_written = field.role in ("rd", "vd")
        layout = _layout(field, marks.split(":")[1:]) if field.file is File.V else None
        slots.append(Slot(field, bool(also_read) or not is_written, is_written, bool(nonzero), layout))
    return tuple(slots)


def _layout(field: Field, marks: list[str]) -> Layout:
    layout = Layout(Extent.MASK) if field.role in ("vm", "v0") else Layout()
    for mark in marks:
        if mark in _LAYOUTS:
            layout = _LAYOUTS[mark]
        elif mark.startswith("e"):
            layout = replace(layout, fixed_eew=int(mark[1:]))
        else:
            layout = replace(layout, count=int(mark.removeprefix("x")))
    return layout


def numbered(text: str) -> list[tuple[str, int]]:
    """The pairs in a text such as `add=33 sub=40000033`, whose numbers are in hex."""
    return [(name, int(number, 16)) for name, number in (pair.split("=") for pair in text.split())]
