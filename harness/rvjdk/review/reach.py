"""How far an edit can reach, judged from the source: nowhere, only into generated stubs, or anywhere."""

from dataclasses import dataclass

from rvjdk.review import flag_edits, generator_edits, helper_edits
from rvjdk.review.hotspot import HotSpot
from rvjdk.tools.build import tree
from rvjdk.tools.build.generators import is_for_stubs, text_of
from rvjdk.tools.build.tokens import significant_tokens
from rvjdk.tools.build.tree import Tree


@dataclass(frozen=True)
class Reach:
    edited: list[str]
    """The files that go into the JDK and differ."""
    meaningful: list[str]
    """Those that differ in more than comments and white space."""
    outside: list[str]
    """Those whose edits may change more than the stubs that HotSpot generates at start-up, and their switches."""
    flags: set[str]
    """The flags whose values may differ, on some CPU or with some options, by an edit that is not `outside`."""
    stubs: set[str] | None
    """The stubs into whose generators the edits lead. None if that may be any."""
    rewired: set[str]
    """The stubs whose entry in `StubRoutines` is set in another way."""


def find_reach(base: Tree, head: Tree) -> Reach:
    edited = tree.differences(base.hashes, head.hashes)
    meaningful = [name for name in edited if not _means_the_same(name, base, head)]
    sides = HotSpot(base), HotSpot(head)
    flags = flag_edits.find_flags(*sides) if set(flag_edits.FILES) & set(meaningful) else set()
    helpers = helper_edits.find_names(*sides) if set(helper_edits.FILES) & set(meaningful) else set()
    confined = [*(() if flags is None else flag_edits.FILES), *(() if helpers is None else helper_edits.FILES)]
    outside = [name for name in meaningful if name not in confined and not is_for_stubs(name, base, head)]
    stubs = None
    if meaningful and not outside and flags is not None and helpers is not None:
        stubs = generator_edits.find_stubs(*sides, flags | helpers)
    rewired = generator_edits.find_rewired(*sides) if meaningful else set()
    return Reach(edited, meaningful, outside, flags or set(), stubs, rewired)


def _means_the_same(name: str, base: Tree, head: Tree) -> bool:
    if name not in base.hashes or name not in head.hashes:
        return False
    return significant_tokens(name, text_of(base, name)) == significant_tokens(name, text_of(head, name))
