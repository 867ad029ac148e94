"""A new stub beside Java: the instructions of one call of the public API, with the stub and without it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.bench import instruction_counter, operations
from rvjdk.bench.savings import MOST_INTERPRETED
from rvjdk.intrinsics import Stub, registry
from rvjdk.jvm import off_switches
from rvjdk.review import code_diff, figure_cache
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

_SIZE = 1024
_MOST_CPUS = 2


@dataclass(frozen=True)
class BesideJava:
    """Both counts are of the same operation, compiled by C2, and include the Java code around the stub."""

    profile: Profile
    length: int
    java: int
    with_stub: int


def compare_with_java(base: Context, head: Context, name: str, places: Sequence[Profile]) -> BesideJava | None:
    """On a CPU where only the new JDK has the stub. None if there is none, or if no count can be had."""
    stub = registry.stubs()[name]
    if not head.target.machine.emulator.is_strict or not (stub.benchmark or stub.java):
        return None
    new = [cpu for cpu in places if code_diff.code_of(head, cpu, name) and not code_diff.code_of(base, cpu, name)]
    # Long vectors would flatter the stub.
    new.sort(key=lambda cpu: (cpu.vlen, cpu.half_vl, -len(cpu.extensions), cpu.spec))
    (size,) = operations.sizes_for(stub, [_SIZE])
    for profile in new[:_MOST_CPUS]:
        # The checks report a stub that cannot finish the call.
        with ignoring(HarnessError, BadInput):
            with_stub = _count(head, profile, stub, size, [])
            # A branch that edits the class library may have added the very method.
            side = base if base.target.jdk.classes == head.target.jdk.classes else head
            java = _count(side, profile, stub, size, [off_switches.by_name(stub.reported_name)] if side is head else [])
            if with_stub.has_entered and not java.has_entered:
                return BesideJava(profile, size, java.total, with_stub.total)
    return None


@dataclass(frozen=True)
class _Count:
    total: int
    has_entered: bool


def _count(side: Context, profile: Profile, stub: Stub, size: int, flags: Sequence[str]) -> _Count:
    def measure() -> _Count:
        found = instruction_counter.measure(side.target, profile, stub, [size], side.logs, flags)[size]
        if found.interpreted > MOST_INTERPRETED * found.count.total:
            raise HarnessError(f"C2 did not compile all of the benchmark of {stub.name}")
        return _Count(found.count.total, bool(found.in_stub))

    question = "operation", stub.name, registry.key_of(stub.name), size, flags
    return figure_cache.measure_once(side, profile, question, _Count, measure)
