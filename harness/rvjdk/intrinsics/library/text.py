"""What the routines of the class library are described with."""

import array
from collections.abc import Iterable, Sequence

from rvjdk.intrinsics import Array, Maker
from rvjdk.intrinsics.kit.signature import Element

LONGEST = 2 << 20
"""In bytes."""
LATIN1, UTF16 = "java.lang.StringLatin1", "java.lang.StringUTF16"
WIDTHS = {"L": 1, "U": 2}
"""By HotSpot's letter for an encoding."""


def whole(name: str, element: Element = "byte", *, output: bool = False) -> Array:
    """A Java array of any length."""
    return Array(name, element, LONGEST + 64, output=output, may_be_shorter=True)


def names_of(method: str) -> str:
    """Later JDKs check the arguments in this method, and have the intrinsic in one with a 0 added."""
    return f"{method}{'_0' if method[-1].isdigit() else '0'} {method}"


def lengths(width: int, shortest: int = 0) -> range:
    return range(shortest * width, LONGEST // 2 + 64, width)


def offsets(name: str, count: int = 8) -> list[str]:
    """An axis, for `chosen`."""
    return [f"{name} {number}" for number in range(count)]


def chosen(make: Maker, axis: Sequence[str]) -> int:
    """Which value of the axis this case has."""
    return next(number for number, tag in enumerate(axis) if make.has(tag))


def characters(make: Maker, count: int, width: int) -> list[int]:
    """Random, all zero or all ones, as the case says."""
    return chars_in(make.content(count * width), width)


def chars_in(content: bytes | bytearray | memoryview, width: int) -> list[int]:
    return array.array("B" if width == 1 else "H", bytes(content)).tolist()


def encoded(chars: Iterable[int], width: int) -> bytes:
    return array.array("B" if width == 1 else "H", chars).tobytes()
