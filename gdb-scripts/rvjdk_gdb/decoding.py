"""Decodes vector, vector crypto and bit manipulation instructions. This module does not need GDB.

GDB decodes only the extensions that the main program was built for, and `java` is built for rv64gc.
Vector floating point, which no crypto stub uses, is left out.
"""

from __future__ import annotations

from rvjdk_gdb.tracefile import INTEGER_REGISTERS
from rvjdk_gdb.vtype import Vtype

_X = ["zero", *INTEGER_REGISTERS]


def _table(text: str) -> dict[int, str]:
    """Names that follow a hex number and a colon take the numbers from there on. A dash skips one."""
    table, number = {}, 0
    for word in text.split():
        if word.endswith(":"):
            number = int(word[:-1], 16)
            continue
        table[number], number = word, number + 1
    return {number: name for number, name in table.items() if name != "-"}


# By funct6. After the slash are the kinds of second operand: vector, integer register, immediate, unsigned one.
_INTEGER = _table("""
    vadd/vxi vandn/vx vsub/vx vrsub/xi vminu/vx vmin/vx vmaxu/vx vmax/vx - vand/vxi vor/vxi vxor/vxi vrgather/vxu -
    vslideup/xu vslidedown/xu vadc/vxi vmadc/vxi vsbc/vx vmsbc/vx vror/vx vrol/vx - vmerge/vxi
    vmseq/vxi vmsne/vxi vmsltu/vx vmslt/vx vmsleu/vxi vmsle/vxi vmsgtu/xi vmsgt/xi
    vsaddu/vxi vsadd/vxi vssubu/vx vssub/vx - vsll/vxu - vsmul/vx vsrl/vxu vsra/vxu vssrl/vxu vssra/vxu
    vnsrl.w/vxu vnsra.w/vxu vnclipu.w/vxu vnclip.w/vxu vwredsumu.vs vwredsum.vs 35: vwsll/vxu""")
_MULTIPLY = _table("""
    vredsum.vs vredand.vs vredor.vs vredxor.vs vredminu.vs vredmin.vs vredmaxu.vs vredmax.vs
    vaaddu/vx vaadd/vx vasubu/vx vasub/vx vclmul/vx vclmulh/vx vslide1up/x vslide1down/x
    17: vcompress.vm vmandn.mm vmand.mm vmor.mm vmxor.mm vmorn.mm vmnand.mm vmnor.mm vmxnor.mm
    vdivu/vx vdiv/vx vremu/vx vrem/vx vmulhu/vx vmul/vx vmulhsu/vx vmulh/vx - vmadd/vx - vnmsub/vx - vmacc/vx -
    vnmsac/vx vwaddu/vx vwadd/vx vwsubu/vx vwsub/vx vwaddu.w/vx vwadd.w/vx vwsubu.w/vx vwsub.w/vx
    vwmulu/vx - vwmulsu/vx vwmul/vx vwmaccu/vx vwmacc/vx vwmaccus/x vwmaccsu/vx""")
