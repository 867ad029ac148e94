"""A vector's elements as text. This module does not need GDB."""

from __future__ import annotations


def elements(data: bytes, width: int, body: int) -> str:
    """Element 0 first. Those from `body` on are marked as the tail."""
    words = [data[at : at + width][::-1].hex() for at in range(0, len(data), width)]
    if body < len(words):
        words.insert(body, "| tail:")
    return " ".join(words)
