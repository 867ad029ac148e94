"""A key for all of a build's source but the functions that only emit crypto stubs.

Two builds with the same key have the same call sites, callers and runtime. In doubt, a function counts as outside.
"""

import functools
import re
from collections.abc import Collection
from pathlib import Path

import msgspec

from rvjdk.base import cache
from rvjdk.base.log import swallowed
from rvjdk.tools.build import generators
from rvjdk.tools.build.tree import Tree

_FILE = "outside-stubs.msgpack"
_FORMAT = 1
# HotSpot's style indents a member of StubGenerator by two columns, and a statement of a member by four.
_MEMBER = re.compile(r"^  (?:(?:class|struct) (\w+)[^;{}]*|\w[\w:<>*& ]*?\b(\w+)\([^;{}]*)\{ *\n.*?^  \}", re.M | re.S)
_WIRING = re.compile(r"^    (?:if \([^\n]*\{ *\n(?:      [^\n]*\n|\n)*    \}|StubRoutines::[^;]*;)", re.M)
_FIELD_SET = re.compile(r"\bStubRoutines::([\w:]+)\s*=(?!=)")
_SIDE_EFFECT = re.compile(rf"{_FIELD_SET.pattern}|\bFLAG_SET|\bUse\w+\s*=(?!=)|^\s*#\s*(define|undef|include)", re.M)


class Source(msgspec.Struct, frozen=True):
    """What a build leaves beside its JDK. Which stubs are crypto stubs is known only to the check."""

    format: int
    libjvm: str
    rest: str
    """A key for the other files, and for how all were built."""
    generators: list[bytes]
    assembler: bytes
    used_elsewhere: list[str]
    """The methods of MacroAssembler that other files may call."""


def summarise(sources: Tree, settings: object, libjvm: Path) -> Source:
    names = [name for name in sorted(sources.hashes) if generators.GENERATOR.fullmatch(name)]
    rest = sorted(item for item in sources.hashes.items() if item[0] not in (*names, generators.ASSEMBLER))
    methods = generators.find_methods(generators.text_of(sources, generators.ASSEMBLER))
    called = generators.find_calls("\n".join(generators.other_users(sources)))
    texts = [sources.read(name) for name in names]
    assembler = sources.read(generators.ASSEMBLER) if generators.ASSEMBLER in sources.hashes else b""
    key = cache.key_of(rest, names, settings)
    return Source(_FORMAT, cache.key_of_files([libjvm]), key, texts, assembler, sorted(called & methods.keys()))


def save(entry: Path, source: Source) -> None:
    """`entry` is the folder that holds the JDK in the cache."""
    cache.write_atomically(entry / _FILE, msgspec.msgpack.encode(source))


@functools.cache
def find_key(home: Path, libjvm: Path, stubs: frozenset[str]) -> str | None:
    """None unless rvjdk built the JDK at `home`, with this very libjvm.so."""
    try:
        source = msgspec.msgpack.decode((home.parent / _FILE).read_bytes(), type=Source)
    except (OSError, msgspec.DecodeError) as error:
        swallowed(error)
        return None
    is_its_own = source.format == _FORMAT and source.libjvm == cache.key_of_files([libjvm])
    return key_outside(source, stubs) if is_its_own else None


def key_outside(source: Source, stubs: Collection[str]) -> str:
    generator, assembler = (text.decode("latin-1") for text in (b"\n".join(source.generators), source.assembler))
    fields = {f"_{stub}" for stub in stubs}
    wiring = [block for block in _WIRING.findall(generator) if (own := _FIELD_SET.findall(block)) and fields >= {*own}]
    bodies = [(found[1] or found[2], found[0]) for found in _MEMBER.finditer(generator)]
    bodies += [(found[1], found[0]) for found in generators.METHOD.finditer(assembler)]
    bodies = [(name, body) for name, body in bodies if _only_emits(body)]
    rest = _without(f"{generator}\n{assembler}", [body for _, body in bodies])
    for_stubs = _reached(_words(*wiring), bodies)
    unreached = [body for name, body in bodies if name not in for_stubs]
    for_stubs -= _reached(_words(_without(rest, wiring), *unreached, *source.used_elsewhere), bodies)
    return cache.key_of(source.rest, rest, [body for name, body in bodies if name not in for_stubs])


def _only_emits(body: str) -> bool:
    return body.count("{") == body.count("}") and not _SIDE_EFFECT.search(body)


def _without(text: str, parts: list[str]) -> str:
    for part in parts:
        text = text.replace(part, "", 1)
    return text


def _words(*texts: str) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", re.sub(r"(?m)^\s*//.*", "", text))}


def _reached(words: set[str], bodies: list[tuple[str, str]]) -> set[str]:
    """The functions that these words name, and all that those name."""
    reached: set[str] = set()
    while found := [(name, body) for name, body in bodies if name in words and name not in reached]:
        reached.update(name for name, _ in found)
        words = _words(*(body for _, body in found))
    return reached
