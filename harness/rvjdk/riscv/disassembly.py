"""A stub's instructions as text, from the cross toolchain's objdump."""

import functools
import re
import tempfile
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.riscv import isa
from rvjdk.tools import toolchain

# What HotSpot's la(), call() and two forms of movptr() emit. Plain constants never take these forms.
_ADDRESS_FORMS = [
    r"auipc .*\n.*",
    r"lui .*\n(addi|mv) .*\nslli .*,0xb\n(addi|mv) .*\nslli .*,0x6\n.*",
    r"lui .*\nlui .*\nslli .*,0x12\nadd .*\n.*",
]
_ADDRESS = re.compile(f"^({'|'.join(_ADDRESS_FORMS)})", re.M)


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


def reachable(code: bytes) -> list[str]:
    return [instruction(code, offset) for offset in isa.control_flow(code).instructions]


def shape(code: bytes) -> str:
    """A key for the instructions, without the addresses in them, which any change to libjvm.so moves."""
    text = "\n".join(listing(code).get(offset, "") for offset in isa.control_flow(code).instructions)
    return cache.key_of(_ADDRESS.sub("address", text))
