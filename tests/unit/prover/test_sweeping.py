"""Sweeping on small circuits, where every value can be tried, and on hashes that are written in other ways."""

import itertools
import random
from dataclasses import replace

import pytest

from rvjdk.intrinsics import chacha20, registry, sha3
from rvjdk.prover import sweeping
from rvjdk.prover.goal import Claim, Goal
from rvjdk.prover.sweeping import bitwise, narrowing, sums
from rvjdk.terms import Op, below, concat, constant, evaluate, ite, simulate, variable
from rvjdk.terms.evaluation import rebuilt


def every_value(variables):
    rows = itertools.product(*(range(one.low, one.high + 1) for one in variables))
    return [dict(zip(variables, row, strict=True)) for row in rows]


def random_word(chooser, words):
    a, b, c = (chooser.choice(words) for _ in range(3))
    width = a.width
    count, number = chooser.randrange(1, width), chooser.getrandbits(width)
    choices = [
        *[lambda: a + b, lambda: a ^ b, lambda: a & b, lambda: a | b] * 2,
        lambda: a - b,
        lambda: ~a,
        lambda: a + number,
        lambda: a * number,
        lambda: a & number,
        lambda: a ^ number,
        lambda: a << count,
        lambda: a >> count,
        lambda: a.sra(count),
        lambda: a.rotl(count),
        lambda: a.reverse_bits(),
        lambda: a * b,
        lambda: ite(a < b, c, a),
        lambda: (a.bits(0, count) + b.bits(0, count)).zext(width),
        lambda: (a.bits(0, count) - b.bits(0, count)).sext(width),
        lambda: (a.sext(2 * width) + concat([b, c])).bits(count - 1, width),
        lambda: (concat([a, b]) ^ c.zext(2 * width)).bits(count - 1, width),
    ]
    return chooser.choice(choices)()


def random_words(chooser, variables, count, reach):
    """Each is made from the variables and the last `reach` words."""
    words = list(variables)
    for _ in range(count):
        words.append(random_word(chooser, [*variables, *words[-reach:]]))
    return words


def rewritten(chooser, word, other):
    """The same function in another way, with no rule of the terms to undo that."""
    if not word.width or word.op not in (Op.ADD, Op.SUB, Op.AND, Op.OR, Op.XOR):
        return word
    a, b = word.args
    ways = {
        Op.ADD: [(a | b) + (a & b), a - ~b - 1],
        Op.SUB: [a + ~b + 1, (a & ~b) - (~a & b)],
        Op.AND: [~(~a | ~b), a - (a & ~b)],
        Op.OR: [a + (b & ~a), a ^ b ^ a & b],
        Op.XOR: [(a | b) - (a & b), a & ~b | ~a & b],
    }[word.op]
    junk = other if other.width == word.width else a
    in_a_register = rebuilt(word, [concat([a, junk]), b.sext(2 * b.width)]).bits(0, word.width)
    return chooser.choice([*ways, in_a_register])


def changed(roots, change):
    new = {}
    for term in below(roots):
        new[term] = change(term, rebuilt(term, [new[arg] for arg in term.args])) if term.args else term
    return [new[root] for root in roots]


def goal_of(got, wanted, assumptions=()):
    claims = (Claim(f"word {at}", a.equals(b)) for at, (a, b) in enumerate(zip(got, wanted, strict=True)))
    return Goal(tuple(assumptions), ()).left_with(claims)


@pytest.mark.parametrize("algebra", [bitwise, sums])
def test_words_that_algebra_calls_equal_are_equal_for_every_value(algebra):
    chooser, variables = random.Random(1), [variable("x", 3), variable("y", 3)]
    samples, proved, refused = every_value(variables), 0, 0
    for _ in range(60):
        words = random_words(chooser, variables, 12, 4)
        words += changed(words, lambda _, word: rewritten(chooser, word, variables[0]))
        columns = simulate(below(words), samples)
        for a, b in itertools.combinations(dict.fromkeys(words), 2):
            # Words that differ for most values would show little.
            if (agreed := sum(map(int.__eq__, columns[a], columns[b]))) > len(samples) // 3:
                is_proved = algebra.are_equal(a, b, lambda term: (True, term.id))
                assert not is_proved or agreed == len(samples), (below([a]), below([b]))
                proved += is_proved
                refused += agreed < len(samples)
    assert proved > 100
    assert refused > 300


def test_a_narrowed_word_keeps_its_low_bits():
    chooser, variables = random.Random(2), [variable("x", 4), variable("y", 4)]
    samples, narrower = every_value(variables), 0
    for _ in range(100):
        root = random_words(chooser, variables, 8, 2)[-1].bits(0, chooser.randint(1, 4))
        terms, new = below([root]), {}
        widths = narrowing.used_widths(terms, [root])
        for term in filter(widths.__contains__, terms):
            new[term] = narrowing.narrowed(term, widths[term], new)
            narrower += new[term].width < term.width
        columns = simulate(below([root, new[root]]), samples)
        assert columns[root] == columns[new[root]]
    assert narrower > 100


