"""From the guest's line about a case to the fault that it shows."""

from dataclasses import dataclass

from rvjdk.intrinsics import ApiCase, Intrinsic
from rvjdk.intrinsics.kit import caller, oracle
from rvjdk.intrinsics.kit.pressure import Lost
from rvjdk.results import Kind


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    symptom: str
    detail: str
    case: ApiCase


def mismatch(stub: Intrinsic, case: ApiCase, tier: str, verb: str, words: list[str]) -> Mismatch | None:
    """None for an outcome that differs from the usual one, and is right too."""
    data = " on all-0xFF data" if case.all_ones else ""
    if verb == "lost":
        return Mismatch(Kind.ABI, f"{Lost(int(words[0])).symptom} in {tier}", "", case)
    if verb == "accepted":
        return Mismatch(Kind.WRONG_RESULT, "accepts invalid input", f"expected {case.exception}", case)
    if verb == "threw" and words[0] == "OutOfBounds":
        return Mismatch(Kind.OUT_OF_BOUNDS, "changes bytes beside the output", "", case)
    if verb == "threw":
        return Mismatch(Kind.WRONG_RESULT, f"throws {words[0]}{data}", "", case)
    if verb == "gave":
        call = caller.decoded(stub.signature, case.input)
        found = oracle.difference(stub, call, caller.outcome_of(stub.signature, call, bytes.fromhex(words[0])))
        return Mismatch(Kind.WRONG_RESULT, *found, case) if found else None
    row, got = int(words[0]), "".join(words[1:])
    expected = case.expected[row : row + 16].hex()
    if case.service != "checksum":
        detail = f"from byte {row}: expected {expected}, got {got}"
    elif got[:16] != expected[:16]:
        detail = f"expected {expected[:16]}, got {got[:16]}"
    else:
        detail = f"getValue() is right, but (int) getValue() == 0x{expected[8:16]} is false"
        return Mismatch(Kind.WRONG_RESULT, f"int result compares unequal in {tier}", detail, case)
    return Mismatch(Kind.WRONG_RESULT, f"wrong result{data}", detail, case)
