"""A typed signature: the arguments in the order of the registers a0 to a7, and the result."""

import functools
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from types import CodeType
from typing import ClassVar, Literal

from rvjdk.riscv.decoder.registers import NAMES, File

MOST_ARGUMENTS = 8
Element = Literal["byte", "short", "char", "int", "long"]
# Each element's size, and its code for `struct` and `memoryview`. Bytes are unsigned, as they are in Python.
_ELEMENTS = {"byte": (1, "B"), "short": (2, "h"), "char": (2, "H"), "int": (4, "i"), "long": (8, "q")}
# What Python and GDB both understand.
_ARITHMETIC = re.compile(r"([\w\s()+\-/%&|]|<<|>>|\*(?!\*))+", re.ASCII)


@dataclass(frozen=True)
class Int:
    """A Java int. `values` are those that callers can pass."""

    name: str
    _: KW_ONLY
    values: range | None = None
    secret: bool = False
    bits: ClassVar[int] = 32
    java_type: ClassVar[str] = "int"


@dataclass(frozen=True)
class Long(Int):
    """A Java long."""

    bits: ClassVar[int] = 64
    java_type: ClassVar[str] = "long"


@dataclass(frozen=True)
class Array:
    """A pointer to `size` elements. `size` is a number, or arithmetic over the other arguments: `2 * len`."""

    name: str
    element: Element
    size: int | str
    _: KW_ONLY
    output: bool = False
    """The stub may write to it."""
    secret: bool = False
    anywhere: bool = False
    """It may point into the middle of an array, or to native memory. Otherwise it points to an array's start."""
    first: str = ""
    """The argument that holds the index from which `size` counts. The elements before it are out of bounds."""
    may_be_shorter: bool = False
    """`size` is only the most that it can have."""
    values: range | tuple[range, ...] | None = None
    """All that an element can be when a call begins: one range for all, or one for each. Proofs rest on this."""
    bits: tuple[int, ...] | None = None
    """Likewise, a mask for each element: the bits that can be set."""
    writes: tuple[int | str, int | str] | None = None
    """The first element that the stub may store to, and the end of those, if that is not all of an output."""
    atomic: int | Literal["aligned"] = 1
    """The bytes that no access may divide, since another thread may look: a copied element's. `aligned` is the rule
    of Unsafe: the largest power of two up to 8 that divides the size and every address."""

    def __post_init__(self) -> None:
        if self.element not in _ELEMENTS:
            raise ValueError(f"the elements of {self.name} must be one of {', '.join(_ELEMENTS)}, not {self.element!r}")
        if not _ARITHMETIC.fullmatch(str(self.size)):
            raise ValueError(f"the size of {self.name} must be plain arithmetic over the arguments, not {self.size!r}")
        is_pair = isinstance(self.writes, tuple) and len(self.writes) == 2
        if self.writes is not None and not (is_pair and all(_ARITHMETIC.fullmatch(str(end)) for end in self.writes)):
            raise ValueError(f"`writes` of {self.name} must be a start and an end, like its size, not {self.writes!r}")
        if self.atomic not in (1, 2, 4, 8, "aligned"):
            raise ValueError(f'`atomic` of {self.name} must be 1, 2, 4, 8 or "aligned", not {self.atomic!r}')
        is_one_each = isinstance(self.values, tuple) and len(self.values) == self.size
        each = self.values if isinstance(self.values, tuple) and is_one_each else (self.values,)
        if self.values is not None and not all(isinstance(one, range) and one and one.step > 0 for one in each):
            raise ValueError(f"the values of {self.name} must be a rising range, or a tuple of one for each element")
        if self.bits is not None and not (isinstance(self.bits, tuple) and len(self.bits) == self.size):
            raise ValueError(f"the bits of {self.name} must be a tuple of one mask for each element")

    @property
    def is_bounded(self) -> bool:
        return self.values is not None or self.bits is not None

    def values_at(self, index: int) -> range:
        if self.values is None:
            lowest = 0 if self.code.isupper() else -(1 << 8 * self.width - 1)
            return range(lowest, lowest + (1 << 8 * self.width))
        return self.values if isinstance(self.values, range) else self.values[index]

    def bits_at(self, index: int) -> int:
        return -1 if self.bits is None else self.bits[index]

    @functools.cached_property
    def width(self) -> int:
        return _ELEMENTS[self.element][0]

    @functools.cached_property
    def code(self) -> str:
        return _ELEMENTS[self.element][1]

    @property
    def java_type(self) -> str:
        return f"{self.element}[]"

    def bytes_for(self, numbers: Mapping[str, int]) -> int:
        """Its size in bytes, given the values of the arguments that are numbers."""
        return self.width * _evaluated(self.size, numbers)

    def written_bytes(self, numbers: Mapping[str, int]) -> tuple[int, ...]:
        """`writes` in bytes; empty without it."""
        return tuple(self.width * _evaluated(end, numbers) for end in self.writes or ())


