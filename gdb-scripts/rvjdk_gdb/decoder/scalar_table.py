"""The scalar instructions. forms.py explains the notation."""

from __future__ import annotations

from collections.abc import Iterator

from .forms import Addressing, Control, Form, Memory, numbered

_UNARY, _BINARY = "rd,rs1", "rd,rs1,rs2"
_SHIFT, _SHIFT_WORD = "rd,rs1,shamt6", "rd,rs1,shamt5"

# The extensions that have them, their syntax, and their mnemonics with their fixed bits.
_PLAIN = [
    ("i", "rd,imm20", "lui=37 auipc=17"),
    ("i", "rd,rs1,imm12", "addi=13 slti=2013 sltiu=3013 xori=4013 ori=6013 andi=7013 addiw=1b"),
    ("i", _SHIFT, "slli=1013 srli=5013 srai=40005013"),
    ("i", _SHIFT_WORD, "slliw=101b srliw=501b sraiw=4000501b"),
    ("i", _BINARY, "add=33 sub=40000033 sll=1033 slt=2033 sltu=3033 xor=4033 srl=5033 sra=40005033 or=6033 and=7033"),
    ("i", _BINARY, "addw=3b subw=4000003b sllw=103b srlw=503b sraw=4000503b"),
    ("i", "pred,succ", "fence=f"),
    ("i", "", "fence.tso=8330000f ecall=73"),
    ("zifencei", "", "fence.i=100f"),
    ("zicsr", "rd,csr,rs1", "csrrw=1073 csrrs=2073 csrrc=3073"),
    ("zicsr", "rd,csr,uimm5", "csrrwi=5073 csrrsi=6073 csrrci=7073"),
    ("m", _BINARY, "mul=2000033 mulh=2001033 mulhsu=2002033 mulhu=2003033 mulw=200003b"),
    ("m", _BINARY, "div=2004033 divu=2005033 rem=2006033 remu=2007033"),
    ("m", _BINARY, "divw=200403b divuw=200503b remw=200603b remuw=200703b"),
    ("zba", _BINARY, "sh1add=20002033 sh2add=20004033 sh3add=20006033"),
    ("zba", _BINARY, "add.uw=800003b sh1add.uw=2000203b sh2add.uw=2000403b sh3add.uw=2000603b"),
    ("zba", _SHIFT, "slli.uw=800101b"),
    ("zbb", _UNARY, "clz=60001013 ctz=60101013 cpop=60201013 clzw=6000101b ctzw=6010101b cpopw=6020101b"),
    ("zbb", _UNARY, "sext.b=60401013 sext.h=60501013 orc.b=28705013"),
    ("zbb", _BINARY, "min=a004033 minu=a005033 max=a006033 maxu=a007033"),
    ("zbb zbkb", _UNARY, "rev8=6b805013 zext.h=800403b"),
    ("zbb zbkb", _BINARY, "xnor=40004033 orn=40006033 andn=40007033"),
    ("zbb zbkb", _BINARY, "rol=60001033 ror=60005033 rolw=6000103b rorw=6000503b"),
    ("zbb zbkb", _SHIFT, "rori=60005013"),
    ("zbb zbkb", _SHIFT_WORD, "roriw=6000501b"),
    ("zbc zbkc", _BINARY, "clmul=a001033 clmulh=a003033"),
    ("zbc", _BINARY, "clmulr=a002033"),
    ("zbs", _BINARY, "bset=28001033 bclr=48001033 bext=48005033 binv=68001033"),
    ("zbs", _SHIFT, "bseti=28001013 bclri=48001013 bexti=48005013 binvi=68001013"),
    ("zbkb", _UNARY, "brev8=68705013"),
    ("zbkb", _BINARY, "pack=8004033 packh=8007033 packw=800403b"),
    ("zbkx", _BINARY, "xperm4=28002033 xperm8=28004033"),
    ("zicond", _BINARY, "czero.eqz=e005033 czero.nez=e007033"),
    ("zknd", _UNARY, "aes64im=30001013"),
    ("zknd", _BINARY, "aes64ds=3a000033 aes64dsm=3e000033"),
    ("zkne", _BINARY, "aes64es=32000033 aes64esm=36000033"),
    ("zknd zkne", "rd,rs1,rnum", "aes64ks1i=31001013"),
    ("zknd zkne", _BINARY, "aes64ks2=7e000033"),
    ("zknh", _UNARY, "sha256sum0=10001013 sha256sum1=10101013 sha256sig0=10201013 sha256sig1=10301013"),
    ("zknh", _UNARY, "sha512sum0=10401013 sha512sum1=10501013 sha512sig0=10601013 sha512sig1=10701013"),
    ("zksed", "rd,rs1,rs2,bs", "sm4ed=30000033 sm4ks=34000033"),
    ("zksh", _UNARY, "sm3p0=10801013 sm3p1=10901013"),
    ("zawrs", "", "wrs.nto=d00073 wrs.sto=1d00073"),
    ("zicbom", "(rs1)", "cbo.inval=200f cbo.clean=10200f cbo.flush=20200f"),
    ("f", "rd,fs1", "fmv.x.w=e0000053"),
    ("f", "fd,rs1", "fmv.w.x=f0000053"),
    ("d", "rd,fs1", "fmv.x.d=e2000053"),
    ("d", "fd,rs1", "fmv.d.x=f2000053"),
    ("d", "fd,fs1,rm", "fcvt.s.d=40100053"),
    ("d", "fd,fs1,exact", "fcvt.d.s=42000053"),
    ("zfhmin", "rd,fs1", "fmv.x.h=e4000053"),
    ("zfhmin", "fd,rs1", "fmv.h.x=f4000053"),
    ("zfhmin", "fd,fs1,rm", "fcvt.h.s=44000053 fcvt.h.d=44100053"),
    ("zfhmin", "fd,fs1,exact", "fcvt.s.h=40200053 fcvt.d.h=42200053"),
    ("zfa", "rd,fs1,rtz", "fcvtmod.w.d=c2801053"),
    ("c", "c3_rd,sp,c_imm4!", "c.addi4spn=0"),
    ("c", "+rd,c_imm", "c.addi=1"),
    ("c", "+rd!,c_imm", "c.addiw=2001"),
    ("c", "rd,c_imm", "c.li=4001"),
    ("c", "+rd_sp,c_imm16!", "c.addi16sp=6101"),
    ("c", "rd,c_upper!", "c.lui=6001"),
    ("c", "+c3_rd_rs1,c_shamt", "c.srli=8001 c.srai=8401"),
    ("c", "+c3_rd_rs1,c_imm", "c.andi=8801"),
    ("c", "+c3_rd_rs1,c3_rs2", "c.sub=8c01 c.xor=8c21 c.or=8c41 c.and=8c61 c.subw=9c01 c.addw=9c21"),
    ("c", "+rd,c_shamt", "c.slli=2"),
    ("c", "rd,c_rs2!", "c.mv=8002"),
    ("c", "+rd,c_rs2!", "c.add=9002"),
    ("zcb", "+c3_rd_rs1", "c.zext.b=9c61 c.sext.b=9c65 c.zext.h=9c69 c.sext.h=9c6d c.zext.w=9c71 c.not=9c75"),
    ("zcb", "+c3_rd_rs1,c3_rs2", "c.mul=9c41"),
]

