"""A recipe says in a few words what a case is; maker.py turns its words into bytes and places."""

from typing import NamedTuple

from rvjdk.intrinsics.kit.case import AT_END, AT_START
from rvjdk.intrinsics.kit.draws import Fixed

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
# A whole Java array is always aligned, so offsets mean nothing to it.
SCATTERED = "anywhere in a page"
WHOLE_ARRAY_LAYOUTS = {**{name: LAYOUTS[name] for name in (ALIGNED, GUARD_AFTER, GUARD_BEFORE)}, SCATTERED: (8, 8)}
# A heap with compressed pointers can lie this low. Each layout names the buffer that has 2 GiB inside it.
LOW_LAYOUTS = {"input across address 2 GiB": "input", "output across address 2 GiB": "output"}
PATTERNS = ("random", "zeros", "ones")
NOWHERE = -1


class Vector:
    """A published test vector, with its fields in hex. `text` stands for `data` where that is ASCII."""

    def __init__(self, source: str, *, answer: str, **fields: str) -> None:
        self.source, self.answer = source, bytes.fromhex(answer)
        text = {"data": fields.pop("text").encode()} if "text" in fields else {}
        self.fields = {name: bytes.fromhex(value) for name, value in fields.items()} | text

    def reversed(self) -> "Vector":
        """For decrypting: with data and answer swapped."""
        fields = {name: value.hex() for name, value in self.fields.items()}
        return Vector(self.source, **{**fields, "data": self.answer.hex(), "answer": fields["data"]})


class Recipe(NamedTuple):
    """`tags` holds one value from each of the intrinsic's axes. `given` is a published vector."""

    length: int
    layout: str
    pattern: str
    tags: tuple[str, ...]
    split: bool = False
    salt: int = 0
    given: Vector | None = None
    position: int = NOWHERE
    """The element at which two inputs first differ, or at which a search or a conversion ends."""
    entry: int = NOWHERE
    """In one of `table_recipes`: the index that its data gives a table."""
    fixed: tuple[Fixed, ...] | None = None
    """In an aimed case: the random draws that are chosen. With any tuple, the Maker records its draws."""
    places: tuple[tuple[str, int], ...] = ()
    """Likewise: where in a page a buffer starts, whatever the layout says."""

    @property
    def label(self) -> str:
        if self.given:
            return f"{self.given.source}, {self.layout}"
        data = {"random": "random data", "zeros": "all-zero data", "ones": "all-0xFF data"}[self.pattern]
        words = [f"{self.length} bytes", self.layout, data, *self.tags]
        if self.split:
            words.append("split updates")
        if self.entry != NOWHERE:
            words.append(f"with the value {self.entry:#04x}")
        if self.position != NOWHERE:
            words.append(f"at element {self.position}")
        words += [f"{name} at byte {place} of a page" for name, place in self.places]
        if self.fixed:
            words.append("values aimed at a branch")
        return ", ".join(words)
