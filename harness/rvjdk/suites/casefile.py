"""Case files: one failing case with all its bytes, which replays without the rest of its suite."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rvjdk.base import cache, userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.intrinsics import ApiCase, registry
from rvjdk.intrinsics.kit import mistakes
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.suites.api import casejson as api_json
from rvjdk.suites.caseform import CaseForm
from rvjdk.suites.stubs import casejson as stubs_json
from rvjdk.suites.timing import casejson as timing_json

FORMAT = 1
AnyCase = Case | LargeCase | ApiCase | Secrets
_FORMS: tuple[CaseForm[Any], ...] = (stubs_json.FORM, stubs_json.LARGE_FORM, api_json.FORM, timing_json.FORM)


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
    source: str | None = None
    """The tree that `jdk` was built from."""
    boot_jdk: str | None = None
    configure: tuple[str, ...] = ()


class _Subject(msgspec.Struct, omit_defaults=True):
    format: int
    suite: str
    stub: str
    intrinsics: list[str] = []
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
    (form,) = (form for form in _FORMS if isinstance(case, form.case_type))
    files = registry.user_files() if mistakes.is_users(registry.stubs()[stub]) else ()
    subject = _Subject(FORMAT, form.suite, stub, [file.path for file in files], failure)
    # msgspec's own encoder refuses a path that is not UTF-8.
    text = json.dumps(msgspec.to_builtins(subject) | msgspec.to_builtins(origin) | form.to_json(case), indent=1)
    return _write(out, f"{stub}-{case.length}", text)


def save_again(out: Path, origin: Origin, name: str, text: str) -> Path:
    """The file of this name from an earlier check, whose JDK had the same stub. Its JVM's arguments stay."""
    ours = {key: getattr(origin, key) for key in ("jdk", "cpu", "source", "boot_jdk", "configure")}
    text = json.dumps(json.loads(text) | ours, indent=1)
    return _write(out, name.rpartition("-")[0], text)


def _write(out: Path, stem: str, text: str) -> Path:
    file = out / "cases" / f"{stem}-{cache.key_of(text)[:8]}.json"
    file.parent.mkdir(exist_ok=True)
    cache.write_atomically(file, text + "\n")
    return file


def load(file: Path) -> SavedCase:
    """A case of a user's stub names the files of --intrinsics, which are loaded unless the user has given some."""
    data, invalid = userfiles.read_json(file, object, "case file", FORMAT), f"{file} is not a valid case file"
    subject, origin = userfiles.converted(data, _Subject, invalid), userfiles.converted(data, Origin, invalid)
    forms = {form.suite: form for form in _FORMS}
    if subject.suite not in forms:
        raise BadInput(f"{invalid}: {unknown('suite', subject.suite, forms)}")
    if subject.intrinsics and not registry.user_files():
        if missing := [path for path in subject.intrinsics if not Path(path).is_file()]:
            raise BadInput(f"{file} is a case of a stub in {missing[0]}, which is not here: give --intrinsics")
        registry.use([UserFile.read(Path(path)) for path in subject.intrinsics])
    if (stub := registry.stubs().get(subject.stub)) is None:
        raise BadInput(f"{invalid}: the {subject.suite} suite has no stub {subject.stub}")
    try:
        case = forms[subject.suite].from_json(stub, data, invalid)
    except (ValueError, ArithmeticError) as error:
        raise BadInput(f"{invalid}: {error}") from error
    return SavedCase(subject.suite, subject.stub, origin, case, str(subject.failure))
