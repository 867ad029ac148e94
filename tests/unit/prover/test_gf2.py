"""The methods over GF(2) prove right code in its many spellings, and nothing that is wrong for some value."""

import functools
import itertools
import operator
import random

import pytest

from rvjdk.intrinsics import aes
from rvjdk.prover import gf2
from rvjdk.prover.gf2 import products
from rvjdk.prover.gf2.affine import as_affine, shifted
from rvjdk.prover.gf2.forms import Forms, xor
from rvjdk.prover.goal import Claim, Goal
from rvjdk.riscv.interpreter.aes import SCALAR_RESULTS
from rvjdk.riscv.interpreter.words import carryless_high, reverse_within_bytes
from rvjdk.terms import TRUE, Op, below, concat, constant, evaluate, ite, lookup, simulate, substitute, variable
from rvjdk.terms.aes import (
    BLOCK_PRODUCT,
    INV_MIX_COLUMNS,
    INV_SHIFT_ROWS,
    INV_SUB_BYTES,
    MIX_COLUMNS,
    S_BOX,
    SHIFT_ROWS,
    SUB_BYTES,
    field_product,
)
from rvjdk.terms.operations import carryless_product

CRC32, MAGIC = 0xEDB88320, 0x5EC2E7AB


def goal_of(got, wanted, assumptions=()):
    """A claim for each 64 bits, as for an array of longs."""
    parts = zip(*(word.split(min(word.width, 64)) for word in (got, wanted)), strict=True)
    return Goal(tuple(assumptions), tuple(Claim("a part", a.equals(b)) for a, b in parts))


def is_proved(method, got, wanted, assumptions=()):
    assert got is not wanted
    return not method(goal_of(got, wanted, assumptions)).claims


def xor_of(words):
    return functools.reduce(operator.xor, words)


def spoiled(word, magic=MAGIC):
    """Wrong for one value in 2^32."""
    return word ^ word.bits(0, 32).equals(magic).zext(word.width)


def random_word(chooser, words):
    a, b, number = chooser.choice(words), chooser.choice(words), chooser.randrange(16)
    table = [carryless_product(index, number) ^ 5 for index in range(16)]
    table[chooser.randrange(16)] ^= chooser.random() < 0.3
    return chooser.choice(
        [
            *(a ^ b, a ^ b, a ^ number, a & number, a | number, a | b, a & b, a + b, a * number, (a & 5) * number),
            *(a.rotr(number), a << 1, a >> 1, a.sra(1), a.reverse_bits(), a.clmul(number), lookup(table, a, 4)),
            *(a.clmul(b), carryless_high(a, b), ite(a.bits(1), b ^ number, b), ite(a.bits(0), a, b), a & 10 | b & 5),
        ]
    )


def small_words(seed):
    """Of two variables, each with its value for all of theirs."""
    chooser, words = random.Random(seed), [variable("a", 4), variable("b", 4)]
    samples = [dict(zip(words, values, strict=True)) for values in itertools.product(range(16), repeat=2)]
    for _ in range(24):
        words.append(random_word(chooser, words))
    # The same XORs in another order, which no rule of the terms sees through.
    for _ in range(4):
        some = chooser.sample(words, 4)
        words += [xor_of(some).rotr(1), xor_of(one.rotr(1) for one in reversed(some))]
    return list(dict.fromkeys(words)), simulate(below(words), samples)


def test_the_pieces_of_an_affine_term_give_its_value():
    seen = set()
    for seed in range(12):
        _, columns = small_words(seed)
        for term, column in columns.items():
            if (affine := as_affine(term)) is not None:
                seen.add(term.op)
                for number, value in enumerate(column):
                    pieces = (shifted(columns[part][number], shift) & mask for part, shift, mask in affine.pieces)
                    assert xor_of([affine.constant, *pieces]) == value, term
    assert seen >= {Op.OR, Op.MUL, Op.CLMUL, Op.LOOKUP, Op.ITE, Op.SEXT, Op.REVERSE}


def test_a_mask_of_many_runs_is_affine():
    a, b = variable("a", 32), variable("b", 32)
    assert is_proved(gf2.by_linearity, (a ^ b) & 0x55555555, a & 0x55555555 ^ b & 0x55555555)
    assert not is_proved(gf2.by_linearity, (a ^ b) & 0x55555555, a & 0x55555555 ^ b & 0x55555557)


def test_what_is_proved_of_small_words_holds_for_every_value():
    by_linearity = by_forms = 0
    for seed in range(12):
        words, columns = small_words(seed)
        forms = Forms({})
        forms.add(below(words))
        for a, b in itertools.combinations(words, 2):
            is_linear, is_same = is_proved(gf2.by_linearity, a, b), forms[a] == forms[b]
            assert columns[a] == columns[b] or not (is_linear or is_same)
            by_linearity, by_forms = by_linearity + is_linear, by_forms + is_same
    assert min(by_linearity, by_forms) > 40


