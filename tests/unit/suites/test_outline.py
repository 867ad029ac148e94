"""Counting records by their outlines finds what judging each of them would."""

import random
import struct
from dataclasses import replace

import pytest

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.stubs import batch, execution, outline
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.wire import Happening

CODE = StubCode("stub", 0, bytes(64))


def _incident(happening, pc, buffer=0):
    return struct.pack("<iiqqqq4Q4iq", happening, buffer, 4, pc, 1, *[0] * 10)


def _spoiled(right, chooser):
    """A record with some of the faults that one can have."""
    values, outputs = list(right.values) or [7], bytearray(b"".join(right.memory.values()))
    if chooser.random() < 0.3:
        values[0] ^= 1
    if chooser.random() < 0.4:
        values[-1] = values[-1] % 2**32 | chooser.choice([0, 0, 5 << 32])
    if outputs and chooser.random() < 0.3:
        outputs[chooser.choice([0, -1])] ^= 1
    incidents = [
        _incident(Happening.MISALIGNED, pc, chooser.choice([-1, 0])) for pc in (4, 8) if chooser.random() < 0.3
    ]
    incidents += [_incident(Happening.CLOBBERED, 0)] * (chooser.random() < 0.05)
    head = struct.pack("<4I", len(incidents), len(values), len(outputs), 0)
    return head + b"".join(incidents) + struct.pack(f"<{len(values)}q", *values) + outputs


def _faults(work, file):
    run = BatchRun(work)
    execution._read(run, CODE, Catalog().cpu("max"), file)
    assert run.done == work.count
    return run.faults


@pytest.mark.parametrize("name", ["updateBytesCRC32", "chacha20Block", "poly1305_processBlocks"])
def test_outlines_change_no_fault_count_site_or_smallest_case(name, tmp_path, monkeypatch):
    monkeypatch.setattr(StubCode, "instruction", lambda _, offset: f"+{offset:#x} ld a0,0(a1)")
    stub, chooser, file = registry.stubs()[name], random.Random(1), tmp_path / "out"
    recipes = [recipe for recipe in selection.few_recipes(stub, 1) for _ in range(3)]
    chooser.shuffle(recipes)
    plain = batch.custom(stub, batch.of_recipes(stub, recipes, 1), tmp_path)
    rights = [oracle.expected(stub, plain.case(number)[1]) for number in range(plain.count)]
    quick = replace(plain, answers=list(map(batch.answer_of, rights)))
    # The second round meets what the first has left in `judged`.
    for _ in range(2):
        file.write_bytes(b"".join(_spoiled(right, chooser) for right in rights))
        found = _faults(quick, file)
        assert len(found) >= 4
        assert found == _faults(plain, file)


def test_the_model_is_asked_about_each_stub_that_has_a_choice_or_a_known_mistake():
    names = ["updateBytesCRC32", "double_keccak", "poly1305_processBlocks", "kyberNtt"]
    assert [outline._has_one_answer(registry.stubs()[name]) for name in names] == [True, False, False, False]
