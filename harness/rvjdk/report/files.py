"""The files of a report."""

from pathlib import Path

from rvjdk import cache, sharing
from rvjdk.report import html, junit, model
from rvjdk.report.model import Report

NAMES = (model.FILE, "junit.xml", "report.html")


def write(report: Report) -> None:
    contents: tuple[str | bytes, ...] = (
        report.to_json(sharing.RULE),
        junit.document(report.results),
        html.page(report),
    )
    for name, content in zip(NAMES, contents, strict=True):
        cache.write_atomically(Path(report.out, name), content)
