"""Case files: one failing case with all its bytes, which replays without the rest of its suite."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from rvjdk.base import cache, userfiles
from rvjdk.base.errors import BadInput
from rvjdk.intrinsics import ApiCase, registry
from rvjdk.intrinsics.kit import mistakes
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.suites.api import casejson as api_json
from rvjdk.suites.stubs import casejson as stubs_json
from rvjdk.suites.timing import casejson as timing_json

FORMAT = 1
AnyCase = Case | ApiCase | Secrets
_FORMS: dict[str, Any] = {"stubs": stubs_json, "api": api_json, "timing": timing_json}
_SUITES = {Case: "stubs", ApiCase: "api", Secrets: "timing"}


@dataclass(frozen=True)
class Origin:
    """Where a case failed, as the options of a command."""

    jdk: str
    cpu: str
    jvm_args: list[str]
    backend: str
    image: str | None
    seed: Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]
    qemu: Literal["strict"] | None = None


@dataclass(frozen=True)
class _Subject:
    format: int
    suite: Literal["stubs", "api", "timing"]
    stub: str
    intrinsics: list[str] = field(default_factory=list)
    failure: Any = ""


@dataclass(frozen=True)
class SavedCase:
    suite: str
    stub: str
    origin: Origin
    case: AnyCase
    failure: str = ""
    """The kind and the symptom that it was saved for."""


def save(out: Path, origin: Origin, stub: str, case: AnyCase, failure: str) -> Path:
    content: dict[str, Any] = {"format": FORMAT, "suite": _SUITES[type(case)], "stub": stub}
    if mistakes.is_users(registry.stubs()[stub]):
        content["intrinsics"] = [file.path for file in registry.user_files()]
    content |= {**asdict(origin), "failure": failure}
    content |= _FORMS[content["suite"]].to_json(case)
    text = json.dumps(content, indent=1)
    file = out / "cases" / f"{stub}-{case.length}-{cache.key_of(text)[:8]}.json"
    file.parent.mkdir(exist_ok=True)
    cache.write_atomically(file, text + "\n")
    return file


def load(file: Path) -> SavedCase:
    """A case of a user's stub names the files of --intrinsics, which are loaded unless the user has given some."""
    data, invalid = userfiles.read_json(file, object, "case file", FORMAT), f"{file} is not a valid case file"
    subject, origin = userfiles.converted(data, _Subject, invalid), userfiles.converted(data, Origin, invalid)
    if subject.intrinsics and not registry.user_files():
        if missing := [path for path in subject.intrinsics if not Path(path).is_file()]:
            raise BadInput(f"{file} is a case of a stub in {missing[0]}, which is not here: give --intrinsics")
        registry.use([UserFile.read(Path(path)) for path in subject.intrinsics])
    if (stub := registry.stubs().get(subject.stub)) is None:
        raise BadInput(f"{invalid}: the {subject.suite} suite has no stub {subject.stub}")
    try:
        case = _FORMS[subject.suite].from_json(stub, data, invalid)
    except (ValueError, ArithmeticError) as error:
        raise BadInput(f"{invalid}: {error}") from error
    return SavedCase(subject.suite, subject.stub, origin, case, str(subject.failure))
