"""A recipe says in a few words what a case is; a `Maker` turns its words into bytes and places."""

import itertools
import random
from typing import NamedTuple

from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import AT_END, AT_START, Buffer, Pointer, Storage

ALIGNED, GUARD_AFTER, GUARD_BEFORE = "aligned", "guard page after", "guard page before"
IN_PLACE, IN_PLACE_ODD, OVERLAP = "in place", "in place at offset 1", "output 32 bytes before input"
# The places of input and output. Other arguments go against the same guard page, or are aligned, or
# lie anywhere in a page if the input has an offset.
LAYOUTS = {
    ALIGNED: (0, 0),
    GUARD_AFTER: (AT_END, AT_END),
    GUARD_BEFORE: (AT_START, AT_START),
    **{f"offset {offset}": (offset, offset) for offset in range(1, 16)},
    "input at offset 1": (1, 0),
    "output at offset 1": (0, 1),
    "output at offset 4": (0, 4),
}
SHARED_LAYOUTS = {IN_PLACE: (AT_END, AT_END), IN_PLACE_ODD: (1, 1), OVERLAP: (AT_END, AT_END)}
# A heap with compressed pointers can lie this low. Each layout names the buffer that has 2 GiB inside it.
LOW_LAYOUTS = {"input across address 2 GiB": "input", "output across address 2 GiB": "output"}
PATTERNS = ("random", "zeros", "ones")
_PAGE = 4096


class Recipe(NamedTuple):
    """`tags` holds one value from each of the contract's axes. `given` is a published vector."""

    length: int
    layout: str
    pattern: str
    tags: tuple[str, ...]
    split: bool = False
    salt: int = 0
    given: dict[str, str] | None = None

    @property
    def label(self) -> str:
        if self.given:
            return f"{self.given['source']}, {self.layout}"
        data = {"random": "random data", "zeros": "all-zero data", "ones": "all-0xFF data"}[self.pattern]
        return ", ".join([f"{self.length} bytes", self.layout, data, *self.tags, *["split updates"] * self.split])


def given_bytes(given: dict[str, str], name: str) -> bytes:
    return given["text"].encode() if name == "data" and "text" in given else bytes.fromhex(given.get(name, ""))


def _places(recipe: Recipe) -> tuple[int, int]:
    if recipe.layout not in LOW_LAYOUTS:
        return LAYOUTS.get(recipe.layout) or SHARED_LAYOUTS[recipe.layout]
    before_page_end = min(max(recipe.length // 16 * 8, 8), _PAGE - 8)
    return _PAGE - before_page_end, _PAGE - before_page_end


class Maker:
    """Draws one case's contents. The same recipe and seed give the same bytes, whatever the length."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.length = recipe.length
        self.random = random.Random(seed << 32 | recipe.salt)
        self.buffers: list[Buffer] = []
        self.seed = seed
        self._places = _places(recipe)

    @property
    def across_2_gib(self) -> str | None:
        """In a low layout: the buffer that it names, or else the first."""
        names, wanted = [buffer.name for buffer in self.buffers], LOW_LAYOUTS.get(self.recipe.layout)
        return wanted if wanted is None or wanted in names else names[0]

    def has(self, tag: str) -> bool:
        return tag in self.recipe.tags

    def span(self, region: str, size: int) -> pool.Span:
        return pool.Span(pool.REGIONS[region] + 4 * self.random.randrange(pool.SLACK // 4), size)

    def data(self, size: int) -> list[pool.Piece]:
        return [self.given("data")] if self.recipe.given else [self.span(self.recipe.pattern, size)]

    def given(self, name: str) -> bytes:
        return given_bytes(self.recipe.given, name) if self.recipe.given else b""

    def key(self, size: int) -> bytes:
        """Few enough random keys that the guest can remember their schedules."""
        start = 32 * self.random.randrange(4)
        if self.recipe.given:
            return self.given("key")
        fill = b"\0" if self.has("all-zero key") else b"\xff" if self.has("all-0xFF key") else b""
        return fill * size or pool.content(self.seed)[start : start + size]

    def input(self, pieces: list[pool.Piece]) -> Pointer:
        return self._add(Buffer("input", Storage.BYTES, pieces, place=self._places[0]))

    def output(self, size: int) -> Pointer:
        return self._add(Buffer("output", Storage.BYTES, [self.span("random", size)], True, self._places[1]))

    def input_and_output(self, *, may_share: bool = True) -> tuple[Pointer, Pointer]:
        """For a cipher, which may work in place."""
        data = self.data(self.length)
        if self.recipe.layout not in SHARED_LAYOUTS or not may_share:
            return self.input(data), self.output(self.length)
        gap = 32 if self.recipe.layout == OVERLAP else 0
        shared = self._add(Buffer("output", Storage.BYTES, [self.span("random", gap), *data], True, self._places[0]))
        return Pointer(shared.buffer, gap), shared

    def argument(self, name: str, storage: Storage, content: pool.Piece, *, writable: bool = False) -> Pointer:
        anywhere = 8 * self.random.randrange(_PAGE // 8)
        place = anywhere if self._places[0] > 0 else self._places[0]
        return self._add(Buffer(name, storage, [content], writable, place))

    def parts(self, step: int) -> list[tuple[int, int]]:
        """The offset and size of each update. Splits favour short updates, where streaming state matters."""
        cuts = {0, self.length}
        if self.recipe.split and self.length >= 2 * step:
            for _ in range(self.random.randint(1, 4)):
                cut = step * self.random.randrange(1, self.length // step)
                cuts |= {cut, min(cut + step * self.random.randrange(16), self.length // step * step - step)}
        return [(start, end - start) for start, end in itertools.pairwise(sorted(cuts))] or [(0, 0)]

    def _add(self, buffer: Buffer) -> Pointer:
        self.buffers.append(buffer)
        return Pointer(buffer.name)


def moved(pointer: Pointer, distance: int) -> Pointer:
    return Pointer(pointer.buffer, pointer.offset + distance)
