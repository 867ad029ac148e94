"""What may be kept of a run, and what a closure's key covers."""

import struct
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rvjdk.check import verdict_keys, verdict_store, verdicts
from rvjdk.jvm import closure
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.results import Kind, Reach, Result, Verdict
from rvjdk.riscv.demands import Memory

BASE, MD5 = 0x15_0000_0000, "md5_implCompress"
UNREACHED = Reach("stubs", "code", (4,), ((4, "+0x4 ret"),))


@pytest.mark.parametrize(
    ("result", "lasts"),
    [
        (Result(MD5, Verdict.PASS), True),
        (Result(MD5, Verdict.PASS).with_reach(UNREACHED), True),
        (Result(MD5, Verdict.FAIL, Kind.WRONG_RESULT), True),
        (Result(MD5, Verdict.ERROR), False),
        (Result(MD5, Verdict.PASS, gap="the host lacks the memory"), False),
        *((Result(MD5, Verdict.FAIL, kind), False) for kind in (Kind.HANG, Kind.CRASH, Kind.NOT_EXECUTED)),
    ],
)
def test_nothing_is_kept_in_which_the_host_may_have_had_a_part(result, lasts):
    assert verdicts.is_lasting(result) == lasts


def test_a_damaged_record_is_none(private_cache):
    record = verdict_store.Record([Result(MD5, Verdict.PASS)], {}, [])
    verdict_store.save("key", record)
    assert verdict_store.load("key") == record
    (file,) = private_cache.glob("verdicts/*/key")
    whole = file.read_bytes()
    for place in range(2, len(whole)):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            file.write_bytes(content)
            assert verdict_store.load("key") in (None, record)


def jal(distance):
    return 0x6F | 1 << 7 | (distance & 0x7FE) << 20 | (distance & 0x800) << 9 | distance & 0xFF000


def key_of(*, shift=0, callee_at=0x2000, table_at=0x4000, callee=0x00100513, table=b"table...", own=0x00000013):
    """A stub that takes the address of a table, and calls code that has no name."""
    ret, memory, start = 0x00008067, bytearray(0x8000), 0x100 + shift
    upper, lower = divmod(table_at - start + 0x800, 0x1000)
    words = [0x597 | upper << 12, 0x58593 | (lower - 0x800 & 0xFFF) << 20, jal(callee_at - start - 8), own, ret]
    code = struct.pack("<5I", *words)
    for place, content in ((start, code), (callee_at, struct.pack("<2I", callee, ret)), (table_at, table)):
        memory[place : place + len(content)] = content
    stubs = {MD5: StubCode(MD5, BASE + start, code), "table": StubCode("table", BASE + table_at, table)}
    stub_map = StubMap(BASE, 1 << 40, stubs, libjvm_file=Path(sys.executable))
    variables = struct.pack("<QQ", (1 << 40) + 64, 0)
    return closure.find_closures({MD5: stubs[MD5]}, stub_map, Memory(BASE, bytes(memory)), variables)[MD5].key


@pytest.mark.parametrize("change", [{"shift": 6}, {"callee_at": 0x2346}, {"table_at": 0x6040}])
def test_a_closure_keeps_its_key_when_its_pieces_move(change):
    assert key_of(**change) == key_of()


@pytest.mark.parametrize(
    "change",
    [{"own": 0x00200513}, {"callee": 0x00200513}, {"table": b"tablE..."}, {"table_at": 0x4004}, {"table_at": 0x2040}],
)
def test_any_bit_and_a_tables_alignment_and_neighbours_are_in_the_key(change):
    assert key_of(**change) != key_of()


def test_the_place_of_a_stops_message_is_not_in_the_key():
    def key_with(word, number):
        code = struct.pack("<IQ", word, number)
        stubs = {MD5: StubCode(MD5, BASE, code)}
        stub_map = StubMap(BASE, 1 << 40, stubs, libjvm_file=Path(sys.executable))
        variables = struct.pack("<QQ", (1 << 40) + 64, 0)
        return closure.find_closures(stubs, stub_map, Memory(BASE, code), variables)[MD5].key

    stop, ret, message = 0xC0101073, 0x8067, (1 << 40) + 8
    assert key_with(stop, message) == key_with(stop, message + 8)
    assert key_with(stop, 8) != key_with(stop, 16)
    assert key_with(ret, message) != key_with(ret, message + 8)


def test_a_table_that_is_addressed_by_its_end_is_whole():
    # auipc a1,0; addi a1,a1,-8; sub a1,a1,a2; ret
    code, other = struct.pack("<4I", 0x597, 0xFF858593, 0x40C585B3, 0x8067), struct.pack("<2I", 0x13, 0x8067)
    stubs = {MD5: StubCode(MD5, BASE + 24, code)}
    stub_map = StubMap(BASE, 1 << 40, stubs, libjvm_file=Path(sys.executable))
    memory, variables = Memory(BASE, other + b"table...padding." + code), struct.pack("<QQ", (1 << 40) + 64, 0)
    _, table = closure.find_closures(stubs, stub_map, memory, variables)[MD5].pieces
    assert (table.address, table.content) == (BASE + 8, b"table...padding.")


def test_a_view_has_the_stubs_own_flags_and_needs_a_closure():
    flags = {"UseMD5Intrinsics": "true", "UseAESCTRIntrinsics": "false", "UseCompactObjectHeaders": "false"}
    found = Probe({MD5: "code"}, flags=flags, closures={MD5: closure.Closure((), "key")})
    views = {name: verdict_keys.of_view(replace(found, flags=flags | {name: "other"}), MD5) for name in flags}
    assert [name for name in flags if views[name] == verdict_keys.of_view(found, MD5)] == ["UseAESCTRIntrinsics"]
    assert verdict_keys.of_view(replace(found, closures={}), MD5) is None
