"""Random instructions and operands."""

from rvjdk.riscv.analysis.semantics import ONES
from rvjdk.riscv.decoder import File, all_forms, decode

A0, A1, A2 = 10, 11, 12


def number(chooser):
    edge = chooser.choice([0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63]) + chooser.randint(-2, 2)
    return chooser.choice([edge, -edge, chooser.getrandbits(64), chooser.getrandbits(chooser.randint(1, 64))]) & ONES


def instances(chooser, wanted, count, forms=None):
    """Of each wanted form, with rd in a0, rs1 in a1, rs2 in a2, any immediate, and branches over one instruction."""
    for form in forms or all_forms().values():
        for _ in range(0 if form.is_vector else count):
            word = form.match
            for field, *_ in form.slots:
                value = {"rd": A0, "rs1": A1, "rs2": A2}.get(field.role) if field.file is File.X else None
                if field.role in ("target", "offset"):
                    value = (8 if form.match & 3 == 3 else 6) if field.role == "target" else 0
                word |= field.encoded(value if value is not None else chooser.getrandbits(32))
            instruction = decode(word)
            if (
                instruction
                and wanted(instruction)
                and all(r.register.number != 2 for r in instruction.register_operands)
            ):
                yield instruction
