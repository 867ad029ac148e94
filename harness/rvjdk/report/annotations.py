"""Findings as annotations on their lines, in GitHub Actions."""

import enum
import itertools
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TextIO, cast

from rvjdk.base import log, ui
from rvjdk.report import disclosure, findings, local_paths, measured
from rvjdk.report.findings import Finding
from rvjdk.report.measured import Facts
from rvjdk.report.model import Report
from rvjdk.results import Verdict

MOST_OF_A_LEVEL = 10
"""GitHub drops the rest of a step's."""
_MOST_DETAILS, _LONGEST_MESSAGE = 6, 2000
# The runner obeys `::` at the start of a line, and its older `##[` anywhere.
_COMMAND = re.compile(r"(?:^|(?<=[\r\n]))\s*:(?=:)|##(?=\[)")


class Level(enum.StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"


@dataclass(frozen=True)
class Annotation:
    level: Level
    title: str
    message: str
    file: str = ""
    """From the top of the repository."""
    line: int = 0
    column: int = 0


def is_in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def guard_output() -> None:
    """From now on, no text of a user's, a compiler's or a JVM's that rvjdk prints is a workflow command."""
    if is_in_actions():
        sys.stdout, sys.stderr = (cast(TextIO, _Guarded(stream)) for stream in (sys.stdout, sys.stderr))
        if log.is_verbose():
            log.show_everything()


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(_defused(text))
        return len(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


def _defused(text: str) -> str:
    return _COMMAND.sub(r"\g<0> ", text)


def annotate_check(report: Report) -> None:
    if is_in_actions():
        groups = []
        for finding in findings.group_findings(report.results):
            facts = measured.state_facts(finding, [report], is_withheld=disclosure.is_released_risk(finding))
            groups.append(of_finding(finding, facts))
        emit(groups, local_paths.list_folders([report]))


def of_finding(finding: Finding, facts: Facts) -> list[Annotation]:
    """One for each of its lines, or one with no place."""
    level = Level.ERROR
    if finding.example.defect:
        level = Level.NOTICE if finding.verdict == Verdict.KNOWN else Level.WARNING
    whole = Annotation(level, f"rvjdk: {facts.title}", "\n".join([facts.title, *facts.details[:_MOST_DETAILS]]))
    placed = []
    for label, blames in (
        ("This line emits", facts.blamed),
        ("The failing case ran this changed line, which emits", facts.changed),
    ):
        for blame in blames:
            file, _, number = blame.lines[0].rpartition(":")
            lines = [whole.message, f"{label} {blame.instruction}", *(f"through {line}" for line in blame.lines[1:])]
            placed.append(replace(whole, message="\n".join(lines), file=file, line=int(number)))
    return placed or [whole]


def emit(groups: Sequence[Sequence[Annotation]], folders: Iterable[str]) -> None:
    """`groups` has those of each finding, the gravest first. Each gets one before any gets a second."""
    in_turn = [one for turn in itertools.zip_longest(*groups) for one in turn if one]
    hidden = list(folders)
    sys.stdout.flush()
    for level in Level:
        for one in [one for one in in_turn if one.level == level][:MOST_OF_A_LEVEL]:
            # Past the guard, and in the runner's encoding.
            sys.stdout.buffer.write(f"{_as_command(one, hidden)}\n".encode())
    sys.stdout.flush()


def _as_command(one: Annotation, folders: Sequence[str]) -> str:
    title, message = (_defused(local_paths.without_folders(text, folders)) for text in (one.title, one.message))
    is_in_tree = one.file and not one.file.startswith("/")
    place = {"file": one.file, "line": one.line, "col": one.column} if is_in_tree else {}
    values = {**place, "title": title[:255]}
    properties = ",".join(f"{name}={_escaped(str(value), '%:,')}" for name, value in values.items() if value)
    return f"::{one.level} {properties}::{_escaped(message[:_LONGEST_MESSAGE], '%')}"


def _escaped(text: str, special: str) -> str:
    lines = "\n".join(map(ui.printable, text.split("\n")))
    return re.sub(f"[\n{special}]", lambda found: f"%{ord(found[0]):02X}", lines)
