"""How far callers go, large indexes, and the host's answer for a huge call."""

import zlib
from dataclasses import replace

import pytest

from rvjdk.intrinsics import Array, Int, Signature, Stub, registry
from rvjdk.intrinsics.kit import huge, large, oracle, pool, selection
from rvjdk.intrinsics.kit.intrinsic import LONGEST_ARRAY
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.suites.stubs import casejson

ADLER = registry.stubs()["updateBytesAdler32"]


def case_of(stub, length, **fields):
    return LargeCase(Recipe(length, ALIGNED, "random", selection.plain_tags(stub)), 1, **fields)


class Sum(Stub):
    signature = Signature(Array("a", "int", "count"), Int("count"), returns=Int)
    lengths = range(4, 4097, 4)

    def inputs(self, make):
        return make.content(make.length), make.length // 4


@pytest.mark.parametrize(
    ("name", "longest"),
    [
        ("updateBytesCRC32", LONGEST_ARRAY),
        ("base64_encodeBlock", LONGEST_ARRAY // 4 * 3),
        ("bigIntegerLeftShiftWorker", 1 << 28),
    ],
)
def test_calls_end_with_the_longest_array_or_the_signature(name, longest):
    stub = registry.stubs()[name]
    assert large.shapes(stub, 1)[0].longest(stub) == longest


@pytest.mark.parametrize("name", ["galoisCounterMode_AESCrypt", "montgomeryMultiply", "sha1_implCompress", "kyberNtt"])
def test_a_stub_whose_callers_stay_within_lengths_gets_no_long_call(name):
    assert large.shapes(registry.stubs()[name], 1) == []


def test_short_lengths_alone_do_not_say_how_far_callers_go():
    stub = Sum()
    assert (large.is_limit_known(stub), large.shapes(stub, 1)[0].longest(stub)) == (False, 4 * LONGEST_ARRAY)
    stub.longest_call = 4096
    assert (large.is_limit_known(stub), large.shapes(stub, 1)) == (True, [])


@pytest.mark.parametrize(
    ("name", "index"), [("base64_encodeBlock", "start"), ("base64_decodeBlock", "at"), ("sha3_implCompressMB", "ofs")]
)
def test_indexes_get_to_the_end_of_the_longest_array(name, index):
    stub = registry.stubs()[name]
    values = {case.number(stub.signature, index) for case in large.at_large_indexes(stub, 1)}
    assert {value.bit_length() for value in values} >= {8, 16, 24, 30, 31}
    assert LONGEST_ARRAY - 200 < max(values) < LONGEST_ARRAY


def test_java_in_place_of_a_model_gets_no_array_of_gigabytes():
    class Indexed(Sum):
        signature = Signature(Array("a", "int", "count", first="at"), Int("count"), Int("at"), returns=Int)

        def inputs(self, make):
            return *super().inputs(make), 0

    assert max(case.calls[0][2] for case in large.at_large_indexes(Indexed(), 1)).bit_length() == 20


def test_the_model_takes_a_huge_call_in_parts():
    case = case_of(ADLER, 5 * pool.PERIOD + 7, is_exact=True)
    call = huge.call_of(ADLER, case)
    ((unit, size),) = call.buffers[0].runs
    assert len(unit) == pool.PERIOD
    assert huge.expected(ADLER, case).values[0] % 2**32 == zlib.adler32((unit * 6)[:size], call.arguments[0] % 2**32)


def test_the_counts_of_the_parts_are_added_up():
    stub = registry.stubs()["cipherBlockChaining_encryptAESCrypt"]
    case = case_of(stub, 2 * pool.PERIOD + 16, is_exact=True)
    right = oracle.expected(stub, oracle.case_of(stub, case.recipe, 1))
    assert huge.difference(stub, case, right) == ""
    right.memory["output"][-1] ^= 1
    assert huge.difference(stub, case, right).startswith(f"output from byte {2 * pool.PERIOD}:")


def test_a_saved_long_call_must_be_one_that_callers_can_make():
    def reloaded(case):
        return casejson.FORM.from_json(ADLER, casejson.LARGE_FORM.to_json(case), "it")

    case = case_of(ADLER, 1 << 30, hole=("input", 1 << 20, 1 << 29))
    assert reloaded(case) == case
    for illegal in (case_of(ADLER, 1 << 31), replace(case, hole=("input", 0, 1 << 31)), replace(case, is_exact=True)):
        with pytest.raises(ValueError, match=r"no caller|a hole"):
            reloaded(illegal)
