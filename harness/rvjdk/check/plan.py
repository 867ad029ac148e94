"""A plan: everything that a check has settled before its first test runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rvjdk.base import log, resources
from rvjdk.jvm.buffers import Rooms
from rvjdk.request import Request
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, SuiteTest


@dataclass(frozen=True)
class Job:
    """The verdicts of one suite's test on one profile."""

    suite: str
    test: SuiteTest
    profile: Profile
    runs: dict[Run, tuple[str, ...]] = field(hash=False)
    """The runs that it draws on, each with the stubs whose verdicts it takes from there."""

    @property
    def key(self) -> str:
        return f"{self.suite}[{'-'.join(filter(None, [self.profile.name, self.test.title]))}]"


@dataclass(frozen=True)
class Plan:
    request: Request
    context: Context
    profiles: tuple[Profile, ...] = ()
    jobs: tuple[Job, ...] = ()
    reasons: tuple[str, ...] = ()
    """How the profiles were chosen, if rvjdk chose them."""
    unstarted: frozenset[Profile] = frozenset()
    """The profiles on which no JVM has got through its start-up yet."""
    absences: Mapping[Profile, Mapping[str, str]] = field(default_factory=dict)
    """Why each absent stub is absent."""
    rooms: Rooms = field(default_factory=dict)
    """The least room in each stub buffer, on all CPUs that `auto` asked about."""
    source_key: str = field(default_factory=resources.source_key)
    is_verbose: bool = field(default_factory=log.is_verbose)
