"""The named profiles and matrices: those in `qemu/`, and those in a user's files."""

import functools
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from rvjdk.base import ui, userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.log import ignoring
from rvjdk.base.resources import data_folder
from rvjdk.riscv.profiles import cpuinfo, isastring, parse
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import Profile

MATRIX_LIMIT = 20_000
AUTO = "auto"
"""The matrix that depends on the JDK. check/auto/ makes it."""
_MOST_COMMAS_IN_A_PATH = 20
_RVA_PROFILE = r"rva2\d[us]64"
_ISA_LABEL = r"(?i)^(hart\s+)?isa\s*:\s*"


class _ProfilesFile(msgspec.Struct):
    profile: dict[str, Any] = {}
    matrix: dict[str, Any] = {}


class _ProfileEntry(msgspec.Struct):
    description: str = ""
    aliases: list[str] = []
    base: str | None = None
    isa: str | None = None
    extensions: list[str] = []


class _MatrixEntry(msgspec.Struct):
    description: str = ""
    profiles: list[str] = []
    base: list[str] = []
    vary: list[str] = []


@dataclass(frozen=True)
class Matrix:
    name: str
    description: str
    profiles: list[Profile]


class Catalog:
    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.profiles: dict[str, Profile] = {}
        self._names: dict[str, Profile] = {}
        self._matrices: dict[str, tuple[userfiles.TomlFile[_ProfilesFile], str, object]] = {}
        self._replaceable: set[str] = set()
        self.basic_profiles, _ = self._load(data_folder("qemu") / "profiles.toml")
        reserved = set(self._names)
        for name in ("hardware.toml", "matrices.toml"):
            self._load(data_folder("qemu") / name)
        # The list of boards grows, and a user's file that had the name first must go on working.
        self._replaceable = self._names.keys() - reserved
        self._built_in = dict(self._names)
        for file in files:
            self.add_file(file)

    @staticmethod
    @functools.cache
    def built_in() -> "Catalog":
        """Read once and shared, so add no file to it."""
        return Catalog()

    def cpu(self, text: str) -> Profile:
        """One profile, from any form that `--cpu` takes."""
        typed = text.strip().lstrip("\ufeff")
        if _key(typed.partition(",")[0]) not in self._names and (found := _cpuinfo_in(typed)):
            start, properties = found
            return _from_cpuinfo(start, self._with_rva_spelled_out(parse.properties(properties.split(","))))
        typed, labels = re.subn(_ISA_LABEL, "", typed)
        head, *rest = typed.split(",")
        settings = self._with_rva_spelled_out(parse.properties(rest))
        if named := self._names.get(_key(head)):
            if not settings:
                return named
            start = named
        elif found_rva := re.match(rf"(?i)({_RVA_PROFILE})(_.*)", head):
            # A compiler's -march, such as rva23u64_zvkng.
            start = isastring.parse(self.cpu(found_rva[1]).isa + found_rva[2], _switched_on(settings))
        elif re.match(r"(?i)rv\d", head):
            start = isastring.parse(head, _switched_on(settings), from_kernel=labels > 0)
        elif "/" in head:
            raise BadInput(f"--cpu {text!r}: no such file")
        else:
            raise unknown("CPU", head, [*self.profiles, "rv64gcv"])
        return replace(parse.configured(start, settings), name=re.sub(r"\s+", "", typed).lower(), description="")

    def _with_rva_spelled_out(self, settings: list[tuple[str, object]]) -> list[tuple[str, object]]:
        """QEMU also takes an RVA profile as a property."""
        spelled: list[tuple[str, object]] = []
        for key, value in settings:
            if re.fullmatch(_RVA_PROFILE, key) and parse.is_on(key, str(value).strip()):
                spelled += parse.properties(["g", *self.cpu(key).extensions])
            else:
                spelled.append((key, value))
        return spelled

    def select(self, cpus: Iterable[str], matrices: Iterable[str]) -> list[Profile]:
        """The profiles for the values of `--cpu` and `--matrix`, either of which may be a TOML file."""
        chosen: list[Profile] = []
        for text, is_matrix in [*((cpu, False) for cpu in cpus), *((name, True) for name in matrices)]:
            if text.strip().lower().endswith(".toml"):
                chosen += self.add_file(Path(text.strip()).expanduser())
            elif is_matrix:
                chosen += self.matrix(text).profiles
            else:
                chosen.append(self.cpu(text))
        for profile in chosen:
            for note in profile.input_notes:
                _tell_once(note)
        return list({profile.name: profile for profile in chosen}.values())

    def add_file(self, path: Path) -> list[Profile]:
        """Load a user's file. Returns the profiles of its matrices or, if it has none, all its profiles."""
        profiles, matrices = self._load(path)
        if not profiles and not matrices:
            raise BadInput(f"{path} has no [profile.NAME] or [matrix.NAME] table")
        return [profile for name in matrices for profile in self.matrix(name).profiles] or profiles

    def matrices(self) -> list[Matrix]:
        return [self.matrix(name) for name in self._matrices]

    def is_auto(self, name: str) -> bool:
        """A user's own matrix of that name goes on working."""
        return _key(name) == AUTO and AUTO not in self._matrices

    def matrix(self, name: str) -> Matrix:
        if self.is_auto(name):
            raise BadInput(f"--matrix {AUTO} is for `rvjdk check` and `rvjdk profiles`: name CPUs with --cpu here")
        if _key(name) not in self._matrices:
            raise unknown("matrix", name.strip(), [*(title for _, title, _ in self._matrices.values()), AUTO])
        file, title, raw = self._matrices[_key(name)]
        with file.blamed("matrix", title):
            entry = userfiles.table(raw, _MatrixEntry, besides=parse.SETTINGS)
            return Matrix(title, entry.description, self._expand(entry, _settings(raw)))

    def names_of(self, name: str) -> list[str]:
        """All that a named profile answers to."""
        return [key for key, profile in self._names.items() if profile is self.profiles[name]]

    def argument_for(self, profile: Profile) -> str:
        """The `--cpu` value that gives this profile to somebody who lacks the user's files."""
        return profile.name if self._built_in.get(_key(profile.name)) == profile else profile.spec

    def _load(self, path: Path) -> tuple[list[Profile], list[str]]:
        file, loaded = userfiles.read_toml(path, _ProfilesFile), []
        for name, raw in file.content.profile.items():
            with file.blamed("profile", name):
                loaded.append(self._add_profile(name.strip(), raw))
        self._matrices |= {_key(name): (file, name.strip(), raw) for name, raw in file.content.matrix.items()}
        return loaded, list(file.content.matrix)

    def _add_profile(self, name: str, raw: object) -> Profile:
        entry = userfiles.table(raw, _ProfileEntry, besides=parse.SETTINGS)
        if (entry.isa is None) == (entry.base is None):
            raise BadInput(f"profile {name} needs either isa or base")
        if not _key(name) or "," in name:
            raise BadInput(f"a profile's name needs a letter or digit and cannot hold a comma: {name!r}")
        start = self.cpu(entry.isa or entry.base or "")
        settings = self._with_rva_spelled_out(parse.properties(entry.extensions)) + _settings(raw)
        profile = replace(parse.configured(start, settings), name=name, description=entry.description)
        for alias in (name, *entry.aliases):
            if _key(alias) not in self._replaceable and self._names.get(_key(alias), profile) != profile:
                raise BadInput(f"another profile is already called {alias!r}")
            self._replaceable.discard(_key(alias))
            self._names[_key(alias)] = profile
        self.profiles[name] = profile
        return profile

    def _expand(self, entry: _MatrixEntry, varied: list[tuple[str, object]]) -> list[Profile]:
        """Cross each listed profile with the varied extensions, and with each setting that is a list."""
        starts = [self.cpu(text) for text in entry.profiles + entry.base]
        named = [[table.usual_name(name.strip()) for name in group.lower().split("+")] for group in entry.vary]
        groups = [frozenset(member for name in group for member in table.members(name)) for group in named]
        if fixed := [table.title(name) for group in named for name in group if name not in table.GROUPS]:
            note = f"not varied, as rvjdk has no switch for it: {', '.join(fixed)}"
            starts = [replace(start, input_notes=(*start.input_notes, note)) for start in starts]
        axes = [[(key, v) for v in (value if isinstance(value, list) else [value])] for key, value in varied]
        size = len(starts) << len(groups)
        for axis in axes:
            size *= len(axis)
        if size > MATRIX_LIMIT:
            raise BadInput(f"this matrix has {size:,} combinations, and the limit is {MATRIX_LIMIT:,}")
        profiles: dict[Profile, Profile] = {}
        for start, *choice in itertools.product(starts, *([frozenset(), group] for group in groups)):
            assert isinstance(start, Profile)
            names = start.extensions.union(*choice)  # type: ignore[arg-type]
            if not all(names.issuperset(table.EXTENSIONS[name].requires) for name in names):
                continue
            for settings in itertools.product(*axes):
                profile = parse.configured(replace(start, extensions=names), settings, strict=False)
                renamed = start if profile == start else replace(profile, name=profile.spec, description="")
                profiles.setdefault(profile, renamed)
        if not profiles:
            raise BadInput("this matrix is empty: give it profiles or a base")
        return list(profiles.values()) if groups or axes else starts


