"""Proof of execution: the agent says where the stubs are, and QEMU's trace says which of their code ran."""

from dataclasses import dataclass
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics.registry import routine_name
from rvjdk.machines import trace
from rvjdk.machines.trace import TRACE_FILE
from rvjdk.riscv import isa

_MARKER = 0xABCDE037


@dataclass(frozen=True)
class StubCode:
    blob: str
    address: int
    code: bytes

    def holds(self, address: int) -> bool:
        return 0 <= address - self.address < len(self.code)

    def has(self, offset: int, encoding: int) -> bool:
        """Under a real kernel, another process may run other code at the same address."""
        return isa.encoding_at(self.code, offset) == encoding


@dataclass(frozen=True)
class StubMap:
    code_cache: int
    libjvm: int
    stubs: dict[str, StubCode]
    interpreter: range = range(0)

    @property
    def trace_range(self) -> range:
        """The code cache wherever a test's flags may move it, without libjvm, which is costly to log."""
        # Linux hands out addresses downwards, and QEMU's user mode upwards.
        if self.libjvm > self.code_cache:
            return range(self.code_cache - (4 << 30), self.libjvm)
        return range(self.code_cache - (200 << 20), self.code_cache + (4 << 30))


def read_stub_map(folder: Path) -> StubMap | None:
    """The agent's map, or None if the JVM did not get as far as writing it."""
    file = folder / "stubs.txt"
    lines = file.read_text().splitlines() if file.is_file() else []
    if lines[-1:] != ["end"]:
        return None
    rows = [line.split(" ", 3) for line in lines[1:-1]]
    stubs = {routine_name(blob): StubCode(blob, int(at, 16), bytes.fromhex(code)) for _, at, code, blob in rows}
    code_cache, libjvm, interpreter, size = (int(word, 16) for word in lines[0].split()[1::2])
    return StubMap(code_cache, libjvm, stubs, range(interpreter, interpreter + size))


def executed(folder: Path, stub_map: StubMap) -> dict[int, dict[str, set[int]]]:
    """For each window that the guest opened: the offsets of the instructions that ran, by stub.

    The trace is removed afterwards; the lines that belong to stubs are kept in executed.log.
    """
    windows: dict[int, dict[str, set[int]]] = {}
    owners = {stub.address + at: (name, at) for name, stub in stub_map.stubs.items() for at in range(len(stub.code))}
    current: dict[str, set[int]] = {}
    follows_marker = False
    with (folder / "executed.log").open("wb") as kept:
        for address, encoding, line in trace.instructions(folder / TRACE_FILE):
            if follows_marker:
                number = encoding >> 12
                current = windows.setdefault(number, {})
                kept.write(b"window %d\n" % number)
            elif (owner := owners.get(address)) and stub_map.stubs[owner[0]].has(owner[1], encoding):
                if owner[1] == 0:
                    kept.write(f"{owner[0]}:\n".encode())
                current.setdefault(owner[0], set()).add(owner[1])
                kept.write(line)
            follows_marker = encoding == _MARKER
    (folder / TRACE_FILE).unlink(missing_ok=True)
    if not windows:
        raise HarnessError("QEMU's trace lacks the agent's marker, so it can prove nothing")
    return windows


def entered(window: dict[str, set[int]]) -> set[str]:
    """The stubs whose first instruction ran."""
    return {name for name, offsets in window.items() if 0 in offsets}


def require_traced(stub_map: StubMap, traced: range) -> None:
    for name, stub in stub_map.stubs.items():
        if stub.address not in traced or stub.address + len(stub.code) not in traced:
            raise HarnessError(f"{name} lay outside the traced addresses, so nothing shows whether it ran")
