"""The patch series, and applying patches to a tree without writing to it."""

import codecs
import email
import email.policy
import functools
import itertools
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import process, ui, userfiles
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import hunks
from rvjdk.tools.build.tree import File, Tree, differences, files_under, is_built_from
from rvjdk.tools.debian import parts

_MAX_BYTES = userfiles.MAX_STREAM_BYTES
_NAMED = re.compile(r'^(?:--- |\+\+\+ |\*\*\* |diff --git )"?[^/\n]*/([^\t\r\n"]+)', re.M)

Change = dict[str, File | None]
"""The files that one patch writes, by name. None is a file that it removes."""


@dataclass(frozen=True)
class Hunk:
    file: str
    section: int
    """Where the header that names its file is in the patch."""
    line: int
    """Where its @@ line is in the patch."""
    added: list[tuple[int, int, str]]
    """For each new line: its place in the patch, its place in the patched file, and its text."""


@dataclass(frozen=True)
class Patch:
    """The content is read once, so an edit during a build cannot end up under the old key."""

    path: Path
    content: bytes

    def files(self) -> set[str]:
        """Every name that the patch may refer to, as -p1 reads it."""
        names = set()
        for found in _NAMED.findall(os.fsdecode(self.content)):
            names |= {found.strip(), found.partition(" ")[0]}
        return {name for name in names if not name.startswith("/") and ".." not in name.split("/")}

    def description(self) -> str:
        """A commit message: the Subject line or else the file's name, and the text above the first difference."""
        above = re.split(r"^(?:---|diff )", self.content.decode(errors="replace"), maxsplit=1, flags=re.M)[0]
        mail = email.message_from_string(above.replace("\r\n", "\n"), policy=email.policy.default)
        subject = re.sub(r"^\[PATCH.*?\] *", "", mail.get("Subject", self.path.name))
        return f"{subject}\n\n{str(mail.get_payload()).strip()}".strip() + "\n"

    def hunks(self) -> Iterator[Hunk]:
        lines = enumerate(os.fsdecode(self.content).replace("\r\n", "\n").split("\n"), 1)
        file, section = "", 0
        for number, line in lines:
            if named := _NAMED.match(line):
                if not line[4:].startswith("/dev/null"):
                    file = named[1].strip()
                section = number
            elif header := hunks.HEADER.match(line):
                old, position, new = (int(count or 1) for count in header.groups())
                hunk = Hunk(file, section, number, [])
                while (old > 0 or new > 0) and (body := next(lines, None)):
                    mark = body[1][:1]
                    if mark == "+":
                        hunk.added.append((body[0], position, body[1][1:]))
                    if mark not in ("+", "\\"):
                        old -= 1
                    if mark not in ("-", "\\"):
                        new -= 1
                        position += 1
                yield hunk


def load(path: Path) -> Patch:
    try:
        is_pipe = stat.S_ISFIFO(path.stat().st_mode)
    except OSError as error:
        raise BadInput(f"cannot read the patch {path}: {error.strerror}") from error
    content = _read_pipe(path) if is_pipe else userfiles.read_bytes(path, _MAX_BYTES)
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-16"
        content = re.sub(r"\r\n?", "\n", content.decode(encoding, errors="replace")).encode()
    if not re.search(rb"^(--- |diff --git )", content, re.M):
        raise BadInput(f"{path} is not a patch: make one with `git diff` or `diff -u`")
    hunks.require_all_reachable(path, os.fsdecode(content))
    return Patch(path, content)


@functools.cache
def _read_pipe(path: Path) -> bytes:
    """A build reads its patches again once it has the lock, and `--patch <(git diff)` would be empty by then."""
    return userfiles.read_bytes(path, _MAX_BYTES)


def series(folder: Path) -> list[Patch]:
    """The patches that `folder/series` lists, one a line, with # for comments."""
    listing = folder / "series"
    patches = []
    for number, line in enumerate(userfiles.read_text(listing).splitlines(), 1):
        if name := line.partition("#")[0].strip().removesuffix(" -p1"):
            try:
                patches.append(load(folder / name))
            except BadInput as error:
                raise BadInput(f"{listing}:{number}: {error}") from error
    return patches


