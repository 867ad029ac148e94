"""`review --debug` with real fastdebug builds, which are too slow for the tests.

Usage: .venv/bin/python benchmarks/debug_review.py [NAME...]

The tree stays in rvjdk-out/benchmarks.
"""

import json
import subprocess
import sys

from stopwatch import OUT, RVJDK, chosen, cost_of

TREE, RESULTS = OUT.absolute() / "debug-tree", OUT / "debug-out"
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
ROUNDS = "      __ mv(loop, 10);\n"


def add_line(text: str) -> str:
    """To ChaCha20's generator, in place of any earlier edit. Returns its place."""
    stock = subprocess.check_output(["git", "-C", TREE, "show", f"HEAD:{GENERATOR}"], text=True)
    before, found, after = stock.partition(ROUNDS)
    if not found:
        sys.exit(f"{GENERATOR} no longer has {ROUNDS.strip()}")
    (TREE / GENERATOR).write_text(f"{before}      {text}\n{ROUNDS}{after}")
    return f"stubGenerator_riscv.cpp:{len(before.splitlines()) + 1}"


def review(outcome: str, words: str) -> None:
    command = [*RVJDK, "review", "--debug", "--source", TREE, "--base", "HEAD", "--out", RESULTS]
    cost = cost_of(command, statuses=(0, 1))
    found = json.loads((RESULTS / "review.json").read_text())
    print(f"review --debug: {cost}; {found['headline']}", flush=True)
    if (found["outcome"], found["debug"]) != (outcome, True) or words not in (RESULTS / "review.md").read_text():
        sys.exit(f"expected {outcome}, and {words} on the page")


def harmless() -> None:
    add_line("__ mv(loop, 9);")
    review("nothing-broke", "fastdebug build")


def failed_assert() -> None:
    review("broke", add_line('assert(loop == noreg, "planted");'))
    # This one fails inside the assembler.
    review("broke", add_line("__ csrr(t0, 5000);"))


def faulty_stub() -> None:
    review("broke", add_line("__ ld(t1, Address(state, 64));"))


if __name__ == "__main__":
    steps = {"harmless": harmless, "assert": failed_assert, "lines": faulty_stub}
    names = chosen(steps)
    if not TREE.exists():
        subprocess.run([*RVJDK, "source", TREE, "--no-series"], check=True)
    for name in names:
        steps[name]()