# By funct6, then by the field that would name a second source.
_UNARY = {
    0x10: _table("vmv.x.s 10: vcpop.m vfirst.m"),
    0x12: _table(
        "2: vzext.vf8 vsext.vf8 vzext.vf4 vsext.vf4 vzext.vf2 vsext.vf2 "
        "vbrev8.v vrev8.v vbrev.v - vclz.v vctz.v vcpop.v"
    ),
    0x14: _table("1: vmsbf.m vmsof.m vmsif.m 10: viota.m vid.v"),
}
_CRYPTO = _table("20: vsm3me.vv vsm4k.vi vaeskf1.vi 2a: vaeskf2.vi vsm3c.vi vghsh.vv vsha2ms.vv vsha2ch.vv vsha2cl.vv")
_CRYPTO_UNARY = {
    0x28: _table("vaesdm.vv vaesdf.vv vaesem.vv vaesef.vv 10: vsm4r.vv vgmul.vv"),
    0x29: _table("vaesdm.vs vaesdf.vs vaesem.vs vaesef.vs 7: vaesz.vs 10: vsm4r.vs"),
}
# By opcode, then by funct7 and funct3 as three hex digits.
_REGISTER_PAIR = {
    0x33: _table("""044: pack 047: packh 051: clmul clmulr clmulh min minu max maxu 075: czero.eqz - czero.nez
        102: sh1add - sh2add - sh3add 141: bset 204: xnor - orn andn 241: bclr 245: bext
        301: rol 305: ror 341: binv"""),
    0x3B: _table("040: add.uw 044: packw 102: sh1add.uw - sh2add.uw - sh3add.uw 301: rolw 305: rorw"),
}
_SHIFT = {
    0x13: _table("141: bseti 241: bclri 245: bexti 305: rori 341: binvi"),
    0x1B: _table("041: slli.uw 305: roriw"),
}
# By opcode and funct3, then by the whole immediate.
_ONE_REGISTER = {
    (0x13, 1): _table("600: clz ctz cpop - sext.b sext.h"),
    (0x13, 5): _table("287: orc.b 687: brev8 6b8: rev8"),
    (0x1B, 1): _table("600: clzw ctzw cpopw"),
    (0x3B, 4): _table("080: zext.h"),
}


def decode(word: int) -> str | None:
    """The instruction as `name operands`, or None if it is none of these."""
    fields = _Fields(word)
    kinds = {0x57: fields.arithmetic, 0x77: fields.crypto, 0x07: fields.memory, 0x27: fields.memory}
    found = kinds.get(word & 0x7F, fields.scalar)()
    return f"{found[0]} {','.join(map(str, found[1:]))}" if found else None


