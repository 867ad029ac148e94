"""What a report.json of format 1 must hold. A key that is not required here came after the first release."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

_ShardNumber = Annotated[int, msgspec.Meta(ge=1, le=99_999)]


class _Jdk(TypedDict):
    home: str
    version: str
    argument: str
    identity: str


class _Qemu(TypedDict):
    path: str
    version: str
    blind_spots: list[str]


class _Environment(TypedDict):
    rvjdk: str
    jdk: _Jdk
    qemu: _Qemu
    backend: str
    image: str | None
    seed: int
    strict: bool
    required: list[str]
    stubs: NotRequired[list[str]]
    expected: NotRequired[list[str]]
    auto: NotRequired[list[str]]
    upstream: bool
    shortened: NotRequired[Literal["none", "some", "all"]]
    jvm_args: list[str]
    test_root: str | None
    case: str | None


class _Run(TypedDict):
    shard: tuple[_ShardNumber, _ShardNumber] | None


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
    """Only what the fields of `Report` leave open."""

    format: int
    complete: bool
    outcome: NotRequired[str]
    headline: NotRequired[str]
    sharing: str
    environment: _Environment
    run: _Run
    results: list[_Result]
