"""Java methods that need their registers after an intrinsic: what a wrong `instruct` or LIR operation destroys.

Each loads its values before a volatile store and stores them after another, so no compiler can move them past the
intrinsic in between. They come from the class Live and go to the class After, or the class's own address would wait
in a register, and its loss would be a crash. What has changed is noted in `Live.lost`, which its reader clears.
"""

import enum
from collections.abc import Sequence

from rvjdk.intrinsics.kit.signature import MOST_ARGUMENTS

# A few more than C1 and C2 allocate, so that none is left free.
_INTEGERS = {f"x{n}": f"{0x9E3779B97F4A7C15 * (n + 1) % (1 << 64):#x}L" for n in range(26)}
_FLOATS = {f"f{n}": f"{n + 1} / 37.0" for n in range(33)}
_SCALARS = dict.fromkeys(_INTEGERS, "long") | dict.fromkeys(_FLOATS, "double")
VECTORS = 31
"""C2 keeps v0 for masks."""
_RAW_BITS = {"float": "Float.floatToRawIntBits", "double": "Double.doubleToRawLongBits"}
_NUMBERS = ("short", "int", "long", "boolean", *_RAW_BITS)
_LIVE, _AFTER = "rvjdk.Live", "rvjdk.After"
_RESULT = MOST_ARGUMENTS


class Lost(enum.IntFlag):
    ARGUMENT = 1
    INTEGER = 2
    FLOAT = 4
    VECTOR = 8

    @property
    def symptom(self) -> str:
        names = {
            Lost.ARGUMENT: "an argument",
            Lost.INTEGER: "an integer register",
            Lost.FLOAT: "a floating-point register",
            Lost.VECTOR: "a vector register",
        }
        return f"destroys {' and '.join(names[bit] for bit in self)} that its caller still needs"


class Crowd(enum.Enum):
    """The registers that a caller fills. With more than a few, its arguments may be spilled, and so survive."""

    FEW = enum.auto()
    """Nothing is spilled, so no reload needs the registers that C2 allocates first."""
    CALLEE_SAVED = enum.auto()
    """C2 allocates these last. Among SCALAR's values, they often go to the intrinsic's own temporaries."""
    SCALAR = enum.auto()
    VECTOR = enum.auto()
    """It needs the class Vectors of kit/inlined.py."""


_VALUES = {
    Crowd.FEW: [*list(_INTEGERS)[:8], *list(_FLOATS)[:20]],
    Crowd.CALLEE_SAVED: [*list(_INTEGERS)[:10], *list(_FLOATS)[:12]],
    Crowd.SCALAR: list(_SCALARS),
}


def sources() -> dict[str, str]:
    """Those of Live and After, by file. The comparison is not inlined, which keeps each caller quick to compile."""
    slots = [f"{kind} {', '.join(f'{kind}{n}' for n in range(_RESULT + 1))}" for kind in (*_NUMBERS, "Object")]
    both = [*slots, "volatile int fence"]
    checks = [
        f"if ({' || '.join(f'{own} != After.{own}' for own in values)}) {{ lost |= {lost.name}; reset(); }}"
        for lost, values in ((Lost.INTEGER, _INTEGERS), (Lost.FLOAT, _FLOATS))
    ]
    live = [f"final int {lost.name} = {lost.value}" for lost in Lost] + ["int lost", "long time"]
    live += [f"{_SCALARS[own]} {own} = {value}" for own, value in (_INTEGERS | _FLOATS).items()]
    after = [f"{kind} {own}" for own, kind in _SCALARS.items()]
    methods = [
        "static { reset(); }",
        f"private static void reset() {{ {' '.join(f'After.{own} = {own};' for own in _SCALARS)} }}",
        f"public static void compare() {{ {' '.join(checks)} }}",
    ]
    return {
        "Live.java": _class("Live", [*both, *live], "\n".join(methods)),
        "After.java": _class("After", [*both, *after], ""),
    }


def _class(name: str, fields: Sequence[str], rest: str) -> str:
    declared = "".join(f"public static {field};\n" for field in fields)
    return f"package rvjdk;\npublic final class {name} {{\nprivate {name}() {{}}\n{declared}{rest}\n}}\n"


def caller(name: str, result: str, types: Sequence[str], call: str, crowd: Crowd, *, is_inlined: bool = False) -> str:
    """A static method that makes `call` on its parameters p0, p1 and so on, and then uses them.

    If the call `is_inlined`, its arrays are not the heap's own and must stay out of fields. It is made twice instead,
    so that C2 needs again the addresses and lengths that it has worked out.
    """
    kept = {n: kind if kind in _NUMBERS else "Object" for n, kind in enumerate(types)}
    if is_inlined:
        kept = {n: kind for n, kind in kept.items() if kind in _NUMBERS}
    is_pure = is_inlined and len(kept) == len(types)
    is_repeated = is_inlined and not is_pure and result != "Object"
    compared = [_differs(kind, n) for n, kind in kept.items()]
    loads, stores = _crowd(crowd)

    body = []
    if is_repeated and result in _NUMBERS:
        body.append(f"{_LIVE}.{result}{_RESULT} = {call};")
        compared.append(_differs(result, _RESULT))
    elif is_repeated:
        body.append(f"{call};")
    body += [f"{_LIVE}.{kind}{n} = p{n};" for n, kind in kept.items()]
    body += [*loads, f"{_LIVE}.fence = 0;"]
    if is_pure:
        # Nothing else would keep a pure function between the fences.
        body += [f"p{n} = {_LIVE}.{kind}{n};" for n, kind in kept.items()]
    body.append(f"{call};" if result == "void" else f"{result} result = {call};")
    if result in _NUMBERS:
        body.append(f"{_AFTER}.{result}{_RESULT} = result;")
    body += [f"{_AFTER}.fence = 0;", *(f"{_AFTER}.{kind}{n} = p{n};" for n, kind in kept.items()), *stores]
    body += [f"{_AFTER}.fence = 0;", _noted(Lost.ARGUMENT, " | ".join(compared) or "false")]
    if result != "void":
        body.append("return result;")
    parameters = ", ".join(f"{kind} p{n}" for n, kind in enumerate(types))
    return " ".join([f"static {result} {name}({parameters}) throws Throwable {{", *body, "}"])


def _crowd(crowd: Crowd) -> tuple[list[str], list[str]]:
    """The statements that load the values, and those that store and compare them."""
    fence = f"{_LIVE}.fence = 0;"
    if crowd == Crowd.VECTOR:
        loads = [f"var v{n} = Vectors.load({n});" for n in range(VECTORS)]
        return [fence, *loads], [*(f"Vectors.store({n}, v{n});" for n in range(VECTORS)), "Vectors.compare();"]
    names = _VALUES[crowd]
    loads = [f"{_SCALARS[own]} {own} = {_LIVE}.{own};" for own in names]
    if crowd == Crowd.CALLEE_SAVED:
        # It is a leaf call, which only those registers survive.
        loads += [fence, f"{_LIVE}.time = System.nanoTime();"]
    return [fence, *loads], [*(f"{_AFTER}.{own} = {own};" for own in names), f"{_LIVE}.compare();"]


def _differs(kind: str, slot: int) -> str:
    bits = _RAW_BITS.get(kind, "")
    return f"{bits}({_LIVE}.{kind}{slot}) != {bits}({_AFTER}.{kind}{slot})"


def _noted(lost: Lost, condition: str) -> str:
    return f"if ({condition}) {_LIVE}.lost |= {lost.value};"