def _cpuinfo_in(typed: str) -> tuple[Profile, str] | None:
    """The cpuinfo that `typed` is or names, and the properties after it. One ISA string alone is not a cpuinfo."""
    if re.fullmatch(r"(?i)rv\w+(,.*)?", typed):
        return None
    # A path may hold commas itself, so the longest one that exists is taken.
    pieces = typed.split(",")
    for count in range(min(len(pieces), _MOST_COMMAS_IN_A_PATH), 0, -1):
        text = ",".join(pieces[:count])
        with ignoring(OSError, ValueError, RuntimeError):
            path = Path(text).expanduser()
            if path.exists() and ("/" in text or not path.is_dir()):
                return cpuinfo.parse(userfiles.read_text(path), str(path)), ",".join(pieces[count:])
    if ":" not in re.sub(_ISA_LABEL, "", typed):
        return None
    # Its values hold commas too, as in `uarch : sifive,u74-mc`, but no `=`.
    text, *properties = re.split(r",(?=\s*[\w-]+\s*=)", typed, maxsplit=1)
    return cpuinfo.parse(text, "this"), "".join(properties)


def _from_cpuinfo(start: Profile, settings: list[tuple[str, object]]) -> Profile:
    profile = parse.configured(start, settings)
    notes = profile.input_notes
    if profile.has_vector and profile.vlen == Profile().vlen and "vlen" not in dict(settings):
        notes += (f"cpuinfo does not give VLEN, so it is {profile.vlen}; for another, add one as in `,vlen=256`",)
    return replace(profile, name=profile.spec, input_notes=notes)


@functools.cache
def _tell_once(note: str) -> None:
    ui.notice(f"note: {note}")


def _switched_on(settings: list[tuple[str, object]]) -> list[str]:
    """A letter of rv64g counts even if it is turned off, which has its own error."""
    last = {key: str(value).strip() for key, value in settings}
    return [key for key in last if key not in table.EXTENSIONS or parse.is_on(key, last[key])]


def _settings(raw: object) -> list[tuple[str, object]]:
    """In the file's order, since a later one overrides an earlier."""
    return [(key, value) for key, value in userfiles.tidied(raw).items() if key in parse.SETTINGS]


def _key(name: str) -> str:
    """`VisionFive 2` and `visionfive2` are one name."""
    return re.sub(r"[\s-]+", "", name.lower())
