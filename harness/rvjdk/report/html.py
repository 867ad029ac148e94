"""report.html. The verdict and the findings are plain HTML; page/page.js draws the grid and the code from data."""

import base64
import hashlib
import json
import string
from html import escape
from pathlib import Path
from typing import Any

from rvjdk.report import descriptions, gate, grid, headline, remarks
from rvjdk.report.descriptions import Description
from rvjdk.report.model import Report
from rvjdk.results import Verdict

_FOLDER = Path(__file__).with_name("page")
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
        open_points=_items(list(remarks.open_points(report))),
        findings="\n".join(found) or "<p>None.</p>",
        coverage=_items(list(remarks.coverage(report))),
        circumstances=_items([*remarks.circumstances(report), *remarks.absences(report), *versions]),
        style=(_FOLDER / "page.css").read_text(),
        # Without a "<", no text of a guest's can end the element that holds the data.
        data=json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _items(lines: list[str]) -> str:
    return "".join(f"<li>{escape(line)}</li>" for line in lines)


def _finding(finding: Description, *, is_first: bool) -> str:
    """Only the gravest is unfolded, so that the grid stays on the first screen."""
    commands = "".join(f"<dt>{label}</dt><dd><code>{escape(text)}</code></dd>" for label, text in finding.commands)
    badge = f'<b class="badge {finding.verdict}">{finding.verdict.upper()}</b>'
    details = "\n".join(finding.details).replace(": expected ", ":\n  expected ").replace(", got ", "\n       got ")
    details = details.replace("\nexpected ", "\n  expected ")
    unfolded = " open" if is_first and finding.verdict != Verdict.KNOWN else ""
    return (
        f"<details class=finding{unfolded}>"
        f"<summary>{badge} {escape(finding.title)}</summary>"
        f"<pre>{escape(details)}</pre><p>{escape(finding.explanation)}</p><dl>{commands}</dl></details>"
    )


def _data(report: Report) -> dict[str, Any]:
    """Results are rows of numbers into one table of texts, which keeps the full matrix small."""
    texts: dict[str, int] = {}
    rows = []
    for result in report.results:
        is_finding = result.verdict not in (Verdict.PASS, Verdict.ABSENT)
        row = [result.profile, result.routine or grid.NO_STUB, result.suite, result.test, result.verdict]
        row += [result.kind or "", result.detail, result.shared_with or "", result.reproduce if is_finding else ""]
        rows.append([texts.setdefault(text, len(texts)) for text in row])
    missed = remarks.never_run(report)
    users: dict[str, list[str]] = {}
    for name, cpu in report.profiles.items():
        for key in cpu.code.values():
            users.setdefault(key, []).append(name)
    return {
        "texts": list(texts),
        "results": rows,
        "stubs": grid.build_grid(report).rows,
        "profiles": [{"name": cpu.name, "spec": cpu.spec, "traits": cpu.traits} for cpu in report.cpus],
        "code": [
            {
                "stub": code.routine,
                "on": grid.column_title(report, users[key]),
                "listing": code.listing,
                "missed": sorted(missed[key]) if key in missed else None,
            }
            for key, code in report.code.items()
            if key in users
        ],
    }
