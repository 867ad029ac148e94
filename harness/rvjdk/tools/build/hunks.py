"""Refusing a patch of which `patch` would apply only a part: it passes over, in silence, what it takes for prose."""

import re
from pathlib import Path

from rvjdk.base.errors import BadInput

HEADER = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# What people put between hunks, and the signature that `git format-patch` puts after them.
_FILLER = re.compile(r"\s*(\.{3,}|…|\[\.{3}\]|`{3,}\w*)?\s*")
_SIGNATURE = ("-- ", "--")
_CONTEXT_HUNK = "*" * 15


def require_all_reachable(path: Path, text: str) -> None:
    lines = text.replace("\r\n", "\n").split("\n")
    # The line that cut off what follows from its file's names. None while a hunk may begin.
    gap: int | None = 0
    index = 0
    while index < len(lines):
        line = lines[index]
        if line.startswith("+++ "):
            gap = None
        elif line.startswith(_CONTEXT_HUNK):
            _require_context_hunk_joined(path, lines, index)
        elif line.startswith("@@") or (gap and HEADER.match(line.lstrip())):
            if gap is not None:
                raise _cut_off(path, lines, gap, index)
            index = _end_of_hunk(path, lines, index)
            if index < len(lines) and not lines[index].startswith("@@"):
                _require_no_leftover(path, lines, index)
                gap = index
            continue
        index += 1


def _end_of_hunk(path: Path, lines: list[str], start: int) -> int:
    if not (header := HEADER.match(lines[start])):
        raise BadInput(f"{path}:{start + 1}: malformed patch: a hunk begins like @@ -10,7 +10,8 @@")
    old, _, new = (int(count or 1) for count in header.groups())
    index = start + 1
    while index < len(lines) and (old > 0 or new > 0 or lines[index].startswith("\\")):
        mark = lines[index][:1]
        # An editor may have taken the space from a line of context.
        if mark not in ("+", "-", " ", "\\", "\t", ""):
            raise BadInput(f"{path}:{index + 1}: malformed patch: the hunk at line {start + 1} is not over here")
        old -= mark not in ("+", "\\")
        new -= mark not in ("-", "\\")
        index += 1
    return index


def _require_no_leftover(path: Path, lines: list[str], end: int) -> None:
    """Lines that were added to a hunk by hand lie beyond the counts in its header."""
    for index in range(end, len(lines)):
        line, following = lines[index], "".join(lines[index + 1 : index + 2])
        is_signature = line in _SIGNATURE and not following.startswith(("+", "-", " ", "@@"))
        if is_signature or (line.startswith("--- ") and following.startswith("+++ ")):
            return
        if line.startswith(("+", "-")):
            raise BadInput(
                f"{path}:{index + 1}: this line lies beyond what its hunk's @@ line counts, and would be lost"
            )
        if HEADER.match(line.lstrip()) or not (line.startswith(" ") or _FILLER.fullmatch(line)):
            return


def _require_context_hunk_joined(path: Path, lines: list[str], index: int) -> None:
    """The same for `diff -c`."""
    is_hunk = re.match(r"\*\*\* \d", "".join(lines[index + 1 : index + 2]))
    if is_hunk and index and not lines[index - 1].startswith(("  ", "+ ", "- ", "! ", "--- ", "\\")):
        raise _cut_off(path, lines, index - 1, index)


def _cut_off(path: Path, lines: list[str], gap: int, hunk: int) -> BadInput:
    if gap == 0:
        return BadInput(f"{path}:{hunk + 1}: this hunk has no --- and +++ lines above it to name its file")
    what = repr(lines[gap][:40]) if lines[gap].strip() else "an empty line"
    return BadInput(f"{path}:{gap + 1}: {what} stands between two hunks, so the one at line {hunk + 1} would be lost")
