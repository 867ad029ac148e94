"""Edits of what the stubs' generators build on: encodings, macros, declarations and the sizes of the stub buffers."""

import re

from rvjdk.review import declarations
from rvjdk.review.declarations import Piece
from rvjdk.review.hotspot import PORT, HotSpot

FILES = tuple(
    f"{PORT}{name}"
    for name in (
        *("assembler_riscv.hpp", "macroAssembler_riscv.hpp", "macroAssembler_riscv.cpp"),
        *("stubRoutines_riscv.hpp", "stubRoutines_riscv.cpp", "stubDeclarations_riscv.hpp"),
    )
)
_SIZE = re.compile(r"(do_arch_blob\(\w+, *|_stubs_code_size *= *)([1-9]\d*)\b")
_ENTRY = re.compile(r" ?\bdo_(?:stub|arch_entry)\([\w, ]*\)")


def find_names(base: HotSpot, head: HotSpot) -> set[str] | None:
    """The declarations that the edits of `FILES` affect. None unless only the stubs' generators use them."""
    changed: set[str] = set()
    pieces: list[Piece] = []
    for file in FILES:
        if base.text(file) == head.text(file):
            continue
        before = base.pieces(file)
        after = declarations.read_pieces(file, _with_old_sizes(base.text(file), head.text(file)))
        names = declarations.find_changed_names(*(_without_new_entries(before, side) for side in (before, after)))
        # C2 hands some tables to their stubs.
        if names is None or any(piece.is_data and piece.names & names for piece in before):
            return None
        changed |= names
        pieces += before
    if not changed:
        return changed
    reached = declarations.add_users(changed, [*pieces, *(piece for file in FILES for piece in head.pieces(file))])
    if reached is None or any(map(head.may_paste, reached)) or any(head.find_users(reached, besides=FILES)):
        return None
    return reached


def _with_old_sizes(old: str, new: str) -> str:
    """`new`, as if no stub buffer had grown."""
    sizes = {found[1]: int(found[2]) for found in _SIZE.finditer(old)}
    return _SIZE.sub(lambda found: f"{found[1]}{min(int(found[2]), sizes.get(found[1], int(found[2])))}", new)


def _without_new_entries(before: list[Piece], pieces: list[Piece]) -> list[Piece]:
    """A new line in the list of the port's stubs only declares a field and its getter."""
    known = {entry for piece in before for entry in _ENTRY.findall(piece.tokens[0])}

    def strip(directive: str) -> str:
        return _ENTRY.sub(lambda entry: entry[0] if entry[0] in known else "", directive)

    return [Piece((strip(p.tokens[0]),)) if p.tokens[0].startswith("#define STUBGEN_") else p for p in pieces]
