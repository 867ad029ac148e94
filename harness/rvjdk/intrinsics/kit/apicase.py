"""One use of the Java API with its right answer, and what the families make such cases with."""

import itertools
import random
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

LENGTHS = (0, 1, 15, 16, 17, 33, 48, 63, 64, 65, 127, 128, 200, 256, 383, 511, 512, 640, 777, 1024, 1100)
OWN_CALLER = "call"
"""The service whose algorithm is the class made from an intrinsic's `java`, and whose input is one encoded call."""
STREAM_SERVICES = ("checksum", "cipher", "digest", "base64")
"""Those that take their input in pieces, from arrays or buffers."""
BYTE_FIELDS = ("key", "iv", "aad", "input", "expected")
SINGLE_BYTES = "single bytes"
"""The shape in which CRC32 takes its input through `update(int)`."""
_SHAPES = ("arrays", "heap buffer", "direct buffer")
# Without a stub the interpreter does all the work, so the lower tiers get only a few short cases.
_SHORT = 65
_DIRECTIONS = {"cipher": ("encrypting", "decrypting"), "base64": ("encoding", "decoding")}


@dataclass(frozen=True)
class ApiCase:
    """`backwards` means decrypt or decode. `updates` are the sizes of the calls that take the input.

    guest/java/rvjdk/Services.java has the services, and Case.java reads the binary form.
    """

    service: str
    algorithm: str
    input: bytes
    expected: bytes
    shape: str = "arrays"
    input_offset: int = 0
    output_offset: int = 0
    updates: tuple[int, ...] = ()
    backwards: bool = False
    key: bytes = b""
    iv: bytes = b""
    aad: bytes = b""
    exception: str = ""
    all_ones: bool = False
    in_every_tier: bool = True
    own_label: str = ""
    moved: tuple[int, ...] = ()
    """In a call of `java`: the numbers of the arrays that get `input_offset` more elements in front, and of the
    indices that follow them."""
    result_moves: int = 0
    """By how many times that offset the result then grows."""

    @property
    def length(self) -> int:
        return len(self.input)

    @property
    def label(self) -> str:
        if self.own_label:
            return self.own_label
        words = [self.algorithm]
        if self.service in _DIRECTIONS:
            words.append(_DIRECTIONS[self.service][self.backwards])
        words += [f"{self.length} bytes", self.shape]
        if self.input_offset or self.output_offset:
            words.append(f"offsets {self.input_offset} and {self.output_offset}")
        if len(self.updates) > 1:
            words.append(f"updates of {'+'.join(map(str, self.updates))}")
        if self.all_ones:
            words.append("all-0xFF data")
        return ", ".join(words)

    def reversed(self) -> "ApiCase":
        return replace(self, input=self.expected, expected=self.input, backwards=True)

    def encoded(self) -> bytes:
        texts = [text.encode() for text in (self.service, self.algorithm, self.shape, self.exception)]
        numbers = [self.input_offset, self.output_offset, self.result_moves]
        numbers += [len(self.updates), *self.updates, len(self.moved), *self.moved]
        return b"".join(
            [
                *(struct.pack(">H", len(text)) + text for text in texts),
                struct.pack(f">??{len(numbers)}i", self.backwards, self.in_every_tier, *numbers),
                *(struct.pack(">i", len(data)) + data for data in (getattr(self, name) for name in BYTE_FIELDS)),
            ]
        )


def shaped(case: ApiCase, number: int, chooser: random.Random) -> ApiCase:
    """Rotate the ways of passing data over the cases. A case that is no stream stays as it was given."""
    if case.service not in STREAM_SERVICES or case.shape == SINGLE_BYTES:
        return replace(case, updates=(case.length,))
    shapes = (*_SHAPES, "one array", "arrays") if case.service == "cipher" else _SHAPES
    shape = "arrays" if case.length > 1 << 16 else shapes[number % len(shapes)]
    offsets = [chooser.choice((0, 1, 3, 4, 8, 13)) for _ in range(2)]
    cuts = [0, case.length]
    if shape == "one array":
        # In place, or overlapping in either direction. Split updates would overwrite input that is still to come.
        # The JDK's ChaCha20 is not safe with output that starts inside its input, with or without a stub.
        ahead = [(0, 9)] if case.algorithm.startswith("AES") else []
        offsets = list(chooser.choice([(0, 0), (5, 5), (40, 3), (17, 16), *ahead]))
    elif number % 2 and case.service != "base64" and case.length <= 1 << 16:
        cuts += [chooser.randint(0, case.length) for _ in range(2)]
        cuts += [min(case.length, cuts[-1] + chooser.randrange(16))]
    updates = tuple(end - start for start, end in itertools.pairwise(sorted(cuts)))
    in_every_tier = case.service == "checksum" or (case.length <= _SHORT and number % 3 == 0) or case.length == 512
    return replace(
        case,
        shape=shape,
        input_offset=offsets[0],
        output_offset=offsets[1],
        updates=updates,
        in_every_tier=in_every_tier and case.in_every_tier,
    )


class Dictating(random.Random):
    """A chooser with which an intrinsic's `api_cases` are made from these messages, where it takes messages."""

    given: Sequence[bytes] = ()


def messages(chooser: random.Random, lengths: Sequence[int] = LENGTHS) -> Iterator[tuple[bytes, bool]]:
    """Data, and whether it is all ones."""
    if isinstance(chooser, Dictating):
        yield from ((data, set(data) == {0xFF}) for data in chooser.given)
        return
    yield from ((chooser.randbytes(length), False) for length in lengths)
    yield from ((b"\xff" * length, True) for length in (48, 272))


def authenticated(
    algorithm: str,
    seal: Callable[[bytes, bytes, bytes, bytes], bytes],
    key_and_iv: Callable[[], tuple[bytes, bytes]],
    lengths: Sequence[int],
    chooser: random.Random,
) -> Iterator[ApiCase]:
    """Sealing, opening and bad tags. `seal` takes the key, the IV, the data and the associated data."""
    for number, (data, all_ones) in enumerate(messages(chooser, lengths)):
        key, iv = key_and_iv()
        aad = data if all_ones else chooser.randbytes(chooser.choice((0, 5, 16, 70)))
        sealed = seal(key, iv, data, aad)
        case = ApiCase("cipher", algorithm, data, sealed, key=key, iv=iv, aad=aad, all_ones=all_ones)
        if all_ones or len(data) >= 512:
            yield from (case, case.reversed())
        else:
            yield case.reversed() if number % 2 else case
        if number % 5 == 2 and len(data) < 2000:
            spoiled = bytearray(sealed)
            spoiled[chooser.randrange(len(sealed))] ^= 1 << chooser.randrange(8)
            yield replace(case.reversed(), input=bytes(spoiled), expected=b"", exception="AEADBadTagException")
