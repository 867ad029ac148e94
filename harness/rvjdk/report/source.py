"""Instructions with the generator's lines: cited in a sentence, or with the source beside them."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rvjdk.base.ui import counted, printable
from rvjdk.jvm.lines.model import Chain
from rvjdk.report.paths import file_name, short_path, tree_path
from rvjdk.results import Blame, Result

Cite = Callable[[str, Sequence[Blame]], str]
"""Gives a sentence its final form. It gets the instructions in the order in which the sentence names them."""
CHANGED = "changed lines that the failing case ran"
_MOST_SHOWN = 8
_BETWEEN_NEIGHBOURS = ("; ", ", ", " and ")


class Row(NamedTuple):
    """Of a listing. A call has no `instruction`, and an instruction has no `line` if the row above has the same."""

    instruction: str
    depth: int = 0
    line: str = ""
    text: str = ""


def make_blame(instruction: str, chain: Chain) -> Blame:
    return Blame(instruction, tuple(map(str, chain)), tuple(line.text.strip() for line in chain))


def lay_out(blames: Iterable[Blame]) -> Iterator[Row]:
    """As the generator ran: a call stands once, above all that it emitted."""
    above: tuple[str, ...] = ()
    for blame in blames:
        if blame.lines == above or not blame.lines:
            above = blame.lines
            yield Row(blame.instruction)
            continue
        calls, depth = blame.lines[::-1], 0
        while depth < min(len(calls) - 1, len(above)) and calls[depth] == above[-1 - depth]:
            depth += 1
        texts = dict(zip(blame.lines, blame.texts, strict=False))
        for level, line in enumerate(calls[depth:], depth):
            instruction = blame.instruction if level == len(calls) - 1 else ""
            yield Row(instruction, level, line, " ".join(texts.get(line, "").split()))
        above = blame.lines


def source_of(row: Row) -> str:
    """What stands beside the instruction in plain text."""
    return printable(f"{'  ' * row.depth}{file_name(row.line)}  {row.text}".rstrip()) if row.line else ""


def trace(blame: Blame, spell: Callable[[str], str]) -> Iterator[str]:
    """As a stack trace in plain text."""
    texts = dict(zip(blame.lines, blame.texts, strict=False))
    for level, line in enumerate(blame.lines):
        text = " ".join(texts.get(line, "").split())
        yield printable(f"{'from' if level else 'at':>4} {spell(line)}  {text}".rstrip())


def select(instructions: Iterable[str], blames: Iterable[Blame]) -> list[Blame]:
    by_name = {blame.instruction: blame for blame in blames}
    return [by_name[name] for name in instructions if name in by_name]


def named_in(text: str, blames: Iterable[Blame]) -> list[Blame]:
    """In the order of the text."""
    places = {blame: _end_of(blame.instruction, text) for blame in blames}
    return sorted((blame for blame, end in places.items() if end), key=places.__getitem__)


def blamed_for_fault(result: Result) -> list[Blame]:
    """Without the instructions that the result names only because they did not run."""
    unreached = {*result.unfollowed, *(name for _, name in (result.reach.unexamined if result.reach else ()))}
    return [
        blame
        for blame in result.blamed
        if blame.instruction not in unreached or blame.instruction in result.sites or named_in(result.detail, [blame])
    ]


def describe_lines(blamed: Sequence[Blame], changed: Sequence[Blame]) -> Iterator[str]:
    """A fault's lines in plain text, for readers on other machines."""
    # An unrolled loop has many instructions from one line, and the first stands for them.
    by_line: dict[tuple[str, ...], list[Blame]] = {}
    for blame in blamed:
        by_line.setdefault(blame.lines[:1], []).append(blame)
    for first, *others in list(by_line.values())[:_MOST_SHOWN]:
        yield printable(first.instruction) + (f", and {len(others):,} more from the same line" if others else "")
        yield from trace(first, tree_path)
    if len(by_line) > _MOST_SHOWN:
        yield f"and {counted(len(by_line) - _MOST_SHOWN, 'more line')} in report.html"
    if changed:
        yield f"{CHANGED}:"
    for blame in changed[:_MOST_SHOWN]:
        yield from itertools.islice(trace(blame, tree_path), 1)
    if len(changed) > _MOST_SHOWN:
        yield f"and {counted(len(changed) - _MOST_SHOWN, 'more line')} in report.html"


def cite_here(text: str, blames: Sequence[Blame]) -> str:
    """For the terminal."""
    return _cite(text, blames, short_path)


def cite_in_full(text: str, blames: Sequence[Blame]) -> str:
    return _cite(text, blames, str)


def cite_in_tree(text: str, blames: Sequence[Blame]) -> str:
    """For readers on other machines."""
    return _cite(text, blames, tree_path)


def _cite(text: str, blames: Sequence[Blame], spell: Callable[[str], str]) -> str:
    """Each instruction is followed by its lines. Neighbours from the same lines share them."""
    pieces: list[tuple[str, tuple[str, ...]]] = []
    for blame in blames:
        if not blame.lines or not (end := _end_of(blame.instruction, text)):
            continue
        piece, text = text[:end], text[end:]
        if pieces and pieces[-1][1] == blame.lines and piece.removesuffix(blame.instruction) in _BETWEEN_NEIGHBOURS:
            piece = pieces.pop()[0] + piece
        pieces.append((piece, blame.lines))
    files: set[str] = set()

    def name(line: str) -> str:
        """A file's folder is given once."""
        file = line.rpartition(":")[0]
        is_new = file not in files
        files.add(file)
        return printable(spell(line) if is_new else file_name(line))

    cited, last_calls = "", list[str]()
    for piece, (line, *calls) in pieces:
        places = [name(line), *(["the same"] if calls and calls == last_calls else map(name, calls))]
        cited += f"{piece} (at {', from '.join(places)})"
        last_calls = calls
    return cited + text


def _end_of(instruction: str, text: str) -> int:
    """0 if the text does not name it. `+0x4 li a0,1` is not in `+0x4 li a0,16`."""
    found = re.search(rf"{re.escape(instruction)}(?![\w(]|[.,]\w)", text) if instruction in text else None
    return found.end() if found else 0
