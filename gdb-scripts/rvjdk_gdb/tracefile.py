"""The file that `rvjdk trace` writes. This module does not need GDB.

The first line is JSON. Each further line has an offset, an instruction and the registers that it changed, with tabs
between them; the first of these gives all registers at the entry, and the last how the call ended. An integer
register is a number in hex, and a vector register its bytes from the lowest up.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rvjdk_gdb.decoder import File, Register
from rvjdk_gdb.linetable import Chain

FORMAT = 1
INTEGER_REGISTERS = [str(Register(File.X, number)) for number in range(1, 32)]
START, END = "start", "end"


@dataclass(frozen=True)
class Step:
    place: str
    instruction: str
    changes: dict[str, str]

    def line(self) -> str:
        return f"{self.place}\t{self.instruction}\t{' '.join(f'{k}={v}' for k, v in self.changes.items())}\n"


@dataclass(frozen=True)
class Trace:
    """`head` has the stub's name, whether it returns an int, and `bases`: addresses that may differ between runs.

    Its `lines` give, for each line of the generator, the offsets of the instructions that it emitted.
    """

    head: dict[str, Any]
    start: Step
    steps: list[Step]
    end: Step

    def find_line(self, step: Step) -> str:
        """Empty if there is none."""
        return next((line for line, places in self.head.get("lines", {}).items() if step.place in places), "")


def index_lines(chains: dict[int, Chain]) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for offset, chain in chains.items():
        places.setdefault(str(chain[0]), []).append(f"{offset:+#x}")
    return places


def load(file: Path) -> Trace:
    try:
        first, *lines = file.read_text().splitlines()
        head = json.loads(first)
        if head["format"] != FORMAT:
            raise ValueError(f"it has format {head['format']}")
        rows = [line.split("\t") for line in lines]
        start, *steps, end = (Step(at, text, dict(c.split("=") for c in changes.split())) for at, text, changes in rows)
        if (start.place, end.place) != (START, END):
            raise ValueError("it is cut short")
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is not a whole trace: {error}") from None
    return Trace(head, start, steps, end)
