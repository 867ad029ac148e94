"""Writes the "newc" archives that Linux unpacks as its initramfs."""

import os
import stat
from collections.abc import Mapping
from pathlib import PurePosixPath

_CONSOLE = (5, 1)


def archive(files: Mapping[str, bytes | str]) -> bytes:
    """Bytes make an executable file, and text a symbolic link. Folders and /dev/console are added."""
    folders = sorted({str(parent) for name in (*files, "dev/console") for parent in PurePosixPath(name).parents[:-1]})
    entries = [_entry(folder, stat.S_IFDIR | 0o755) for folder in folders]
    entries.append(_entry("dev/console", stat.S_IFCHR | 0o600, device=_CONSOLE))
    for name, content in files.items():
        kind = stat.S_IFLNK if isinstance(content, str) else stat.S_IFREG
        entries.append(_entry(name, kind | 0o755, os.fsencode(content)))
    return b"".join([*entries, _entry("TRAILER!!!", 0)])


def padding(size: int) -> bytes:
    return bytes(-size % 4)


def _entry(name: str, mode: int, content: bytes = b"", device: tuple[int, int] = (0, 0)) -> bytes:
    path = os.fsencode(name) + b"\0"
    fields = [0, mode, 0, 0, 1, 0, len(content), 0, 0, *device, len(path), 0]
    head = b"070701" + b"".join(b"%08x" % field for field in fields) + path
    return head + padding(len(head)) + content + padding(len(content))
