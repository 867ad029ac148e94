"""The set `library`: the string, array and copy routines that crypto code runs on."""

from rvjdk.intrinsics.library import comparing, copying, encoding, floats, hashing, searching, zeroing

INTRINSICS = [
    *copying.INTRINSICS,
    *zeroing.INTRINSICS,
    *comparing.INTRINSICS,
    *searching.INTRINSICS,
    *encoding.INTRINSICS,
    *hashing.INTRINSICS,
    *floats.INTRINSICS,
]
