"""A plan: everything that a check has settled before its first test runs. pytest's workers get it as a file."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.jvm.probe import Probe, probe
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg.groups import JtregTest

SUITES = ("stubs", "api", "jtreg", "kernel")


@dataclass(frozen=True)
class Options:
    """What the user asked for. `stubs` is empty for all; `repeated` are arguments that a rerun needs too."""

    out: Path
    suites: tuple[str, ...]
    stubs: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    seed: int = 1
    strict: bool = False
    upstream: bool = False
    timeout: float = 600
    case: Path | None = None
    test_root: Path | None = None
    workers: int = 1
    remote: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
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

    @property
    def key(self) -> str:
        return f"{self.suite}[{self.id}]"


@dataclass
class Plan:
    """`selection` is a key for what was asked. `done` are the keys of the jobs that an earlier attempt finished."""

    spec: TargetSpec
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
    selection: str = ""
    done: set[str] = field(default_factory=set)
    started: float = field(default_factory=time.monotonic)

    @classmethod
    def start(
        cls, spec: TargetSpec, options: Options, profiles: list[Profile], cpu_arguments: dict[str, str]
    ) -> "Plan":
        logs = options.out / "logs"
        logs.mkdir(parents=True, exist_ok=True)
        target = spec.target(logs, logs / "consoles", options.timeout)
        return cls(replace(spec, jdk=target.jdk.argument), target, options, profiles, cpu_arguments)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.key not in self.done]

    def use_tests(self, root: Path) -> None:
        self.test_root = root
        self.target = replace(self.target, machine=self.target.machine.with_folder(root))

    @property
    def logs(self) -> Path:
        return self.options.out / "logs"

    def probe(self, profile: Profile) -> Probe:
        if profile not in self.probes:
            self.probes[profile] = probe(self.target, profile, self.logs / "start-up", self.options.timeout)
        return self.probes[profile]
