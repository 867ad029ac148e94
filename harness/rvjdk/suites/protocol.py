"""What a check asks of a suite."""

import enum
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context


class Sharing(enum.Enum):
    """What one profile may take from another's run, where the JDK generates the same code for both."""

    NOTHING = enum.auto()
    EACH_STUB = enum.auto()
    WHOLE_TEST = enum.auto()


class Trait(enum.Flag):
    """What the rest of rvjdk may know of a suite. It asks for these, and never for a name."""

    DEFAULT = enum.auto()
    """A check without --suite runs it."""
    JUDGES_RESULTS = enum.auto()
    """It looks at what a stub computes, so its pass says that the stub is right."""
    CALLS_DIRECTLY = enum.auto()
    """It is the reference: it has the most cases, starts a JVM on each profile, and takes the library's routines."""
    CALLS_FROM_JAVA = enum.auto()
    """It calls each stub through C2's call site, with cases of rvjdk's own."""
    FOLLOWS_SECRETS = enum.auto()
    PROVES = enum.auto()
    """Its pass holds for all data, at the lengths that it names. It may leave a stub undecided."""
    NEEDS_ONLY_CLOSURES = enum.auto()
    """It can test a stub that has a closure with no JVM, and does so if `Context.is_isolated`."""
    JUDGES_FLAGS = enum.auto()
    """It judges the JVM as a whole, so its pass counts without naming a stub."""
    RUNS_UPSTREAM_TESTS = enum.auto()
    NEEDS_KERNEL = enum.auto()


@dataclass(frozen=True)
class SuiteTest:
    """A test that a suite offers, to be run on each profile."""

    key: str
    title: str
    stubs: tuple[str, ...]
    """Those that it may judge."""
    due: tuple[str, ...]
    """Those that it must judge."""
    depends_on: tuple[str, ...] = ()
    """For a test that is shared whole: all the stubs that it runs. Without any, it may depend on anything."""
    arguments: tuple[str, ...] = ()
    """The options of `rvjdk check` that choose it, besides --suite."""
    inputs: str = ""
    """For an upstream test: a key for its files and tools. Without one, its verdicts are never reused."""
    can_run: bool = True
    """If it cannot, as when a release lacks it, its results say why."""


@dataclass(frozen=True)
class Run:
    """One execution of a test on a profile, which may serve other profiles too."""

    suite: str
    test: str
    profile: Profile
    stubs: tuple[str, ...]


class Suite(Protocol):
    name: ClassVar[str]
    sharing: ClassVar[Sharing]
    traits: ClassVar[Trait]
    cost: ClassVar[int]
    """The seconds of one test, roughly. The workers end at about the same time if they start with the long ones."""

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        """The tests for these stubs. It also fetches and compiles what they need, so that workers only run them."""

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        """The verdicts that it earned. The check adds `absent` or `error` for each due stub that has none."""
