"""A plan: everything that a check has settled before its first test runs."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base import resources
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, SuiteTest


@dataclass(frozen=True)
class Options:
    """What the user asked for, besides what the suites see. `stubs` is empty for all."""

    suites: tuple[str, ...]
    stubs: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    strict: bool = False
    case: Path | None = None
    test_root: Path | None = None
    workers: int = 1
    remote: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    repeated: tuple[str, ...] = ()
    """The arguments that every command to repeat a result needs."""


@dataclass(frozen=True)
class Job:
    """One pytest test: the verdicts of one suite's test on one profile."""

    suite: str
    test: SuiteTest
    profile: Profile
    runs: dict[Run, tuple[str, ...]] = field(hash=False)
    """The runs that it draws on, each with the stubs whose verdicts it takes from there."""

    @property
    def id(self) -> str:
        return "-".join(filter(None, [self.profile.name, self.test.title]))

    @property
    def key(self) -> str:
        return f"{self.suite}[{self.id}]"


Duty = set[tuple[str, str]]
"""What to test on a profile that was chosen for some stubs only: pairs of a suite and a stub."""
ANY_STUB = ""
"""In a duty: the suite's tests that are about no stub in particular."""


def share_of(duty: Duty, suite: str, test: SuiteTest) -> SuiteTest | None:
    """As much of the test as the duty has."""
    if not test.due:
        return test if (suite, ANY_STUB) in duty else None
    stubs, due = (tuple(stub for stub in names if (suite, stub) in duty) for names in (test.stubs, test.due))
    return replace(test, stubs=stubs, due=due) if due else None


@dataclass
class Plan:
    context: Context
    options: Options
    profiles: list[Profile]
    selection: str = ""
    """A key for what was asked, the same on every host and in every shard."""
    duties: dict[Profile, Duty] = field(default_factory=dict)
    """A profile without one gets every test."""
    reasons: list[str] = field(default_factory=list)
    """How the profiles were chosen, if rvjdk chose them."""
    unstarted: set[Profile] = field(default_factory=set)
    """The profiles on which no JVM has got through its start-up yet."""
    absences: dict[Profile, dict[str, str]] = field(default_factory=dict)
    """Why each absent stub is absent."""
    jobs: list[Job] = field(default_factory=list)
    done: set[str] = field(default_factory=set)
    """The keys of the jobs that an earlier attempt finished."""
    user_files: tuple[UserFile, ...] = field(default_factory=registry.user_files)
    source_key: str = field(default_factory=resources.source_key)
    started: float = field(default_factory=time.monotonic)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.key not in self.done]
