"""What a check prints at its end, on one screen: the table, the findings and, last of all, the headline."""

import enum
import itertools
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from rvjdk.base import log, ui
from rvjdk.report import descriptions, gate, headline, remarks, terminal_source, terminal_table
from rvjdk.report.descriptions import Description
from rvjdk.report.model import Report
from rvjdk.report.paths import short_path
from rvjdk.results import Verdict

SCREEN = 50
_OUTCOME_STYLES = {
    gate.Outcome.FAILED: "bold red",
    gate.Outcome.NO_NEW_FAULT: "bold yellow",
    gate.Outcome.PASSED: "bold green",
}
_INDENT = " " * 6
_Lines = list[Text | str]


class _Detail(enum.IntEnum):
    """Each adds to the one before."""

    TITLES = enum.auto()
    SOURCE = enum.auto()
    NEW_FAULTS = enum.auto()
    KNOWN_DEFECTS = enum.auto()
    REMARKS = enum.auto()


def show(report: Report) -> None:
    """As much as fits on a screen. `--verbose` shows all."""
    table, findings = list(terminal_table.render(report)), descriptions.describe_findings(report)
    layouts = [(table, detail) for detail in reversed(_Detail)]
    folded = list(terminal_table.render(report, is_folded=True))
    if any(finding.verdict != Verdict.KNOWN for finding in findings):
        # A new fault's details are worth more than a row for each stub.
        layouts[-2:] = [(folded, _Detail.NEW_FAULTS), (table, _Detail.SOURCE), (folded, _Detail.SOURCE), layouts[-1]]
    # If even the folded table is too long, each stub may as well have its row.
    layouts += [(folded, _Detail.TITLES), (table, _Detail.TITLES)]
    for rows, detail in layouts:
        lines = _render(report, rows, findings, detail)
        # In place of the empty line at the top.
        lines[0] = f"JDK: {report.environment.jdk.title or report.environment.jdk.argument}"
        if len(lines) <= SCREEN or log.is_verbose():
            break
    _print(lines)


def show_finding(finding: Description) -> None:
    _print(_in_full(finding))


def _print(lines: Iterable[Text | str]) -> None:
    for line in lines:
        ui.output.print(line)


def _render(report: Report, table: Sequence[Text | str], findings: Sequence[Description], detail: _Detail) -> _Lines:
    def is_in_full(finding: Description) -> bool:
        return detail >= (_Detail.KNOWN_DEFECTS if finding.verdict == Verdict.KNOWN else _Detail.NEW_FAULTS)

    has_remarks, out = detail == _Detail.REMARKS, short_path(report.out)
    ending = [*remarks.open_points(report), *_missing_lines(report), f"{remarks.duration(report)}; report in {out}"]
    if not has_remarks:
        ending[:0] = [remarks.setting(report), *remarks.warnings(report)]
        ending.append(f"What ran, coverage, notes and why a stub is absent: rvjdk report {shlex.quote(out)}")
    numbered = [(number, finding) for number, finding in enumerate(findings, 1) if not is_in_full(finding)]
    return _joined(
        [
            table,
            _wrapped(remarks.absences(report), "", " " * 8) if has_remarks else (),
            _wrapped(remarks.coverage(report), "", "  ") if has_remarks else (),
            *map(_in_full, filter(is_in_full, findings)),
            _in_brief(numbered, out, detail),
            [remarks.setting(report), *remarks.circumstances(report)] if has_remarks else (),
            ending,
            [_headline(report)],
        ]
    )


def _missing_lines(report: Report) -> Iterable[str]:
    """Not for known defects alone: nobody is about to fix those."""
    is_of_use = any(result.verdict == Verdict.FAIL or result.gap for result in report.results)
    return remarks.missing_lines(report) if is_of_use else ()


def _joined(sections: Iterable[Iterable[Text | str]]) -> _Lines:
    """With an empty line before each section that has any."""
    return list(itertools.chain.from_iterable(["", *lines] for lines in map(list, sections) if lines))


def _headline(report: Report) -> Text:
    style = _OUTCOME_STYLES.get(gate.decide(report).outcome, "bold magenta")
    return Text.assemble((f"{headline.state(report)}:", style), " ", headline.facts(report))


def _title(finding: Description) -> Text:
    style = terminal_table.STYLES[finding.verdict]
    return Text.assemble((finding.verdict.upper().ljust(len(_INDENT)), style), finding.title)


def _in_brief(numbered: Sequence[tuple[int, Description]], out: str, detail: _Detail) -> Iterator[Text | str]:
    source = terminal_source.in_brief if detail == _Detail.TITLES else terminal_source.in_full
    for number, finding in numbered:
        likeness = f" (looks like {ui.printable(finding.resembles)})" if finding.resembles else ""
        yield _title(finding).append(f"{likeness}  [{number}]")
        if finding.verdict != Verdict.KNOWN:
            yield from (_INDENT + line for line in source(finding))
    if numbered:
        yield f"{_INDENT}details of one: rvjdk report {shlex.quote(out)} --finding {numbered[0][0]}"


def _in_full(finding: Description) -> Iterator[Text | str]:
    yield _title(finding)
    yield from (_INDENT + line for line in (*finding.details, *terminal_source.in_full(finding)))
    yield from _wrapped([finding.explanation], _INDENT, _INDENT)
    yield from (f"{_INDENT}{label + ':':8}{command}" for label, command in finding.commands)


def _wrapped(texts: Iterable[str], first: str, rest: str) -> Iterator[str]:
    width = min(max(ui.output.width, 80), 120)
    for text in texts:
        # A path stays whole, so that it can be opened.
        yield from textwrap.wrap(
            text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False, break_long_words=False
        )
