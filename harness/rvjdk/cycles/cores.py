"""The cores that LLVM has a scheduling model of, and the boards that have them."""

import functools
import re
from dataclasses import dataclass, field, replace

import msgspec

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.log import ignoring
from rvjdk.base.resources import data_folder
from rvjdk.cycles import llvm
from rvjdk.riscv.profiles import Catalog, Profile, isastring


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    """One of qemu/cores.toml, which explains the fields."""

    aliases: list[str] = []
    boards: list[str] = []
    extensions: list[str] = []
    caveat: str = "rvjdk has no figure from hardware to compare this model with."


@dataclass(frozen=True)
class Core:
    """`model` is LLVM's name for it, and `profile` a CPU with this core."""

    name: str
    model: str
    profile: Profile = field(compare=False)
    caveat: str = ""

    @property
    def target(self) -> list[str]:
        return _target(self.model)


class _CoresFile(msgspec.Struct):
    core: dict[str, _Entry]


_ENTRIES = userfiles.read_toml(data_folder("qemu") / "cores.toml", _CoresFile).content.core


def named(text: str) -> Core:
    """By LLVM's name, with or without the maker's, or by a board's."""
    models = {_key(name): model for model in llvm.cpus() for name in _names(model)}
    if model := models.get(_key(text)) or model_of_board(text):
        return _core(model)
    with ignoring(BadInput):
        Catalog().cpu(text)
        offered = ", ".join(core.name for core in modelled())
        raise BadInput(f"LLVM {llvm.version()} has no scheduling model of the core in {text!r}: choose from {offered}")
    raise unknown("core", text, [core.name for core in modelled()])


def modelled() -> list[Core]:
    found = []
    for model in llvm.cpus():
        with ignoring(BadInput):
            found.append(_core(model))
    return found


def model_of_board(text: str) -> str | None:
    """`text` may be any name of the board, with settings after it. This needs no LLVM."""
    name = _key(text.partition(",")[0])
    for model, entry in _ENTRIES.items():
        if any(name in map(_key, _catalog().names_of(board)) for board in entry.boards):
            return model
    return None


@functools.cache
def _catalog() -> Catalog:
    return Catalog()


@functools.cache
def _core(model: str) -> Core:
    entry, name = _ENTRIES.get(model, _Entry()), _names(model)[0]
    isa = llvm.isa_of(_target(model))
    if isa is None or not llvm.has_model(_target(model)):
        raise BadInput(f"LLVM {llvm.version()} has no scheduling model of a 64-bit {model}; `--core list` has others")
    try:
        own = isastring.parse(isa, from_kernel=True).normalised()
    except BadInput as error:
        raise BadInput(f"{model} cannot run a JDK, which needs all of rv64g") from error
    profile = _catalog().cpu(entry.boards[0]) if entry.boards else replace(own, name=name, input_notes=())
    return Core(name, model, profile, entry.caveat)


def _target(model: str) -> list[str]:
    return [f"-mcpu={model}", *(f"-mattr=+{name}" for name in _ENTRIES.get(model, _Entry()).extensions)]


def _names(model: str) -> list[str]:
    """The usual one first."""
    short = re.sub(r"^[a-z]+-(?!rv\d)", "", model).removesuffix("-rv64")
    return [*_ENTRIES.get(model, _Entry()).aliases, short, model]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())
