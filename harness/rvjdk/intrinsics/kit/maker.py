"""A `Maker` draws one case's contents, and lays out its buffers."""

import itertools
import random
import struct
from collections.abc import Sequence

from rvjdk.intrinsics.kit import pool
from rvjdk.intrinsics.kit.case import Buffer, Call, Pointer, Storage
from rvjdk.intrinsics.kit.draws import Draws
from rvjdk.intrinsics.kit.recipe import (
    LAYOUTS,
    LOW_LAYOUTS,
    NOWHERE,
    OVERLAP,
    SHARED_LAYOUTS,
    WHOLE_ARRAY_LAYOUTS,
    Recipe,
)
from rvjdk.intrinsics.kit.signature import AesKey, Array, Element, Int, Signature, signed

KEYS = ("random key", "all-zero key", "all-0xFF key")
"""The axis that `Maker.key` follows."""
STATES = ("random state", "zero state", "largest state")
"""The axis that `Maker.state` follows."""
Value = int | bytes | bytearray | Sequence[int] | Pointer | str | None
Arguments = tuple[Value, ...]
"""One call's. An array is its contents, None for an output with random contents, or a Pointer from the Maker."""
_PAGE = 4096


class Maker:
    """The same recipe and seed give the same bytes, whatever the length. All randomness must come from here."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.length = recipe.length
        start = seed << 32 | recipe.salt
        self.random = random.Random(start) if recipe.fixed is None else Draws(start, recipe.fixed)
        self.buffers: list[Buffer] = []
        self.seed = seed
        self._places = _places(recipe)

    def has(self, tag: str) -> bool:
        """Whether this case has that value of one of the intrinsic's axes."""
        return tag in self.recipe.tags

    def position(self, count: int) -> int | None:
        """Which of `count` elements is the one that differs, is sought or does not fit; None if none is."""
        return None if self.recipe.position == NOWHERE or not count else min(self.recipe.position, count - 1)

    def given(self, name: str) -> bytes:
        """A field of the published vector; empty in every other case."""
        return self.recipe.given.fields.get(name, b"") if self.recipe.given else b""

    def content(self, size: int) -> bytearray:
        """Bytes that are random, all zero or all 0xFF, as the case says; or the published vector's `data`."""
        return bytearray(pool.joined(self.data(size), self.seed))

    def numbers(self, count: int, low: int, high: int) -> list[int]:
        """From `low` to `high`: random ones, all `low` or all `high`, as the case says."""
        if self.recipe.pattern != "random":
            return [low if self.recipe.pattern == "zeros" else high] * count
        # 64 spare bits make the remainder as good as uniform.
        size = high - low + 1
        bits = size.bit_length() + 64
        return [low + self.random.getrandbits(bits) % size for _ in range(count)]

    def key(self, size: int) -> bytes:
        """Few enough random keys that the guest can remember their schedules."""
        start = 32 * self.random.randrange(4)
        if self.recipe.given:
            return self.given("key")
        if self.has("all-zero key"):
            return bytes(size)
        return (
            b"\xff" * size
            if self.has("all-0xFF key")
            else pool.joined([self._drawn(pool.Span(start, size))], self.seed)
        )

    def state(self, bits: int) -> int:
        """A running state to start from. A published vector starts from zero."""
        value = self.random.getrandbits(bits)
        if self.has("zero state") or self.recipe.given:
            return 0
        return (1 << bits) - 1 if self.has("largest state") else value

    def parts(self, step: int) -> list[tuple[int, int]]:
        """The offset and size of each update. Splits favour short updates, where streaming state matters."""
        cuts = {0, self.length}
        if self.recipe.split and self.length >= 2 * step:
            for _ in range(self.random.randint(1, 4)):
                cut = step * self.random.randrange(1, self.length // step)
                cuts |= {cut, min(cut + step * self.random.randrange(16), self.length // step * step - step)}
        return [(start, end - start) for start, end in itertools.pairwise(sorted(cuts))] or [(0, 0)]

    def span(self, region: str, size: int) -> pool.Piece:
        """Bytes that the guest already has, so that they need not be sent: `random`, `zeros` or `ones`."""
        span = pool.Span(self.start_in(region), size)
        return self._drawn(span) if region == "random" else span

    def start_in(self, region: str) -> int:
        """A place in the pool."""
        return pool.REGIONS[region] + 4 * self.random.randrange(pool.SLACK // 4)

    def _drawn(self, span: pool.Span) -> pool.Piece:
        """Random bytes, of which an aimed case may fix some."""
        if not isinstance(self.random, Draws):
            return span
        given = pool.joined([span], self.seed)
        content = self.random.content(given)
        return span if content == given else content

    def data(self, size: int) -> list[pool.Piece]:
        """As `content`, but as pieces for a buffer."""
        return [self.given("data")] if self.recipe.given else [self.span(self.recipe.pattern, size)]

    def input(self, pieces: list[pool.Piece]) -> Pointer:
        """The buffer `input`, which may lie anywhere."""
        return self._add(Buffer("input", Storage.BYTES, pieces, place=self._places[0]))

    def output(self, size: int) -> Pointer:
        """The buffer `output`, which may lie anywhere."""
        return self._add(Buffer("output", Storage.BYTES, [self.span("random", size)], True, self._places[1]))

    def input_and_output(self, *, may_share: bool = True) -> tuple[Pointer, Pointer]:
        """For a cipher, which may work in place."""
        data = self.data(self.length)
        if self.recipe.layout not in SHARED_LAYOUTS or not may_share:
            return self.input(data), self.output(self.length)
        gap = 32 if self.recipe.layout == OVERLAP else 0
        shared = self._add(Buffer("output", Storage.BYTES, [self.span("random", gap), *data], True, self._places[0]))
        return shared.moved(gap), shared

    def argument(self, name: str, storage: Storage, content: pool.Piece, *, writable: bool = False) -> Pointer:
        """A buffer that is a whole Java array."""
        anywhere = 8 * self.random.randrange(_PAGE // 8)
        place = anywhere if self._places[0] > 0 else self._places[0]
        return self._add(Buffer(name, storage, [content], writable, place))

    def java_array(self, name: str, element: Element, content: pool.Piece, *, writable: bool = False) -> Pointer:
        """Likewise, with the header and the padding that it has in the heap."""
        return self.argument(name, Storage[f"{element.upper()}_OBJECT"], content, writable=writable)

    @property
    def across_2_gib(self) -> str | None:
        """In a low layout: the first input or the first output, or else the first buffer."""
        if (role := LOW_LAYOUTS.get(self.recipe.layout)) is None or not self.buffers:
            return None
        names = [buffer.name for buffer in self.buffers]
        if "input" in names or "output" in names:
            return role if role in names else names[0]
        return next((buffer.name for buffer in self.buffers if buffer.writable == (role == "output")), names[0])

    def laid_out(self, signature: Signature, arguments: Arguments) -> Call:
        """The call, with a buffer for each array that was given by its contents."""
        if not isinstance(arguments, tuple) or len(arguments) != len(signature.parameters):
            names = ", ".join(parameter.name for parameter in signature.parameters)
            raise ValueError(f"a call must be a tuple of {len(signature.parameters)} arguments: {names}")
        pairs = list(zip(signature.parameters, arguments, strict=True))
        numbers = {p.name: _number(p, value) for p, value in pairs if isinstance(p, Int) and not isinstance(value, str)}
        return tuple(
            self._pointer(p, value, numbers) if isinstance(p, Array) else numbers.get(p.name, str(value))
            for p, value in pairs
        )

    def _pointer(self, array: Array, value: Value, numbers: dict[str, int]) -> Pointer:
        if isinstance(value, Pointer):
            return value
        if value is None and array.output:
            content: pool.Piece = self.span("random", array.bytes_for(numbers))
        elif isinstance(value, bytes | bytearray):
            content = bytes(value)
        elif isinstance(value, list | tuple):
            mask = (1 << 8 * array.width) - 1
            content = struct.pack(f"<{len(value)}{array.code.upper()}", *(element & mask for element in value))
        else:
            raise TypeError(f"{array.name} must be bytes or a list of numbers, not {value!r:.40}")
        if not array.anywhere:
            start = self.argument(array.name, storage_of(array), content, writable=array.output)
        else:
            # A second input lies where an output would, so that the two differ in alignment too.
            place = self._places[array.output or any(buffer.storage == Storage.BYTES for buffer in self.buffers)]
            place = place * array.width if 0 < place < 16 else place
            start = self._add(Buffer(array.name, Storage.BYTES, [content], array.output, place))
        return start.moved(-array.width * numbers.get(array.first, 0))

    def _add(self, buffer: Buffer) -> Pointer:
        if any(other.name == buffer.name for other in self.buffers):
            raise ValueError(f"there are two buffers called {buffer.name}; for several calls, pass one Pointer to each")
        if self.recipe.places:
            buffer.place = dict(self.recipe.places).get(buffer.name, buffer.place)
        self.buffers.append(buffer)
        return Pointer(buffer.name)


def storage_of(array: Array) -> Storage:
    if isinstance(array, AesKey):
        return Storage.AES_KEY
    if array.anywhere:
        return Storage.BYTES
    return Storage.LONGS if array.element == "long" else Storage.ARRAY


def _number(parameter: Int, value: Value) -> int:
    """Signed or unsigned, as is convenient."""
    if not isinstance(value, int) or not -(1 << parameter.bits - 1) <= value < 1 << parameter.bits:
        raise TypeError(f"{parameter.name} must be a Java {parameter.java_type}, not {value!r:.40}")
    return signed(value, parameter.bits)


def _places(recipe: Recipe) -> tuple[int, int]:
    if recipe.layout not in LOW_LAYOUTS:
        return LAYOUTS.get(recipe.layout) or WHOLE_ARRAY_LAYOUTS.get(recipe.layout) or SHARED_LAYOUTS[recipe.layout]
    before_page_end = min(max(recipe.length // 16 * 8, 8), _PAGE - 8)
    return _PAGE - before_page_end, _PAGE - before_page_end


def swapped(data: bytes | bytearray | memoryview, code: str) -> bytes:
    """Big-endian words as the JVM holds them in an int[] (`I`) or a long[] (`Q`), or back."""
    count = len(bytes(data)) // struct.calcsize(code)
    return struct.pack(f"<{count}{code}", *struct.unpack(f">{count}{code}", data))
