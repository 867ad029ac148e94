"""What the host tells the address audit, and what it makes of the answer."""

import struct
from dataclasses import replace

import pytest

from rvjdk.intrinsics import Array, Int, Signature, registry
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.case import Buffer, Case, Pointer, Storage
from rvjdk.jvm.stubmap import StubCode
from rvjdk.suites.stubs import audit, batch, ranges, wire
from rvjdk.suites.stubs.execution import BatchRun


def allowed(array, call, storage=Storage.LONGS):
    case = Case("", 0, [Buffer("out", storage, [bytes(64)], writable=True)], [call], 1, 0)
    return [one[1:] for one in ranges.of_call(Signature(array, Int("n")), case, call)]


def test_a_store_is_allowed_only_in_the_calls_own_range():
    assert allowed(Array("a", "int", "n", output=True), (Pointer("out", 8), 3)) == [(8, 20, False, 1), (8, 20, True, 1)]
    tail = Array("a", "int", "n", output=True, writes=("n - 1", "n"))
    assert allowed(tail, (Pointer("out"), 3)) == [(0, 12, False, 1), (8, 12, True, 1)]


@pytest.mark.parametrize(("offset", "size", "unit"), [(0, 16, 8), (4, 16, 4), (8, 6, 2), (1, 8, 1)])
def test_unsafes_unit_divides_the_address_and_the_size(offset, size, unit):
    array = Array("a", "byte", "n", output=True, atomic="aligned")
    assert {one[-1] for one in allowed(array, (Pointer("out", offset), size))} == {unit}


@pytest.mark.parametrize("fields", [{"writes": "n"}, {"writes": (0, "m")}, {"writes": (0, "n; 1")}, {"atomic": 3}])
def test_a_slip_in_a_declaration_is_refused(fields):
    with pytest.raises(ValueError, match=r"writes|atomic|refers to m"):
        Signature(Array("a", "int", "n", output=True, **fields), Int("n"))


def test_a_load_that_ran_only_plainly_is_a_gap(tmp_path, monkeypatch):
    # beqz a0,+6; c.ld a0,0(a0); ret
    code = StubCode("", 0, struct.pack("<IHH", 0x00050363, 0x6108, 0x8082))
    stub = registry.stubs()["md5_implCompress"]
    recipe = selection.few_recipes(stub, 1)[0]
    run = BatchRun(batch.custom(stub, [(recipe, oracle.case_of(stub, recipe, 1))], tmp_path), code, executed={0, 4, 6})
    monkeypatch.setattr(StubCode, "instruction", lambda _, offset: f"+{offset:#x}")
    assert replace(run, audited=audit.instructions_after(code, [0, 6])).audit_gap.endswith("audit: +0x4")
    assert not replace(run, audited=audit.instructions_after(code, [0, 4])).audit_gap


def test_a_safepoint_polls_store_is_not_the_methods_own():
    # sd t0,1296(s7); sd t0,1296(a1); ret
    code = StubCode("", 0, struct.pack("<IIH", 0x505BB823, 0x5055B823, 0x8082))
    assert [audit.is_own_access(code, offset) for offset in (0, 4, 8)] == [False, True, False]


def test_constants_are_joined_across_lines():
    lines = [(2, 64, 0b11 << 62, bytes(range(64))), (2, 128, 0b1001, bytes(range(64, 128)))]
    record = wire.Record([], (), b"", b"".join(struct.pack("<qQQ64s", *line) for line in lines))
    assert wire.read_constants(record) == [(2, 126, bytes([62, 63, 64])), (2, 131, bytes([67]))]


@pytest.mark.parametrize(
    ("name", "can_move"), [("intpoly_assign", False), ("aescrypt_encryptBlock", True), ("kyber12To16", True)]
)
def test_only_arrays_of_longs_and_plain_bytes_stay_where_they_are_under_other_headers(name, can_move):
    assert batch.standard(name, 1).has_movable_arrays == can_move
