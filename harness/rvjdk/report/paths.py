"""The names of a report's files, and paths as a reader wants them."""

import os

REPORT_JSON = "report.json"
REPORT_FILES = (REPORT_JSON, "junit.xml", "report.html")


def short_path(path: str) -> str:
    relative = os.path.relpath(path or os.curdir)
    return path if relative.startswith("..") else relative


def tree_path(path: str) -> str:
    """Of a source file or one of its lines, from the top of the JDK's tree. It tells nothing of this machine."""
    _, top, rest = path.rpartition("/src/hotspot/")
    if top:
        return f"src/hotspot/{rest}"
    return file_name(path) if path.startswith("/") else path


def file_name(path: str) -> str:
    return path.rpartition("/")[2]
