"""Asks a JDK which stubs it generates on a profile, and with which final flags."""

import functools
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from rvjdk.base import cache, resources, ui
from rvjdk.base.contents import Damaged
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import remove_tree, swallowed
from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm import buffers, closure, flagreads, guestcode, headers, inlining, packed, stubmap, warm, watched, zygote
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.closure import Closure
from rvjdk.jvm.flagreads import FlagReads
from rvjdk.jvm.recent import find_too_recent
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target, known_flags, parse_flags
from rvjdk.results import Result, Verdict
from rvjdk.riscv.demands import Demand, Memory, find_demands
from rvjdk.riscv.profiles import Profile

COMMON_FLAGS = ("AvoidUnalignedAccesses", "UseUnalignedAccesses", "UseAES", "UseSHA", "UseCompactObjectHeaders")
"""Besides its own switch, what a test of any stub may depend on."""
DOES_NOT_START = "the JVM does not start"
_READERS = (
    *(f"jvm/{name}.py" for name in ("buffers", "closure", "flagreads", "probe", "recent", "stubmap", "symbols")),
    *(f"riscv/{name}.py" for name in ("decoder/*", "demands", "isa", "legality", "relocation")),
)
"""The code that makes an answer from a JVM's files. No cached answer outlives it."""
_CODE_CACHE, _VARIABLES = "code-cache.bin", "variables.bin"
_COPY = f"-Drvjdk.copy={_CODE_CACHE}"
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
    reads: FlagReads = field(default_factory=FlagReads)
    too_recent: tuple[str, ...] = ()
    """The stubs whose intrinsic is newer than this JDK. It may have their switch all the same."""

    @property
    def trace_range(self) -> range:
        return StubMap(self.code_cache, self.libjvm, {}).trace_range

    @property
    def unchecked(self) -> list[str]:
        """The stubs that rvjdk has no check for, and does not know as the JVM's plumbing."""
        names = dict.fromkeys([*filter(unchecked.is_crypto, self.variants), *self.generated])
        return [name for name in names if name not in registry.stubs() and unchecked.needs_check(name)]

    def may_vary_with_headers(self, name: str) -> bool:
        """False if neither the stub's generator nor a callee's looked at the kind of object header."""
        if name not in self.closures:
            return True
        ends = sorted((stub.addresses.stop, other) for other, stub in self.stubs.items())
        # What is read for code with no name counts for the next stub.
        starts = [piece.address for piece in self.closures[name].pieces if piece.is_code]
        owners = [next((other for end, other in ends if end > start), "") for start in starts]
        return any(flagreads.HEADERS in self.reads.by_stub.get(owner, [flagreads.HEADERS]) for owner in owners)

    def is_on_without_stub(self, name: str) -> bool:
        """Whether no flag keeps the compilers from calling a stub that the JDK did not generate."""
        if name in self.variants or name in self.too_recent or self.failure:
            return False
        switch = registry.stubs()[name].switch
        return not switch or self.flags.get(switch) == "true"


_DECODER = msgspec.msgpack.Decoder(tuple[Probe, dict[str, bytes]])


class _Failed(Exception):
    def __init__(self, failure: Result, rooms: Rooms) -> None:
        self.failure, self.rooms = failure, rooms


def can_stop_early(target: Target) -> bool:
    """A user's agent may act at any time, and it takes Java to ask what C2 inlines."""
    has_agents = bool(target.without_users_flags.jvm_args)
    return not has_agents and not inlining.find_inlined(target.library) and target.machine.backend == "user"


def is_known(target: Target, profile: Profile, *, is_early: bool) -> bool:
    """Whether the cache has the answer."""
    store, is_early = cache.root() / "probes" / target.key, is_early and can_stop_early(target)
    key = _key(target, profile, is_early)
    files = [_real_file(store, key), warm.file_for(store, key) if is_early else None]
    return any(file and file.exists() for file in files)


def _key(target: Target, profile: Profile, is_early: bool) -> str:
    profile = _as_seen_early(profile) if is_early else profile
    asked = (target.machine.cpu(profile), watched.base_flags(target, profile), guestcode.agent(), _wanted_flags())
    inlined = inlining.asking_arguments(inlining.find_inlined(target.library)) if target.library else None
    names = [(stub.name, stub.blob_names, stub.since) for stub in registry.stubs().values()]
    return cache.key_of(_readers_key(), asked, target.library, inlined, names, unchecked.PLUMBING.pattern, is_early)


@functools.cache
def _readers_key() -> str:
    return cache.key_of_files(file for pattern in _READERS for file in resources.PACKAGE.glob(pattern))


def _as_seen_early(profile: Profile) -> Profile:
    """The JVM cannot ask for these, and generates its stubs before it runs any vector code."""
    return replace(profile, tail_ones=False, mask_ones=False, half_vl=False)


