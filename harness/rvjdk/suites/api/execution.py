"""Runs api cases in a JVM, starting another if one dies, and collects what each tier showed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import caller, mistakes
from rvjdk.jvm import guestcode, watched
from rvjdk.jvm.evidence import Evidence
from rvjdk.results import Kind, Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import cases, heap, judge
from rvjdk.suites.api.judge import Mismatch
from rvjdk.suites.context import Context

TIERS = ("interpreter", "C1", "C2")
_UNLINKED = "unlinked"
# C2 takes a hot method after about 250 calls.
_HOT_SCALING = 0.05
_JVM_FLAGS = [
    *watched.COMPILES_ON_REQUEST,
    *watched.QUICK_START,
    # Whatever the thresholds, C1 takes a getter when the interpreter first reports it: by default after 128 calls.
    "-XX:Tier0InvokeNotifyFreqLog=13",
    # Without a profile C2 would not inline these, and the stub's result would pass through memory.
    "-XX:CompileCommand=inline,java.util.zip.*::*",
    # An intrinsic must lie in the very method that has the live values.
    "-XX:CompileCommand=inline,rvjdk.Updates::crc32Step",
    "-XX:CompileCommand=inline,rvjdk.callers.*::call",
]


@dataclass
class TierRun:
    """`entered` are the stubs that ran. `in_tier` counts the cases for which the callers were in this tier."""

    stub: str
    tier: str
    entered: set[str]
    made: int | None = None
    in_tier: int = 0
    mismatches: dict[int, Mismatch] = field(default_factory=dict)
    """By the number of the case."""
    last_case: int = 0
    """The number of the last one that was begun."""
    death: Result | None = None
    executed: set[int] = field(default_factory=set)
    """The offsets in the stub of the instructions that ran."""
    missed_entries: list[str] = field(default_factory=list)
    """The methods that are intrinsics for the stub in this tier, and that HotSpot did not say it inlined as such."""
    has_smaller_offsets: bool = False
    """Whether the JVM could not have the longest arrays."""
    touched: set[str] = field(default_factory=set)
    """The stubs of which any instruction ran, here or before the JVM's first case."""
    touched_so_far: set[str] = field(default_factory=set)
    """Likewise, with those that ran for the stubs before it in this JVM."""


def jvm_flags(stubs: Sequence[str]) -> list[str]:
    with_java = [stub for stub in map(registry.stubs().__getitem__, stubs) if stub.java]
    class_path = os.pathsep.join(map(str, [guestcode.classes(), *map(caller.classes, with_java)]))
    hot = dict.fromkeys(method for stub in stubs for method in registry.stubs()[stub].hot_methods)
    sooner = [f"-XX:CompileCommand=CompileThresholdScaling,{method},{_HOT_SCALING}" for method in hot]
    printed = [f"-XX:CompileCommand=PrintInlining,{method}" for stub in stubs for method in _entry_callers(stub)]
    return [*_JVM_FLAGS, *sooner, *printed, *caller.jvm_flags(with_java), f"-Xbootclasspath/a:{class_path}"]


def _entry_callers(name: str) -> list[str]:
    """Those of rvjdk's own, into which the intrinsics of the stub's `entry_class` must be inlined."""
    stub = registry.stubs()[name]
    if not stub.entry_class:
        return []
    return [caller.crowded_method(stub)] if stub.java else [own for own in stub.callers if own.startswith("rvjdk.")]


def stub_arguments(context: Context, stub: str, folder: Path) -> list[str]:
    """Its file of cases, and the methods to compile."""
    described = registry.stubs()[stub]
    own = [caller.crowded_method(described)] if described.java else []
    if described.java and mistakes.is_users(described):
        # A compiler may refuse to inline it.
        own.append(f"{caller.class_name(described)}::call")
    if described.entry_class:
        own.append(f"{described.entry_class}::*")
    hot = [f"+{method}" for method in described.hot_methods]
    return [str(cases.file_of(context, stub, folder)), ",".join([*described.callers, *own, *hot])]


def java_arguments(context: Context, stubs: Sequence[str], folder: Path) -> list[str]:
    words = [word for stub in stubs for word in stub_arguments(context, stub, folder)]
    return [*jvm_flags(stubs), *heap.flags(context.target), "rvjdk.ApiCheck", *words]


