"""A summary to paste into a pull request."""

import re
from collections.abc import Iterable

from rvjdk.report import wording
from rvjdk.report.model import Report

# GitHub takes 65,536 characters in a comment.
_MOST_STORIES = 25


def summary(report: Report) -> str:
    stories = wording.stories(report)
    blocks = [f"### rvjdk: {wording.headline(report)}", _table(report)]
    for story in stories[:_MOST_STORIES]:
        again = [f"{label}: {command}" for label, command in story.commands if label == "again"]
        blocks += [f"**{story.verdict.upper()}** {escaped(story.title)}", fenced([*story.details, *again])]
        blocks += [escaped(story.explanation)] if story.explanation else []
    if stories[_MOST_STORIES:]:
        blocks.append(f"report.html has {len(stories) - _MOST_STORIES} more findings.")
    facts = [
        *wording.circumstances(report),
        *wording.coverage(report),
        *wording.absences(report),
        wording.tally(report),
    ]
    return "\n\n".join([*filter(None, blocks), "\n".join(f"- {escaped(fact)}" for fact in facts)]) + "\n"


def escaped(text: str) -> str:
    """An underscore inside a word, as in most stubs' names, needs no escape."""
    return re.sub(r"([\\`*\[\]<>|&~$@#]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def fenced(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _table(report: Report) -> str:
    grid = wording.grid(report)
    are_groups = len(grid.columns) < len(report.profiles)
    titles = [str(n) if are_groups else escaped(members[0]) for n, members in enumerate(grid.columns, 1)]
    rows = [["stub", *titles], ["---"] * (len(titles) + 1)]
    for stub in grid.rows:
        verdicts = [grid.cells.get((stub, members[0])) for members in grid.columns]
        words = [wording.WORDS[verdict] if verdict else "" for verdict in verdicts]
        rows.append([escaped(stub), *(f"**{word}**" if word.isupper() else word for word in words)])
    legend = [f"{n}. {escaped(wording.column_title(report, m))}" for n, m in enumerate(grid.columns, 1) if are_groups]
    lines = [*(f"| {' | '.join(row)} |" for row in rows), "", *legend, *[""] * are_groups]
    return "\n".join([*lines, wording.LEGEND.replace("    ", "; ")]) if grid.rows else ""
