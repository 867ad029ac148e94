"""AES's key expansion on numbers, from FIPS 197."""

import struct

from rvjdk.terms.aes import ROUND_CONSTANTS, S_BOX


def expand_key(key: bytes) -> bytes:
    """The JDK's int[] of round keys, as it lies in memory."""
    given = len(key) // 4
    words = list(struct.unpack(f">{given}I", key))
    for number in range(given, 4 * (given + 7)):
        last = words[-1].to_bytes(4)
        if number % given == 0:
            added = int.from_bytes((last[1:] + last[:1]).translate(S_BOX))
            added ^= ROUND_CONSTANTS[number // given - 1] << 24
        else:
            added = int.from_bytes(last.translate(S_BOX) if given == 8 and number % given == 4 else last)
        words.append(words[-given] ^ added)
    return struct.pack(f"<{len(words)}I", *words)
