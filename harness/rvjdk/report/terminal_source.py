"""A finding's lines of the generator on the terminal, each as `FILE:LINE:`, which editors open."""

from collections.abc import Iterator, Sequence

from rvjdk.base import log, ui
from rvjdk.report import source
from rvjdk.report.descriptions import Description
from rvjdk.report.paths import file_name, short_path
from rvjdk.results import Blame

_MOST_SHOWN, _MOST_IN_BRIEF = 6, 4


def in_full(finding: Description) -> Iterator[str]:
    yield from _with_text(finding.blamed)
    if len(finding.changed) > _MOST_SHOWN:
        yield f"{source.CHANGED}: {_as_ranges(finding.changed)}"
    elif finding.changed:
        yield f"{source.CHANGED}:"
        yield from _with_text(finding.changed)


def in_brief(finding: Description) -> Iterator[str]:
    """At most one line."""
    places = list(dict.fromkeys(blame.lines[0] for blame in finding.blamed))
    if places:
        yield ui.printable(f"at {ui.listed([short_path(places[0]), *map(file_name, places[1:])], _MOST_IN_BRIEF)}")
    elif finding.changed:
        yield f"{source.CHANGED}: {_as_ranges(finding.changed)}"


def _with_text(blames: Sequence[Blame]) -> Iterator[str]:
    """An unrolled loop has many instructions from one line, so each line stands once."""
    by_line: dict[str, list[Blame]] = {}
    for blame in blames:
        by_line.setdefault(blame.lines[0], []).append(blame)
    shown = list(by_line.items())[: None if log.is_verbose() else _MOST_SHOWN]
    for line, own in shown:
        offsets = ui.listed([blame.instruction.split()[0] for blame in own], 2)
        calls = "".join(f", from {file_name(call)}" for call in own[0].lines[1:])
        code = " ".join("".join(own[0].texts[:1]).partition("//")[0].split())
        yield ui.printable(" ".join(filter(None, [f"{short_path(line)}:", code, f"({offsets}{calls})"])))
    if left := len(by_line) - len(shown):
        yield f"and {ui.counted(left, 'more line')} in report.html"


def _as_ranges(blames: Sequence[Blame]) -> str:
    """Lines that are nearly neighbours count as one range."""
    runs: list[tuple[str, int, int]] = []
    places = (blame.lines[0].rpartition(":") for blame in blames)
    for file, number in sorted({(file, int(number)) for file, _, number in places if number.isdecimal()}):
        is_near = runs and runs[-1][0] == file and number - runs[-1][2] <= 3
        runs.append((file, runs.pop()[1] if is_near else number, number))
    names = []
    for index, (file, first, last) in enumerate(runs):
        prefix = "" if index and runs[index - 1][0] == file else f"{short_path(file)}:"
        names.append(f"{prefix}{first}" + (f"-{last}" if last > first else ""))
    return ui.printable(ui.listed(names, 12))
