"""Vector instructions that differ in general, and do the same under the vl and vtype that hold where they stand."""

import re

from rvjdk.riscv.analysis.invariants import Facts
from rvjdk.riscv.decoder import Instruction
from rvjdk.riscv.decoder.fields import FIELDS

_SHIFTS = ("vsll.vi", "vsrl.vi", "vsra.vi")
_AES_ROUNDS = ("vaesem.vs", "vaesef.vs", "vaesdm.vs", "vaesdf.vs")


def reason(old: Instruction, new: Instruction, facts: Facts, vlen: int) -> str:
    """Why `new` does what `old` does; empty if that is not known."""
    if facts.vtype is None or not _agree(old, new, "vd") or old.is_masked or new.is_masked:
        return ""
    if old.mnemonic == new.mnemonic and old.mnemonic in _SHIFTS and _agree(old, new, "vs2"):
        difference = FIELDS["vs1"].value(old.word) - FIELDS["vs1"].value(new.word)
        return "" if difference % facts.vtype.sew else "a shift counts modulo the width of an element"
    if old.mnemonic in _AES_ROUNDS and new.mnemonic == old.mnemonic.replace(".vs", ".vv") and _agree(old, new, "vs2"):
        is_one_group = facts.vl == old.form.group_elements and facts.vtype.lmul == 1
        return "there is only one block, so each block gets the first key" if is_one_group else ""
    by_length, whole = re.fullmatch(r"vle(\d+)\.v", old.mnemonic), re.fullmatch(r"vl1r(?:e(\d+))?\.v", new.mnemonic)
    if by_length and whole and _agree(old, new, "rs1") and facts.vl:
        # Wider elements would need more alignment.
        is_same = facts.vl * int(by_length[1]) == vlen and int(whole[1] or 8) <= int(by_length[1])
        return "vl covers exactly one register" if is_same else ""
    return ""


def _agree(old: Instruction, new: Instruction, field: str) -> bool:
    return FIELDS[field].value(old.word) == FIELDS[field].value(new.word)
