"""What source lines add to a rebuild and to a check, and how many of Debian's lines are right.

Usage: .venv/bin/python benchmarks/source_lines.py [rebuild] [check] [debian]

`debian` fetches the debug symbols of JDK 26, and from then on that JDK has lines.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from against_release import ROOT, build_with_edit, edit
from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

from rvjdk.jvm import lines
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog

MOST = 1.15
REPEATS = 3
WITHOUT_LINES = (
    sys.executable,
    "-c",
    """import sys
from rvjdk.cli import main
from rvjdk.jvm.lines import debuginfo
from rvjdk.tools.build import line_tables
line_tables.FLAGS = ""
line_tables.make_variables = lambda tree: []
line_tables.set_aside = line_tables.keep_source = debuginfo.find_tables = lambda *arguments: None
sys.exit(main())""",
)
Row = tuple[str, Cost, Cost]


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def rebuild() -> Iterator[Row]:
    def build(rvjdk: Sequence[str]) -> Cost:
        with edit() as patch:
            return cost_of([*rvjdk, "build-jdk", "--patch", patch])

    # The first build of each kind compiles all the generator's files.
    without, with_lines = (median([build(rvjdk) for _ in range(1 + REPEATS)][1:]) for rvjdk in (WITHOUT_LINES, RVJDK))
    yield "a rebuild after an edit", with_lines, without


def check() -> Iterator[Row]:
    def after_edit(rvjdk: Sequence[str]) -> Cost:
        return cost_of([*rvjdk, "check", "--jdk", build_with_edit(), "--out", OUT / "lines"])

    after_edit(RVJDK)
    pairs = [(after_edit(RVJDK), after_edit(WITHOUT_LINES)) for _ in range(REPEATS)]
    yield "the plain check after that", median([pair[0] for pair in pairs]), median([pair[1] for pair in pairs])


def debian() -> Iterator[Row]:
    sys.path.append(str(ROOT / "tests/support"))
    import emitters  # type: ignore[import-not-found]

    with tempfile.TemporaryDirectory() as folder:
        target = TargetSpec("26", qemu="strict").target(Path(folder), Path(folder))
        lines.fetch_debians(target.jdk)
        stubs = lines.find_lines(target, Catalog.built_in().cpu("max")).values()
        named = [
            (stub.code.code, at, stub.by_offset.get(at, ())) for stub in stubs for at in stub.code.flow.instructions
        ]
    right = sum(
        emitters.can_emit(emitters.text_at(line.file, line.number), code, offset)
        for code, offset, chain in named
        for line in chain[:1]
    )
    print(f"In Debian's JDK 26, {right:,} of {len(named):,} instructions name a line that can emit them.\n")
    yield from ()


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    benchmarks = {"rebuild": rebuild(), "check": check(), "debian": debian()}
    rows = [row for name in chosen(benchmarks) for row in benchmarks[name]]
    ratios = {title: own.seconds / bare.seconds for title, own, bare in rows}
    print_table(["what", "with lines", "without", "ratio"], [[*row, f"{ratios[row[0]]:.2f}"] for row in rows])
    sys.exit("\n".join(f"{title} misses its target" for title, ratio in ratios.items() if ratio > MOST) or 0)
