"""Runs api cases in a JVM, starting another if one dies, and collects what each tier showed."""

import functools
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.check.plan import Plan
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm import evidence, guestcode, watched
from rvjdk.results import Kind, Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, seedcache
from rvjdk.suites.api import cases
from rvjdk.suites.api.case import ApiCase

TIERS = ("interpreter", "C1", "C2")
_NEVER = 1_000_000_000
JVM_FLAGS = [
    "-XX:+WhiteBoxAPI",
    "-Xbatch",
    *watched.QUICK_START,
    # Only what the guest asks for is compiled, so the tier that calls a stub is known.
    *(f"-XX:Tier3{name}Threshold={_NEVER}" for name in ("Invocation", "MinInvocation", "Compile", "BackEdge")),
    # Without a profile C2 would not inline these, and the stub's result would pass through memory.
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=inline,java.util.zip.*::*",
]


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    symptom: str
    detail: str
    case: ApiCase


@dataclass
class TierOutcome:
    """`entered` are the stubs that ran. `in_tier` counts the cases for which the callers were in this tier."""

    stub: str
    tier: str
    entered: set[str]
    made: int | None = None
    in_tier: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    death: Result | None = None


def java_arguments(plan: Plan, stubs: Sequence[str], folder: Path) -> list[str]:
    arguments = [*JVM_FLAGS, f"-Xbootclasspath/a:{guestcode.classes()}", "rvjdk.ApiCheck"]
    for stub in stubs:
        arguments += [str(case_file(plan, stub, folder)), ",".join(INTRINSICS[stub].callers)]
    return arguments


def execute(plan: Plan, profile: Profile, stubs: Sequence[str], flags: list[str], folder: Path) -> list[TierOutcome]:
    if not stubs:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    arguments = [*flags, *java_arguments(plan, stubs, folder)]
    traced = plan.probe(profile).trace_range
    finished = watched.run(plan.target, profile, arguments, folder, plan.options.timeout, traced)
    death = None if finished.status == 0 else watched.bad_end(finished, folder)
    stub_map = evidence.read_stub_map(folder)
    lines = (folder / "api.txt").read_text().splitlines() if (folder / "api.txt").exists() else []
    if death and death.kind and not lines:
        return [TierOutcome(stub, TIERS[0], set(), death=death) for stub in stubs[:1]]
    if stub_map is None or not lines:
        raise HarnessError(death.detail if death else "the JVM ended without running the cases")
    evidence.require_traced(stub_map, traced)
    windows = evidence.executed(folder, stub_map)
    outcomes: list[TierOutcome] = []
    for verb, *words in map(str.split, lines):
        if verb == "begin":
            stub_number, tier_number = divmod(int(words[0]) - 1, len(TIERS))
            entered = evidence.entered(windows.get(int(words[0]), {}))
            outcomes.append(TierOutcome(stubs[stub_number], TIERS[tier_number], entered))
        elif verb == "end":
            outcomes[-1].made, outcomes[-1].in_tier = map(int, words)
        else:
            case = cases_of(outcomes[-1].stub, plan.options.seed, plan.options.case)[int(words[0])]
            outcomes[-1].mismatches.append(_mismatch(case, outcomes[-1].tier, verb, words[1:]))
    if death is None and (len(outcomes) != len(stubs) * len(TIERS) or outcomes[-1].made is None):
        raise HarnessError("the JVM ended before it had run all cases")
    outcomes[-1].death = death
    return outcomes + execute(plan, profile, stubs[stubs.index(outcomes[-1].stub) + 1 :], flags, folder / "restart")


@functools.lru_cache(maxsize=4)
def cases_of(stub: str, seed: int, saved: Path | None) -> list[ApiCase]:
    case = casefile.load(saved).case if saved else None
    return [case] if isinstance(case, ApiCase) else cases.for_stub(stub, seed)


def case_file(plan: Plan, stub: str, run_folder: Path) -> Path:
    def write(folder: Path) -> None:
        chosen = cases_of(stub, plan.options.seed, plan.options.case)
        (folder / "cases").write_bytes(struct.pack(">i", len(chosen)) + b"".join(case.encoded() for case in chosen))

    if plan.options.case:
        write(run_folder)
        return run_folder / "cases"
    return seedcache.entry(plan.options.seed, f"api-{stub}", write) / "cases"


def _mismatch(case: ApiCase, tier: str, verb: str, words: list[str]) -> Mismatch:
    data = " on all-0xFF data" * case.all_ones
    if verb == "accepted":
        return Mismatch(Kind.WRONG_RESULT, "accepts invalid input", f"expected {case.exception}", case)
    if verb == "threw" and words[0] == "OutOfBounds":
        return Mismatch(Kind.OUT_OF_BOUNDS, "changes bytes beside the output", "", case)
    if verb == "threw":
        return Mismatch(Kind.WRONG_RESULT, f"throws {words[0]}{data}", "", case)
    row, got = int(words[0]), "".join(words[1:])
    expected = case.expected[row : row + 16].hex()
    if case.service != "checksum":
        return Mismatch(
            Kind.WRONG_RESULT, f"wrong result{data}", f"from byte {row}: expected {expected}, got {got}", case
        )
    if got[:16] == expected[:16]:
        detail = f"getValue() is right, but (int) getValue() == 0x{expected[8:16]} is false"
        return Mismatch(Kind.WRONG_RESULT, f"int result compares unequal in {tier}", detail, case)
    return Mismatch(Kind.WRONG_RESULT, f"wrong result{data}", f"expected {expected[:16]}, got {got[:16]}", case)
