"""AES's S-box and key expansion on numbers, from FIPS 197."""

import struct

from rvjdk.terms.operations import carryless_product


def multiply(a: int, b: int) -> int:
    """In AES's field."""
    product = carryless_product(a, b)
    while product >> 8:
        product ^= 0x11B << product.bit_length() - 9
    return product


def _s_box() -> bytes:
    powers = [1]
    while len(powers) < 255:
        powers.append(multiply(powers[-1], 3))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = [carryless_product(inverses[byte], 0x1F) for byte in range(256)]
    return bytes((value ^ value >> 8 ^ 0x63) & 0xFF for value in spread)


S_BOX = _s_box()


def expand_key(key: bytes) -> bytes:
    """The JDK's int[] of round keys, as it lies in memory."""
    given, round_constant = len(key) // 4, 1
    words = list(struct.unpack(f">{given}I", key))
    for number in range(given, 4 * (given + 7)):
        last = words[-1].to_bytes(4)
        if number % given == 0:
            added = int.from_bytes((last[1:] + last[:1]).translate(S_BOX)) ^ round_constant << 24
            round_constant = multiply(round_constant, 2)
        else:
            added = int.from_bytes(last.translate(S_BOX) if given == 8 and number % given == 4 else last)
        words.append(words[-given] ^ added)
    return struct.pack(f"<{len(words)}I", *words)
