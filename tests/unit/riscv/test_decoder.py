"""Words that the decoder does not know."""

import pytest

from rvjdk.riscv.decoder import UnknownVtype, Vtype, decode


def test_what_is_not_known_is_not_guessed():
    assert decode(0x0000000B) is None
    for vtype in (None, Vtype(1 << 63)):
        with pytest.raises(UnknownVtype):
            decode(0x02430157).reads(vtype)
