"""The vector unit's settings."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Vtype:
    raw: int

    @property
    def is_illegal(self) -> bool:
        """Whether vill is set."""
        return self.raw >> 63 != 0

    @property
    def is_reserved(self) -> bool:
        """Whether it has vill, or bits that stand for no SEW or LMUL."""
        return self.raw >> 8 != 0 or self.raw & 7 == 4 or self.sew > 64

    @property
    def sew(self) -> int:
        """The width of an element, in bits."""
        return 8 << (self.raw >> 3 & 7)

    @property
    def lmul(self) -> Fraction:
        return Fraction(2) ** (((self.raw & 7) ^ 4) - 4)

    @property
    def is_portable(self) -> bool:
        """Whether every CPU with V has it."""
        return not self.is_reserved and self.sew <= 64 * self.lmul

    def vlmax(self, vlen: int) -> int:
        return (vlen << ((self.raw & 7) ^ 4)) // (16 * self.sew)

    @property
    def is_tail_agnostic(self) -> bool:
        return self.raw & 64 != 0

    @property
    def is_mask_agnostic(self) -> bool:
        return self.raw & 128 != 0

    def __str__(self) -> str:
        if self.is_illegal:
            return "vill (no vsetvli yet)"
        group = f"m{self.lmul}" if self.lmul >= 1 else f"mf{1 / self.lmul}"
        tail = "ta" if self.is_tail_agnostic else "tu"
        mask = "ma" if self.is_mask_agnostic else "mu"
        return f"e{self.sew}, {group}, {tail}, {mask}"
