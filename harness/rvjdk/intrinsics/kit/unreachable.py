"""An intrinsic's reason why no legal call reaches some instructions, where no analysis can see it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Unreachable:
    """It excuses one run of instructions that did not run, and only if those are exactly `code`."""

    code: str
    """As a report names them, with `;` between them. Offsets and the targets of jumps do not count."""
    reason: str

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) and text.strip() for text in (self.code, self.reason)):
            raise ValueError("Unreachable takes the instructions, and the reason why no legal call reaches them")

    def is_about(self, instructions: Iterable[str]) -> bool:
        return list(map(_plain, self.code.split(";"))) == list(map(_plain, instructions))


def _plain(instruction: str) -> str:
    mnemonic, _, operands = " ".join(re.sub(r"^\s*[+-]0x\w+", "", instruction).split()).partition(" ")
    operands = operands.replace(" ", "")
    if re.fullmatch(r"j|jal|b(eq|ne|lt|le|gt|ge)[uz]?", mnemonic):
        operands = re.sub(r",?-?0x\w+$", "", operands)
    return f"{mnemonic} {operands}"
