"""Source trees, known by their contents, and copies of them that keep the dates of unchanged files."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput
from rvjdk.base.log import ignoring, remove_tree
from rvjdk.tools.build import tools
from rvjdk.tools.debian import parts

VERSION_FILE = "make/conf/version-numbers.conf"
# All that a build reads. Tests, documents, .git and the user's own build folder stay behind.
BUILT_FROM = (
    *("make", "src", "configure", "Makefile", ".jcheck", "test/make"),
    *("LICENSE", "ADDITIONAL_LICENSE_INFO", "ASSEMBLY_EXCEPTION"),
)
_LITTER = re.compile(r".*(~|\.orig|\.rej)|\..*\.sw.|\.?#.*|\.DS_Store|rvjdk\.toml")
# An output folder in a tree has this name or holds this file, and is no part of the source.
USUAL_OUTPUT = "rvjdk-out"
OUTPUT_MARK = ".rvjdk-output"
_HOTSPOT = ("src/hotspot/", "make/hotspot/")
# Third-party code that a clone has and Debian's source lacks.
_STRIPPED_BY_DEBIAN = re.compile(r".*/(libzip/zlib|libjavajpeg|libsplashscreen/(giflib|libpng)|MUSCLE)/.*")


@dataclass(frozen=True)
class Tree:
    """`hashes` has each file's relative name. The file lies under `root`, unless it is in `patched`."""

    root: Path
    hashes: dict[str, str]
    patched: dict[str, bytes] = field(default_factory=dict)

    def read(self, name: str) -> bytes:
        content = self.patched[name] if name in self.patched else (self.root / name).read_bytes()
        if _hash(content) != self.hashes[name]:
            raise BadInput(f"{self.root / name} changed while it was being copied: build again")
        return content

    def changed(self, files: Mapping[str, bytes | None]) -> "Tree":
        """This tree with other contents for some files; None removes one."""
        written = {name: content for name, content in files.items() if content is not None}
        hashes = {name: value for name, value in self.hashes.items() if name not in files}
        hashes |= {name: _hash(content) for name, content in written.items()}
        return Tree(self.root, hashes, self.patched | written)

    def setting(self, name: str) -> str:
        """A value from the tree's version file, such as `VERSION_FEATURE`."""
        text = self.read(VERSION_FILE).decode(errors="replace")
        if not (found := re.search(rf'^DEFAULT_{name}="?([\d ]*\d)', text, re.M)):
            raise BadInput(f"{self.root / VERSION_FILE} does not set DEFAULT_{name} to a number")
        return found[1]


@dataclass(frozen=True)
class File:
    """A file as git sees it. A symbolic link's content is its target."""

    mode: int
    content: bytes


def files_under(root: Path, prefix: str = "") -> Iterator[tuple[str, File]]:
    """Every file, built from or not, with its relative name."""
    for entry in sorted(os.scandir(root), key=lambda entry: entry.name):
        name, path = prefix + entry.name, Path(entry)
        if entry.is_symlink():
            yield name, File(stat.S_IFLNK, os.fsencode(path.readlink()))
        elif entry.is_dir():
            yield from files_under(path, f"{name}/")
        elif entry.stat().st_mode & stat.S_IXUSR:
            yield name, File(stat.S_IFREG | 0o755, path.read_bytes())
        else:
            yield name, File(stat.S_IFREG | 0o644, path.read_bytes())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def is_built_from(name: str) -> bool:
    return any(name == top or name.startswith(f"{top}/") for top in BUILT_FROM)


def is_litter(name: str) -> bool:
    return f"/{USUAL_OUTPUT}/" in name or bool(_LITTER.fullmatch(name.rpartition("/")[2]))


def is_hotspot(name: str) -> bool:
    """Whether the file goes into libjvm.so alone."""
    return name.startswith(_HOTSPOT)


def scan(root: Path) -> Tree:
    files = [root / top for top in BUILT_FROM]
    for top in BUILT_FROM:
        for folder, folders, names in os.walk(root / top, followlinks=True):
            if OUTPUT_MARK in names or folder.endswith(f"/{USUAL_OUTPUT}"):
                folders.clear()
            else:
                files += [Path(folder, name) for name in names if not is_litter(name)]
    hashes = {str(file.relative_to(root)): _hash(file.read_bytes()) for file in files if file.is_file()}
    return Tree(root, dict(sorted(hashes.items())))


def stock(release: int, version: str) -> Tree:
    """Upstream's source as Debian ships it, without Debian's own patches."""

    def unpack(side: Path) -> None:
        archive = next(parts.fetch("jdk-source", release, version).root.glob("*.orig.tar.*"))
        (side / "tree").mkdir()
        with ui.progress(f"Unpacking the source of JDK {version}"):
            options = ["--extract", "--no-same-owner", "--strip-components=1"]
            process.check(["tar", *options, "--file", archive], cwd=side / "tree")
            (side / "hashes.json").write_text(json.dumps(scan(side / "tree").hashes))

    folder = cache.build_once(_stock_entry(version), unpack)
    return Tree(folder / "tree", json.loads((folder / "hashes.json").read_text()))


def cached_stock(version: str) -> Path | None:
    """The top of that source, if it is unpacked. Uses no network."""
    return _stock_entry(version) / "tree" if cache.hold(_stock_entry(version)) else None


def _stock_entry(version: str) -> Path:
    return tools.area() / f"stock-{cache.key_of(version, BUILT_FROM)}"


def differences(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


def beyond_hotspot(tree: Tree, stock_tree: Tree) -> list[str]:
    """The files for whose sake `tree` cannot use the class library that was built from `stock_tree`."""
    return [
        name
        for name in differences(tree.hashes, stock_tree.hashes)
        if name.startswith(("src/", "make/"))
        and not is_hotspot(name)
        and (name in stock_tree.hashes or not _STRIPPED_BY_DEBIAN.fullmatch(name))
    ]


class Mirror:
    """A copy of a tree. Only a file whose content differs gets a new date, so make rebuilds no more."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record = folder.with_name(f"{folder.name}.json")

    def hashes(self) -> dict[str, str]:
        return dict(json.loads(self._record.read_text())) if self._record.exists() else {}

    def remove(self) -> None:
        self._record.unlink(missing_ok=True)
        remove_tree(self.folder)

    def update(self, tree: Tree) -> None:
        held = self.hashes()
        changed = differences(held, tree.hashes)
        # Until the second record is written, a kill leaves these files marked as unknown.
        cache.write_atomically(self._record, json.dumps(held | dict.fromkeys(changed, "")))
        for name in changed:
            if name not in tree.hashes and (self.folder / name).is_file():
                (self.folder / name).unlink()
                # To OpenJDK's build, even an empty folder is a module or a library.
                with ignoring(OSError):
                    os.removedirs((self.folder / name).parent)
        for name in changed:
            if name in tree.hashes:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(tree.read(name))
        cache.write_atomically(self._record, json.dumps(tree.hashes))
