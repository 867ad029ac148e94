"""Which rounding modes a stub takes as it finds them."""

import struct

import pytest

from rvjdk.jvm.stubmap import StubCode
from rvjdk.suites.stubs import rounding

VSSRL, VFADD, FCVT_DYN, FCVT_RNE = 0xAA10B0D7, 0x021090D7, 0xC0007553, 0xC0000553
SET_VXRM, SET_VCSR, SET_FRM, READ_VXRM, RET = 0x00A05073, 0x00F05073, 0x00205073, 0x00A02573, 0x00008067


@pytest.mark.parametrize(
    ("words", "modes"),
    [
        ([VSSRL, VSSRL], ["vxrm"]),
        ([READ_VXRM, SET_FRM, VSSRL], ["vxrm"]),
        ([SET_VXRM, VSSRL, VFADD], ["frm"]),
        ([SET_VCSR, VSSRL, FCVT_DYN], ["frm"]),
        ([SET_FRM, VFADD], []),
        ([FCVT_RNE], []),
    ],
)
def test_a_mode_is_named_if_it_is_used_and_never_set(words, modes):
    code = StubCode("blob", 0, struct.pack(f"<{len(words) + 1}I", *words, RET))
    assert [line.split(" rounds as ")[1].split()[0] for line in rounding.find_unset_modes(code)] == modes
