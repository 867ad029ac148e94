"""Decodes RV64GC, bit manipulation, Zcb, Zicond, Zfa, Zfh, scalar crypto, V and vector crypto.

    instruction = decode(0x02430157)      # None for an encoding that the tables do not have
    str(instruction)                      # vadd.vv v2,v4,v6
    instruction.reads(Vtype(0xD1))        # v4 to v7, vl and vtype

The GDB scripts carry a copy of this package, so it uses only Python 3.9's standard library and relative imports.
Edit it in harness/rvjdk/riscv/decoder, then run `make gdb-scripts`.
"""

from .forms import Addressing, Control, Form
from .instruction import Access, Instruction, UnknownVtype
from .lookup import all_forms, decode, funct3, length
from .operands import Extent, Immediate, Layout, Operand, RegisterOperand
from .registers import SP, V0, VL, VTYPE, ZERO, File, Register
from .vtype import Vtype

__all__ = [
    "SP",
    "V0",
    "VL",
    "VTYPE",
    "ZERO",
    "Access",
    "Addressing",
    "Control",
    "Extent",
    "File",
    "Form",
    "Immediate",
    "Instruction",
    "Layout",
    "Operand",
    "Register",
    "RegisterOperand",
    "UnknownVtype",
    "Vtype",
    "all_forms",
    "decode",
    "funct3",
    "length",
]
