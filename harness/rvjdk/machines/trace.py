"""The one reader of QEMU's log: the blocks that it translates (`in_asm`) and those that it runs (`exec,nochain`).

On a board, guest/traps.c writes the first kind.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

TRACE_FILE = "trace.log"
TRAPS_VARIABLE = "RVJDK_TRAPS"
"""It is set on a board alone. If it is "on", the agent writes the trace."""
UNLOGGED = 0
"""The number of any block that was translated just before the log was turned on."""
_INSTRUCTION = re.compile(rb"0x([0-9a-f]+):\s+([0-9a-f]+)")
# A block is the address and encoding of each of its instructions.
Block = tuple[tuple[int, int], ...]


class Instruction(NamedTuple):
    address: int
    encoding: int
    line: bytes


class MisalignedAccess(NamedTuple):
    pc: int
    encoding: int
    address: int


def misaligned_accesses(file: Path) -> Iterator[MisalignedAccess]:
    """The strict QEMU logs the first of each instruction."""
    if file.is_file():
        with file.open("rb") as lines:
            for line in lines:
                if line.startswith(b"misaligned ") and line.endswith(b"\n"):
                    yield MisalignedAccess(*(int(word, 16) for word in line.split()[1:]))


def trapped_entries(file: Path) -> set[int] | None:
    """Where the agent's traps lay in wait. None unless they wrote this trace."""
    if not file.is_file():
        return None
    with file.open("rb") as lines:
        if lines.readline() != b"traps\n":
            return None
        return {int(line.split()[1], 16) for line in itertools.takewhile(lambda line: line[:6] == b"entry ", lines)}


def trace_options(trace: range, items: str = "in_asm") -> list[str]:
    return [*(["-d", items] if items else []), "-dfilter", f"{trace.start:#x}..{trace[-1]:#x}"]


def instructions(file: Path) -> Iterator[Instruction]:
    """The instructions that were about to run for the first time, in order."""
    if file.is_file():
        with file.open("rb") as lines:
            yield from filter(None, map(_instruction, lines))


def _instruction(line: bytes) -> Instruction | None:
    found = _INSTRUCTION.match(line)
    return Instruction(int(found[1], 16), int(found[2], 16), line) if found else None


def block_runs(lines: Iterable[bytes], blocks: list[Block]) -> Iterator[int]:
    """Each run of a block, by its number in `blocks`, which this fills."""
    # The host address of a block's code names it, until that memory is used again.
    numbers: dict[bytes, int] = {}
    fresh: list[tuple[int, int]] = []
    begun: int | None = None
    for line in lines:
        if line.startswith(b"Trace"):
            if begun is not None:
                yield begun
            name, _, state = line.partition(b": ")[2].partition(b" ")
            if fresh and int(state.split(b"/")[1], 16) == fresh[0][0]:
                numbers[name] = len(blocks)
                blocks.append(tuple(fresh))
                fresh = []
            begun = numbers.get(name, UNLOGGED)
        elif line.startswith(b"Stopped execution"):
            # An interrupt came before the block's first instruction.
            begun = None
        elif line.startswith(b"IN:"):
            fresh = []
        elif found := _instruction(line):
            fresh.append((found.address, found.encoding))
    if begun is not None:
        yield begun
