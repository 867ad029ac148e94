"""A leak, and the trail by which a secret got there."""

import enum
from dataclasses import dataclass
from typing import NamedTuple


class Sort(enum.StrEnum):
    BRANCH = "a branch depends on a secret"
    ADDRESS = "an address depends on a secret"
    INDEX = "a vector index depends on a secret"
    LENGTH = "vl depends on a secret"
    MASK = "a mask depends on a secret"
    OPERAND = "a secret is an operand of"


@dataclass(slots=True)
class Trail:
    """How a value came to be secret. One begins with an argument's name, and each further link is an instruction."""

    length: int
    pc: int
    word: int
    before: "Trail | Stored | str"


class Store(NamedTuple):
    addresses: range
    trail: Trail


class Stored(NamedTuple):
    """A secret byte of memory, whose trail is looked up only for a leak: among the first `made` of `stores`."""

    address: int
    stores: list[Store]
    made: int

    def trail(self) -> Trail:
        return next(store.trail for store in reversed(self.stores[: self.made]) if self.address in store.addresses)


def source(argument: str) -> Trail:
    return Trail(0, 0, 0, argument)


class Leak(NamedTuple):
    """There is no `trail` if only the comparison of two runs shows it."""

    sort: Sort
    pc: int
    word: int
    trail: Trail | None

    def path(self) -> tuple[str, list[tuple[int, int]]]:
        """The secret argument, and the address and encoding of each instruction that passed it on."""
        links, trail = list[tuple[int, int]](), self.trail
        while trail is not None:
            if isinstance(trail.before, str):
                return trail.before, links[::-1]
            links.append((trail.pc, trail.word))
            trail = trail.before.trail() if isinstance(trail.before, Stored) else trail.before
        return "", []
