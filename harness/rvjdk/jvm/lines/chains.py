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
    spelling = [depth for depth, line in enumerate(stack) if _is_instruction(line)]
    own = [line for line in stack[max(spelling, default=-1) + 1 :] if not _ASSEMBLER.fullmatch(line.name)]
    end = next((depth for depth, line in enumerate(own) if _DISPATCHER.fullmatch(line.function)), len(own))
    # A dispatcher may emit code itself.
    return tuple(own[: max(end, 1)])


def _is_instruction(line: Line) -> bool:
    return bool(_MACRO_ASSEMBLER.fullmatch(line.name) and _INSTRUCTION.fullmatch(line.function))
