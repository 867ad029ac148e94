"""A stub's closure: its code, the generated code that it calls, and the whole of each table that these name.

Nothing proves that a stub touches no more. So a closure stands for a stub only in a run that offers it nothing else.
"""

import bisect
import functools
import hashlib
import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import swallowed
from rvjdk.jvm import arrays
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.symbols import Symbols
from rvjdk.jvm.target import Target
from rvjdk.riscv import isa, relocation
from rvjdk.riscv.decoder import decode
from rvjdk.riscv.demands import Memory

_ALIGNMENT, _NEIGHBOURS = 64, 4096
_LONGEST_UNNAMED = 1 << 14
_PLAIN_FLAG = re.compile(r"-XX:([+-]\w+|\w+=\d+[kKmMgG]?)")
_RETURN = re.compile(rb"\x82\x80|\x67\x80\x00\x00")
_SEGMENT = struct.Struct("<QQ")


@dataclass(frozen=True)
class Piece:
    address: int
    content: bytes
    is_code: bool = False
    is_writable: bool = False

    @property
    def addresses(self) -> range:
        return range(self.address, self.address + len(self.content))


@dataclass(frozen=True)
class Closure:
    pieces: tuple[Piece, ...]
    """The stub's own comes first. Others may overlap."""
    key: str
    """It stays the same when the pieces move, if they keep their alignment and their neighbours."""


class _Open(Exception):
    """The stub needs something that only a live JVM has."""


def has_plain_flags(target: Target) -> bool:
    """An agent, or a file of options that names one, may change a stub after the probe has seen it."""
    return all(map(_PLAIN_FLAG.fullmatch, target.jvm_args))


def are_possible(target: Target) -> bool:
    return target.machine.backend == "user" and has_plain_flags(target) and arrays.are_usual(target)


def find_closures(
    stubs: Mapping[str, StubCode], stub_map: StubMap, code_cache: Memory, data: bytes
) -> dict[str, Closure]:
    """`data` has libjvm's writable segments, as guest/stubs.c wrote them."""
    assert stub_map.libjvm_file is not None
    process = _Process(stub_map, code_cache, _segments(data), _symbols(stub_map.libjvm_file))
    return {name: found for name, stub in stubs.items() if (found := process.close(stub))}


def _segments(data: bytes) -> list[Memory]:
    segments, at = [], 0
    while at < len(data):
        address, size = _SEGMENT.unpack_from(data, at)
        at += _SEGMENT.size + size
        segments.append(Memory(address, data[at - size : at]))
    return segments


def _symbols(library: Path) -> Symbols:
    status = library.stat()
    return _symbols_of(library, status.st_ino, status.st_ctime_ns)


@functools.lru_cache(maxsize=4)
def _symbols_of(library: Path, *_version: int) -> Symbols:
    return Symbols(library)


