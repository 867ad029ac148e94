"""Judges from a line's text alone whether it can have emitted an instruction."""

import functools
import re

from rvjdk.riscv import isa
from rvjdk.riscv.decoder import decode

CONSTANT = {"lui", "addi", "addiw", "slli", "add"}
# What MacroAssembler may emit for a call, besides the instruction of the same name.
EXPANSIONS = {
    "enter": {"addi", "sd"},
    "leave": {"addi", "ld"},
    "ret": {"jalr"},
    "jr": {"jalr"},
    "j": {"jal"},
    "call": {"auipc", "jalr"},
    "nop": {"addi"},
    "mv": CONSTANT,
    "li": CONSTANT,
    "la": {"auipc", *CONSTANT},
    "add": CONSTANT,
    "sub": CONSTANT,
    "subi": {"addi"},
    "addw": {"addiw", *CONSTANT},
    "subw": {"addiw", *CONSTANT},
    "subiw": {"addiw"},
    "andi": {"and", *CONSTANT},
    "andr": {"and"},
    "orr": {"or"},
    "xorr": {"xor"},
    "andrw": {"and", "addiw"},
    "orrw": {"or", "addiw"},
    "xorrw": {"xor", "addiw"},
    "notr": {"xori"},
    "neg": {"sub"},
    "negw": {"subw"},
    "seqz": {"sltiu"},
    "snez": {"sltu"},
    "sltz": {"slt"},
    "sgtz": {"slt"},
    "slli": {"addi"},
    "srli": {"addi"},
    "srai": {"addi"},
    "sext": {"addiw", "slli", "srai", "sext.b", "sext.h"},
    "sext_w": {"addiw"},
    "zext": {"andi", "slli", "srli", "add.uw", "zext.h", "packw"},
    "andn": {"xori", "and"},
    "orn": {"xori", "or"},
    "ror": {"rori", "srli", "slli", "or"},
    "rolw": {"roriw", "srliw", "slliw", "or"},
    "csrr": {"csrrs"},
    "beqz": {"beq"},
    "bnez": {"bne"},
    "bltz": {"blt"},
    "bgtz": {"blt"},
    "bgt": {"blt"},
    "bgtu": {"bltu"},
    "bgez": {"bge"},
    "blez": {"bge"},
    "ble": {"bge"},
    "bleu": {"bgeu"},
    "bge": {"blt", "jal"},
    "illegal_instruction": {"csrrw"},
    "emit_int32": {"vluxei16.v"},
    **{f"v{verb}e{bits}_v": {f"v{verb}seg2e{bits}.v"} for verb in "ls" for bits in (16, 32)},
    "vrole32_vi": {"vsrl.vi", "vsll.vi", "vor.vv"},
    "vnot_v": {"vxor.vi"},
    "vneg_v": {"vrsub.vx"},
    "vncvt_x_x_w": {"vnsrl.wx"},
}
COMPRESSED = {
    **dict.fromkeys(("li", "nop", "addi16sp", "addi4spn"), ("addi",)),
    **dict.fromkeys(("jr", "jalr"), ("jalr",)),
    **{f"{name}sp": (name,) for name in ("ld", "sd", "lw", "sw", "fld", "fsd")},
    **{"mv": ("addi", "add"), "j": ("jal",), "beqz": ("beq",), "bnez": ("bne",), "not": ("xori",)},
    **{"zext.b": ("andi",), "zext.w": ("add.uw",)},
}


def can_emit(statement, code, offset):
    mnemonic = decode(isa.encoding_at(code, offset)).mnemonic.removeprefix("c.")
    mnemonics = {mnemonic, *COMPRESSED.get(mnemonic, ())}
    called = re.findall(r"(\w+) *\(", statement)
    return any(name == one.replace(".", "_") or one in EXPANSIONS.get(name, ()) for name in called for one in mnemonics)


def text_at(file, number):
    return _lines_of(file)[number - 1].partition("//")[0]


@functools.cache
def _lines_of(file):
    return file.read_text().split("\n")
