"""One module for each family of intrinsics, and the API that they and users' own files are written with.

docs/own-intrinsic.md describes these names. Everything else in this package may change.
"""

from rvjdk.intrinsics.kit.apicase import ApiCase
from rvjdk.intrinsics.kit.case import LAST_RESULT, Observed, Pointer, Storage
from rvjdk.intrinsics.kit.defect import Defect
from rvjdk.intrinsics.kit.intrinsic import Benchmark, Budget, Intrinsic, Stub
from rvjdk.intrinsics.kit.maker import Arguments, Maker
from rvjdk.intrinsics.kit.recipe import Vector
from rvjdk.intrinsics.kit.signature import AesKey, Array, Int, Long, Signature
from rvjdk.intrinsics.kit.spec import Proof, Words, big_endian
from rvjdk.intrinsics.kit.unreachable import Unreachable
from rvjdk.terms import Term, all_of, concat, constant, integer, ite, lookup

__all__ = [
    "LAST_RESULT",
    "AesKey",
    "ApiCase",
    "Arguments",
    "Array",
    "Benchmark",
    "Budget",
    "Defect",
    "Int",
    "Intrinsic",
    "Long",
    "Maker",
    "Observed",
    "Pointer",
    "Proof",
    "Signature",
    "Storage",
    "Stub",
    "Term",
    "Unreachable",
    "Vector",
    "Words",
    "all_of",
    "big_endian",
    "concat",
    "constant",
    "integer",
    "ite",
    "lookup",
]
