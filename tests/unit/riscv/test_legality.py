"""The reasons for an illegal instruction."""

from rvjdk.riscv.legality import VectorState, why_illegal

VILL = 1 << 63


def test_vill_is_the_reason_before_any_vsetvli_and_an_unknown_encoding_has_none():
    state = VectorState(0, VILL, 0, 128)
    assert "no vsetvli has run" in why_illegal(0x02430157, state, frozenset("v"))
    assert why_illegal(0xFFFFFFFF, state, frozenset("v")) == ""
