"""The instructions for SM3 and SM4, scalar and vector."""

import functools
from collections.abc import Callable, Mapping

from rvjdk.riscv.decoder import Extent, Instruction
from rvjdk.riscv.interpreter.vector import Vector, VectorHandler
from rvjdk.terms import Term, concat, lookup

_SM4_POLYNOMIAL, _ROUND, _KEY = 0x1F5, (2, 10, 18, 24), (13, 23)


@functools.cache
def _sm4_box() -> tuple[int, ...]:
    """An inversion in GF(256), between two uses of one affine map."""

    def affine(byte: int) -> int:
        moved = byte ^ byte << 1 ^ byte << 3 ^ byte << 6 ^ byte << 7
        return (moved ^ moved >> 8 ^ 0xD3) & 0xFF

    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] << 1 ^ (powers[-1] >> 7) * _SM4_POLYNOMIAL)
    inverse = {power: powers[-exponent] for exponent, power in enumerate(powers)}
    return tuple(affine(inverse.get(affine(byte), 0)) for byte in range(256))


def _spread(word: Term, rotations: tuple[int, ...]) -> Term:
    return functools.reduce(Term.__xor__, map(word.rotl, rotations), word)


def p0(word: Term) -> Term:
    return _spread(word, (9, 17))


def p1(word: Term) -> Term:
    return _spread(word, (15, 23))


def scalar_step(instruction: Instruction, total: Term, word: Term) -> Term:
    """One byte's share of an SM4 round. These two instructions take their words with the bytes reversed."""
    shift = 8 * (instruction.immediate() or 0)
    share = lookup(_sm4_box(), word.bits(shift, 8), 8).zext(32) << shift
    spread = _spread(share.reverse_bytes(), _ROUND if instruction.mnemonic == "sm4ed" else _KEY)
    return (total.bits(0, 32) ^ spread.reverse_bytes()).sext(64)


def _sm4_rounds(words: list[Term], keys: list[Term], rotations: tuple[int, ...]) -> list[Term]:
    for key in keys:
        mixed = words[1] ^ words[2] ^ words[3] ^ key
        boxed = concat([lookup(_sm4_box(), byte, 8) for byte in mixed.split(8)])
        words = [*words[1:], words[0] ^ _spread(boxed, rotations)]
    return words


def _sm4_keys(keys: list[Term], _: list[Term], immediate: int) -> list[Term]:
    stream = bytes(7 * number & 0xFF for number in range(16 * (immediate & 7), 16 * (immediate & 7) + 16))
    constants = [keys[0].like(int.from_bytes(stream[at : at + 4], "big")) for at in range(0, 16, 4)]
    return _sm4_rounds(keys, constants, _KEY)


def _sm3_expand(later: list[Term], earlier: list[Term], _: int) -> list[Term]:
    w = [word.reverse_bytes() for word in earlier + later]
    for _ in range(8):
        w.append(p1(w[-16] ^ w[-9] ^ w[-3].rotl(15)) ^ w[-13].rotl(7) ^ w[-6])
    return [word.reverse_bytes() for word in w[16:]]


def _sm3_compress(message: list[Term], state: list[Term], immediate: int) -> list[Term]:
    a, b, c, d, e, f, g, h = (word.reverse_bytes() for word in state)
    w = [word.reverse_bytes() for word in message]
    for step in range(2):
        number = 2 * immediate + step
        if number < 16:
            t, ff, gg = 0x79CC4519, a ^ b ^ c, e ^ f ^ g
        else:
            t, ff, gg = 0x7A879D8A, a & b | a & c | b & c, e & f | ~e & g
        ss1 = (a.rotl(12) + e + a.like(t).rotl(number)).rotl(7)
        tt1, tt2 = ff + d + (ss1 ^ a.rotl(12)) + (w[step] ^ w[step + 4]), gg + h + ss1 + w[step]
        a, b, c, d, e, f, g, h = tt1, a, b.rotl(9), c, p0(tt2), e, f.rotl(19), g
    return [word.reverse_bytes() for word in (a, b, c, d, e, f, g, h)]


def _by_group(compute: Callable[[list[Term], list[Term], int], list[Term]], vector: Vector) -> None:
    """`compute` gets a group of vs2, one of vs1 or else of vd, and the immediate."""
    size, immediate = vector.instruction.form.group_elements, vector.instruction.immediate() or 0
    is_shared = vector.places["vs2"].extent is Extent.FIRST_GROUP
    first = vector.read("vs2", size) * (vector.vl // size) if is_shared else vector.read("vs2")
    second = vector.read("vs1" if "vs1" in vector.places else "vd")
    groups = [compute(first[at : at + size], second[at : at + size], immediate) for at in range(0, vector.vl, size)]
    vector.write([word for group in groups for word in group])


_sm4_crypt = functools.partial(_by_group, lambda keys, words, _: _sm4_rounds(words, keys, _ROUND))
HANDLERS: Mapping[str, VectorHandler] = {
    "vsm4r.vv": _sm4_crypt,
    "vsm4r.vs": _sm4_crypt,
    "vsm4k.vi": functools.partial(_by_group, _sm4_keys),
    "vsm3me.vv": functools.partial(_by_group, _sm3_expand),
    "vsm3c.vi": functools.partial(_by_group, _sm3_compress),
}
