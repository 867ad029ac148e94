"""Which Java methods C2 is working on, from a LibraryCallKit.

Without debug symbols the fields of C2's classes are unknown, so objects are recognised by their vtables. From a
Method on, the offsets come from the table that HotSpot exports for its serviceability agent.
"""

from __future__ import annotations

import contextlib
import functools
import struct
from collections.abc import Iterator

import gdb

from rvjdk_gdb import target
from rvjdk_gdb.target import WORD

_VTABLE_START = 2 * WORD
_VTABLE_COMPARED = 4 * WORD
_MOST_WORDS = 128


def methods(kit: int) -> tuple[str | None, str | None]:
    """The intrinsic method, and the method that is being compiled."""
    try:
        callee = _field(_field(kit, "LibraryIntrinsic"), "ciMethod")
        # Each phase points to the Compile, which is itself a phase.
        compilation = next((word for word in _pointers(kit, 4) if word in _pointers(word, 4)), 0)
        return _name(_field(callee, "Method")), _name(_field(_field(compilation, "ciMethod"), "Method"))
    except (gdb.error, KeyError):
        return None, None


def _pointers(address: int, count: int) -> Iterator[int]:
    try:
        words = struct.unpack(f"<{count}Q", target.read(address, count * WORD))
    except gdb.MemoryError:
        return
    yield from (word for word in words if word > 0xFFFF and word % WORD == 0 and word < 1 << 56)


def _field(owner: int, class_name: str) -> int:
    """The first field of `owner` that points to an object of this class, or 0."""
    vtable = target.address_of(f"vtable for {class_name}")
    if not owner or not vtable:
        return 0
    if class_name != "Method":
        return next((word for word in _pointers(owner, _MOST_WORDS) if vtable + _VTABLE_START in _pointers(word, 1)), 0)
    # A Method from the CDS archive has a copy of the vtable. Its first entries include is_method().
    functions = target.read(vtable + _VTABLE_START, _VTABLE_COMPARED)

    def is_one(word: int) -> bool:
        with contextlib.suppress(gdb.MemoryError):
            return any(target.read(table, _VTABLE_COMPARED) == functions for table in _pointers(word, 1))
        return False

    return next(filter(is_one, _pointers(owner, _MOST_WORDS)), 0)


def _name(method: int) -> str | None:
    if not method:
        return None
    offsets = _exported("Struct", ("TypeName", "FieldName"), "Offset")
    constant = target.number(method + offsets["Method", "_constMethod"])
    pool = target.number(constant + offsets["ConstMethod", "_constants"])
    index = target.number(constant + offsets["ConstMethod", "_name_index"], 2)
    name = target.number(pool + _exported("Type", ("TypeName",), "Size")["ConstantPool",] + index * WORD)
    holder = target.number(target.number(pool + offsets["ConstantPool", "_pool_holder"]) + offsets["Klass", "_name"])

    def spelled(symbol: int) -> str:
        length = target.number(symbol + offsets["Symbol", "_length"], 2)
        return target.read(symbol + offsets["Symbol", "_body"], length).decode(errors="replace")

    return f"{spelled(holder).replace('/', '.')}::{spelled(name)}"


@functools.cache
def _exported(table: str, keys: tuple[str, ...], value: str) -> dict[tuple[str, ...], int]:
    """One of gHotSpotVMStructs and gHotSpotVMTypes, as far as the classes used here go."""

    def setting(name: str) -> int:
        return target.number(target.address_of(f"gHotSpotVM{table}{name}") or 0)

    text = functools.cache(target.text)
    entry, stride = setting("s"), setting("EntryArrayStride")
    found: dict[tuple[str, ...], int] = {}
    places = [setting(f"Entry{name}Offset") for name in (*keys, value)]
    while True:
        row = target.read(entry, stride)
        *names, amount = (int.from_bytes(row[place : place + WORD], "little") for place in places)
        if not names[0]:
            return found
        if text(names[0]) in ("Method", "ConstMethod", "ConstantPool", "Klass", "Symbol"):
            found[tuple(map(text, names))] = amount
        entry += stride
