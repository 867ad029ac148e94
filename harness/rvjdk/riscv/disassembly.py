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
_OPTIONS = ["--disassemble-all", "--disassemble-zeroes", "--target=binary", "--architecture=riscv:rv64"]
_OPTIONS += ["--no-show-raw-insn", "-Mmax"]


def spans(code: bytes, entry: int = 0) -> tuple[range, ...]:
    """The parts to decode, each from its start. What precedes the entry is data, up to where a branch goes."""
    if entry == 0:
        return (range(len(code)),)
    first = min(isa.control_flow(code, entry).instructions, default=entry)
    return tuple(span for span in (range(first, entry), range(entry, len(code))) if span)


@functools.lru_cache(maxsize=64)
def listing(code: bytes, entry: int = 0) -> dict[int, str]:
    """Each instruction by its offset."""
    return listing_of_spans(code, spans(code, entry))


def listing_of_spans(code: bytes, parts: tuple[range, ...]) -> dict[int, str]:
    text = ""
    with tempfile.NamedTemporaryFile(dir=cache.root(), prefix=".code-") as file:
        Path(file.name).write_bytes(code)
        for part in parts:
            limits = [f"--start-address={part.start}", f"--stop-address={part.stop}"]
            text += process.check([toolchain.objdump(), *_OPTIONS, *limits, file.name])
    return {int(at, 16): " ".join(words.split()) for at, words in re.findall(r"(?m)^ *([0-9a-f]+):\t([^#\n]*)", text)}


def instruction(code: bytes, offset: int, entry: int = 0) -> str:
    """Such as `+0x1c vle32.v v1,(a0)`."""
    if not 0 <= offset < len(code):
        return "an address outside the stub"
    return f"+{offset:#x} {listing(code, entry).get(offset, '')}".rstrip()


def reachable(code: bytes, entry: int = 0) -> list[str]:
    return [instruction(code, offset, entry) for offset in isa.control_flow(code, entry).instructions]


def shape(code: bytes, entry: int = 0) -> str:
    """A key for the instructions, without the addresses in them, which any change to libjvm.so moves."""
    texts = listing(code, entry)
    text = "\n".join(texts.get(offset, "") for offset in isa.control_flow(code, entry).instructions)
    return cache.key_of(_ADDRESS.sub("address", text))


def without_addresses(code: bytes, entry: int = 0) -> dict[int, str]:
    """The reachable instructions by offset. Those that build an address have a word in place of their numbers."""

    def masked(found: re.Match[str]) -> str:
        return re.sub(r"(?m)^((?:lui|auipc|addi|l\w+|s[bhwd]|j\w+) (?:\w+,)*)-?\d\w*(?=$|\()", r"\1address", found[0])

    texts, offsets = listing(code, entry), isa.control_flow(code, entry).instructions
    text = _ADDRESS.sub(masked, "\n".join(texts.get(offset, "") for offset in offsets))
    return dict(zip(offsets, text.split("\n"), strict=True))


@functools.cache
def of_word(word: int) -> str:
    """One instruction that lies in no stub. A branch's target counts from the instruction."""
    code = word.to_bytes(isa.length(word), "little")
    return listing_of_spans(code, (range(len(code)),))[0]
