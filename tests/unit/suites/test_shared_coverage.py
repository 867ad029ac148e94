"""What is learnt of one piece of code holds only for the same code."""

import struct
from pathlib import Path

import pytest

from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.suites.coverage import Coverage, Surroundings
from rvjdk.suites.stubs import aimed
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.execution import BatchRun

BASE = 0x7F00_0000_0000
PROBES = [Probe(code_cache=BASE, libjvm=BASE + (8 << 30))] * 2
RET, JUMP_TO_64 = 0x8067, 0x0400006F
STUB = registry.stubs()["updateBytesCRC32"]


def _add(number):
    """addi a0, a0, number"""
    return number << 20 | 0x50513


def _table_at(pages):
    """auipc t0, pages; addi t0, t0, 8"""
    return pages << 12 | 0x297, 0x00828293


def _code(*words):
    return struct.pack(f"<{len(words)}I", *words)


def _run(words, callee=()):
    blobs = {BASE + 64: _code(*callee)} if callee else {}
    code = StubCode("stub", BASE, _code(*words))
    return BatchRun(Batch(STUB, None, 0, None), code, surroundings=Surroundings(blobs))


@pytest.mark.parametrize(
    ("first", "second", "are_same"),
    [
        (_run([_add(12), RET]), _run([_add(12), RET]), True),
        (_run([*_table_at(1), RET]), _run([*_table_at(2), RET]), True),
        (_run([_add(12), RET]), _run([_add(16), RET]), False),
        (_run([JUMP_TO_64], [_add(12), RET]), _run([JUMP_TO_64], [_add(12), RET]), True),
        (_run([JUMP_TO_64], [_add(12), RET]), _run([JUMP_TO_64], [_add(16), RET]), False),
    ],
    ids=["equal", "a moved table", "another constant", "an equal callee", "another callee"],
)
def test_two_layouts_share_coverage_only_if_their_code_differs_in_addresses_alone(first, second, are_same):
    assert aimed._has_same_code(first, second, PROBES) == are_same


def test_code_that_is_dead_at_one_vlen_is_still_open_at_another():
    # csrr t0, vlenb; li t1, 16; beq t0, t1, +8
    code = StubCode("stub", BASE, _code(0xC22022F3, 0x01000313, 0x00628463, _add(1), RET))
    found = [Coverage(STUB, code, Surroundings(), frozenset({0, 4, 8, 16}), vlen).possible for vlen in (128, 256)]
    assert found == [set(), {12}]


def test_the_other_layout_is_not_probed_for_stubs_that_did_not_run_there(monkeypatch):
    extended = []
    monkeypatch.setattr(aimed, "extend", lambda context, *_: extended.append(context))
    aimed.extend_both("own", "other", None, [_run([RET])], [], Path())
    assert extended == ["own"]