def apply(tree: Tree, patches: Sequence[Patch]) -> Tree:
    """`tree` after the patches."""
    contents: dict[str, bytes | None] = {}
    for change in changes(tree.root, patches):
        contents |= {name: file.content if file else None for name, file in change.items() if is_built_from(name)}
    return tree.changed(contents)


def changes(root: Path, patches: Sequence[Patch]) -> list[Change]:
    """What each patch in turn does to the source at `root`. They run on copies of just the files that they name."""
    if not patches:
        return []
    program = parts.fetch("patch").root / "usr/bin/patch"
    options = ["--strip=1", "--batch", "--forward", "--no-backup-if-mismatch", "--reject-file=-"]
    names = {name for patch in patches for name in patch.files() if (root / name).is_file()}
    result = []
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as scratch:
        copies, text = Path(scratch, "tree"), Path(scratch, "patch")
        copies.mkdir()
        for name in names:
            (copies / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copies / name)
        before = dict(files_under(copies))
        for patch in patches:
            text.write_bytes(patch.content)
            command: process.Command = [program, *options, "--quoting-style=literal", f"--input={text}"]
            finished = process.run(command, cwd=copies, timeout=120)
            if finished.status != 0:
                raise BadInput(_complaint(patch, finished))
            if "with fuzz" in finished.output:
                ui.notice(f"{patch.path.name} applied only with fuzz: check that it landed where you meant.")
            after = dict(files_under(copies))
            result.append({name: after.get(name) for name in differences(before, after)})
            before = after
    return result


def origin(patches: Sequence[Patch], file: str, line: int, text: str) -> str | None:
    """`PATCH:LINE` for the patch that added `text`, which is now at `line` of `file`."""
    # Later patches move a line, so of several with the same text the nearest is taken.
    candidates = [
        (abs(position - line), -index, f"{patch.path}:{number}")
        for index, patch in enumerate(patches)
        for hunk in patch.hunks()
        if hunk.file == file
        for number, position, added in hunk.added
        if added == text
    ]
    return min(candidates)[2] if candidates else None


def _complaint(patch: Patch, finished: process.Finished) -> str:
    """The first thing that went wrong, at its line in the patch."""
    all_hunks = list(patch.hunks())
    # A mailbox of commits may come back to a file, and patch then counts its hunks anew.
    sections_left = [list(group) for _, group in itertools.groupby(all_hunks, lambda hunk: hunk.section)]
    file, hunk_lines = "", [1]
    for line in finished.output.splitlines():
        if found := re.match(r"patching file (.+?)( \((renamed|copied|read) from .*)?$", line):
            file = found[1]
            if section := next((section for section in sections_left if section[0].file == file), None):
                sections_left.remove(section)
                hunk_lines = [hunk.line for hunk in section]
        if found := re.match(r"Hunk #(\d+) FAILED at (\d+)( \(.*\))?", line):
            at = hunk_lines[min(int(found[1]), len(hunk_lines)) - 1]
            return f"{patch.path}:{at}: hunk {found[1]} does not apply at {file}:{found[2]}{found[3] or ''}"
        if line.startswith("Reversed"):
            return f"{patch.path}:{hunk_lines[0]}: {file} has this change already"
        if found := re.match(r"The next patch would \w+ the file (.+),$", line):
            at = next((hunk.line for hunk in all_hunks if hunk.file == found[1]), 1)
            state = "exists already" if "would create" in line else "is not in the source"
            return f"{patch.path}:{at}: {found[1]} {state}"
        if found := re.match(r"can't find file to patch at input line (\d+)", line):
            name = next((hunk.file for hunk in all_hunks if hunk.line >= int(found[1])), "") or "its file"
            hint = "names must look like a/src/hotspot/..."
            return f"{patch.path}:{found[1]}: {name} is not in the source ({hint})"
        if found := re.search(r"\*\*\*\* (.*) at line (\d+)", line):
            return f"{patch.path}:{found[2]}: {found[1]}"
    return f"{patch.path} does not apply: {finished.last_lines(2) or finished.describe()}"
