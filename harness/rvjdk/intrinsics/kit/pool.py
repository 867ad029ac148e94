"""The pool: one seed's test data, which cases refer to instead of carrying copies."""

import base64
import functools
import random
from typing import NamedTuple

LARGEST = 4 << 20
SLACK = 1 << 16
_REGION = LARGEST + 2 * SLACK
LONGEST_SPAN, PERIOD = _REGION, 1 << 20
"""A longer span repeats its first PERIOD bytes."""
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


def _parts(piece: Piece, seed: int) -> list[bytes]:
    if not isinstance(piece, Span):
        return [piece]
    if piece.size <= LONGEST_SPAN:
        return [content(seed)[piece.start : piece.start + piece.size]]
    unit = content(seed)[piece.start : piece.start + PERIOD]
    return [*[unit] * (piece.size // PERIOD), unit[: piece.size % PERIOD]]


def joined(pieces: list[Piece], seed: int) -> bytes:
    return b"".join([part for piece in pieces for part in _parts(piece, seed)])


def size_of(pieces: list[Piece]) -> int:
    size = 0
    for piece in pieces:
        size += piece.size if isinstance(piece, Span) else len(piece)
    return size
