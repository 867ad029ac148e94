"""A stub's instructions as text, from the cross toolchain's objdump."""

import functools
import re
import tempfile
from pathlib import Path

from rvjdk import cache, process, toolchain


@functools.lru_cache(maxsize=64)
def listing(code: bytes) -> dict[int, str]:
    """Each instruction by its offset."""
    with tempfile.NamedTemporaryFile(dir=cache.root(), prefix=".code-") as file:
        Path(file.name).write_bytes(code)
        options = [
            "--disassemble-all",
            "--disassemble-zeroes",
            "--target=binary",
            "--architecture=riscv:rv64",
        ]
        text = process.check([toolchain.objdump(), *options, "--no-show-raw-insn", "-Mmax", file.name])
    return {int(at, 16): " ".join(words.split()) for at, words in re.findall(r"(?m)^ *([0-9a-f]+):\t([^#\n]*)", text)}


def instruction(code: bytes, offset: int) -> str:
    """Such as `+0x1c vle32.v v1,(a0)`."""
    if not 0 <= offset < len(code):
        return "an address outside the stub"
    return f"+{offset:#x} {listing(code).get(offset, '')}".rstrip()
