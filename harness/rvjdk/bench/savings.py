"""Instructions with each intrinsic on and off: the rows of bench.json, and their table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rvjdk.base.errors import HarnessError
from rvjdk.bench import estimates, instruction_counter, operations
from rvjdk.bench.estimates import OnCore
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm import off_switches
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile

NOT_CYCLES = "These are instructions, not cycles: one vector instruction can take many times longer than a scalar one."
MOST_INTERPRETED = 0.01
_SURELY_CALLED = 16384


@dataclass(frozen=True)
class Row:
    """`column` names the profile, and the JDK where two are compared. `off_by` is the flag that was proven to work."""

    stub: str
    jdk: str
    profile: str
    column: str
    size: int
    on: Measurement
    off: Measurement
    off_by: str
    on_cores: Sequence[OnCore] = ()

    @property
    def remark(self) -> str:
        if not self.on.in_stub:
            return "the JDK does not call the stub at this size"
        is_cold = any(side.interpreted > MOST_INTERPRETED * side.count.total for side in (self.on, self.off))
        return "over 1% ran in the interpreter" if is_cold else ""

    def to_json(self) -> dict[str, Any]:
        head = {
            "stub": registry.reported_name(self.stub),
            "routine": self.stub,
            "profile": self.profile,
            "jdk": self.jdk,
        }
        sides = {"on": self.on, "off": self.off}
        parts = {f"{name}_parts": {**vars(side.count), "interpreted": side.interpreted} for name, side in sides.items()}
        totals = {name: side.count.total for name, side in sides.items()}
        return {
            **head,
            "bytes": self.size,
            **totals,
            **parts,
            "in_stub": self.on.in_stub_per_call,
            "off_by": self.off_by,
            **({"cores": [one.to_json() for one in self.on_cores]} if self.on_cores else {}),
        }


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
    found = []
    for size in sizes:
        on_cores = estimates.on_cores(cores, profile, size, on[size], off[size])
        sides = on[size].without_order(), off[size].without_order()
        found.append(Row(name, target.jdk.argument, profile.name, column, size, *sides, flag, on_cores))
    return found


def table(found: Sequence[Row]) -> Iterator[str]:
    """Rows of one stub and size stand together, and each after the first is set against the first."""
    width = max(len(row.column) for row in found)
    compares = len({row.column for row in found}) > 1
    for stub in dict.fromkeys(row.stub for row in found):
        own = sorted((row for row in found if row.stub == stub), key=lambda row: row.size)
        yield f"\n{stub} (off: {', '.join(dict.fromkeys(row.off_by for row in own))})"
        titles = "".join(f"{title:>12}" for title in ("on", "scalar", "vector", "vsetvli", "off", "vector"))
        yield f"{'':{width}}{'bytes':>10}{titles}  off/on{'  on, to first' if compares else ''}"
        for row in own:
            on, off, first = row.on.count, row.off.count, next(other for other in own if other.size == row.size)
            numbers = "".join(f"{n:12,}" for n in (on.total, on.scalar, on.vector, on.vsetvli, off.total, off.vector))
            change = (
                f"{on.total / first.on.count.total - 1:+14.1%}" if row is not first else " " * (14 if compares else 0)
            )
            ratios = f"{off.total / on.total:8.2f}{change}"
            yield f"{row.column:{width}}{row.size:10,}{numbers}{ratios}  {row.remark}".rstrip()


def cycle_table(found: Sequence[Row]) -> Iterator[str]:
    """Each row is set against the first for that stub, core and size."""
    width = max(len(row.column) for row in found)
    pairs = sorted(((row, one) for row in found for one in row.on_cores), key=lambda pair: pair[0].size)
    for stub, core in dict.fromkeys((row.stub, one.core) for row in found for one in row.on_cores):
        own = [(row, one) for row, one in pairs if (row.stub, one.core) == (stub, core)]
        compares = len({row.column for row, _ in own}) > 1
        yield f"\n{stub}, estimated cycles on the {core.name}"
        titles = "".join(f"{title:>12}" for title in ("on", "a byte", "off", "a byte"))
        yield f"{'':{width}}{'bytes':>10}{titles}  off/on{'  on, to first' if compares else ''}"
        for row, one in own:
            first = next(other for _, other in own if other.size == one.size)
            change = f"{one.on_against(first):>14}" if compares else ""
            remarks = "; ".join(filter(None, [row.remark, *one.remarks]))
            yield f"{row.column:{width}}{row.size:10,}{one.cells}{change}  {remarks}".rstrip()
        yield from filter(None, [core.caveat])