class _Process:
    def __init__(self, stub_map: StubMap, code_cache: Memory, segments: list[Memory], symbols: Symbols) -> None:
        self._map, self._code_cache, self._segments, self._symbols = stub_map, code_cache, segments, symbols
        self._starts = sorted(stub.address for stub in stub_map.stubs.values())
        self._libjvm = range(stub_map.libjvm, max(one.address + len(one.contents) for one in segments))

    def close(self, stub: StubCode) -> Closure | None:
        try:
            return self._close(stub)
        except _Open as error:
            swallowed(error)
            return None

    def _close(self, stub: StubCode) -> Closure:
        pieces = [Piece(stub.address, stub.code, is_code=True)]
        routines, described = [(pieces[0], stub.entry)], []
        addressed: set[Piece] = set()
        for piece, entry in routines:
            masked = []
            for reference in relocation.references(piece.content, entry):
                address = reference.value + (piece.address if reference.is_relative else 0)
                if (target := piece if address in piece.addresses else self._piece_at(address, reference)) is None:
                    continue
                if target.address == address and _counts_back(piece.content, reference):
                    target = self._with_start(target)
                addressed |= set() if reference.is_jump else {target}
                pieces += [target] if target not in pieces else []
                if reference.is_jump and (target, address - target.address) not in routines:
                    routines.append((target, address - target.address))
                masked.append((reference, pieces.index(target), address - target.address))
            content = self._without_messages(piece.content, entry)
            code = relocation.key_without(content, tuple(reference for reference, _, _ in masked))
            described.append((pieces.index(piece), entry, code, [place for _, *place in masked]))
        run = {piece for piece, _ in routines}
        tables = [_digest(piece.content) if piece not in run else "" for piece in pieces]
        return Closure(tuple(pieces), cache.key_of(described, tables, list(_layout(pieces, addressed))))

    def _without_messages(self, code: bytes, entry: int) -> bytes:
        """After each `stop` lies the address of its message, which only the JVM's crash report reads."""
        rest = bytearray(code)
        for offset, word in isa.control_flow(code, entry).instructions.items():
            pointer = code[offset + 4 : offset + 12]
            if isa.is_stop(word) and len(pointer) == 8 and int.from_bytes(pointer, "little") in self._libjvm:
                rest[offset + 4 : offset + 12] = bytes(8)
        return bytes(rest)

    def _piece_at(self, address: int, reference: relocation.Reference) -> Piece | None:
        """None for a number that is no address."""
        if self._code_cache.word_at(address) is not None:
            return self._generated(address, is_jump=reference.is_jump)
        if reference.is_jump or reference.is_relative:
            raise _Open
        return self._in_libjvm(address) if address in self._libjvm else None

    def _generated(self, address: int, *, is_jump: bool) -> Piece:
        if name := self._map.stub_at(address):
            return Piece(self._map.stubs[name].address, self._map.stubs[name].code, is_code=True)
        following = self._starts[bisect.bisect_right(self._starts, address) :][:1]
        content = _read(self._code_cache, range(address, min([address + _LONGEST_UNNAMED, *following])))
        if is_jump:
            last, word = max(isa.control_flow(content).instructions.items())
            content = content[: last + isa.length(word)]
        return Piece(address, content, is_code=True)

    def _with_start(self, end: Piece) -> Piece:
        """A table with no name that is addressed by its end. It is taken to begin after the code before it."""
        if not end.is_code or self._map.stub_at(end.address):
            return end
        ends = (stub.addresses.stop for stub in self._map.stubs.values() if stub.address < end.address)
        before = _read(
            self._code_cache, range(max(self._code_cache.address, end.address - _LONGEST_UNNAMED, *ends), end.address)
        )
        table = _RETURN.split(before)[-1]
        return Piece(end.address - len(table), table + end.content, is_code=True)

    def _in_libjvm(self, address: int) -> Piece:
        base = self._map.libjvm
        if (extent := self._symbols.find_data(address - base, _LONGEST_UNNAMED)) is None:
            raise _Open
        span = range(base + extent.start, base + extent.stop)
        segment = next((one for one in self._segments if one.word_at(address) is not None), None)
        if segment is None:
            return Piece(span.start, self._symbols.read_constant(extent))
        # A table that is still empty is filled later, by the JVM or by the stub.
        if not any(content := _read(segment, span)):
            raise _Open
        return Piece(span.start, content, is_writable=True)


def _counts_back(code: bytes, reference: relocation.Reference) -> bool:
    after = reference.offsets[-1] + isa.length(code[reference.offsets[-1]])
    following = decode(isa.encoding_at(code, after)) if after < len(code) and not reference.is_jump else None
    return following is not None and following.mnemonic == "sub"


def _read(memory: Memory, span: range) -> bytes:
    return memory.contents[span.start - memory.address : span.stop - memory.address]


def _layout(pieces: list[Piece], addressed: set[Piece]) -> Iterable[object]:
    """A stub may rely on the alignment of a piece whose address it takes, or run from the end of one into the next."""
    for piece in pieces:
        gaps = [other.address - piece.addresses.stop for other in pieces]
        near = [(number, gap) for number, gap in enumerate(gaps) if -len(piece.content) <= gap < _NEIGHBOURS]
        yield piece.address % _ALIGNMENT if piece in addressed else None, piece.is_code, piece.is_writable, near


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
