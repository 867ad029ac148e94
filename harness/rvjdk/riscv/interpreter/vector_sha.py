"""SHA-2's instructions: those of Zvknha and Zvknhb, and the four functions that Zknh has as scalar instructions."""

import functools
from collections.abc import Mapping

from rvjdk.riscv.interpreter.vector import Vector, VectorHandler
from rvjdk.terms import Term

# For each width. The last amount of a `sig` is a shift, and all others are rotations to the right.
_AMOUNTS = {
    32: {"sum0": (2, 13, 22), "sum1": (6, 11, 25), "sig0": (7, 18, 3), "sig1": (17, 19, 10)},
    64: {"sum0": (28, 34, 39), "sum1": (14, 18, 41), "sig0": (1, 8, 7), "sig1": (19, 61, 6)},
}


def _mixed(name: str, word: Term) -> Term:
    first, second, last = _AMOUNTS[word.width][name]
    return word.rotr(first) ^ word.rotr(second) ^ (word >> last if name.startswith("sig") else word.rotr(last))


def _scalar(name: str, width: int, source: Term, _: Term) -> Term:
    return _mixed(name, source.bits(0, width)).sext(64)


def _groups(vector: Vector) -> list[list[list[Term]]]:
    """For each element group: its four elements in vd, in vs2 and in vs1."""
    operands = [vector.read(role) for role in ("vd", "vs2", "vs1")]
    return [[elements[at : at + 4] for elements in operands] for at in range(0, vector.vl, 4)]


def _schedule(vector: Vector) -> None:
    results = []
    for oldest, middle, newest in _groups(vector):
        w = dict(zip((0, 1, 2, 3, 4, 9, 10, 11, 12, 13, 14, 15), (*oldest, *middle, *newest), strict=True))
        for t in range(16, 20):
            w[t] = _mixed("sig1", w[t - 2]) + w[t - 7] + _mixed("sig0", w[t - 15]) + w[t - 16]
            results.append(w[t])
    vector.write(results)


def _two_rounds(first: int, vector: Vector) -> None:
    results = []
    for (h, g, d, c), (f, e, b, a), words in _groups(vector):
        for word in words[first : first + 2]:
            t1 = h + _mixed("sum1", e) + (e & f ^ ~e & g) + word
            t2 = _mixed("sum0", a) + (a & b ^ a & c ^ b & c)
            a, b, c, d, e, f, g, h = t1 + t2, a, b, c, d + t1, e, f, g
        results += [f, e, b, a]
    vector.write(results)


HANDLERS: Mapping[str, VectorHandler] = {
    "vsha2ms.vv": _schedule,
    "vsha2cl.vv": functools.partial(_two_rounds, 0),
    "vsha2ch.vv": functools.partial(_two_rounds, 2),
}
SCALAR_RESULTS = {
    f"sha{8 * width}{name}": functools.partial(_scalar, name, width) for width in _AMOUNTS for name in _AMOUNTS[width]
}
