"""Run with `pytest examples`, or `pytest examples --rvjdk-jdk patched --rvjdk-matrix core -n auto`."""

import zlib
from pathlib import Path

TEXT = "The quick brown fox jumps over the lazy dog"


def test_crc32_is_right_and_comes_from_the_stub(rvjdk):
    rvjdk.skip_unless("updateBytesCRC32")
    run = rvjdk.run(Path(__file__).with_name("Checksum.java"), TEXT, jvm_args=["-Xbatch"])
    assert int(run.output) == zlib.crc32(TEXT.encode())
    run.assert_ran("updateBytesCRC32")
