"""Random small terms, each with its value for every input, and goals about them whose truth is therefore known.

The values come from plain arithmetic on those of the operands, so no rule of `rvjdk.terms` has a part in them.
"""

import functools
import itertools
import operator

from rvjdk.prover.goal import Claim, Goal
from rvjdk.terms import (
    Function,
    below,
    concat,
    constant,
    integer_variable,
    ite,
    lookup,
    simulate,
    variable,
    variables_of,
)

BITWISE = ("and", "or", "xor", "not", "shl", "shr", "sra", "rotr", "bits", "concat", "zext", "sext", "reverse")
ARITHMETIC = ("add", "sub", "mul", "neg", "shl", "shr", "sra", "bits", "concat", "zext", "sext", "compare", "ite")
INTEGERS = ("unsigned", "signed", "wrap", "div", "mod")
OPAQUE = ("clmul", "lookup", "apply")
IDIOMS = ("mask", "choice", "cancel", "fields")
EVERYTHING = tuple(dict.fromkeys(BITWISE + ARITHMETIC + INTEGERS + OPAQUE + IDIOMS))
_MOST_BITS = 24
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge)


def values_of(unknown):
    between = range(unknown.low, unknown.high + 1)
    return [value for value in between if not (unknown.width and value & ~unknown.maybe)]


def all_inputs(variables):
    return [dict(zip(variables, row, strict=True)) for row in itertools.product(*map(values_of, variables))]


def failures(goal):
    """The labels of the claims that some input breaks while it meets the assumptions."""
    roots = [*goal.assumptions, *(claim.holds for claim in goal.claims)]
    inputs = all_inputs(variables_of(roots))
    columns = simulate(below(roots), inputs)
    legal = [row for row in range(len(inputs)) if all(columns[one][row] for one in goal.assumptions)]
    return {claim.label for claim in goal.claims if not all(columns[claim.holds][row] for row in legal)}