def probe(target: Target, profile: Profile, logs: Path, timeout: float, *, is_early: bool = False) -> Probe:
    """Start the JVM once, or take the answer from the cache. A failed start leaves its files under `logs`.

    An early probe ends the JVM before any Java runs, if it can, and so misses a later death. Where there are many,
    they are warm: made in a zygote. Raises `warm.StaleProbes` on finding that one of those was wrong.
    """
    questions = _Questions(target, logs, timeout)
    # A JVM may only lack what an early probe reads.
    if is_early and can_stop_early(target) and (found := questions.ask_early(profile)):
        return found
    try:
        return questions.ask_real(profile, is_early=False)
    except _Failed as failed:
        return Probe(failure=failed.failure, rooms=failed.rooms)


class _Questions:
    def __init__(self, target: Target, logs: Path, timeout: float) -> None:
        self._target, self._logs, self._timeout = target, logs, timeout
        # A user's argument may name a file that changes, such as an agent, so those answers last one check.
        self._store = logs if headers.without_choice(target.jvm_args) else cache.root() / "probes" / target.key
        cache.hold(self._store)

    def ask_early(self, profile: Profile) -> Probe | None:
        key = _key(self._target, profile, is_early=True)
        if found := _load(_real_file(self._store, key)):
            return found
        file = warm.file_for(self._store, key)
        if file and (found := _load(file) or self._ask_warm(profile, file)):
            return found
        return self._ask_cold(profile)

    def ask_real(self, profile: Profile, *, is_early: bool) -> Probe:
        """Raises `_Failed`."""
        key = _key(self._target, profile, is_early)
        file, folder = _real_file(self._store, key), self._logs / f"jvm-{key}"
        if found := _load(file):
            return found
        with cache.locked(file, quiet=True):
            if found := _load(file):
                return found
            found = _ask(self._target, profile, folder, self._timeout, is_early)
            _save(file, found)
            shutil.rmtree(folder)
        if not is_early and can_stop_early(self._target):
            self._verify(profile)
        return found

    def _ask_cold(self, profile: Profile) -> Probe | None:
        try:
            return self.ask_real(profile, is_early=True)
        except _Failed as failed:
            swallowed(failed)
            return None

    def _ask_warm(self, profile: Profile, file: Path) -> Probe | None:
        address = warm.find_zygote(self._target, self._logs, self._store, self._ask_cold, self._ask_forked)
        if address is None:
            return None
        if (found := self._ask_forked(profile, address)) is None:
            warm.note_failure(address)
            return None
        _save(file, found)
        self._verify(profile)
        return found

    def _ask_forked(self, profile: Profile, address: str) -> Probe | None:
        """None for anything odd, which a real start will explain."""
        target, folder = self._target, self._logs / f"jvm-fork-{threading.get_native_id()}"
        options = [buffers.LOG_OPTION, *_early_options(target)]
        remove_tree(folder)
        try:
            has_stopped = zygote.run(target, _as_seen_early(profile), options, folder, address)
            stub_map = stubmap.read(folder) if has_stopped else None
            if stub_map is None or not stub_map.switches:
                return None
            found = _read_answer(target, profile, folder, stub_map, stub_map.switches)
            return found if all(room.free >= 0 for room in found.rooms.values()) else None
        finally:
            remove_tree(folder)

    def _verify(self, profile: Profile) -> None:
        """If there is both a warm answer and a whole start. Where they differ, a real early probe decides."""
        whole = _load(_real_file(self._store, _key(self._target, profile, is_early=False)))
        file = warm.file_for(self._store, _key(self._target, profile, is_early=True)) if whole else None
        forked = _load(file) if file else None
        if whole is None or forked is None or _shown_by_any_start(whole) == _shown_by_any_start(forked):
            return
        real = self._ask_cold(profile)
        # A variant's key may hold the settings that an early probe does not see.
        if real is None or replace(real, variants={}) != replace(forked, variants={}):
            warm.distrust(self._store, profile)


def _shown_by_any_start(found: Probe) -> object:
    return found.stubs, found.flags, found.demands, found.closures


def _real_file(store: Path, key: str) -> Path:
    return store / f"{key}.probe"


def _save(file: Path, found: Probe) -> None:
    """With names in place of the code, the tables and the demands, which most probes have in common."""
    share = functools.partial(packed.share, file.parent)
    demands = {name: share(msgspec.msgpack.encode(own)) for name, own in found.demands.items()}
    packed.write(file, msgspec.msgpack.encode((_with_contents(replace(found, demands={}), share), demands)))


def _load(file: Path) -> Probe | None:
    try:
        if (content := packed.read(file)) is None:
            return None
        found, demands = _DECODER.decode(content)
        found = _with_contents(found, functools.partial(packed.find_shared, file.parent))
        return replace(found, demands={name: _shared_demands(file.parent, own) for name, own in demands.items()})
    except (Damaged, msgspec.DecodeError) as damage:
        ui.notice(f"The cache's {file.parent.name}/{file.stem} is damaged (probe: {damage}): making it again.")
        file.unlink(missing_ok=True)
        return None


