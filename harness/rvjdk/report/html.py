"""report.html. The verdict and the findings are plain HTML; page/page.js draws the grid and the code from data."""

import base64
import functools
import hashlib
import json
import shlex
import string
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from rvjdk.base.ui import printable
from rvjdk.report import descriptions, gate, grid, headline, remarks, source
from rvjdk.report.descriptions import Description
from rvjdk.report.model import Code, Report
from rvjdk.report.source import Cite
from rvjdk.report.source_html import draw_table
from rvjdk.results import Blame, Verdict

_FOLDER = Path(__file__).with_name("page")
_MOST_UNFOLDED = 12
_printable = functools.lru_cache(maxsize=4096)(printable)
_TONES = {gate.Outcome.FAILED: "fail", gate.Outcome.PASSED: "pass", gate.Outcome.NO_NEW_FAULT: "known"}


def page(report: Report) -> str:
    script = (_FOLDER / "page.js").read_text()
    jdk = report.environment.jdk
    versions = [f"JDK: {jdk.argument}, identity {jdk.identity}", f"rvjdk {report.environment.rvjdk}"]
    found = [
        _finding(finding, is_first=place == 0) for place, finding in enumerate(descriptions.describe_findings(report))
    ]
    state, facts = headline.state(report), headline.facts(report)
    return string.Template((_FOLDER / "page.html").read_text()).substitute(
        state=escape(state),
        tone=_TONES.get(gate.decide(report).outcome, "error"),
        facts=escape(facts),
        setting=escape(f"{remarks.setting(report)}. {remarks.duration(report)}."),
        passing="proved or seen to run" if any(result.proved for result in report.results) else "seen to run",
        open_points=_remarks(report, remarks.open_points, is_unfolded=True),
        findings="\n".join(found) or "<p>None.</p>",
        missing_lines="".join(f"<p class=quiet>{escape(line)}</p>" for line in remarks.missing_lines(report)),
        coverage=_remarks(report, remarks.coverage),
        circumstances=_remarks(report, remarks.circumstances) + _items([*remarks.absences(report), *versions]),
        style=(_FOLDER / "page.css").read_text(),
        # Without a "<", no text of a guest's can end the element that holds the data.
        data=json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _items(lines: list[str]) -> str:
    return "".join(f"<li>{escape(line)}</li>" for line in lines)


def _remarks(report: Report, compose: Callable[[Report, Cite], Iterable[str]], *, is_unfolded: bool = False) -> str:
    """A remark that names instructions unfolds to their source."""
    named: dict[str, Sequence[Blame]] = {}

    def set_aside(text: str, blames: Sequence[Blame]) -> str:
        named[text] = blames
        return text

    items = []
    for text in compose(report, set_aside):
        blames = named.get(text)
        items.append(_fold(text, blames, is_unfolded=is_unfolded) if blames else escape(text))
    return "".join(f"<li>{item}</li>" for item in items)


def _fold(title: str, blames: Sequence[Blame], *, is_unfolded: bool) -> str:
    return f"<details{' open' if is_unfolded else ''}><summary>{escape(title)}</summary>{draw_table(blames)}</details>"


def _finding(finding: Description, *, is_first: bool) -> str:
    """Only the gravest is unfolded, so that the grid stays on the first screen."""
    commands = "".join(f"<dt>{label}</dt><dd><code>{escape(text)}</code></dd>" for label, text in finding.commands)
    badge = f'<b class="badge {finding.verdict}">{finding.verdict.upper()}</b>'
    details = "\n".join(finding.details).replace(": expected ", ":\n  expected ").replace(", got ", "\n       got ")
    details = details.replace("\nexpected ", "\n  expected ")
    unfolded = " open" if is_first and finding.verdict != Verdict.KNOWN else ""
    lines = draw_table(finding.blamed)
    if changed := finding.changed:
        title = f"{source.CHANGED.capitalize()}: {len(changed):,}"
        lines += _fold(title, changed, is_unfolded=len(changed) <= _MOST_UNFOLDED or not finding.blamed)
    return (
        f"<details class=finding{unfolded}>"
        f"<summary>{badge} {escape(finding.title)}</summary>"
        f"<pre>{escape(details)}</pre>{lines}<p>{escape(finding.explanation)}</p><dl>{commands}</dl></details>"
    )


def _data(report: Report) -> dict[str, Any]:
    """Results are rows of numbers into one table of texts, which keeps the full matrix small."""
    texts: dict[str, int] = {}
    rows = []
    listings: dict[tuple[Blame, ...], int] = {}
    for result in report.results:
        command = result.reproduce if result.is_finding or result.is_undecided else ""
        row = [result.profile, result.routine or grid.NO_STUB, result.suite, result.test, result.verdict]
        row += [result.kind or "", result.detail, result.shared_with or "", command]
        tables = [listings.setdefault(blames, len(listings)) for blames in (result.blamed, result.changed)]
        rows.append([*(texts.setdefault(text, len(texts)) for text in row), *tables])
    missed = remarks.never_run(report)
    users: dict[str, list[str]] = {}
    for name, cpu in report.profiles.items():
        for key in cpu.code.values():
            users.setdefault(key, []).append(name)
    variants = [
        {
            "stub": code.routine,
            "on": grid.column_title(report, users[key]),
            "size": len(code.listing),
            "listing": _pack(code.blames.values(), texts),
            "options": _options_for_source(report, code, users[key][0]),
            "missed": sorted(missed[key]) if key in missed else None,
        }
        for key, code in sorted(report.code.items(), key=lambda pair: not pair[1].lines)
        if key in users
    ]
    packed = [_pack(blames, texts) for blames in listings]
    return {
        "texts": list(texts),
        "listings": packed,
        "results": rows,
        "undecidedAlone": [f"{result.routine} {result.profile}" for result in gate.undecided_alone(report.results)],
        "stubs": grid.build_grid(report).rows,
        "profiles": [{"name": cpu.name, "spec": cpu.spec, "traits": cpu.traits} for cpu in report.cpus],
        "code": variants,
    }


def _options_for_source(report: Report, code: Code, profile: str) -> str:
    """For a variant that the check left without source, to save time."""
    if code.lines or not any(other.lines for other in report.code.values() if other.routine == code.routine):
        return ""
    return shlex.join(["--cpu", report.profiles[profile].spec, "--stub", code.routine])


def _pack(blames: Iterable[Blame], texts: dict[str, int]) -> list[str | list[str | int]]:
    """A row without source is only its instruction. `texts` gains the source."""
    return [
        [row.instruction, row.depth, *(texts.setdefault(_printable(text), len(texts)) for text in (row.line, row.text))]
        if row.line
        else row.instruction
        for row in source.lay_out(blames)
    ]
