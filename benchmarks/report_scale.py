"""How the cost of a report grows with its profiles: merging made-up shards, then the summary and a comparison.

Usage: .venv/bin/python benchmarks/report_scale.py
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
from stopwatch import RVJDK, cost_of, print_table

from rvjdk.report import files
from rvjdk.report.model import Code, Cpu, Environment, Progress, Report
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog, Profile

SIZES, SHARDS, MOST_RATIO = (1_000, 12_000), 4, 15
ENVIRONMENT: dict[str, object] = {
    "rvjdk": "0",
    "jdk": {"home": "jdk", "version": "26", "argument": "26", "identity": "0"},
    "qemu": {"path": "qemu", "version": "11", "blind_spots": []},
    "backend": "user",
    "image": None,
    "seed": 1,
    "strict": False,
    "required": [],
    "upstream": False,
    "jvm_args": [],
    "test_root": None,
    "case": None,
}
# Each stub with the extension that it needs.
NEEDS = {"crc": "c", "adler": "v", "ghash": "zvkg", "aes": "zvkned", "sha": "zvknhb", "none": "no extension"}


def made_up_profiles(count: int) -> list[Profile]:
    """Spread evenly over `full` crossed with the ways to treat misaligned access."""
    catalog, speeds = Catalog(), ("fast", "slow", "trap")
    settings = [
        f"misaligned_scalar={scalar},misaligned_vector={vector},mask_fill={fill}"
        for scalar in speeds
        for vector in speeds
        for fill in ("ones", "undisturbed")
    ]
    bases = [profile.spec for profile in catalog.matrix("full").profiles if profile.has_vector]
    specs = [f"{base},{setting}" for base in bases for setting in settings]
    return [catalog.cpu(specs[place * len(specs) // count]) for place in range(count)]


def results_on(profile: Profile, place: int, code: dict[str, str]) -> Iterator[Result]:
    """The findings grow with the matrix: each pair of neighbours in a hundred has its own."""
    name = profile.name
    for stub, extension in NEEDS.items():
        if stub not in code:
            yield Result(stub, Verdict.ABSENT, detail=f"it needs {extension}", suite="stubs", profile=name)
        elif stub == "crc" and place % 100 < 2:
            yield Result(stub, Verdict.KNOWN, Kind.ABI, suite="stubs", profile=name, defect=f"defect-{place // 100}")
        elif stub == "aes" and profile.misaligned_vector == "trap":
            yield Result(stub, Verdict.KNOWN, Kind.MISALIGNED, suite="stubs", profile=name, defect="misaligned")
        else:
            coverage = {"code": code[stub], "unreached": ["ret"]}
            yield Result(stub, Verdict.PASS, suite="stubs", profile=name, coverage=coverage)


def write_shard(profiles: list[Profile], number: int, out: Path) -> None:
    cpus: dict[str, Cpu] = {}
    variants: dict[str, Code] = {}
    results: list[Result] = []
    for place in range(len(profiles) * (number - 1) // SHARDS, len(profiles) * number // SHARDS):
        profile = profiles[place]
        code = {stub: f"{stub}-{place // 20}" for stub, needed in NEEDS.items() if needed in profile.extensions}
        cpus[profile.name] = Cpu(profile.spec, "", profile.qemu_cpu, [], profile.notes, code, [])
        variants |= {key: Code(stub, key, ["nop", "ret"]) for stub, key in code.items()}
        results += results_on(profile, place, code)
    out.mkdir()
    run = Progress(len(cpus), len(cpus), 0.0, "made up", (number, SHARDS), {"stubs": []})
    files.write(Report(str(out), msgspec.convert(ENVIRONMENT, Environment), run, {}, cpus, variants, results, ""))


def cpu_seconds(count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        profiles, merged = made_up_profiles(count), Path(folder, "merged")
        shards = [Path(folder, f"shard-{number}") for number in range(1, SHARDS + 1)]
        for number, shard in enumerate(shards, 1):
            write_shard(profiles, number, shard)
        commands: list[list[object]] = [["--merge", *shards, "--out", merged], [merged], ["--compare", merged, merged]]
        return [cost_of([*RVJDK, "report", *arguments]).cpu_seconds for arguments in commands]


if __name__ == "__main__":
    costs = list(zip(("merge", "summary", "compare"), *map(cpu_seconds, SIZES), strict=True))
    print_table(
        ["CPU-seconds", *(f"{size:,} profiles" for size in SIZES), "ratio"],
        [[name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}"] for name, small, large in costs],
    )
    if any(large / small > MOST_RATIO for _, small, large in costs):
        sys.exit(f"a ratio is above {MOST_RATIO}")
