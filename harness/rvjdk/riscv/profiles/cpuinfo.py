"""A board's /proc/cpuinfo, or some lines of it, as a profile."""

import re
from dataclasses import replace

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles import isastring
from rvjdk.riscv.profiles.profile import Profile


def parse(text: str) -> Profile:
    """The extensions that all harts have, since a thread may run on any of them."""
    # Not tied to the start of a line, because a shell may have joined the lines.
    strings = dict.fromkeys(re.findall(r"(?i)\bisa\s*:\s*(rv\w+)", text))
    if not strings:
        raise BadInput("this is no RISC-V /proc/cpuinfo: it has no line such as `isa : rv64imafdc`")
    version = min(re.findall(r"(?i)\bcpu-vector\s*:\s*v?(\d[\d.]*)", text), default="")
    harts = [isastring.parse(string, from_kernel=True, vector_version=version) for string in strings]
    each = [table.with_implied(hart.extensions) for hart in harts]
    common = frozenset.intersection(*each)
    notes = list(dict.fromkeys(note for hart in harts for note in hart.input_notes))
    if uneven := frozenset.union(*each) - common:
        notes.append(f"left out, because only some harts have it: {', '.join(map(table.title, sorted(uneven)))}")
    return replace(min(harts, key=lambda hart: hart.vlen), extensions=common, input_notes=tuple(notes))
