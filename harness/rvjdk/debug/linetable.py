"""The table from which the GDB scripts know each instruction's line, and the stubs that a line emitted code for."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.jvm import lines
from rvjdk.jvm.lines import Chain, Line, StubLines
from rvjdk.jvm.target import Target
from rvjdk.riscv import relocation
from rvjdk.riscv.profiles import Profile

FORMAT = 1
# What comes after one of these need not be generated whenever what comes before it is.
_BARRIER = re.compile(r"[}#]|\b(return|break|continue)\b")


@dataclass(frozen=True)
class Place:
    """A line as a user names it: `file` is a path or its end."""

    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


def parse_place(text: str) -> Place:
    """As findings and compilers print it, so also with a column or a last colon."""
    found = re.fullmatch(r"(.+?):([1-9][0-9]*)(:[0-9]+)?:?", text.strip(), re.S)
    if not found:
        raise BadInput(f"--line {text!r} is not FILE:LINE, such as stubGenerator_riscv.cpp:2671")
    return Place(found[1], int(found[2]))


class LineTable:
    def __init__(self, stubs: Mapping[str, StubLines]) -> None:
        """The code that a stub calls has its lines under its own name."""
        self._code = {name: stub.code for name, stub in stubs.items()}
        self._chains = {
            name: {offset: chain for offset, chain in stub.by_offset.items() if 0 <= offset < len(stub.code.code)}
            for name, stub in stubs.items()
        }
        self._distinct = {name: list(dict.fromkeys(own.values())) for name, own in self._chains.items()}
        self._lines = list(dict.fromkeys(line for own in self._distinct.values() for chain in own for line in chain))
        self._stops = _find_stops(self._lines)

    def find_stubs(self, place: Place, cpu: str, wanted: Sequence[str] = ()) -> tuple[Place, list[str]]:
        """The place as GDB will know it, and the stubs that have it. One of `wanted`, if any, must reach it."""
        file = self._find_file(place, cpu)
        stops = self._stops[file]
        if place.number not in stops:
            nearest = min(stops.values(), key=lambda number: abs(number - place.number))
            raise BadInput(f"--line {place} emitted no code on {cpu}; the nearest line that did is {nearest}")

        def has_line(chain: Chain) -> bool:
            return any(line.number == stops[place.number] and line.file == file for line in chain)

        found = [name for name, own in self._distinct.items() if any(map(has_line, own))]
        may_call = any(name not in self._code or self._code[name].flow.leaves_stub for name in wanted)
        if wanted and not may_call and set(wanted).isdisjoint(found):
            raise BadInput(f"--line {place} emitted code for {ui.listed(found)}, and none for {ui.listed(wanted)}")
        return Place(file.name, place.number), found

    def _find_file(self, place: Place, cpu: str) -> Path:
        """A finding may name another copy of the tree."""
        given = Path(place.file).expanduser()
        for line in self._lines:
            if f"/{line.file}".endswith(f"/{given}") or str(given.resolve()).endswith(f"/{line.name}"):
                return line.file
        names = ", ".join(sorted(file.name for file in self._stops))
        raise BadInput(f"--line {place}: that file emitted no stub's code on {cpu}; these did: {names}")

    def as_json(self) -> str:
        files = {file: index for index, file in enumerate(self._stops)}
        numbers = {line: index for index, line in enumerate(self._lines)}
        chains: dict[Chain, int] = {}
        stubs = [
            {
                "blob": code.blob,
                "code": code.code.hex(),
                "entry": code.entry,
                "moving": [offset for own in relocation.references(code.code, code.entry) for offset in own.offsets],
                "chains": [[offset, chains.setdefault(own, len(chains))] for offset, own in self._chains[name].items()],
            }
            for name, code in self._code.items()
            if self._chains[name]
        ]
        table = {
            "format": FORMAT,
            "files": [{"path": str(file), "stops": sorted(stops.items())} for file, stops in self._stops.items()],
            "lines": [[files[line.file], line.number, line.function] for line in self._lines],
            "chains": [[numbers[line] for line in chain] for chain in chains],
            "routines": stubs,
        }
        return json.dumps(table, separators=(",", ":")) + "\n"


def find_table(target: Target, profile: Profile) -> LineTable | None:
    """For all stubs, since a user may stop anywhere."""
    found = lines.find_lines(replace(target, watches_all_code=True), profile)
    return LineTable(found) if found else None


def _find_stops(emitters: Iterable[Line]) -> dict[Path, dict[int, int]]:
    """A breakpoint on a label, a comment or a declaration stops at the next line that emits code."""
    emitters = list(emitters)
    stops: dict[Path, dict[int, int]] = {}
    for line in emitters:
        stops.setdefault(line.file, {})[line.number] = line.number
    for line in emitters:
        own = stops[line.file]
        for number in range(line.number - 1, 0, -1) if line.text else ():
            if number in own or _BARRIER.search(replace(line, number=number).text.partition("//")[0]):
                break
            own[number] = line.number
    return stops
