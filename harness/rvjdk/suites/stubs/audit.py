"""The host's side of the address audit: what it has seen of a stub, and what it has not. guest/audit.c judges."""

from collections.abc import Iterable, Set

from rvjdk.base import ui
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import isa

_MOST_SHOWN = 4
_XTHREAD = 23


def instructions_after(code: StubCode, edges: Iterable[int]) -> set[int]:
    """The offsets that ran, given where the jumps led. Each edge leads on as far as the next jump or branch."""
    found, instructions = set(), code.flow.instructions
    for offset in edges:
        while 0 <= offset < len(code.code) and offset not in found:
            found.add(offset)
            word = instructions.get(offset) or isa.encoding_at(code.code, offset)
            if isa.ends_block(word):
                break
            offset += isa.length(word)
    return found


def is_access(code: StubCode, offset: int) -> bool:
    return isa.memory_access(isa.encoding_at(code.code, offset)) is not None


def is_own_access(code: StubCode, offset: int) -> bool:
    """Of a Java method. One to its JavaThread is the JVM's, as in a safepoint poll, whose slow path runs by chance."""
    access = isa.memory_access(isa.encoding_at(code.code, offset))
    return access is not None and access.base != _XTHREAD


def describe_missed(code: StubCode, missed: Set[int]) -> str:
    """Instructions that ran plainly and never under the audit. Loads and stores come first."""
    ordered = sorted(missed, key=lambda at: (not is_access(code, at), at))
    listed = ui.listed([code.instruction(offset) for offset in ordered], _MOST_SHOWN)
    return f"{ui.counted(len(missed), 'instruction')} ran, but never under the address audit: {listed}"
