"""Reading the debugged process: memory, registers and the symbol table. Nothing here needs debug symbols."""

from __future__ import annotations

import re

import gdb

WORD = 8
_MASK = (1 << 64) - 1


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def number(address: int, size: int = WORD) -> int:
    return int.from_bytes(read(address, size), "little")


def text(address: int) -> str:
    return gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string(errors="replace")


def register(name: str) -> int:
    return int(gdb.newest_frame().read_register(name)) & _MASK


def instruction(pc: int) -> str:
    """A target within the stub is given as its offset."""
    text = str(gdb.newest_frame().architecture().disassemble(pc)[0]["asm"]).partition("#")[0]
    return " ".join(re.sub(r"0x[0-9a-f]+ <\w+\+(\d+)>", lambda at: f"+{int(at[1]):#x}", text).split())


def address_of(symbol: str) -> int | None:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) &'{symbol}'"))
    except gdb.error:
        return None


def functions(prefix: str) -> dict[str, list[int]]:
    """The functions whose names start with `prefix`, by the rest of their names, without GCC's cold parts."""
    found: dict[str, list[int]] = {}
    listing = gdb.execute(f"info functions -q ^{prefix}", to_string=True) or ""
    for name, parameters in sorted(set(re.findall(rf"{prefix}(\w+)(\(.*\));?$", listing, re.M))):
        if address := address_of(prefix + name + parameters):
            found.setdefault(name, []).append(address)
    return found


def require_running() -> None:
    if gdb.selected_thread() is None:
        raise gdb.GdbError("The program is not running.")
