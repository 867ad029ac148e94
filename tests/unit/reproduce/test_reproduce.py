"""Which known defects have a reproducer."""

from rvjdk.intrinsics import registry

WRONG_RESULTS = {
    "crc32-vector-tail": "updateBytesCRC32",
    "checksum-sign-extension": "updateBytesAdler32",
    "poly1305-lost-carry": "poly1305_processBlocks",
    "montgomery-lost-carry": "montgomerySquare",
    "muladd-sign-extension": "mulAdd",
    "hashcode-longest-vl": "vectorizedHashCode_int",
}


def test_the_table_has_every_known_defect_that_gives_a_wrong_result():
    defects = registry.defects().values()
    assert {d.name for d in defects if any(s.startswith("wrong-result") for s in d.symptoms.values())} == {
        *WRONG_RESULTS
    }
