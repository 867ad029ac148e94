"""The extension table of qemu/extensions.toml."""

import fnmatch
from collections.abc import Collection, Iterable

import msgspec

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.resources import data_folder


class Extension(msgspec.Struct, forbid_unknown_fields=True):
    requires: list[str] = []
    implies: list[str] = []
    instruction: str = ""
    flag: str = ""
    grouped: bool = False
    varied: bool = False


class _ExtensionsFile(msgspec.Struct):
    extension: dict[str, Extension]
    synonym: dict[str, str]
    shorthand: dict[str, list[str]]
    comes_with: dict[str, list[str]]
    isa: dict[str, list[str]]
    misaligned_scalar: dict[str, list[str]]
    misaligned_vector: dict[str, list[str]]


_DATA = userfiles.read_toml(data_folder("qemu") / "extensions.toml", _ExtensionsFile).content
EXTENSIONS = _DATA.extension
SHORTHANDS = {name: [part for part in parts if part in EXTENSIONS] for name, parts in _DATA.shorthand.items()}
GROUPS = {name: [name] for name in EXTENSIONS} | SHORTHANDS
"""Each name that a JVM may have a flag for, with the extensions that it stands for."""
BASE, USUAL_PROPERTIES = _DATA.isa["base"], _DATA.isa["usual_properties"]
_WHOLES = {part: whole for whole, parts in _DATA.comes_with.items() for part in parts}
MISALIGNED_FLAGS = {"scalar": _DATA.misaligned_scalar, "vector": _DATA.misaligned_vector}


def usual_name(name: str) -> str:
    return _DATA.synonym.get(name, name)


def is_unemulated_property(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in _DATA.isa["unemulated_properties"])


def is_known(name: str) -> bool:
    is_listed = name in GROUPS or name in _WHOLES or name in (*BASE, "g")
    return is_listed or any(fnmatch.fnmatchcase(name, pattern) for pattern in _DATA.isa["unemulated"])


def is_had(name: str, extensions: Collection[str]) -> bool:
    """Whether a CPU with these extensions has that one, which may be one with no switch of its own."""
    return _WHOLES.get(name, name) in (*extensions, *BASE, "g")


def left_out(names: Iterable[str], extensions: Collection[str]) -> list[str]:
    """What `names` ask for that has no switch, and that a CPU with these extensions lacks."""
    parts = dict.fromkeys(part for name in names for part in _DATA.shorthand.get(name, [name]))
    return [part for part in parts if part not in EXTENSIONS and not is_had(part, extensions)]


def members(name: str) -> list[str]:
    """The extensions that a name stands for: itself, a shorthand's members, or none."""
    if not is_known(name):
        raise unknown("extension", name, map(title, [*EXTENSIONS, *SHORTHANDS]))
    return GROUPS.get(name, [])


def with_implied(names: Iterable[str]) -> frozenset[str]:
    named = frozenset(names)
    grown = named.union(*(EXTENSIONS[name].implies for name in named))
    return named if grown == named else with_implied(grown)


def without(names: frozenset[str], removed: str) -> frozenset[str]:
    """`names` less one extension and all that cannot be there without it."""
    return frozenset(
        name for name in names if removed not in with_implied([name]) and removed not in EXTENSIONS[name].requires
    )


def essential(names: frozenset[str]) -> list[str]:
    """Those of `names` that no other one implies, in the order of an ISA string."""
    implied = {implied for name in names for implied in EXTENSIONS[name].implies}
    return sorted(names - implied, key=lambda name: (len(name) > 1, name))


def check_requirements(names: frozenset[str]) -> None:
    for name in essential(names):
        for required in EXTENSIONS[name].requires:
            if required not in names:
                raise BadInput(f"{title(name)} needs {title(required)}, which this CPU lacks")


def jvm_flag(name: str) -> str:
    return (EXTENSIONS[name].flag if name in EXTENSIONS else "") or f"Use{title(name)}"


def title(name: str) -> str:
    return name.capitalize()
