"""How far an edit can reach, judged from the source: nowhere, only into generated stubs, or anywhere."""

import itertools
from dataclasses import dataclass

from rvjdk.tools.build import tree
from rvjdk.tools.build.generators import is_for_stubs, text_of
from rvjdk.tools.build.tokens import significant_tokens
from rvjdk.tools.build.tree import Tree

_SPOT = 20


@dataclass(frozen=True)
class Reach:
    edited: list[str]
    """The files that go into the JDK and differ."""
    meaningful: list[str]
    """Those that differ in more than comments and white space."""
    outside: list[str]
    """Those whose edits may change more than the stubs that HotSpot generates at start-up."""
    is_one_spot: bool
    """Whether all of the edit lies in a few neighbouring lines."""


def find_reach(base: Tree, head: Tree) -> Reach:
    edited = tree.differences(base.hashes, head.hashes)
    meaningful = [name for name in edited if not _means_the_same(name, base, head)]
    outside = [name for name in meaningful if not is_for_stubs(name, base, head)]
    is_one_spot = False
    if len(meaningful) == 1 and not outside:
        is_one_spot = _span(text_of(base, meaningful[0]), text_of(head, meaningful[0])) <= _SPOT
    return Reach(edited, meaningful, outside, is_one_spot)


def _span(old: str, new: str) -> int:
    """The lines from the first that differs to the last."""
    before, after = old.splitlines(), new.splitlines()
    start, end = (
        sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, before[::way], after[::way]))) for way in (1, -1)
    )
    return max(len(before), len(after)) - start - end


def _means_the_same(name: str, base: Tree, head: Tree) -> bool:
    if name not in base.hashes or name not in head.hashes:
        return False
    return significant_tokens(name, text_of(base, name)) == significant_tokens(name, text_of(head, name))
