"""This checkout beside the last release, by the clock: each time, and the most that it may be of the release's.

Usage: EARLIER=CHECKOUT [TREE=DIR BASE=REV] .venv/bin/python benchmarks/against_release.py [NAME...]

That checkout needs its `make setup`. `review` needs TREE, a git tree of JDK 26 that has gained a stub since BASE.
cold_start.py compares the two from an empty cache. Here the tools, the builds and the cases are in the cache.
"""

import contextlib
import difflib
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

from rvjdk.tools import jdk
from rvjdk.tools.build import builder

ROOT = Path(__file__).resolve().parent.parent
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
EDITED_LINE = "    __ beqz(numIter, exit);\n"


@dataclass(frozen=True)
class Comparison:
    title: str
    now: Cost
    earlier: Cost
    most: float

    @property
    def ratio(self) -> float:
        return self.now.seconds / self.earlier.seconds


def released() -> list[object]:
    return [Path(os.environ["EARLIER"], ".venv/bin/rvjdk").resolve()]


def check(rvjdk: Sequence[object], home: Path, name: str, *options: str) -> Cost:
    return cost_of([*rvjdk, "check", "--jdk", home, *options, "--out", OUT / name])


def make_cases(home: Path) -> None:
    for rvjdk in (released(), RVJDK):
        check(rvjdk, home, "cases", "--cpu=max")


@contextlib.contextmanager
def edit() -> Iterator[str]:
    """A patch that no cache has seen. One line differs, in the stub for BigInteger's left shift."""
    old = builder.stock_source().read(GENERATOR).decode()
    number = random.SystemRandom().randrange(1 << 20, 1 << 30)
    new = old.replace(EDITED_LINE, f"{EDITED_LINE}    __ mv(t0, {number});\n", 1)
    names = f"a/{GENERATOR}", f"b/{GENERATOR}"
    with tempfile.NamedTemporaryFile("w", suffix=".patch") as patch:
        patch.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), *names))
        patch.flush()
        yield patch.name


def build_with_edit(*options: str) -> Path:
    with edit() as patch:
        return Path(subprocess.check_output([*RVJDK, "build-jdk", *options, "--patch", patch], text=True).strip())


def dangling(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not Path(folder, name).exists()]


def stock() -> Iterator[Comparison]:
    make_cases(jdk.resolve("26").home)
    with tempfile.TemporaryDirectory(dir=OUT) as folder:
        home = Path(shutil.copytree(jdk.resolve("26").home, Path(folder, "jdk").resolve(), ignore=dangling))
        earlier = check(released(), home, "earlier-26")
        yield Comparison("the plain check of JDK 26", check(RVJDK, home, "26", "--fresh"), earlier, 1)
    check(RVJDK, build_with_edit("--no-series"), "26-built")
    yield Comparison("the same after an edit", check(RVJDK, build_with_edit("--no-series"), "26-edited"), earlier, 0.2)


def patched() -> Iterator[Comparison]:
    make_cases(jdk.resolve("patched").home)
    home = build_with_edit()
    earlier = check(released(), home, "earlier-patched")
    yield Comparison("the plain check of the patched JDK", check(RVJDK, home, "patched", "--fresh"), earlier, 1)
    yield Comparison("the same after an edit", check(RVJDK, build_with_edit(), "patched-edited"), earlier, 0.2)


def review() -> Iterator[Comparison]:
    arguments = ["review", "--source", os.environ["TREE"], "--base", os.environ["BASE"], "--out", OUT / "review"]
    now, earlier = (
        cost_of(command, statuses=(0, 1)) for command in ([*RVJDK, *arguments, "--fresh"], [*released(), *arguments])
    )
    yield Comparison("`review` of a new stub", now, earlier, 0.25)


def make(target: str, most: float) -> Iterator[Comparison]:
    now, earlier = (cost_of(["make", target], folder) for folder in (ROOT, Path(os.environ["EARLIER"])))
    yield Comparison(f"`make {target}`", now, earlier, most)


if __name__ == "__main__":
    if not os.environ.get("EARLIER"):
        sys.exit("set EARLIER to the checkout to compare with")
    OUT.mkdir(parents=True, exist_ok=True)
    benchmarks = {
        "26": stock(),
        "patched": patched(),
        "run-patched": make("run-patched", 0.7),
        "test": make("test", 0.5),
    }
    benchmarks |= {"review": review()} if os.environ.get("TREE") else {}
    found = [comparison for name in chosen(benchmarks) for comparison in benchmarks[name]]
    rows = [[one.title, one.now, one.earlier, f"{one.ratio:.2f}", one.most] for one in found]
    print_table(["what", "now", "the release", "ratio", "target"], rows)
    sys.exit("\n".join(f"{one.title} misses its target" for one in found if one.ratio > one.most) or 0)
