"""A decoded instruction, and what it does to registers, memory and the flow of control."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .fields import FIELDS
from .forms import OPERAND, Addressing, Control, Form
from .operands import Extent, Immediate, Operand, RegisterOperand
from .registers import RA, VL, VTYPE, ZERO, File, Register
from .vtype import Vtype


class UnknownVtype(ValueError):
    """The registers of an instruction depend on vtype, and no legal one was given."""


@dataclass(frozen=True)
class Access:
    """`width` is in bytes, and for an indexed access is that of an index. `second` holds the stride or indices."""

    is_store: bool
    addressing: Addressing
    width: int
    base: int
    second: int = 0
    displacement: int = 0
    masked: bool = False


@dataclass(frozen=True)
class Instruction:
    """Its reads and writes leave out the zero register, and whatever the callee of a call or an `ecall` does.

    Of the CSRs they have vl, vtype and one that is an operand, but not vstart, rounding modes or sticky flags.
    """

    word: int
    form: Form
    operands: tuple[Operand, ...]
    """In the assembler's order, then the implied ones. An unmasked instruction has no vm."""

    @property
    def mnemonic(self) -> str:
        """Never an alias."""
        return self.form.mnemonic

    @property
    def length(self) -> int:
        return 4 if self.word & 3 == 3 else 2

    def __hash__(self) -> int:
        return self.word

    def __str__(self) -> str:
        written = OPERAND.sub(lambda found: self._text(found[2]), self.form.syntax.partition(";")[0])
        return f"{self.mnemonic} {written}".rstrip(", ")

    def _text(self, field_name: str) -> str:
        field = FIELDS[field_name]
        if field.role == "vm":
            return "v0.t" if self.is_masked else ""
        if field.file is None:
            return field.show(field.value(self.word))
        return str(Register(field.file, field.value(self.word)))

    @cached_property
    def register_operands(self) -> tuple[RegisterOperand, ...]:
        return tuple(operand for operand in self.operands if isinstance(operand, RegisterOperand))

    def register(self, role: str) -> Register | None:
        for operand in self.register_operands:
            if operand.role == role:
                return operand.register
        return None

    def immediate(self, role: str = "imm") -> int | None:
        for operand in self.operands:
            if operand.role == role and isinstance(operand, Immediate):
                return operand.value
        return None

    @property
    def is_masked(self) -> bool:
        return self.register("vm") is not None

    @property
    def sets_vtype(self) -> bool:
        return self.mnemonic in ("vsetvli", "vsetivli", "vsetvl")

    @property
    def uses_vtype(self) -> bool:
        """Whether it is illegal while vill is set."""
        is_whole_access = self.access is not None and self.access.addressing is Addressing.WHOLE_REGISTER
        return self.form.is_vector and not self.sets_vtype and not is_whole_access

    def reads(self, vtype: Vtype | None = None) -> frozenset[Register]:
        """The registers that its results depend on. See also `preserves`."""
        found = self._registers((operand for operand in self.register_operands if operand.is_read), vtype)
        keeps_vl = self.sets_vtype and self.register("rd") == self.register("rs1") == ZERO
        if self.uses_vtype or keeps_vl:
            found |= {VTYPE}
            if self.mnemonic not in ("vmv.x.s", "vfmv.f.s") and not self._has_extent(Extent.WHOLE):
                found |= {VL}
        return found

    def writes(self, vtype: Vtype | None = None) -> frozenset[Register]:
        """The registers that it may change."""
        found = self._registers((operand for operand in self.register_operands if operand.is_written), vtype)
        if self.sets_vtype:
            return found | {VL, VTYPE}
        if self.form.is_fault_only_first:
            return found | {VL}
        return found

    def preserves(self, vtype: Vtype) -> frozenset[Register]:
        """Those of its vector destinations whose tail or masked-off elements must keep their values."""
        kept = []
        for operand in self.register_operands:
            if not operand.is_written or operand.layout is None or operand.layout.extent is Extent.WHOLE:
                continue
            keeps_tail = not vtype.is_tail_agnostic and operand.layout.extent is not Extent.MASK
            keeps_inactive = self.is_masked and not vtype.is_mask_agnostic and operand.layout.extent is not Extent.FIRST
            if keeps_tail or keeps_inactive:
                kept.append(operand)
        return self._registers(kept, vtype)

    def _has_extent(self, *extents: Extent) -> bool:
        return any(operand.layout and operand.layout.extent in extents for operand in self.register_operands)

    def _registers(self, operands: Iterable[RegisterOperand], vtype: Vtype | None) -> frozenset[Register]:
        if vtype is None or vtype.is_reserved:
            if self._has_extent(Extent.BODY, Extent.ANY):
                raise UnknownVtype(f"the registers of {self} depend on vtype")
            vtype = Vtype(0)
        return frozenset(register for operand in operands for register in operand.registers(vtype)) - {ZERO}

    @cached_property
    def access(self) -> Access | None:
        """An atomic operation counts as a store; `form.memory` says that it loads too."""
        memory, base = self.form.memory, self.register("rs1")
        if memory is None or base is None:
            return None
        second = FIELDS["rs2"].value(self.word) if self.form.is_vector else 0
        offset = self.immediate("offset") or 0
        return Access(memory.stores, memory.addressing, memory.width, base.number, second, offset, self.is_masked)

    @cached_property
    def control(self) -> Control:
        if self.form.control is Control.JUMP:
            if self.register("rd") not in (None, ZERO):
                return Control.CALL
            if self.register("rs1") == RA and not self.immediate("offset"):
                return Control.RETURN
        # HotSpot's stop() traps in this way.
        if any(operand.is_written and _is_read_only(operand.register) for operand in self.register_operands):
            return Control.TRAP
        return self.form.control

    @cached_property
    def successors(self) -> tuple[int | None, ...]:
        """Where it may go in its own routine or a callee, relative to itself. None is an address in a register."""
        target = self.immediate("target")
        if self.control is Control.NEXT:
            return (self.length,)
        if self.control is Control.JUMP:
            return (target,)
        if self.control in (Control.BRANCH, Control.CALL):
            return (self.length, target)
        return ()


def _is_read_only(register: Register) -> bool:
    return register.file is File.CSR and register.number >= 0xC00
