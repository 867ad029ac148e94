"""From an instruction's text in a trace back to the decoder. This module does not need GDB."""

from __future__ import annotations

import functools
import re

from rvjdk_gdb import decoder
from rvjdk_gdb.decoder import Instruction, Register
from rvjdk_gdb.decoder.registers import NAMES

_REGISTERS = {name: Register(file, number) for file, names in NAMES.items() for number, name in names.items()}
_SIGN_INJECTIONS = {"": "fmv", "n": "fneg", "x": "fabs"}
# What GDB's aliases stand for, with the registers that come before the written ones.
_EXPANSIONS = {
    "addi": "nop li mv",
    "c.addi zero": "c.nop",
    **{f"c.{shift}": f"c.{shift}64" for shift in ("slli", "srli", "srai")},
    "addiw": "sext.w",
    "andi": "zext.b",
    "xori": "not",
    "sub": "neg",
    "subw": "negw",
    "sltu": "seqz snez",
    "slt": "sltz sgtz",
    "beq": "beqz",
    "bne": "bnez",
    "blt": "bltz bgtz bgt",
    "bge": "blez bgez ble",
    "bltu": "bgtu",
    "bgeu": "bleu",
    "jal zero": "j",
    "jalr zero": "jr",
    "jalr zero ra": "ret",
    **{f"fsgnj{sign}.{size}": f"{alias}.{size}" for sign, alias in _SIGN_INJECTIONS.items() for size in "sd"},
    "csrrs": "csrr frcsr frrm frflags rdcycle rdtime rdinstret",
    "csrrw zero": "csrw csrwi",
    "csrrs zero": "csrs csrsi",
    "csrrc zero": "csrc csrci",
}
_ALIASES = {alias: expansion for expansion, aliases in _EXPANSIONS.items() for alias in aliases.split()}


@functools.cache
def with_same_registers(text: str) -> Instruction | None:
    """An instruction that reads and writes the same integer and vector registers. Its immediates mean nothing."""
    name, _, rest = text.partition(" ")
    words = re.findall(r"\b[a-z]\w*", rest.partition("<")[0])
    name, *implied = _ALIASES.get(name, name).split() or [""]
    registers = [_REGISTERS[word] for word in (*implied, *words) if word in _REGISTERS]
    # The link register is left out when it is ra.
    if (name, len(registers)) in (("jal", 0), ("jalr", 1)):
        registers.insert(0, _REGISTERS["ra"])
    form = decoder.all_forms().get(name)
    if form is None:
        return None
    word = form.match
    for slot in form.slots:
        field = slot.field
        if field.role == "vm":
            word |= field.encoded(0 if rest.endswith("v0.t") else 1)
        elif register := next((each for each in registers if each.file is field.file), None):
            registers.remove(register)
            word |= field.encoded(register.number)
        elif slot.is_nonzero:
            word |= field.mask
    return decoder.decode(word)
