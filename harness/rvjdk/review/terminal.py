"""What a review prints at its end. Unlike the page, it has local paths, explanations and the commands to go on with."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.bench import on_board
from rvjdk.report import annotations, descriptions, disclosure, local_paths, terminal
from rvjdk.report.annotations import Annotation, Level
from rvjdk.report.paths import short_path
from rvjdk.results import Verdict
from rvjdk.review import board_notes, entries, files, page, scope_notes, stub_table
from rvjdk.review.entries import Entry, Standing
from rvjdk.review.pipeline import Review

_MOST_IN_FULL = 12


def show(review: Review, folder: Path, out: Path, *, discloses: bool, tree: Path | None) -> None:
    """This may be a public log, so it withholds what the page does. The headline is its last line."""
    found = entries.list_entries(review, discloses=discloses)
    new = [entry for entry in found if entry.standing in entries.NEW]
    if annotations.is_in_actions():
        _annotate(review, new, [out, *filter(None, [tree])])
    _print(_stubs(review, discloses))
    if (board := review.board) and board.timings:
        _print([*on_board.table(board.timings, board.core), *board_notes.legend(board)])
    if review.gate and tree:
        _print(str(replace(one, file=short_path(str(tree / one.file)))) for one in review.gate.diagnostics)
    for entry in new[:_MOST_IN_FULL]:
        ui.output.print()
        terminal.show_finding(_describe(entry))
    brief = [entry for entry in found if entry not in new[:_MOST_IN_FULL]]
    _print(dict.fromkeys(f"{entry.standing}: {entry.facts.title}" for entry in brief))
    if any(entry.is_withheld for entry in found):
        ui.output.print(disclosure.WHY)
    _print([*scope_notes.list_runs(review), "Not run:", *(f"  {line}" for line in scope_notes.list_omissions(review))])
    troubles = [review.why_no_upstream_tests, review.gate.error if review.gate else "", *review.subject.caveats]
    _print(filter(None, [*troubles, board.error if board else ""]))
    _print([f"The page is {short_path(str(out / files.PAGE))}. The checks' reports are in {short_path(str(folder))}."])
    ui.output.print(f"\n{page.headline(review)}")


def _print(lines: Iterable[str]) -> None:
    if text := "\n".join(map(ui.printable, lines)):
        ui.output.print(f"\n{text}")


def _stubs(review: Review, discloses: bool) -> Iterator[str]:
    for row in stub_table.build_rows(review, discloses=discloses):
        yield f"{row.stub}: {', '.join(row.states)}"
        for title, cell in zip(stub_table.TITLES[1:], row[2:], strict=True):
            if cell:
                yield f"  {title + ':':19}{'; '.join(cell)}"
    yield from (f"Outside the stubs: {line}." for line in review.outside)


def _describe(entry: Entry) -> descriptions.Description:
    verdict = Verdict.FAIL if entry.standing == Standing.BROKE else entry.finding.verdict
    if entry.is_withheld:
        return replace(descriptions.withheld(entry.finding), verdict=verdict)
    return replace(descriptions.described(entry.reports[0], entry.finding), verdict=verdict, title=entry.facts.title)


def _annotate(review: Review, new: Iterable[Entry], folders: Iterable[Path]) -> None:
    groups = [annotations.of_finding(entry.finding, entry.facts) for entry in new]
    for one in sorted(review.gate.diagnostics if review.gate else (), key=lambda one: one.severity != "error"):
        title = f"rvjdk: this {one.severity} fails upstream's riscv64 build"
        groups.append([Annotation(Level(one.severity), title, one.message, one.file, one.line, one.column)])
    annotations.emit(groups, [*map(str, folders), *local_paths.list_folders([*review.heads, *review.bases])])
