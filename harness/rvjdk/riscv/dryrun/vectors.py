"""Vector arithmetic in a dry run. A register has one bound for all its elements, which only sums and products keep."""

from collections.abc import Callable

from rvjdk.riscv.dryrun.values import UNKNOWN, fitted, most

_Rule = Callable[[int, int, int, int], int]
"""The bound of the result, from those of vd, vs2 and the other source, and from vl."""
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("vadd", "vwaddu", "vwadd"), lambda _d, a, b, _vl: a + b),
    **dict.fromkeys(("vmul", "vwmulu", "vwmul"), lambda _d, a, b, _vl: a * b),
    **dict.fromkeys(("vmacc", "vwmaccu", "vwmacc"), lambda d, a, b, _vl: d + a * b),
    **dict.fromkeys(("vredsum", "vwredsumu", "vwredsum"), lambda _d, a, b, vl: a * vl + b),
    **dict.fromkeys(("vzext", "vmv1r", "vmv2r", "vmv4r", "vmv8r", "vslidedown"), lambda _d, a, _b, _vl: a),
    **dict.fromkeys(("vmv", "vrsub", "vremu"), lambda _d, _a, b, _vl: b),
    **dict.fromkeys(("vand", "vminu"), lambda _d, a, b, _vl: min(a, b)),
    "vmadd": lambda d, a, b, _vl: d * b + a,
    "vsll": lambda _d, a, b, _vl: a << min(b, 63),
    "vsrl": lambda _d, a, b, _vl: a >> min(b, 63),
    "vid": lambda _d, _a, _b, vl: vl,
}


def compute(mnemonic: str, sew: int, vl: int, destination: int, first: int, second: int) -> tuple[int, bool]:
    """As a `values.Computation`. `first` is vs2, and `second` is vs1, a scalar or an immediate."""
    name, _, form = mnemonic.partition(".")
    if mnemonic == "vmv.x.s":
        return (UNKNOWN, False) if first == UNKNOWN else fitted(most(first), sew - 1)
    if name not in _RULES:
        return UNKNOWN, False
    bits = 2 * sew if name.startswith("vw") else sew
    if name.startswith("vmv") and name != "vmv":
        return first, False
    first_bits = bits if form.startswith("w") else sew // int(form[2:]) if name == "vzext" else sew
    second_bits = bits if "redsum" in name else sew
    pairs = ((destination, bits), (first, first_bits), (second, second_bits))
    bound, a, b = (min(most(value), (1 << width) - 1) for value, width in pairs)
    result, does_overflow = fitted(_RULES[name](bound, a, b, vl), bits)
    return result, does_overflow and UNKNOWN not in (first, second)
