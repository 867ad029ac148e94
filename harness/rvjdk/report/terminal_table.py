"""The table of verdicts on a terminal. It has a column for each profile or, where those are many, for each suite."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from rvjdk.base import ui
from rvjdk.report import grid
from rvjdk.report.grid import Grid
from rvjdk.report.model import Report
from rvjdk.results import Verdict

STYLES = {
    Verdict.FAIL: "bold red",
    Verdict.ERROR: "bold magenta",
    Verdict.KNOWN: "yellow",
    Verdict.PASS: "green",
    Verdict.UNDECIDED: "cyan",
    Verdict.ABSENT: "dim",
}
_NARROWEST, _WIDEST = 80, 120


def render(report: Report, *, is_folded: bool = False) -> Iterator[Text | str]:
    """Without the rows of stubs that are absent everywhere. Folded, the rows with equal cells share a line."""
    table = grid.build_grid(report)
    present = {row for (row, _), verdict in table.cells.items() if verdict != Verdict.ABSENT}
    if rows := [row for row in table.rows if row in present]:
        is_wide = bool(report.environment.auto) or len(table.columns) > grid.MOST_COLUMNS
        yield from _by_suite(report, rows, is_folded) if is_wide else _by_profile(report, table, rows, is_folded)


def _by_profile(report: Report, table: Grid, rows: Sequence[str], is_folded: bool) -> Iterator[Text | str]:
    names = [members[0] for members in table.columns]
    cells = {row: [_word(table.cells.get((row, name))) for name in names] for row in rows}
    cells = _folded(cells) if is_folded else cells
    needed = max(map(len, cells)) + 2 + sum(max(len(name), 5) + 1 for name in names)
    has_room = len(names) == len(report.profiles) and needed <= ui.output.width
    titles = names if has_room else [str(number) for number in range(1, len(names) + 1)]
    yield from _aligned(titles, cells)
    if not has_room:
        about = [f"{n}={grid.column_title(report, members)}" for n, members in enumerate(table.columns, 1)]
        width = min(max(ui.output.width, _NARROWEST), _WIDEST)
        is_short = len(names) == len(report.profiles)
        yield from textwrap.wrap("  ".join(about), width, break_on_hyphens=False) if is_short else about
    yield "    ".join([*grid.legend(report, table.cells.values()), grid.ABSENT_LEGEND])


def _by_suite(report: Report, rows: Sequence[str], is_folded: bool) -> Iterator[Text | str]:
    suites = [suite for suite in report.run.tests if any(result.suite == suite for result in report.results)]
    tested: dict[str, dict[str, list[Verdict]]] = {row: {suite: [] for suite in suites} for row in rows}
    for suite in suites:
        for (row, _profile), verdict in grid.find_cells([r for r in report.results if r.suite == suite]).items():
            if verdict != Verdict.ABSENT:
                tested[row][suite].append(verdict)
    cells = {row: list(map(_tally, tested[row].values())) for row in rows}
    yield from _aligned(suites, _folded(cells) if is_folded else cells)
    shown = {verdict for row in tested.values() for verdicts in row.values() for verdict in verdicts}
    yield "    ".join([*grid.legend(report, shown), "with the number of profiles"])


def _folded(rows: Mapping[str, list[Text]]) -> dict[str, list[Text]]:
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, cells in rows.items():
        alike.setdefault(tuple(cell.plain for cell in cells), []).append(name)
    return {ui.listed(names, 2): rows[names[0]] for names in alike.values()}


def _word(verdict: Verdict | None) -> Text:
    return Text(grid.WORDS[verdict], STYLES[verdict]) if verdict else Text()


def _tally(verdicts: Sequence[Verdict]) -> Text:
    counts = [(verdict, verdicts.count(verdict)) for verdict in Verdict if verdict in verdicts]
    return Text(", ").join(_word(verdict).append(f" {count:,}") for verdict, count in counts)


def _aligned(titles: Sequence[str], rows: Mapping[str, Sequence[Text]]) -> Iterator[Text]:
    margin = max(map(len, rows)) + 2
    widths = [max(5, len(title), *(len(cells[n]) for cells in rows.values())) for n, title in enumerate(titles)]
    gap = 1 if max(widths) <= 5 or len(titles) > 4 else 2
    for name, cells in [("", [Text(title, "bold") for title in titles]), *rows.items()]:
        line = Text(name.ljust(margin))
        for cell, width in zip(cells, widths, strict=True):
            line.append_text(cell).append(" " * (width + gap - len(cell)))
        line.rstrip()
        yield line
