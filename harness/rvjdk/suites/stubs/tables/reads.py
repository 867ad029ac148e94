"""Which entries a stub's lookups have read, and which they have not. An entry is known by its address."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.riscv import isa
from rvjdk.riscv.analysis import lookups
from rvjdk.riscv.analysis.lookups import Lookup
from rvjdk.suites.stubs.tables import sites
from rvjdk.suites.timing import steps

Trace = dict[int, list[int]]
"""Of one case: the entries that each lookup read, in turn."""
# A table in a vector register has no address, so it gets one from here on.
_VECTOR_TABLES, _VECTOR_STRIDE = 1 << 60, 1 << 32
_BEYOND_ANY_VECTOR = 1 << 16
_ENTRIES_THAT_SHOW_A_STRIDE = 16
_FARTHEST_NEIGHBOUR = 4096


class Reads:
    """Addresses are those of the JVM whose code has the lookups `found`."""

    def __init__(self, stub: Stub, seed: int, found: Mapping[int, Lookup]) -> None:
        self.lookups, self._stub, self._seed = found, stub, seed
        self.stepped: dict[int, set[int]] = {site: set() for site in found}
        """The entries that each lookup was seen to read under the stepper."""
        self._bytes: set[int] = set()
        self._vectors: dict[tuple[tuple[int, int], ...], int] = {}

    def add_bytes(self, runs: Iterable[tuple[int, int, int]], there: Mapping[int, Lookup]) -> None:
        """Each run is a site, an address and a size, from a JVM with the lookups `there`."""
        moves = {site: self._move(site, there) for site, lookup in self.lookups.items() if lookup.tables}
        for site, address, size in runs:
            if site in moves:
                self._bytes.update(range(address + moves[site], address + moves[site] + size))

    def _move(self, site: int, there: Mapping[int, Lookup]) -> int:
        return min(self.lookups[site].tables) - min(there[site].tables)

    def add(self, trace: Trace) -> None:
        for site, entries in trace.items():
            for entry in set(entries) - self.stepped[site]:
                self.stepped[site].add(entry)
                self._bytes.update(range(entry, entry + self.lookups[site].width))

    def trace(self, case: Case, recorded: bytes, code_address: int, there: Mapping[int, Lookup]) -> Trace:
        trace: Trace = {}
        origins = {load: table for site in self.lookups for load, table in there[site].loads.items()}
        watched, calls = {*self.lookups, *origins}, iter(case.calls)
        pointers, loaded = dict[int, int](), dict[int, int]()
        for pc, word, values in steps.parsed(recorded):
            site = pc - code_address
            if pc == steps.NEW_CALL:
                pointers = self._pointers(case, next(calls), values)
            if site not in watched:
                continue
            if site in origins:
                loaded[site] = next(_addresses(word, values, pointers, origins[site]), 0) - origins[site]
            elif self.lookups[site].tables:
                move = self._move(site, there)
                addresses = _addresses(word, values, pointers, min(there[site].tables))
                trace.setdefault(site, []).extend(address + move for address in addresses)
            else:
                name = tuple((load, loaded[load]) for load in there[site].loads if load in loaded) or ((site, 0),)
                trace.setdefault(site, []).extend(self._elements(self.lookups[site], name, values))
        return trace

    def _pointers(self, case: Case, call: Sequence[object], starts: Sequence[int]) -> dict[int, int]:
        """By their registers."""
        buffers = {buffer.name: start for buffer, start in zip(case.buffers, starts, strict=True)}
        given = {register: call[place] for register, place in sites.places_of_registers(self._stub).items()}
        return {n: buffers[value.buffer] + value.offset for n, value in given.items() if isinstance(value, Pointer)}

    def _elements(self, lookup: Lookup, name: tuple[tuple[int, int], ...], indices: Sequence[int]) -> list[int]:
        table = self._vectors.setdefault(name, _VECTOR_TABLES + len(self._vectors) * _VECTOR_STRIDE)
        return [table + min(index, _BEYOND_ANY_VECTOR) * lookup.width for index in indices]

    def shows_in_audit(self, site: int) -> bool:
        """Whether the constants that the audit lists can show that it has read all its entries."""
        lookup = self.lookups[site]
        is_constant = bool(lookup.tables) and lookups.register_of(min(lookup.tables)) is None
        return is_constant and lookup.indices is not None

    def is_unbounded(self, site: int) -> bool:
        """Whether nothing but trying shows which entries it can read."""
        lookup = self.lookups[site]
        if lookup.indices is None:
            return True
        return bool(lookup.tables and self.stepped[site]) and bool(self.stepped[site].difference(*self._possible(site)))

    def unread(self, site: int) -> list[tuple[int, int, list[int]]]:
        """For each of its tables with such entries: its start, how many entries it has, and the numbers of those."""
        width, found = self.lookups[site].width, []
        tables = _filled(self.stepped[site]) if self.is_unbounded(site) else self._possible(site)
        for entries in tables:
            entries = _on_grid(entries, self.stepped[site])
            if numbers := [n for n, at in enumerate(entries) if not self._bytes >= {at, at + width - 1}]:
                found.append((entries[0], len(entries), numbers))
        return found

    def _possible(self, site: int) -> list[list[int]]:
        lookup = self.lookups[site]
        indices = lookup.indices or ()
        if not lookup.tables:
            tables = sorted({entry // _VECTOR_STRIDE * _VECTOR_STRIDE for entry in self.stepped[site]})
            return [[table + index * lookup.width for index in indices] for table in tables or [0]]
        return [[table + n for n in indices if self._is_inside(table + n)] for table in sorted(lookup.tables)]

    def _is_inside(self, address: int) -> bool:
        """Only a table that is an argument has a known end."""
        if (register := lookups.register_of(address)) is None:
            return True
        size = sites.constant_arrays(self._stub, self._seed)[sites.places_of_registers(self._stub)[register]]
        return 0 <= address - lookups.argument_table(register) < size


def _addresses(word: int, values: Sequence[int], pointers: Mapping[int, int], table: int) -> Iterator[int]:
    """Those of one step's load from that table, or one like it."""
    access = isa.memory_access(word)
    assert access is not None
    distance = access.displacement
    if (register := lookups.register_of(table)) is not None:
        distance += lookups.argument_table(register) - pointers[register]
    firsts = values if access.addressing is isa.Addressing.INDEXED else values[:1]
    # An element that is masked off has the address 0.
    return (address + distance for address in firsts if address)


def _stride(entries: Iterable[int]) -> int:
    return math.gcd(*(b - a for a, b in itertools.pairwise(entries))) or 1


def _filled(seen: Iterable[int]) -> list[list[int]]:
    """The tables of which these are some entries, among them the first and the last."""
    tables: list[list[int]] = []
    for entry in sorted(seen):
        if not tables or entry - tables[-1][-1] > _FARTHEST_NEIGHBOUR:
            tables.append([])
        tables[-1].append(entry)
    return [list(range(table[0], table[-1] + 1, _stride(table))) for table in tables]


def _on_grid(entries: list[int], seen: set[int]) -> list[int]:
    """The analysis knows only strides that are powers of two, so it takes rows of 3 or 12 bytes for more entries."""
    read = [entry for entry in entries if entry in seen]
    if len(read) < _ENTRIES_THAT_SHOW_A_STRIDE:
        return entries
    stride = _stride(read)
    odd_part = stride // (stride & -stride)
    return [entry for entry in entries if (entry - read[0]) % odd_part == 0]
