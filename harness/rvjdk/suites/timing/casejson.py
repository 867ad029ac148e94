"""A case of the timing suite as JSON: one of the stubs suite, and perhaps a second that differs in its secrets."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from msgspec import Meta

from rvjdk.base import userfiles
from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import secrets
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.suites.caseform import CaseForm
from rvjdk.suites.stubs import casejson


@dataclass(frozen=True)
class _Stored:
    other: dict[str, Any] | None = None
    leak_offset: Annotated[int, Meta(ge=0)] | None = None


def to_json(shown: Secrets) -> dict[str, Any]:
    first, *others = map(casejson.to_json, shown.cases)
    return {"leak_offset": shown.offset, **first, "other": next(iter(others), None)}


def from_json(stub: Intrinsic, data: object, where: str) -> Secrets:
    """Only the secrets of `other` count, since a difference in anything else would look like a leak."""
    stored, first = userfiles.converted(data, _Stored, where), casejson.from_json(stub, data, where)
    if stored.other is None:
        return Secrets([first], stored.leak_offset)
    second = secrets.with_secrets_of(stub, first, casejson.from_json(stub, stored.other, where))
    if second is None:
        raise ValueError("the secrets of `other` do not fit the first case")
    return Secrets([first, replace(second, earlier=())], stored.leak_offset)


FORM = CaseForm("timing", Secrets, to_json, from_json)
