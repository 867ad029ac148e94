"""Which flags an edit of the port can change, on any CPU and with any options, and which stubs those govern."""

import difflib
import itertools
import re
from collections.abc import Iterator, Set

from rvjdk.intrinsics import registry
from rvjdk.review import declarations
from rvjdk.review.declarations import Piece
from rvjdk.review.hotspot import PORT, HotSpot

_SETTERS, _DEFAULTS = FILES = f"{PORT}vm_version_riscv.cpp", f"{PORT}globals_riscv.hpp"
_SETTER = re.compile(r"void VM_Version::(?:\w*initialize|get_processor_features) ?\( ?\) ?\{.*\}")
_DEFAULT = re.compile(r' ?\bproduct\(\w+, ?(\w+), ?[\w-]+,(?: ?[A-Z]+,)?(?: ?"[^"\\]*")+\)(?! ?(?:range|constraint))')
_ACTION = re.compile(r"FLAG_SET_(?:DEFAULT|ERGO) ?\( ?(\w+) ?,(.*)\)|(\w+) ?[&|]?=(.*)|(?:warning|assert) ?\((.*)\)|")
_SIDE_EFFECT = re.compile(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)|[#;{}]")
_PURE_CALLS = {"FLAG_IS_DEFAULT", "FLAG_IS_CMDLINE", "MIN2", "MAX2", "is_power_of_2", "enabled", "value"}
_CALL_SITES = re.compile(
    r".*/(?:jvmci/.*|(?:c2_)?globals\.hpp|vmIntrinsics\..pp|library_call\.cpp|"
    r"(?:c1_LIRGenerator|templateInterpreterGenerator)(?:_riscv)?\.cpp)"
)
"""Where HotSpot declares a stub's switch, and reads it to decide whether to call the stub."""
_NO_FLAG = "(none)"
"""The name of a statement that only warns."""


def find_flags(base: HotSpot, head: HotSpot) -> set[str] | None:
    """None if the edits of `FILES` do more than set flags, or if more than stubs and their call sites read one."""
    (before, old_rest), (after, new_rest) = _read_setters(base), _read_setters(head)
    (old_defaults, old_others), (new_defaults, new_others) = _read_defaults(base), _read_defaults(head)
    if (old_rest, old_others) != (new_rest, new_others):
        return None
    flags = {name for name, _ in old_defaults ^ new_defaults}
    for action, *ends in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        edited = [] if action == "equal" else [*before[ends[0] : ends[1]], *after[ends[2] : ends[3]]]
        if not all(statement.names for statement in edited):
            return None
        flags.update(*(statement.names for statement in edited))
    reached = declarations.add_users(flags, [*before, *after, *new_rest, Piece((new_others,))])
    if reached is None:
        return None
    reached.discard(_NO_FLAG)
    users = head.find_users(reached, besides=FILES)
    return reached if all(governed_by({flag}) and _CALL_SITES.fullmatch(file) for file, flag in users) else None


def governed_by(flags: Set[str]) -> list[str]:
    return [name for name, stub in registry.stubs().items() if flags & {stub.switch, stub.parent_switch}]


def _read_setters(source: HotSpot) -> tuple[list[Piece], list[Piece]]:
    """The statements that initialize the flags, each named after those that it sets, and the rest of the file."""
    statements, rest = [], []
    for piece in source.pieces(_SETTERS):
        if _SETTER.fullmatch(piece.code):
            statements += [piece.heading, *map(_name_after_flags, declarations.split(piece.body))]
            rest.append(piece.heading)
        else:
            rest.append(Piece(piece.tokens))
    return statements, rest


def _name_after_flags(statement: Piece) -> Piece:
    """It stays without a name if it does anything but test, warn and assign."""
    expressions, flags = [], {_NO_FLAG}
    for is_condition, text in _cut_out_conditions(statement.code):
        if is_condition:
            expressions.append(text)
            continue
        for simple in re.split(r"[;{}]|\belse\b", text):
            if not (action := _ACTION.fullmatch(simple.strip())):
                return statement
            flags.add(action[1] or action[3] or _NO_FLAG)
            expressions.append(action[2] or action[4] or action[5] or "")
    text = " , ".join(expressions)
    if _SIDE_EFFECT.search(text) or not _PURE_CALLS.issuperset(re.findall(r"(\w+) ?\(", text)):
        return statement
    return declarations.name_piece(statement, flags)


def _cut_out_conditions(code: str) -> Iterator[tuple[bool, str]]:
    while start := re.search(r"\bif ?(?=\()", code):
        rest = code[start.end() :]
        depths = itertools.accumulate((char == "(") - (char == ")") for char in rest)
        end = next((place + 1 for place, depth in enumerate(depths) if depth == 0), len(rest))
        yield from ((False, code[: start.start()]), (True, rest[:end]))
        code = rest[end:]
    yield False, code


def _read_defaults(source: HotSpot) -> tuple[set[tuple[str, str]], str]:
    """The plain flags of the port, each with its declaration, and the rest of the file."""
    code = "\n".join("".join(piece.tokens) for piece in source.pieces(_DEFAULTS))
    return {(found[1], found[0].strip()) for found in _DEFAULT.finditer(code)}, _DEFAULT.sub("", code)
