"""The names of a report's files, and paths as a reader wants them."""

import os

REPORT_JSON = "report.json"
REPORT_FILES = (REPORT_JSON, "junit.xml", "report.html")


def short_path(path: str) -> str:
    relative = os.path.relpath(path or os.curdir)
    return path if relative.startswith("..") else relative
