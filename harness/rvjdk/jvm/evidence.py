"""Proof of execution: the agent says where the stubs are, and the machine's trace says which of their code ran."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import registry
from rvjdk.jvm import misaligned, stubmap
from rvjdk.jvm.stubmap import StubMap
from rvjdk.machines import trace
from rvjdk.riscv import isa

_MARKER = 0xABCDE037
_BLOBS, _BLOB = "blobs.bin", struct.Struct("<QQ")
Window = dict[str, set[int]]
"""By stub: the offsets of the instructions that ran."""


@dataclass(frozen=True)
class Evidence:
    """The guest opens window 0 when the JVM has started, and a further one for each part of its work."""

    stub_map: StubMap
    windows: dict[int, Window]
    blobs: dict[int, bytes] = field(default_factory=dict)
    """From a JVM that runs batches: the code among which the stubs lie, by its address."""
    addresses: dict[int, set[int]] = field(default_factory=dict)
    """By window: the instructions that ran in those."""

    def window(self, number: int) -> Window:
        """A window that is missing shows a fault of the trace, never a stub that did not run."""
        if number not in self.windows:
            raise HarnessError("the trace is cut short, so it can show nothing")
        return self.windows[number]

    def entered(self, number: int) -> set[str]:
        """The stubs whose entry ran in this window."""
        return {name for name, offsets in self.window(number).items() if self.stub_map.stubs[name].entry in offsets}

    def ever_entered(self) -> set[str]:
        return self.entered(0).union(*map(self.entered, self.windows))


def read(folder: Path, traced: range) -> Evidence | None:
    """Of the JVM that ran in `folder`; None if it did not start. Of its trace, only executed.log is kept."""
    try:
        stub_map = stubmap.read(folder)
        if (folder / misaligned.CODE_MAP).exists():
            misaligned.keep(folder, stub_map)
        if stub_map is None:
            return None
        _require_watched(stub_map, traced, trace.trapped_entries(folder / trace.TRACE_FILE))
        return read_trace(folder, stub_map, _read_blobs(folder / _BLOBS))
    finally:
        (folder / _BLOBS).unlink(missing_ok=True)
        (folder / trace.TRACE_FILE).unlink(missing_ok=True)


def _require_watched(stub_map: StubMap, traced: range, trapped: set[int] | None) -> None:
    """Only a stub that rvjdk knows gets traps, since any other may be a table."""
    for name, stub in stub_map.stubs.items():
        if trapped is None and (stub.address not in traced or stub.addresses.stop not in traced):
            raise HarnessError(f"{name} lay outside the traced addresses, so nothing shows whether it ran")
        if trapped is not None and name in registry.stubs() and stub.address + stub.entry not in trapped:
            raise HarnessError(f"the entry of {name} got no trap, so nothing shows whether it ran")


def of_all(folders: Iterable[Path], traced: range) -> list[Evidence]:
    return [found for folder in folders if (found := read(folder, traced))]


def entered_in_any(folders: Iterable[Path], traced: range) -> set[str]:
    return {stub for found in of_all(folders, traced) for stub in found.ever_entered()}


def _read_blobs(file: Path) -> dict[int, bytes]:
    content, blobs, at = file.read_bytes() if file.is_file() else b"", {}, 0
    while at + _BLOB.size <= len(content):
        address, size = _BLOB.unpack_from(content, at)
        at += _BLOB.size + size
        blobs[address] = content[at - size : at]
    return blobs


def _is_in(blobs: dict[int, bytes], address: int, encoding: int) -> bool:
    """Under a real kernel, another process may run other code at the same address."""
    for start, code in blobs.items():
        if 0 <= address - start < len(code):
            return isa.encoding_at(code, address - start) == encoding
    return False


def read_trace(folder: Path, stub_map: StubMap, blobs: dict[int, bytes]) -> Evidence:
    windows: dict[int, Window] = {}
    addresses: dict[int, set[int]] = {}
    in_blobs: set[int] = set()
    owners = {at: name for name, stub in stub_map.stubs.items() for at in stub.addresses[::2]}
    current: Window = {}
    follows_marker = False
    with (folder / "executed.log").open("wb") as kept:
        for address, encoding, line in trace.instructions(folder / trace.TRACE_FILE):
            if follows_marker:
                current = windows.setdefault(encoding >> 12, {})
                in_blobs = addresses.setdefault(encoding >> 12, set())
                kept.write(b"window %d\n" % (encoding >> 12))
            elif (name := owners.get(address)) and (stub := stub_map.stubs[name]).has(address - stub.address, encoding):
                if address - stub.address == stub.entry:
                    kept.write(f"{name}:\n".encode())
                current.setdefault(name, set()).add(address - stub.address)
                in_blobs.add(address)
                kept.write(line)
            elif _is_in(blobs, address, encoding):
                in_blobs.add(address)
            follows_marker = encoding == _MARKER
    return Evidence(stub_map, windows, blobs, addresses)
