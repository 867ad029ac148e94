"""The source of HotSpot for Linux on RISC-V, and which of its files use a name."""

import functools
import re
from collections.abc import Collection, Iterator

from rvjdk.review.declarations import Piece, read_pieces
from rvjdk.tools.build.generators import text_of
from rvjdk.tools.build.tokens import significant_tokens
from rvjdk.tools.build.tree import Tree

PORT = "src/hotspot/cpu/riscv/"
GENERATOR = re.compile(rf"{PORT}stubGenerator_riscv\w*\.cpp")
_FOLDERS = (PORT, *(f"src/hotspot/{name}/" for name in ("share", "os/linux", "os/posix", "os_cpu/linux_riscv")))
_MACRO = re.compile(r"# *define +\w+(\([^)]*\)|)(.*)")
_PASTING = re.compile(r"\b\w+(?: *## *\w+)+")


class HotSpot:
    def __init__(self, source: Tree) -> None:
        self.files = [name for name in source.hashes if name.startswith(_FOLDERS)]
        self.text = functools.cache(functools.partial(text_of, source))

    def pieces(self, file: str) -> list[Piece]:
        return _read_once(file, self.text(file))

    def find_users(self, names: Collection[str], besides: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each file with each name that it has outside comments. The stubs' generators are left out."""
        for file in self.files if names else ():
            if file not in besides and not GENERATOR.fullmatch(file) and any(n in self.text(file) for n in names):
                words = set(re.findall(r"\w+", "".join(significant_tokens(file, self.text(file)))))
                yield from ((file, name) for name in words.intersection(names))

    def may_paste(self, name: str) -> bool:
        """Whether one of the port's macros could put this name together with `##`."""
        return any(re.fullmatch(pattern, name) for pattern in self._pasted)

    @functools.cached_property
    def _pasted(self) -> set[str]:
        patterns = set()
        for file in (file for file in self.files if file.startswith(PORT)):
            for parameters, body in _MACRO.findall(self.text(file).replace("\\\n", " ")):
                given = re.findall(r"\w+", parameters)
                for parts in (re.findall(r"\w+", chain) for chain in _PASTING.findall(body)):
                    patterns.add("".join(r"\w*" if part in given else part for part in parts))
        return patterns


_read_once = functools.lru_cache(maxsize=32)(read_pieces)
