"""The starts of a JVM that the suite makes on one profile, and what each shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.jvm import stubmap, watched
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.target import Target, parse_flags
from rvjdk.results import Result
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import USUAL_BLOCK_SIZE

RVA_FLAGS = {"UseRVA20U64": "rv64gc", "UseRVA22U64": "rva22", "UseRVA23U64": "rva23"}
FIRST_KERNEL_FOR_V = "6.8.5"
"""Earlier ones can lose the vector registers on the return from a signal handler."""
# Before hwprobe; with it, and a last number that misleads a careless comparison; and on both sides of that release.
_KERNELS = ("5.15.0", "6.6.20", "6.8.4", FIRST_KERNEL_FOR_V)
_EXTREME_BLOCK_SIZES = (8, 4096)
_MOST_FLAGS_NAMED = 2


@dataclass(frozen=True)
class Start:
    """`forced` come after the profile's own flags. An early start ends before any Java runs, in half the time."""

    profile: Profile
    forced: dict[str, bool] = field(default_factory=dict)
    kernel: str = ""
    is_early: bool = True
    lacking: frozenset[str] = frozenset()
    """The extensions that `forced` asks for and the CPU does not have."""

    @property
    def options(self) -> list[str]:
        return [f"-XX:{'+' if is_on else '-'}{flag}" for flag, is_on in self.forced.items()]

    @property
    def loses_vector_state(self) -> bool:
        return bool(self.kernel) and _numbers(self.kernel) < _numbers(FIRST_KERNEL_FOR_V)

    @property
    def with_flags(self) -> str:
        """In words that do not depend on which other flags the JDK has."""
        if len(self.forced) > _MOST_FLAGS_NAMED:
            return "with each flag forced to its usual value"
        if self.forced:
            return f"with {' '.join(self.options)}"
        return "with detection" if self.profile.detect else "with the profile's flags"

    def __str__(self) -> str:
        return f"{self.with_flags} on Linux {self.kernel}" if self.kernel else self.with_flags


def _numbers(release: str) -> list[int]:
    return [int(number) for number in release.split(".")]


@dataclass(frozen=True)
class Outcome:
    """There are no `flags` or `stubs` if the JVM died before it had them."""

    death: Result | None
    flags: dict[str, str]
    warnings: frozenset[str]
    stubs: dict[str, StubCode]
    locked: frozenset[str] = frozenset()
    """The flags that HotSpot calls diagnostic or experimental, and makes a user unlock."""
    given: frozenset[str] = frozenset()
    """The flags that the JVM was told, by the profile, the start or the user, and did not choose itself."""
    code_cache: int = 0
    libjvm: int = 0

    def is_on(self, flag: str) -> bool:
        return self.flags.get(flag) == "true"

    @property
    def probe(self) -> Probe:
        return Probe(dict.fromkeys(self.stubs, ""), self.stubs, self.flags, self.code_cache, self.libjvm)


def on_kernel(target: Target, start: Start) -> Target:
    machine = target.machine.user_mode
    return replace(target, machine=machine.with_kernel(start.kernel) if start.kernel else machine)


def observed(target: Target, start: Start, folder: Path, timeout: float) -> Outcome:
    options = [*start.options, *([watched.STOP_EARLY] if start.is_early else []), "-XX:+PrintFlagsFinal"]
    jvm = watched.run(on_kernel(target, start), start.profile, [*options, "-version"], folder, timeout, None)
    output, stub_map = jvm.finished.output, stubmap.read(folder)
    if jvm.death is None and not (stub_map and parse_flags(output)):
        raise watched.unexplained_end(jvm)
    stubs = {name: stub for name, stub in (stub_map.stubs if stub_map else {}).items() if name in registry.stubs()}
    warnings = frozenset(re.findall(r"(?m)VM warning: (.*)", output))
    locked = frozenset(re.findall(r"(?m)^ *bool (\w+) .*\b(?:diagnostic|experimental)\}", output))
    given = frozenset(re.findall(r"(?m)^ *bool (\w+) .*\{(?:command line|environment|config file)", output))
    code_cache, libjvm = (stub_map.code_cache, stub_map.libjvm) if stub_map else (0, 0)
    return Outcome(jvm.death, parse_flags(output), warnings, stubs, locked, given, code_cache, libjvm)


def of_intrinsics(profile: Profile, stubs: Sequence[str], usual: Outcome) -> Iterator[Start]:
    described = [registry.stubs()[stub] for stub in stubs]
    switches = [flag for stub in described for flag in (stub.switch, stub.parent_switch) if flag in usual.flags]
    yield from _each_way(profile, dict.fromkeys(switches, frozenset[str]()), usual)
    for parent, own in dict.fromkeys((stub.parent_switch, stub.switch) for stub in described):
        if parent in usual.flags and own in usual.flags:
            yield Start(profile, {parent: False, own: True})
            if not usual.is_on(parent):
                yield Start(profile, {parent: True, own: True})


def of_extensions(profile: Profile, usual: Outcome) -> Iterator[Start]:
    flags = {table.jvm_flag(name): frozenset(members) for name, members in table.GROUPS.items()}
    # QEMU has C on every profile.
    lacking = {flag: needs - profile.extensions - {"c"} for flag, needs in flags.items() if flag in usual.flags}
    yield from _each_way(profile, lacking, usual)
    if (flag := table.jvm_flag("zicboz")) in usual.flags:
        with_zicboz = replace(profile, extensions=profile.extensions | {"zicboz"}, detect=True)
        for size in _EXTREME_BLOCK_SIZES:
            yield Start(replace(with_zicboz, cboz_blocksize=size), {flag: True}, is_early=False)


def _each_way(profile: Profile, lacking: dict[str, frozenset[str]], usual: Outcome) -> Iterator[Start]:
    """Each flag is turned over by itself. One start forces them all to the values that they have anyway."""
    if lacking:
        yield Start(profile, {flag: usual.is_on(flag) for flag in lacking}, is_early=False)
    for flag, needs in lacking.items():
        yield Start(profile, {flag: not usual.is_on(flag)}, lacking=frozenset() if usual.is_on(flag) else needs)


def of_rva_profiles(profile: Profile, usual: Outcome) -> Iterator[Start]:
    """On this CPU, and on one that has all that the flag promises. The JVM gets no other flag for an extension."""
    for flag in filter(usual.flags.__contains__, RVA_FLAGS):
        mandated, own = mandated_by(flag), replace(profile, detect=True)
        complete = replace(own, extensions=own.extensions | mandated, cboz_blocksize=USUAL_BLOCK_SIZE)
        for cpu in dict.fromkeys([own, complete]):
            lacking = mandated - cpu.extensions - {"c"}
            if "zicboz" in mandated and cpu.cboz_blocksize != USUAL_BLOCK_SIZE:
                lacking |= {"zic64b"}
            if "c" in cpu.extensions:
                yield Start(cpu, {flag: True}, is_early=bool(lacking), lacking=lacking)


def mandated_by(flag: str) -> frozenset[str]:
    return Catalog.built_in().cpu(RVA_FLAGS[flag]).extensions


def of_kernels(profile: Profile) -> Iterator[Start]:
    """With detection. The oldest also gets the profile's flags, as from a user who knows the CPU."""
    for kernel in _KERNELS:
        yield Start(replace(profile, detect=True), kernel=kernel, is_early=False)
    if not profile.detect:
        yield Start(profile, kernel=_KERNELS[0], is_early=False)
