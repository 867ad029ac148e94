"""The known defects that give a wrong result, each with a stub that has it."""

WRONG_RESULTS = {
    "crc32-vector-tail": "updateBytesCRC32",
    "checksum-sign-extension": "updateBytesAdler32",
    "poly1305-lost-carry": "poly1305_processBlocks",
    "montgomery-lost-carry": "montgomerySquare",
    "muladd-sign-extension": "mulAdd",
    "hashcode-longest-vl": "vectorizedHashCode_int",
}
WRONG_RESULTS_BEFORE_26 = {"zicboz-assumed-block-size"}
