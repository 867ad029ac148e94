"""Which parts of HotSpot's source serve only to generate stubs."""

import re
from collections.abc import Iterator, Mapping

from rvjdk.tools.build import tree
from rvjdk.tools.build.tokens import significant_tokens
from rvjdk.tools.build.tree import Tree

GENERATOR = re.compile(r"src/hotspot/cpu/riscv/stubGenerator_riscv\w*\.cpp")
ASSEMBLER = "src/hotspot/cpu/riscv/macroAssembler_riscv.cpp"
_ITS_HEADER = "src/hotspot/cpu/riscv/macroAssembler_riscv.hpp"
_CALLERS = ("src/hotspot/cpu/riscv/", "src/hotspot/os_cpu/linux_riscv/", "src/hotspot/share/")
# HotSpot's style starts a definition, and ends it, in the first column.
METHOD = re.compile(r"^\w[^\n(;]*\bMacroAssembler::(\w+)\([^{};]*\{ *\n.*?^\}", re.M | re.S)


def text_of(source: Tree, name: str) -> str:
    return source.read(name).decode(errors="surrogateescape") if name in source.hashes else ""


def is_for_stubs(name: str, base: Tree, head: Tree) -> bool:
    if name != ASSEMBLER:
        return bool(GENERATOR.fullmatch(name))
    texts = [text_of(side, name) for side in (base, head)]
    old_rest, new_rest = (significant_tokens(name, METHOD.sub("", text)) for text in texts)
    if old_rest != new_rest:
        return False
    before, after = map(find_methods, texts)
    affected = _with_callers(set(tree.differences(before, after)), after)
    elsewhere = "\n".join([METHOD.sub("", texts[1]), *other_users(head)])
    return affected.isdisjoint(find_calls(elsewhere))


def find_calls(text: str) -> set[str]:
    """The names that it may call, or pass on to be called."""
    return set(re.findall(r"\b(\w+) *[(,)]", text))


def find_methods(text: str) -> dict[str, str]:
    """Overloads stand together."""
    methods: dict[str, str] = {}
    for found in METHOD.finditer(text):
        methods[found[1]] = methods.get(found[1], "") + found[0]
    return methods


def _with_callers(names: set[str], methods: Mapping[str, str]) -> set[str]:
    grown = names | {name for name, text in methods.items() if names.intersection(re.findall(r"\w+", text))}
    return names if grown == names else _with_callers(grown, methods)


def other_users(source: Tree) -> Iterator[str]:
    for name in source.hashes:
        if name.startswith(_CALLERS) and name != ASSEMBLER and not GENERATOR.fullmatch(name):
            text = text_of(source, name)
            yield re.sub(r"\bvoid +\w+\(", "", text) if name == _ITS_HEADER else text
