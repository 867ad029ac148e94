"""A board's /proc/cpuinfo, or some lines of it, as a profile."""

import re
from dataclasses import replace

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles import isastring
from rvjdk.riscv.profiles.profile import Profile

# Not tied to the start of a line, because a shell may have joined the lines. A mail may quote them with `>`.
_ISA = re.compile(r"\bisa\s*:[\s>\"']*(rv\w+(?:[\s>\\]+(?!hart\b|model\b|[\w-]+[ \t]*:)\w+(?![^\s\\\"']))*)")


def parse(text: str, source: str) -> Profile:
    """The extensions that all harts have, since a thread may run on any of them."""
    strings = dict.fromkeys(map(_unwrapped, _ISA.findall(text.lower())))
    if not strings:
        raise BadInput(f"{source} is no RISC-V /proc/cpuinfo: it has no line such as `isa : rv64imafdc`")
    version = min(re.findall(r"(?i)\bcpu-vector\s*:\s*v?(\d[\d.]*)", text), default="")
    harts = [isastring.parse(string, from_kernel=True, vector_version=version) for string in strings]
    each = [table.with_implied(hart.extensions) for hart in harts]
    common = frozenset.intersection(*each)
    notes = list(dict.fromkeys(note for hart in harts for note in hart.input_notes))
    if uneven := frozenset.union(*each) - common:
        notes.append(f"left out, because only some harts have it: {', '.join(map(table.title, sorted(uneven)))}")
    return replace(min(harts, key=lambda hart: hart.vlen), extensions=common, input_notes=tuple(notes))


def _unwrapped(value: str) -> str:
    """An ISA string that a terminal or a mail program broke, even inside a name, without any prose after it."""
    words: list[str] = re.findall(r"\w+", value)
    isa, *pieces = words
    for piece in pieces:
        last = isa.rpartition("_")[2]
        if "_" in piece or not last or table.is_known(last + piece):
            isa += piece
        elif piece.startswith("z") and table.is_known(piece):
            isa += f"_{piece}"
        else:
            break
    return isa
