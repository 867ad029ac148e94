"""Cases that ask next to nothing of a stub."""

import pytest

from ownstubs import CRC32, use_crc32
from rvjdk.intrinsics import registry
from rvjdk.jvm.stubmap import StubCode
from rvjdk.suites import gaps

NOP, RETURN = bytes.fromhex("13000000"), bytes.fromhex("67800000")
CODE = StubCode(CRC32, 0, NOP * 9 + RETURN)
LESS = set(range(0, 16, 4))


@pytest.fixture(autouse=True)
def forget_the_files():
    yield
    registry.use([])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (("range(600)", "range(1)"), "more than 0 bytes"),
        (("range(600)", "range(4)"), "more than 3 bytes"),
        (("make.content(make.length), make.length", "b'', 0"), "more than 0 bytes"),
        (("make.random.getrandbits(32), make.content(make.length), make.length", "0, bytes(99), 99"), "same answer"),
    ],
)
def test_next_to_no_work_is_a_gap_even_if_every_instruction_ran(tmp_path, changes, words):
    stub = use_crc32(tmp_path, *changes)
    assert words in gaps.find_gap(stub, 1)
    assert words in gaps.find_gap_in_sample(stub, 1, None, set(), [])


def test_a_sample_may_miss_what_longer_cases_would_reach(tmp_path):
    assert gaps.find_gap_in_sample(registry.stubs()[CRC32], 1, CODE, LESS, [1 << 30]) == ""
    stub = use_crc32(tmp_path)
    assert gaps.find_gap_in_sample(stub, 1, CODE, LESS, [0, 100]) == ""
    assert "only 4 of" in gaps.find_gap_in_sample(stub, 1, CODE, LESS, [0, 599])
