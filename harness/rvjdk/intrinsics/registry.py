"""The intrinsics that this process knows: the families of this package, and those in a user's files."""

import functools
import importlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from rvjdk.base import cache, resources
from rvjdk.base.errors import BadInput, unknown
from rvjdk.intrinsics import flag_defects, unchecked, userfile
from rvjdk.intrinsics.kit.defect import Defect
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.intrinsic import Stub
from rvjdk.intrinsics.userfile import UserFile

# In the order of a report's rows. They are imported on first use, which keeps `rvjdk java` quick.
_FAMILIES = (
    *("checksums", "poly1305", "ghash", "aes", "chacha20", "digests", "base64"),
    *("biginteger", "sha3", "mlkem", "mldsa", "p256"),
)
_files: tuple[UserFile, ...] = ()


def use(files: Sequence[UserFile]) -> None:
    """Make these the user's files. One of their stubs takes the place of a built-in one of the same name."""
    global _files
    _with(tuple(files))
    _files = tuple(files)


def user_files() -> tuple[UserFile, ...]:
    return _files


def stubs() -> Mapping[str, Stub]:
    return _with(_files)


@functools.cache
def library() -> Mapping[str, Stub]:
    """The routines of the class library, which a check has only if it names them."""
    return {stub.name: stub for stub in importlib.import_module("rvjdk.intrinsics.library").INTRINSICS}


def is_library(name: str) -> bool:
    return name in library() and stubs()[name] is library()[name]


def default() -> list[str]:
    """The crypto stubs, and the user's."""
    return [name for name in stubs() if not is_library(name)]


@functools.cache
def built_in() -> Mapping[str, Stub]:
    """The crypto stubs."""
    families = [importlib.import_module(f"rvjdk.intrinsics.{family}") for family in _FAMILIES]
    return {stub.name: stub for family in families for stub in family.INTRINSICS}


@functools.cache
def _with(files: tuple[UserFile, ...]) -> Mapping[str, Stub]:
    return {**built_in(), **library(), **userfile.load_all(files)}


def key_of(name: str) -> str:
    """Changes whenever anything does that this stub's cases and answers are made from."""
    is_built_in = stubs()[name] is built_in().get(name) or is_library(name)
    return cache.key_of(resources.source_key(), [] if is_built_in else [file.text for file in _files])


def defects() -> dict[str, Defect]:
    found = [*(defect for stub in stubs().values() for defect in stub.defects), *flag_defects.DEFECTS]
    return {defect.name: defect for defect in found}


def reported_name(name: str) -> str:
    return stubs()[name].reported_name if name in stubs() else name


def blob_words(also: Iterable[str] = ()) -> list[str]:
    """What the agent must look for in the names of generated code, besides the crypto words."""
    wanted = [stub for stub in map(stubs().__getitem__, (*default(), *also)) if not isinstance(stub, Inlined)]
    names = [name for stub in wanted for name in (stub.name, *stub.blob_names)]
    return [name for name in names if not unchecked.is_crypto(name)]


def routine_name(blob: str) -> str:
    """One name for `updateBytesCRC32`, `Stub Generator updateBytesCRC32_stub` and the like, as releases differ."""
    bare = (re.sub(r"\(.*\)", "", blob).split() or [blob])[-1].rpartition("::")[2].removesuffix("_stub")
    return next((stub.name for stub in stubs().values() if bare in stub.blob_names), bare)


def sets() -> dict[str, list[str]]:
    core = [stub.name for stub in stubs().values() if stub.is_core]
    return {"core": core, "crypto": list(built_in()), "library": list(library()), "all": default()}


def leaves_out_crypto(chosen: Collection[str]) -> bool:
    """Whether a user's choice narrows a run. Choosing none is choosing all."""
    return bool(chosen) and any(name not in chosen for name in built_in())


def names_in(texts: Iterable[str]) -> list[str]:
    """The single names in values such as `_md5_implCompress, core`."""
    return [part.strip().lstrip("_") for text in texts for part in text.split(",")]


def select(texts: Iterable[str], *, with_library: bool = True) -> list[str]:
    """The stubs that a user's names and sets stand for, in the registry's order."""
    meanings = sets()
    for stub in map(stubs().__getitem__, stubs() if with_library else default()):
        for name in dict.fromkeys([stub.name, stub.reported_name]):
            meanings.setdefault(name, []).append(stub.name)
    by_lower_case = {name.lower(): members for name, members in meanings.items()}
    chosen: set[str] = set()
    for name in names_in(texts):
        if name.lower() in by_lower_case:
            chosen.update(by_lower_case[name.lower()])
        else:
            hint = str(unknown("stub", name, list(meanings)))
            if "did you mean" not in hint:
                hint = f"unknown stub {name!r}: `rvjdk intrinsics` lists them."
            raise BadInput(f"{hint} For a new stub, {how_to_add(name if name.isidentifier() else 'NAME')}")
    return [name for name in stubs() if name in chosen]


def how_to_add(name: str) -> str:
    return f"`rvjdk intrinsics --new {name}` prints a starting file for --intrinsics"
