"""The stubs that rvjdk describes: their arguments, and where C2 plants calls to them. routines.json is generated."""

from __future__ import annotations

import fnmatch
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FORMAT = 1
USUAL_REGISTERS = tuple(f"a{n}" for n in range(8))


@dataclass(frozen=True)
class Argument:
    """A buffer has a `size`, which is a GDB expression over the arguments for its bytes. A number has `bits`."""

    name: str
    size: str = ""
    is_output: bool = False
    bits: int = 64


@dataclass(frozen=True)
class Routine:
    """`inlines` are LibraryCallKit's functions, less `inline_`. `method` picks out the Java method in a shared one."""

    name: str
    arguments: list[Argument]
    result_bits: int
    inlines: list[str]
    method: str
    blob_names: list[str]
    registers: Sequence[str] = USUAL_REGISTERS
    result: str = "a0"


ROUTINES: dict[str, Routine] = {}
_crypto_words: set[str] = set()


def load(file: Path) -> None:
    """Add the stubs of a table that `rvjdk intrinsics --gdb` printed."""
    try:
        table = json.loads(file.read_bytes())
        if table["format"] != FORMAT:
            raise ValueError(f"it has format {table['format']}, and these scripts read format {FORMAT}")
        rows = [{**row, "arguments": [Argument(**own) for own in row["arguments"]]} for row in table["routines"]]
        ROUTINES.update({row["name"]: Routine(**row) for row in rows})
        _crypto_words.update(table["crypto_words"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is not a table from `rvjdk intrinsics --gdb`: {error}") from error


load(Path(__file__).with_name("routines.json"))


def plain_name(blob: str) -> str:
    """One name for a stub, whatever this release calls its code."""
    bare = re.sub(r"\W+", "_", re.sub(r"^(.*::|Stub ?Gen\w* )|\(.*\)", "", blob)).strip("_")
    bare = bare if bare == "call_stub" else bare.removesuffix("_stub")
    return next((routine.name for routine in ROUTINES.values() if bare in routine.blob_names), bare)


def is_crypto(name: str) -> bool:
    return name in ROUTINES or any(word in name.lower() for word in _crypto_words)


def matches(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name.lower(), pattern.lower().lstrip("_").removeprefix("inline_"))


def matching(pattern: str) -> list[Routine]:
    """By a stub's name or else by its inline function's, with * and ? as wildcards."""
    named = [routine for routine in ROUTINES.values() if matches(routine.name, pattern)]
    return named or [
        routine for routine in ROUTINES.values() if any(matches(inline, pattern) for inline in routine.inlines)
    ]
