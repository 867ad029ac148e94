"""A test's description: the `@run` lines in upstream's file, and our shortened copy of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rvjdk.suites.jtreg import tree
from rvjdk.suites.jtreg.groups import JtregTest

ACTIONS = ("main", "driver", "testng", "junit", "shell")
# A tag runs up to the next one, or to the end of the comment.
_RUN_TAG = re.compile(rf"@run\s+((?:{'|'.join(ACTIONS)})\b.*?)(?=\s@[a-z]|\*/|\Z)", re.S)
_CONDITION = re.compile(r"@(?:requires|ignore)\b.*?(?=\s@[a-z]|\*/|\Z)|(?<=\w)/manual\b", re.S)


@dataclass(frozen=True)
class Action:
    """One `@run`. `part` is jtreg's id of the description, in a file that has several."""

    part: str
    name: str
    line: str
    stubs: tuple[str, ...]

    @property
    def is_helper(self) -> bool:
        return "ClassFileInstaller" in self.line


def _words(tag: str) -> list[str]:
    # Upstream sometimes explains the next run after an empty line; jtreg takes that text for arguments.
    return re.sub(r"\n\s*[*#]+", " ", tag).split()


def actions(test: JtregTest, source: str) -> list[Action]:
    """The runs that upstream describes, named by their number and by what sets them apart."""
    return [action for action in _in_file(test, source) if test.part in ("", action.part)]


def _in_file(test: JtregTest, source: str) -> list[Action]:
    file = PurePosixPath(test.file)
    ids = tree.ids(source, file.suffix)
    default = ["shell", file.name] if file.suffix == ".sh" else ["main", test.name]
    found = []
    for own_id, description in zip(ids, tree.descriptions(source, file.suffix), strict=True):
        part = own_id if len(ids) > 1 else ""
        found += [(part, _words(tag)) for tag in _RUN_TAG.findall(description[0])] or [(part, default)]
    counted = [words for _, words in found if not Action("", "", " ".join(words), ()).is_helper]
    result, number = [], 0
    for part, words in found:
        line, name = " ".join(words), test.name
        if words in counted and len(counted) > 1:
            number += 1
            own = [word for word in words if word.startswith("-") and not all(word in other for other in counted)]
            name = " ".join([f"{test.name}#{number}", *own])
        result.append(Action(part, name, line, test.stubs_of(line)))
    return result


def conditions(test: JtregTest, source: str, part: str) -> list[str]:
    """What can keep jtreg from selecting one description: its `@requires`, `@ignore` and `/manual`."""
    suffix = PurePosixPath(test.file).suffix
    described = zip(tree.ids(source, suffix), tree.descriptions(source, suffix), strict=True)
    texts = [description[0] for own_id, description in described if part in ("", own_id)]
    return [" ".join(_words(tag)) for text in texts for tag in _CONDITION.findall(text)]


def shortened(test: JtregTest, source: str, kept: Sequence[Action], joint_tags: str = "") -> str:
    """The file with only the `kept` runs, those that a rule matches shortened, and with its replacements.

    `joint_tags` stand for all of them but the helpers.
    """
    suffix = PurePosixPath(test.file).suffix
    in_order = iter(_in_file(test, source))

    def rewrite_run(tag: re.Match[str]) -> str:
        action = next(in_order)
        # Line numbers stay as they are upstream.
        padding = ("\n#" if suffix == ".sh" else "\n *") * tag[0].count("\n") + " "
        if tag[0].endswith("\n") and suffix == ".sh":
            padding = padding.removesuffix("# ")
        if action not in kept:
            return padding
        if joint_tags and not action.is_helper:
            return joint_tags + padding if action == kept[-1] else padding
        if not action.stubs or action.line.startswith("shell"):
            return tag[0]
        verb, *rest = action.line.split()
        if "/othervm" not in verb:
            verb += "/othervm"
        return " ".join(["@run", verb, *test.flags, *rest, *test.arguments]) + padding

    source = _replaced(source, test.replacements)
    pieces, done = [], 0
    for description in tree.descriptions(source, suffix):
        text, runs = _RUN_TAG.subn(rewrite_run, description[0])
        if not runs:
            # The default run has no tag.
            next(in_order)
        if test.compile_only_exports:
            text = text.replace("@modules", "@comment")
        pieces += [source[done : description.start()], text]
        done = description.end()
    return "".join([*pieces, source[done:]])


def _replaced(source: str, replacements: Iterable[tuple[str, str]]) -> str:
    for old, new in replacements:
        source = source.replace(old, new)
    return source


def overlay(file: Path, content: str, top: Path, folder: Path, replacements: Sequence[tuple[str, str]] = ()) -> Path:
    """Mirror the tree `top` in `folder` with links, except that `file` has `content`. Returns the new file.

    The Java files beside it, which may be its helpers, get the replacements.
    """
    root = tree.suite_root(file)
    assert root is not None
    top = top if root.is_relative_to(top) else root
    mirror = folder / top.name
    for step in file.relative_to(top).parts:
        mirror.mkdir(parents=True)
        for entry in top.iterdir():
            if entry == root / "TEST.ROOT":
                (mirror / entry.name).write_text(_suite_settings(entry.read_text(), "@requires" in content))
            elif entry.name != step:
                (mirror / entry.name).symlink_to(entry)
        top, mirror = top / step, mirror / step
    for helper in mirror.parent.glob("*.java") if replacements else ():
        text = helper.read_text(errors="surrogateescape")
        if _replaced(text, replacements) != text:
            helper.unlink()
            helper.write_text(_replaced(text, replacements), errors="surrogateescape")
    mirror.write_text(content, errors="surrogateescape")
    return mirror


def _suite_settings(text: str, needs_properties: bool) -> str:
    """TEST.ROOT. Working out the properties for `@requires` takes longer under QEMU than a short test does."""
    joined = text.replace("\\\n", " ")
    return joined if needs_properties else re.sub(r"(?m)^requires\.extraPropDefns.*\n", "", joined)