@functools.lru_cache(maxsize=1 << 12)
def _shared_demands(folder: Path, name: bytes) -> tuple[Demand, ...]:
    return msgspec.msgpack.decode(packed.find_shared(folder, name), type=tuple[Demand, ...])


def _with_contents(found: Probe, convert: Callable[[bytes], bytes]) -> Probe:
    stubs = {name: replace(stub, code=convert(stub.code)) for name, stub in found.stubs.items()}
    closures = {
        name: replace(own, pieces=tuple(replace(piece, content=convert(piece.content)) for piece in own.pieces))
        for name, own in found.closures.items()
    }
    return replace(found, stubs=stubs, closures=closures)


def working_probe(target: Target, profile: Profile, logs: Path) -> Probe:
    """For a command that cannot go on if the JVM does not start."""
    found = probe(target, profile, logs, STARTUP_TIMEOUT)
    if found.failure:
        raise HarnessError(f"on {profile.name}, {found.failure.detail}")
    return found


def _wanted_flags() -> list[str]:
    return sorted({*COMMON_FLAGS, *(stub.switch for stub in registry.stubs().values() if stub.switch)})


def _early_options(target: Target) -> list[str]:
    switches = f"-Drvjdk.switches=,{','.join(name for name in _wanted_flags() if name in known_flags(target))},"
    return [_COPY, watched.STOP_EARLY, switches, *flagreads.asking_arguments(target), *watched.fixed_archive(target)]


def _ask(target: Target, profile: Profile, folder: Path, timeout: float, is_early: bool) -> Probe:
    def failed(failure: Result) -> _Failed:
        detail = f"at start-up, {failure.detail}"
        failure = replace(failure, routine=None, detail=detail, symptom=DOES_NOT_START, logs=str(folder))
        return _Failed(failure, buffers.read_rooms(folder))

    remove_tree(folder)
    inlined = inlining.find_inlined(target.library)
    work = inlining.asking_arguments(inlined) if inlined else ["-version"]
    # If a buffer overflows, the map of the code shows in which stub.
    options = _early_options(target) if is_early else [_COPY, "-XX:+PrintFlagsFinal", "-Drvjdk.codemap=true"]
    try:
        jvm = watched.run(target, profile, [*options, *work], folder, timeout, None)
    except HarnessError as error:
        raise failed(Result(None, Verdict.ERROR, detail=str(error))) from error
    stub_map = stubmap.read(folder)
    flags = stub_map.switches if stub_map and is_early else parse_flags(jvm.finished.output)
    if jvm.death or stub_map is None or not flags:
        complaint = next((line for line in jvm.finished.output.splitlines() if line.startswith(_REFUSALS)), None)
        if complaint and target.jvm_args:
            raise BadInput(f"the JDK refuses --jvm-arg: {complaint}")
        raise failed(jvm.death or Result(None, Verdict.ERROR, detail="the JVM did not list all its flags and stubs"))
    found = _read_answer(target, profile, folder, stub_map, flags)
    # C2's code is known only once it has been compiled, so it equals no other profile's.
    compiled = {name: cache.key_of(name, profile.spec) for name in inlining.available(inlined, jvm.finished.output)}
    return replace(found, variants=found.variants | compiled)


def _read_answer(target: Target, profile: Profile, folder: Path, stub_map: StubMap, flags: dict[str, str]) -> Probe:
    checked = {name: stub for name, stub in stub_map.stubs.items() if name in registry.stubs()}
    # Code that a stub reaches elsewhere may differ, so then it equals no other profile's.
    places = {name: profile.spec for name, stub in checked.items() if stub.flow.leaves_stub}
    variants = {name: cache.key_of(stub.code, places.get(name, "")) for name, stub in stub_map.stubs.items()}
    wanted = {name: flags.get(name, "") for name in _wanted_flags()}
    blobs = [*(stub.blob for stub in stub_map.stubs.values()), *stub_map.other_blobs]
    generated = sorted({registry.routine_name(blob) for blob in blobs if unchecked.is_generated_stub(blob)})
    found = Probe(variants, checked, wanted, stub_map.code_cache, stub_map.libjvm, generated=tuple(generated))
    contents = (folder / _CODE_CACHE).read_bytes()
    code_cache = Memory(int.from_bytes(contents[:8], "little"), contents[8:])
    demands = {name: find_demands(stub.code, stub.address, stub.entry, code_cache) for name, stub in checked.items()}
    found = replace(found, demands=demands, rooms=buffers.read_rooms(folder))
    found = replace(found, reads=flagreads.read_flag_reads(target, folder), too_recent=find_too_recent(target.jdk))
    if closure.are_possible(target):
        crypto = {name: stub for name, stub in checked.items() if not registry.is_library(name)}
        variables = (folder / _VARIABLES).read_bytes()
        found = replace(found, closures=closure.find_closures(crypto, stub_map, code_cache, variables))
    # Two profiles are not alike if only one has such a stub. Its code is not read.
    return replace(found, variants={name: cache.key_of(name) for name in found.unchecked} | variants)
