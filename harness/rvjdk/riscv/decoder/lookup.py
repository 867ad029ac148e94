"""Finds an encoding's row in the tables."""

from __future__ import annotations

import functools

from . import scalar_table, vector_table
from .fields import FIELDS
from .forms import Form
from .instruction import Instruction
from .operands import Immediate, Operand, RegisterOperand
from .registers import Register


def length(encoding: int) -> int:
    """In bytes. The first byte is enough."""
    return 4 if encoding & 3 == 3 else 2


def funct3(word: int) -> int:
    """The field that chooses among the instructions of a major opcode, such as a branch's condition."""
    return word >> 12 & 7 if length(word) == 4 else word >> 13


@functools.cache
def all_forms() -> dict[str, Form]:
    """By mnemonic."""
    return {form.mnemonic: form for form in (*scalar_table.forms(), *vector_table.forms())}


def _opcode(word: int) -> int:
    return word & 0x7F if length(word) == 4 else word & 0xE003


@functools.cache
def _index() -> dict[int, list[tuple[int, dict[int, Form]]]]:
    """By opcode, mask and match. A mask with more bits comes first, since it picks a special case out of another."""
    index: dict[int, dict[int, dict[int, Form]]] = {}
    for form in all_forms().values():
        index.setdefault(_opcode(form.match), {}).setdefault(form.mask, {})[form.match] = form
    return {opcode: sorted(masks.items(), key=lambda item: -bin(item[0]).count("1")) for opcode, masks in index.items()}


@functools.lru_cache(maxsize=1 << 16)
def decode(word: int) -> Instruction | None:
    """None if the encoding is reserved, privileged, or of an extension that the tables do not have."""
    for mask, forms in _index().get(_opcode(word), ()):
        if form := forms.get(word & mask):
            return _instruction(word, form)
    return None


def _instruction(word: int, form: Form) -> Instruction | None:
    operands: list[Operand] = []
    for field, is_read, is_written, is_nonzero, layout in form.slots:
        value = field.value(word)
        if value in field.reserved or (is_nonzero and value == 0):
            return None
        if field.role == "vm" and value == 1:
            continue
        if field.role == "csr":
            is_swap = form.mnemonic.startswith("csrrw")
            is_read = not is_swap or FIELDS["rd"].value(word) != 0
            is_written = is_swap or FIELDS["rs1"].value(word) != 0
        if field.file is None:
            operands.append(Immediate(field.role, value))
        else:
            operands.append(RegisterOperand(field.role, Register(field.file, value), is_read, is_written, layout))
    return Instruction(word, form, tuple(operands))
