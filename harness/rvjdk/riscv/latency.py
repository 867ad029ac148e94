"""Which instructions take a time that does not depend on their operands, by the lists of Zkt and Zvkt."""

import enum
import functools

from rvjdk.riscv.decoder import ZERO, Instruction


class Promise(enum.StrEnum):
    """Who promises it."""

    NOBODY = "nobody"
    ITS_EXTENSION = "its extension"
    ZKT = "zkt"
    ZVKT = "zvkt"


_CRYPTOGRAPHIC = {"zknd", "zkne", "zknh", "zksed", "zksh", "zvkned", "zvkg", "zvknha", "zvknhb", "zvksed", "zvksh"}
# zext.h is a form of packw.
_ZKT = """
    lui auipc addi slti sltiu xori ori andi slli srli srai add sub sll slt sltu xor srl sra or and
    addiw slliw srliw sraiw addw subw sllw srlw sraw czero.eqz czero.nez mul mulh mulhsu mulhu mulw
    c.addi c.addiw c.lui c.srli c.srai c.andi c.sub c.xor c.or c.and c.subw c.addw c.slli c.mv c.add
    c.mul c.not c.zext.b
    clmul clmulh xperm4 xperm8 ror rol rori rorw rolw roriw andn orn xnor pack packh packw zext.h brev8 rev8
"""
# By the mnemonic without its suffix. vcpop.m is not among them, though vcpop.v is.
_ZVKT = """
    vandn vclz vctz vbrev vbrev8 vrev8 vrol vror vwsll vclmul vclmulh vcpop.v
    vadd vsub vrsub vwadd vwaddu vwsub vwsubu vadc vmadc vsbc vmsbc
    vmseq vmsne vmsgt vmsgtu vmsle vmsleu vmslt vmsltu vmv vmv1r vmv2r vmv4r vmv8r vsext vzext
    vand vor vxor vmand vmandn vmnand vmor vmorn vmnor vmxor vmxnor
    vmul vmulh vmulhu vmulhsu vwmul vwmulu vwmulsu vmacc vmadd vnmsac vnmsub vwmacc vwmaccu vwmaccsu vwmaccus
    vmerge vrgather vrgatherei16 vnsra vnsrl vsll vsra vsrl
    vslide1up vslide1down vfslide1up vfslide1down vslideup vslidedown
"""
_STEERED = ("vrgather.", "vrgatherei16.", "vslideup.", "vslidedown.")


def promise(instruction: Instruction) -> Promise:
    """For its data operands. A mask, vl and those of `control_roles` are never covered."""
    form = instruction.form
    if _CRYPTOGRAPHIC.issuperset(form.extensions):
        return Promise.ITS_EXTENSION
    if form.is_vector:
        is_listed = not _names(_ZVKT).isdisjoint([form.mnemonic, form.mnemonic.partition(".")[0]])
        return Promise.ZVKT if is_listed else Promise.NOBODY
    # With no destination it is a hint, such as a prefetch.
    is_listed = form.mnemonic in _names(_ZKT) and instruction.register("rd") != ZERO
    return Promise.ZKT if is_listed else Promise.NOBODY


def control_roles(instruction: Instruction) -> tuple[str, ...]:
    """The operands that say which elements a permutation takes."""
    return ("vs1", "rs1") if instruction.mnemonic.startswith(_STEERED) else ()


@functools.cache
def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())
