"""Asks a JDK which stubs it generates on a profile, and with which final flags."""

import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import BadInput, GuestLost, HarnessError
from rvjdk.intrinsics.registry import COMMON_FLAGS, INTRINSICS
from rvjdk.jvm import evidence, guestcode, watched
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target, parse_flags
from rvjdk.results import Result, Verdict
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile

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
    blobs: dict[str, str] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)
    code_cache: int = 0
    libjvm: int = 0
    failure: Result | None = None

    @property
    def trace_range(self) -> range:
        return evidence.StubMap(self.code_cache, self.libjvm, {}).trace_range

    @property
    def unchecked(self) -> list[str]:
        """Crypto stubs that rvjdk has no check for."""
        return [name for name in self.variants if name not in INTRINSICS]


def probe(target: Target, profile: Profile, logs: Path, timeout: float) -> Probe:
    """Start the JVM once, or take the answer from the cache. A failed start leaves its files under `logs`."""
    key = cache.key_of(profile.qemu_cpu, watched.base_flags(target, profile), guestcode.agent(), _wanted_flags())
    # A user's argument may name a file that changes, such as an agent, so those answers last one run.
    store = logs if target.jvm_args else cache.root() / "probes" / target.key
    answer = store / f"{key}.json"
    with cache.locked(answer, quiet=True):
        if not answer.is_file():
            found = _ask(target, profile, logs / key, timeout)
            if found.failure:
                return found
            cache.write_atomically(answer, json.dumps(vars(found)))
            shutil.rmtree(logs / key)
        return Probe(**json.loads(answer.read_text()))


def working_probe(target: Target, profile: Profile, logs: Path) -> Probe:
    """For a command that cannot go on if the JVM does not start."""
    found = probe(target, profile, logs, STARTUP_TIMEOUT)
    if found.failure:
        raise HarnessError(f"on {profile.name}, {found.failure.detail}")
    return found


def code_of(variant: str) -> bytes:
    """The code behind one of a probe's variants."""
    return _code_file(variant).read_bytes()


def _code_file(variant: str) -> Path:
    return cache.root() / "probes" / "code" / variant


def _wanted_flags() -> list[str]:
    return sorted({*COMMON_FLAGS, *(stub.switch for stub in INTRINSICS.values())})


def _ask(target: Target, profile: Profile, folder: Path, timeout: float) -> Probe:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        finished = watched.run(target, profile, ["-XX:+PrintFlagsFinal", "-version"], folder, timeout, None)
    except GuestLost as error:
        return Probe(failure=Result(None, Verdict.ERROR, detail=str(error), logs=str(folder)))
    stub_map = evidence.read_stub_map(folder)
    if finished.status != 0 or stub_map is None:
        complaint = next((line for line in finished.output.splitlines() if line.startswith(_REFUSALS)), None)
        if complaint and target.jvm_args:
            raise BadInput(f"the JDK refuses --jvm-arg: {complaint}")
        failure = watched.bad_end(finished, folder)
        return Probe(failure=replace(failure, detail=f"at start-up, {failure.detail}", logs=str(folder)))
    flags = parse_flags(finished.output)
    variants = {}
    for name, stub in stub_map.stubs.items():
        # Code that the stub reaches elsewhere may differ, so then it equals no other profile's.
        place = profile.spec if isa.control_flow(stub.code).leaves_stub else ""
        variants[name] = cache.key_of(stub.code, place)
        _code_file(variants[name]).parent.mkdir(exist_ok=True)
        cache.write_atomically(_code_file(variants[name]), stub.code)
    blobs = {name: stub.blob for name, stub in stub_map.stubs.items()}
    wanted = {name: flags.get(name, "") for name in _wanted_flags()}
    return Probe(variants, blobs, wanted, stub_map.code_cache, stub_map.libjvm)
