"""A user's description of CRC32, with edits."""

from paths import DATA
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile

CRC32 = "updateBytesCRC32"


def write_crc32(folder, *changes):
    text = (DATA / "programs/crc32.py").read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / "mine.py").write_text(text)
    return folder / "mine.py"


def use_crc32(folder, *changes):
    registry.use([UserFile.read(write_crc32(folder, *changes))])
    return registry.stubs()[CRC32]
