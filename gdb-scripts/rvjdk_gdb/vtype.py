"""The vector unit's settings. This module does not need GDB."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Vtype:
    raw: int

    @property
    def is_illegal(self) -> bool:
        return self.raw >> 63 != 0

    @property
    def width(self) -> int:
        """Of an element, in bytes."""
        return 1 << (self.raw >> 3 & 7)

    @property
    def multiplier(self) -> Fraction:
        field = self.raw & 7
        return Fraction(2) ** (field - 8 if field & 4 else field)

    @property
    def registers(self) -> int:
        return max(int(self.multiplier), 1)

    def __str__(self) -> str:
        if self.is_illegal:
            return "vill (no vsetvli yet)"
        group = f"m{self.multiplier}" if self.multiplier >= 1 else f"mf{1 / self.multiplier}"
        return f"e{8 * self.width}, {group}, {'ta' if self.raw & 64 else 'tu'}, {'ma' if self.raw & 128 else 'mu'}"


def elements(data: bytes, width: int, body: int) -> str:
    """Element 0 first. Those from `body` on are marked as the tail."""
    words = [data[at : at + width][::-1].hex() for at in range(0, len(data), width)]
    return " ".join(words[:body] + ["| tail:"] * (body < len(words)) + words[body:])
