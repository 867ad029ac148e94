"""BigInteger's seven stubs."""

from rvjdk.intrinsics.biginteger.montgomery import MontgomeryMultiply, MontgomerySquare
from rvjdk.intrinsics.biginteger.products import MulAdd, MultiplyToLen, SquareToLen
from rvjdk.intrinsics.biginteger.shifts import LeftShiftWorker, RightShiftWorker

INTRINSICS = [
    MultiplyToLen(),
    SquareToLen(),
    MulAdd(),
    MontgomeryMultiply(),
    MontgomerySquare(),
    LeftShiftWorker(),
    RightShiftWorker(),
]
