"""Which stubs' generators an edit touches, or leads into."""

import re
from collections.abc import Iterator

from rvjdk.intrinsics import registry
from rvjdk.review import declarations
from rvjdk.review.declarations import Piece
from rvjdk.review.hotspot import GENERATOR, HotSpot

_LIST_OF_STUBS = re.compile(r"void generate_(?:initial|continuation|compiler|final)_stubs ?\( ?\) ?\{.*\}")
_FIELD = re.compile(r"\bStubRoutines::(?:riscv::)?_(\w+) ?=(?!=)(?=([^;]*))")


def find_stubs(base: HotSpot, head: HotSpot, names: set[str]) -> set[str] | None:
    """`names` are the flags and declarations that changed elsewhere. None if it may be any stub."""
    files = sorted(filter(GENERATOR.fullmatch, {*base.files, *head.files}))
    before, after = ([piece for file in files for piece in _read_generator(side, file)] for side in (base, head))
    changed = declarations.find_changed_names(before, after)
    reached = None if changed is None else declarations.add_users(changed | names, {*before, *after})
    return None if reached is None else reached.intersection(registry.stubs())


def find_rewired(base: HotSpot, head: HotSpot) -> set[str]:
    """The stubs whose field in `StubRoutines` is set in another way. Only their callers go by that field."""
    before, after = map(_read_assignments, (base, head))
    return {stub for stub in registry.stubs() if before.get(stub) != after.get(stub)}


def _read_assignments(source: HotSpot) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for file in filter(GENERATOR.fullmatch, source.files):
        for field, value in _FIELD.findall(" ".join(piece.code for piece in source.pieces(file))):
            found.setdefault(field, []).append(value)
    return found


def _read_generator(source: HotSpot, file: str) -> Iterator[Piece]:
    """A statement that generates stubs is named after them, and after their fields."""
    for piece in source.pieces(file):
        if not _LIST_OF_STUBS.fullmatch(piece.code):
            yield piece
            continue
        yield piece.heading
        for statement in declarations.split(piece.body):
            stubs = {field for field, _ in _FIELD.findall(statement.code)}
            # Another field may hold a table, or code that any stub calls.
            known = stubs if stubs.issubset(registry.stubs()) else set()
            yield declarations.name_piece(statement, [*known, *(f"_{stub}" for stub in known)])
