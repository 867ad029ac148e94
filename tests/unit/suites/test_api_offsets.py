"""The api suite's cases at large offsets, and the entries that it must reach."""

import json
import zlib
from dataclasses import replace

import pytest

from rvjdk.intrinsics import Array, Int, Signature, Stub, registry
from rvjdk.intrinsics.kit import apicase, offsets
from rvjdk.suites.api import casejson, cases

BITS = {9, 11, 13, 16, 17, 21, 25, 31}


class Search(Stub):
    name, switch, java = "search", "", "not compiled here"
    signature = Signature(
        Array("data", "int", "end - start", first="start"), Int("key"), Int("start"), Int("end"), returns=Int
    )
    lengths = range(4, 400, 4)

    def inputs(self, make):
        data = make.numbers(make.length // 4, 0, 3)
        return data, data[-1], 2, 2 + len(data)

    def model(self, data, key, start, end):
        return start + list(data).index(key)


def moved_calls(stub):
    return [case for case in cases.of_seed(stub, 1) if case.moved]


@pytest.mark.parametrize("name", ["updateBytesAdler32", "md5_implCompressMB", "counterMode_AESCrypt"])
def test_each_offset_has_every_magnitude_and_the_largest_come_last(name):
    chosen = cases.of_seed(registry.built_in()[name], 1)
    in_arrays = [case for case in chosen if case.shape == "arrays"]
    assert {case.input_offset.bit_length() for case in in_arrays} >= BITS
    if chosen[0].service == "cipher":
        assert {case.output_offset.bit_length() for case in in_arrays} >= BITS
    assert any(case.shape == "direct buffer" and case.input_offset >> 30 for case in chosen)
    assert all(map(offsets.fit, chosen))
    far = [max(case.input_offset, case.output_offset) > 255 for case in chosen]
    assert far == sorted(far)


def test_an_index_takes_its_end_and_the_result_along_until_its_bytes_overflow():
    moved = moved_calls(Search())
    assert {(case.moved, case.result_moves) for case in moved} == {((0, 2, 3), 1)}
    assert len(moved) == len(BITS)
    assert 4 * moved[-1].input_offset > 1 << 31


def test_an_index_stays_within_its_values():
    class Bounded(Search):
        parameters = Search.signature.parameters
        signature = Signature(*parameters[:2], Int("start", values=range(1000)), parameters[3], returns=Int)

    assert [case.input_offset for case in moved_calls(Bounded())] == [64, 510]


def test_a_file_keeps_a_moved_call_and_cannot_move_other_arguments():
    stub = registry.built_in()["base64_encodeBlock"]
    assert {case.moved for case in moved_calls(stub)} == {(0, 1, 2), (3, 4)}
    case = moved_calls(stub)[-1]
    stored = json.loads(json.dumps(casejson.to_json(case)))
    assert casejson.from_json(stub, stored, "a case") == replace(case, in_every_tier=True)
    for change in ({"moved": [0, 1]}, {"result_moves": 1}, {"input_offset": offsets.LONGEST_ARRAY}):
        with pytest.raises(ValueError, match="offset"):
            casejson.from_json(stub, stored | change, "a case")


def test_single_bytes_meet_each_entry_of_the_table_in_every_tier():
    chosen = cases.of_seed(registry.built_in()["updateBytesCRC32"], 1)
    longest = max((case for case in chosen if case.shape == apicase.SINGLE_BYTES), key=lambda case: case.length)
    indices = {(~zlib.crc32(longest.input[:at]) ^ byte) & 0xFF for at, byte in enumerate(longest.input)}
    assert (len(indices), longest.in_every_tier) == (256, True)
