"""What must hold after a start."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.intrinsics import registry
from rvjdk.riscv import isa, legality
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.flags import starts
from rvjdk.suites.flags.starts import Outcome, Start

_REFUSAL = re.compile(r"not available|not supported|unavailable|unsupported|requires?\b|cannot|can't|disabling", re.I)


class Breach(NamedTuple):
    """`symptom` names the cause. It is the same on every profile, and in every start that shows it."""

    symptom: str
    detail: str = ""
    stub: str | None = None
    kernel: str = ""
    """The release, where it is all that is known of the cause."""


def breaches(start: Start, outcome: Outcome, usual: Outcome) -> Iterator[Breach]:
    """`usual` is the start without any forced flag."""
    refusals = sorted(filter(_REFUSAL.search, outcome.warnings - usual.warnings))
    yield from _flags_that_stay_on(start, outcome, refusals)
    yield from _unmet_mandates(start, outcome, refusals)
    # HotSpot makes a user unlock these flags, and takes them at their word unless it says otherwise.
    is_own_risk = start.lacking and any(
        flag in usual.locked and not _is_refused(flag, outcome) for flag in start.forced
    )
    if is_own_risk:
        return
    if outcome.death:
        yield Breach(f"the JVM does not start {start.with_flags}", outcome.death.detail, kernel=start.kernel)
    yield from _ungoverned_stubs(outcome)
    yield from _illegal_instructions(start, outcome)


def _is_refused(flag: str, outcome: Outcome) -> bool:
    return outcome.flags.get(flag) == "false"


def _flags_that_stay_on(start: Start, outcome: Outcome, refusals: list[str]) -> Iterator[Breach]:
    is_alone = len(start.forced) == 1 and not start.forced.keys() & starts.RVA_FLAGS.keys()
    for flag in filter(outcome.is_on, start.forced) if is_alone else ():
        stub = next((stub.name for stub in registry.stubs().values() if stub.switch == flag), None)
        if not start.forced[flag]:
            yield Breach(f"{flag} stays on when it is turned off", stub=stub)
        elif refusals:
            yield Breach(f"{flag} stays on after its warning", f"the warning: {refusals[0]}", stub)


def _unmet_mandates(start: Start, outcome: Outcome, refusals: list[str]) -> Iterator[Breach]:
    for rva in filter(outcome.is_on, start.forced.keys() & starts.RVA_FLAGS.keys()):
        for name in sorted(starts.mandated_by(rva)):
            was_refused = any(re.search(rf"(?i)\b(Use)?{name}\b", warning) for warning in refusals)
            if _is_refused(table.jvm_flag(name), outcome) and not was_refused:
                yield Breach(f"{rva} leaves {table.jvm_flag(name)} off", f"the profile mandates {table.title(name)}")


def _ungoverned_stubs(outcome: Outcome) -> Iterator[Breach]:
    for stub in map(registry.stubs().__getitem__, outcome.stubs):
        if _is_refused(stub.parent_switch, outcome) and outcome.is_on(stub.switch):
            yield Breach(f"{stub.switch} is on while {stub.parent_switch} is off", stub=stub.name)


def _illegal_instructions(start: Start, outcome: Outcome) -> Iterator[Breach]:
    extensions = start.profile.extensions
    # Such a kernel loses vector registers in a signal.
    must_avoid_v = start.kernel and start.profile.detect and "v" in extensions and _is_refused("UseRVV", outcome)
    for name, stub in outcome.stubs.items():
        for needed, offset in _lacking_extensions(stub.code, stub.entry, extensions).items():
            yield Breach(f"uses {needed}, which the CPU lacks", f"at {stub.instruction(offset)}", name)
        vector = [offset for offset, word in stub.flow.instructions.items() if must_avoid_v and isa.is_vector(word)]
        if vector:
            yield Breach("uses V while UseRVV is off", f"at {stub.instruction(min(vector))}", name)


@functools.lru_cache(maxsize=1024)
def _lacking_extensions(code: bytes, entry: int, extensions: frozenset[str]) -> dict[str, int]:
    """Each with the offset of the first instruction that needs it."""
    found: dict[str, int] = {}
    for offset, word in sorted(isa.control_flow(code, entry).instructions.items()):
        if needed := _lacking_extension(word, extensions):
            found.setdefault(needed, offset)
    return found


_lacking_extension = functools.lru_cache(maxsize=1 << 17)(legality.lacking_extension)
