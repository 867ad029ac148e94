"""What a survey hears from a JDK."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rvjdk.riscv.profiles import Profile


@dataclass(frozen=True)
class Variant:
    key: str
    vector_part: str = ""
    """A key for its vector instructions alone; empty if it has none."""
    reads: tuple[str, ...] | None = field(default=None, compare=False)
    """The flags that its generator read on that CPU, if the probe could see them."""


Answer = Mapping[str, Variant]
"""What one probe found, by stub. Under `flag_key` it has the value of each flag that a generator may read."""
Ask = Callable[[Sequence[Profile]], Mapping[Profile, Answer]]


def flag_key(flag: str) -> str:
    return f"-XX:{flag}"
