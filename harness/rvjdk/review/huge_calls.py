"""One huge call of each changed stream, for sums that overflow after hundreds of MiB."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base import ui
from rvjdk.intrinsics import registry
from rvjdk.report import gate
from rvjdk.report.model import Report
from rvjdk.request import Request
from rvjdk.results import Kind, Result, Verdict
from rvjdk.review import checks, code_diff, scope
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.large import pace


@dataclass(frozen=True)
class HugeCall:
    stub: str
    profile: str
    length: int
    limit: str
    """What kept it from being longer."""


@dataclass
class HugeCalls:
    made: list[HugeCall] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each stub that has a variant without one."""
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)


def make_calls(
    request: Request,
    sides: tuple[Context, Context],
    places: Mapping[str, Sequence[Profile]],
    results: Sequence[Result],
    folder: Path,
) -> HugeCalls:
    """`results` are the new JDK's. A stub's variants get a call each, until one is wrong or time is up."""
    found = HugeCalls()
    for name, profiles in places.items():
        if not pace.can_be_called(registry.stubs()[name], request.seed):
            continue
        variants = list(_variants(sides[1], name, profiles, results))
        started, is_wrong, skipped = time.monotonic(), False, dict[str, list[str]]()
        for profile, is_right in variants:
            if not is_right:
                skipped.setdefault("short calls did not pass there", []).append(profile.name)
            elif is_wrong or time.monotonic() - started >= pace.SECONDS / 2:
                reason = "one has failed already" if is_wrong else "the stub's time was used up"
                skipped.setdefault(reason, []).append(profile.name)
            else:
                is_wrong = _call(found, request, sides, profile, name, folder)
        found.left_out += (
            f"No huge call of {name}'s code for {ui.listed(cpus, 3)}: {reason}." for reason, cpus in skipped.items()
        )
    return found


def _call(
    found: HugeCalls, request: Request, sides: tuple[Context, Context], profile: Profile, stub: str, folder: Path
) -> bool:
    """Returns whether it was wrong. The base then makes the same call."""
    base, head = sides
    case, limit = pace.choose_call(head, profile, registry.stubs()[stub], head.logs / "huge-call")
    found.made.append(HugeCall(stub, profile.name, case.length, limit))
    suffix = f"huge-{len(found.made)}"
    with ui.progress(f"Calling {stub} with {case.length:,} bytes on {profile.name}"):
        found.heads.append(checks.replay(request, head, profile, stub, case, folder / f"head-{suffix}"))
    is_wrong = any(result.is_fault for result in found.heads[-1].results)
    if is_wrong and code_diff.code_of(base, profile, stub):
        found.bases.append(checks.replay(request, base, profile, stub, case, folder / f"base-{suffix}"))
    return is_wrong


def _variants(
    head: Context, stub: str, profiles: Sequence[Profile], results: Sequence[Result]
) -> Iterator[tuple[Profile, bool]]:
    """A profile for each, and whether the stub's results were right there: the richest, the poorest, and the rest."""
    direct = [result for result in results if result.routine == stub and result.suite == scope.DIRECT]
    judged = {result.profile for result in direct if gate.is_judged(result)}
    wrong = {r.profile for r in direct if r.is_bad or (r.verdict == Verdict.KNOWN and r.kind == Kind.WRONG_RESULT)}
    # Of the profiles with the same code, the last is kept.
    ordered = sorted(profiles, key=lambda cpu: (cpu.name in judged - wrong, len(cpu.extensions)))
    by_code = {code_diff.bytes_of(head, cpu, stub): cpu for cpu in ordered if code_diff.code_of(head, cpu, stub)}
    chosen = sorted(by_code.values(), key=lambda cpu: len(cpu.extensions))
    for profile in chosen[-1:] + chosen[:-1]:
        yield profile, profile.name in judged - wrong
