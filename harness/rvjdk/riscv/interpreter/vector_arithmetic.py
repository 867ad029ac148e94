"""Vector instructions that work on each element by itself, and reductions."""

import functools
from collections.abc import Callable, Mapping

from rvjdk.riscv.interpreter import words
from rvjdk.riscv.interpreter.vector import Vector, VectorHandler, named
from rvjdk.terms import FALSE, Term, ite

Binary = Callable[[Term, Term], Term]
Extend = Callable[[Term, int], Term]
_Z, _S = Term.zext, Term.sext


def _high(first: Extend, second: Extend) -> Binary:
    return lambda a, b: words.high_half(first(a, 2 * a.width), second(b, 2 * a.width))


# Each gets an element of vs2, and one of vs1 or the scalar.
_BINARY: Mapping[str, Binary] = {
    "vadd": Term.__add__,
    "vsub": Term.__sub__,
    "vrsub": lambda a, b: b - a,
    "vand": Term.__and__,
    "vor": Term.__or__,
    "vxor": Term.__xor__,
    "vandn": lambda a, b: a & ~b,
    "vminu": lambda a, b: ite(a < b, a, b),
    "vmaxu": lambda a, b: ite(a < b, b, a),
    "vmin": lambda a, b: ite(words.is_less_signed(a, b), a, b),
    "vmax": lambda a, b: ite(words.is_less_signed(a, b), b, a),
    "vsll": words.shift_left,
    "vsrl": words.shift_right,
    "vsra": words.shift_right_signed,
    "vror": functools.partial(words.shifted, Term.rotr),
    "vrol": functools.partial(words.shifted, Term.rotl),
    "vnsrl": lambda a, b: words.shift_right(a, b).bits(0, b.width),
    "vnsra": lambda a, b: words.shift_right_signed(a, b).bits(0, b.width),
    "vwsll": lambda a, b: words.shift_left(a.zext(2 * a.width), b),
    "vmul": Term.__mul__,
    "vmulh": _high(_S, _S),
    "vmulhu": _high(_Z, _Z),
    "vmulhsu": _high(_S, _Z),
    "vdivu": words.divide_unsigned,
    "vdiv": words.divide,
    "vremu": words.remainder_unsigned,
    "vrem": words.remainder,
    "vclmul": Term.clmul,
    "vclmulh": words.carryless_high,
    "vmseq": Term.equals,
    "vmsne": lambda a, b: ~a.equals(b),
    "vmsltu": Term.__lt__,
    "vmsleu": Term.__le__,
    "vmsgtu": Term.__gt__,
    "vmslt": words.is_less_signed,
    "vmsle": lambda a, b: ~words.is_less_signed(b, a),
    "vmsgt": lambda a, b: words.is_less_signed(b, a),
}
# How vs2 is extended, and how the other source.
_WIDENING: Mapping[str, tuple[Binary, Extend, Extend]] = {
    "vwaddu": (Term.__add__, _Z, _Z),
    "vwadd": (Term.__add__, _S, _S),
    "vwsubu": (Term.__sub__, _Z, _Z),
    "vwsub": (Term.__sub__, _S, _S),
    "vwmulu": (Term.__mul__, _Z, _Z),
    "vwmul": (Term.__mul__, _S, _S),
    "vwmulsu": (Term.__mul__, _S, _Z),
}
# Each gets vd too, first.
_ACCUMULATING: Mapping[str, Callable[[Term, Term, Term], Term]] = {
    "vmacc": lambda d, a, b: d + a * b,
    "vnmsac": lambda d, a, b: d - a * b,
    "vmadd": lambda d, a, b: a + d * b,
    "vnmsub": lambda d, a, b: a - d * b,
    "vwmaccu": lambda d, a, b: d + a.zext(d.width) * b.zext(d.width),
    "vwmacc": lambda d, a, b: d + a.sext(d.width) * b.sext(d.width),
    "vwmaccsu": lambda d, a, b: d + a.zext(d.width) * b.sext(d.width),
    "vwmaccus": lambda d, a, b: d + a.sext(d.width) * b.zext(d.width),
}
# Each gets an element of vs2, and SEW.
_UNARY: Mapping[str, Extend] = {
    "vzext": _Z,
    "vsext": _S,
    "vrev8": lambda a, _: a.reverse_bytes(),
    "vbrev8": lambda a, _: words.reverse_within_bytes(a),
    "vbrev": lambda a, _: a.reverse_bits(),
    "vclz": lambda a, _: words.count_leading_zeros(a),
    "vctz": lambda a, _: words.count_trailing_zeros(a),
}
_REDUCTIONS: Mapping[str, Binary] = {
    **{f"vred{name}": _BINARY[f"v{name}"] for name in ("and", "or", "xor", "minu", "min", "maxu", "max")},
    "vredsum": Term.__add__,
    "vwredsumu": lambda total, a: total + a.zext(total.width),
    "vwredsum": lambda total, a: total + a.sext(total.width),
}


def _binary(compute: Binary, vector: Vector) -> None:
    vector.write(list(map(compute, vector.read("vs2"), vector.second())))


def _widening(how: tuple[Binary, Extend, Extend], vector: Vector) -> None:
    (compute, first, second), wide = how, 2 * vector.sew
    _binary(lambda a, b: compute(first(a, wide), second(b, wide)), vector)


def _accumulate(compute: Callable[[Term, Term, Term], Term], vector: Vector) -> None:
    vector.write(list(map(compute, vector.read("vd"), vector.read("vs2"), vector.second())))


def _unary(compute: Extend, vector: Vector) -> None:
    vector.write([compute(element, vector.sew) for element in vector.read("vs2")])


def _reduce(compute: Binary, vector: Vector) -> None:
    (total,) = vector.read("vs1", 1)
    for on, element in zip(vector.active, vector.read("vs2"), strict=True):
        total = ite(on, compute(total, element), total)
    vector.write_unmasked([total])


def _with_carry(vector: Vector) -> None:
    """vadc and vsbc, or the carries out of them."""
    name, sew = vector.instruction.mnemonic, vector.sew
    width = sew + 1 if name.startswith("vm") else sew
    combine = Term.__add__ if "adc" in name else Term.__sub__
    carries = vector.read("v0") if "v0" in vector.places else [FALSE] * vector.vl
    results = []
    for a, b, carry in zip(vector.read("vs2"), vector.second(), carries, strict=True):
        total = combine(combine(a.zext(width), b.zext(width)), carry.zext(width))
        results.append(total.bits(sew) if width > sew else total)
    vector.write(results)


HANDLERS: Mapping[str, VectorHandler] = {
    **{one: functools.partial(_binary, how) for name, how in _BINARY.items() for one in named(name)},
    **{one: functools.partial(_widening, how) for name, how in _WIDENING.items() for one in named(name)},
    **{one: functools.partial(_accumulate, how) for name, how in _ACCUMULATING.items() for one in named(name)},
    **{one: functools.partial(_unary, how) for name, how in _UNARY.items() for one in named(name)},
    **{one: functools.partial(_reduce, how) for name, how in _REDUCTIONS.items() for one in named(name)},
    **dict.fromkeys(named("vadc", "vsbc", "vmadc", "vmsbc"), _with_carry),
    "vcpop.v": functools.partial(_unary, lambda a, _: words.count_ones(a)),
}
