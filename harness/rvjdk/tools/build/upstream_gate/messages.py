"""GCC's warnings and errors: reading them, telling the new from the old, and finding the line to blame."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rvjdk.tools.build.generators import text_of
from rvjdk.tools.build.tree import Tree
from rvjdk.tools.build.upstream_gate.model import Diagnostic

_PLACE = r"(?P<file>[^\s:][^:]*):(?P<line>\d+)(?::(?P<column>\d+))?"
# The assembler writes its kinds with a capital.
_MESSAGE = re.compile(rf"(?:{_PLACE}|[^:]+): (?P<kind>[Ww]arning|(?:fatal )?[Ee]rror): (?P<text>.*)")
_LEADS_TO_NEXT = (
    re.compile(rf"{_PLACE}: +(?:recursively )?required (?:from|by) .*"),
    re.compile(rf" +inlined from .* at {_PLACE}[,:]"),
)
_LEADS_TO_LAST = re.compile(rf"{_PLACE}: note: in expansion of macro .*")
_INCLUDED_FROM = re.compile(rf"(?:In file included| +) from {_PLACE}[,:]")


class Place(NamedTuple):
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Message:
    severity: Literal["warning", "error"]
    text: str
    places: tuple[Place, ...]
    """The one that GCC blames, and then the macros, templates and inlined calls that led there."""
    included_from: tuple[Place, ...]
    unit: str


def parse(output: str, unit: str, name_of: Callable[[str], str]) -> list[Message]:
    """`name_of` makes a path relative to the tree."""

    def place(found: re.Match[str]) -> list[Place]:
        return [Place(name_of(found["file"]), int(found["line"]), int(found["column"] or 0))] if found["file"] else []

    messages: list[Message] = []
    callers: list[Place] = []
    includers: list[Place] = []
    for line in output.split("\n"):
        if found := _MESSAGE.fullmatch(line):
            severity: Literal["warning", "error"] = "warning" if found["kind"].lower() == "warning" else "error"
            messages.append(Message(severity, found["text"], (*place(found), *callers), tuple(includers), unit))
            callers, includers = [], []
        elif (found := _LEADS_TO_LAST.fullmatch(line)) and messages:
            last = messages.pop()
            places = (*last.places, *place(found))
            messages.append(Message(last.severity, last.text, places, (*last.included_from, *includers), unit))
            includers = []
        elif found := _LEADS_TO_NEXT[0].fullmatch(line) or _LEADS_TO_NEXT[1].fullmatch(line):
            callers += place(found)
        elif found := _INCLUDED_FROM.fullmatch(line):
            includers += place(found)
        elif ": note: " in line:
            includers = []
    return messages


def distinct(messages: Iterable[Message]) -> list[Message]:
    """A header's message comes once from each file that includes it."""
    return list({(one.text, one.places or one.unit): one for one in messages}.values())


def split_new(
    found: Sequence[Message], head: Tree, before: Sequence[Message], base: Tree
) -> tuple[list[Message], list[Message]]:
    """Those of `found` that the base does not have, and the others. Lines move, so a line is known by its text."""

    def exact(message: Message, side: Tree) -> object:
        return message.text, tuple((place.file, _code_at(side, place)) for place in message.places)

    def loose(message: Message, side: Tree) -> object:
        """For a line that was edited, and had the same warning before."""
        return message.text, tuple(place.file for place in message.places)

    new, unmatched = list(found), list(before)
    for key in (exact, loose):
        ours, theirs = [key(one, head) for one in new], [key(one, base) for one in unmatched]
        new, unmatched = _without(new, ours, Counter(theirs)), _without(unmatched, theirs, Counter(ours))
    return new, [one for one in found if one not in new]


def _without(messages: Sequence[Message], keys: Sequence[object], taken: Counter[object]) -> list[Message]:
    left = []
    for message, key in zip(messages, keys, strict=True):
        taken[key] -= 1
        if taken[key] < 0:
            left.append(message)
    return left


def _code_at(side: Tree, place: Place) -> str:
    return "".join("".join(text_of(side, place.file).split("\n")[place.line - 1 : place.line]).split())


def blame(message: Message, head: Tree, edited_lines: Mapping[str, Collection[int]], origin: str) -> Diagnostic:
    """An edited line goes before the macro that it uses. `origin` stands for generated code that has no line."""
    in_tree = [place for place in message.places if place.file in head.hashes]
    in_edited = [place for place in in_tree if place.file in edited_lines]
    on_edited = [place for place in in_edited if place.line in edited_lines[place.file]]
    includers = [place for place in message.included_from if place.file in head.hashes]
    if best := [*on_edited, *in_edited, *in_tree, *includers]:
        # adlc rewrites the lines that it copies.
        column = 0 if best[0].file.endswith(".ad") else best[0].column
        return Diagnostic(best[0].file, best[0].line, column, message.severity, message.text)
    where = "".join(f" (at {posixpath.basename(place.file)}:{place.line})" for place in message.places[:1])
    file = message.unit if message.unit in head.hashes else origin
    return Diagnostic(file, 0, 0, message.severity, message.text + where)
