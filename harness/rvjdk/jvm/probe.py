"""Asks a JDK which stubs it generates on a profile, and with which final flags."""

import functools
import shutil
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from rvjdk.base import cache
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import remove_tree
from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm import buffers, closure, guestcode, headers, inlining, stubmap, watched
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.closure import Closure
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target, known_flags, parse_flags
from rvjdk.results import Result, Verdict
from rvjdk.riscv.demands import Demand, Memory, find_demands
from rvjdk.riscv.profiles import Profile

COMMON_FLAGS = ("AvoidUnalignedAccesses", "UseUnalignedAccesses", "UseAES", "UseSHA", "UseCompactObjectHeaders")
"""Besides its own switch, what a test of any stub may depend on."""
DOES_NOT_START = "the JVM does not start"
_FORMAT = 5
_CODE_CACHE, _VARIABLES = "code-cache.bin", "variables.bin"
_REFUSALS = (
    "Unrecognized",
    "Improperly specified",
    "Invalid ",
    "Could not find agent",
    "Missing +/-",
    "Unexpected +/-",
)


@dataclass(frozen=True)
class Probe:
    """`variants` has a key for each stub, made from its code. `failure` is set if the JVM did not start."""

    variants: dict[str, str] = field(default_factory=dict)
    stubs: dict[str, StubCode] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)
    code_cache: int = 0
    libjvm: int = 0
    failure: Result | None = None
    generated: tuple[str, ...] = ()
    """The name of everything that the stub generators made."""
    demands: dict[str, tuple[Demand, ...]] = field(default_factory=dict)
    """By stub: what its instructions and its callees' need of a CPU."""
    rooms: Rooms = field(default_factory=dict)
    closures: dict[str, Closure] = field(default_factory=dict)
    """For the stubs that seem to need no JVM around them."""

    @property
    def trace_range(self) -> range:
        return StubMap(self.code_cache, self.libjvm, {}).trace_range

    @property
    def unchecked(self) -> list[str]:
        """The stubs that rvjdk has no check for, and does not know as the JVM's plumbing."""
        names = dict.fromkeys([*filter(unchecked.is_crypto, self.variants), *self.generated])
        return [name for name in names if name not in registry.stubs() and unchecked.needs_check(name)]

    def is_on_without_stub(self, name: str) -> bool:
        """Whether no flag keeps the compilers from calling a stub that the JDK did not generate."""
        switch = registry.stubs()[name].switch
        return name not in self.variants and not self.failure and (not switch or self.flags.get(switch) == "true")


class _Failed(Exception):
    def __init__(self, failure: Result, rooms: Rooms) -> None:
        self.failure, self.rooms = failure, rooms


def can_stop_early(target: Target) -> bool:
    """A user's agent may act at any time, and it takes Java to ask what C2 inlines."""
    has_agents = bool(target.without_users_flags.jvm_args)
    return not has_agents and not inlining.find_inlined(target.library) and target.machine.backend == "user"


def is_known(target: Target, profile: Profile, *, is_early: bool) -> bool:
    """Whether the cache has the answer."""
    return (cache.root() / "probes" / target.key / _key(target, profile, is_early and can_stop_early(target))).exists()


def _key(target: Target, profile: Profile, is_early: bool) -> str:
    if is_early:
        # The JVM cannot ask for these, and generates its stubs before it runs any vector code.
        profile = replace(profile, tail_ones=False, mask_ones=False, half_vl=False)
    asked = (target.machine.cpu(profile), watched.base_flags(target, profile), guestcode.agent(), _wanted_flags())
    inlined = inlining.asking_arguments(inlining.find_inlined(target.library)) if target.library else None
    names = [(stub.name, stub.blob_names) for stub in registry.stubs().values()]
    return cache.key_of(_FORMAT, asked, target.library, inlined, names, unchecked.PLUMBING.pattern, is_early)


def probe(target: Target, profile: Profile, logs: Path, timeout: float, *, is_early: bool = False) -> Probe:
    """Start the JVM once, or take the answer from the cache. A failed start leaves its files under `logs`.

    An early probe ends the JVM before any Java runs, if it can. That takes half the time, and misses a later death.
    """
    is_early = is_early and can_stop_early(target)
    key = _key(target, profile, is_early)
    # A user's argument may name a file that changes, such as an agent, so those answers last one check.
    store = logs if headers.without_choice(target.jvm_args) else cache.root() / "probes" / target.key

    def build(entry: Path) -> None:
        folder = logs / f"jvm-{key}"
        found = _ask(target, profile, folder, timeout, is_early)
        (entry / "probe").write_bytes(zlib.compress(msgspec.msgpack.encode(found), 1))
        shutil.rmtree(folder)

    try:
        packed = (cache.build_once(store / key, build, quiet=True) / "probe").read_bytes()
    except _Failed as failed:
        # A JVM may only lack what an early probe reads.
        return probe(target, profile, logs, timeout) if is_early else Probe(failure=failed.failure, rooms=failed.rooms)
    found = msgspec.msgpack.decode(zlib.decompress(packed), type=Probe)
    return replace(found, stubs={name: replace(stub, code=_kept_once(stub.code)) for name, stub in found.stubs.items()})


