"""For a board whose C libraries are too old for the JDK: the JDK's programs, made to load those of rvjdk's sysroot."""

import shutil
from pathlib import Path

from rvjdk.base import cache
from rvjdk.machines.board import store
from rvjdk.machines.board.store import Tree
from rvjdk.machines.system.image import LIBRARIES
from rvjdk.tools.debian import elf, relocate


def of_sysroot(sysroot: Path) -> tuple[Path, Tree]:
    """Their folder on the host, and their tree."""
    folder = sysroot / "usr/lib/riscv64-linux-gnu"
    found = [file for pattern in LIBRARIES for file in folder.glob(pattern) if file.is_file()]
    return folder, Tree({file.name: store.object_of(file) for file in found})


def relinked(jdk: Tree, libraries: Tree, root: str) -> Tree:
    """A variable such as LD_LIBRARY_PATH would also reach the board's own programs, which a test may start."""
    place = f"{root}/{libraries.place}"
    loader = Path(place, next(name for name in libraries.files if name.startswith("ld-")))
    # libjvm.so has no library path of its own, and is the one file that a rebuild changes.
    own = {name: file for name, file in jdk.files.items() if len(Path(name).parts) == 2 and _is_elf(file.source)}

    def build(folder: Path) -> None:
        for name, file in own.items():
            (folder / name).parent.mkdir(exist_ok=True)
            relocate.relink(Path(shutil.copy(file.source, folder / name)), loader, place)

    key = cache.key_of(Tree(own).place, place)
    entry = cache.build_once(cache.root() / "guest" / f"relinked-{key}", build, quiet=True)
    return Tree({**jdk.files, **{name: store.object_of(entry / name) for name in own}})


def _is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(elf.MAGIC)) == elf.MAGIC
