"""A case of the stubs suite as JSON, with all its bytes."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from rvjdk.base import userfiles
from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import AT_END, AT_START, Buffer, Case, Pointer, Storage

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


@dataclass(frozen=True)
class _StoredCase:
    label: str
    length: int
    seed: int
    poison: Annotated[int, Meta(ge=0, lt=pool.REGIONS["ones"] + pool.SLACK)]
    calls: list[list[int | str | tuple[str, Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)]]]]
    buffers: list[_StoredBuffer]
    across_2_gib: str | None = None


def to_json(case: Case) -> dict[str, Any]:
    buffers = [
        {
            "name": buffer.name,
            "storage": buffer.storage.name.lower(),
            "writable": buffer.writable,
            "place": _PLACES.get(buffer.place, buffer.place),
            "hex": pool.joined(buffer.pieces, case.seed).hex(),
        }
        for buffer in case.buffers
    ]
    head = {"label": case.label, "length": case.length, "seed": case.seed, "poison": case.poison}
    return {**head, "across_2_gib": case.across_2_gib, "calls": case.calls, "buffers": buffers}


def from_json(stub: Intrinsic, data: object, where: str) -> Case:
    """Raises ValueError for a case that no caller could make, since a right stub might fail it."""
    stored = userfiles.converted(data, _StoredCase, where)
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
