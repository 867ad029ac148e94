"""Dead code in JDK 21's multiply_to_len. The analysis cannot prove that, since it does not follow a length's parity."""

from rvjdk.intrinsics import Unreachable

_REASON = "with AvoidUnalignedAccesses, JDK 21 enters its 64-bit loops only if no int can be left over"
# With Zba, without it, and without C.
_INDEXINGS = ("sh2add t0,a6,{0}", "slli t0,a6,0x2; add t0,t0,{0}", "slli t0,a6,0x2; add t0,{0},t0")
_LAST_INT_OF_Y = (
    "{y}; lwu t3,0(t0); mul t2,t3,t6; mulhu a0,t3,t6; {z}; lwu t3,0(t0); add t2,t2,t3; sltu t0,t2,t3; add a0,a0,t0; "
    "add t2,t2,t4; sltu t0,t2,t4; add a0,a0,t0; {z}; sw t2,0(t0); slli t0,a0,0x20; srli t4,t2,0x20; or t4,t4,t0"
)


def excuse_odd_ints(first_loop: str, *, y: str, z: str) -> list[Unreachable]:
    """`first_loop` is the dead code there. `y` and `z` are the registers of those arrays."""
    third_loop = (_LAST_INT_OF_Y.format(y=form.format(y), z=form.format(z)) for form in _INDEXINGS)
    return [Unreachable(code, _REASON) for code in (first_loop, "lwu t6,0(a0); j 0x0", *third_loop)]
