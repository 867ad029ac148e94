"""Lists and paths, as a reader wants them."""

import os
from collections.abc import Sequence

_HANDFUL = 5


def listed(names: Sequence[str], most: int = _HANDFUL) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b and 9 more`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def short_path(path: str) -> str:
    relative = os.path.relpath(path or os.curdir)
    return path if relative.startswith("..") else relative
