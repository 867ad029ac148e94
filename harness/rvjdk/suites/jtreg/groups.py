"""The groups in jtreg-groups/: which tests to run, which stubs each run must reach, and how to shorten it."""

import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.resources import data_folder
from rvjdk.intrinsics import registry

# C2 alone compiles a method after this many calls, times its CompileThresholdScaling.
_C2_THRESHOLD = 5000
_METHOD = re.compile(r"[\w$.]+::[\w$]+")
_PART = re.compile(r"#[\w-]+$")


@dataclass(frozen=True)
class Rule:
    """The runs whose `@run` line matches must reach these stubs."""

    match: str
    stubs: tuple[str, ...]


@dataclass(frozen=True)
class JtregTest:
    """`flags` and `arguments` shorten the runs that a rule matches. `group` is the `--group` that defines it."""

    path: str
    """As jtreg writes it: a file, with `#ID` after it for one of its several descriptions."""
    rules: tuple[Rule, ...] = ()
    flags: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    group: str = ""
    compile_only_exports: tuple[str, ...] = ()
    """If there are any, javac gets these packages and the shortened test loses its `@modules`."""
    replacements: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Pieces of the test's source and what stands for them, for a test whose counts are written into it."""
    cold_methods: tuple[str, ...] = field(default=(), repr=False)
    """If there are any, the runs may share a JVM. These are all that it compiles, and each run finds them cold."""
    counts: str = field(default="", repr=False)
    """What `arguments` and `replacements` do to the test, in words."""

    @property
    def file(self) -> str:
        return _PART.sub("", self.path)

    @property
    def part(self) -> str:
        return self.path[len(self.file) + 1 :]

    @property
    def name(self) -> str:
        return PurePosixPath(self.file).stem

    @property
    def title(self) -> str:
        return with_part(self.name, self.part)

    @property
    def stubs(self) -> list[str]:
        return list(dict.fromkeys(stub for rule in self.rules for stub in rule.stubs))

    def stubs_of(self, run_line: str) -> tuple[str, ...]:
        return next((rule.stubs for rule in self.rules if re.search(rule.match, run_line)), ())


@dataclass(frozen=True)
class ChosenTests:
    """The upstream tests of a check. Without a `root`, `why_no_root` says why they cannot be had."""

    tests: tuple[JtregTest, ...] = ()
    root: Path | None = None
    why_no_root: str = ""
    upstream: bool = False
    """Whether they run exactly as upstream describes them."""
    is_narrowed: bool = False
    """Whether the user chose stubs, so that the runs for others are left out."""
    package: str = ""
    """The version of the source package that `root` is, which the cache has found to be as it was unpacked."""
    version: str = ""
    """That, or else the release of the tree that `root` lies in. Empty for a suite of the user's own."""


class _GroupFile(msgspec.Struct):
    description: Any = ""
    include: list[str] = []
    test: list[Any] = []


class _TestEntry(msgspec.Struct):
    path: str
    run: list[Any] = []
    flags: list[str] = []
    arguments: list[str] = []
    compile_after: dict[str, int] = {}
    compile_only_exports: list[str] = []
    replace: dict[str, str] = {}
    share_jvm: bool = False
    counts: str = ""


class _RunEntry(msgspec.Struct):
    match: re.Pattern[str] = re.compile("")
    stubs: list[str] = []


def with_part(name: str, part: str) -> str:
    return f"{name}#{part}" if part else name


def names() -> list[str]:
    return sorted(file.stem for file in data_folder("jtreg-groups").glob("*.toml"))


def reaching(stubs: Collection[str]) -> list[str]:
    """The built-in groups that describe a test for one of these stubs."""
    return [name for name in names() if any(stub in stubs for test in _described_in(name) for stub in test.stubs)]


def load(groups: Iterable[str]) -> list[JtregTest]:
    """The tests of groups given by name or as TOML files."""
    tests = []
    for group in (text.strip() for text in groups):
        if group.lower().endswith(".toml"):
            tests += _read(Path(group).expanduser().absolute(), own=True)
            continue
        for name in (part.strip().lower() for part in group.split(",")):
            if re.search(r":|^(tier\d|jdk_|hotspot_)", name):
                raise BadInput(f"unknown group {name!r}: give jtreg's own groups to --test")
            if name not in [*names(), "all"]:
                raise unknown("group", name, [*names(), "all"])
            tests += described() if name == "all" else _read(data_folder("jtreg-groups") / f"{name}.toml")
    return list({test.path: test for test in tests}.values())


@functools.cache
def described() -> list[JtregTest]:
    """Every test that a built-in group describes."""
    return [test for name in names() for test in _described_in(name)]


def _described_in(group: str) -> list[JtregTest]:
    return _read(data_folder("jtreg-groups") / f"{group}.toml", follow_includes=False)


def _read(path: Path, *, own: bool = False, follow_includes: bool = True) -> list[JtregTest]:
    file = userfiles.read_toml(path, _GroupFile)
    tests = []
    with file.blamed():
        for name in file.content.include if follow_includes else ():
            known = {test.name.lower(): test for test in described()}
            if name.lower() not in known:
                raise unknown("test", name, [test.name for test in described()])
            tests.append(known[name.lower()])
    for count, entry in enumerate(file.content.test, 1):
        with file.blamed(*["[[test]]"] * count):
            tests.append(_test(userfiles.table(entry, _TestEntry), str(path) if own else ""))
    if own and not tests:
        raise BadInput(f"{path} has no [[test]] and includes none")
    return tests


def _test(entry: _TestEntry, group: str) -> JtregTest:
    if not entry.path.strip():
        raise BadInput("a test needs a path")
    runs = [userfiles.table(run, _RunEntry) for run in entry.run]
    rules = tuple(Rule(run.match.pattern, tuple(registry.select(run.stubs))) for run in runs)
    flags, exports = (*_compile_early(entry.compile_after), *entry.flags), tuple(entry.compile_only_exports)
    replacements = tuple(entry.replace.items())
    cold = tuple(entry.compile_after) if entry.share_jvm else ()
    if entry.share_jvm and not (cold and all(map(_METHOD.fullmatch, cold))):
        raise BadInput("share_jvm needs compile_after, with each method named in full, as java.util.zip.CRC32::update")
    arguments, counts = tuple(entry.arguments), " ".join(entry.counts.split())
    return JtregTest(entry.path.strip(), rules, flags, arguments, group, exports, replacements, cold, counts)


def _compile_early(thresholds: dict[str, int]) -> list[str]:
    """Flags that have C2 compile only these methods, each after about its number of calls."""
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet"] if thresholds else []
    for method, calls in thresholds.items():
        flags.append(f"-XX:CompileCommand=compileonly,{method}")
        flags.append(f"-XX:CompileCommand=CompileThresholdScaling,{method},{calls / _C2_THRESHOLD:.4f}")
    return flags
