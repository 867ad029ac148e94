"""`review` and `bisect` on a JDK 27-ea tree with eight commits, of which one does not compile and one breaks a stub.

Usage: .venv/bin/python benchmarks/mainline.py [NAME...]

The tree stays in rvjdk-out/benchmarks.
"""

import json
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

from stopwatch import OUT, RVJDK, chosen, cost_of

from rvjdk.tools.build import checkout, tools, tree
from rvjdk.tools.debian import parts

RELEASE, MOST_SECONDS = 27, 120
TREE, RESULTS = OUT.absolute() / "mainline", OUT / "mainline-out"
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
ROUNDS = "      __ mv(loop, 10);\n"
BLOCK = "    __ mv(t1, BLOCK_LENGTH);\n"
CULPRIT = "Run nine double rounds"
COMMITS = {
    "Explain the count of rounds": (ROUNDS, f"      // Each is a double round.\n{ROUNDS}"),
    "Pad Poly1305's entry": (BLOCK, f"    __ nop();\n{BLOCK}"),
    "Pad it again": (BLOCK, f"    __ no_such_instruction();\n{BLOCK}"),
    "Mend the build": ("    __ no_such_instruction();\n", ""),
    "Pad ChaCha20's loop": (ROUNDS, f"      __ nop();\n{ROUNDS}"),
    CULPRIT: (ROUNDS, ROUNDS.replace("10", "9")),
    "Take out Poly1305's padding": (f"    __ nop();\n{BLOCK}", BLOCK),
    "Reword a comment": ("// Each is a double round.", "// Double rounds."),
}


def git(*arguments: str) -> str:
    command = ["git", "-C", str(TREE), "-c", "user.name=rvjdk", "-c", "user.email=", *arguments]
    return subprocess.check_output(command, text=True).strip()


def edit(old: str, new: str) -> None:
    head, found, tail = (TREE / GENERATOR).read_text().partition(old)
    if not found:
        sys.exit(f"{GENERATOR} no longer has {old.strip()}")
    (TREE / GENERATOR).write_text(head + new + tail)


def check_out_stock() -> None:
    if not TREE.exists():
        version = parts.upstream_version(parts.fetch("jdk", RELEASE).version)
        TREE.mkdir(parents=True)
        checkout.write(TREE, tree.stock(RELEASE, version).root, version, [], 0, tools.area() / f"git-{RELEASE}")
        for message, change in COMMITS.items():
            edit(*change)
            git("commit", "--quiet", "--all", "--message", message)
        git("tag", "last")
    git("checkout", "--quiet", "--force", "stock")


def prepare() -> None:
    check_out_stock()
    print(f"the base's build: {cost_of([*RVJDK, 'build-jdk', '--source', TREE])}", flush=True)


def review(old: str, new: str, outcome: str, changed: list[str]) -> float:
    """Of an edit that no cache has seen."""
    git("checkout", "--quiet", "--force", "stock")
    edit(old, new)
    started = time.monotonic()
    subprocess.run([*RVJDK, "review", "--source", TREE, "--base", "HEAD", "--out", RESULTS], stdout=sys.stderr)
    seconds, found = time.monotonic() - started, json.loads((RESULTS / "review.json").read_text())
    print(f"review: {seconds:.0f} s; {found['headline']}", flush=True)
    if (found["outcome"], found["changed"]) != (outcome, changed) or not set(found["broke"]) <= set(changed):
        sys.exit(f"expected {outcome}, with {changed} changed")
    return seconds


def one_line() -> None:
    unseen = uuid.uuid4().int % 10**9
    harmful, harmless = f"      __ mv(loop, {unseen}); __ mv(loop, 9);\n", f"    __ mv(t1, {unseen});\n{BLOCK}"
    times = [
        review(ROUNDS, harmful, "broke", ["chacha20Block"]),
        review(BLOCK, harmless, "nothing-broke", ["poly1305_processBlocks"]),
    ]
    if max(times) > MOST_SECONDS:
        sys.exit(f"a review took over {MOST_SECONDS} s")


def no_change() -> None:
    review(ROUNDS, f"      // A comment.\n{ROUNDS}", "no-change", [])
    review(ROUNDS, ROUNDS.replace("10", "2 * 5"), "no-change", [])


def bisect() -> None:
    shutil.rmtree(RESULTS / "bisections", ignore_errors=True)
    command: list[str | Path] = [*RVJDK, "bisect", "--source", TREE, "--good", "stock", "--bad", "last"]
    started, found = time.monotonic(), subprocess.check_output([*command, "--out", RESULTS], text=True)
    print(f"bisect: {time.monotonic() - started:.0f} s\n{found}", flush=True)
    if CULPRIT not in found:
        sys.exit("that is the wrong commit")


if __name__ == "__main__":
    steps = {"build": lambda: None, "one-line": one_line, "no-change": no_change, "bisect": bisect}
    names = chosen(steps)
    prepare()
    for name in names:
        steps[name]()
