"""What a check prints at its end: the table, the absent stubs, the findings and a summary."""

import textwrap
from collections.abc import Iterable, Iterator

from rich.text import Text

from rvjdk.base import ui
from rvjdk.report import wording
from rvjdk.report.model import Report
from rvjdk.results import Verdict

_STYLES = {
    Verdict.FAIL: "bold red",
    Verdict.ERROR: "bold magenta",
    Verdict.KNOWN: "yellow",
    Verdict.PASS: "green",
    Verdict.ABSENT: "dim",
}
_INDENT = " " * 6


def show(report: Report) -> None:
    sections: list[Iterable[Text | str]] = [
        _table(report),
        _wrapped(wording.absences(report), "", " " * 8),
        _wrapped(wording.coverage(report), "", "  "),
        *map(_story, wording.stories(report)),
        [*wording.circumstances(report), f"{wording.tally(report)}; report in {wording.short(report.out)}"],
    ]
    for section in sections:
        if lines := list(section):
            ui.output.print()
            for line in lines:
                ui.output.print(line)


def _table(report: Report) -> Iterator[Text | str]:
    grid = wording.grid(report)
    if not grid.rows:
        return
    margin = max(map(len, grid.rows)) + 2
    names = [members[0] for members in grid.columns]
    fits = len(names) == len(report.profiles) and margin + sum(max(len(n), 5) + 1 for n in names) <= ui.output.width
    titles = names if fits else [str(number) for number in range(1, len(names) + 1)]
    widths = [max(len(title), 5) + 1 for title in titles]
    yield Text("".ljust(margin) + "".join(map(str.ljust, titles, widths)).rstrip(), "bold")
    for row in grid.rows:
        line = Text(row.ljust(margin))
        for name, width in zip(names, widths, strict=True):
            verdict = grid.cells.get((row, name))
            line.append((wording.WORDS[verdict] if verdict else "").ljust(width), verdict and _STYLES[verdict])
        line.rstrip()
        yield line
    yield ""
    for title, members in zip(titles, grid.columns, strict=True) if not fits else ():
        yield f"{title:>3}  {wording.column_title(report, members)}"
    yield wording.LEGEND


def _story(story: wording.Story) -> Iterator[Text | str]:
    yield Text.assemble((story.verdict.upper().ljust(len(_INDENT)), _STYLES[story.verdict]), story.title)
    yield from (_INDENT + line for line in story.details)
    yield from _wrapped([story.explanation], _INDENT, _INDENT)
    yield from (f"{_INDENT}{label + ':':8}{command}" for label, command in story.commands)


def _wrapped(texts: Iterable[str], first: str, rest: str) -> Iterator[str]:
    width = min(max(ui.output.width, 80), 120)
    for text in texts:
        yield from textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
