"""The vector registers, as the current vtype and vl see them."""

from __future__ import annotations

import gdb

from rvjdk_gdb import target
from rvjdk_gdb.decoder import Vtype
from rvjdk_gdb.elements import elements

_UNAVAILABLE = (
    "GDB sees no vector registers here: the CPU has no V, or the debug server does not offer them."
    " QEMU's user mode does; gdbserver 16 does not."
)


def are_available() -> bool:
    try:
        read(0), target.register("vl")
    except (ValueError, gdb.error):
        return False
    return True


def read(number: int) -> bytes:
    value = gdb.newest_frame().read_register(f"v{number}")
    if hasattr(value, "bytes"):
        return bytes(value.bytes)
    return b"".join(int(value["l"][n]).to_bytes(8, "little") for n in range(value.type.sizeof // 8))


def describe(numbers: list[int]) -> str:
    if not are_available():
        raise gdb.GdbError(_UNAVAILABLE)
    vtype, vl = Vtype(target.register("vtype")), target.register("vl")
    lines = [f"vl = {vl}, vtype = {vtype}, VLEN = {8 * len(read(0))}; element 0 comes first"]
    count = 1 if vtype.is_illegal else max(int(vtype.lmul), 1)
    for first in dict.fromkeys(number // count * count for number in numbers or range(32)):
        data = b"".join(read(number) for number in range(first, first + count))
        name = f"v{first}" if count == 1 else f"v{first}-v{first + count - 1}"
        if vtype.is_illegal:
            lines.append(f"{name:8} {elements(data, 1, len(data))}")
        else:
            lines.append(f"{name:8} {elements(data, vtype.sew // 8, vl)}")
    return "\n".join(lines)
