"""Instructions with each intrinsic on and off: the rows of bench.json, and their table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from rvjdk.base.errors import HarnessError
from rvjdk.bench import estimates, instruction_counter, operations
from rvjdk.bench.estimates import OnCore
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import estimate_cycles
from rvjdk.intrinsics import registry
from rvjdk.jvm import off_switches
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile

NOT_CYCLES = "These are instructions, not cycles: one vector instruction can take many times longer than a scalar one."
MOST_INTERPRETED = 0.01
_SURELY_CALLED = 16384


class Parts(msgspec.Struct):
    scalar: int
    vector: int
    vsetvli: int
    interpreted: int


class Row(msgspec.Struct, omit_defaults=True, rename={"size": "bytes"}):
    """`off_by` is the flag that was proven to work."""

    stub: str
    routine: str
    profile: str
    jdk: str
    size: int
    on: int
    off: int
    on_parts: Parts
    off_parts: Parts
    in_stub: int
    off_by: str
    cores: list[OnCore] = []
    column: str = ""
    """Names the profile, and the JDK where two are compared. It is for the tables, and is not stored."""

    @property
    def remark(self) -> str:
        if not self.in_stub:
            return "the JDK does not call the stub at this size"
        shares = self.on_parts.interpreted / self.on, self.off_parts.interpreted / self.off
        return "over 1% ran in the interpreter" if max(shares) > MOST_INTERPRETED else ""


def rows(
    target: Target,
    profile: Profile,
    column: str,
    name: str,
    wanted_sizes: Sequence[int],
    cores: Sequence[Core],
    logs: Path,
) -> list[Row]:
    stub = registry.stubs()[name]
    sizes = operations.sizes_for(stub, wanted_sizes)

    def attempt(flags: list[str]) -> tuple[dict[int, Measurement], set[str]]:
        found = instruction_counter.measure(target, profile, stub, sizes, logs, flags)
        return found, {name for measurement in found.values() if measurement.in_stub}

    on, ran = attempt([])
    if max(wanted_sizes) >= _SURELY_CALLED and not ran:
        raise HarnessError(f"{name} never ran in its benchmark on {profile.name}")
    off, (flag,) = off_switches.turned_off([stub], attempt)
    found, names = [], (registry.reported_name(name), name, profile.name, target.jdk.argument)
    for size in sizes:
        sides = on[size], off[size]
        on_cores = [
            estimates.on_core(core, size, *(estimate_cycles(core, side.trace, profile.vlen) for side in sides))
            for core in cores
        ]
        counts = on[size].count.total, off[size].count.total, _parts(on[size]), _parts(off[size])
        found.append(Row(*names, size, *counts, on[size].in_stub_per_call, flag, on_cores, column))
    return found


def _parts(side: Measurement) -> Parts:
    return Parts(side.count.scalar, side.count.vector, side.count.vsetvli, side.interpreted)


def table(found: Sequence[Row]) -> Iterator[str]:
    """Rows of one stub and size stand together, and each after the first is set against the first."""
    width = max(len(row.column) for row in found)
    compares = len({row.column for row in found}) > 1
    for stub in dict.fromkeys(row.routine for row in found):
        own = sorted((row for row in found if row.routine == stub), key=lambda row: row.size)
        yield f"\n{stub} (off: {', '.join(dict.fromkeys(row.off_by for row in own))})"
        titles = "".join(f"{title:>12}" for title in ("on", "scalar", "vector", "vsetvli", "off", "vector"))
        yield f"{'':{width}}{'bytes':>10}{titles}  off/on{'  on, to first' if compares else ''}"
        for row in own:
            on, first = row.on_parts, next(other for other in own if other.size == row.size)
            numbers = "".join(
                f"{n:12,}" for n in (row.on, on.scalar, on.vector, on.vsetvli, row.off, row.off_parts.vector)
            )
            change = f"{row.on / first.on - 1:+14.1%}" if row is not first else " " * (14 if compares else 0)
            ratios = f"{row.off / row.on:8.2f}{change}"
            yield f"{row.column:{width}}{row.size:10,}{numbers}{ratios}  {row.remark}".rstrip()


def cycle_table(found: Sequence[Row]) -> Iterator[str]:
    """Each row is set against the first for that stub, core and size."""
    width = max(len(row.column) for row in found)
    pairs = sorted(((row, one) for row in found for one in row.cores), key=lambda pair: pair[0].size)
    for stub, core in dict.fromkeys((row.routine, one.core) for row in found for one in row.cores):
        own = [(row, one) for row, one in pairs if (row.routine, one.core) == (stub, core)]
        compares = len({row.column for row, _ in own}) > 1
        yield f"\n{stub}, estimated cycles on the {core}"
        titles = "".join(f"{title:>12}" for title in ("on", "a byte", "off", "a byte"))
        yield f"{'':{width}}{'bytes':>10}{titles}  off/on{'  on, to first' if compares else ''}"
        for row, one in own:
            first = next(other for its_row, other in own if its_row.size == row.size)
            change = f"{one.on_against(first):>14}" if compares else ""
            remarks = "; ".join(filter(None, [row.remark, *one.remarks]))
            yield f"{row.column:{width}}{row.size:10,}{one.cells}{change}  {remarks}".rstrip()
        yield from filter(None, [own[0][1].caveat])
