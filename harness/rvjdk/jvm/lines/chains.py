"""Cuts a call stack down to the generator's part: without the assembler below it, or the JVM's start above it."""

import re
from collections.abc import Sequence

from rvjdk.jvm.lines.model import Chain, Line

_ASSEMBLER = re.compile(r"src/hotspot/(?!cpu/riscv/).*|.*/(assembler|bytes|register)_riscv[\w.]*")
_MACRO_ASSEMBLER = re.compile(r".*/macroAssembler_riscv[\w.]*")
# MacroAssembler's spellings of one instruction, the assembly manual's pseudo-instructions, and a frame.
_INSTRUCTION = re.compile(
    r"enter|leave|nop|mv|mvw|li|la|j|jr|jal|jalr|ret|call|tail|negw?|not[rw]?|[sz]ext(_[bhw])?|s(eq|ne|lt|gt)z|"
    r"b(eq|ne|lt|le|gt|ge)[uz]?|f?l[bhwd]u?|f?s[bhwd]|(add|sub)i?w?|(and|or|xor)(r|rw|n)?|ro[lr]i?w?|"
    r"csr[a-z]+|f(mv|neg|abs)_[sd]|v[a-z0-9]+(_[vxifmw]{1,3})+"
)
_DISPATCHER = re.compile(
    r"generate_(preuniverse|initial|continuation|compiler|final|all)(_stubs)?|StubGenerator(_generate)?"
)


def find_chain(stack: Sequence[Line]) -> Chain:
    """Both are innermost first."""
    end = next((depth for depth, line in enumerate(stack) if _DISPATCHER.fullmatch(line.function)), len(stack))
    spelling = [depth for depth, line in enumerate(stack[:end]) if _is_instruction(line)]
    start = max(spelling, default=-1) + 1
    # A dispatcher may emit code itself.
    own = [line for line in stack[start:end] if not _ASSEMBLER.fullmatch(line.name)] or stack[end : end + 1]
    return tuple(own)


def _is_instruction(line: Line) -> bool:
    return bool(_MACRO_ASSEMBLER.fullmatch(line.name) and _INSTRUCTION.fullmatch(line.function))
