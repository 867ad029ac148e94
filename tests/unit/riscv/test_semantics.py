"""Each abstraction of what instructions do, against the numbers."""

import random

import z3

from instructions import A0, A1, A2, instances, number
from rvjdk.riscv.analysis import liveness, ranges, semantics, symbolic
from rvjdk.riscv.analysis.semantics import ONES, signed
from rvjdk.riscv.decoder import Control, all_forms
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.dryrun import values
from rvjdk.riscv.interpreter import Machine, Program, step
from rvjdk.terms import constant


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


def interpreted(instruction, registers):
    machine = Machine(Program((Memory(0, instruction.word.to_bytes(instruction.length, "little")),), 0))
    for register, value in registers.items():
        machine.set_x(register, constant(value, 64))
    step(machine)
    return machine.x[A0].data


def test_a_dry_run_has_the_interpreters_result_or_a_bound_on_it():
    chooser, bounded = random.Random(5), 0
    for instruction in instances(chooser, lambda each: values.computation(each) and each.register("rd"), 40):
        registers = {n: number(chooser) for n in (A0, A1, A2)}
        known = {n: chooser.choice([value, value, ~(value | number(chooser))]) for n, value in registers.items()}
        a, b = (semantics.concrete(source, known.get) for source in semantics.sources(instruction))
        value, right = values.computation(instruction)(a, b)[0], interpreted(instruction, registers)
        assert value == right if value >= 0 else right <= ~value, (str(instruction), registers, known)
        bounded += values.UNKNOWN < value < 0
    assert bounded > 100


def test_a_branch_rules_out_only_operands_that_go_the_other_way():
    chooser = random.Random(4)
    forms = [form for form in all_forms().values() if form.match & 0x7F == 0x63]
    assert len(forms) >= 6
    for branch in instances(chooser, lambda each: each.control is Control.BRANCH, 500, forms):
        a = number(chooser)
        b = chooser.choice([number(chooser), a + chooser.randint(-1, 1) & ONES])
        if semantics.concrete(semantics.condition(branch), {A1: a, A2: b}.get):
            first, second = ranges.narrowed(branch.mnemonic, range_around(chooser, a), range_around(chooser, b))
            assert has(first, a)
            assert has(second, b)
