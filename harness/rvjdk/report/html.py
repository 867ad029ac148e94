"""report.html. The verdict and the findings are plain HTML; page/page.js draws the grid and the code from data."""

import base64
import hashlib
import json
import string
from html import escape
from pathlib import Path
from typing import Any

from rvjdk.report import wording
from rvjdk.report.model import Report
from rvjdk.results import Verdict

_FOLDER = Path(__file__).with_name("page")


def page(report: Report) -> str:
    script, headline = (_FOLDER / "page.js").read_text(), wording.headline(report)
    state, _, facts = headline.partition(": ")
    setting, *circumstances = wording.circumstances(report)
    jdk = report.environment["jdk"]
    versions = [f"JDK: {jdk['argument']}, identity {jdk['identity']}", f"rvjdk {report.environment['rvjdk']}"]
    return string.Template((_FOLDER / "page.html").read_text()).substitute(
        title=escape(headline),
        state=escape(state),
        tone={"FAILED": "fail", "PASSED": "pass", "NO NEW FAULT": "known"}.get(state, "error"),
        facts=escape(facts),
        setting=escape(f"{setting}. {wording.tally(report)}."),
        findings="\n".join(_story(story, is_first=n == 0) for n, story in enumerate(wording.stories(report)))
        or "<p>None.</p>",
        coverage=_items(list(wording.coverage(report))),
        circumstances=_items([*circumstances, *wording.absences(report), *versions]),
        style=(_FOLDER / "page.css").read_text(),
        # Without a "<", no text of a guest's can end the element that holds the data.
        data=json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _items(lines: list[str]) -> str:
    return "".join(f"<li>{escape(line)}</li>" for line in lines)


def _story(story: wording.Story, *, is_first: bool) -> str:
    """Only the gravest is unfolded, so that the grid stays on the first screen."""
    commands = "".join(f"<dt>{label}</dt><dd><code>{escape(command)}</code></dd>" for label, command in story.commands)
    badge = f'<b class="badge {story.verdict}">{story.verdict.upper()}</b>'
    details = "\n".join(story.details).replace(": expected ", ":\n  expected ").replace(", got ", "\n       got ")
    details = details.replace("\nexpected ", "\n  expected ")
    return (
        f"<details class=finding{' open' * (is_first and story.verdict != Verdict.KNOWN)}>"
        f"<summary>{badge} {escape(story.title)}</summary>"
        f"<pre>{escape(details)}</pre><p>{escape(story.explanation)}</p><dl>{commands}</dl></details>"
    )


def _data(report: Report) -> dict[str, Any]:
    """Results are rows of numbers into one table of texts, which keeps the full matrix small."""
    texts: dict[str, int] = {}
    rows = []
    for result in report.results:
        is_finding = result.verdict not in (Verdict.PASS, Verdict.ABSENT)
        row = [result.profile, result.routine or wording.NO_STUB, result.suite, result.test, result.verdict]
        row += [result.kind or "", result.detail, result.shared_with or "", result.reproduce if is_finding else ""]
        rows.append([texts.setdefault(text, len(texts)) for text in row])
    missed = wording.never_run(report)
    users: dict[str, list[str]] = {}
    for name, cpu in report.profiles.items():
        for key in cpu.code.values():
            users.setdefault(key, []).append(name)
    return {
        "texts": list(texts),
        "results": rows,
        "stubs": wording.grid(report).rows,
        "profiles": [{"name": cpu.name, "spec": cpu.spec, "traits": cpu.traits} for cpu in report.cpus],
        "code": [
            {
                "stub": code.routine,
                "on": wording.column_title(report, users[key]),
                "listing": code.listing,
                "missed": sorted(missed[key]) if key in missed else None,
            }
            for key, code in report.code.items()
        ],
    }
