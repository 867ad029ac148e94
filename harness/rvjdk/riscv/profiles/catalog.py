"""The named profiles and matrices: those in `qemu/`, and those in a user's files."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.resources import data_folder
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles import parse
from rvjdk.riscv.profiles.profile import Profile

MATRIX_LIMIT = 20_000
_PROFILE_KEYS = ("description", "aliases", "base", "isa", "extensions", *parse.SETTINGS)
_MATRIX_KEYS = ("description", "profiles", "base", "vary", *parse.SETTINGS)


@dataclass(frozen=True)
class Matrix:
    name: str
    description: str
    profiles: list[Profile]


class Catalog:
    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.profiles: dict[str, Profile] = {}
        self._names: dict[str, Profile] = {}
        self._matrices: dict[str, tuple[userfiles.TomlFile, str, dict[str, Any]]] = {}
        for name in ("profiles.toml", "matrices.toml"):
            self._load(data_folder("qemu") / name)
        self._built_in = dict(self._names)
        for file in files:
            self.add_file(file)

    def cpu(self, text: str) -> Profile:
        """One profile, from any form that `--cpu` takes."""
        typed = re.sub(r"(?i)^isa\s*:\s*", "", text.strip().lstrip("\ufeff"))
        head, *rest = typed.split(",")
        settings = parse.properties(rest)
        if named := self._names.get(_key(head)):
            if not settings:
                return named
            start = named
        elif re.match(r"(?i)rv\d", head):
            start = parse.from_isa(head, [key for key, _ in settings])
        else:
            raise unknown("CPU", head, [*self.profiles, "rv64gcv"])
        return replace(parse.configured(start, settings), name=re.sub(r"\s+", "", typed).lower(), description="")

    def select(self, cpus: Iterable[str], matrices: Iterable[str]) -> list[Profile]:
        """The profiles for the values of `--cpu` and `--matrix`, either of which may be a TOML file."""
        chosen: list[Profile] = []
        for text, is_matrix in [*((cpu, False) for cpu in cpus), *((name, True) for name in matrices)]:
            if text.strip().lower().endswith(".toml"):
                chosen += self.add_file(Path(text.strip()).expanduser())
            else:
                chosen += self.matrix(text).profiles if is_matrix else [self.cpu(text)]
        return list({profile.name: profile for profile in chosen}.values())

    def add_file(self, path: Path) -> list[Profile]:
        """Load a user's file. Returns the profiles of its matrices or, if it has none, all its profiles."""
        profiles, matrices = self._load(path)
        if not profiles and not matrices:
            raise BadInput(f"{path} has no [profile.NAME] or [matrix.NAME] table")
        return [profile for name in matrices for profile in self.matrix(name).profiles] or profiles

    def matrices(self) -> list[Matrix]:
        return [self.matrix(name) for name in self._matrices]

    def matrix(self, name: str) -> Matrix:
        if _key(name) not in self._matrices:
            raise unknown("matrix", name.strip(), [title for _, title, _ in self._matrices.values()])
        file, title, entry = self._matrices[_key(name)]
        with file.blamed("matrix", title):
            return Matrix(title, userfiles.field(entry, "description", ""), self._expand(entry))

    def argument_for(self, profile: Profile) -> str:
        """The `--cpu` value that gives this profile to somebody who lacks the user's files."""
        return profile.name if self._built_in.get(_key(profile.name)) == profile else profile.spec

    def _load(self, path: Path) -> tuple[list[Profile], list[str]]:
        file = userfiles.read_toml(path, ["profile", "matrix"])
        with file.blamed():
            profiles: dict[str, Any] = userfiles.field(file.content, "profile", {})
            matrices: dict[str, Any] = userfiles.field(file.content, "matrix", {})
        loaded = []
        for name, entry in profiles.items():
            with file.blamed("profile", name):
                loaded.append(self._add_profile(name.strip(), userfiles.table(entry, _PROFILE_KEYS)))
        for name, entry in matrices.items():
            with file.blamed("matrix", name):
                self._matrices[_key(name)] = (file, name.strip(), userfiles.table(entry, _MATRIX_KEYS))
        return loaded, list(matrices)

    def _add_profile(self, name: str, entry: dict[str, Any]) -> Profile:
        if ("isa" in entry) == ("base" in entry):
            raise BadInput(f"profile {name} needs either isa or base")
        if not _key(name) or "," in name:
            raise BadInput(f"a profile's name needs a letter or digit and cannot hold a comma: {name!r}")
        start = self.cpu(userfiles.field(entry, "isa", "") or userfiles.field(entry, "base", ""))
        settings = parse.properties(userfiles.strings(entry, "extensions")) + _settings(entry)
        description = userfiles.field(entry, "description", "")
        profile = replace(parse.configured(start, settings), name=name, description=description)
        for alias in (name, *userfiles.strings(entry, "aliases")):
            if self._names.get(_key(alias), profile) != profile:
                raise BadInput(f"another profile is already called {alias!r}")
            self._names[_key(alias)] = profile
        self.profiles[name] = profile
        return profile

    def _expand(self, entry: dict[str, Any]) -> list[Profile]:
        """Cross each listed profile with the varied extensions, and with each setting that is a list."""
        starts = [self.cpu(text) for text in userfiles.strings(entry, "profiles") + userfiles.strings(entry, "base")]
        groups = [
            frozenset(member for name in group.lower().split("+") for member in table.members(name.strip()))
            for group in userfiles.strings(entry, "vary")
        ]
        axes = [[(key, v) for v in (value if isinstance(value, list) else [value])] for key, value in _settings(entry)]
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


def _settings(entry: dict[str, Any]) -> list[tuple[str, object]]:
    return [(key, value) for key, value in entry.items() if key in parse.SETTINGS]


def _key(name: str) -> str:
    """`VisionFive 2` and `visionfive2` are one name."""
    return re.sub(r"[\s-]+", "", name.lower())