def random_variable(name, width, chooser):
    """Most take every value. Some have a range, a signed range or bits that are always clear."""
    kind, size = chooser.randrange(8), 1 << width
    low, high = sorted(chooser.sample(range(size), 2))
    if kind == 0:
        return variable(name, width, range(low, high + 1))
    if kind == 1 and low < size // 2:
        return variable(name, width, range(low - size // 2, high - size // 2 + 1))
    if kind == 2:
        return variable(name, width, bits=high)
    return integer_variable(name, range(low - 3, high - 2)).wrap(width) if kind == 3 else variable(name, width)


def _signed(value, width):
    return value - (1 << width) if value >= 1 << width - 1 else value


def _carryless(a, b):
    return functools.reduce(operator.xor, (a << at for at in range(b.bit_length()) if b >> at & 1), 0)


@functools.cache
def _function(width, is_defined):
    return Function(
        "f", width, lambda a: (3 * a ^ a >> 1) % (1 << width), (lambda a: 3 * a ^ a >> 1) if is_defined else None
    )


class Pool:
    """Terms over a few variables. `values[term]` has its value for each of `inputs`.

    Two ways to the same term must give the same values, or a rule is wrong, and `grow` raises AssertionError.
    """

    def __init__(self, chooser, kinds=EVERYTHING, widths=(3, 3, 2)):
        self.chooser, self._kinds = chooser, kinds
        words = [random_variable(name, width, chooser) for name, width in zip("abcdefgh", widths, strict=False)]
        self.inputs = all_inputs(variables_of(words))
        self.values, self.terms = {}, []
        for word in words:
            unknown = word.args[0] if word.args else word
            self._note(word, [row.get(unknown, unknown.low) for row in self.inputs])

    def grow(self, count=1):
        """Adds terms, and gives the last."""
        for _ in range(count):
            term = self._draw(self.chooser.choice(self._kinds))
        return term

    def made(self, build, compute, *args):
        """`build` of these terms, which must have the values that `compute` gives for theirs."""
        return self._note(build(*args), map(compute, *(self.values[arg] for arg in args)))

    def number(self, value, width):
        return self._note(constant(value, width), [value] * len(self.inputs))

    def pick(self, suits=lambda _: True):
        """The later terms are likelier. None if none suits."""
        found = [term for term in self.terms if suits(term)]
        return found[max(self.chooser.randrange(len(found)) for _ in range(2))] if found else None

    def word(self, width=None):
        if (found := self.pick(lambda term: term.width and width in (None, term.width))) is not None:
            return found
        wide = self.word()
        return self.made(lambda a: a.zext(max(width, a.width)).bits(0, width), int, wide)

    def partner(self, term):
        """A term of the same width: a number, one of its own parts, or any other."""
        draw, top = self.chooser.random(), 1 << (term.width or 4)
        if draw < 0.35:
            some = self.chooser.choice(self.values[term])
            numbers = (0, 1, -1, top // 2, some, some + 1, self.chooser.randrange(-top, top))
            return self.number(self.chooser.choice(numbers), term.width)
        parts = [one for one in term.args if one.width == term.width and one in self.values]
        return self.chooser.choice(parts) if parts and draw < 0.5 else self.pick(lambda one: one.width == term.width)

    def condition(self):
        a = self.pick()
        if (how := self.chooser.choice((*_COMPARISONS, None, None))) is None:
            return self.made(lambda a, b: a.equals(b), operator.eq, a, self.partner(a))
        return self.made(how, how, a, self.partner(a))

    def _note(self, term, values):
        values = [int(value) % (1 << term.width) if term.width else value for value in values]
        if term not in self.values and term.high - term.low < 1 << _MOST_BITS and term.width <= _MOST_BITS:
            self.terms += [] if term.is_constant and self.terms else [term]
        assert self.values.setdefault(term, values) == values, f"a rule wrongly gave {below([term])}"
        return term

    def _draw(self, kind):
        if kind in ("add", "sub", "mul", "and", "or", "xor"):
            how, a = getattr(operator, f"__{kind}__"), self.word() if kind in BITWISE else self.pick()
            return self.made(how, how, *self.chooser.sample([a, self.partner(a)], 2))
        if kind in ("shl", "shr", "neg"):
            a = self.pick()
            count = self.chooser.randrange((a.width or 3) + 2)
            how = {"shl": lambda a: a << count, "shr": lambda a: a >> count, "neg": operator.neg}[kind]
            return self.made(how, how, a)
        if kind == "compare":
            return self.condition()
        if kind == "ite":
            a = self.pick()
            return self.made(ite, lambda on, a, b: a if on else b, self.condition(), a, self.partner(a))
        if kind in INTEGERS:
            return self._of_integers(kind)
        return self._idiom(kind, self.word()) if kind in IDIOMS else self._of_word(kind, self.word())

    def _of_integers(self, kind):
        if kind in ("unsigned", "signed") or (a := self.pick(lambda term: not term.width)) is None:
            word = self.word()
            if kind == "unsigned":
                return self.made(lambda a: a.unsigned, int, word)
            return self.made(lambda a: a.signed, lambda a: _signed(a, word.width), word)
        if kind == "wrap":
            width = self.chooser.randint(1, 8)
            return self.made(lambda a: a.wrap(width), int, a)
        how = operator.floordiv if kind == "div" else operator.mod
        b = self.partner(a) if self.chooser.random() < 0.5 else self.number(self.chooser.randint(1, 9), 0)
        return self.made(how, lambda a, b: how(a, b) if b else 0, a, b)

    def _of_word(self, kind, word):
        width, draw = word.width, self.chooser.randrange
        if kind == "concat":
            return self.made(lambda a, b: concat([a, b]), lambda a, b: a | b << width, word, self.word())
        if kind == "clmul":
            return self.made(lambda a, b: a.clmul(b), _carryless, word, self.partner(word))
        if kind == "lookup":
            bits = min(width, 3)
            table = [draw(16) for _ in range(1 << bits)]
            return self.made(lambda a: lookup(table, a.bits(0, bits), 4), lambda a: table[a % (1 << bits)], word)
        start, wider, function = draw(width), width + draw(5), _function(width, bool(draw(2)))
        count = 1 + draw(width - start)
        build, compute = {
            "not": (operator.invert, operator.invert),
            "sra": (lambda a: a.sra(start + count), lambda a: _signed(a, width) >> start + count),
            "rotr": (lambda a: a.rotr(start), lambda a: a >> start | a << width - start),
            "bits": (lambda a: a.bits(start, count), lambda a: a >> start),
            "zext": (lambda a: a.zext(wider), int),
            "sext": (lambda a: a.sext(wider), lambda a: _signed(a, width)),
            "reverse": (lambda a: a.reverse_bits(), lambda a: int(format(a, f"0{width}b")[::-1], 2)),
            "apply": (function, function.compute),
        }[kind]
        return self.made(build, compute, word)

    def _idiom(self, kind, word):
        """What machine code does, and chance would seldom draw."""
        if kind == "cancel":
            return self.made(lambda a, b, c: a ^ b ^ c, lambda a, b, c: a ^ b ^ c, word, *[self.partner(word)] * 2)
        if kind == "fields":
            mask = self.chooser.choice([self.chooser.getrandbits(word.width), 0x555555])
            join = self.chooser.choice([operator.add, operator.or_, operator.xor])

            def fields(a, b):
                return join(a & mask, b & ~mask)

            return self.made(fields, fields, word, self.partner(word))
        mask = self.made(lambda on: -on.zext(word.width), operator.neg, self.condition())
        how = (lambda m, a, _: m & a) if kind == "mask" else (lambda m, a, b: (a ^ b) & m ^ a)
        return self.made(how, how, mask, word, self.partner(word))


def random_goal(chooser, kinds=EVERYTHING, widths=(3, 3, 2), size=10):
    """Its claims are equations and bounds that hold under its assumptions, or only just fail."""
    pool = Pool(chooser, kinds, widths)
    pool.grow(size)
    assumptions = [pool.condition() for _ in range(chooser.choice((0, 0, 1, 2)))]
    assumptions = [one for one in assumptions if not one.is_constant]
    rows = [row for row in range(len(pool.inputs)) if all(pool.values[one][row] for one in assumptions)] or [0]
    claims = []
    for term in pool.terms[-4:]:
        taken = [pool.values[term][row] for row in rows]
        claims += [term <= max(taken) - chooser.randrange(2), term >= min(taken) + chooser.randrange(2)]
        claims.append(term.equals(_rewritten(pool, term)))
    for a, b in itertools.combinations(pool.terms, 2):
        if a.width == b.width and sum(pool.values[a][row] != pool.values[b][row] for row in rows) <= len(rows) // 16:
            claims.append(a.equals(b))
    claims = [holds for holds in dict.fromkeys(claims) if not holds.is_constant][:16]
    return Goal(tuple(assumptions), tuple(Claim(f"claim {number}", holds) for number, holds in enumerate(claims)))


def _rewritten(pool, a):
    """Mostly another way to compute it. Else one that is wrong for few inputs."""
    b, chooser = pool.partner(a), pool.chooser
    ways = [a + b - b, a * (b + 1) - a * b, 3 * a - (a << 1), ite(a < b, a, b) + ite(a < b, b, a) - b]
    if a.width:
        ways += [(a | b) + (a & b) - b, a & b ^ a & ~b, (a.signed * 3 - a.unsigned * 2).wrap(a.width)]
        ways += [((a + b).unsigned + ((a + b < b).unsigned << a.width) - b.unsigned).wrap(a.width + 1).bits(0, a.width)]
    else:
        ways += [a // 3 * 3 + a % 3]
    right = chooser.choice(ways)
    return right if chooser.random() < 0.7 else ite(b.equals(chooser.choice(pool.values[b])), right + 1, right)


def check_method(method, goals):
    """Asserts that it drops no false claim, and leaves what implies the rest. Gives how many true ones it dropped."""
    proved = 0
    for goal in goals:
        for claims in (goal.claims, *([claim] for claim in goal.claims)):
            asked = goal.left_with(claims)
            left, false = method(asked), failures(asked)
            assert not false or failures(left), f"it proved {false} of {below(claim.holds for claim in claims)}"
            proved += len(claims) == 1 and not left.claims
    return proved