def execute(context: Context, profile: Profile, stubs: Sequence[str], flags: list[str], folder: Path) -> list[TierRun]:
    """Any `stubs` that the JDK did not generate come last."""
    if not stubs:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    present = context.present(profile, tuple(stubs))
    generated = [f"-Drvjdk.generated={len(present)}"] if len(present) < len(stubs) else []
    arguments = [*flags, *generated, *java_arguments(context, stubs, folder)]
    jvm = watched.run(context.target, profile, arguments, folder, context.timeout, context.probe(profile).trace_range)
    for described in filter(mistakes.is_users, map(registry.stubs().__getitem__, present)) if jvm.death else ():
        caller.require_linked(described, jvm.finished.output)
    # The JVM may have died in the middle of the last line.
    lines = (folder / "api.txt").read_text().split("\n")[:-1] if (folder / "api.txt").exists() else []
    if jvm.death and jvm.death.kind and not lines:
        # No trace shows what ran while it started.
        listed = set(context.probe(profile).variants)
        return [TierRun(stub, TIERS[0], set(), death=jvm.death, touched_so_far=listed) for stub in present or stubs[:1]]
    # A disk that was full for a moment leaves a hole, where the lines about wrong results may have been.
    if jvm.evidence is None or not lines or "cannot write api.txt" in jvm.finished.output:
        raise watched.unexplained_end(jvm)
    runs = _read_tiers(context, stubs, lines, jvm.evidence, has_died=jvm.death is not None)
    for window, run in enumerate(runs, 1):
        run.missed_entries = _not_inlined(run.missed_entries, window, jvm.finished.output)
    if jvm.death is None:
        if len(runs) != len(stubs) * len(TIERS) or runs[-1].made is None:
            raise watched.unexplained_end(jvm)
        jvm.evidence.window(len(runs) + 1)
    last = runs[-1].stub
    if lines[-1] == _UNLINKED and last not in present:
        runs = [run for run in runs if run.stub != last]
    else:
        runs[-1].death = jvm.death
    rest = stubs[stubs.index(last) + 1 :]
    if jvm.death and jvm.death.kind == Kind.HANG:
        # The callers of an absent stub fall back on other stubs, and each could wait as long for the one that hangs.
        rest = [stub for stub in rest if stub in present]
    return runs + execute(context, profile, rest, flags, folder / "restart")


def _not_inlined(entries: list[str], window: int, output: str) -> list[str]:
    printed = output.partition(f"rvjdk: window {window}\n")[2].partition("rvjdk: window ")[0]
    return [entry for entry in entries if not re.search(rf"{re.escape(entry)} \(.*  \(?intrinsic", printed)]


def _begun(stubs: Sequence[str], window: int, evidence: Evidence, *, has_died: bool) -> TierRun:
    """With what the trace shows of this window."""
    stub_number, tier_number = divmod(window - 1, len(TIERS))
    stub, ran = stubs[stub_number], evidence.windows.get(window, {})
    is_cut_off = has_died and window > max(evidence.windows, default=0)
    return TierRun(
        stub,
        TIERS[tier_number],
        set() if is_cut_off else evidence.entered(window),
        executed=ran.get(stub, set()),
        touched={*evidence.windows.get(0, {}), *ran},
        touched_so_far={name for number, names in evidence.windows.items() if number <= window for name in names},
    )


def _read_tiers(
    context: Context, stubs: Sequence[str], lines: list[str], evidence: Evidence, *, has_died: bool
) -> list[TierRun]:
    runs: list[TierRun] = []
    for verb, *words in map(str.split, lines):
        if verb == "begin":
            runs.append(_begun(stubs, int(words[0]), evidence, has_died=has_died))
        elif verb == "case":
            runs[-1].last_case = int(words[0])
        elif verb == "entry":
            runs[-1].missed_entries.append(words[0])
        elif verb == "nearer":
            runs[-1].has_smaller_offsets = True
        elif verb == "end":
            runs[-1].made, runs[-1].in_tier = map(int, words)
        elif verb != _UNLINKED:
            run, number = runs[-1], int(words[0])
            case = cases.chosen(context, run.stub)[number]
            if mismatch := judge.mismatch(registry.stubs()[run.stub], case, run.tier, verb, words[1:]):
                run.mismatches[number] = mismatch
    return runs