def working_probe(target: Target, profile: Profile, logs: Path) -> Probe:
    """For a command that cannot go on if the JVM does not start."""
    found = probe(target, profile, logs, STARTUP_TIMEOUT)
    if found.failure:
        raise HarnessError(f"on {profile.name}, {found.failure.detail}")
    return found


@functools.cache
def _kept_once(code: bytes) -> bytes:
    """A large matrix has the same code on many profiles."""
    return code


def _wanted_flags() -> list[str]:
    return sorted({*COMMON_FLAGS, *(stub.switch for stub in registry.stubs().values() if stub.switch)})


def _ask(target: Target, profile: Profile, folder: Path, timeout: float, is_early: bool) -> Probe:
    def failed(failure: Result) -> _Failed:
        detail = f"at start-up, {failure.detail}"
        failure = replace(failure, routine=None, detail=detail, symptom=DOES_NOT_START, logs=str(folder))
        return _Failed(failure, buffers.read_rooms(folder))

    remove_tree(folder)
    inlined = inlining.find_inlined(target.library)
    work = inlining.asking_arguments(inlined) if inlined else ["-version"]
    switches = f"-Drvjdk.switches=,{','.join(name for name in _wanted_flags() if name in known_flags(target))},"
    work = (
        [watched.STOP_EARLY, switches, *watched.fixed_archive(target), *work]
        if is_early
        # If a buffer overflows, the map of the code shows in which stub.
        else ["-XX:+PrintFlagsFinal", "-Drvjdk.codemap=true", *work]
    )
    try:
        jvm = watched.run(target, profile, [f"-Drvjdk.copy={_CODE_CACHE}", *work], folder, timeout, None)
    except HarnessError as error:
        raise failed(Result(None, Verdict.ERROR, detail=str(error))) from error
    stub_map = stubmap.read(folder)
    flags = stub_map.switches if stub_map and is_early else parse_flags(jvm.finished.output)
    if jvm.death or stub_map is None or not flags:
        complaint = next((line for line in jvm.finished.output.splitlines() if line.startswith(_REFUSALS)), None)
        if complaint and target.jvm_args:
            raise BadInput(f"the JDK refuses --jvm-arg: {complaint}")
        raise failed(jvm.death or Result(None, Verdict.ERROR, detail="the JVM did not list all its flags and stubs"))
    checked = {name: stub for name, stub in stub_map.stubs.items() if name in registry.stubs()}
    # Code that a stub reaches elsewhere may differ, so then it equals no other profile's.
    places = {name: profile.spec for name, stub in checked.items() if stub.flow.leaves_stub}
    variants = {name: cache.key_of(stub.code, places.get(name, "")) for name, stub in stub_map.stubs.items()}
    # C2's code is known only once it has been compiled, so it equals no other profile's.
    variants |= {name: cache.key_of(name, profile.spec) for name in inlining.available(inlined, jvm.finished.output)}
    wanted = {name: flags.get(name, "") for name in _wanted_flags()}
    blobs = [*(stub.blob for stub in stub_map.stubs.values()), *stub_map.other_blobs]
    generated = sorted({registry.routine_name(blob) for blob in blobs if unchecked.is_generated_stub(blob)})
    found = Probe(variants, checked, wanted, stub_map.code_cache, stub_map.libjvm, generated=tuple(generated))
    contents = (folder / _CODE_CACHE).read_bytes()
    code_cache = Memory(int.from_bytes(contents[:8], "little"), contents[8:])
    demands = {name: find_demands(stub.code, stub.address, stub.entry, code_cache) for name, stub in checked.items()}
    found = replace(found, demands=demands, rooms=buffers.read_rooms(folder))
    if closure.are_possible(target):
        crypto = {name: stub for name, stub in checked.items() if not registry.is_library(name)}
        variables = (folder / _VARIABLES).read_bytes()
        found = replace(found, closures=closure.find_closures(crypto, stub_map, code_cache, variables))
    # Two profiles are not alike if only one has such a stub. Its code is not read.
    return replace(found, variants={name: cache.key_of(name) for name in found.unchecked} | variants)
