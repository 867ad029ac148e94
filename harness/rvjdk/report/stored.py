"""What a report.json of any format must hold, where the classes of model.py and `Result` leave that open."""

from typing import Any, NotRequired, TypedDict


class _Coverage(TypedDict):
    code: str
    unreached: list[str]


class _Result(TypedDict):
    """`Result` gives the types. It has defaults for these keys, and a file must not."""

    kind: Any
    detail: Any
    test: Any
    suite: Any
    profile: Any
    reproduce: Any
    seconds: Any
    defect: Any
    case: Any
    logs: Any
    shared_with: Any
    coverage: _Coverage | None


class StoredReport(TypedDict):
    format: int
    complete: bool
    outcome: NotRequired[str]
    headline: NotRequired[str]
    unexamined: NotRequired[dict[str, list[str]]]
    results: list[_Result]