def crc_by_bits(crc, data, fault=lambda word: word):
    for number, byte in enumerate(data):
        crc = (fault(crc) if number == 5 else crc) ^ byte.zext(32)
        for _ in range(8):
            crc = crc >> 1 ^ -(crc & 1) & CRC32
    return crc


def crc_by_table(crc, data, wrong_entry=None):
    table = [crc_by_bits(constant(0, 32), [constant(byte, 8)]).data ^ (byte == wrong_entry) for byte in range(256)]
    for byte in data:
        crc = crc >> 8 ^ lookup(table, crc.bits(0, 8) ^ byte, 32)
    return crc


def crc_by_clmul(crc, data):
    modulus, inverse = CRC32 << 1 | 1, 1
    for bit in range(1, 64):
        inverse |= carryless_product(inverse, modulus) & 1 << bit
    crc = crc.zext(64)
    for word in concat(data).split(64):
        crc = carryless_high((crc ^ word).clmul(inverse), constant(modulus, 64))
    return crc.bits(0, 32)


def crc_inputs():
    return variable("crc", 32), [variable(f"buf[{at}]", 8) for at in range(16)]


@pytest.mark.parametrize("code", [crc_by_bits, crc_by_clmul])
def test_a_crc_is_proved(code):
    assert is_proved(gf2.by_linearity, code(*crc_inputs()), crc_by_table(*crc_inputs()))


@pytest.mark.parametrize("entry", [0, 4, 77, 255])
def test_a_wrong_entry_of_a_table_is_suspected(entry):
    crc, data = crc_inputs()
    left = gf2.by_linearity(goal_of(crc_by_table(crc, data[:1], entry), crc_by_bits(crc, data[:1])))
    assert left.claims
    assert any(evaluate(left.suspects, {data[0]: entry}))


def blocks(name, count):
    return [variable(f"{name}[{at}]", 128) for at in range(count)]


def scalar_cipher(block, keys):
    """With Zkne."""
    low, high = (block ^ keys[0]).split(64)
    for key in keys[1:]:
        step = SCALAR_RESULTS["aes64es" if key is keys[-1] else "aes64esm"]
        low, high = step(low, high) ^ key.bits(0, 64), step(high, low) ^ key.bits(64, 64)
    return concat([low, high])


def table_cipher(block, keys, wrong_entry=None):
    state = block ^ keys[0]
    table = [MIX_COLUMNS.compute(byte) ^ (index == wrong_entry) for index, byte in enumerate(S_BOX)]
    for key in keys[1:-1]:
        columns = [column.split(8) for column in SHIFT_ROWS.definition(state).split(32)]
        mixed = [xor_of(lookup(table, byte, 32).rotl(8 * row) for row, byte in enumerate(one)) for one in columns]
        state = concat(mixed) ^ key
    return concat(lookup(S_BOX, byte, 8) for byte in SHIFT_ROWS.definition(state).split(8)) ^ keys[-1]


def equivalent_inverse_cipher(block, keys):
    """FIPS 197, algorithm 4."""
    state = block ^ keys[-1]
    for key in reversed(keys[1:-1]):
        state = INV_MIX_COLUMNS(INV_SHIFT_ROWS(INV_SUB_BYTES(state))) ^ INV_MIX_COLUMNS(key)
    return INV_SHIFT_ROWS(INV_SUB_BYTES(state)) ^ keys[0]


@pytest.mark.parametrize(
    ("code", "spec"),
    [(scalar_cipher, aes.cipher), (table_cipher, aes.cipher), (equivalent_inverse_cipher, aes.inverse_cipher)],
)
def test_other_ways_to_write_aes_are_proved(code, spec):
    block, keys = variable("block", 128), blocks("key", 4)
    assert is_proved(gf2.by_xor_forms, code(block, keys), spec(block, keys))
    assert not is_proved(gf2.by_xor_forms, code(block, [keys[0], keys[2], keys[1], keys[3]]), spec(block, keys))
    assert not is_proved(gf2.by_xor_forms, code(spoiled(block), keys), spec(block, keys))


def test_a_wrong_entry_of_a_t_table_is_not_proved():
    block, keys = variable("block", 128), blocks("key", 3)
    assert not is_proved(gf2.by_xor_forms, table_cipher(block, keys, 200), aes.cipher(block, keys))


