"""The pool: one seed's test data, which cases refer to instead of carrying copies."""

import base64
import functools
import random
from typing import NamedTuple

LARGEST = 4 << 20
SLACK = 1 << 16
_REGION = LARGEST + 2 * SLACK
REGIONS = {name: index * _REGION for index, name in enumerate(["random", "zeros", "ones", "base64", "base64url"])}


class Span(NamedTuple):
    start: int
    size: int


Piece = bytes | Span


@functools.lru_cache(maxsize=1)
def content(seed: int) -> bytes:
    noise = random.Random(seed).randbytes(_REGION)
    encoded = [encode(noise)[:_REGION] for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    return b"".join([noise, bytes(_REGION), b"\xff" * _REGION, *encoded])


def joined(pieces: list[Piece], seed: int) -> bytes:
    return b"".join(content(seed)[p.start : p.start + p.size] if isinstance(p, Span) else p for p in pieces)


def size_of(pieces: list[Piece]) -> int:
    return sum(piece.size if isinstance(piece, Span) else len(piece) for piece in pieces)
