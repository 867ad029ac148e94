"""How far an edit can reach, judged from the source: nowhere, only into generated stubs, or anywhere."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rvjdk.review.tokens import significant_tokens
from rvjdk.tools.build import tree
from rvjdk.tools.build.tree import Tree

_GENERATOR = re.compile(r"src/hotspot/cpu/riscv/stubGenerator_riscv\w*\.cpp")
_ASSEMBLER = "src/hotspot/cpu/riscv/macroAssembler_riscv.cpp"
_ITS_HEADER = "src/hotspot/cpu/riscv/macroAssembler_riscv.hpp"
_CALLERS = ("src/hotspot/cpu/riscv/", "src/hotspot/os_cpu/linux_riscv/", "src/hotspot/share/")
# HotSpot's style starts a definition, and ends it, in the first column.
_METHOD = re.compile(r"^\w[^\n(;]*\bMacroAssembler::(\w+)\([^{};]*\{ *\n.*?^\}", re.M | re.S)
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
    outside = [name for name in meaningful if not _is_for_stubs(name, base, head)]
    is_one_spot = False
    if len(meaningful) == 1 and not outside:
        is_one_spot = _span(_text(base, meaningful[0]), _text(head, meaningful[0])) <= _SPOT
    return Reach(edited, meaningful, outside, is_one_spot)


def _span(old: str, new: str) -> int:
    """The lines from the first that differs to the last."""
    before, after = old.splitlines(), new.splitlines()
    start, end = (
        sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, before[::way], after[::way]))) for way in (1, -1)
    )
    return max(len(before), len(after)) - start - end


def _text(source: Tree, name: str) -> str:
    return source.read(name).decode(errors="surrogateescape") if name in source.hashes else ""


def _means_the_same(name: str, base: Tree, head: Tree) -> bool:
    if name not in base.hashes or name not in head.hashes:
        return False
    return significant_tokens(name, _text(base, name)) == significant_tokens(name, _text(head, name))


def _is_for_stubs(name: str, base: Tree, head: Tree) -> bool:
    if name != _ASSEMBLER:
        return bool(_GENERATOR.fullmatch(name))
    texts = [_text(side, name) for side in (base, head)]
    old_rest, new_rest = (significant_tokens(name, _METHOD.sub("", text)) for text in texts)
    if old_rest != new_rest:
        return False
    before, after = map(_methods, texts)
    affected = _with_callers(set(tree.differences(before, after)), after)
    elsewhere = "\n".join([_METHOD.sub("", texts[1]), *_other_users(head)])
    return affected.isdisjoint(re.findall(r"\b(\w+) *[(,)]", elsewhere))


def _methods(text: str) -> dict[str, str]:
    """Overloads stand together."""
    methods: dict[str, str] = {}
    for found in _METHOD.finditer(text):
        methods[found[1]] = methods.get(found[1], "") + found[0]
    return methods


def _with_callers(names: set[str], methods: Mapping[str, str]) -> set[str]:
    grown = names | {name for name, text in methods.items() if names.intersection(re.findall(r"\w+", text))}
    return names if grown == names else _with_callers(grown, methods)


def _other_users(source: Tree) -> Iterator[str]:
    for name in source.hashes:
        if name.startswith(_CALLERS) and name != _ASSEMBLER and not _GENERATOR.fullmatch(name):
            text = _text(source, name)
            yield re.sub(r"\bvoid +\w+\(", "", text) if name == _ITS_HEADER else text
