"""Takes this host's folders out of a text that will be public."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from rvjdk.base import cache, resources
from rvjdk.base.ui import printable
from rvjdk.report.markdown import escaped
from rvjdk.report.model import Report

_START = r"(?:(?<![\w./<)\]*+~…-])|(?<=-[IL])|(?<=file://))"
_FOLDERS = r"(?:[^\s/<>`'\"]+/)"
# The kernel's files are the same on every host.
_ANY_PATH = re.compile(rf"{_START}/(?!(?:proc|sys|dev)/){_FOLDERS}+")
_IN_A_TREE = re.compile(r".*/((?:src/(?:hotspot|j\w+\.[\w.]+)|test/(?:hotspot|jdk|lib))/.*)")


def list_folders(reports: Iterable[Report]) -> Iterator[str]:
    """Those that a text about these reports may name."""
    yield from map(str, (cache.root(), resources.PACKAGE, Path.cwd(), tempfile.gettempdir()))
    yield os.environ.get("HOME", "")
    for report in reports:
        used = report.environment
        yield from (report.out, used.jdk.home, used.jdk.argument, used.jdk.source or "")
        files = [used.qemu.path, used.test_root, used.case, report.out, *used.intrinsics]
        files += [used.board.folder] if used.board else []
        yield from (str(Path(file).parent) for file in files if file)


def without_folders(text: str, folders: Iterable[str]) -> str:
    """A file keeps its name, or its place in OpenJDK's tree. Only `folders` show where a path with spaces ends."""
    spellings = {spell(folder) for folder in folders for spell in (str, printable, escaped) if folder.startswith("/")}
    for folder in sorted(spellings - {"/"}, key=len, reverse=True):
        start = "" if folder.count("/") > 1 else _START
        text = re.sub(rf"{start}{re.escape(folder)}(?:/{_FOLDERS}*|(?![\w-]))", _shorten, text)
    return _ANY_PATH.sub(_shorten, text)


def _shorten(folders: re.Match[str]) -> str:
    if inside := _IN_A_TREE.fullmatch(folders[0]):
        return inside[1]
    return "…/" if folders[0].endswith("/") else "…"
