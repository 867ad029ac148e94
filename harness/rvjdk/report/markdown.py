"""A summary to paste into a pull request."""

import re
from collections.abc import Iterable

from rvjdk.base.ui import printable
from rvjdk.report import descriptions, disclosure, grid, headline, remarks, source
from rvjdk.report.model import Report

# GitHub takes 65,536 characters in a comment.
_MOST_FINDINGS = 25


def summary(report: Report, *, discloses: bool = False) -> str:
    found = descriptions.describe_findings(report, is_public=not discloses)
    blocks = [f"### rvjdk: {escaped(headline.compose(report))}", _table(report)]
    for finding in found[:_MOST_FINDINGS]:
        blocks += finding_blocks(finding.verdict.upper(), finding)
    if any(finding.title.endswith(disclosure.WITHHELD) for finding in found):
        blocks.append(disclosure.WHY)
    if len(found) > _MOST_FINDINGS:
        blocks.append(f"report.html has {len(found) - _MOST_FINDINGS} more findings.")
    facts = [
        *remarks.open_points(report, source.cite_in_tree),
        *remarks.missing_lines(report),
        remarks.setting(report),
        *remarks.circumstances(report, source.cite_in_tree),
        *remarks.coverage(report, source.cite_in_tree),
        *remarks.absences(report),
        remarks.duration(report),
    ]
    return "\n\n".join([*filter(None, blocks), "\n".join(f"- {_with_commands(fact)}" for fact in facts)]) + "\n"


def finding_blocks(label: str, finding: descriptions.Description) -> list[str]:
    lines = [*finding.details, *source.describe_lines(finding.blamed, finding.changed)]
    lines += (f"{name}: {command}" for name, command in finding.commands if name == "again")
    return [f"**{label}** {escaped(finding.title)}", fenced(lines) if lines else "", escaped(finding.explanation)]


def escaped(text: str) -> str:
    """An underscore inside a word, as in most stubs' names, needs no escape."""
    plain = re.sub(r"([\\`*\[\]<>|&~$@#]|\b_|_\b)", r"\\\1", printable(" ".join(text.split())))
    # GitHub looks for mentions after the backslashes have gone.
    return plain.replace("@", "@&NoBreak;")


def as_code(text: str) -> str:
    """GitHub finds no mention, link or emoji in it. Not for a table's cell."""
    plain = printable(" ".join(text.split()))
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", plain))])
    return f"{ticks} {plain} {ticks}" if "`" in plain else plain and f"`{plain}`"


def fenced(lines: Iterable[str], language: str = "") -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _with_commands(text: str) -> str:
    """Escaped, except that a command of rvjdk's in backquotes stays code."""
    parts = re.split(r"(?:^| )(`rvjdk [\w .,=>-]+`)(?: |$)", text)
    return " ".join(part if place % 2 else escaped(part) for place, part in enumerate(parts) if part)


def _table(report: Report) -> str:
    table = grid.build_grid(report)
    if not table.rows:
        return ""
    titles = [escaped(grid.column_title(report, members)) for members in table.columns]
    legend = ["; ".join([*grid.legend(report, table.cells.values()), grid.ABSENT_LEGEND])]
    if len(table.columns) < len(report.profiles):
        legend = [*(f"{number}. {title}" for number, title in enumerate(titles, 1)), "", *legend]
        titles = [str(number) for number in range(1, len(titles) + 1)]
    rows = [["stub", *titles], ["---"] * (len(titles) + 1)]
    for stub in table.rows:
        verdicts = [table.cells.get((stub, members[0])) for members in table.columns]
        words = [grid.WORDS[verdict] if verdict else "" for verdict in verdicts]
        rows.append([escaped(stub), *(f"**{word}**" if word.isupper() else word for word in words)])
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *legend])
