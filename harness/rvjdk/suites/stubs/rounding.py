"""Says when a wrong result may come from a rounding mode that the stub takes as it finds it."""

from collections.abc import Iterator

from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.decoder import Instruction, decode

_DYNAMIC = 7
_FIXED_POINT = ("vaadd", "vasub", "vsmul", "vssrl", "vssra", "vnclip")
_EXACT = ("vfmv", "vfmerge", "vfslide", "vfsgnj", "vfmin", "vfmax", "vfredm", "vfclass", "vfirst", "vfwcvt.f.")
_PARTS = {"fcsr": "frm", "vcsr": "vxrm"}


def find_unset_modes(code: StubCode) -> Iterator[str]:
    decoded = {offset: found for offset, word in sorted(code.flow.instructions.items()) if (found := decode(word))}
    operands = (operand for one in decoded.values() for operand in one.register_operands)
    written = {str(operand.register) for operand in operands if operand.role == "csr" and operand.is_written}
    written |= {_PARTS[name] for name in written & _PARTS.keys()}
    first_users = {_mode_of(one): offset for offset, one in reversed(decoded.items())}
    for mode, offset in first_users.items():
        if mode and mode not in written:
            yield f"+{offset:#x} {decoded[offset]} rounds as {mode} says, and the stub never sets that"


def _mode_of(instruction: Instruction) -> str | None:
    name = instruction.mnemonic
    if name.startswith(_FIXED_POINT):
        return "vxrm"
    is_vector_float = name.startswith("vf") and not name.startswith(_EXACT) and ".rtz." not in name
    return "frm" if is_vector_float or instruction.immediate("rm") == _DYNAMIC else None
