"""The operands of a decoded instruction."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from fractions import Fraction

from .registers import File, Register
from .vtype import Vtype


class Extent(enum.Enum):
    """Which part of a vector register group an operand is."""

    BODY = "the active elements below vl"
    ANY = "any element below VLMAX, whatever vl is"
    MASK = "one bit for each element below vl"
    FIRST = "element 0 of one register"
    FIRST_GROUP = "the first element group of one register"
    WHOLE = "whole registers, whatever vl and vtype are"


@dataclass(frozen=True)
class Layout:
    """How a vector operand lies in its registers."""

    extent: Extent = Extent.BODY
    scale: Fraction = Fraction(1)
    """EEW / SEW, unless the instruction has a `fixed_eew`."""
    fixed_eew: int = 0
    count: int = 1
    """The fields of a segment, each in a group of its own, or the number of whole registers."""

    def eew(self, vtype: Vtype) -> int:
        """The width of an element, in bits."""
        if self.extent is Extent.MASK:
            return 1
        return self.fixed_eew or int(vtype.sew * self.scale)

    def emul(self, vtype: Vtype) -> Fraction:
        if self.extent is Extent.WHOLE:
            return Fraction(self.count)
        if self.extent in (Extent.BODY, Extent.ANY):
            return vtype.lmul * self.eew(vtype) / vtype.sew
        return Fraction(1)

    def group_size(self, vtype: Vtype) -> int:
        return max(int(self.emul(vtype)), 1)

    def size(self, vtype: Vtype) -> int:
        """In registers, with all the fields of a segment."""
        if self.extent is Extent.WHOLE:
            return self.count
        return self.count * self.group_size(vtype)


@dataclass(frozen=True)
class Operand:
    role: str
    """For a register, the specification's name: rd, rs1, vs2, vm and so on. For an immediate: imm, offset (from a
    base register), target (from the instruction), vtype, rm, pred or succ."""


@dataclass(frozen=True)
class RegisterOperand(Operand):
    register: Register
    is_read: bool
    """For a destination: whether the result is computed from its old value."""
    is_written: bool
    layout: Layout | None = None
    """Vector operands have one."""

    def registers(self, vtype: Vtype) -> list[Register]:
        """A group of an illegal instruction is cut off at v31."""
        if self.layout is None:
            return [self.register]
        end = min(self.register.number + self.layout.size(vtype), 32)
        return [Register(File.V, number) for number in range(self.register.number, end)]


@dataclass(frozen=True)
class Immediate(Operand):
    value: int
    """Sign-extended and scaled, as the instruction uses it."""
