"""Case files, and the numbers by which two checks compare their failing cases."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import selection
from rvjdk.results import Kind
from rvjdk.suites import casefile
from rvjdk.suites.casefile import Origin
from rvjdk.suites.stubs import batch, suite
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.judge import Fault

STUB = registry.stubs()["updateBytesCRC32"]
ORIGIN = Origin("/not utf-8 \udcff", "rv64gc", [], "user", None, 1)
CASES = batch.of_recipes(STUB, selection.few_recipes(STUB, 1)[:4], 1)


def test_a_case_keeps_those_that_must_run_before_it(tmp_path):
    first, second, last = (case for _, case in CASES[:3])
    alone = casefile.save(tmp_path, ORIGIN, STUB.name, last, "")
    assert "earlier" not in json.loads(alone.read_text())
    saved = casefile.load(casefile.save(tmp_path, ORIGIN, STUB.name, replace(last, earlier=(first, second)), "abi: x"))
    assert (saved.origin, saved.failure) == (ORIGIN, "abi: x")
    assert [case.memory() for case in saved.case.with_history()] == [case.memory() for case in (first, second, last)]


def test_an_earlier_case_must_be_legal_too(tmp_path):
    illegal = replace(CASES[0][1], calls=[])
    file = casefile.save(tmp_path, ORIGIN, STUB.name, replace(CASES[1][1], earlier=(illegal,)), "")
    with pytest.raises(BadInput, match="not a valid case file"):
        casefile.load(file)


def failing(folder, cases, number, audited_number):
    """A batch of `cases`, with one wrong result and one misaligned access in a further batch."""
    context = SimpleNamespace(seed=1, target=SimpleNamespace(machine=SimpleNamespace(emulator=SimpleNamespace())))
    context.target.machine.emulator.is_strict = False
    plain, audited = BatchRun(batch.custom(STUB, cases, folder)), BatchRun(batch.custom(STUB, cases, folder / "audit"))
    plain.add(Fault(Kind.WRONG_RESULT, "wrong", ""), number, *cases[number])
    audited.add(Fault(Kind.MISALIGNED, "misaligned", ""), audited_number, *cases[audited_number])
    plain.faults["misaligned"] = replace(audited.faults["misaligned"], source=audited.batch)
    return suite.failing_cases(context, plain, list(plain.faults.values()))


def test_a_further_batchs_cases_are_numbered_after_the_others(tmp_path):
    base, head = failing(tmp_path / "base", CASES, 1, 1), failing(tmp_path / "head", CASES, 3, 0)
    assert base.among == head.among != failing(tmp_path / "other", CASES[::-1], 1, 1).among
    assert (base.bits("wrong"), base.bits("misaligned")) == (1 << 1, 1 << 5)
    assert (head.bits("wrong"), head.bits("misaligned")) == (1 << 3, 1 << 4)