def test_a_short_counter_is_proved_only_where_it_does_not_wrap():
    counter, keys = variable("counter", 128), blocks("key", 3)
    low = counter.bits(0, 32)
    got, wanted = aes.cipher(concat([low + 2, counter.bits(32, 96)]), keys), aes.cipher(counter + 2, keys)
    assert is_proved(gf2.by_xor_forms, got, wanted, [low < 0xFFFFFFFE])
    left = gf2.by_xor_forms(goal_of(got, wanted, [low < 0xFFFFFFFF]))
    assert len(left.claims) == 2
    assert any(evaluate(left.suspects, {counter: 0xFFFFFFFE}))


def test_a_guess_is_proved_even_if_it_is_deep_within():
    block, keys = variable("block", 128), blocks("key", 2)
    got, wanted = (SUB_BYTES(change(SUB_BYTES(block) ^ keys[0])) for change in (spoiled, lambda word: word))
    assert not is_proved(gf2.by_xor_forms, got, wanted)


def wide_product(a, b):
    return concat([a.clmul(b), carryless_high(a, b)]).zext(256)


def schoolbook(a, b):
    (a0, a1), (b0, b1) = a.split(64), b.split(64)
    return wide_product(a0, b0) ^ (wide_product(a0, b1) ^ wide_product(a1, b0)) << 64 ^ wide_product(a1, b1) << 128


def karatsuba(a, b):
    (a0, a1), (b0, b1) = a.split(64), b.split(64)
    low, high = wide_product(a0, b0), wide_product(a1, b1)
    return low ^ (wide_product(a0 ^ a1, b0 ^ b1) ^ low ^ high) << 64 ^ high << 128


def by_karatsuba(a, b):
    product = karatsuba(reverse_within_bytes(a), reverse_within_bytes(b))
    for _ in range(2):
        product = product.bits(0, 128).zext(256) ^ (product >> 128).clmul(0x87)
    return reverse_within_bytes(product.bits(0, 128))


def reflected(a, b):
    """It reverses no bits: the constant coefficient is the top one, and shifts reduce the product."""
    product = schoolbook(a.reverse_bytes(), b.reverse_bytes()) << 1
    for _ in range(2):
        over = product << 128
        product = product >> 128 << 128 ^ over ^ over >> 1 ^ over >> 2 ^ over >> 7
    return product.bits(128, 128).reverse_bytes()


def horner(multiply, state, subkey, data):
    for block in data:
        state = multiply(state ^ block, subkey)
    return state


def by_powers(multiply, state, subkey, data):
    powers = list(itertools.accumulate([subkey] * len(data), multiply))
    return multiply(state, powers[-1]) ^ xor_of(map(multiply, data, reversed(powers)))


def ghash_inputs():
    return variable("state", 128), variable("subkey", 128), blocks("buf", 3)


@pytest.mark.parametrize(
    ("order", "multiply"),
    [(by_powers, BLOCK_PRODUCT), *itertools.product((horner, by_powers), (by_karatsuba, reflected))],
)
def test_ghash_is_proved_and_none_of_its_mutants_is(order, multiply):
    got, wanted = order(multiply, *ghash_inputs()), horner(BLOCK_PRODUCT, *ghash_inputs())
    assert is_proved(gf2.by_xor_forms, got, wanted)
    chooser, terms = random.Random(1), below([got])
    values = {term: chooser.getrandbits(128) for term in terms if term.op is Op.VARIABLE}
    wrong = 0
    for term in chooser.sample([term for term in terms if term.width >= 32 and term.maybe & 1 and term.args], 5):
        for other in (term ^ 1, term & -2, spoiled(term, evaluate([term], values)[0])):
            (mutant,) = substitute([got], {term: other})
            if len(set(evaluate([mutant, wanted], values))) > 1:
                wrong += 1
                assert not is_proved(gf2.by_xor_forms, mutant, wanted)
    assert wrong >= 6


def test_a_block_is_zero_only_if_each_of_its_bits_has_its_own_weight():
    a, b = blocks("factor", 2)
    got, wanted = BLOCK_PRODUCT(b, a), BLOCK_PRODUCT(a, b)
    forms = Forms({})
    forms.add(below([got, wanted, a, TRUE]))
    right, wrong = xor(forms[got], forms[wanted]), xor(forms[wanted], forms[a])
    assert products.are_zero([right], forms.atoms)
    assert not products.are_zero([wrong, wrong], forms.atoms)
    assert not products.are_zero([right, forms[a]], forms.atoms)


def test_inverses_in_the_field():
    chooser = random.Random(1)
    for element in (1, 2, 3, 0x87, 1 << 127, *(chooser.getrandbits(128) for _ in range(20))):
        assert field_product(element, products._inverse(element)) == 1
        assert not products._inverse(element) >> 128