def test_what_is_proved_of_random_circuits_holds_for_every_value():
    chooser, variables = random.Random(3), [variable("x", 6), variable("y", 6, range(40))]
    samples, right, proved, wrong = every_value(variables), 0, 0, 0
    for number in range(160):
        words = random_words(chooser, variables, 10, 3)
        faulty = chooser.choice(words[2:]) if number % 2 else None
        point = chooser.choice(samples)
        is_rare = variables[0].equals(point[variables[0]]) & (variables[1] < 9)

        def change(old, word, faulty=faulty, is_rare=is_rare):
            if old is faulty:
                return word ^ is_rare.zext(word.width)
            return rewritten(chooser, word, variables[0]) if chooser.random() < 0.3 else word

        assumptions = chooser.choice([[], [], [~is_rare], [words[4] < words[5]]])
        goal = goal_of(changed(words[-3:], change), words[-3:], assumptions)
        left = sweeping.for_a_specification(goal).claims
        columns = simulate(below([*assumptions, *(claim.holds for claim in goal.claims)]), samples)
        legal = [at for at in range(len(samples)) if all(columns[one][at] for one in assumptions)]
        for claim in goal.claims:
            holds = all(columns[claim.holds][at] for at in legal)
            assert holds or claim in left, number
            right, proved, wrong = right + holds, proved + (claim not in left), wrong + (not holds)
    assert proved > 0.8 * right > 120
    assert wrong > 15


def outputs_of(name):
    """Those of its specification, for one block of unknown data."""
    stub = registry.stubs()[f"{name}_implCompress"]
    size = stub.state.width
    state = [variable(f"state[{at}]", 8 * size) for at in range(len(stub.algorithm.start) // size)]
    return stub.compressed(state, [variable(f"buf[{at}]", 8) for at in range(stub.block)])


@pytest.mark.parametrize("name", ["md5", "sha1", "sha256"])
def test_a_hash_equals_itself_with_its_operations_written_in_other_ways(name):
    chooser, wanted, junk = random.Random(4), outputs_of(name), variable("junk", 32)
    got = changed(wanted, lambda _, word: rewritten(chooser, word, junk) if chooser.random() < 0.2 else word)
    goal = goal_of(got, wanted)
    assert len(goal.claims) == len(wanted)
    assert not sweeping.for_a_specification(goal).claims


def test_a_rewritten_chacha20_meets_a_specification_that_mentions_its_output():
    chooser, state = random.Random(5), [variable(f"state[{at}]", 32) for at in range(16)]
    blocks = [word for number in range(3) for word in chacha20._block([*state[:12], state[12] + number, *state[13:]])]
    words = changed(blocks, lambda _, word: rewritten(chooser, word, state[0]) if chooser.random() < 0.1 else word)
    accepted = [ite(state[12] > (1 << 32) - 1 - at // 16, word, blocks[at]) for at, word in enumerate(words)]
    goal = goal_of(concat(words).split(8), concat(accepted).split(8))
    assert len(goal.claims) == 3 * 64
    assert not sweeping.for_a_specification(goal).claims


def keccak_in_place(lanes, order):
    """Chi overwrites each row in this order. That is right if lane x + 2 still has its old value at x's turn."""
    a = list(lanes)
    for number in sha3._ROUND_CONSTANTS:
        c = [a[x + 20] ^ a[x + 10] ^ (a[x] ^ a[x + 5]) ^ a[x + 15] for x in range(5)]
        a = [(a[at] ^ c[(at + 1) % 5].rotl(1) ^ c[(at - 1) % 5]).rotl(bits) for at, bits in sha3._SOURCES]
        for row in range(0, 25, 5):
            last = a[row] & ~a[row + 4]
            for x in order:
                a[row + x] ^= a[row + (x + 2) % 5] & ~a[row + (x + 1) % 5]
            a[row + 3] ^= last
        a[0] ^= number
    return a


@pytest.mark.parametrize(("order", "is_right"), [((0, 2, 4, 1), True), ((0, 4, 2, 1), False)])
def test_keccak_with_chi_in_place_is_proved_only_in_a_right_order(order, is_right):
    lanes = [variable(f"state[{at}]", 64) for at in range(25)]
    goal = goal_of(keccak_in_place(lanes, order), sha3._keccak_f(lanes))
    assert len(sweeping.for_a_specification(goal).claims) == (0 if is_right else 25)


def test_a_local_change_between_products_is_proved_with_no_algebra_for_them():
    def chain(carry_of):
        word, factor = variable("x", 64), variable("y", 64)
        for _ in range(20):
            product = word * factor
            word = (product + factor).rotl(7) + carry_of(product + factor, product, factor).zext(64)
        return [word]

    original = chain(lambda total, a, b: total < a)
    right, wrong = chain(lambda total, a, b: total < b), chain(lambda total, a, b: total <= b)
    assert not sweeping.for_two_versions(replace(goal_of(right, original), compares_code=True)).claims
    assert sweeping.for_two_versions(replace(goal_of(wrong, original), compares_code=True)).claims


def test_a_fault_for_one_value_of_a_word_is_the_first_suspect():
    wanted = outputs_of("md5")
    faulty = [term for term in below(wanted) if term.op is Op.ADD][150]
    values = {term: 0x5A for term in below(wanted) if term.op is Op.VARIABLE}
    magic = constant(*evaluate([faulty], values), 32)
    got = changed(wanted, lambda old, word: word ^ word.equals(magic).zext(32) if old is faulty else word)
    left = sweeping.for_a_specification(goal_of(got, wanted))
    assert left.claims
    assert evaluate(left.suspects[:1], values) == [1]
    assert evaluate(left.suspects[:1], {}) == [0]
