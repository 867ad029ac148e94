"""A request: all that one check is asked to do. Keys and the commands that repeat a result come from it."""

import functools
import shlex
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from rvjdk.base import cache, workplace
from rvjdk.base.workplace import NO_DEFAULTS
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.results import Kind, Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.casefile import AnyCase
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.protocol import SuiteTest, Trait
from rvjdk.suites.registry import has_trait
from rvjdk.tools.jdk_choice import Source

Selection = Set[tuple[str, str]]
"""What to test on a profile that was chosen for some stubs only: pairs of a suite and a stub."""
ANY_STUB = ""
"""In a selection: the suite's tests that are about no stub in particular."""


@dataclass(frozen=True)
class UpstreamTests:
    from_groups: tuple[JtregTest, ...] = ()
    named: tuple[str, ...] = ()
    """As the user gave them to --test."""
    root: Path | None = None
    """Without one, they are those of the JDK's own source."""
    unshortened: bool = False
    profiles: tuple[Profile, ...] = ()
    """Without any, they run on all the check's."""


@dataclass(frozen=True)
class Request:
    target: TargetSpec = field(default_factory=TargetSpec)
    suites: tuple[str, ...] = ()
    profiles: tuple[Profile, ...] = ()
    auto: bool = False
    """Whether `--matrix auto` adds to the profiles."""
    java_profiles: tuple[Profile, ...] = ()
    """If there are any, the calls through Java are made only on these."""
    selections: Mapping[Profile, Selection] = field(default_factory=dict, hash=False)
    """A profile without one gets every test."""
    stubs: tuple[str, ...] = ()
    """Empty for the default ones."""
    named: tuple[str, ...] = ()
    """The stubs that the user named one by one, and not through a set."""
    required: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    by_set_only: tuple[str, ...] = ()
    """Those of `required` and `expected` that only a set stands for. `without_too_recent` settles them."""
    strict: bool = False
    proves_every_path: bool = False
    """Otherwise a proof takes only enough lengths to run each instruction."""
    seed: int = 1
    intrinsics: tuple[UserFile, ...] = field(default_factory=registry.user_files)
    upstream: UpstreamTests = UpstreamTests()
    titles: tuple[str, ...] = ()
    """If there are any: only the suites' tests of these titles."""
    replay: AnyCase | None = None
    """The one case to run, in place of the seed's."""
    case_file: Path | None = None

    # The rest says how to run the check, or which part of it. None of it is in the key.
    timeout: float | None = None
    shard: tuple[int, int] | None = None
    pytest_arguments: tuple[str, ...] = ()
    workers: int = 1
    remote: tuple[str, ...] = ()
    resume: bool = False
    fresh: bool = False
    """Whether no verdict of an earlier check may be reused."""
    base_jdk: Path | None = None
    """The home of the JDK whose source shows which lines have changed. Without one, the tree's history does."""
    is_quiet: bool = False
    """For a check within another command, whose log may be public: it prints no verdict, and explains no absence."""
    is_under_defaults: bool = field(default_factory=lambda: workplace.defaults_file() is not None)
    """Whether an rvjdk.toml would add its options to a command that repeats a result."""

    @property
    def chosen_stubs(self) -> tuple[str, ...]:
        return self.stubs or tuple(registry.default())

    @property
    def named_profiles(self) -> tuple[Profile, ...]:
        """For any suite."""
        return (*self.profiles, *self.upstream.profiles, *self.java_profiles)

    def has_suite(self, trait: Trait) -> bool:
        return any(has_trait(suite, trait) for suite in self.suites)

    def without_too_recent(self, too_recent: Collection[str]) -> "Request":
        """A set demands no stub that is newer than the JDK."""
        waived = set(self.by_set_only).intersection(too_recent)
        required = tuple(stub for stub in self.required if stub not in waived)
        return replace(self, required=required, expected=tuple(stub for stub in self.expected if stub not in waived))

    def on_jdk(self, jdk: str, source: Source | None = None) -> "Request":
        """`source` is the tree, if the JDK is what that holds now."""
        return replace(self, target=replace(self.target, jdk=jdk, source=source))

    @functools.cached_property
    def key(self) -> str:
        """For all that decides the verdicts besides the JDK and QEMU. It is the same on every host and shard."""
        tests = [msgspec.to_builtins(replace(test, group="")) for test in self.upstream.from_groups]
        machine = (self.target.backend, bool(self.target.image), self.target.jvm_args)
        return cache.key_of(self._question(), tests, machine, self.replay, [file.key() for file in self.intrinsics])

    def _question(self) -> dict[str, Any]:
        upstream = self.upstream
        return {
            "suites": self.suites,
            "profiles": {profile.name: profile.spec for profile in self.profiles},
            "auto": self.auto,
            "selections": {profile.name: sorted(pairs) for profile, pairs in self.selections.items()},
            "stubs": self.stubs,
            "named": self.named,
            "required": self.required,
            "expected": self.expected,
            "strict": self.strict,
            **({"proves_every_path": True} if self.proves_every_path else {}),
            "seed": self.seed,
            "tests": [*(test.path for test in upstream.from_groups), *upstream.named, *self.titles],
            "upstream": upstream.unshortened,
            "api_profiles": {profile.name: profile.spec for profile in self.java_profiles},
            "jtreg_profiles": {profile.name: profile.spec for profile in upstream.profiles},
        }

    def to_json(self) -> dict[str, Any]:
        how = {"options": self._common_options(), "shard": self.shard, "pytest": self.pytest_arguments}
        return {"jdk": self.target.jdk, **self._question(), **how}

    def repeat_command(self, result: Result, cpu: str, test: SuiteTest) -> str:
        """The narrowest `rvjdk check` that gives this result of `test` again."""
        words = ["rvjdk", "check", *self.target.jdk_arguments, "--cpu", cpu]
        words += ["--suite", result.suite, *test.arguments]
        if result.routine in test.due:
            words += ["--stub", str(result.routine)]
        if result.kind == Kind.MISSING:
            words += ["--require", str(result.routine)]
        words += ["--seed", str(self.seed), *(["--strict"] if result.defect else [])]
        return shlex.join([*words, *self._common_options(), *([NO_DEFAULTS] if self.is_under_defaults else [])])

    def _common_options(self) -> list[str]:
        words = [f"--jvm-arg={argument}" for argument in self.target.jvm_args]
        for option, path in (("--test-root", self.upstream.root), ("--case", self.case_file)):
            words += [option, str(path)] if path else []
        for file in self.intrinsics:
            words += ["--intrinsics", file.path]
        words += ["--timeout", f"{self.timeout:g}"] if self.timeout else []
        return [*words, *self.target.arguments]
