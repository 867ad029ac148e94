"""The source of rvjdk.Updates, through which the api suite reaches each Java entry to a checksum's intrinsics."""

from rvjdk.intrinsics.kit import offsets, pressure
from rvjdk.intrinsics.kit.pressure import Crowd

FILE = "Updates.java"
_CLASSES = ("Adler32", "CRC32", "CRC32C")
# C1 has other code for a constant offset.
_CONSTANTS = (0, *(offset for offset in offsets.OFFSETS if offset.bit_length() in (11, 17, 25)))
_HEAD = """
package rvjdk;
import java.nio.ByteBuffer;
import java.util.zip.*;
final class Updates {
private Updates() {}
static long crc32Step(CRC32 checksum, int b) { long before = checksum.getValue(); checksum.update(b); return before; }
"""


def _entries(owner: str) -> list[str]:
    name = owner.lower()
    cases = " ".join(f"case {offset} -> checksum.update(data, {offset}, length);" for offset in _CONSTANTS)
    return [
        pressure.caller(f"{name}Array", "void", [owner, "byte[]", "int", "int"], "p0.update(p1, p2, p3)", Crowd.SCALAR),
        pressure.caller(f"{name}Buffer", "void", [owner, "ByteBuffer"], "p0.update(p1)", Crowd.SCALAR),
        f"static boolean {name}Constant({owner} checksum, byte[] data, int offset, int length) {{ "
        f"switch (offset) {{ {cases} default -> {{ return false; }} }} return true; }}",
    ]


def source() -> str:
    members = [member for owner in _CLASSES for member in _entries(owner)]
    members += [
        pressure.caller(name, "long", ["CRC32", "int"], "crc32Step(p0, p1)", crowd)
        for name, crowd in (("crc32Byte", Crowd.FEW), ("crc32ByteCrowded", Crowd.SCALAR))
    ]
    return _HEAD + "\n".join(members) + "\n}\n"
