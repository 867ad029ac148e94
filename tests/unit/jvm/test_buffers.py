"""The room in the stub buffers, and the finding for an overflow."""

import pytest

from rvjdk.jvm import buffers
from rvjdk.jvm.buffers import Room
from rvjdk.results import Kind, Result, Verdict

DEATH = Result("mulAdd", Verdict.FAIL, Kind.ILLEGAL_INSTRUCTION, "the JVM crashed")
LOG = """[0.1s][info][stubs] StubRoutines (preuniverse stubs)\t not generated
[0.2s][info][stubs] StubRoutines (initialstubs)\t [0x0000000000001000, 0x0000000000002000] used: 96, free: 4000
[0.5s][info][stubs] StubRoutines (compiler stubs)\t [0x0000000000003000, 0x0000000000004000] used: {}, free: {}
"""
DEBUG_CRASH = """#  assert(allocates2(pc)) failed: not in CodeBuffer memory: 0x3000 <= 0x4002 <= 0x4000
V  [libjvm.so+0x1]  StubGenerator::generate_aes_rounds(int)+0x1
V  [libjvm.so+0x2]  StubGenerator::generate_counterMode_AESCrypt()+0x2
V  [libjvm.so+0x3]  StubGenerator::generate_compiler_stubs()+0x3
"""


def test_the_fullest_buffer_comes_first_with_its_tightest_cpu(tmp_path):
    (tmp_path / "stub-buffers.log").write_text(LOG.format(4000, 96))
    rooms = buffers.tightest([{"compiler": Room(4096, 500, "a")}, buffers.on_cpu(buffers.read_rooms(tmp_path), "b")])
    assert list(rooms.items()) == [("compiler", Room(4096, 96, "b")), ("initial", Room(4096, 4000, "b"))]
    assert "compiler stubs has 96 of 4,096 bytes left on b" in buffers.describe_rooms(rooms)
    assert buffers.with_overflow(DEATH, tmp_path, 26) == DEATH


@pytest.mark.parametrize(("release", "remedy"), [(21, "_compiler_stubs_code_size"), (25, "do_arch_blob(compiler, ")])
def test_an_overflow_is_the_cause_whatever_the_jvm_died_of(tmp_path, release, remedy):
    (tmp_path / "stub-buffers.log").write_text(LOG.format(4608, -512))
    blobs = ["4040 40 I2C/C2I adapters(0xb)", "3000 f00 mulAdd", "3f00 200 squareToLen", "4100 100 md5_implCompress"]
    (tmp_path / "code.txt").write_text("\n".join(blobs))
    found = buffers.with_overflow(DEATH, tmp_path, release)
    assert (found.routine, found.kind) == (None, Kind.CRASH)
    assert "compiler stubs overflows by 512 bytes; it ran out in squareToLen\n" in found.detail
    assert remedy in found.detail


def test_a_debug_build_dies_in_the_generator(tmp_path):
    (tmp_path / "hs_err_pid1.log").write_text(DEBUG_CRASH)
    detail = buffers.with_overflow(DEATH, tmp_path, 26).detail
    assert "compiler stubs overflows; it ran out in counterMode_AESCrypt\n" in detail
