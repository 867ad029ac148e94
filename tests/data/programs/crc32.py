"""Replaces the built-in updateBytesCRC32. Tests edit it to make mistakes."""

import zlib

from rvjdk.intrinsics import Array, Budget, Int, Signature, Stub


class Crc(Stub):
    name = "updateBytesCRC32"
    switch = "UseCRC32Intrinsics"
    signature = Signature(Int("crc"), Array("buf", "byte", "len", anywhere=True), Int("len"), returns=Int)
    java = """
        static final MethodHandle TARGET = method("java.util.zip.CRC32", "updateBytes0",
            int.class, byte[].class, int.class, int.class);

        static int call(int crc, byte[] buf, int len) throws Throwable {
            return (int) TARGET.invokeExact(crc, buf, 0, len);
        }
    """
    runs_on_host = False
    lengths = range(600)
    budget = Budget(600)

    def inputs(self, make):
        return make.random.getrandbits(32), make.content(make.length), make.length

    def model(self, crc, buf, length):
        return zlib.crc32(bytes(buf), crc & 0xFFFFFFFF)


INTRINSICS = [Crc()]
