"""Each abstraction of what instructions do, against the numbers."""

import random

import z3

from rvjdk.riscv.analysis import liveness, ranges, semantics, symbolic
from rvjdk.riscv.analysis.semantics import ONES, signed
from rvjdk.riscv.decoder import Control, File, all_forms, decode

A0, A1, A2 = 10, 11, 12


def number(chooser):
    edge = chooser.choice([0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63]) + chooser.randint(-2, 2)
    return chooser.choice([edge, -edge, chooser.getrandbits(64), chooser.getrandbits(chooser.randint(1, 64))]) & ONES


def instances(chooser, wanted, count):
    """Of each wanted form, with rd in a0, rs1 in a1, rs2 in a2, any immediate, and branches over one instruction."""
    for form in all_forms().values():
        for _ in range(0 if form.is_vector else count):
            word = form.match
            for field, *_ in form.slots:
                value = {"rd": A0, "rs1": A1, "rs2": A2}.get(field.role) if field.file is File.X else None
                if field.role in ("target", "offset"):
                    value = (8 if form.match & 3 == 3 else 6) if field.role == "target" else 0
                word |= field.encoded(value if value is not None else chooser.getrandbits(32))
            instruction = decode(word)
            if (
                instruction
                and wanted(instruction)
                and all(r.register.number != 2 for r in instruction.register_operands)
            ):
                yield instruction


def test_the_solver_computes_what_python_does():
    chooser = random.Random(2)
    for name, operation in semantics.OPERATIONS.items():
        for _ in range(30):
            a, b = number(chooser), chooser.choice([8, 16, 32, 64]) if name == "sext" else number(chooser)
            assert z3.simplify(symbolic.OPERATIONS[name](symbolic.word(a), symbolic.word(b))).as_long() == operation(
                a, b
            )


def range_around(chooser, value):
    step = min(value & -value or 1, 1 << chooser.randrange(6))
    below, above = (step * chooser.getrandbits(chooser.choice([0, 0, 2, 20, 58])) for _ in range(2))
    low, high = max(signed(value) - below, -(1 << 63)), min(signed(value) + above, (1 << 63) - step)
    return ranges.from_range(range(low, high + 1, step), chooser.choice([ONES, value | number(chooser)]))


def has(values, value):
    is_between = values.low <= signed(value) <= values.high
    return is_between and value % (1 << values.zeros) == 0 and not value & ~values.bits


def test_ranges_contain_every_result_and_dead_bits_change_none():
    chooser = random.Random(3)
    for instruction in instances(chooser, lambda each: semantics.result(each) is not None, 60):
        term, registers = semantics.result(instruction), {n: number(chooser) for n in (A0, A1, A2)}
        result, around = (
            semantics.concrete(term, registers.get),
            {n: range_around(chooser, v) for n, v in registers.items()},
        )
        found = semantics.evaluate(term, ranges.exactly, around.get, ranges.apply)
        assert has(found, result), (str(instruction), around)
        assert has(ranges.joined(around[A0], found, widen=True), result)
        wanted, bits = number(chooser), [0] * 32
        liveness.demand(term, wanted, bits)
        others = {n: value ^ chooser.getrandbits(64) & ~bits[n] for n, value in registers.items()}
        assert (semantics.concrete(term, others.get) ^ result) & wanted == 0, str(instruction)


def test_a_branch_rules_out_only_operands_that_go_the_other_way():
    chooser = random.Random(4)
    for branch in instances(chooser, lambda each: each.control is Control.BRANCH and each.length == 4, 500):
        a = number(chooser)
        b = chooser.choice([number(chooser), a + chooser.randint(-1, 1) & ONES])
        if semantics.concrete(semantics.condition(branch), {A1: a, A2: b}.get):
            first, second = ranges.narrowed(branch.mnemonic, range_around(chooser, a), range_around(chooser, b))
            assert has(first, a)
            assert has(second, b)
