"""A plan: everything that a check has settled before its first test runs. pytest's workers get it as a file."""

from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.jtreg.groups import JtregTest
from rvjdk.probe import Probe, probe
from rvjdk.profiles import Profile
from rvjdk.target import Target

SUITES = ("stubs", "api", "jtreg")


@dataclass(frozen=True)
class Options:
    """What the user asked for. `stubs` is empty for all; `repeated` are arguments that a rerun needs too."""

    out: Path
    suites: tuple[str, ...]
    stubs: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    seed: int = 1
    strict: bool = False
    upstream: bool = False
    timeout: float = 600
    case: Path | None = None
    workers: int = 1
    repeated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    """One execution of a test on a profile, which may serve other profiles too."""

    suite: str
    test: str
    profile: Profile
    stubs: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """One pytest test: the verdicts of one test on one profile, each stub's taken from the run given for it."""

    suite: str
    test: str
    title: str
    profile: Profile
    stubs: tuple[str, ...]
    runs: dict[Run, tuple[str, ...]] = field(hash=False)

    @property
    def id(self) -> str:
        return "-".join(filter(None, [self.profile.name, self.title]))


@dataclass
class Plan:
    target: Target
    options: Options
    profiles: list[Profile]
    cpu_arguments: dict[str, str]
    tests: list[JtregTest] = field(default_factory=list)
    test_root: Path | None = None
    why_no_tests: str = ""
    probes: dict[Profile, Probe] = field(default_factory=dict)
    absences: dict[Profile, dict[str, str]] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)

    @property
    def logs(self) -> Path:
        return self.options.out / "logs"

    def probe(self, profile: Profile) -> Probe:
        if profile not in self.probes:
            self.probes[profile] = probe(self.target, profile, self.logs / "start-up", self.options.timeout)
        return self.probes[profile]