class _Fields:
    """Each method gives a name and its operands, or an empty list."""

    def __init__(self, word: int) -> None:
        self.word, self.opcode, self.funct3, self.funct6 = word, word & 0x7F, word >> 12 & 7, word >> 26
        self.rd, self.rs1, self.rs2 = word >> 7 & 31, word >> 15 & 31, word >> 20 & 31
        self.vd, self.vs1, self.vs2 = (f"v{number}" for number in (self.rd, self.rs1, self.rs2))
        self.mask = [] if word >> 25 & 1 else ["v0.t"]

    def scalar(self) -> list[object]:
        key, start = self.word >> 25 << 4 | self.funct3, [_X[self.rd], _X[self.rs1]]
        if name := _ONE_REGISTER.get((self.opcode, self.funct3), {}).get(self.word >> 20):
            return [name, *start]
        if name := _REGISTER_PAIR.get(self.opcode, {}).get(key):
            return [name, *start, _X[self.rs2]]
        name = _SHIFT.get(self.opcode, {}).get(key & ~0x10)
        return [name, *start, hex(self.word >> 20 & 63)] if name and (name, key & 0x10) != ("roriw", 0x10) else []

    def crypto(self) -> list[object]:
        if self.funct3 != 2 or self.mask:
            return []
        if name := _CRYPTO_UNARY.get(self.funct6, {}).get(self.rs1):
            return [name, self.vd, self.vs2]
        name = _CRYPTO.get(self.funct6)
        return [name, self.vd, self.vs2, self.rs1 if name.endswith("i") else self.vs1] if name else []

    def memory(self) -> list[object]:
        if self.funct3 not in (0, 5, 6, 7) or self.word >> 28 & 1:
            return []
        start, bits = "vl" if self.opcode == 0x07 else "vs", 8 << (self.funct3 & 3)
        count, mode, place = (self.word >> 29) + 1, self.funct6 & 3, [self.vd, f"({_X[self.rs1]})"]
        segments = f"seg{count}" * (count > 1)
        if mode == 2:
            return [f"{start}s{segments}e{bits}.v", *place, _X[self.rs2], *self.mask]
        if mode:
            return [f"{start}{'ux' if mode == 1 else 'ox'}{segments}ei{bits}.v", *place, self.vs2, *self.mask]
        if self.rs2 == 8 and count in (1, 2, 4, 8) and not self.mask and (start == "vl" or bits == 8):
            return [f"vl{count}re{bits}.v" if start == "vl" else f"vs{count}r.v", *place]
        if self.rs2 == 11 and (count, bits, self.mask) == (1, 8, []):
            return [f"{start}m.v", *place]
        if self.rs2 == 0 or (self.rs2, start) == (16, "vl"):
            return [f"{start}{segments}e{bits}{'ff' * bool(self.rs2)}.v", *place, *self.mask]
        return []

    def arithmetic(self) -> list[object]:
        if self.funct3 == 7:
            return self._settings()
        if self.funct3 in (1, 5):
            return []
        entry = (_MULTIPLY if self.funct3 in (2, 6) else _INTEGER).get(self.funct6, "")
        kind = "v" if self.funct3 in (0, 2) else "i" if self.funct3 == 3 else "x"
        name, _, kinds = entry.partition("/")
        if special := self._special():
            return special
        if entry and not kinds:
            is_allowed = kind == "v" and not (self.mask and name.endswith("m"))
            return [name, self.vd, self.vs2, self.vs1, *self.mask] if is_allowed else []
        if kind not in kinds.replace("u", "i"):
            return []
        second = {"v": self.vs1, "x": _X[self.rs1], "i": self.rs1 if "u" in kinds else (self.rs1 ^ 16) - 16}[kind]
        full = name + kind if "." in name else f"{name}.v{kind}"
        if name in ("vadc", "vmadc", "vsbc", "vmsbc", "vmerge") and self.mask:
            return [f"{full}m", self.vd, self.vs2, second, "v0"]
        if name in ("vadc", "vsbc", "vmerge"):
            return [f"vmv.v.{kind}", self.vd, second] if name == "vmerge" and self.rs2 == 0 else []
        adds_to_target = any(part in name for part in ("macc", "madd", "nmsub", "nmsac"))
        return [full, self.vd, *([second, self.vs2] if adds_to_target else [self.vs2, second]), *self.mask]

    def _special(self) -> list[object]:
        place = (self.funct3, self.funct6)
        if place == (0, 0x0E):
            return ["vrgatherei16.vv", self.vd, self.vs2, self.vs1, *self.mask]
        if place in ((3, 0x14), (3, 0x15)):
            return ["vror.vi", self.vd, self.vs2, self.funct6 % 2 * 32 + self.rs1, *self.mask]
        if place == (3, 0x27) and self.rs1 in (0, 1, 3, 7) and not self.mask:
            return [f"vmv{self.rs1 + 1}r.v", self.vd, self.vs2]
        if place == (6, 0x10) and self.rs2 == 0 and not self.mask:
            return ["vmv.s.x", self.vd, _X[self.rs1]]
        name = _UNARY.get(self.funct6, {}).get(self.rs1) if self.funct3 == 2 else None
        if name is None or (name == "vid.v" and self.rs2) or (name == "vmv.x.s" and self.mask):
            return []
        return [name, _X[self.rd] if self.funct6 == 0x10 else self.vd, *[self.vs2] * (name != "vid.v"), *self.mask]

    def _settings(self) -> list[object]:
        if self.word >> 30 == 2:
            return ["vsetvl", _X[self.rd], _X[self.rs1], _X[self.rs2]] if self.word >> 25 == 0x40 else []
        has_count = self.word >> 31
        raw = self.word >> 20 & (0x3FF if has_count else 0x7FF)
        vtype = raw if raw >> 8 or raw & 7 == 4 or raw & 32 else str(Vtype(raw)).replace(" ", "")
        return ["vsetivli" if has_count else "vsetvli", _X[self.rd], self.rs1 if has_count else _X[self.rs1], vtype]
