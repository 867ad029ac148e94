"""A case of the api suite as JSON, with all its bytes."""

import struct
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from rvjdk.base import userfiles
from rvjdk.intrinsics import ApiCase, Intrinsic
from rvjdk.intrinsics.kit import apicase, caller, offsets, oracle
from rvjdk.intrinsics.kit.apicase import BYTE_FIELDS, OWN_CALLER, STREAM_SERVICES
from rvjdk.suites.caseform import CaseForm

_Size = Annotated[int, Meta(ge=0, le=1 << 24)]
_Offset = Annotated[int, Meta(ge=0, le=offsets.LONGEST_ARRAY)]
_Word = Annotated[str, Meta(pattern=r"^[ -~]{0,200}$")]


@dataclass(frozen=True)
class _StoredCase:
    service: Literal[
        "checksum", "cipher", "digest", "base64", "numbers", "ecdh", "ecdsa", "xdh", "eddsa", "eddsa-sign",
        "ml-kem", "ml-dsa", "call",
    ]  # fmt: skip
    algorithm: _Word
    input: str
    expected: str
    shape: Literal["arrays", "heap buffer", "direct buffer", "one array", "single bytes"]
    input_offset: _Offset
    output_offset: _Offset
    updates: tuple[_Size, ...]
    backwards: bool
    key: str
    iv: str
    aad: str
    exception: _Word
    all_ones: bool
    label: str = ""
    moved: tuple[Annotated[int, Meta(ge=0, le=7)], ...] = ()
    result_moves: Literal[-1, 0, 1] = 0


def to_json(case: ApiCase) -> dict[str, Any]:
    fields = {name: value.hex() if name in BYTE_FIELDS else value for name, value in asdict(case).items()}
    del fields["in_every_tier"], fields["own_label"]
    if not case.moved:
        del fields["moved"], fields["result_moves"]
    return {"label": case.label, **fields}


def from_json(stub: Intrinsic, data: object, where: str) -> ApiCase:
    fields = asdict(userfiles.converted(data, _StoredCase, where))
    fields |= {name: bytes.fromhex(fields[name]) for name in BYTE_FIELDS}
    label = fields.pop("label")
    case = ApiCase(**fields, own_label="" if fields["service"] in STREAM_SERVICES else label)
    if sum(case.updates) != case.length or not offsets.fit(case):
        raise ValueError("its updates and offsets do not fit its input")
    if case.shape == apicase.SINGLE_BYTES and case.algorithm != "crc32":
        raise ValueError("only CRC32 takes single bytes")
    if case.service == OWN_CALLER:
        _require_legal_call(stub, case)
    return case


def _require_legal_call(stub: Intrinsic, case: ApiCase) -> None:
    if not stub.java or case.algorithm != caller.class_name(stub):
        raise ValueError(f"{stub.name} has no caller {case.algorithm}")
    try:
        oracle.require_legal(stub.signature, caller.decoded(stub.signature, case.input))
    except struct.error as error:
        raise ValueError(f"its input is no call of {stub.signature}") from error
    offsets.require_legal_move(stub, case)


FORM = CaseForm("api", ApiCase, to_json, from_json)
