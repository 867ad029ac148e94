"""The generator's line for each instruction, as rvjdk recorded it in another run. This module does not need GDB."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rvjdk_gdb import routines, samecode

FORMAT = 1


class Line(NamedTuple):
    file: str
    number: int
    function: str

    def __str__(self) -> str:
        """GDB prints only valid UTF-8."""
        return f"{self.file}:{self.number}".encode(errors="replace").decode()


Chain = tuple[Line, ...]
"""The line that emitted an instruction, then the calls that led there."""


@dataclass(frozen=True)
class Recorded:
    code: samecode.Code
    moving: frozenset[int]
    """The instructions that hold bits of an address."""
    chains: dict[int, Chain]

    def find_chains(self, live: samecode.Code) -> dict[int, Chain]:
        """By offset in `live`. There are none if that is other code."""
        offsets = samecode.match_offsets(self.code, live, self.moving)
        return {new: self.chains[old] for new, old in sorted(offsets.items()) if old in self.chains}


@dataclass(frozen=True)
class LineTable:
    stubs: dict[str, Recorded] = field(default_factory=dict)
    stops: dict[str, dict[int, int]] = field(default_factory=dict)
    """By file and line: the line at which a breakpoint there stops. For a label or a comment, that is a later one."""

    def find_stops(self, name: str, number: int) -> set[tuple[str, int]] | None:
        """`name` is a path or its end, as GDB takes it. None if that is no file of the generator."""
        files = [file for file in self.stops if f"/{file}".endswith(f"/{name}") or _is_same_file(file, name)]
        return {(file, self.stops[file][number]) for file in files if number in self.stops[file]} if files else None


def _is_same_file(file: str, name: str) -> bool:
    """libjvm's own tables may name another copy of the tree."""
    return "src/hotspot/" in name and file.rpartition("src/hotspot/")[2] == name.rpartition("src/hotspot/")[2]


def load(file: Path) -> LineTable:
    try:
        table = json.loads(file.read_bytes())
        if table["format"] != FORMAT:
            raise ValueError(f"it has format {table['format']}, and these scripts read format {FORMAT}")
        files = [own["path"] for own in table["files"]]
        lines = [Line(files[index], number, function) for index, number, function in table["lines"]]
        chains = [tuple(lines[index] for index in chain) for chain in table["chains"]]
        stubs = {
            routines.plain_name(stub["blob"]): Recorded(
                samecode.Code(bytes.fromhex(stub["code"]), stub["entry"]),
                frozenset(stub["moving"]),
                {offset: chains[index] for offset, index in stub["chains"]},
            )
            for stub in table["routines"]
        }
        return LineTable(stubs, {own["path"]: dict(own["stops"]) for own in table["files"]})
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{file} is not a table from `rvjdk debug --write-lines`: {error}") from error
