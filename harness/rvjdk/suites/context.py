"""What a suite is told about the check that it is part of."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import Probe, probe
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.casefile import AnyCase, Origin
from rvjdk.suites.jtreg.groups import ChosenTests


@dataclass(frozen=True)
class Context:
    spec: TargetSpec
    target: Target
    out: Path
    seed: int = 1
    timeout: float = 600
    """For one JVM."""
    replay: AnyCase | None = None
    """The one case to run, in place of the seed's."""
    jtreg: ChosenTests = field(default_factory=ChosenTests)
    cpu_arguments: Mapping[str, str] = field(default_factory=dict)
    """By a profile's name: the value of --cpu that gives it again."""
    direct_calls: Callable[[Profile, str], list[Result]] | None = None
    """The stubs suite's results for a stub. Without them, no other suite can call a fault known."""
    proves_every_path: bool = False
    """Otherwise a proof takes only short calls."""
    is_isolated: bool = False
    """Whether the run's one stub is called with no JVM. isolation.py decides that."""
    probes: dict[Profile, Probe] = field(default_factory=dict)
    idle_cores: int = 0
    """How many more a test may use, in a check with fewer tests than cores."""
    asked: set[tuple[Profile, tuple[str, ...]]] = field(default_factory=set)
    """Each CPU that it was asked about, with the JVM's arguments. A verdict that is kept depends on those answers."""

    @classmethod
    def start(cls, spec: TargetSpec, out: Path, *, seed: int = 1, timeout: float = 600) -> "Context":
        logs = out / "logs"
        logs.mkdir(parents=True, exist_ok=True)
        target = spec.target(logs, logs / "consoles", timeout)
        return cls(replace(spec, jdk=target.jdk.argument), target, out, seed, timeout)

    @property
    def logs(self) -> Path:
        return self.out / "logs"

    def probe(self, profile: Profile) -> Probe:
        self.asked.add((profile, self.target.jvm_args))
        if profile not in self.probes:
            self.probes[profile] = probe(self.target, profile, self.logs / "start-up", self.timeout)
        return self.probes[profile]

    def early_probe(self, profile: Profile) -> Probe:
        """It does not show that a JVM gets through its start, so it is not kept in `probes`."""
        self.asked.add((profile, self.target.jvm_args))
        return probe(self.target, profile, self.logs / "start-up", self.timeout, is_early=True)

    def present(self, profile: Profile, stubs: tuple[str, ...]) -> list[str]:
        return [stub for stub in stubs if stub in self.probe(profile).variants]

    def with_library(self, stubs: Iterable[str]) -> "Context":
        """Its JVMs are also asked about those of these stubs that are routines of the class library."""
        library = tuple(dict.fromkeys([*self.target.library, *filter(registry.is_library, stubs)]))
        return (
            self
            if library == self.target.library
            else replace(self, target=replace(self.target, library=library), probes={})
        )

    def with_tests(self, chosen: ChosenTests) -> "Context":
        machine = self.target.machine.with_folder(chosen.root) if chosen.root else self.target.machine
        return replace(self, target=replace(self.target, machine=machine), jtreg=chosen)

    def origin(self, profile: Profile) -> Origin:
        cpu, spec = self.cpu_arguments.get(profile.name, profile.spec), self.spec
        image = str(spec.image) if spec.image else None
        origin = Origin(self.target.jdk.argument, cpu, list(self.target.jvm_args), spec.backend, image, self.seed)
        if source := spec.source:
            boot_jdk = str(source.boot_jdk) if source.boot_jdk else None
            origin = replace(origin, source=str(source.folder), boot_jdk=boot_jdk, configure=source.configure)
        return replace(origin, qemu="strict") if self.target.machine.emulator.is_strict else origin