# A jump that links is a call, and one to ra a return: see Instruction.control.
_CONTROL = [
    (Control.BRANCH, "i", "rs1,rs2,branch", "beq=63 bne=1063 blt=4063 bge=5063 bltu=6063 bgeu=7063"),
    (Control.BRANCH, "c", "c3_rs1,c_branch", "c.beqz=c001 c.bnez=e001"),
    (Control.JUMP, "i", "rd,jump", "jal=6f"),
    (Control.JUMP, "i", "rd,load(rs1)", "jalr=67"),
    (Control.JUMP, "c", "c_jump", "c.j=a001"),
    (Control.JUMP, "c", "c_rs1!", "c.jr=8002"),
    (Control.JUMP, "c", "c_rs1!;rd_ra", "c.jalr=9002"),
    (Control.TRAP, "i", "", "ebreak=100073 unimp=c0001073"),
    (Control.TRAP, "c", "", "c.ebreak=9002 c.unimp=0"),
]

# These begin with the width in bytes.
_LOADS = [
    (1, "i", "rd,load(rs1)", "lb=3 lbu=4003"),
    (2, "i", "rd,load(rs1)", "lh=1003 lhu=5003"),
    (4, "i", "rd,load(rs1)", "lw=2003 lwu=6003"),
    (8, "i", "rd,load(rs1)", "ld=3003"),
    (2, "zfhmin", "fd,load(rs1)", "flh=1007"),
    (4, "f", "fd,load(rs1)", "flw=2007"),
    (8, "d", "fd,load(rs1)", "fld=3007"),
    (1, "zcb", "c3_rd,c_byte(c3_rs1)", "c.lbu=8000"),
    (2, "zcb", "c3_rd,c_half(c3_rs1)", "c.lhu=8400 c.lh=8440"),
    (4, "c", "c3_rd,c_word(c3_rs1)", "c.lw=4000"),
    (8, "c", "c3_rd,c_double(c3_rs1)", "c.ld=6000"),
    (8, "c", "c3_fd,c_double(c3_rs1)", "c.fld=2000"),
    (4, "c", "rd!,c_lwsp(sp)", "c.lwsp=4002"),
    (8, "c", "rd!,c_ldsp(sp)", "c.ldsp=6002"),
    (8, "c", "fd,c_ldsp(sp)", "c.fldsp=2002"),
]
_STORES = [
    (1, "i", "rs2,store(rs1)", "sb=23"),
    (2, "i", "rs2,store(rs1)", "sh=1023"),
    (4, "i", "rs2,store(rs1)", "sw=2023"),
    (8, "i", "rs2,store(rs1)", "sd=3023"),
    (2, "zfhmin", "fs2,store(rs1)", "fsh=1027"),
    (4, "f", "fs2,store(rs1)", "fsw=2027"),
    (8, "d", "fs2,store(rs1)", "fsd=3027"),
    (1, "zcb", "c3_rs2,c_byte(c3_rs1)", "c.sb=8800"),
    (2, "zcb", "c3_rs2,c_half(c3_rs1)", "c.sh=8c00"),
    (4, "c", "c3_rs2,c_word(c3_rs1)", "c.sw=c000"),
    (8, "c", "c3_rs2,c_double(c3_rs1)", "c.sd=e000"),
    (8, "c", "c3_fs2,c_double(c3_rs1)", "c.fsd=a000"),
    (4, "c", "c_rs2,c_swsp(sp)", "c.swsp=c002"),
    (8, "c", "c_rs2,c_sdsp(sp)", "c.sdsp=e002"),
    (8, "c", "c_fs2,c_sdsp(sp)", "c.fsdsp=a002"),
]

