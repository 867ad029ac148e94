"""The intrinsics that this process knows: the families of this package, and those in a user's files."""

import difflib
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
    *("biginteger", "sha3", "mlkem", "mldsa", "p256", "curve25519"),
)
_files: tuple[UserFile, ...] = ()


def use(files: Sequence[UserFile]) -> None:
    """Make these the user's files. One of their stubs takes the place of a built-in one of the same name."""
    global _files
    _with(tuple(files))
    _files = tuple(files)


def user_files() -> tuple[UserFile, ...]:
    return _files


def user_files_key() -> str:
    """Changes with the user's files and all that they import or read. It is the same on every host.

    What only their methods read is known once those have run, so ask after `userstubs.vet`.
    """
    return cache.key_of([file.key() for file in _files])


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


def is_shipped(name: str) -> bool:
    """Whether this package describes the stub, and not a user's file."""
    return stubs()[name] is built_in().get(name) or is_library(name)


def key_of(name: str) -> str:
    """Changes whenever anything does that this stub's cases and answers are made from."""
    return cache.key_of(resources.source_key(), [] if is_shipped(name) else user_files_key())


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


def _descriptions(name: str) -> list[Stub]:
    """A user's stub stays in each set that has the one it replaces."""
    return [table[name] for table in (stubs(), built_in(), library()) if name in table]


def sets() -> dict[str, list[str]]:
    core = [name for name in stubs() if any(stub.is_core for stub in _descriptions(name))]
    return {"core": core, "crypto": list(built_in()), "library": list(library()), "all": default()}


def leaves_out_crypto(chosen: Collection[str]) -> bool:
    """Whether a user's choice narrows a run. Choosing none is choosing all."""
    return bool(chosen) and any(name not in chosen for name in built_in())


def names_in(texts: Iterable[str]) -> list[str]:
    """The single names in values such as `_md5_implCompress, core`."""
    return [part.strip().lstrip("_") for text in texts for part in text.split(",")]


def meanings(*, with_library: bool = True) -> dict[str, list[str]]:
    """The stubs that each name and each set stands for."""
    found = sets()
    for stub in stubs() if with_library else default():
        for name in dict.fromkeys([stub, *(other.reported_name for other in _descriptions(stub))]):
            found.setdefault(name, []).append(stub)
    return found


def select(texts: Iterable[str], *, with_library: bool = True) -> list[str]:
    """The stubs that a user's names and sets stand for, in the registry's order."""
    by_lower_case = {name.lower(): members for name, members in meanings(with_library=with_library).items()}
    chosen: set[str] = set()
    for name in names_in(texts):
        if name.lower() not in by_lower_case:
            raise unknown_stub(name, with_library=with_library)
        chosen.update(by_lower_case[name.lower()])
    return [name for name in stubs() if name in chosen]


def is_near_miss(name: str, *, with_library: bool = False) -> bool:
    names = [known.lower() for known in meanings(with_library=with_library)]
    return bool(difflib.get_close_matches(name.lower(), names, n=1))


def unknown_stub(name: str, *, with_library: bool = True) -> BadInput:
    hint = f"unknown stub {name!r}: `rvjdk intrinsics` lists them."
    if is_near_miss(name, with_library=with_library):
        hint = str(unknown("stub", name, meanings(with_library=with_library)))
    return BadInput(f"{hint} For a new stub, {how_to_add(name if name.isidentifier() else 'NAME')}")


def how_to_add(name: str) -> str:
    return f"`rvjdk intrinsics --new {name}` prints a starting file for --intrinsics"
