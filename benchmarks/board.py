"""A check through --board against the same in system mode: verdicts, coverage, time, and the bytes that are copied.

Usage: .venv/bin/python benchmarks/board.py [26] [patched]
"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from stand_in import HOST, Cable, StandIn
from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

from rvjdk.report import model

CPU = "rv64gcvb_zbc_zvbb_zvbc_zvkng,vlen=256"
MOST_TIME, MOST_BYTES = 2, 0.01


def facts_in(out: Path) -> set[tuple[object, ...]]:
    """Each verdict, and the offsets that its suite did not reach."""

    def facts() -> Iterator[tuple[object, ...]]:
        for result in model.load(out).results:
            place = result.suite, result.test, result.routine
            yield *place, result.verdict, result.kind, result.defect
            if result.reach:
                yield *place, "unreached", result.reach.unreached
            if result.coverage:
                yield *place, "instructions", result.coverage["instructions"], len(result.coverage["unreached"])

    return set(facts())


def measure(jdk: str) -> tuple[list[object], bool]:
    check = [*RVJDK, "check", "--jdk", jdk, "--cpu", CPU, "--suite", "stubs,api,timing", "--fresh", "--out"]
    on_board, in_system = OUT / f"board-{jdk}", OUT / f"board-{jdk}-system"
    copied, seconds = [], []
    with contextlib.closing(StandIn(OUT.absolute() / "stand-in", CPU)) as guest:
        for _ in range(2):
            cable = Cable(guest.port)
            variables = guest.environment("-p", str(cable.port))
            seconds.append(cost_of([*check, on_board, "--board", HOST], env=variables).seconds)
            copied.append(cable.sent)
            cable.cut()
    system = cost_of([*check, in_system, "--backend", "system"]).seconds
    ours, theirs = facts_in(on_board), facts_in(in_system)
    for odd in sorted(ours ^ theirs, key=str):
        print(f"only {'on the board' if odd in ours else 'in system mode'}: {odd}")
    times = [f"{figure:.0f} s" for figure in (*seconds, system)]
    sizes = [f"{copied[0] / 1e6:.0f} MB", f"{copied[1] / 1e6:.2f} MB ({copied[1] / copied[0]:.2%})"]
    sizes.append(f"{cable.fetched / 1e6:.0f} MB")
    row = [jdk, f"{len(ours & theirs)} of {len(ours | theirs)}", *times, f"{seconds[1] / system:.2f}", *sizes]
    return list(row), ours == theirs and seconds[1] <= MOST_TIME * system and copied[1] < MOST_BYTES * copied[0]


if __name__ == "__main__":
    found = [measure(jdk) for jdk in chosen(["26", "patched"])]
    titles = [
        "JDK",
        "facts alike",
        "first run",
        "second run",
        "system mode",
        "ratio",
        "sent at first",
        "then",
        "fetched",
    ]
    print_table(titles, (row for row, _ in found))
    sys.exit(0 if all(is_met for _, is_met in found) else "a target was missed")
