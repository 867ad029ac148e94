"""Runs LLVM's disassembler and its machine code analyser."""

import functools
import json
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.riscv import isa
from rvjdk.tools.debian import parts

_TIMEOUT = 600
_TIMELINE = ["--json", "--iterations=1", "--timeline", "--timeline-max-cycles=0", "--instruction-info=false"]
# The callee's instructions are in the trace. By default a call would stand for 100 cycles of them.
_CALLS = "--call-latency=1"


class NotOnCore(Exception):
    """The core lacks the instruction whose encoding is the argument."""


class NotInModel(Exception):
    """The core's model gives no timing for the instruction whose mnemonic is the argument."""


@dataclass(frozen=True)
class Timeline:
    """For each instruction: the cycles in which it was issued and was done, and the cycles that it held each unit."""

    issued: list[int]
    done: list[int]
    units: list[Counter[str]]
    width: int


@functools.cache
def _folder() -> Path:
    return next(parts.fetch("llvm").root.glob("usr/lib/llvm-*/bin"))


def version() -> str:
    return parts.upstream_version(parts.fetch("llvm").version)


def _run(program: str, options: Sequence[str], lines: Sequence[str]) -> tuple[process.Finished, str]:
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as name:
        source, result = Path(name, "input"), Path(name, "output")
        source.write_text("".join(f"{line}\n" for line in lines))
        command = [_folder() / program, *options, "-o", result, source]
        finished = process.run([str(word) for word in command], timeout=_TIMEOUT)
        return finished, result.read_text() if result.exists() else ""


def _failure(program: str, finished: process.Finished) -> HarnessError:
    return HarnessError(f"{program} {finished.describe()}: {finished.last_lines()}")


@functools.cache
def cpus() -> list[str]:
    """All of RISC-V that LLVM can name, with a scheduling model or without."""
    finished, _ = _run("llvm-mc", ["-triple=riscv64", "-mcpu=help"], [])
    if found := re.findall(r"(?m)^\s+(\S+)\s+- Select the \S+ processor", finished.output):
        return found
    raise _failure("llvm-mc", finished)


def isa_of(target: Sequence[str]) -> str | None:
    """None for a 32-bit CPU."""
    finished, text = _run("llvm-mc", ["-triple=riscv64", *target, "-riscv-add-build-attributes"], [])
    if found := re.search(r'"(rv64\w+)"', text):
        return found[1]
    if "RV64" in finished.output:
        return None
    raise _failure("llvm-mc", finished)


def has_model(target: Sequence[str]) -> bool:
    finished, _ = _run("llvm-mca", ["-mtriple=riscv64", *target], ["nop"])
    if finished.status != 0 and "scheduling information" not in finished.output:
        raise _failure("llvm-mca", finished)
    return finished.status == 0


def disassembled(target: Sequence[str], words: Sequence[int]) -> dict[int, str]:
    lines = [f"[{' '.join(map(hex, word.to_bytes(isa.length(word), 'little')))}]" for word in words]
    finished, text = _run("llvm-mc", ["-triple=riscv64", *target, "--disassemble", "-M", "no-aliases"], lines)
    if refused := re.search(r":(\d+):\d+: warning: invalid instruction encoding", finished.output):
        raise NotOnCore(words[int(refused[1]) - 1])
    texts = [line.strip() for line in text.splitlines() if not line.strip().startswith(".")]
    if finished.status != 0 or len(texts) != len(words):
        raise _failure("llvm-mc", finished)
    return dict(zip(words, texts, strict=True))


def simulated(target: Sequence[str], lines: Sequence[str], *, with_units: bool) -> Timeline:
    """`lines` are instructions, and comments that tell LLVM the vtype."""
    options = ["-mtriple=riscv64", *target, *_TIMELINE, _CALLS, f"--resource-pressure={str(with_units).lower()}"]
    finished, text = _run("llvm-mca", options, lines)
    if lacking := re.search(
        r"(?s)-skip-unsupported-instructions=lack-sched.*?note: instruction:\s*(\S+)", finished.output
    ):
        raise NotInModel(lacking[1])
    if finished.status != 0:
        raise _failure("llvm-mca", finished)
    report = json.loads(text)
    (region,) = report["CodeRegions"]
    events = region["TimelineView"]["TimelineInfo"]
    if len(events) != sum(not line.startswith("#") for line in lines):
        raise HarnessError("llvm-mca did not simulate each instruction once")
    units: list[Counter[str]] = [Counter() for _ in events] if with_units else []
    names = _unit_names(report["TargetInfo"]["Resources"])
    for use in region["ResourcePressureView"]["ResourcePressureInfo"] if with_units else ():
        # One more row holds the sums.
        if use["InstructionIndex"] < len(events):
            units[use["InstructionIndex"]][names[use["ResourceIndex"]]] += round(use["ResourceUsage"])
    issued, done = ([event[key] for event in events] for key in ("CycleIssued", "CycleExecuted"))
    return Timeline(issued, done, units, region["SummaryView"]["DispatchWidth"])


def _unit_names(resources: list[str]) -> list[str]:
    """Without the model's name, which all begin with. LLVM numbers equal units with control characters."""
    start = next((at for at, letters in enumerate(zip(*resources, strict=False)) if len(set(letters)) > 1), 0)
    return [re.sub(r"[\0-\x1f]", lambda number: str(ord(number[0])), name[start:]) for name in resources]
