"""The files of a report."""

from pathlib import Path

from rvjdk.base import cache
from rvjdk.report import gate, headline, html, junit
from rvjdk.report.model import Report
from rvjdk.report.paths import REPORT_FILES


def write(report: Report) -> None:
    contents: tuple[str | bytes, ...] = (
        report.to_json(outcome=gate.decide(report).outcome, headline=headline.compose(report)),
        junit.document(report),
        html.page(report),
    )
    for name, content in zip(REPORT_FILES, contents, strict=True):
        cache.write_atomically(Path(report.out, name), content)
