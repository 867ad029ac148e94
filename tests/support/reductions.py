"""The usual ways to multiply and reduce modulo q, as terms, and small goals about them."""

from rvjdk.prover.goal import Claim, Goal
from rvjdk.terms import constant, ite


def high(a, b):
    return (a.sext(2 * a.width) * b.sext(2 * a.width)).bits(a.width, a.width)


def inverse(q, like):
    return like.like(pow(q, -1, 1 << like.width))


def montgomery(a, b, q):
    """This and the next five give a * b / R."""
    return high(a, b) - high(a * b * inverse(q, a), a.like(q))


def montgomery_with_a_prepared_factor(a, b, q):
    return high(a, b) - high(a * (b * inverse(q, a)), a.like(q))


def widening(a, b, q):
    product = a.sext(2 * a.width) * b.sext(2 * a.width)
    multiple = (product.bits(0, a.width) * inverse(q, a)).sext(product.width) * q
    return (product - multiple).bits(a.width, a.width)


def in_scalar_registers(a, b, q):
    size = max(64, 2 * a.width) if a.width > 8 else 3 * a.width
    product = a.sext(size) * b.sext(size)
    factor = (product * -pow(q, -1, 1 << a.width) << size - a.width).sra(size - a.width)
    return (product + factor * q).sra(a.width).bits(0, a.width)


def with_a_carry(a, b, q):
    """It adds the multiple of q, so the low halves carry unless they are zero."""
    low = a * b
    return high(a, b) + high(low * -inverse(q, a), a.like(q)) + (~low.equals(0)).zext(a.width)


def with_a_doubled_high_half(a, b, q):
    def doubled(a, b):
        return (a.sext(2 * a.width) * b.sext(2 * a.width)).bits(a.width - 1, a.width)

    wide = a.width + 1
    return (doubled(a, b).sext(wide) - doubled(a * b * inverse(q, a), a.like(q)).sext(wide)).bits(1, a.width)


MONTGOMERY = (
    montgomery,
    montgomery_with_a_prepared_factor,
    widening,
    in_scalar_registers,
    with_a_carry,
    with_a_doubled_high_half,
)


def centred(value, q):
    return (value + q // 2) % q - q // 2


def by_number(multiply):
    """It gives a * number, like the next three."""

    def scale(a, number, q):
        return multiply(a, a.like(centred(number << a.width, q)), q)

    scale.__name__ = multiply.__name__
    return scale


def barrett(a, number, q):
    number = centred(number, q)
    return a * number - high(a, a.like((number << a.width) // q)) * q


def barrett_with_rounding(a, number, q):
    """As vsmul rounds: it adds the highest bit that it drops."""
    number = centred(number, q)
    product = a.sext(2 * a.width) * ((number << a.width - 1) // q)
    return a * number - (product.bits(a.width - 1, a.width) + product.bits(a.width - 2).zext(a.width)) * q


def plantard(a, number, q):
    width = a.width
    factor = constant(-(number << 2 * width) % q * pow(q, -1, 1 << 2 * width), 2 * width)
    return (((a.sext(2 * width) * factor).sra(width) + 2) * q).bits(width, width)


SCALINGS = (*map(by_number, MONTGOMERY), barrett, barrett_with_rounding, plantard)


def lifted_by_a_mask(a, q):
    """This and the next two: from (-q, q) to [0, q)."""
    return a + (a.sra(a.width - 1) & q)


def lifted_by_a_minimum(a, q):
    return ite(a < a + q, a, a + q)


def lifted_by_a_comparison(a, q):
    return ite(a.signed < 0, a + q, a)


LIFTS = (lifted_by_a_mask, lifted_by_a_minimum, lifted_by_a_comparison)


def goal_of(words, right, q, legal=None):
    claims = []
    for at, (word, wanted) in enumerate(zip(words, right, strict=True)):
        claims.append(Claim(f"residue {at}", ((word.signed - wanted) % q).equals(0)))
        if legal is not None:
            claims.append(Claim(f"range {at}", (word.signed >= legal[0]) & (word.signed <= legal[-1])))
    return Goal((), tuple(claims))
