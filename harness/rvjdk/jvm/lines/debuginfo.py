"""Where a JDK's line tables and source are, and which lines a place in libjvm.so belongs to."""

import functools
import re
import threading
import zipfile
from collections.abc import Collection, Iterable, Set
from pathlib import Path

import msgspec
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rvjdk.base import cache, process, ui
from rvjdk.base.contents import Damaged
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring, swallowed
from rvjdk.jvm import packed
from rvjdk.jvm.lines.model import Line
from rvjdk.tools import toolchain
from rvjdk.tools.build import line_tables, tree
from rvjdk.tools.debian import parts
from rvjdk.tools.jdk import Jdk

_SYMBOLS = "jdk-symbols"
_SYSTEM_FOLDER = "usr/lib/debug"
_FRAME = re.compile(r"^(.*)\n(.*?)(src/hotspot/.*):([1-9]\d*)(?: \(.*)?$", re.M)
_ASKED_AT_ONCE = 50_000
_FORMAT, _FRAMES = 2, "frames.msgpack"


class Frame(msgspec.Struct, frozen=True, array_like=True):
    """As the tables have it. `root` is where the tree lay when it was compiled."""

    function: str
    root: str
    name: str
    number: int


def fetch_debians(jdk: Jdk) -> None:
    """From then on, that JDK has lines."""
    parts.fetch(_SYMBOLS, jdk.release, jdk.source_version)
    find_tables.cache_clear()
    try:
        tree.stock(jdk.release, jdk.source_version)
    except HarnessError as error:
        swallowed(error)
        ui.notice(f"There will be line numbers but no source: {error}")


@functools.cache
def find_tables(jdk: Jdk) -> Path | None:
    """The ELF file with libjvm.so's line tables: itself, one beside it as OpenJDK's build leaves it, or Debian's."""
    if _has_tables(jdk.libjvm):
        return jdk.libjvm
    candidates = [jdk.libjvm.with_name(line_tables.DEBUG_FILE), *_unzipped(jdk.libjvm.with_suffix(".diz"))]
    if build_id := _build_id(jdk.libjvm):
        part = parts.cached(_SYMBOLS, jdk.release, jdk.source_version) if jdk.is_fetched else None
        roots = [part.root] if part else jdk.home.parents
        candidates += [root / _SYSTEM_FOLDER / f".build-id/{build_id[:2]}/{build_id[2:]}.debug" for root in roots]
    return next((file for file in candidates if _has_tables(file) and _belongs_to(file, jdk.libjvm)), None)


def _unzipped(archive: Path) -> list[Path]:
    def unpack(folder: Path) -> None:
        with zipfile.ZipFile(archive) as files:
            files.extractall(folder, [name for name in files.namelist() if name == line_tables.DEBUG_FILE])

    if not zipfile.is_zipfile(archive):
        return []
    return [
        cache.build_once(cache.root() / "tarballs" / cache.key_of_files([archive]), unpack) / line_tables.DEBUG_FILE
    ]


def _has_tables(file: Path) -> bool:
    with ignoring(OSError, ELFError), file.open("rb") as stream:
        return ELFFile(stream).has_section(".debug_line")
    return False


def _build_id(file: Path) -> str:
    with file.open("rb") as stream:
        notes = ELFFile(stream).get_section_by_name(".note.gnu.build-id")
        return notes.data()[16:].hex() if notes else ""


def _belongs_to(tables: Path, libjvm: Path) -> bool:
    """A libjvm.so may have been copied over another, whose tables stayed."""

    def describe(file: Path) -> object:
        with file.open("rb") as stream:
            text = ELFFile(stream).get_section_by_name(".text")
            return _build_id(file), text and (text["sh_addr"], text["sh_size"])

    return describe(tables) == describe(libjvm)


class DebugInfo:
    def __init__(self, jdk: Jdk, tables: Path) -> None:
        self._jdk, self._tables = jdk, tables
        self._lines: dict[int, tuple[Line, ...]] = {}
        self._files: dict[str, Path] = {}
        self._lock = threading.Lock()
        key = cache.key_of(_FORMAT, jdk.fingerprint, str(tables), tables.stat().st_mtime_ns)
        self._store = cache.root() / "probes" / f"frames-{key}"

    def look_up(self, places: Iterable[int]) -> dict[int, tuple[Line, ...]]:
        """For these places at least: the line of each, then those at which it was inlined."""
        with self._lock:
            if new := set(places) - self._lines.keys():
                frames = _read_kept_frames(self._tables, new, self._store)
                self._lines |= {place: tuple(map(self._line, frames[place])) for place in new}
        return self._lines

    def _line(self, frame: Frame) -> Line:
        if frame.name not in self._files:
            self._files[frame.name] = find_source(self._jdk, frame) or Path(frame.name)
        return Line(frame.name, frame.number, frame.function, self._files[frame.name])


def _read_kept_frames(tables: Path, places: Set[int], store: Path) -> dict[int, list[Frame]]:
    cache.hold(store)
    frames: dict[int, list[Frame]] = {}
    with ignoring(Damaged, msgspec.DecodeError):
        if content := packed.read(store / _FRAMES):
            frames = msgspec.msgpack.decode(content, type=dict[int, list[Frame]])
    if new := sorted(places - frames.keys()):
        for start in range(0, len(new), _ASKED_AT_ONCE):
            frames |= read_frames(tables, new[start : start + _ASKED_AT_ONCE])
        packed.write(store / _FRAMES, msgspec.msgpack.encode(frames))
    return frames


def read_frames(tables: Path, places: Collection[int]) -> dict[int, list[Frame]]:
    options = ["--addresses", "--functions", "--inlines", "--demangle", f"--exe={tables}"]
    output = process.check([toolchain.addr2line(), *options, *map(hex, places)])
    _, *pieces = re.split(r"(?m)^0x([0-9a-f]+)\n", output)
    return {
        int(place, 16): [
            Frame(plain_name(function), root, name, int(number))
            for function, root, name, number in _FRAME.findall(text)
        ]
        for place, text in zip(pieces[::2], pieces[1::2], strict=True)
    }


@functools.cache
def plain_name(signature: str) -> str:
    """`void StubGenerator::unroll<int>(Register) const` gives `unroll`."""
    # The demangler gives up on a very long name.
    if signature.startswith("_ZN"):
        name, rest = signature, signature[3:]
        while length := re.match(r"\d+", rest):
            end = length.end() + int(length[0])
            name, rest = rest[length.end() : end], rest[end:]
        return name
    count = 1
    while count:
        signature, count = re.subn(r"<[^<>()]*>|\([^<>()]*\)|\[[^][]*]| const$", "", signature)
    name = re.split(r"[: ]", signature.strip())[-1]
    return "lambda" if name == "operator" else name


def find_source(jdk: Jdk, frame: Frame) -> Path | None:
    """A file that has the text that was compiled: the user's own, if it still does."""
    kept = jdk.home.parent / line_tables.SOURCE / frame.name
    if jdk.build_record and kept.is_file():
        own = jdk.own_tests and jdk.own_tests / frame.name
        return own if own and own.is_file() and own.read_bytes() == kept.read_bytes() else kept
    if jdk.is_fetched:
        source = tree.cached_stock(jdk.source_version)
        return source / frame.name if source else None
    built = jdk.libjvm.stat().st_mtime
    files = [root / frame.name for root in (Path(frame.root), *jdk.home.parents) if root.is_absolute()]
    return next((file for file in files if file.is_file() and file.stat().st_mtime <= built), None)
