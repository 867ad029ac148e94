"""The files of a report."""

from pathlib import Path

from rvjdk.base import cache
from rvjdk.check import outfolder, shared_runs
from rvjdk.report import headline, html, junit, outcome
from rvjdk.report.model import Report


def write(report: Report) -> None:
    contents: tuple[str | bytes, ...] = (
        report.to_json(outcome=outcome.of(report), headline=headline.of(report), sharing=shared_runs.RULE),
        junit.document(report),
        html.page(report),
    )
    for name, content in zip(outfolder.REPORT_FILES, contents, strict=True):
        cache.write_atomically(Path(report.out, name), content)
