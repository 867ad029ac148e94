"""Copies of a JDK with edited bytes, and patches made from edits of source text."""

import difflib
import shutil
from pathlib import Path

from rvjdk.tools import jdk

LIBJVM = "lib/server/libjvm.so"
SHA256_CONSTANT = {bytes.fromhex("982f8a4291443771"): bytes.fromhex("992f8a4291443771")}


def _unneeded(folder, names):
    return [name for name in names if name == "jmods" or not Path(folder, name).exists()]


def edited_jdk(home, edits, file=LIBJVM):
    """Stock JDK 26, with each key of `edits` in `file` replaced by its value."""
    shutil.copytree(jdk.default().home, home, ignore=_unneeded)
    content = (home / file).read_bytes()
    for old, new in edits.items():
        assert old in content
        content = content.replace(old, new)
    (home / file).write_bytes(content)
    return home


def replaced(text, edits):
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new, 1)
    return text


def write_patch(path, source, file, edits):
    old = source.read(file).decode()
    lines = difflib.unified_diff(old.splitlines(True), replaced(old, edits).splitlines(True), f"a/{file}", f"b/{file}")
    path.write_text("".join(lines))
    return path
