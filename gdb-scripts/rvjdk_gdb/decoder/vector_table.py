"""The vector instructions. forms.py explains the notation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .forms import Addressing, Form, Memory, numbered

_UNMASKED = 1 << 25


class _Kind(NamedTuple):
    """A kind of second source: the letter that it gives the mnemonic, funct3, and its field."""

    letter: str
    funct3: int
    field: str


_KINDS = {
    "ivv": _Kind("v", 0, "vs1"),
    "ivx": _Kind("x", 4, "rs1"),
    "ivi": _Kind("i", 3, "simm5"),
    "ivu": _Kind("i", 3, "uimm5"),
    "mvv": _Kind("v", 2, "vs1"),
    "mvx": _Kind("x", 6, "rs1"),
    "fvv": _Kind("v", 1, "vs1"),
    "fvf": _Kind("f", 5, "fs1"),
}


class _Row(NamedTuple):
    """`names` gives funct6, or for a unary instruction funct6 and the vs1 field as two hex digits each.

    In `syntax` a star is the second source, and in `suffix` its letter. Without vm or v0, bit 25 must be set.
    """

    kinds: str
    suffix: str
    syntax: str
    names: str
    extension: str = "v"
    apart: tuple[str, ...] = ()


_PLAIN, _COMPARE, _ACCUMULATE = "vd,vs2,*,vm", "vd:mask,vs2,*,vm", "+vd,*,vs2,vm"
_WIDEN, _WIDE, _NARROW = "vd:wide,vs2,*,vm", "vd:wide,vs2:wide,*,vm", "vd,vs2:wide,*,vm"
_WIDE_ACCUMULATE = "+vd:wide,*,vs2,vm"
_REDUCE, _WIDE_REDUCE = "vd:first,vs2,vs1:first,vm", "vd:wide_first,vs2,vs1:wide_first,vm"
_MASKS = "vd:mask,vs2:mask,vs1:mask"
_SOURCES = ("vs1", "vs2")

_BINARY = [
    _Row("ivv ivx ivi", ".v*", _PLAIN, "vadd=0 vand=9 vor=a vxor=b vsaddu=20 vsadd=21"),
    _Row("ivv ivx", ".v*", _PLAIN, "vsub=2 vminu=4 vmin=5 vmaxu=6 vmax=7 vssubu=22 vssub=23 vsmul=27"),
    _Row("ivx ivi", ".v*", _PLAIN, "vrsub=3"),
    _Row("ivv ivx ivu", ".v*", _PLAIN, "vsll=25 vsrl=28 vsra=29 vssrl=2a vssra=2b"),
    _Row("ivv ivx ivu", ".w*", _NARROW, "vnsrl=2c vnsra=2d vnclipu=2e vnclip=2f"),
    _Row("ivv ivx ivu", ".v*", "vd,vs2:any,*,vm", "vrgather=c", apart=_SOURCES),
    _Row("ivv", ".vv", "vd,vs2:any,vs1:e16,vm", "vrgatherei16=e", apart=_SOURCES),
    # The elements below the offset keep their values.
    _Row("ivx ivu", ".v*", "+vd,vs2,*,vm", "vslideup=e", apart=_SOURCES),
    _Row("ivx ivu", ".v*", "vd,vs2:any,*,vm", "vslidedown=f"),
    _Row("ivv ivx ivi", ".v*m", "vd,vs2,*,v0", "vadc=10 vmerge=17"),
    _Row("ivv ivx", ".v*m", "vd,vs2,*,v0", "vsbc=12"),
    _Row("ivv ivx ivi", ".v*m", "vd:mask,vs2,*,v0", "vmadc=11"),
    _Row("ivv ivx ivi", ".v*", "vd:mask,vs2,*", "vmadc=11"),
    _Row("ivv ivx", ".v*m", "vd:mask,vs2,*,v0", "vmsbc=13"),
    _Row("ivv ivx", ".v*", "vd:mask,vs2,*", "vmsbc=13"),
    _Row("ivv ivx ivi", ".v.*", "vd,*", "vmv=17"),
    _Row("ivv ivx ivi", ".v*", _COMPARE, "vmseq=18 vmsne=19 vmsleu=1c vmsle=1d"),
    _Row("ivv ivx", ".v*", _COMPARE, "vmsltu=1a vmslt=1b"),
    _Row("ivx ivi", ".v*", _COMPARE, "vmsgtu=1e vmsgt=1f"),
    _Row("ivv", ".vs", _WIDE_REDUCE, "vwredsumu=30 vwredsum=31"),
    _Row("mvv", ".vs", _REDUCE, "vredsum=0 vredand=1 vredor=2 vredxor=3 vredminu=4 vredmin=5 vredmaxu=6 vredmax=7"),
    _Row("mvv mvx", ".v*", _PLAIN, "vaaddu=8 vaadd=9 vasubu=a vasub=b vdivu=20 vdiv=21 vremu=22 vrem=23"),
    _Row("mvv mvx", ".v*", _PLAIN, "vmulhu=24 vmul=25 vmulhsu=26 vmulh=27"),
    _Row("mvx", ".vx", _PLAIN, "vslide1up=e", apart=_SOURCES),
    _Row("mvx", ".vx", "vd,vs2:any,*,vm", "vslide1down=f"),
    _Row("mvx", ".s.x", "vd:first,*", "vmv=10"),
    _Row("mvv", ".vm", "vd,vs2,vs1:mask", "vcompress=17", apart=_SOURCES),
    _Row("mvv", ".mm", _MASKS, "vmandn=18 vmand=19 vmor=1a vmxor=1b vmorn=1c vmnand=1d vmnor=1e vmxnor=1f"),
    _Row("mvv mvx", ".v*", _ACCUMULATE, "vmadd=29 vnmsub=2b vmacc=2d vnmsac=2f"),
    _Row("mvv mvx", ".v*", _WIDEN, "vwaddu=30 vwadd=31 vwsubu=32 vwsub=33 vwmulu=38 vwmulsu=3a vwmul=3b"),
    _Row("mvv mvx", ".w*", _WIDE, "vwaddu=34 vwadd=35 vwsubu=36 vwsub=37"),
    _Row("mvv mvx", ".v*", _WIDE_ACCUMULATE, "vwmaccu=3c vwmacc=3d vwmaccsu=3f"),
    _Row("mvx", ".vx", _WIDE_ACCUMULATE, "vwmaccus=3e"),
    _Row("fvv fvf", ".v*", _PLAIN, "vfadd=0 vfsub=2 vfmin=4 vfmax=6 vfsgnj=8 vfsgnjn=9 vfsgnjx=a vfdiv=20 vfmul=24"),
    _Row("fvf", ".vf", _PLAIN, "vfrdiv=21 vfrsub=27"),
    _Row("fvv", ".vs", _REDUCE, "vfredusum=1 vfredosum=3 vfredmin=5 vfredmax=7"),
    _Row("fvv", ".vs", _WIDE_REDUCE, "vfwredusum=31 vfwredosum=33"),
    _Row("fvf", ".vf", _PLAIN, "vfslide1up=e", apart=_SOURCES),
    _Row("fvf", ".vf", "vd,vs2:any,*,vm", "vfslide1down=f"),
    _Row("fvf", ".s.f", "vd:first,*", "vfmv=10"),
    _Row("fvf", ".v.f", "vd,*", "vfmv=17"),
    _Row("fvf", ".vfm", "vd,vs2,*,v0", "vfmerge=17"),
    _Row("fvv fvf", ".v*", _COMPARE, "vmfeq=18 vmfle=19 vmflt=1b vmfne=1c"),
    _Row("fvf", ".vf", _COMPARE, "vmfgt=1d vmfge=1f"),
    _Row("fvv fvf", ".v*", _ACCUMULATE, "vfmadd=28 vfnmadd=29 vfmsub=2a vfnmsub=2b"),
    _Row("fvv fvf", ".v*", _ACCUMULATE, "vfmacc=2c vfnmacc=2d vfmsac=2e vfnmsac=2f"),
    _Row("fvv fvf", ".v*", _WIDEN, "vfwadd=30 vfwsub=32 vfwmul=38"),
    _Row("fvv fvf", ".w*", _WIDE, "vfwadd=34 vfwsub=36"),
    _Row("fvv fvf", ".v*", _WIDE_ACCUMULATE, "vfwmacc=3c vfwnmacc=3d vfwmsac=3e vfwnmsac=3f"),
    _Row("ivv ivx", ".v*", _PLAIN, "vandn=1 vror=14 vrol=15", "zvkb"),
    _Row("ivi", ".vi", "vd,vs2,uimm6,vm", "vror=14", "zvkb"),
    _Row("ivv ivx ivu", ".v*", _WIDEN, "vwsll=35", "zvbb"),
    _Row("mvv mvx", ".v*", _PLAIN, "vclmul=c vclmulh=d", "zvbc"),
]
_UNARY = [
    _Row("mvv", ".x.s", "rd,vs2:first", "vmv=1000"),
    _Row("mvv", ".m", "rd,vs2:mask,vm", "vcpop=1010 vfirst=1011"),
    _Row("mvv", ".vf8", "vd,vs2:eighth,vm", "vzext=1202 vsext=1203"),
    _Row("mvv", ".vf4", "vd,vs2:quarter,vm", "vzext=1204 vsext=1205"),
    _Row("mvv", ".vf2", "vd,vs2:half,vm", "vzext=1206 vsext=1207"),
    _Row("mvv", ".v", "vd,vs2,vm", "vbrev8=1208 vrev8=1209", "zvkb"),
    _Row("mvv", ".v", "vd,vs2,vm", "vbrev=120a vclz=120c vctz=120d vcpop=120e", "zvbb"),
    _Row("mvv", ".m", "vd:mask,vs2:mask,vm", "vmsbf=1401 vmsof=1402 vmsif=1403", apart=("vs2", "vm")),
    _Row("mvv", ".m", "vd,vs2:mask,vm", "viota=1410", apart=("vs2", "vm")),
    _Row("mvv", ".v", "vd,vm", "vid=1411"),
    *(_Row("ivi", ".v", f"vd:whole:x{n},vs2:whole:x{n}", f"vmv{n}r=270{n - 1}") for n in (1, 2, 4, 8)),
    _Row("fvv", ".f.s", "fd,vs2:first", "vfmv=1000"),
    _Row("fvv", ".v", "vd,vs2,vm", "vfsqrt=1300 vfrsqrt7=1304 vfrec7=1305 vfclass=1310"),
    _Row("fvv", ".v", "vd,vs2,vm", "vfcvt.xu.f=1200 vfcvt.x.f=1201 vfcvt.f.xu=1202 vfcvt.f.x=1203"),
    _Row("fvv", ".v", "vd,vs2,vm", "vfcvt.rtz.xu.f=1206 vfcvt.rtz.x.f=1207"),
    _Row("fvv", ".v", "vd:wide,vs2,vm", "vfwcvt.xu.f=1208 vfwcvt.x.f=1209 vfwcvt.f.xu=120a vfwcvt.f.x=120b"),
    _Row("fvv", ".v", "vd:wide,vs2,vm", "vfwcvt.f.f=120c vfwcvt.rtz.xu.f=120e vfwcvt.rtz.x.f=120f"),
    _Row("fvv", ".w", "vd,vs2:wide,vm", "vfncvt.xu.f=1210 vfncvt.x.f=1211 vfncvt.f.xu=1212 vfncvt.f.x=1213"),
    _Row("fvv", ".w", "vd,vs2:wide,vm", "vfncvt.f.f=1214 vfncvt.rod.f.f=1215"),
    _Row("fvv", ".w", "vd,vs2:wide,vm", "vfncvt.rtz.xu.f=1216 vfncvt.rtz.x.f=1217"),
]
# Only the wide side of these is in floating point.
_WIDE_FLOATS = ("vfwcvt.f.x", "vfncvt.x", "vfncvt.rtz.x")
_FROM_ELEMENT_ZERO = ("vcpop.m", "vfirst.m", "vmsbf.m", "vmsof.m", "vmsif.m", "viota.m", "vcompress.vm")

# The extension, the syntax, the sources that vd must avoid, and funct6 with the vs1 field.
_ONE_KEY = "+vd,vs2:first_group"
_CRYPTO = [
    ("zvkned", "+vd,vs2", (), "vaesdm.vv=2800 vaesdf.vv=2801 vaesem.vv=2802 vaesef.vv=2803"),
    ("zvkned", _ONE_KEY, _SOURCES, "vaesdm.vs=2900 vaesdf.vs=2901 vaesem.vs=2902 vaesef.vs=2903 vaesz.vs=2907"),
    ("zvkned", "vd,vs2,uimm5", (), "vaeskf1.vi=2200"),
    ("zvkned", "+vd,vs2,uimm5", (), "vaeskf2.vi=2a00"),
    ("zvkg", "+vd,vs2", (), "vgmul.vv=2811"),
    ("zvkg", "+vd,vs2,vs1", (), "vghsh.vv=2c00"),
    ("zvknha", "+vd,vs2,vs1", _SOURCES, "vsha2ms.vv=2d00 vsha2ch.vv=2e00 vsha2cl.vv=2f00"),
    ("zvksed", "+vd,vs2", (), "vsm4r.vv=2810"),
    ("zvksed", _ONE_KEY, _SOURCES, "vsm4r.vs=2910"),
    ("zvksed", "vd,vs2,uimm5", (), "vsm4k.vi=2100"),
    ("zvksh", "vd,vs2,vs1", ("vs2",), "vsm3me.vv=2000"),
    ("zvksh", "+vd,vs2,uimm5", ("vs2",), "vsm3c.vi=2b00"),
]
# By the width field.
_WIDTHS = {0: 8, 5: 16, 6: 32, 7: 64}


def forms() -> Iterator[Form]:
    yield Form("vsetvli", 0x7057, "rd,rs1,vtype11", ("v",), is_vector=True)
    yield Form("vsetivli", 0xC0007057, "rd,uimm5,vtype10", ("v",), is_vector=True)
    yield Form("vsetvl", 0x80007057, "rd,rs1,rs2", ("v",), is_vector=True)
    for row in _BINARY:
        for name, funct6 in numbered(row.names):
            yield from _arithmetic_forms(row, name, funct6 << 26)
    for row in _UNARY:
        for name, number in numbered(row.names):
            yield from _arithmetic_forms(row, name, _unary_bits(number))
    yield from _crypto_forms()
    yield from _memory_forms(is_store=False)
    yield from _memory_forms(is_store=True)


def _unary_bits(number: int) -> int:
    return number >> 8 << 26 | (number & 31) << 15


def _arithmetic_forms(row: _Row, name: str, bits: int) -> Iterator[Form]:
    if not row.syntax.endswith((",vm", ",v0")):
        bits |= _UNMASKED
    for kind_name in row.kinds.split():
        kind = _KINDS[kind_name]
        mnemonic = name + row.suffix.replace("*", kind.letter)
        float_scale = 0
        if kind_name.startswith("f"):
            float_scale = 2 if name.startswith(_WIDE_FLOATS) else 1
        yield Form(
            mnemonic,
            bits | kind.funct3 << 12 | 0x57,
            row.syntax.replace("*", kind.field),
            (row.extension,),
            is_vector=True,
            sews=(64,) if row.extension == "zvbc" else Form.sews,
            float_scale=float_scale,
            apart=row.apart,
            needs_vstart_zero=row.suffix == ".vs" or mnemonic in _FROM_ELEMENT_ZERO,
        )


def _crypto_forms() -> Iterator[Form]:
    for extension, syntax, apart, names in _CRYPTO:
        is_sha2 = extension == "zvknha"
        for name, number in numbered(names):
            yield Form(
                name,
                _unary_bits(number) | _UNMASKED | 0x2077,
                syntax,
                ("zvknha", "zvknhb") if is_sha2 else (extension,),
                is_vector=True,
                sews=(32, 64) if is_sha2 else (32,),
                group_elements=8 if extension == "zvksh" else 4,
                apart=apart,
            )


def _memory_forms(is_store: bool) -> Iterator[Form]:
    start, data, opcode = ("vs", "vs3", 0x27) if is_store else ("vl", "vd", 0x07)

    def form(name: str, bits: int, syntax: str, addressing: Addressing, apart: tuple[str, ...] = ()) -> Form:
        return Form(
            f"{start}{name}.v",
            bits | opcode,
            data + syntax,
            ("v",),
            memory=Memory(not is_store, is_store, _WIDTHS[bits >> 12 & 7] // 8, addressing),
            is_vector=True,
            apart=apart,
            is_fault_only_first=name.endswith("ff"),
        )

    yield form("m", _UNMASKED | 11 << 20, ":mask,(rs1)", Addressing.UNIT_STRIDE)
    for width, eew in _WIDTHS.items():
        for count in range(1, 9):
            bits = (count - 1) << 29 | width << 12
            name = f"seg{count}e" if count > 1 else "e"
            place = f":e{eew}:x{count},(rs1)"
            yield form(f"{name}{eew}", bits, f"{place},vm", Addressing.UNIT_STRIDE)
            yield form(f"s{name}{eew}", bits | 2 << 26, f"{place},rs2,vm", Addressing.STRIDED)
            if not is_store:
                yield form(f"{name}{eew}ff", bits | 16 << 20, f"{place},vm", Addressing.UNIT_STRIDE)
            indexed = f":x{count},(rs1),vs2:e{eew},vm"
            apart = ("vs2",) if count > 1 else ()
            yield form(f"ux{name}i{eew}", bits | 1 << 26, indexed, Addressing.INDEXED, apart)
            yield form(f"ox{name}i{eew}", bits | 3 << 26, indexed, Addressing.INDEXED, apart)
            if count in (1, 2, 4, 8) and (eew == 8 or not is_store):
                whole = f"{count}r" if is_store else f"{count}re{eew}"
                yield form(whole, bits | _UNMASKED | 8 << 20, f":whole{place}", Addressing.WHOLE_REGISTER)
