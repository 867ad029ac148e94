"""A line of the generator, and the lines of one stub."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base.log import swallowed
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import disassembly


@dataclass(frozen=True)
class Line:
    name: str
    """From the top of the tree, as `src/hotspot/cpu/riscv/stubGenerator_riscv.cpp`."""
    number: int
    function: str
    file: Path
    """The user's own copy if it is what was compiled, or else rvjdk's. With neither, it is `name`."""

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"

    @property
    def text(self) -> str:
        """Empty if the source is not at hand."""
        return "".join(_read_lines(self.file)[self.number - 1 : self.number]) if self.file.is_absolute() else ""


Chain = tuple[Line, ...]
"""The line that emitted an instruction, then the calls that led there."""


@dataclass(frozen=True)
class StubLines:
    code: StubCode
    by_offset: Mapping[int, Chain]
    """Offsets count from the start of the stub, also in its callees."""
    callees: Mapping[int, int] = field(default_factory=dict)
    """The encoding of each instruction outside the stub."""

    def instruction(self, offset: int) -> str:
        """Such as `+0x1c vle32.v v1,(a0)`."""
        if offset in self.callees:
            return f"{offset:+#x} {disassembly.of_word(self.callees[offset])}"
        return self.code.instruction(offset)


@functools.lru_cache(maxsize=32)
def _read_lines(file: Path) -> list[str]:
    try:
        return [line.decode(errors="replace").rstrip() for line in file.read_bytes().splitlines()]
    except OSError as error:
        swallowed(error)
        return []
