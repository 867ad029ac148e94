"""What a check prints at its end: the table, the absent stubs, the findings and, last of all, the headline."""

import textwrap
from collections.abc import Iterable, Iterator

from rich.text import Text

from rvjdk.base import ui
from rvjdk.report import descriptions, gate, grid, headline, remarks
from rvjdk.report.descriptions import Description
from rvjdk.report.model import Report
from rvjdk.report.paths import short_path
from rvjdk.results import Verdict

_STYLES = {
    Verdict.FAIL: "bold red",
    Verdict.ERROR: "bold magenta",
    Verdict.KNOWN: "yellow",
    Verdict.PASS: "green",
    Verdict.ABSENT: "dim",
}
_OUTCOME_STYLES = {
    gate.Outcome.FAILED: "bold red",
    gate.Outcome.NO_NEW_FAULT: "bold yellow",
    gate.Outcome.PASSED: "bold green",
}
_INDENT = " " * 6


def show(report: Report) -> None:
    sections: list[Iterable[Text | str]] = [
        _table(report),
        _wrapped(remarks.absences(report), "", " " * 8),
        _wrapped(remarks.coverage(report), "", "  "),
        *map(_finding, descriptions.describe_findings(report)),
        [remarks.setting(report), *remarks.circumstances(report)],
        [*remarks.open_points(report), f"{remarks.duration(report)}; report in {short_path(report.out)}"],
        [_headline(report)],
    ]
    for section in sections:
        if lines := list(section):
            ui.output.print()
            for line in lines:
                ui.output.print(line)


def _headline(report: Report) -> Text:
    style = _OUTCOME_STYLES.get(gate.decide(report).outcome, "bold magenta")
    return Text.assemble((f"{headline.state(report)}:", style), " ", headline.facts(report))


def _table(report: Report) -> Iterator[Text | str]:
    table = grid.build_grid(report)
    if not table.rows:
        return
    margin = max(map(len, table.rows)) + 2
    names = [members[0] for members in table.columns]
    fits = len(names) == len(report.profiles) and margin + sum(max(len(n), 5) + 1 for n in names) <= ui.output.width
    titles = names if fits else [str(number) for number in range(1, len(names) + 1)]
    widths = [max(len(title), 5) + 1 for title in titles]
    yield Text("".ljust(margin) + "".join(map(str.ljust, titles, widths)).rstrip(), "bold")
    for row in table.rows:
        line = Text(row.ljust(margin))
        for name, width in zip(names, widths, strict=True):
            verdict = table.cells.get((row, name))
            line.append((grid.WORDS[verdict] if verdict else "").ljust(width), verdict and _STYLES[verdict])
        line.rstrip()
        yield line
    yield ""
    if not fits:
        for title, members in zip(titles, table.columns, strict=True):
            yield f"{title:>3}  {grid.column_title(report, members)}"
    yield "    ".join(grid.LEGEND)


def _finding(finding: Description) -> Iterator[Text | str]:
    yield Text.assemble((finding.verdict.upper().ljust(len(_INDENT)), _STYLES[finding.verdict]), finding.title)
    yield from (_INDENT + line for line in finding.details)
    yield from _wrapped([finding.explanation], _INDENT, _INDENT)
    yield from (f"{_INDENT}{label + ':':8}{command}" for label, command in finding.commands)


def _wrapped(texts: Iterable[str], first: str, rest: str) -> Iterator[str]:
    width = min(max(ui.output.width, 80), 120)
    for text in texts:
        yield from textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