# For each precision, whose letter takes the place of the star. No extension means the precision's own.
_FLOAT = [
    ("", "fd,fs1,fs2,fs3,rm", "fmadd.*=43 fmsub.*=47 fnmsub.*=4b fnmadd.*=4f"),
    ("", "fd,fs1,fs2,rm", "fadd.*=53 fsub.*=8000053 fmul.*=10000053 fdiv.*=18000053"),
    ("", "fd,fs1,rm", "fsqrt.*=58000053"),
    ("", "fd,fs1,fs2", "fsgnj.*=20000053 fsgnjn.*=20001053 fsgnjx.*=20002053 fmin.*=28000053 fmax.*=28001053"),
    ("", "rd,fs1,fs2", "fle.*=a0000053 flt.*=a0001053 feq.*=a0002053"),
    ("", "rd,fs1", "fclass.*=e0001053"),
    ("", "rd,fs1,rm", "fcvt.w.*=c0000053 fcvt.wu.*=c0100053 fcvt.l.*=c0200053 fcvt.lu.*=c0300053"),
    ("", "fd,rs1,rm", "fcvt.*.w=d0000053 fcvt.*.wu=d0100053 fcvt.*.l=d0200053 fcvt.*.lu=d0300053"),
    ("zfa", "fd,constant", "fli.*=f0100053"),
    ("zfa", "fd,fs1,fs2", "fminm.*=28002053 fmaxm.*=28003053"),
    ("zfa", "fd,fs1,rm", "fround.*=40400053 froundnx.*=40500053"),
    ("zfa", "rd,fs1,fs2", "fleq.*=a0004053 fltq.*=a0005053"),
]
_PRECISIONS = (("s", "f"), ("d", "d"), ("h", "zfh"))
_EXACT = ("fcvt.d.w", "fcvt.d.wu")
_SECOND_EXTENSION = {"c.sext.b": "zbb", "c.zext.h": "zbb", "c.sext.h": "zbb", "c.zext.w": "zba"}
# By funct5.
_ATOMIC = "amoadd=0 amoswap=1 amoxor=4 amoor=8 amoand=c amomin=10 amomax=14 amominu=18 amomaxu=1c"


