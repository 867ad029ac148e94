"""Paths, as a reader wants them."""

import os


def short_path(path: str) -> str:
    relative = os.path.relpath(path or os.curdir)
    return path if relative.startswith("..") else relative
