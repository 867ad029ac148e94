"""Disks that can be made full: a tmpfs each, in a mount namespace that no other program sees."""

import ctypes
import errno
import os
import subprocess
from pathlib import Path

UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
_MS_REMOUNT, _MNT_DETACH = 32, 2
_ROOMY = "size=1g,nr_inodes=1m"
_libc = ctypes.CDLL(None, use_errno=True)


def why_unavailable() -> str:
    """Empty if a command that starts with UNSHARE can mount a tmpfs."""
    try:
        tried = subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"], capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return "" if tried.returncode == 0 else tried.stderr.strip() or "it cannot mount a tmpfs"


def mount(folder: Path) -> None:
    _mount(folder, 0, _ROOMY)


def unmount(folder: Path) -> None:
    _libc.umount2(bytes(folder), _MNT_DETACH)


def fill(folder: Path, room: int, *, has_inodes: bool = True) -> None:
    """Leave `room` bytes. On a real disk a new folder needs a block too, which a lack of inodes imitates."""
    while True:
        usage = os.statvfs(folder)
        options = f"size={max((usage.f_blocks - usage.f_bfree) * usage.f_frsize + room, 1)}"
        if not has_inodes:
            options += f",nr_inodes={usage.f_files - usage.f_ffree + 1}"
        try:
            return _mount(folder, _MS_REMOUNT, options)
        except OSError as error:
            # Something was written meanwhile.
            if error.errno != errno.EINVAL:
                raise


def make_room(folder: Path) -> None:
    _mount(folder, _MS_REMOUNT, _ROOMY)


def _mount(folder: Path, flags: int, options: str) -> None:
    if _libc.mount(b"none", bytes(folder), b"tmpfs", ctypes.c_ulong(flags), options.encode()) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
