"""A case of the stubs suite as JSON, with all its bytes."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta

from rvjdk.base import userfiles
from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import AT_END, AT_START, Buffer, Case, Pointer, Storage
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.suites.caseform import CaseForm
from rvjdk.suites.stubs.large import casejson as large_json

_PLACES = {AT_END: "end", AT_START: "start"}


@dataclass(frozen=True)
class _StoredBuffer:
    name: str
    storage: Literal[
        "bytes", "array", "longs", "aes_key", "byte_object", "short_object", "char_object", "int_object", "long_object"
    ]
    writable: bool
    place: Annotated[int, Meta(ge=0, lt=4096)] | Literal["end", "start"]
    hex: str

    def restored(self) -> Buffer:
        place = self.place if isinstance(self.place, int) else AT_END if self.place == "end" else AT_START
        return Buffer(self.name, Storage[self.storage.upper()], [bytes.fromhex(self.hex)], self.writable, place)


class _StoredCase(msgspec.Struct, kw_only=True):
    label: str
    length: int
    seed: int
    poison: Annotated[int, Meta(ge=0, lt=pool.REGIONS["ones"] + pool.SLACK)]
    across_2_gib: str | None = None
    calls: list[list[int | str | tuple[str, Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)]]]]
    buffers: list[_StoredBuffer]
    earlier: "list[_StoredCase] | msgspec.UnsetType" = msgspec.UNSET


def to_json(case: Case) -> dict[str, Any]:
    return dict(msgspec.to_builtins(_stored(case)))


def _stored(case: Case) -> _StoredCase:
    return _StoredCase(
        label=case.label,
        length=case.length,
        seed=case.seed,
        poison=case.poison,
        across_2_gib=case.across_2_gib,
        calls=[list(call) for call in case.calls],
        buffers=[_stored_buffer(buffer, case.seed) for buffer in case.buffers],
        earlier=list(map(_stored, case.earlier)) or msgspec.UNSET,
    )


def _stored_buffer(buffer: Buffer, seed: int) -> _StoredBuffer:
    storage, place = cast(Any, buffer.storage.name.lower()), cast(Any, _PLACES.get(buffer.place, buffer.place))
    return _StoredBuffer(buffer.name, storage, buffer.writable, place, pool.joined(buffer.pieces, seed).hex())


def from_json(stub: Intrinsic, data: object, where: str) -> Case:
    """Raises ValueError for a case that no caller could make, since a right stub might fail it."""
    stored = userfiles.converted(data, _StoredCase, where)
    earlier = stored.earlier if isinstance(stored.earlier, list) else []
    if any(case.earlier is not msgspec.UNSET for case in earlier):
        raise ValueError("an earlier case cannot have earlier ones of its own")
    return replace(_restored(stub, stored), earlier=tuple(_restored(stub, case) for case in earlier))


def _restored(stub: Intrinsic, stored: _StoredCase) -> Case:
    buffers = [buffer.restored() for buffer in stored.buffers]
    calls = [tuple(Pointer(*value) if isinstance(value, tuple) else value for value in call) for call in stored.calls]
    names = {buffer.name for buffer in buffers}
    if len(names) < len(buffers) or stored.across_2_gib not in (None, *names):
        raise ValueError("each buffer needs a name of its own, and across_2_gib must be one of them")
    case = Case(stored.label, stored.length, buffers, calls, stored.seed, stored.poison, stored.across_2_gib)
    oracle.require_legal(stub.signature, case)
    try:
        oracle.difference(stub, case, oracle.expected(stub, case))
    except LookupError as error:
        raise ValueError(f"it lacks the buffer {error}") from error
    return case


def _any_from_json(stub: Intrinsic, data: object, where: str) -> Any:
    is_large = isinstance(data, dict) and large_json.KEY in data
    return (large_json.from_json if is_large else from_json)(stub, data, where)


FORM = CaseForm("stubs", Case, to_json, _any_from_json)
LARGE_FORM = CaseForm(FORM.suite, LargeCase, large_json.to_json, _any_from_json)
