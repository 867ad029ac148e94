"""Every suite and command on a `quad_keccak` that a real JDK 27-ea generates: a right one, and wrong ones.

Usage: .venv/bin/python benchmarks/quad_keccak.py [NAME...]

It builds in the tree of mainline.py, once. Each wrong stub is a copy of that JDK with one word of libjvm.so changed.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import mainline
from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

from rvjdk.base import resources

STUB, CPU, RESULTS = "quad_keccak", "rv64gc_zbb_zkt", OUT.absolute() / "quad-keccak"
PATCHES = (resources.data_folder("jdk-patches") / "0021-sha3.patch", Path(__file__).with_suffix(".patch"))
LIBJVM, CHOICE = "lib/server/libjvm.so", b"quad_keccak's fault: "
SYSTEM = ("--backend", "system")
# By fault and suite: the kind of failure.
FAULTS = {
    "fourth-state": {"stubs": "wrong-result", "api": "wrong-result", "jtreg": "wrong-result"},
    "over-read": {"stubs": "out-of-bounds"},
    "over-write": {"stubs": "out-of-bounds"},
    "secret-branch": {"timing": "timing-leak"},
    "clobbered-s2": {"stubs": "abi"},
    "unchecked-zba": {"stubs": "illegal-instruction"},
}

Results = list[dict[str, Any]]


def require(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(problem)


def build() -> Path:
    mainline.check_out_stock()
    patches = [word for patch in PATCHES for word in ("--patch", str(patch))]
    return Path(subprocess.check_output([*RVJDK, "build-jdk", "--source", mainline.TREE, *patches], text=True).strip())


def with_fault(home: Path, fault: str) -> Path:
    content, right = (home / LIBJVM).read_bytes(), CHOICE + b"none".ljust(len(fault))
    require(content.count(right) == 1, f"{home / LIBJVM} does not have the word that chooses a fault")
    copy = RESULTS / "faulty-jdk"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(home, copy)
    (copy / LIBJVM).write_bytes(content.replace(right, CHOICE + fault.encode()))
    return copy


def run(command: str, home: Path, *arguments: object, status: int = 0) -> None:
    cost = cost_of([*RVJDK, command, "--jdk", home, "--cpu", CPU, *arguments], statuses=[status])
    print(f"{command} of {home.name}: {cost}", flush=True)


def check(name: str, home: Path, suites: str, *arguments: object, status: int = 0, stubs: str = STUB) -> Results:
    group = ["--group", "mlkem"] if "jtreg" in suites else []
    out = ["--fresh", "--out", RESULTS / name]
    run("check", home, "--suite", suites, "--stub", stubs, *group, *out, *arguments, status=status)
    return list(json.loads((RESULTS / name / "report.json").read_text())["results"])


def require_passes(results: Results, stub: str, suites: str) -> None:
    """A pass of a stub is given only where QEMU saw it run."""
    for suite in suites.split(","):
        verdicts = {result["verdict"] for result in results if (result["routine"], result["suite"]) == (stub, suite)}
        require(verdicts == {"pass"}, f"{suite} gives the right {stub} {verdicts or 'no verdict'}")


def right(home: Path) -> None:
    """With `double_keccak`, which has fewer calls now."""
    suites, both = "stubs,api,timing,jtreg", f"{STUB},double_keccak"
    results = check("right", home, suites, "--expect", both, "--strict", stubs=both)
    for stub in both.split(","):
        require_passes(results, stub, suites)


def flags(home: Path) -> None:
    """Only the stub's own flags."""
    results = check("flags", home, "flags", "--", "-k", "intrinsics")
    require({result["verdict"] for result in results} == {"pass"}, "the right stub's flags do not pass")
    results = check("flags-zba", with_fault(home, "unchecked-zba"), "flags", "--", "-k", "intrinsics", status=1)
    require(any(r["routine"] == STUB and "uses Zba" in r["detail"] for r in results), "flags does not find Zba")


def kernel(home: Path) -> None:
    results = check("kernel", home, "kernel", *SYSTEM, "--", "-k", "interruption")
    require_passes(results, STUB, "kernel")


def wrong(home: Path) -> None:
    rows = []
    for fault, kinds in FAULTS.items():
        results = check(fault, with_fault(home, fault), ",".join(kinds), status=1)
        for suite, kind in kinds.items():
            failures = [r for r in results if (r["routine"], r["suite"], r["verdict"]) == (STUB, suite, "fail")]
            require(kind in {failure["kind"] for failure in failures}, f"{suite} does not find {fault} as {kind}")
            rows.append([fault, suite, kind, failures[0]["detail"].partition("\n")[0]])
    print_table(["fault", "suite", "kind", "first line"], rows)


def left_to_java(home: Path) -> None:
    """As on x86 with AVX2: the switch is on, and Java calls `double_keccak` twice."""
    both = f"{STUB},double_keccak"
    results = check("no-stub", with_fault(home, "no-stub"), "api,jtreg", stubs=both, status=3)
    require({result["verdict"] for result in results if result["routine"] == STUB} == {"absent"}, "it is not absent")
    require_passes(results, "double_keccak", "api,jtreg")


def reproduce(home: Path) -> None:
    faulty, folder = with_fault(home, "fourth-state"), RESULTS / "reproducer"
    case = check("case", faulty, "stubs", status=1)[0]["case"]
    shutil.rmtree(folder, ignore_errors=True)
    run("reproduce", faulty, "--case", case, "--out", folder)
    require((folder / "Reproducer.java").exists(), "no Java program shows the wrong fourth state")


def debug(home: Path) -> None:
    """C2 has one function for both stubs."""
    for stub, last_state in ((STUB, "state3"), ("double_keccak", "state1")):
        command = [*RVJDK, "debug", "--jdk", str(home), "--cpu", CPU, "--inline", stub, "--stub", stub, "--batch"]
        text = subprocess.check_output([*command, "-ex", "continue", "-ex", "rvjdk finish"], text=True)
        for words in (f"compiling the intrinsic {stub}\n", f"Entered {stub} at", last_state, f"{stub} returned"):
            require(words in text, f"GDB does not say {words!r}:\n{text}")


def bench(home: Path) -> None:
    run("bench", home, "--stub", STUB, "--core", "none", "--out", RESULTS / "bench")
    (row,) = json.loads((RESULTS / "bench/bench.json").read_text())["rows"]
    print(f"{row['on']:,} instructions with the stub, {row['in_stub']:,} of them in it; {row['off']:,} without")
    require(row["in_stub"], "bench does not see the stub run")


def mutate(home: Path) -> None:
    shutil.rmtree(RESULTS / "mutants", ignore_errors=True)
    run("mutate", home, "--stub", STUB, "--count", 20, "--out", RESULTS / "mutants")
    mutants = json.loads((RESULTS / "mutants/mutants.json").read_text())["mutants"]
    killed = sum(mutant["outcome"] == "killed" for mutant in mutants)
    print(f"{killed} of {len(mutants)} mutants are killed")
    require(killed, "no mutant is killed")


if __name__ == "__main__":
    everything = (right, wrong, left_to_java, flags, kernel, reproduce, debug, bench, mutate)
    steps = {step.__name__.replace("_", "-"): step for step in everything}
    names = chosen(steps)
    built = build()
    for name in names:
        steps[name](built)