@dataclass(frozen=True)
class AesKey(Array):
    """The stub gets the JDK's int[] of round keys. `inputs` gives the raw key, and so the model sees it."""

    element: Element = "byte"
    size: int | str = 32
    _: KW_ONLY
    secret: bool = True
    may_be_shorter: bool = True


Parameter = Int | Array


@dataclass(frozen=True)
class Convention:
    """The registers of a stub, by name. One that gives `scratch` must preserve all other integer registers."""

    arguments: str = "a0 a1 a2 a3 a4 a5 a6 a7"
    result: str = "a0"
    scratch: str | None = None

    @property
    def preserved(self) -> list[int]:
        """Numbered as `number` does."""
        if self.scratch is None:
            names = ["sp", "gp", "tp", *(f"{kind}s{n}" for kind in ("", "f") for n in range(12))]
            return list(map(self.number, names))
        changed = f"zero ra {self.arguments} {self.result} {self.scratch}".split()
        return sorted({*range(32), *Convention().preserved} - set(map(self.number, changed)))

    @staticmethod
    def number(name: str) -> int:
        """x0 to x31, then f0 to f31."""
        return [*NAMES[File.X].values(), *NAMES[File.F].values()].index(name)


class Signature:
    def __init__(self, *parameters: Parameter, returns: type[Int] | None = None) -> None:
        """`returns` is `Int`, `Long` or None."""
        if odd := [parameter for parameter in parameters if not isinstance(parameter, Int | Array)]:
            raise TypeError(f"an argument is an Int, a Long or an Array, not {odd[0]!r}")
        if returns not in (None, Int, Long):
            raise TypeError(f"returns must be Int, Long or None, not {returns!r}")
        names = [parameter.name for parameter in parameters]
        if len(names) > MOST_ARGUMENTS:
            raise ValueError(f"a stub takes at most {MOST_ARGUMENTS} arguments, in a0 to a7")
        if len(set(names)) < len(names) or not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in names):
            raise ValueError(f"each argument needs a plain name of its own, unlike {', '.join(names)}")
        self.parameters, self.returns = parameters, returns
        self.arrays = [parameter for parameter in parameters if isinstance(parameter, Array)]
        numbers = {parameter.name for parameter in parameters if isinstance(parameter, Int)}
        self.sizes: set[str] = set()
        """The numbers that say where an array starts or ends."""
        for array in self.arrays:
            used = {name for size in (array.size, *(array.writes or ())) for name in _compiled(str(size)).co_names}
            if unknown := {*used, array.first} - {*numbers, ""}:
                raise ValueError(f"{array.name} refers to {min(unknown)}, which is no Int or Long of this signature")
            self.sizes |= {*used, array.first} - {""}
        if not returns and not any(array.output for array in self.arrays):
            raise ValueError("there is nothing to check: give `returns`, or mark an Array as `output`")

    def __str__(self) -> str:
        def described(parameter: Parameter) -> str:
            secret = "secret " if parameter.secret else ""
            if not isinstance(parameter, Array):
                return f"{secret}{parameter.java_type} {parameter.name}"
            if isinstance(parameter, AesKey):
                return f"{secret}int {parameter.name}[round keys]"
            size = "" if parameter.may_be_shorter and isinstance(parameter.size, int) else parameter.size
            return f"{secret}{'out ' if parameter.output else ''}{parameter.element} {parameter.name}[{size}]"

        return f"{self.returns.java_type if self.returns else 'void'} ({', '.join(map(described, self.parameters))})"


def _evaluated(size: int | str, numbers: Mapping[str, int]) -> int:
    return size if isinstance(size, int) else int(eval(_compiled(size), {"__builtins__": {}}, numbers))


@functools.cache
def _compiled(size: str) -> CodeType:
    try:
        return compile(re.sub("/+", "//", size.strip()), "<size>", "eval")
    except SyntaxError as error:
        raise ValueError(f"{size!r} is no size") from error


def signed(value: int, bits: int = 32) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def round_key_bytes(key_bytes: int) -> int:
    """The size of the int[] that the JDK makes of an AES key."""
    return 16 * (key_bytes // 4 + 7)
