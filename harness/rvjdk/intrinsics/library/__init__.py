"""The set `library`: the string, array and copy routines that crypto code runs on."""

from rvjdk.intrinsics.library import arraycopy, charsets, comparisons, floats, hashcode, indexof, zero_blocks

INTRINSICS = [
    *arraycopy.INTRINSICS,
    *zero_blocks.INTRINSICS,
    *comparisons.INTRINSICS,
    *indexof.INTRINSICS,
    *charsets.INTRINSICS,
    *hashcode.INTRINSICS,
    *floats.INTRINSICS,
]
