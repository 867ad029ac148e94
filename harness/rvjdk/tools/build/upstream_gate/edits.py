"""What differs between two versions of a file."""

import difflib
import re
from dataclasses import dataclass

from rvjdk.tools.build.generators import text_of
from rvjdk.tools.build.tokens import significant_tokens
from rvjdk.tools.build.tree import Tree

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)


@dataclass(frozen=True)
class Edit:
    lines: frozenset[int]
    """The numbers of the added and the changed ones."""
    words: frozenset[str]
    """The names in those, and in the removed ones."""


def find_edit(name: str, base: Tree, head: Tree) -> Edit:
    old, new = (text_of(side, name).split("\n") for side in (base, head))
    lines: set[int] = set()
    texts: list[str] = []
    for action, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            lines.update(range(start + 1, end + 1))
            texts += [*old[old_start:old_end], *new[start:end]]
    return Edit(frozenset(lines), frozenset(re.findall(r"\b[A-Za-z_]\w{2,}", _COMMENT.sub("", "\n".join(texts)))))


def differs_in_comments_only(name: str, base: Tree, head: Tree) -> bool:
    """Then no warning can be new. GCC does warn of misleading indentation, and of bad bytes in a comment."""
    if name not in base.hashes or name not in head.hashes:
        return False

    def essence(side: Tree) -> tuple[list[str], list[str], set[str]]:
        text = text_of(side, name)
        code = [line.rstrip() for line in _COMMENT.sub("", text).split("\n") if line.strip()]
        return significant_tokens(name, text), code, set(re.findall(r"[^\t-\r -~]", text))

    return essence(base) == essence(head)