def forms() -> Iterator[Form]:
    for extensions, syntax, names in _PLAIN:
        for name, match in numbered(names):
            yield Form(name, match, syntax, tuple(extensions.split()), also_needs=_SECOND_EXTENSION.get(name, ""))
    for control, extension, syntax, names in _CONTROL:
        for name, match in numbered(names):
            yield Form(name, match, syntax, (extension,), control=control)
    for is_store, rows in ((False, _LOADS), (True, _STORES)):
        for width, extension, syntax, names in rows:
            for name, match in numbered(names):
                yield Form(name, match, syntax, (extension,), memory=Memory(not is_store, is_store, width))
    yield Form("cbo.zero", 0x40200F, "(rs1)", ("zicboz",), memory=Memory(False, True, 1, Addressing.CACHE_BLOCK))
    yield from _float_forms()
    yield from _atomic_forms()


def _float_forms() -> Iterator[Form]:
    for fmt, (letter, own_extension) in enumerate(_PRECISIONS):
        for extension, syntax, names in _FLOAT:
            for name, match in numbered(names.replace("*", letter)):
                own_syntax = syntax.replace("rm", "exact") if name in _EXACT else syntax
                second = own_extension if extension else ""
                yield Form(name, match | fmt << 25, own_syntax, (extension or own_extension,), also_needs=second)


def _atomic_forms() -> Iterator[Form]:
    for size, letter in enumerate("bhwd"):
        width = 1 << size
        extension = "a" if width >= 4 else "zabha"
        both = Memory(True, True, width)
        rows = [(name, funct5, "rd,rs2,(rs1)", extension, both) for name, funct5 in numbered(_ATOMIC)]
        rows.append(("amocas", 5, "+rd,rs2,(rs1)", "zacas", both))
        if width >= 4:
            rows.append(("lr", 2, "rd,(rs1)", "a", Memory(True, False, width)))
            rows.append(("sc", 3, "rd,rs2,(rs1)", "a", Memory(False, True, width)))
        for name, funct5, syntax, first, memory in rows:
            for order, suffix in enumerate(("", ".rl", ".aq", ".aqrl")):
                match = funct5 << 27 | order << 25 | size << 12 | 0x2F
                yield Form(f"{name}.{letter}{suffix}", match, syntax, (first,), also_needs=extension, memory=memory)
